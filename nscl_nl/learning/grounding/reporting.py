"""Learning from captions, which leave out most of what a photo shows.

    P(some caption names it) = reporting rate * P(it is there)

A word's rate is estimated by capture and recapture: if the five writers tend to name a thing together, few photos of it
go unnamed; if one alone names it, most do. The words that also have full labels say by how much.
"""

from collections.abc import Collection

import torch
from torch import Tensor

from nscl_nl.learning.descent import minimise
from nscl_nl.learning.grounding.corpus import Corpus

USUAL_WRITERS, PSEUDO_PHOTOS = 1.4, 2  # A word of few photos is taken to be named by the usual number of writers.
STRAY = 1e-5  # The chance that a caption names what is not there.


def _agreement(writers: Collection[int]) -> float:
    """The mean number of writers who name a thing, over the photos in which any does."""
    return (sum(writers) + PSEUDO_PHOTOS * USUAL_WRITERS) / (len(writers) + PSEUDO_PHOTOS)


class ReportingRates:
    def __init__(self, corpus: Corpus) -> None:
        agreements, rates = [], []
        for noun, labels in corpus.shown.items():
            if corpus.mentions[noun]:
                agreements.append(_agreement(corpus.mentions[noun].values()))
                rates.append(float((labels[list(corpus.mentions[noun])] == 1).sum() / (labels == 1).sum()))
        inputs, targets, self._line = torch.tensor(agreements).log(), torch.tensor(rates), torch.zeros(2)

        def loss(chosen: Tensor) -> Tensor:
            return (self._rate(inputs[chosen]) - targets[chosen]).square().mean()

        minimise("Reporting rates", loss, len(inputs), [self._line], steps=200, rate=0.2, decay=0)

    def _rate(self, log_agreement: Tensor) -> Tensor:
        return (self._line[0] * log_agreement + self._line[1]).sigmoid()

    def __call__(self, writers: Collection[int]) -> float:
        """The rate of a word, given how many captions use it for each photo for which any does."""
        return float(self._rate(torch.tensor(_agreement(writers)).log()))


def reported_loss(log_p: Tensor, labels: Tensor, rates: Tensor) -> Tensor:
    """The cross-entropy of labels that are reported at these rates. At a rate of 1 it is the plain one."""
    named = STRAY + (1 - 2 * STRAY) * rates * log_p.exp()
    return -(labels * named.log() + (1 - labels) * (-named).log1p())
