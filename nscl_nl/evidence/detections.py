"""The objects that the detector finds: their boxes, likeliest classes and, for some concepts, its own features."""

import struct
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from nscl_nl.evidence.source import PixelSource
from nscl_nl.perception.settings import FAINTEST, Perception
from nscl_nl.scene import CLASSES_KEPT

if TYPE_CHECKING:
    from nscl_nl.media.photo import Photo
    from nscl_nl.perception.models import Models

MAX_DETECTIONS = 36  # with the segments, about 15 KB for an average photo
FIRST_OF_A_CLASS = 2  # this many boxes of each class go before the crowd of any one class,
HEAD_START = 0.5  # by this much score,
FAINTEST_IN_A_CROWD = 0.25  # and the others need at least this score

_HEADER = struct.Struct("<IIHH")  # width, height, boxes, features a box
_FLOAT, _HALF, _SHORT = map(np.dtype, ("<f4", "<f2", "<i2"))


class Detected(NamedTuple):
    """N objects, strongest first."""

    size: tuple[int, int]  # width and height of the upright photo, in pixels
    boxes: np.ndarray  # [N, 4] float32, x1 y1 x2 y2 as fractions of the size
    class_ids: np.ndarray  # [N, 3] int16, into the detector's labels, likeliest first
    class_scores: np.ndarray  # [N, 3] float16
    features: np.ndarray  # [N, F] float16


def pack(found: Detected) -> bytes:
    arrays = zip(found[1:], (_FLOAT, _SHORT, _HALF, _HALF), strict=True)
    header = _HEADER.pack(*found.size, *found.features.shape)
    return header + b"".join(np.asarray(array, dtype).tobytes() for array, dtype in arrays)


def _kept(scores: np.ndarray) -> np.ndarray:
    """The boxes to keep, strongest first, given each box's score for each class."""
    best, labels = scores.max(1), scores.argmax(1)
    stronger_of_its_class = ((labels[:, None] == labels) & (best[:, None] < best)).sum(1)
    is_first = stronger_of_its_class < FIRST_OF_A_CLASS
    worth = (best >= np.where(is_first, FAINTEST, FAINTEST_IN_A_CROWD)).nonzero()[0]
    chosen = worth[np.argsort(-(best + HEAD_START * is_first)[worth], kind="stable")[:MAX_DETECTIONS]]
    return chosen[np.argsort(-best[chosen], kind="stable")]


class Detections(PixelSource[Detected]):
    name = "detections"
    description = "detected objects"
    is_read_by_concepts = True

    def version(self, perception: Perception) -> str:
        return f"1 {perception.to_json()}"

    def extract(self, photo: "Photo", layers: Mapping[str, Any], models: "Models") -> bytes:
        found = models.detector.detect(photo.image)
        kept = _kept(found.scores)
        scores = np.pad(found.scores[kept], ((0, 0), (0, CLASSES_KEPT)))  # a detector may have under three classes
        class_ids = np.argsort(-scores, axis=1, kind="stable")[:, :CLASSES_KEPT]
        features = found.features[kept] if models.perception.own_features else np.zeros((len(kept), 0))
        boxes = found.boxes_xyxy[kept].clip(0, 1)
        return pack(Detected(photo.size, boxes, class_ids, np.take_along_axis(scores, class_ids, 1), features))

    def unpack(self, packed: bytes) -> Detected:
        if len(packed) < _HEADER.size:
            raise ValueError("the detections are cut short")
        width, height, count, features = _HEADER.unpack_from(packed)
        ids_at = _HEADER.size + count * 4 * _FLOAT.itemsize
        scores_at = ids_at + count * CLASSES_KEPT * _SHORT.itemsize
        features_at = scores_at + count * CLASSES_KEPT * _HALF.itemsize
        if not width or len(packed) != features_at + count * features * _HALF.itemsize:
            raise ValueError("the detections do not fit their header")
        return Detected(
            (width, height),
            np.ndarray((count, 4), _FLOAT, packed, _HEADER.size),
            np.ndarray((count, CLASSES_KEPT), _SHORT, packed, ids_at),
            np.ndarray((count, CLASSES_KEPT), _HALF, packed, scores_at),
            np.ndarray((count, features), _HALF, packed, features_at),
        )
