"""Runs an evaluation. Each answer goes to disk as it is made, so a run resumes where it stopped."""

import hashlib
import json
import math
import time
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Any

from tqdm import tqdm

from nscl_nl.answering.reader import READER
from nscl_nl.atomic import write_whole
from nscl_nl.batch import Batch
from nscl_nl.concept_file import ConceptFile
from nscl_nl.evaluation.question_log import is_question_log, logged_lines, resume_log
from nscl_nl.evaluation.report import html_report, is_report
from nscl_nl.evaluation.summary import NEEDED, Summary, summarise
from nscl_nl.evidence.scene_cache import SceneCache
from nscl_nl.model import Model
from nscl_nl.outputs import claim_output
from nscl_nl.vqa_files import Question

REPORTED = 100  # Questions whose traces the report draws.


@dataclass(frozen=True)
class Reporting:
    """What the HTML report shows."""

    about: Mapping[str, str] = field(default_factory=dict)  # The data and the options, under their headings.
    only_wrong: bool = False


def _line(model: Model, batch: Batch, question: Question, symbolic: bool) -> dict[str, Any]:
    started = time.perf_counter()
    choices = [choice for choice in question.choices if choice.strip()]
    readings = model.read_question(question.text)
    given, baselines = model.evaluate(question.text, readings, batch, choices, None if symbolic else question.photo)
    return {
        "question_id": question.id,
        **given.as_json(),
        "fully_parsed": bool(readings and not readings[0].unused),
        "baselines": baselines,
        "seconds": time.perf_counter() - started,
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


def _models(concepts: ConceptFile, cache: SceneCache, symbolic: bool) -> dict[str, str]:
    return {
        "Program": f"nscl-nl {version('nscl-nl')}",
        "Concepts": f"{concepts.path.name}, recipe {concepts.recipe.name}, fingerprint {concepts.fingerprint}",
        "Detector": str(cache.perception),
        "Reader": "none" if symbolic else READER,
    }


def _sample(
    questions: Sequence[Question], answers: Mapping[int, str], only_wrong: bool
) -> tuple[str, Sequence[Question]]:
    """The questions that the report draws, under a caption."""
    if only_wrong:
        questions = [q for q in questions if q.answer is not None and not q.is_answered_by(answers[q.id])]
    shown = questions[:: math.ceil(len(questions) / REPORTED) or 1]
    what = "wrong answers" if only_wrong else "questions"
    return f"{len(shown)} of the {len(questions):,} {what}, spread evenly through the run.", shown


def _read_log(log: Path, keys: Container[str], whole: Container[int] = ()) -> dict[int, dict[str, Any]]:
    """Each question's line. Only those in `whole` keep their traces, since a large run's would fill the memory."""
    return {
        line["question_id"]: line if line["question_id"] in whole else {name: line[name] for name in NEEDED}
        for line in logged_lines(log, keys)
    }


def run_evaluation(
    questions: Sequence[Question],
    concepts: ConceptFile,
    detector: str | None,
    results: Path,
    symbolic: bool,
    reporting: Reporting | None = None,
) -> Summary:
    """Writes `results`, and beside it `.questions.jsonl` and `.report.html`. Questions may be open-ended."""
    reporting = reporting or Reporting()
    claim_output(results, "a file of results", _is_results, "--results")
    log, report = results.with_suffix(".questions.jsonl"), results.with_suffix(".report.html")
    claim_output(log, "an evaluation's log", is_question_log, "--results")
    claim_output(report, "an evaluation's report", is_report, "--results")
    cache = SceneCache(concepts.perception(detector))
    cache.fill(dict.fromkeys(question.photo for question in questions))
    models = _models(concepts, cache, symbolic)
    settings = concepts.fingerprint, models["Program"], models["Reader"]
    keys = {q.id: _key(q, *settings, cache.file_of(q.photo)) for q in questions}
    current = set(keys.values())
    done = resume_log(log, current)
    waiting = sorted((q for q in questions if q.id not in done), key=lambda q: q.photo)
    with log.open("a") as file, tqdm(desc="Questions", total=len(questions), initial=len(done), mininterval=1) as bar:
        for photo, group in groupby(waiting, lambda question: question.photo):
            batch = Batch([cache[photo]])
            for question in group:
                line = _line(concepts.model, batch, question, symbolic) | {"key": keys[question.id]}
                print(json.dumps(line), file=file, flush=True)
                bar.update()

    lines = _read_log(log, current)
    summary, answers = summarise(questions, lines), {q.id: lines[q.id]["answer"] for q in questions}
    write_whole(results, json.dumps([{"question_id": k, "answer": answer} for k, answer in answers.items()]).encode())
    caption, shown = _sample(questions, answers, reporting.only_wrong)
    lines = _read_log(log, current, {question.id for question in shown})
    sample = [(question, lines[question.id]) for question in shown]
    write_whole(report, html_report(models | dict(reporting.about), summary.lines(), caption, sample))
    return summary
