"""Measures the statistics of ordinary photos and phrases."""

import torch
from scipy.cluster.vq import kmeans2
from torch.nn.functional import normalize

from nscl_nl.concepts import space
from nscl_nl.concepts.grounded import Grounded
from nscl_nl.learning.grounding.corpus import Corpus


def fit_space(model: Grounded, corpus: Corpus) -> None:
    batch = corpus.batch()
    vectors = batch.project(torch.eye(batch.photo_vectors.shape[1]))
    for k, rows in enumerate((vectors[~batch.is_photo], batch.photo_vectors)):
        variances, axes = torch.linalg.eigh(rows.T.cov())
        model.space.means[k] = rows.mean(0)
        model.space.axes[k] = (axes * variances.clamp(min=0).sqrt())[:, -space.AXES :]
    phrases = [space.prompt(noun) for noun in corpus.nouns], [caption.text.lower() for caption in corpus.captions[::2]]
    for bank, texts in zip((model.space.word_bank, model.space.caption_bank), phrases, strict=True):
        centres, _ = kmeans2(space.text_vectors(*texts).T.numpy(), bank.shape[1], minit="points", seed=0)
        bank.copy_(normalize(torch.from_numpy(centres)).T)
