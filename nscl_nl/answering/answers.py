"""One question about one photo, answered with a trace."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from nscl_nl.answering.answerer import (
    Answerer,
    as_typed,
    asks_existence,
    checks_a_look,
    executions,
    kind_of,
    normalised,
    through,
)
from nscl_nl.answering.reader import reader
from nscl_nl.batch import Batch
from nscl_nl.concepts.cues import BASIC_COLOURS
from nscl_nl.concepts.terms import is_plain
from nscl_nl.errors import UserError
from nscl_nl.executor import Concepts, Execution
from nscl_nl.explanation import Explanation, Step
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.cleaning import MAX_CHARACTERS
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.program_text import looks_like_program
from nscl_nl.parsers.language.wording import plural, things, unused_note
from nscl_nl.parsers.parser import Reading

MAX_CHOICES = 100
SHOWN = 5  # answers whose scores are returned, when there are no choices
FROM_PRIOR = 40  # with no choices, the words that are tried
SURE_OF_BOXES, SURE = 0.75, 0.99  # for programs on the detector's classes, and for others that ask what is there
UNSURE = 0.9  # below this the reader is asked too
READER_CHOICES = 6  # it is given only the likeliest, since each costs time


@dataclass(frozen=True)
class Answer:
    question: str
    program: p.Program | None
    answer: str
    confidence: float
    answered_by: str  # "program", "reader", or "prior" where no program applies and the reader is off
    trace: tuple[Step, ...]
    scores: dict[str, float]  # the probability of each choice, or of the likeliest answers
    referent: str = ""  # "missing" or "ambiguous"
    notes: tuple[str, ...] = ()

    def as_json(self) -> dict[str, Any]:
        return asdict(replace(self, program=None)) | {"program": str(self.program or "")}


def _own_candidates(answerer: Answerer, batch: Batch, question: str, program: p.Program | None) -> list[str]:
    if isinstance(program, p.Truth):
        return ["no", "yes"]
    if isinstance(program, p.Count):
        return [str(number) for number in range(max(batch.scenes[0].detections, 10) + 1)]
    if isinstance(program, p.Choose):
        return sorted({program.first, program.second})
    known = answerer.prior.answers
    wording = (
        f"what {program.attribute} is it"
        if isinstance(program, p.Query | p.QueryPhoto) and looks_like_program(question)
        else question
    )
    likely = [known[k] for k in answerer.prior(wording, known).argsort(descending=True)]
    if program is None:
        return likely[:FROM_PRIOR]
    if getattr(program, "attribute", "") == "colour":
        return sorted({*BASIC_COLOURS, *(a for a in likely[:FROM_PRIOR] if lexicon.is_colour(a.split()[-1]))})
    detected = [batch.labels[k] for k in batch.class_ids[batch.class_scores[:, 0] > 0.7, 0].tolist()]
    named = detected if getattr(program, "attribute", "") == "name" else []
    return sorted({*[a for a in likely if a not in ("yes", "no") and not a.isdecimal()][:FROM_PRIOR], *named})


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


def _sure_enough(run: Execution, question: str, reading: Reading) -> float:
    """From how sure a program's own result stands, whatever people usually answer."""
    if looks_like_program(question):
        return 0
    by_boxes = isinstance(reading.program, p.Truth | p.Count) and is_plain(reading.program, run.batch.labels)
    if by_boxes or checks_a_look(reading.program):
        return math.inf if reading.unused else SURE_OF_BOXES
    return SURE if asks_existence(reading.program) else math.inf


def _symbolic(
    answerer: Answerer, run: Execution, question: str, readings: Sequence[Reading], candidates: list[str]
) -> tuple[Tensor, str]:
    """Log-probabilities of the candidates, and how they came about."""
    how = "no program fits, so the usual answers and the look of the photo"
    if readings:
        own, how = answerer.by_programs(run, readings, candidates), "the program's result with the usual answers"
        if own.max().exp() >= _sure_enough(run, question, readings[0]):
            return own.log_softmax(0), "the program's result"
    kind = kind_of(readings[0].program if readings else None)
    return answerer.mixed(answerer.cues(run, question, readings, candidates), kind).log_softmax(0), how


