"""Which of a question's readings is meant: a linear model on the parser's features, learned from answers."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from nscl_nl.parsers.parser import Reading


class ParseRanker(nn.Module):
    def __init__(self, features: Sequence[str]) -> None:
        super().__init__()
        self._numbers = {feature: k for k, feature in enumerate(features)}
        self.weights = nn.Parameter(torch.zeros(len(features)))

    def forward(self, readings: Sequence[Reading]) -> Tensor:
        """Log-probabilities of the readings. Before training, the parser's own order decides."""
        logits = []
        for reading in readings:
            known = [self._numbers[feature] for feature in reading.features if feature in self._numbers]
            logits.append(self.weights[known].sum() - reading.rank)
        return torch.stack(logits).log_softmax(0) if logits else torch.zeros(0)

    def ranked(self, readings: Sequence[Reading]) -> list[Reading]:
        """The readings with their probabilities, best first."""
        chances = self(readings).exp().tolist()
        weighed = (replace(reading, probability=chance) for reading, chance in zip(readings, chances, strict=True))
        return sorted(weighed, key=lambda reading: -reading.probability)
