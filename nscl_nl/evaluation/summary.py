"""The scores of an evaluation."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import mean
from typing import Any

from nscl_nl.evaluation.accuracy import Share, calibration_error, vqa_accuracy
from nscl_nl.vqa_files import Question

VOTERS = 10  # Official VQA accuracy is defined on the answers of this many people.
NEEDED = ("answer", "confidence", "answered_by", "fully_parsed", "baselines", "seconds")  # of each question's line


@dataclass(frozen=True)
class Summary:
    questions: int
    seconds_per_question: float  # with the baselines, and without the making of scenes
    fully_parsed: Share
    by_reader: Share
    calibration_error: float | None  # where there are answers
    accuracy: dict[str, Share]  # exact match: "overall", and each answer type
    vqa_accuracy: dict[str, Share]  # where ten answers exist
    by_question_type: dict[str, Share]
    baselines: dict[str, Share]

    def lines(self) -> list[str]:
        tables = {"Exact match": self.accuracy, "VQA accuracy": self.vqa_accuracy, "Exact match with": self.baselines}
        rows = {f"{title}, {name}": share for title, table in tables.items() for name, share in table.items()}
        rows |= {"Fully parsed": self.fully_parsed, "Answered by the reader": self.by_reader}
        lines = [f"{name:34}{share}" for name, share in rows.items()]
        if self.calibration_error is not None:
            lines.append(f"{'Calibration error':34}{self.calibration_error:5.3f}")
        return lines


def _shares(scores: Iterable[tuple[str | None, float]]) -> dict[str, Share]:
    groups = defaultdict(list)
    for group, score in scores:
        groups[group].append(score)
    return {group: Share.of(values) for group, values in groups.items() if group}


def _official(question: Question, given: str) -> float:
    return vqa_accuracy(given, question.votes) if len(question.votes) == VOTERS else question.is_answered_by(given)


def summarise(questions: Sequence[Question], lines: Mapping[int, Mapping[str, Any]]) -> Summary:
    judged = [(question, lines[question.id]) for question in questions if question.answer is not None]
    exact = [(q, q.is_answered_by(line["answer"])) for q, line in judged]
    official = [(q, _official(q, line["answer"])) for q, line in judged]
    voted = [(q, score) for q, score in official if len(q.votes) == VOTERS]
    confidences = [line["confidence"] for _, line in judged]
    return Summary(
        len(questions),
        round(mean(line["seconds"] for line in lines.values()), 4),
        Share.of([line["fully_parsed"] for line in lines.values()]),
        Share.of([line["answered_by"] == "reader" for line in lines.values()]),
        round(calibration_error(confidences, [is_right for _, is_right in exact]), 4) if judged else None,
        _shares((group, score) for q, score in exact for group in ("overall", q.answer_type)),
        _shares((group, score) for q, score in voted for group in ("overall", q.answer_type)),
        _shares((q.question_type, score) for q, score in official),
        _shares((name, q.is_answered_by(given)) for q, line in judged for name, given in line["baselines"].items()),
    )
