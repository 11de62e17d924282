"""Fits a ranker. This is apart from `ranker` so that parsing does not import torch."""

import random
from collections.abc import Iterable, Sequence
from itertools import accumulate

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from nscl_nl.parsers.english.ranker import Features, Ranker

Example = tuple[Sequence[Features], set[int]]  # The options, and which of them are right.

PASSES = 4
BATCH_SIZE = 16
INITIAL_ACCUMULATOR = 0.5  # AdaGrad would otherwise take a full step on a feature that it has seen once.
SMALLEST_WEIGHT = 0.2  # In units of the learning rate. Smaller weights change few choices, and would fill the file.


def _loss(weights: nn.EmbeddingBag, numbers: dict[str, int], batch: Sequence[Example]) -> Tensor:
    """The negative log of the summed probability of each example's right options."""
    options = [option for choices, _ in batch for option in choices]
    features = torch.tensor([numbers[feature] for option in options for feature in option])
    starts = torch.tensor([0, *accumulate(map(len, options[:-1]))])
    each = weights(features, starts)[:, 0].split([len(choices) for choices, _ in batch])
    scores = pad_sequence(list(each), batch_first=True, padding_value=-torch.inf)  # [examples, options]
    is_wrong = torch.tensor([[option not in right for option in range(scores.shape[1])] for _, right in batch])
    return (scores.logsumexp(1) - scores.masked_fill(is_wrong, -torch.inf).logsumexp(1)).sum()


def fit(examples: Iterable[Example], rate: float) -> Ranker:
    shuffled, order = list(examples), random.Random(0)
    names = sorted({feature for options, _ in shuffled for option in options for feature in option})
    numbers = {name: number for number, name in enumerate(names)}
    weights = nn.EmbeddingBag.from_pretrained(torch.zeros(len(names), 1), freeze=False, mode="sum", sparse=True)
    optimizer = torch.optim.Adagrad(weights.parameters(), rate, initial_accumulator_value=INITIAL_ACCUMULATOR)
    for _ in range(PASSES):
        order.shuffle(shuffled)
        for start in range(0, len(shuffled), BATCH_SIZE):
            optimizer.zero_grad()
            _loss(weights, numbers, shuffled[start : start + BATCH_SIZE]).backward()
            optimizer.step()
    learned = zip(names, weights.weight[:, 0].tolist(), strict=True)
    return Ranker({name: round(weight, 2) for name, weight in learned if abs(weight) >= SMALLEST_WEIGHT * rate})
