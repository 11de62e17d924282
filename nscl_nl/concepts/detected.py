"""The detector's classes. A small network turns DETR's scores, and what SigLIP sees, into probabilities."""

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from nscl_nl import boxes
from nscl_nl.batch import Batch
from nscl_nl.concepts.features import Features
from nscl_nl.concepts.networks import network, size_feature
from nscl_nl.concepts.open_nouns import PROBE_SCALE
from nscl_nl.concepts.probes import Probes
from nscl_nl.concepts.space import Space, prompt
from nscl_nl.logspace import NEVER, logit
from nscl_nl.parsers import lexicon
from nscl_nl.scene import DIMENSIONS

# Whether other boxes claim the same thing as this one.
OVERLAP_FEATURES = Features(
    "stronger_boxes", "stronger_overlap", "stronger_overlaps", "inside_stronger", "boxes_inside", "other_class_overlap"
)
CLASS_FEATURES = Features(
    *("is_photo", "score", "object_score", "size", "height"),
    *("standard", "lead", "box_probe", "dense_probe", "photo_standard", "photo_lead", "photo_probe", "pooled_probe"),
    *("best_standard", "best_lead", "best_score", "total_score", "crowding"),
    *OVERLAP_FEATURES.names,
)
CLASSES = {each.name: k for k, each in enumerate(lexicon.detector_classes())}
EMBEDDING_WIDTH = 3  # Each class has a few learned numbers, since DETR overrates some classes and not others.
FAINTEST = 0.01  # A box with a lower score for a class is not of that class.
SCORE_RANGE = 1e-3, 1 - 1e-4  # Half precision tells no scores apart beyond these.
CROWD = 20  # Boxes, in a crowded photo.
NOTICED = 0.01  # Of the frame. In counts and relations, a smaller thing's odds fall in step with its area.
SURPLUS_SHARE = 0.7  # Of the photo's lead over its best box, which goes to all its boxes.


def _score_feature(scores: Tensor) -> Tensor:
    return PROBE_SCALE * torch.logit(scores.clamp(*SCORE_RANGE))


def _overlap_inputs(batch: Batch, rows: Tensor, own: Tensor, scores: Tensor) -> Tensor:
    """[rows, OVERLAP_FEATURES], for boxes with the scores `own` for a class whose `scores` are [B, N]."""
    scenes = batch.scene_of[rows]
    around, best = batch.remember("around", lambda: (batch.pad(batch.boxes, 0), batch.pad(batch.class_scores[:, 0], 0)))
    box, around, scores = batch.boxes[rows, None], around[scenes], scores[scenes]
    stronger, shared = scores * (scores > own[:, None]), boxes.intersections(box, around)
    area, areas = boxes.areas(box), boxes.areas(around)
    ious = shared / (area + areas - shared)
    return OVERLAP_FEATURES.stack(
        stronger_boxes=stronger.sum(1).log1p(),
        stronger_overlap=2 * (stronger * ious).amax(1),
        stronger_overlaps=(stronger * ious).sum(1).log1p(),
        inside_stronger=(stronger * shared / area).amax(1),
        boxes_inside=(scores * shared / areas).sum(1).log1p(),
        other_class_overlap=((best[scenes] - scores) * ious).amax(1),
    )


def class_inputs(space: Space, probes: Probes, classifiers: Tensor, batch: Batch, label: str) -> tuple[Tensor, Tensor]:
    """The regions that could be of a class, and their [regions, CLASS_FEATURES].

    The whole photo is one of them. It speaks for what the detector missed, and for many faint boxes together.
    `classifiers` [2, D + 1] are linear classifiers of the class, for a box and for a photo, each with its bias last.
    """
    score, scores = batch.label_scores(label)
    rows = ((score > FAINTEST) | batch.is_photo).nonzero()[:, 0]
    scenes, is_photo, own = batch.scene_of[rows], batch.is_photo[rows], score[rows]
    standard, lead = space.standard_scores(batch, prompt(label))[:, 0], space.leads(batch, prompt(label))[:, 0]
    dense = PROBE_SCALE * probes.logits(space, batch, label)[:, 0]
    (box_weights, photo_weights), (box_bias, photo_bias) = classifiers[:, :-1], classifiers[:, -1]
    classified = torch.zeros(len(score))
    classified[rows[~is_photo]] = PROBE_SCALE * (batch.vectors(rows[~is_photo]) @ box_weights + box_bias)
    classified[batch.first] = PROBE_SCALE * (batch.photo_vectors @ photo_weights + photo_bias)
    photo, (strongest, strongest_at) = batch.first[scenes], scores.max(1)
    box = torch.where(is_photo, strongest_at[scenes] + photo, rows)  # A photo stands for its best box.
    has_box = strongest[scenes] > 0  # Most classes have no box in most photos, and so no overlaps.
    overlaps = torch.zeros(len(rows), len(OVERLAP_FEATURES))
    overlaps[has_box] = _overlap_inputs(batch, rows[has_box], own[has_box], scores)
    return rows, CLASS_FEATURES.stack(
        is_photo=is_photo,
        score=_score_feature(score[box]),
        object_score=_score_feature(batch.class_scores[box].sum(1)),
        size=size_feature(batch.boxes[box]),
        height=boxes.sizes(batch.boxes[box])[:, 1].log() / 2 + 1,
        standard=standard[box],
        lead=lead[box],
        box_probe=classified[box],
        dense_probe=dense[box],
        photo_standard=standard[photo],
        photo_lead=lead[photo],
        photo_probe=classified[photo],
        pooled_probe=dense[photo],
        best_standard=batch.pad(standard)[:, 1:].amax(1)[scenes],
        best_lead=batch.pad(lead)[:, 1:].amax(1)[scenes],
        best_score=_score_feature(strongest[scenes]),
        total_score=scores.sum(1).log1p()[scenes],
        crowding=batch.remember("crowding", lambda: batch.pad(batch.class_scores[:, 0], 0).sum(1) / CROWD)[scenes],
        **dict(zip(OVERLAP_FEATURES.names, overlaps.T, strict=True)),
    )


class DetectedClasses(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.features = CLASS_FEATURES
        self.classifiers = nn.Parameter(torch.zeros(len(CLASSES), 2, DIMENSIONS + 1))
        self.embeddings = nn.Parameter(torch.zeros(len(CLASSES), EMBEDDING_WIDTH))
        self.network = network(len(CLASS_FEATURES) + EMBEDDING_WIDTH)

    def logits(self, inputs: Tensor, classes: Tensor) -> Tensor:
        """[rows], given each row's features and the number of its class."""
        return self.network(torch.cat([inputs, self.embeddings[classes]], 1))[:, 0]

    def forward(self, space: Space, probes: Probes, batch: Batch, label: str) -> Tensor:
        """[R] log-probabilities."""
        rows, inputs = class_inputs(space, probes, self.classifiers[CLASSES[label]], batch, label)
        scores = logsigmoid(self.logits(inputs, torch.full_like(rows, CLASSES[label])))
        found = torch.full((len(batch.boxes),), NEVER).index_put((rows,), scores)
        photo = batch.first[batch.scene_of[rows]]
        # A box is doubted for its outline too, but if the thing is in the photo, it is most likely in a box.
        surplus = (found[photo] - batch.best(found.masked_fill(batch.is_photo, NEVER))[rows]).clamp(min=0)
        tiny = (boxes.areas(batch.boxes[rows]) / NOTICED).log().clamp(max=0)
        placed = logsigmoid(logit(scores + SURPLUS_SHARE * surplus) + tiny)
        return found.index_put((rows,), torch.where(rows == photo, scores, placed))
