"""Arithmetic on log-probabilities."""

import torch
from torch import Tensor

NEVER = -30.0  # log(0), kept finite so that gradients are


def log_not(log_p: Tensor) -> Tensor:
    """log(1 - p)."""
    return torch.log(-torch.expm1(log_p.clamp(max=-1e-12))).clamp(min=NEVER)


def logit(log_p: Tensor) -> Tensor:
    return log_p - log_not(log_p)


def log_of(probabilities: Tensor) -> Tensor:
    return probabilities.clamp(min=1e-13, max=1).log()


def count_distribution(log_p: Tensor, largest: int) -> Tensor:
    """The Poisson-binomial: [B, N] to the probabilities [B, largest + 1] of 0, 1, ... and of `largest` or more."""
    chances = log_p.exp()
    depth = max((chances > 1e-9).sum(1).tolist(), default=0)  # most members of most sets are plainly absent
    counts = chances.new_zeros(len(chances), largest + 1)
    counts[:, 0] = 1
    for chance in chances.topk(depth, 1).values.T[:, :, None]:
        moved = counts[:, :-1] * chance
        counts = counts + torch.nn.functional.pad(moved, (1, 0)) - torch.nn.functional.pad(moved, (0, 1))
    return counts
