"""Fits the nouns' probes on the anchors' labels, and again with photos or words held out."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from nscl_nl.concepts.grounded import Grounded
from nscl_nl.concepts.probes import Probes
from nscl_nl.concepts.space import prompt, text_vectors
from nscl_nl.concepts.whitening import PHOTOS, REGIONS
from nscl_nl.learning.descent import minimise
from nscl_nl.learning.grounding.corpus import UNSURE, Corpus
from nscl_nl.learning.grounding.space import principal_axes
from nscl_nl.logspace import NEVER

FOLDS = 4
COMPONENTS = 256  # The corrections lie in this many principal components, which loses nothing and is quicker.
GAIN_SCALE, STARTING_GAINS = 10.0, (3.5, 1.0)  # So that the gains move at the pace of the other weights.
CONTEXT_SHARE = 0.4  # Of a correction to the whole photo's direction, which overfits sooner than the regions'.
RIDGE = 0.03
STEPS, PHOTOS_A_STEP = 200, 200
SMALL_ONES = 1.5  # The weight of a yes. Labels leave out small patches of stuff, which still match a search for it.


@dataclass(frozen=True)
class HeldOut:
    """Networks that read a probe must learn how far to trust it on what it has not seen."""

    photos: list[tuple[Sequence[int], Probes]]  # Each fold, with probes that were fitted without it.
    words: dict[str, Probes]  # For each anchor, probes that were fitted without its labels.


class _Fitting:
    def __init__(self, model: Grounded, corpus: Corpus) -> None:
        batch, self.unfitted, means = corpus.batch(), deepcopy(model.open_nouns.probes), model.space.means
        rows = batch.is_segment.nonzero()[:, 0]
        centred = batch.vectors(rows) - means[REGIONS], batch.photo_vectors - means[PHOTOS]
        self.axes = torch.stack([principal_axes(each, COMPONENTS)[1] for each in centred])
        counts = batch.scene_of[rows].bincount().tolist()
        pad = torch.nn.utils.rnn.pad_sequence
        self.segments = pad(list((centred[REGIONS] @ self.axes[REGIONS]).split(counts)), batch_first=True)
        self.pooling = pad([-torch.full((count, 1), count).log() for count in counts], True, NEVER)
        self.photos = centred[PHOTOS] @ self.axes[PHOTOS]

    def __call__(self, labels: Tensor) -> Probes:
        """`labels` are [photos, anchors]. The weights are whitened by the kernel's root, for a plain ridge."""
        probes = deepcopy(self.unfitted)
        values, vectors = torch.linalg.eigh(probes.kernel(list(probes.anchors)))
        root, texts, known = vectors * values.sqrt(), probes.anchor_texts @ self.axes, labels != UNSURE
        weights, gains = torch.zeros(2, len(root), COMPONENTS), torch.tensor(STARTING_GAINS)
        biases = torch.logit(((labels == 1).sum(0) + 0.5) / (known.sum(0) + 1)) - 1
        shares = torch.tensor([1, CONTEXT_SHARE])[:, None, None]

        def loss(chosen: Tensor) -> Tensor:
            of_regions, of_photos = (GAIN_SCALE * gains[:, None, None] * texts + shares * (root @ weights)).mT
            pooled = (self.segments[chosen] @ of_regions + self.pooling[chosen]).logsumexp(1)
            logits = pooled + self.photos[chosen] @ of_photos + biases
            each = binary_cross_entropy_with_logits(logits, labels[chosen].clamp(min=0), reduction="none")
            return (each * known[chosen]).sum(1).mean() + RIDGE * weights.square().sum() / len(labels)

        minimise("Probes", loss, len(labels), [weights, gains, biases], STEPS, rate=0.15, decay=0, size=PHOTOS_A_STEP)
        probes.gains.copy_(GAIN_SCALE * gains)
        probes.corrections.copy_((vectors / values.sqrt()) @ (shares * weights) @ self.axes.mT)
        return probes


def _calibrate_anchors(model: Grounded, corpus: Corpus, held_out: HeldOut, labels: Tensor) -> None:
    nouns, logits = model.open_nouns, torch.zeros(labels.shape)
    for photos, probes in held_out.photos:
        batch = corpus.batch(photos)
        logits[list(photos)] = probes.logits(model.space, batch, *probes.anchors)[batch.first]
    weights = (labels != UNSURE) * torch.where(labels == 1, SMALL_ONES, 1)
    nouns.anchor_biases.copy_(torch.logit((labels == 1).float().mean(0)) - logits.mean(0))

    def loss(chosen: Tensor) -> Tensor:
        calibrated = nouns.anchor_slopes * logits[chosen] + nouns.anchor_biases
        each = binary_cross_entropy_with_logits(
            calibrated, labels[chosen].clamp(min=0), weights[chosen], reduction="sum"
        )
        return each / len(chosen) + 10 * nouns.anchor_slopes.var() * len(nouns.anchor_slopes) / len(labels)

    minimise(
        "Anchors", loss, len(labels), [nouns.anchor_slopes, nouns.anchor_biases], 500, rate=0.1, decay=0, size=1024
    )


def fit_probes(model: Grounded, corpus: Corpus) -> HeldOut:
    probes, anchors = model.open_nouns.probes, list(model.open_nouns.probes.anchors)
    probes.text_mean.copy_(text_vectors(*map(prompt, model.open_nouns.rivals.nouns)).mean(1))
    probes.anchor_texts.copy_(probes.texts(anchors))
    fit, labels = _Fitting(model, corpus), torch.stack([corpus.shown[anchor] for anchor in anchors], 1)
    probes.load_state_dict(fit(labels).state_dict())
    held_out = HeldOut([], {})
    word_folds = labels.unique(dim=1, return_inverse=True)[1] % FOLDS  # Synonyms share labels, and so a fold.
    for fold in range(FOLDS):
        photos = range(fold, len(corpus), FOLDS)
        held_out.photos.append((photos, fit(labels.index_fill(0, torch.tensor(photos), UNSURE))))
        without_words = fit(labels.masked_fill(word_folds == fold, UNSURE))
        held_out.words.update(
            {anchor: without_words for anchor, k in zip(anchors, word_folds, strict=True) if k == fold}
        )
    _calibrate_anchors(model, corpus, held_out, labels)
    return held_out
