"""Turns raw SigLIP similarities, whose level differs from word to word and photo to photo, into comparable ones."""

import torch
from torch import Tensor, nn

from nscl_nl.batch import Batch
from nscl_nl.perception.text import text_encoder
from nscl_nl.scene import DIMENSIONS

AXES = 48
WORD_BANK = 96
CAPTION_BANK = 512
SHARPNESS = 60.0  # of the soft maximum over a bank; about half SigLIP's own logit scale


def text_vectors(*phrases: str) -> Tensor:
    """[D, len(phrases)]."""
    return torch.from_numpy(text_encoder().encode(phrases)).T


def similarities(batch: Batch, *phrases: str) -> Tensor:
    """[R, len(phrases)]. A batch keeps them, since reading its vectors costs more than any cue made from them."""
    known = batch.remember("similarities", dict[str, Tensor])
    if new := [phrase for phrase in dict.fromkeys(phrases) if phrase not in known]:
        known |= zip(new, batch.project(text_vectors(*new)).T.contiguous(), strict=True)
    return torch.stack([known[phrase] for phrase in phrases], 1)


def prompt(phrase: str) -> str:
    """On the training photos "a dog" finds more than "dog" or "a photo of a dog"."""
    return f"a {phrase}"


class Space(nn.Module):
    """Statistics of ordinary photos and phrases. Index 0 of the first two is for regions, and 1 for whole photos."""

    means: Tensor
    axes: Tensor  # principal axes, each as long as its standard deviation
    word_bank: Tensor
    caption_bank: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("means", torch.zeros(2, DIMENSIONS))
        self.register_buffer("axes", torch.zeros(2, DIMENSIONS, AXES))
        self.register_buffer("word_bank", torch.zeros(DIMENSIONS, WORD_BANK))
        self.register_buffer("caption_bank", torch.zeros(DIMENSIONS, CAPTION_BANK))

    def standard(self, raw: Tensor, texts: Tensor, is_photo: Tensor) -> Tensor:
        """[rows, K] similarities to `texts` [D, K], as standard scores against ordinary regions or photos."""
        spread = ((texts.T @ self.axes).square().sum(-1) + 0.008**2).sqrt()  # the last term is the other axes' share
        regions, photos = ((raw - mean) / scale for mean, scale in zip(self.means @ texts, spread, strict=True))
        return torch.where(is_photo[:, None], photos, regions)

    def word_level(self, batch: Batch) -> Tensor:
        """[R]: how well the best common word fits each region. A word must compete with that."""
        return batch.remember("word level", lambda: _soft_maximum(batch.project(self.word_bank)))

    def caption_level(self, photo_vectors: Tensor) -> Tensor:
        """[B]: the same for captions. Some photos lie near every caption, and would come first for all of them."""
        return _soft_maximum(photo_vectors @ self.caption_bank)

    def components(self, vectors: Tensor, which: int) -> Tensor:
        """[rows, AXES]: the whitened principal components of regions' (0) or photos' (1) vectors."""
        return (vectors - self.means[which]) @ (self.axes[which] / self.axes[which].square().sum(0))

    def coordinates(self, batch: Batch) -> Tensor:
        """[R, 2 * AXES]: each region's components, joined with its photo's."""

        def compute() -> Tensor:
            regions = self.components(batch.vectors(torch.arange(len(batch.boxes))), 0)
            return torch.cat([regions, self.components(batch.photo_vectors, 1)[batch.scene_of]], 1)

        return batch.remember("coordinates", compute)


def _soft_maximum(raw: Tensor) -> Tensor:
    return (SHARPNESS * raw).logsumexp(-1) / SHARPNESS
