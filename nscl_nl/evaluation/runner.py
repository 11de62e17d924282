"""Runs a multiple-choice evaluation. Each answer goes to disk as it is made, so a run resumes where it stopped."""

import hashlib
import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from nscl_nl.answering.answerer import as_typed, executions
from nscl_nl.answering.answers import answer
from nscl_nl.answering.prior import QUESTION_WORDS
from nscl_nl.batch import Batch
from nscl_nl.concepts.file import ConceptFile
from nscl_nl.concepts.model import Model
from nscl_nl.evaluation.accuracy import Share, vqa_accuracy
from nscl_nl.evaluation.report import html_report
from nscl_nl.evaluation.vqa_files import Question
from nscl_nl.learning.scenes import SceneCache
from nscl_nl.parsers.errors import UserError
from nscl_nl.parsers.questions import read_question
from nscl_nl.perception.cache import write_whole

REPORTED = 100
VOTERS = 10


@dataclass(frozen=True)
class Summary:
    questions: int
    seconds_per_question: float  # for the answers themselves; without the scenes and the baselines
    fully_parsed: Share
    by_reader: Share
    accuracy: dict[str, Share]  # exact match: "overall", and each answer type
    vqa_accuracy: dict[str, Share]  # where ten answers exist
    by_question_type: dict[str, Share]
    baselines: dict[str, Share]

    def lines(self) -> list[str]:
        tables = {"Exact match": self.accuracy, "VQA accuracy": self.vqa_accuracy, "Exact match with": self.baselines}
        rows = {f"{title}, {name}": share for title, table in tables.items() for name, share in table.items()}
        rows |= {"Fully parsed": self.fully_parsed, "Answered with the reader": self.by_reader}
        return [f"{name:34}{share}" for name, share in rows.items()]


@torch.no_grad()
def _line(model: Model, batch: Batch, question: Question, symbolic: bool) -> dict[str, Any]:
    started, answerer = time.perf_counter(), model.answerer
    readings = answerer.ranked(read_question(question.text))
    concepts = model.for_question(readings)
    choices = [choice for choice in question.choices if choice.strip()]
    given = answer(answerer, concepts, batch, question.text, readings, choices, None if symbolic else question.photo)
    seconds = time.perf_counter() - started
    typed = as_typed(choices)
    candidates, words = sorted(typed), answerer.prior.vocabulary
    cues = answerer.cues(executions(concepts, batch, candidates), question.text, readings, candidates)
    photo = batch.photo_vectors - model.space.means[1]
    scores = {
        "blind prior": cues[:, :2] @ answerer.blind,
        "MLP": model.baseline(
            photo, words.mean(words.encode([question.text], QUESTION_WORDS)), words(candidates)[None]
        )[0],
        "prior off": cues[:, 2],
    }
    return {
        "question_id": question.id,
        **asdict(replace(given, program=None)),
        "program": str(given.program or ""),
        "fully_parsed": bool(readings and not readings[0].unused),
        "baselines": {name: typed[candidates[int(values.argmax())]] for name, values in scores.items()},
        "seconds": seconds,
    }


def _finished(log: Path, keys: set[str]) -> Iterator[dict[str, Any]]:
    """The log's whole lines that belong to this run."""
    with log.open("rb") as file:
        for text in file:
            try:
                line = json.loads(text)
            except ValueError:
                continue
            if isinstance(line, dict) and line.get("key") in keys:
                yield line


def _summary(questions: Sequence[Question], lines: dict[int, dict[str, Any]]) -> Summary:
    def shares(
        score: Callable[[Question], float], groups: Callable[[Question], Sequence[str | None]]
    ) -> dict[str, Share]:
        scores = defaultdict(list)
        for question in (question for question in questions if question.answer is not None):
            for group in filter(None, groups(question)):
                scores[group].append(score(question))
        return {group: Share.of(values) for group, values in scores.items()}

    def official(question: Question) -> float:
        given = lines[question.id]["answer"]
        return vqa_accuracy(given, question.votes) if len(question.votes) == VOTERS else question.is_answered_by(given)

    judged = [question for question in questions if question.answer is not None]
    return Summary(
        len(questions),
        round(sum(line["seconds"] for line in lines.values()) / len(lines), 4),
        Share.of([line["fully_parsed"] for line in lines.values()]),
        Share.of([line["answered_by"] == "reader" for line in lines.values()]),
        shares(lambda q: q.is_answered_by(lines[q.id]["answer"]), lambda q: ("overall", q.answer_type)),
        shares(official, lambda q: ("overall", q.answer_type) * (len(q.votes) == VOTERS)),
        shares(official, lambda q: (q.question_type,)),
        {
            name: Share.of([q.is_answered_by(lines[q.id]["baselines"][name]) for q in judged])
            for name in lines[questions[0].id]["baselines"]
            if judged
        },
    )


def run_evaluation(
    questions: Sequence[Question], concepts: ConceptFile, detector: str | None, results: Path, symbolic: bool
) -> Summary:
    """Writes `results`, and beside it `.questions.jsonl` and `.report.html`."""
    if bare := next((question for question in questions if not any(map(str.strip, question.choices))), None):
        raise UserError(f"Question {bare.id} has no multiple_choices; use the multiple-choice questions file")
    if results.is_dir():
        raise UserError(f"{results} is a folder; --results takes a file name")
    results.parent.mkdir(parents=True, exist_ok=True)
    log, cache = results.with_suffix(".questions.jsonl"), SceneCache(concepts.perception(detector))
    log.touch()
    cache.fill(dict.fromkeys(question.photo for question in questions))
    # A line is reused only if nothing that decides it has changed.
    settings = concepts.fingerprint, symbolic
    keys = {
        q.id: hashlib.sha256(
            repr((settings, cache.file_of(q.photo), q.id, q.text, sorted(q.choices))).encode()
        ).hexdigest()[:16]
        for q in questions
    }
    scratch, done = log.with_suffix(".partial"), set[int]()
    with scratch.open("w") as file:
        for line in _finished(log, set(keys.values())):
            done.add(line["question_id"])
            print(json.dumps(line), file=file)
    scratch.replace(log)
    waiting = sorted(
        (question for question in questions if question.id not in done), key=lambda question: question.photo
    )
    with log.open("a") as file, tqdm(desc="Questions", total=len(questions), initial=len(done), mininterval=1) as bar:
        for photo, group in groupby(waiting, lambda question: question.photo):
            batch = Batch([cache[photo]], cache.labels)
            for question in group:
                print(
                    json.dumps({**_line(concepts.model, batch, question, symbolic), "key": keys[question.id]}),
                    file=file,
                    flush=True,
                )
                bar.update()
    shown = questions[:: -(-len(questions) // REPORTED)]
    whole, lines = {question.id for question in shown}, {}
    for line in _finished(log, set(keys.values())):
        brief = {name: line[name] for name in ("answer", "answered_by", "fully_parsed", "baselines", "seconds")}
        lines[line["question_id"]] = line if line["question_id"] in whole else brief
    summary = _summary(questions, lines)
    write_whole(
        results, json.dumps([{"question_id": q.id, "answer": lines[q.id]["answer"]} for q in questions]).encode()
    )
    write_whole(results.with_suffix(".report.html"), html_report(summary.lines(), [(q, lines[q.id]) for q in shown]))
    return summary
