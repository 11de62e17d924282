"""Runs a multiple-choice evaluation. Each answer goes to disk as it is made, so a run resumes where it stopped."""

import hashlib
import json
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from nscl_nl.answering.answerer import as_typed, executions
from nscl_nl.answering.answers import answer
from nscl_nl.answering.prior import QUESTION_WORDS
from nscl_nl.atomic import write_whole
from nscl_nl.batch import Batch
from nscl_nl.concept_file import ConceptFile
from nscl_nl.errors import UserError
from nscl_nl.evaluation.report import html_report
from nscl_nl.evaluation.summary import NEEDED, Summary, summarise
from nscl_nl.model import Model
from nscl_nl.parsers.english.questions import read_question
from nscl_nl.parsers.parser import Reading
from nscl_nl.perception.scene_cache import SceneCache
from nscl_nl.vqa_files import Question

REPORTED = 100


def _baselines(model: Model, batch: Batch, text: str, readings: list[Reading], choices: list[str]) -> dict[str, str]:
    """What each comparison would answer."""
    answerer, typed = model.answerer, as_typed(choices)
    candidates, words = sorted(typed), answerer.prior.vocabulary
    cues = answerer.cues(executions(model.for_question(readings), batch, candidates), text, readings, candidates)
    photo, asked = batch.photo_vectors - model.space.means[1], words.mean(words.encode([text], QUESTION_WORDS))
    scores = {
        "blind prior": cues[:, :2] @ answerer.blind,
        "MLP": model.baseline(photo, asked, words(candidates)[None])[0],
        "prior off": cues[:, 2],
    }
    return {name: typed[candidates[int(values.argmax())]] for name, values in scores.items()}


@torch.no_grad()
def _line(model: Model, batch: Batch, question: Question, symbolic: bool) -> dict[str, Any]:
    started, photo = time.perf_counter(), None if symbolic else question.photo
    readings = model.answerer.ranked(read_question(question.text))
    choices = [choice for choice in question.choices if choice.strip()]
    given = answer(model.answerer, model.for_question(readings), batch, question.text, readings, choices, photo)
    seconds = time.perf_counter() - started
    return {
        "question_id": question.id,
        **given.as_json(),
        "fully_parsed": bool(readings and not readings[0].unused),
        "baselines": _baselines(model, batch, question.text, readings, choices),
        "seconds": seconds,
    }


def _key(question: Question, *settings: object) -> str:
    """A logged line is reused only if nothing that decides it has changed."""
    decisive = (*settings, question.id, question.text, sorted(question.choices))
    return hashlib.sha256(repr(decisive).encode()).hexdigest()[:16]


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


def _resume(log: Path, keys: set[str]) -> set[int]:
    """Drop the log's other lines, and return the questions that are done."""
    scratch, done = log.with_suffix(".partial"), set[int]()
    with scratch.open("w") as file:
        for line in _finished(log, keys):
            done.add(line["question_id"])
            print(json.dumps(line), file=file)
    scratch.replace(log)
    return done


def _write_results(questions: Sequence[Question], logged: Iterable[dict[str, Any]], results: Path) -> Summary:
    shown = questions[:: math.ceil(len(questions) / REPORTED)]
    whole, lines = {question.id for question in shown}, {}
    for line in logged:  # only the traces that are shown are kept in memory
        lines[line["question_id"]] = line if line["question_id"] in whole else {name: line[name] for name in NEEDED}
    summary = summarise(questions, lines)
    answers = [{"question_id": q.id, "answer": lines[q.id]["answer"]} for q in questions]
    write_whole(results, json.dumps(answers).encode())
    write_whole(results.with_suffix(".report.html"), html_report(summary.lines(), [(q, lines[q.id]) for q in shown]))
    return summary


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
    keys = {q.id: _key(q, concepts.fingerprint, symbolic, cache.file_of(q.photo)) for q in questions}
    done = _resume(log, set(keys.values()))
    waiting = sorted((q for q in questions if q.id not in done), key=lambda q: q.photo)
    with log.open("a") as file, tqdm(desc="Questions", total=len(questions), initial=len(done), mininterval=1) as bar:
        for photo, group in groupby(waiting, lambda question: question.photo):
            batch = Batch([cache[photo]], cache.labels)
            for question in group:
                line = _line(concepts.model, batch, question, symbolic) | {"key": keys[question.id]}
                print(json.dumps(line), file=file, flush=True)
                bar.update()
    return _write_results(questions, _finished(log, set(keys.values())), results)
