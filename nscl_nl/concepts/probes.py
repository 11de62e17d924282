"""Linear probes for any noun: its text embedding, corrected by what labelled nouns taught.

    direction(noun) = gain * text(noun) + sum over anchors of kernel(noun, anchor) * correction(anchor)

An anchor is a noun that training had full labels for. The kernel is the cosine of the two texts, and a little more for
the anchor itself. So this is kernel ridge regression over words, and "fence" gains from "railing" and "grass".
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from nscl_nl.batch import Batch
from nscl_nl.concepts.space import Space, prompt, text_vectors
from nscl_nl.concepts.whitening import PHOTOS, REGIONS
from nscl_nl.logspace import NEVER
from nscl_nl.scene import DIMENSIONS

OWN_KERNEL = 0.3  # What an anchor's own correction adds for it alone. Chosen on held-out training photos.


class Probes(nn.Module):
    text_mean: Tensor  # Of many nouns. It says only "this is a noun", so it is taken out.
    anchor_texts: Tensor

    def __init__(self, anchors: Sequence[str]) -> None:
        super().__init__()
        self.anchors = {anchor: k for k, anchor in enumerate(anchors)}
        self.register_buffer("text_mean", torch.zeros(DIMENSIONS))
        self.register_buffer("anchor_texts", torch.zeros(len(anchors), DIMENSIONS))
        # The first dimension of both is for `REGIONS` and `PHOTOS`.
        self.gains = nn.Parameter(torch.zeros(2))
        self.corrections = nn.Parameter(torch.zeros(2, len(anchors), DIMENSIONS))

    def texts(self, nouns: Sequence[str]) -> Tensor:
        """[nouns, D] centred unit vectors."""
        return normalize(text_vectors(*map(prompt, nouns)).T - self.text_mean)

    def kernel(self, nouns: Sequence[str]) -> Tensor:
        """[nouns, anchors]."""
        own = torch.tensor([self.anchors.get(noun, -1) for noun in nouns])[:, None] == torch.arange(len(self.anchors))
        return self.texts(nouns) @ self.anchor_texts.T + OWN_KERNEL * own

    def logits(self, space: Space, batch: Batch, *nouns: str) -> Tensor:
        """[R, nouns], up to a bias for each noun. A photo's own row pools its segments' and adds its context."""
        known = batch.remember((self, "logits"), dict[str, Tensor])
        if new := [noun for noun in dict.fromkeys(nouns) if noun not in known]:
            directions = (self.gains[:, None, None] * self.texts(new) + self.kernel(new) @ self.corrections).mT
            regions = batch.project(directions[REGIONS]) - space.means[REGIONS] @ directions[REGIONS]
            context = (batch.photo_vectors - space.means[PHOTOS]) @ directions[PHOTOS]
            # The log of a mean, and not of a sum, so that the number of segments does not matter.
            segments = batch.pad(regions.masked_fill(~batch.is_segment[:, None], NEVER)).logsumexp(1)
            pooled = segments - batch.pad(batch.is_segment, False).sum(1, keepdim=True).clamp(min=1).log()
            known |= zip(new, regions.index_copy(0, batch.first, pooled + context).T.contiguous(), strict=True)
        return torch.stack([known[noun] for noun in nouns], 1)
