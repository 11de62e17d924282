"""From an attempt at a question to the answer that is given, with its trace."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from nscl_nl.answering.attempt import Attempt
from nscl_nl.answering.candidates import normalised
from nscl_nl.answering.from_text import TextAnswer, answer_from_text
from nscl_nl.answering.kinds import asks_existence, checks_place_or_colour
from nscl_nl.answering.mixer import VOTES
from nscl_nl.answering.results import candidate_scores
from nscl_nl.answering.vlm import vision_language_model
from nscl_nl.concepts.terms import is_plain
from nscl_nl.explanation import Explanation, Step
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.program_text import looks_like_program
from nscl_nl.parsers.language.wording import plural, things, unused_note
from nscl_nl.parsers.parser import Reading

SHOWN_ANSWERS = 5  # When there are no choices, the scores of this many answers are returned.
# From these probabilities a program's result stands without the prior. The detector's boxes are the more reliable.
TRUST_BOXES_FROM, TRUST_EXISTENCE_FROM = 0.75, 0.99
CONSULT_VLM_BELOW = 0.9  # A surer answer is seldom changed by the vision-language model, which is slow.
VLM_CANDIDATES = 6  # It scores only the likeliest candidates, since each costs time.


@dataclass(frozen=True)
class Answer:
    question: str
    program: p.Program | None
    answer: str
    confidence: float
    answered_by: str  # "program", "reader", "text", or "prior" where no program applies and the reader is off
    trace: tuple[Step, ...]
    scores: dict[str, float]  # the probability of each choice, or of the likeliest answers
    referent: str = ""  # "missing" or "ambiguous"
    notes: tuple[str, ...] = ()

    def as_json(self) -> dict[str, Any]:
        return asdict(replace(self, program=None)) | {"program": str(self.program or "")}


def _missing(explanation: Explanation, program: p.Program) -> p.Filter | None:
    """The first thing that the question takes for granted, and the photo lacks."""
    granted = (part for node in program.walk() if isinstance(node, p.Unique) for part in node.walk())
    nouns = (node for node in granted if isinstance(node, p.Filter) and node.objects == p.Scene())
    return next((noun for noun in nouns if explanation.referent_problem(p.Unique(noun)) == "missing"), None)


def _caveats(explanation: Explanation, reading: Reading) -> tuple[str, list[str]]:
    """Whether a referent is missing or ambiguous, and what the asker should be told."""
    run, referent, notes = explanation.run, "", unused_note(reading.unused)
    for node in reading.program.walk():
        if isinstance(node, p.Count | p.Tally) and (noun := p.head_noun(node.objects)):
            if not run.concepts.can_count(noun, run.batch.labels):
                notes.append(f"The program cannot count {plural(noun)}, so the number is a guess.")
        elif isinstance(node, p.Unique) and p.head_noun(node) and explanation.referent_problem(node) == "ambiguous":
            referent = "ambiguous"
            notes.append(f"There are several {things(node, many=True)}; the answer weighs them all.")
    if absent := _missing(explanation, reading.program):
        return "missing", [*notes, f"No {things(absent)} was found."]
    return referent, notes


def _trusted_from(attempt: Attempt) -> float:
    """The probability from which the program's own result stands, whatever people usually answer."""
    if looks_like_program(attempt.question):
        return 0
    best = attempt.readings[0]
    by_boxes = isinstance(best.program, p.Truth | p.Count) and is_plain(best.program, attempt.run.batch.labels)
    if by_boxes or checks_place_or_colour(best.program):
        return math.inf if best.unused else TRUST_BOXES_FROM
    return TRUST_EXISTENCE_FROM if asks_existence(best.program) else math.inf


def _symbolic_scores(attempt: Attempt, by_program: bool) -> tuple[Tensor, str]:
    """Log-probabilities of the candidates, and how they came about."""
    if not attempt.readings:
        return attempt.mixed_scores(), "no program fits, so the usual answers and the look of the photo"
    if by_program or attempt.program_scores.max().exp() >= _trusted_from(attempt):
        return attempt.program_scores.log_softmax(0), "the program's result"
    return attempt.mixed_scores(), "the program's result with the usual answers"


