"""Gradient descent in rounds. A round starts from the weights alone, so a stopped run resumes after its last one."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from tqdm import trange

WARM_UP_STEPS = 15  # Of each round, while Adam's moments settle.
WEIGHT_DECAY = 0.05
LARGEST_GRADIENT = 5.0

Item = TypeVar("Item")


def drawn(items: Sequence[Item], count: int) -> list[Item]:
    """Without replacement, by torch's generator, so that one seed decides a whole round."""
    return [items[number] for number in torch.randperm(len(items))[:count].tolist()]


@dataclass(frozen=True)
class Round:
    """One of a stage's equal parts. The learning rate falls along a cosine over the whole stage."""

    stage: str
    number: int  # From zero.
    of: int
    steps: int

    def descend(self, parameters: Iterable[nn.Parameter], rate: float, loss_at: Callable[[float], Tensor]) -> float:
        """`loss_at` takes the share of the stage that is done, and draws its own examples. Returns the mean loss."""
        trained = [weights.requires_grad_(True) for weights in parameters]
        groups: list[dict[str, Any]] = [
            {"params": [weights for weights in trained if weights.ndim > 1]},
            {"params": [weights for weights in trained if weights.ndim <= 1], "weight_decay": 0},
        ]
        optimiser, total = torch.optim.AdamW(groups, rate, weight_decay=WEIGHT_DECAY, fused=True), 0.0
        with torch.enable_grad():
            for step in trange(
                self.steps, desc=f"{self.stage} {self.number + 1}/{self.of}", mininterval=1, leave=False
            ):
                progress = (self.number + step / self.steps) / self.of
                for group in optimiser.param_groups:
                    group["lr"] = rate * min((step + 1) / WARM_UP_STEPS, 1) * (1 + math.cos(math.pi * progress)) / 2
                loss = loss_at(progress)
                loss.backward()
                nn.utils.clip_grad_norm_(trained, LARGEST_GRADIENT)
                optimiser.step()
                optimiser.zero_grad()
                total += loss.item()
        for weights in trained:
            weights.requires_grad_(False)
        return total / self.steps


def fast_convolutions() -> torch.autocast:
    """bfloat16 is several times faster on a processor that has it, and far slower on one that does not."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())
