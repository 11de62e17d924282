"""Gradient descent, as every stage of training uses it."""

import logging
from collections.abc import Callable, Iterable

import torch
from torch import Tensor

from nscl_nl.logspace import log_not

log = logging.getLogger(__name__)

RATE, WEIGHT_DECAY, BATCH = 0.01, 0.01, 256  # They suit the small networks here, whose features have a spread near 1.
WARM_UP_SHARE = 0.1  # Of the steps, in which the rate rises.
SMOOTHED_STEPS = 100  # The loss that is logged is a running mean over about this many.


def minimise(
    name: str,
    loss: Callable[[Tensor], Tensor],
    examples: int,
    parameters: Iterable[Tensor],
    steps: int,
    rate: float = RATE,
    decay: float = WEIGHT_DECAY,
    size: int = BATCH,
) -> None:
    """`loss` takes the numbers of `size` random examples."""
    parameters = [weights.requires_grad_(True) for weights in parameters]
    optimiser = torch.optim.AdamW(parameters, rate, weight_decay=decay)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps, pct_start=WARM_UP_SHARE)
    recent = 0.0
    with torch.enable_grad():
        for step in range(steps):
            optimiser.zero_grad()
            value = loss(torch.randint(examples, (size,)))
            value.backward()
            optimiser.step()
            schedule.step()
            recent += (value.item() - recent) / min(step + 1, SMOOTHED_STEPS)
    log.info("%s: %d examples, loss %.4f", name, examples, recent)


def cross_entropy(log_p: Tensor, truth: Tensor) -> Tensor:
    """Element by element, of log-probabilities against labels from 0 to 1."""
    return -(truth * log_p + (1 - truth) * log_not(log_p))
