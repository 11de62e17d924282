"""A log-linear choice among options, each described by named features."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from nscl_nl.parsers.tables import read_packed

Features = Sequence[str]


@dataclass(frozen=True)
class Ranker:
    weights: dict[str, float]

    def log_probabilities(self, options: Sequence[Features]) -> list[float]:
        scores = [sum(self.weights.get(feature, 0.0) for feature in option) for option in options]
        best = max(scores)
        total = best + math.log(sum(math.exp(score - best) for score in scores))
        return [score - total for score in scores]


def shipped(name: str) -> Ranker:
    return Ranker(read_packed(name))
