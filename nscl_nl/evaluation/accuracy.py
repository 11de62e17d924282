"""Official VQA accuracy, intervals, and calibration."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from nscl_nl.parsers.tables import word_list

PUNCTUATION = ';/[]"{}()=+\\_-><@`,?!'
Z = 1.96  # Standard deviations, for a 95% interval.
CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Share:
    """A percentage with its 95% Wilson interval."""

    percent: float
    low: float
    high: float
    questions: int

    @staticmethod
    def of(scores: Sequence[float]) -> "Share":
        count, mean = len(scores), sum(scores) / len(scores)
        centre, spread = mean + Z**2 / (2 * count), Z * math.sqrt(mean * (1 - mean) / count + Z**2 / (4 * count**2))
        low, high = ((centre + side * spread) / (1 + Z**2 / count) for side in (-1, 1))
        return Share(round(100 * mean, 2), round(100 * max(0.0, low), 2), round(100 * high, 2), count)

    def __str__(self) -> str:
        return f"{self.percent:5.1f}  ({self.low:.1f} to {self.high:.1f}, {self.questions:,} questions)"


def _normalised(answer: str) -> str:
    """As the official scorer does, except that contractions lose their apostrophes rather than gain them."""
    typed = answer
    for mark in PUNCTUATION:
        apart = f"{mark} " in typed or f" {mark}" in typed or re.search(r"\d,\d", typed)
        answer = answer.replace(mark, "" if apart else " ")
    numbers = {word: str(k) for word, k in word_list("number").items() if k <= 10} | {"none": "0"}
    words = re.sub(r"\.(?!\d)", "", answer).lower().split()
    contracted = (re.sub(r"'(?=(?:t|ve|re|ll|d|clock|am)\b)", "", numbers.get(word, word)) for word in words)
    return " ".join(word for word in contracted if word not in ("a", "an", "the"))


def vqa_accuracy(answer: str, votes: Sequence[str]) -> float:
    """min(1, matches / 3), averaged over leaving out each person: 0, 0.3, 0.6, 0.9 or 1 for ten people."""
    answer, *others = (re.sub(r"[\n\t]", " ", text).strip() for text in (answer, *votes))
    if len(set(others)) > 1:
        answer, *others = map(_normalised, (answer, *others))
    return sum(min(1, (others.count(answer) - (vote == answer)) / 3) for vote in others) / len(others)


def calibration_error(confidences: Sequence[float], are_right: Sequence[bool]) -> float:
    """The expected calibration error: how far confidence lies from accuracy, over bins of equal width."""
    gaps = [0.0] * CALIBRATION_BINS
    for confidence, is_right in zip(confidences, are_right, strict=True):
        gaps[min(int(confidence * CALIBRATION_BINS), CALIBRATION_BINS - 1)] += confidence - is_right
    return sum(map(abs, gaps)) / len(confidences)
