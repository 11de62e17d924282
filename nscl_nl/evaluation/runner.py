"""Runs a multiple-choice evaluation. Each answer goes to disk as it is made, so a run resumes where it stopped."""

import hashlib
import json
import math
import time
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from nscl_nl.answering.answers import conclude
from nscl_nl.answering.candidates import check_choices
from nscl_nl.atomic import write_whole
from nscl_nl.batch import Batch
from nscl_nl.concept_file import ConceptFile
from nscl_nl.errors import UserError
from nscl_nl.evaluation.question_log import is_question_log, logged_lines, resume_log
from nscl_nl.evaluation.report import html_report, is_report
from nscl_nl.evaluation.summary import NEEDED, Summary, summarise
from nscl_nl.evidence.scene_cache import SceneCache
from nscl_nl.model import Model
from nscl_nl.outputs import claim_output
from nscl_nl.vqa_files import Question

REPORTED = 100  # Questions whose traces the report draws.


@torch.no_grad()
def _line(model: Model, batch: Batch, question: Question, symbolic: bool) -> dict[str, Any]:
    started = time.perf_counter()
    choices = [choice for choice in question.choices if choice.strip()]
    check_choices(choices)
    attempt = model.attempt(question.text, model.read_question(question.text), batch, choices)
    given = conclude(attempt, None if symbolic else question.photo)
    seconds = time.perf_counter() - started
    baselines = {name: attempt.candidates[int(scores.argmax())] for name, scores in attempt.baseline_scores().items()}
    return {
        "question_id": question.id,
        **given.as_json(),
        "fully_parsed": bool(attempt.readings and not attempt.readings[0].unused),
        "baselines": {name: attempt.choices[candidate] for name, candidate in baselines.items()},
        "seconds": seconds,
    }


def _key(question: Question, *settings: object) -> str:
    """A logged line is reused only if nothing that decides it has changed."""
    decisive = (*settings, question.id, question.text, sorted(question.choices))
    return hashlib.sha256(repr(decisive).encode()).hexdigest()[:16]


def _is_results(path: Path) -> bool:
    try:
        entries = json.loads(path.read_bytes())
    except ValueError:
        return False
    fields = {"question_id", "answer"}
    return isinstance(entries, list) and all(isinstance(entry, dict) and entry.keys() == fields for entry in entries)


def _write_results(
    questions: Sequence[Question], logged: Iterable[dict[str, Any]], results: Path, report: Path
) -> Summary:
    shown = questions[:: math.ceil(len(questions) / REPORTED)]
    whole, lines = {question.id for question in shown}, {}
    for line in logged:  # Only the traces that are shown are kept in memory.
        lines[line["question_id"]] = line if line["question_id"] in whole else {name: line[name] for name in NEEDED}
    summary = summarise(questions, lines)
    answers = [{"question_id": q.id, "answer": lines[q.id]["answer"]} for q in questions]
    write_whole(results, json.dumps(answers).encode())
    write_whole(report, html_report(summary.lines(), [(q, lines[q.id]) for q in shown]))
    return summary


def run_evaluation(
    questions: Sequence[Question], concepts: ConceptFile, detector: str | None, results: Path, symbolic: bool
) -> Summary:
    """Writes `results`, and beside it `.questions.jsonl` and `.report.html`."""
    if bare := next((question for question in questions if not any(map(str.strip, question.choices))), None):
        raise UserError(f"Question {bare.id} has no multiple_choices; use the multiple-choice questions file")
    claim_output(results, "a file of results", _is_results, "--results")
    log, report = results.with_suffix(".questions.jsonl"), results.with_suffix(".report.html")
    claim_output(log, "an evaluation's log", is_question_log, "--results")
    claim_output(report, "an evaluation's report", is_report, "--results")
    cache = SceneCache(concepts.perception(detector))
    cache.fill(dict.fromkeys(question.photo for question in questions))
    keys = {q.id: _key(q, concepts.fingerprint, symbolic, cache.file_of(q.photo)) for q in questions}
    done = resume_log(log, set(keys.values()))
    waiting = sorted((q for q in questions if q.id not in done), key=lambda q: q.photo)
    with log.open("a") as file, tqdm(desc="Questions", total=len(questions), initial=len(done), mininterval=1) as bar:
        for photo, group in groupby(waiting, lambda question: question.photo):
            batch = Batch([cache[photo]])
            for question in group:
                line = _line(concepts.model, batch, question, symbolic) | {"key": keys[question.id]}
                print(json.dumps(line), file=file, flush=True)
                bar.update()
    return _write_results(questions, logged_lines(log, set(keys.values())), results, report)
