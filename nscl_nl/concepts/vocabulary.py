"""Trained word vectors. A phrase's vector is the mean of its words'."""

import re
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from nscl_nl.parsers import lexicon

WIDTH = 64
PHRASE_WORDS = 5  # The rest of a longer phrase is left out of its vector.


def tokens(text: str) -> list[str]:
    return re.findall(r"[a-z]+|\d+", text.lower().replace("colour", "color"))  # As VQA spells it.


class Vocabulary(nn.Module):
    def __init__(self, words: Sequence[str]) -> None:
        super().__init__()
        self.numbers = {word: k for k, word in enumerate(words, 1)}  # Number 0 is any other word.
        self.vectors = nn.Parameter(torch.zeros(len(words) + 1, WIDTH))

    def number(self, word: str) -> int:
        return self.numbers.get(word) or self.numbers.get(lexicon.singular(word), 0)

    def encode(self, phrases: Sequence[str], length: int) -> Tensor:
        """[phrases, length] word numbers, padded with -1."""
        rows = [[self.number(word) for word in tokens(phrase)[:length]] or [0] for phrase in phrases]
        return torch.tensor([row + [-1] * (length - len(row)) for row in rows])

    def each(self, numbers: Tensor) -> Tensor:
        return nn.functional.embedding(numbers.clamp(min=0), self.vectors) * (numbers >= 0)[..., None]

    def mean(self, numbers: Tensor) -> Tensor:
        return self.each(numbers).sum(-2) / (numbers >= 0).sum(-1, keepdim=True)

    def forward(self, phrases: Sequence[str]) -> Tensor:
        return self.mean(self.encode(phrases, PHRASE_WORDS))
