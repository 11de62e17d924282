"""Measures the statistics of ordinary photos and phrases."""

import torch
from scipy.cluster.vq import kmeans2
from torch import Tensor
from torch.nn.functional import normalize

from nscl_nl.concepts.grounded import Grounded
from nscl_nl.concepts.space import prompt, text_vectors
from nscl_nl.concepts.whitening import AXES, PHOTOS, REGIONS
from nscl_nl.learning.grounding.corpus import Corpus


def principal_axes(rows: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The `count` largest variances of [rows, D], and their unit axes [D, count]."""
    variances, axes = torch.linalg.eigh(rows.T.cov())
    return variances[-count:].clamp(min=0), axes[:, -count:]


def fit_space(model: Grounded, corpus: Corpus) -> None:
    batch, space = corpus.batch(), model.space
    regions = batch.vectors((~batch.is_photo).nonzero()[:, 0])
    for population, rows in ((REGIONS, regions), (PHOTOS, batch.photo_vectors)):
        variances, axes = principal_axes(rows, AXES)
        space.means[population], space.axes[population] = rows.mean(0), axes * variances.sqrt()
    phrases = [prompt(noun) for noun in corpus.nouns], [caption.text.lower() for caption in corpus.captions[::2]]
    for centres, texts in zip((space.word_centres, space.caption_centres), phrases, strict=True):
        found = kmeans2(text_vectors(*texts).T.numpy(), min(centres.shape[1], len(texts)), minit="points", seed=0)[0]
        centres.copy_(normalize(torch.from_numpy(found))[torch.arange(centres.shape[1]) % len(found)].T)
