"""A photo as the executor sees it: regions, each with a box, the detector's opinion and a vector."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

import numpy as np

DIMENSIONS = 768
CLASSES_KEPT = 3  # per box: enough to keep "truck" behind "car"
LIKELY_SCORE = 0.5  # from this score, a detection is offered and taught as one of its class
STEP = 0.35  # of a 4-bit code, in standard deviations: the least squared error for normal values
MIDDLE_CODE = 7.5  # halfway along the codes 0 to 15, which stands for no difference from the centre

Box = tuple[float, float, float, float]  # x1, y1, x2, y2 in pixels of the upright photo, as users see boxes


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@dataclass(frozen=True)
class Profile:
    """What a detector's class ids and scores mean."""

    labels: tuple[str, ...]  # empty text for an id that stands for no class
    is_calibrated: bool  # whether the shipped concepts were calibrated on this very detector
    threshold: float  # the score from which its makers take a box to be real

    @property
    def threshold_logit(self) -> float:
        return math.log(self.threshold / (1 - self.threshold))

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @staticmethod
    def from_json(text: str | bytes) -> "Profile":
        fields = json.loads(text)
        return Profile(tuple(fields["labels"]), fields["is_calibrated"], fields["threshold"])


@dataclass(frozen=True, eq=False)
class PhotoScene:
    """Row 0 is the whole photo, the next `detections` rows are the detector's, and the rest are segments.

    A region's unit vector is `centre + scale * (code - MIDDLE_CODE)`, at four bits a number. The photo's is kept in
    full. The arrays come from the `detections` and `regions` layers.
    """

    profile: Profile
    layers: Mapping[str, Any]  # the value of each layer that the photo has, by its source's name
    size: tuple[int, int]  # width and height of the upright photo, in pixels
    detections: int
    class_ids: np.ndarray  # [detections, 3] int16, into the detector's labels, likeliest first
    class_scores: np.ndarray  # [detections, 3] float16
    features: np.ndarray  # [detections, F] float16: the detector's own; F is 0 unless the concepts need them
    boxes: np.ndarray  # [R, 4] float16, x1 y1 x2 y2 as fractions of the size
    photo_vector: np.ndarray  # [D] float16
    centre: np.ndarray  # [D] float16
    scales: np.ndarray  # [R] float16
    codes: np.ndarray  # [R, D / 2] uint8: the first half of a vector in the low bits, the second in the high
    key: bytes = b""  # the hash of the file's content, by which a user's corrections find their photo

    @property
    def taken(self) -> datetime | None:
        return self.layers.get("dates")

    @property
    def moment(self) -> float | None:
        """For a frame of a video, the seconds from its start."""
        return self.layers.get("videos")

    def pixels(self, region: int) -> Box:
        return self.in_pixels(self.boxes[region].tolist())

    def in_pixels(self, fractions: Sequence[float]) -> Box:
        x1, y1, x2, y2 = (round(float(value) * side, 1) for value, side in zip(fractions, self.size * 2, strict=True))
        return x1, y1, x2, y2

    def likely_objects(self) -> dict[int, str]:
        """The class of each region that the detector is fairly sure of."""
        likely = (self.class_scores[:, 0] >= LIKELY_SCORE).nonzero()[0].tolist()
        return {1 + k: label for k in likely if (label := self.profile.labels[self.class_ids[k, 0]])}

    def objects(self) -> list[tuple[str, Box]]:
        """The same with their boxes, for a user to choose among."""
        return [(label, self.pixels(region)) for region, label in self.likely_objects().items()]
