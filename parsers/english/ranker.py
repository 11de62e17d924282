"""A log-linear choice among options, each described by named features."""

import gzip
import json
import math
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from nscl_nl.parsers.tables import DATA

Features = Sequence[str]
Example = tuple[Sequence[Features], set[int]]  # the options, and which of them are right


@dataclass(frozen=True)
class Ranker:
    weights: dict[str, float]

    def log_probabilities(self, options: Sequence[Features]) -> list[float]:
        scores = [sum(self.weights.get(feature, 0.0) for feature in option) for option in options]
        best = max(scores)
        total = best + math.log(sum(math.exp(score - best) for score in scores))
        return [score - total for score in scores]

    def to_bytes(self) -> bytes:
        return gzip.compress(json.dumps(self.weights, sort_keys=True, separators=(",", ":")).encode(), mtime=0)

    @staticmethod
    def from_bytes(packed: bytes) -> "Ranker":
        return Ranker(json.loads(gzip.decompress(packed)))


@cache
def shipped(name: str) -> Ranker:
    return Ranker.from_bytes((DATA / f"{name}.json.gz").read_bytes())


def fit(examples: Iterable[Example], passes: int = 4, rate: float = 0.3, smallest: float = 0.06) -> Ranker:
    """AdaGrad on the summed probability of the right options. Weights under `smallest` are dropped."""
    ranker, squares = Ranker({}), defaultdict[str, float](lambda: 0.5)
    shuffled, order = list(examples), random.Random(0)
    for _ in range(passes):
        order.shuffle(shuffled)
        for options, right in shuffled:
            chances = [math.exp(value) for value in ranker.log_probabilities(options)]
            total = sum(chances[k] for k in right) + 1e-12
            gradient = defaultdict[str, float](float)
            for k, option in enumerate(options):
                if abs(step := (chances[k] / total if k in right else 0) - chances[k]) > 1e-3:
                    for feature in option:
                        gradient[feature] += step
            for feature, step in gradient.items():
                squares[feature] += step * step
                ranker.weights[feature] = ranker.weights.get(feature, 0) + rate * step / math.sqrt(squares[feature])
    return Ranker({name: round(weight, 2) for name, weight in ranker.weights.items() if abs(weight) >= smallest})
