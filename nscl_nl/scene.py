"""A photo as the executor sees it: regions, each with a box, the detector's opinion and a vector."""

import struct
from dataclasses import dataclass
from datetime import datetime

import numpy as np

DIMENSIONS = 768
CLASSES_KEPT = 3  # per box: enough to keep "truck" behind "car"
STEP = 0.35  # of a 4-bit code, in standard deviations: the least squared error for normal values
_HEADER = struct.Struct("<IIHHHH19s")

Box = tuple[float, float, float, float]  # x1, y1, x2, y2 in pixels of the upright photo, as users see boxes


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Scene:
    """Row 0 is the whole photo, the next `detections` rows are the detector's, and the rest are segments.

    A region's unit vector is `centre + scale * (code - 7.5)`, at four bits a number. The photo's is kept in full.
    """

    size: tuple[int, int]  # width and height of the upright photo, in pixels
    taken: datetime | None
    detections: int
    boxes: np.ndarray  # [R, 4] float16, x1 y1 x2 y2 as fractions of the size
    class_ids: np.ndarray  # [detections, 3] int16, into the detector's labels, likeliest first
    class_scores: np.ndarray  # [detections, 3] float16
    photo_vector: np.ndarray  # [D] float16
    centre: np.ndarray  # [D] float16
    scales: np.ndarray  # [R] float16
    codes: np.ndarray  # [R, D / 2] uint8: the first half of a vector in the low bits, the second in the high
    features: np.ndarray  # [detections, F] float16: the detector's own; F is 0 unless the concepts need them

    @staticmethod
    def build(
        size: tuple[int, int],
        taken: datetime | None,
        boxes: np.ndarray,
        vectors: np.ndarray,
        class_ids: np.ndarray,
        class_scores: np.ndarray,
        features: np.ndarray,
    ) -> "Scene":
        centre = vectors.mean(0).astype(np.float16)
        residuals = vectors - centre
        scales = (STEP * residuals.std(1)).clip(1e-4).astype(np.float16)
        low, high = np.split((residuals / scales[:, None] + 7.5).round().clip(0, 15).astype(np.uint8), 2, axis=1)
        return Scene(
            size,
            taken,
            len(class_ids),
            boxes.astype(np.float16),
            class_ids.astype(np.int16),
            class_scores.astype(np.float16),
            vectors[0].astype(np.float16),
            centre,
            scales,
            low | high << 4,
            features.astype(np.float16),
        )

    def to_bytes(self) -> bytes:
        taken = self.taken.isoformat(timespec="seconds").encode() if self.taken else b""
        counts = len(self.boxes), self.detections, len(self.centre), self.features.shape[1]
        arrays = (self.boxes, self.class_ids, self.class_scores, self.photo_vector, self.centre, self.scales,
                  self.features, self.codes)  # fmt: skip
        return _HEADER.pack(*self.size, *counts, taken) + b"\0" + b"".join(array.tobytes() for array in arrays)

    @staticmethod
    def from_bytes(packed: bytes) -> "Scene":
        width, height, regions, detections, dimensions, own, taken = _HEADER.unpack_from(packed)
        offset = _HEADER.size + 1

        def take(dtype: str, rows: int, columns: int = 1) -> np.ndarray:
            nonlocal offset
            array = np.frombuffer(packed, dtype, rows * columns, offset)
            offset += array.nbytes
            return array.reshape(rows, columns)

        boxes = take("<f2", regions, 4)
        ids, scores = take("<i2", detections, CLASSES_KEPT), take("<f2", detections, CLASSES_KEPT)
        (photo, centre), scales = take("<f2", 2, dimensions), take("<f2", regions)[:, 0]
        features, codes = take("<f2", detections, own), take("u1", regions, dimensions // 2)
        when = datetime.fromisoformat(taken.decode()) if taken[0] else None
        return Scene((width, height), when, detections, boxes, ids, scores, photo, centre, scales, codes, features)

    def pixels(self, region: int) -> Box:
        x1, y1, x2, y2 = (round(float(value), 1) for value in self.boxes[region].astype(float) * np.tile(self.size, 2))
        return x1, y1, x2, y2
