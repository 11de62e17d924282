"""The answers that a question may get: the asker's choices, or else our own."""

from collections.abc import Sequence

from nscl_nl.answering.prior import Prior
from nscl_nl.batch import Batch
from nscl_nl.concepts.modifiers import BASIC_COLOURS
from nscl_nl.errors import UserError
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.cleaning import MAX_CHARACTERS
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.program_text import looks_like_program
from nscl_nl.parsers.tables import word_list

MAX_CHOICES = 100
FROM_PRIOR = 40  # With no choices, this many of the prior's likeliest answers are tried. Each costs a text embedding.
COUNTS_ALWAYS_TRIED = 10  # Counts up to this are candidates even where the detector has fewer boxes.
NAMEABLE_SCORE = 0.7  # A detection this confident offers its class as an answer.


def normalised(answer: str) -> str:
    """Lower case, with numbers as digits. Normalising twice changes nothing more."""
    answer = " ".join(answer.lower().split()).rstrip(". ") or answer
    return str(word_list("number").get(answer, answer))


def check_choices(choices: Sequence[str]) -> None:
    if len(choices) > MAX_CHOICES or not all(choice.strip() and len(choice) <= MAX_CHARACTERS for choice in choices):
        raise UserError(f"Give at most {MAX_CHOICES} choices, each of 1 to {MAX_CHARACTERS} characters")


def as_typed(choices: Sequence[str]) -> dict[str, str]:
    """Each choice under its normalised form. Which of two equal ones stays does not depend on their order."""
    return {normalised(choice): choice for choice in sorted(choices)}


def open_candidates(prior: Prior, batch: Batch, question: str, program: p.Program | None) -> list[str]:
    """For a question that comes with no choices."""
    if isinstance(program, p.Truth):
        return ["no", "yes"]
    if isinstance(program, p.Count):
        return [str(number) for number in range(max(batch.scenes[0].detections, COUNTS_ALWAYS_TRIED) + 1)]
    if isinstance(program, p.Choose):
        return sorted({program.first, program.second})
    attribute = program.attribute if isinstance(program, p.Query | p.QueryPhoto) else None
    if attribute is not None and looks_like_program(question):  # The prior reads English, not programs.
        question = f"what {attribute} is it"
    likely = [prior.answers[k] for k in prior(question, prior.answers).argsort(descending=True)]
    if program is None:
        return likely[:FROM_PRIOR]
    if attribute == "colour":
        colours = [answer for answer in likely[:FROM_PRIOR] if lexicon.is_colour(answer.split()[-1])]
        return sorted({*BASIC_COLOURS, *colours})
    words = [answer for answer in likely if answer not in ("yes", "no") and not answer.isdecimal()][:FROM_PRIOR]
    if attribute == "name":
        words += [batch.labels[k] for k in batch.class_ids[batch.class_scores[:, 0] > NAMEABLE_SCORE, 0].tolist()]
    return sorted(set(words))
