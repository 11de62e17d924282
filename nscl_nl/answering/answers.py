"""One question about one photo, answered with a trace."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from nscl_nl.answering.answerer import Answerer, asks_existence, executions, kind_of, normalised
from nscl_nl.batch import Batch
from nscl_nl.concepts.grounded import is_plain
from nscl_nl.executor import Concepts, Execution
from nscl_nl.explanation import Explanation, Step
from nscl_nl.parsers import program as p
from nscl_nl.parsers.english import MAX_CHARACTERS
from nscl_nl.parsers.errors import UserError
from nscl_nl.parsers.program_text import looks_like_program
from nscl_nl.parsers.readings import Reading
from nscl_nl.parsers.wording import plural, things

MAX_CHOICES = 100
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
    detected = [batch.labels[k] for k in batch.class_ids[batch.class_scores[:, 0] > 0.7, 0].tolist()]
    named = detected if getattr(program, "attribute", "") == "name" else []
    return sorted({*[a for a in likely if a not in ("yes", "no") and not a.isdecimal()][:FROM_PRIOR], *named})


def _problems(explanation: Explanation, reading: Reading) -> tuple[str, list[str]]:
    """A missing or an ambiguous referent, and what else the asker should know."""
    run, notes = explanation.run, [f"Not used: {', '.join(reading.unused)}"] * bool(reading.unused)
    for node in reading.program.walk():
        counted = p.head_noun(node.objects) if isinstance(node, p.Count | p.Tally) else None
        if counted and not run.concepts.can_count(counted, run.batch.labels):
            notes.append(f"The program cannot count {plural(counted)}, so the number is a guess.")
    for node in (node for node in reading.program.walk() if isinstance(node, p.Unique)):
        for noun in (n for n in node.walk() if isinstance(n, p.Filter) and n.objects == p.Scene()):
            if explanation.referent_problem(p.Unique(noun)) == "missing":
                return "missing", [f"no {things(noun)} found", *notes]
        if p.head_noun(node) and explanation.referent_problem(node) == "ambiguous":
            return "ambiguous", [f"There are several {things(node, many=True)}; the answer weighs them all.", *notes]
    return "", notes


def _symbolic(
    answerer: Answerer, run: Execution, question: str, readings: Sequence[Reading], candidates: list[str]
) -> Tensor:
    if readings:
        # What people usually answer must not overrule a typed program, nor one that plainly sees the answer.
        own, program = answerer.by_programs(run, readings, candidates), readings[0].program
        plain = (
            isinstance(program, p.Truth | p.Count) and is_plain(program, run.batch.labels) and not readings[0].unused
        )
        if looks_like_program(question) or own.max().exp() >= (
            SURE_OF_BOXES if plain else SURE if asks_existence(program) else 2
        ):
            return own.log_softmax(0)
    kind = kind_of(readings[0].program if readings else None)
    return answerer.mixed(answerer.cues(run, question, readings, candidates), kind).log_softmax(0)


def reader_cues(scores: Tensor, photo: Path, question: str, candidates: Sequence[str]) -> tuple[Tensor, Tensor]:
    """Our likeliest candidates, and for each [our log-probability, the reader's]."""
    from nscl_nl.answering.reader import reader

    best = scores.argsort(descending=True, stable=True)[:READER_CHOICES]
    return best, torch.stack([scores[best], reader().score(photo, question, [candidates[k] for k in best])], 1)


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
    typed = {normalised(choice): choice for choice in sorted(choices)}  # sorted, so that their order cannot matter
    candidates = sorted(typed) or _own_candidates(answerer, batch, question, program)
    run = executions(concepts, batch, candidates)
    scores, explanation = _symbolic(answerer, run, question, readings, candidates), Explanation(run)
    trace, by = list(explanation.steps(program) if program else ()), "program" if program else "prior"
    referent, notes = _problems(explanation, readings[0]) if readings else ("", [])
    if referent == "missing" and not choices:
        sure = 1 - min(
            float(run(n).max().exp())
            for n in readings[0].program.walk()
            if isinstance(n, p.Filter) and n.objects == p.Scene()
        )
        return Answer(question, program, notes[0], sure, by, tuple(trace), {}, referent, tuple(notes[1:]))
    text = (
        "the program's result, weighed with the usual answers"
        if program
        else "no program fits, so the usual answers and the look of the photo"
    )
    trace.append(Step("Answer", text, float(scores.max().exp()), candidates[int(scores.argmax())]))
    if photo and not looks_like_program(question) and (program is None or scores.max().exp() < UNSURE):
        from nscl_nl.answering.reader import reader

        by = "reader"
        if not choices and not isinstance(program, p.Truth | p.Count | p.Choose):
            written, chance = reader().write(photo, question)
            if written and program is None:
                trace.append(Step("Reader", "the reader model's own answer", chance, written))
                return Answer(question, None, written, chance, by, tuple(trace), {written: chance})
            if written and normalised(written) not in candidates:  # it joins as level with our best
                candidates, scores = (
                    [*candidates, normalised(written)],
                    torch.cat([scores, scores.max()[None]]).log_softmax(0),
                )
        best, both = reader_cues(scores, photo, question, candidates)
        trace.append(
            Step(
                "Reader",
                "the reader model's choice",
                float(both[:, 1].max().exp()),
                candidates[best[both[:, 1].argmax()]],
            )
        )
        scores = scores.index_put((best,), (both @ answerer.with_reader).log_softmax(0) + scores[best].logsumexp(0))
    order = scores.argsort(descending=True, stable=True).tolist()
    chances = {
        typed.get(candidates[k], candidates[k]): float(scores[k].exp()) for k in (order if choices else order[:5])
    }
    chosen, confidence = next(iter(chances.items()))
    return Answer(question, program, chosen, confidence, by, tuple(trace), chances, referent, tuple(notes))