def _is_doubtful(run: Execution, program: p.Program | None, scores: Tensor, candidates: Sequence[str]) -> bool:
    """However sure the usual answer is, it does not overrule a program's yes or no unchecked."""
    if program is None or scores.max().exp() < UNSURE:
        return True
    return isinstance(program, p.Truth) and bool(through(run, program, candidates).argmax() != scores.argmax())


def reader_cues(scores: Tensor, photo: Path, question: str, candidates: Sequence[str]) -> tuple[Tensor, Tensor]:
    """Our likeliest candidates, and for each [our log-probability, the reader's]."""
    best = scores.argsort(descending=True, stable=True)[:READER_CHOICES]
    return best, torch.stack([scores[best], reader().score(photo, question, [candidates[k] for k in best])], 1)


def _with_reader(
    answerer: Answerer, scores: Tensor, photo: Path, question: str, candidates: Sequence[str]
) -> tuple[Tensor, Step]:
    best, both = reader_cues(scores, photo, question, candidates)
    chance, chosen = both[:, 1].max(0)
    joint = (both @ answerer.with_reader).log_softmax(0) + scores[best].logsumexp(0)
    step = Step("Reader", "the reader model's choice", float(chance.exp()), candidates[int(best[chosen])])
    return scores.index_put((best,), joint), step


@torch.no_grad()
def answer(
    answerer: Answerer,
    concepts: Concepts,
    batch: Batch,
    question: str,
    readings: Sequence[Reading],
    choices: Sequence[str],
    photo: Path | None,
) -> Answer:
    """`readings` come ranked. The reader is used only if `photo` is given."""
    if len(choices) > MAX_CHOICES or not all(choice.strip() and len(choice) <= MAX_CHARACTERS for choice in choices):
        raise UserError(f"Give at most {MAX_CHOICES} choices, each of 1 to {MAX_CHARACTERS} characters")
    program = readings[0].program if readings else None
    typed = as_typed(choices)
    candidates = sorted(typed) or _own_candidates(answerer, batch, question, program)
    run = executions(concepts, batch, candidates)
    explanation, (scores, how) = Explanation(run), _symbolic(answerer, run, question, readings, candidates)
    trace, by = (list(explanation.steps(program)), "program") if program else ([], "prior")
    referent, notes = _caveats(explanation, readings[0]) if readings else ("", [])
    if program and not choices and (absent := _missing(explanation, program)):
        sure, looked = 1 - float(run(absent).max().exp()), trace[:-1]  # the last step's result is about nothing
        return Answer(question, program, f"no {things(absent)} found", sure, by, tuple(looked), {}, referent)
    trace.append(Step("Answer", how, float(scores.max().exp()), candidates[int(scores.argmax())]))

    if photo and not looks_like_program(question) and _is_doubtful(run, program, scores, candidates):
        is_open = not choices and not isinstance(program, p.Truth | p.Count | p.Choose)
        written, chance = reader().write(photo, question) if is_open else ("", 0.0)
        if written and program is None:
            step = Step("Reader", "the reader model's own answer", chance, written)
            return Answer(question, None, written, chance, "reader", (step,), {written: chance})
        if written and normalised(written) not in candidates:  # it joins as level with our best
            candidates.append(normalised(written))
            scores = torch.cat([scores, scores.max()[None]]).log_softmax(0)
        (scores, step), by = _with_reader(answerer, scores, photo, question, candidates), "reader"
        trace.append(step)

    order = scores.argsort(descending=True, stable=True)[: len(choices) or SHOWN].tolist()
    chances = {typed.get(candidates[k], candidates[k]): float(scores[k].exp()) for k in order}
    chosen, confidence = next(iter(chances.items()))
    return Answer(question, program, chosen, confidence, by, tuple(trace), chances, referent, tuple(notes))
