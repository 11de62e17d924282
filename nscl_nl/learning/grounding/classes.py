"""Fits the detector's classes, so that their scores are probabilities."""

from itertools import product

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, pad

from nscl_nl import boxes
from nscl_nl.concepts import cues
from nscl_nl.concepts.cues import PROBED
from nscl_nl.concepts.grounded import Grounded
from nscl_nl.learning.descent import cross_entropy, minimise
from nscl_nl.learning.grounding.corpus import ROWS, Corpus
from nscl_nl.logspace import NEVER, count_distribution, log_of

SAME_BOX = 0.4  # looser than COCO's 0.5: a search needs the object, not its exact outline
TINY, TINY_DISCOUNT = 0.003, 0.25  # as shares of the photo's area, and of the label
MOST_COUNTED = 8
FOLDS = 4
PROBE_SCALE = 8.0  # larger penalises the probes' weights less


def _presence(true: Tensor | None) -> Tensor:
    """Tiny objects count, but with a lower label, so that photos in which the thing can be seen come first."""
    return torch.tensor(0.0) if true is None else 1 - TINY_DISCOUNT * (boxes.areas(true).max() < TINY)


def _matched(found: Tensor, true: Tensor | None) -> Tensor:
    """Which of the found boxes, strongest first, each claim a true one."""
    labels = torch.zeros(len(found))
    if true is not None:
        overlaps = boxes.pairwise_ious(found, true)
        for k in range(len(found)):
            if overlaps[k].max() >= SAME_BOX:
                labels[k] = _presence(true[overlaps[k].argmax(), None])
                overlaps[:, overlaps[k].argmax()] = 0
    return labels


def _padded(rows: list[Tensor]) -> Tensor:
    return torch.stack([pad(row, (0, 0) * (row.dim() - 1) + (0, ROWS - len(row))) for row in rows])


def _probe(vectors: Tensor, labels: Tensor, mean: Tensor) -> Tensor:
    """Logistic regression for each column of `labels`: [classes, D + 1]."""
    weights, bias = torch.zeros(len(mean), len(PROBED)), torch.logit(labels.mean(0), 1e-4)
    centred = PROBE_SCALE * (vectors - mean)

    def loss(chosen: Tensor) -> Tensor:
        each = cross_entropy(logsigmoid(centred[chosen] @ weights + bias), labels[chosen])
        return each.sum(1).mean() + weights.square().sum() / len(centred)

    minimise("Probes", loss, len(centred), [weights, bias], steps=400, rate=0.05, decay=0, size=1024)
    return torch.cat([PROBE_SCALE * weights, (bias - PROBE_SCALE * mean @ weights)[None]]).T.detach()


def _probes(corpus: Corpus, photos: list[int], means: Tensor) -> Tensor:
    """For each class, on detected regions and on whole photos: [classes, 2, D + 1]."""
    batch = corpus.batch(photos)
    regions = batch.is_detection.nonzero()[:, 0]
    in_region, in_photo = torch.zeros(len(batch.boxes), len(PROBED)), torch.zeros(len(photos), len(PROBED))
    for k, name in enumerate(PROBED):
        for at, photo in enumerate(photos):
            if (true := corpus.boxes.get(name, {}).get(photo)) is not None:
                rows = slice(batch.first[at], batch.first[at] + len(batch.scenes[at].boxes))
                in_region[rows, k] = boxes.pairwise_ious(batch.boxes[rows], true).amax(1) >= SAME_BOX
                in_photo[at, k] = 1
    for_regions = _probe(batch.vectors(regions), in_region[regions], means[0])
    return torch.stack([for_regions, _probe(batch.photo_vectors, in_photo, means[1])], 1)


def fit_classes(model: Grounded, corpus: Corpus) -> None:
    """Each box must be right, and so must the photo's count and whether the class is there at all."""
    everything = range(len(corpus.scenes))
    model.probes.copy_(_probes(corpus, list(everything), model.space.means))
    groups, labels, counts, undetected, present = [], [], [], [], []
    # The network must learn how far to trust the probes on photos that they have not seen.
    folds = [
        (everything[k::FOLDS], _probes(corpus, [n for n in everything if n % FOLDS != k], model.space.means))
        for k in range(FOLDS)
    ]
    batches = [(photos, corpus.batch(photos), probes) for photos, probes in folds]
    for (photos, batch, probes), (name, truth) in product(batches, corpus.boxes.items()):
        rows, columns = cues.class_cues(model.space, batch, name, probes[PROBED.index(name)])
        sizes = batch.scene_of[rows].bincount().tolist()
        for photo, own, group in zip(photos, rows.split(sizes), columns.split(sizes), strict=True):
            if len(own) == 1:
                undetected.append(group[0])
                present.append(float(_presence(truth.get(photo))))
                continue
            order = torch.cat([torch.zeros(1).long(), 1 + group[1:, 1].argsort(descending=True)])
            groups.append(group[order])
            matched = _matched(batch.boxes[own[order[1:]]], truth.get(photo))
            labels.append(torch.cat([_presence(truth.get(photo))[None], matched]))
            counts.append(min(len(truth.get(photo, ())), MOST_COUNTED))
    columns, targets, real = _padded(groups), _padded(labels), _padded([torch.ones(len(g)) for g in groups]).bool()
    numbers, alone, there = torch.tensor(counts), torch.stack(undetected), torch.tensor(present)

    def loss(chosen: Tensor) -> Tensor:
        mask = real[chosen]
        logits = model.class_logits(columns[chosen][mask])
        log_p = torch.full(mask.shape, NEVER).masked_scatter(mask, logsigmoid(logits))
        each = (cross_entropy(log_p, targets[chosen]) * mask).sum(1) / mask.sum(1).sqrt()
        exists = cross_entropy(log_p.amax(1), targets[chosen, 0])
        count = -log_of(1e-3 + count_distribution(log_p[:, 1:], MOST_COUNTED).gather(1, numbers[chosen, None]))[:, 0]
        others = torch.randint(len(alone), (len(chosen) * len(alone) // len(columns),))
        missed = cross_entropy(logsigmoid(model.class_logits(alone[others])), there[others]).sum() / len(chosen)
        return (each + exists + count).mean() + 2 * missed + 0.003 * model.habits.square().sum()

    parameters = [*model.classes.parameters(), model.habits]
    minimise("Detector classes", loss, len(columns), parameters, steps=3000, decay=0.05)
