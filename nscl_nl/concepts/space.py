"""Turns raw SigLIP similarities, whose level differs from word to word and photo to photo, into comparable ones."""

import torch
from torch import Tensor

from nscl_nl.batch import Batch
from nscl_nl.concepts.whitening import Whitening
from nscl_nl.perception.text import text_encoder
from nscl_nl.scene import DIMENSIONS

WORD_CENTRES, CAPTION_CENTRES = 96, 512  # The k-means centres that stand for all common nouns, and for all captions.
SHARPNESS = 60.0  # Of the soft maximum over those centres.
LOGIT_SCALE = 100.0  # About SigLIP's own, from cosines to logits.
# Networks train best on features of a spread near 1. These bring cosines and standard scores to that.
COSINE_SCALE = 25.0
STANDARD_SCALE = 1 / 3
CONTRAST_SCALE = 2 * COSINE_SCALE  # Two phrases that share a noun differ less than any two phrases do.


def text_vectors(*phrases: str) -> Tensor:
    """[D, len(phrases)]."""
    return torch.from_numpy(text_encoder().encode(phrases)).T


def similarities(batch: Batch, *phrases: str) -> Tensor:
    """[R, len(phrases)] cosines. A batch keeps them, since reading its vectors costs more than any use of them."""
    known = batch.remember("similarities", dict[str, Tensor])
    if new := [phrase for phrase in dict.fromkeys(phrases) if phrase not in known]:
        known |= zip(new, batch.project(text_vectors(*new)).T.contiguous(), strict=True)
    return torch.stack([known[phrase] for phrase in phrases], 1)


def prompt(phrase: str) -> str:
    """On the training photos "a dog" finds more than "dog" or "a photo of a dog"."""
    return f"a {phrase}"


class Space(Whitening):
    """Statistics of ordinary photos and phrases."""

    word_centres: Tensor
    caption_centres: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("word_centres", torch.zeros(DIMENSIONS, WORD_CENTRES))
        self.register_buffer("caption_centres", torch.zeros(DIMENSIONS, CAPTION_CENTRES))

    def standard_scores(self, batch: Batch, *phrases: str) -> Tensor:
        """[R, phrases], scaled for a network: how unusual each similarity is among ordinary regions or photos."""
        return STANDARD_SCALE * self.standard(similarities(batch, *phrases), text_vectors(*phrases), batch.is_photo)

    def standard_contrast(self, batch: Batch, phrase: str, plainer: str) -> Tensor:
        """[R], scaled for a network: how unusually much more a region is like a phrase than like a plainer one."""
        own, plain = similarities(batch, phrase, plainer).split(1, 1)
        change = text_vectors(phrase) - text_vectors(plainer)
        return STANDARD_SCALE * self.standard(own - plain, change, batch.is_photo)[:, 0]

    def leads(self, batch: Batch, *phrases: str) -> Tensor:
        """[R, phrases], scaled for a network: how far each similarity is above that of the best common noun."""
        level = batch.remember("word level", lambda: _soft_maximum(batch.project(self.word_centres)))
        return COSINE_SCALE * (similarities(batch, *phrases) - level[:, None]) + 1

    def hubness(self, photo_vectors: Tensor) -> Tensor:
        """[B]: the similarity of the best caption. Some photos lie near every caption, and would come first for all."""
        return _soft_maximum(photo_vectors @ self.caption_centres)


def _soft_maximum(raw: Tensor) -> Tensor:
    return (SHARPNESS * raw).logsumexp(-1) / SHARPNESS
