"""Thousands of visible nouns, which a word must beat. A cat looks a little like a monkey, but more like a cat."""

import math
from collections.abc import Mapping
from functools import cached_property, lru_cache

import torch
from torch import Tensor

from nscl_nl.batch import Batch
from nscl_nl.concepts.space import prompt, similarities, text_vectors
from nscl_nl.parsers import lexicon

NEAREST = 12  # How many of a region's best nouns are looked at. Few nouns have more kinds than this among them.
USUAL_USES = 20  # The number of uses at which `commonness` is zero.


@lru_cache(maxsize=100_000)
def _standing(other: str, noun: str) -> int:
    """1 if `other` speaks for a noun (macaque, for monkey), 0 if it says nothing (primate), and -1 for a rival."""
    if not lexicon.ancestors(other).isdisjoint(lexicon.senses(noun)[:1]):  # A harmonica is a harp in a rare sense only.
        return 1
    is_related = lexicon.is_kind_of(noun, other) or f" {other}".endswith(f" {noun}") or other in noun.split()
    return 0 if is_related else -1


class Rivals:
    """`uses` has each noun, with the number of times that descriptions of ordinary photos name it."""

    def __init__(self, uses: Mapping[str, int]) -> None:
        self.uses, self.nouns = uses, list(uses)

    def commonness(self, noun: str) -> float:
        """A feature that stands for a noun's prior: about -1 for one never seen, and 1.5 for "tree"."""
        return math.log((self.uses.get(noun, 0) + 1) / USUAL_USES) / 3

    @cached_property
    def _texts(self) -> Tensor:
        return text_vectors(*map(prompt, self.nouns)).contiguous()

    def _nearest(self, batch: Batch, regions: Tensor) -> tuple[Tensor, Tensor]:
        """[regions, NEAREST] cosines and noun numbers. This is the costly step, so each region is done only once."""
        shape = len(batch.boxes), min(NEAREST, len(self.nouns))
        cosines, numbers = batch.remember((self, "nearest"), lambda: (torch.zeros(shape), torch.full(shape, -1)))
        for new in regions[numbers[regions, 0] < 0].split(1024):
            cosines[new], numbers[new] = (batch.vectors(new) @ self._texts).topk(shape[1])
        return cosines[regions], numbers[regions]

    def margins(self, batch: Batch, noun: str, regions: Tensor) -> tuple[Tensor, Tensor]:
        """[regions]: the best cosine of the noun or a kind of it, less the best of a rival; and that rival's embedding.

        A rival like the noun explains the evidence away, as a cello does for a violin. An unlike one does not.
        """
        cosines, numbers = self._nearest(batch, regions)
        distinct, places = numbers.unique(return_inverse=True)
        standing = torch.tensor([_standing(self.nouns[k], noun) for k in distinct.tolist()])[places]
        own = similarities(batch, prompt(noun))[regions, 0].maximum(cosines.where(standing > 0, -1).amax(1))
        rival, place = cosines.where(standing < 0, cosines[:, -1:]).max(1)
        return own - rival, self._texts.T[numbers.gather(1, place[:, None])[:, 0]]