def _is_doubtful(attempt: Attempt, scores: Tensor) -> bool:
    """However sure the usual answer is, it does not overrule a program's yes or no unchecked."""
    if attempt.program is None or scores.max().exp() < CONSULT_VLM_BELOW:
        return True
    if not isinstance(attempt.program, p.Truth):
        return False
    return bool(candidate_scores(attempt.run, attempt.program, attempt.candidates).argmax() != scores.argmax())


def vlm_votes(scores: Tensor, photo: Path, question: str, candidates: Sequence[str]) -> tuple[Tensor, Tensor]:
    """The numbers of our likeliest candidates, and [those candidates, VOTES]."""
    best = scores.argsort(descending=True, stable=True)[:VLM_CANDIDATES]
    theirs = vision_language_model().score(photo, question, [candidates[k] for k in best])
    return best, VOTES.stack(ours=scores[best], vlm=theirs)


def _with_vlm(attempt: Attempt, scores: Tensor, photo: Path, candidates: Sequence[str]) -> tuple[Tensor, Step]:
    """The vote shares out again the probability that our likeliest candidates had between them."""
    best, votes = vlm_votes(scores, photo, attempt.question, candidates)
    log_p, chosen = VOTES.column(votes, "vlm").max(0)
    joint = attempt.weights.mixer.voted(votes).log_softmax(0) + scores[best].logsumexp(0)
    step = Step("Reader", "the reader model's choice", float(log_p.exp()), candidates[int(best[chosen])])
    return scores.index_put((best,), joint), step


def _as_read(attempt: Attempt, read: TextAnswer) -> Answer:
    """Any other choices share what probability is left."""
    others = [choice for choice in attempt.choices.values() if choice != read.answer]
    confidence = max(read.confidence, 1 / (len(others) + 1)) if others else read.confidence
    scores = {read.answer: confidence} | {choice: (1 - confidence) / len(others) for choice in others}
    return Answer(attempt.question, None, read.answer, confidence, "text", read.trace, scores, notes=read.notes)


def conclude(attempt: Attempt, photo: Path | None, by_program: bool = False) -> Answer:
    """The vision-language model is consulted only if `photo` is given. With `by_program`, nor is the prior."""
    if read := answer_from_text(attempt):
        return _as_read(attempt, read)
    question, program, choices = attempt.question, attempt.program, attempt.choices
    candidates, explanation = list(attempt.candidates), Explanation(attempt.run)
    scores, how = _symbolic_scores(attempt, by_program)
    trace, by = (list(explanation.steps(program)), "program") if program else ([], "prior")
    referent, notes = _caveats(explanation, attempt.readings[0]) if program else ("", [])
    if program and not choices and (absent := _missing(explanation, program)):
        confidence = 1 - float(attempt.run(absent).max().exp())
        steps = tuple(trace[:-1])  # The last step's result is about nothing.
        return Answer(question, program, f"no {things(absent)} found", confidence, by, steps, {}, referent)
    trace.append(Step("Answer", how, float(scores.max().exp()), candidates[int(scores.argmax())]))

    if photo and not looks_like_program(question) and _is_doubtful(attempt, scores):
        is_open = not choices and not isinstance(program, p.Truth | p.Count | p.Choose)
        written, chance = vision_language_model().write(photo, question) if is_open else ("", 0.0)
        if written and program is None:
            step = Step("Reader", "the reader model's own answer", chance, written)
            return Answer(question, None, written, chance, "reader", (step,), {written: chance})
        if written and normalised(written) not in candidates:  # It joins them, level with our best.
            candidates.append(normalised(written))
            scores = torch.cat([scores, scores.max()[None]]).log_softmax(0)
        scores, step = _with_vlm(attempt, scores, photo, candidates)
        trace.append(step)
        by = "reader"

    order = scores.argsort(descending=True, stable=True)[: len(choices) or SHOWN_ANSWERS].tolist()
    chances = {choices.get(candidates[k], candidates[k]): float(scores[k].exp()) for k in order}
    chosen, confidence = next(iter(chances.items()))
    return Answer(question, program, chosen, confidence, by, tuple(trace), chances, referent, tuple(notes))
