"""Fits the detector's classes, so that their scores are probabilities."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid
from torch.nn.utils.rnn import pad_sequence

from nscl_nl import boxes
from nscl_nl.concepts.detected import CLASS_FEATURES, CLASSES, class_inputs
from nscl_nl.concepts.grounded import Grounded
from nscl_nl.concepts.whitening import PHOTOS, REGIONS
from nscl_nl.learning.descent import cross_entropy, minimise
from nscl_nl.learning.grounding.corpus import Corpus
from nscl_nl.learning.grounding.probes import HeldOut
from nscl_nl.logspace import NEVER, count_distribution, log_of

SAME_BOX = 0.4  # Looser than COCO's 0.5, since a search needs the object and not its exact outline.
TINY, TINY_DISCOUNT = 0.003, 0.25  # As shares of the photo's area, and of the label.
LARGEST_COUNT = 8  # Larger counts are trained as one.
COUNT_FLOOR = 1e-3  # So that a crowd that nobody could count does not swamp the loss.
INPUT_SCALE = 8.0  # Of a classifier's input. A larger one penalises its weights less.
EMBEDDING_RIDGE = 0.003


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


def _logistic_regression(vectors: Tensor, labels: Tensor, mean: Tensor) -> Tensor:
    """For each column of `labels`: [classes, D + 1]."""
    weights, bias = torch.zeros(len(mean), len(CLASSES)), torch.logit(labels.mean(0), 1e-4)
    centred = INPUT_SCALE * (vectors - mean)

    def loss(chosen: Tensor) -> Tensor:
        each = cross_entropy(logsigmoid(centred[chosen] @ weights + bias), labels[chosen])
        return each.sum(1).mean() + weights.square().sum() / len(centred)

    minimise("Classifiers", loss, len(centred), [weights, bias], steps=400, rate=0.05, decay=0, size=1024)
    return torch.cat([INPUT_SCALE * weights, (bias - INPUT_SCALE * mean @ weights)[None]]).T.detach()


def _classifiers(corpus: Corpus, photos: Sequence[int], means: Tensor) -> Tensor:
    """For each class, on detected regions and on whole photos: [classes, 2, D + 1]."""
    batch = corpus.batch(photos)
    regions = batch.is_detection.nonzero()[:, 0]
    in_region, in_photo = torch.zeros(len(batch.boxes), len(CLASSES)), torch.zeros(len(photos), len(CLASSES))
    for name, k in CLASSES.items():
        for at, photo in enumerate(photos):
            if (true := corpus.boxes.get(name, {}).get(photo)) is not None:
                rows = slice(batch.first[at], batch.first[at] + len(batch.scenes[at].boxes))
                in_region[rows, k] = boxes.pairwise_ious(batch.boxes[rows], true).amax(1) >= SAME_BOX
                in_photo[at, k] = 1
    for_regions = _logistic_regression(batch.vectors(regions), in_region[regions], means[REGIONS])
    return torch.stack([for_regions, _logistic_regression(batch.photo_vectors, in_photo, means[PHOTOS])], 1)


def fit_classes(model: Grounded, corpus: Corpus, held_out: HeldOut) -> None:
    """Each box must be right, and so must the photo's count and whether the class is there at all."""
    everything, classes = range(len(corpus)), model.classes
    classes.classifiers.copy_(_classifiers(corpus, everything, model.space.means))
    boxed, unboxed = [], []  # Each is of one class in one photo. Its first row is the whole photo's.
    for photos, probes in held_out.photos:
        batch = corpus.batch(photos)
        classifiers = _classifiers(corpus, [k for k in everything if k not in photos], model.space.means)
        for name, truth in corpus.boxes.items():
            rows, inputs = class_inputs(model.space, probes, classifiers[CLASSES[name]], batch, name)
            sizes = batch.scene_of[rows].bincount().tolist()
            for photo, own, group in zip(photos, rows.split(sizes), inputs.split(sizes), strict=True):
                present = _presence(truth.get(photo))[None]
                if len(own) == 1:
                    unboxed.append((group, present, CLASSES[name]))
                    continue
                order = 1 + CLASS_FEATURES.column(group[1:], "score").argsort(descending=True)
                labels = torch.cat([present, _matched(batch.boxes[own[order]], truth.get(photo))])
                count = min(len(truth.get(photo, ())), LARGEST_COUNT)
                boxed.append((torch.cat([group[:1], group[order]]), labels, CLASSES[name], count))
    groups, labels_of, numbers_of, counts_of = zip(*boxed, strict=True)
    inputs, targets = pad_sequence(list(groups), True), pad_sequence(list(labels_of), True, padding_value=-1)
    numbers, counts = torch.tensor(numbers_of), torch.tensor(counts_of)
    groups, labels_of, numbers_of = zip(*unboxed, strict=True)
    unboxed_inputs, unboxed_targets, unboxed_numbers = torch.cat(groups), torch.cat(labels_of), torch.tensor(numbers_of)

    def loss(chosen: Tensor) -> Tensor:
        real = targets[chosen] >= 0
        logits = classes.logits(inputs[chosen][real], numbers[chosen, None].expand_as(real)[real])
        log_p = torch.full(real.shape, NEVER).masked_scatter(real, logsigmoid(logits))
        each = (cross_entropy(log_p, targets[chosen]) * real).sum(1) / real.sum(1).sqrt()
        exists = cross_entropy(log_p.amax(1), targets[chosen, 0])
        counted = count_distribution(log_p[:, 1:], LARGEST_COUNT).gather(1, counts[chosen, None])[:, 0]
        others = torch.randint(len(unboxed), (len(chosen) * len(unboxed) // len(boxed),))
        log_missed = logsigmoid(classes.logits(unboxed_inputs[others], unboxed_numbers[others]))
        missed = cross_entropy(log_missed, unboxed_targets[others]).sum() / len(chosen)
        ridge = EMBEDDING_RIDGE * classes.embeddings.square().sum()
        return (each + exists - log_of(COUNT_FLOOR + counted)).mean() + 2 * missed + ridge

    parameters = [*classes.network.parameters(), classes.embeddings]
    minimise("Detector classes", loss, len(boxed), parameters, steps=3000, decay=0.05)
