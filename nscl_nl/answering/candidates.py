"""The results that a step may have: truths, numbers, or the words that could answer its question."""

from itertools import islice

from nscl_nl.answering.kinds import COUNTS, TRUTHS
from nscl_nl.answering.prior import Prior
from nscl_nl.answering.results import is_word
from nscl_nl.batch import Batch
from nscl_nl.concepts.modifiers import BASIC_COLOURS
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english.question_forms import stated_options
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.program_text import looks_like_program
from nscl_nl.parsers.tables import word_list

FROM_PRIOR = 100  # This many of the prior's likeliest words are tried.
COLOURS_FROM_PRIOR = 25
COUNTS_ALWAYS_TRIED = 12  # Counts up to this are candidates even where the detector has fewer boxes.
NAMEABLE_SCORE = 0.7  # A detection this confident offers its class as an answer.
SAME_ANSWERS = {"grey": "gray", "true": "yes", "false": "no"}


def normalised(answer: str) -> str:
    """Lower case, with numbers as digits. Normalising twice changes nothing more."""
    answer = " ".join(answer.lower().split()).rstrip(". ") or answer
    return str(word_list("number").get(answer, SAME_ANSWERS.get(answer, answer)))


def names_a_colour(answer: str) -> bool:
    return any(map(lexicon.is_colour, answer.replace("-", " ").replace(",", " ").split()))


def _is_only_colours(answer: str) -> bool:
    return all(word == "and" or lexicon.is_colour(word) for word in answer.split())


def fixed_options(node: p.Program | None, wording: str) -> list[str]:
    """The answers that a question itself offers, if it does."""
    return sorted({node.first, node.second} if isinstance(node, p.Choose) else set(stated_options(wording)))


def own_candidates(prior: Prior, batch: Batch, kind: str, node: p.Program | None, wording: str) -> list[str]:
    if kind in TRUTHS:
        return ["no", "yes"]
    if kind in COUNTS:
        return [str(number) for number in range(max(batch.scenes[0].detections, COUNTS_ALWAYS_TRIED) + 1)]
    if not looks_like_program(wording) or isinstance(node, p.Choose):
        if options := fixed_options(node, wording):
            return options
    elif isinstance(node, p.Query | p.QueryPhoto):  # The prior reads English, not programs.
        wording = f"what {node.attribute} is it"
    likely = prior.likeliest(wording)
    if node is None:
        return [answer for answer in likely if answer not in ("yes", "no")][:FROM_PRIOR]
    if kind == "colour":
        return sorted({*BASIC_COLOURS, *filter(names_a_colour, likely[:COLOURS_FROM_PRIOR])})
    detected = batch.class_ids[batch.class_scores[:, 0] > NAMEABLE_SCORE, 0].tolist()
    words = (answer for answer in likely if is_word(answer) and not _is_only_colours(answer))
    return sorted({*islice(words, FROM_PRIOR), *filter(None, (batch.labels[k] for k in detected))})
