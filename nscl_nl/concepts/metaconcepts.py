"""Relations between concepts, such as "synonym", after Han et al. (2019), "Visual Concept-Metaconcept Learning".

A metaconcept sees only how often two concepts held of the same objects. It cannot tell which two they are, so what it
learns from some pairs holds for all others.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

HIDDEN = 32
RAREST = 0.02  # A conditional probability under this, or as near to one, is an error of perception.


class Metaconcepts(nn.Module):
    overlap: Tensor  # [concepts, concepts]: the share of the training objects that are both.

    def __init__(self, concepts: int, metaconcepts: int) -> None:
        super().__init__()
        self.register_buffer("overlap", torch.eye(concepts))
        self.operator = nn.Sequential(nn.Linear(2, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, max(metaconcepts, 1)))

    def observe(self, fits: Tensor) -> None:
        """`fits` is [objects, concepts], as log-probabilities."""
        holds = (fits.exp() > 0.5).float()
        self.overlap = holds.T @ holds / len(holds)

    def forward(self, metaconcept: Tensor, first: Tensor, second: Tensor) -> Tensor:
        """[B] log-probabilities, from the logits of P(second | first) and P(first | second)."""
        alone = self.overlap.diagonal().clamp(min=torch.finfo().tiny)
        given = self.overlap[first, second, None] / torch.stack([alone[first], alone[second]], 1)
        return logsigmoid(self.operator(given.logit(RAREST)).gather(1, metaconcept[:, None])[:, 0])
