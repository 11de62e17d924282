"""SigLIP 2's vectors of the whole photo, of each detected box and of each segment."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from nscl_nl.evidence.source import PixelSource
from nscl_nl.perception.settings import ENCODER, Perception
from nscl_nl.scene import DIMENSIONS, MIDDLE_CODE, STEP

if TYPE_CHECKING:
    from nscl_nl.media.photo import Photo
    from nscl_nl.perception.models import Models

WHOLE_PHOTO = (0, 0, 1, 1)
SMALLEST_SCALE = 1e-4  # so that a region that equals the centre is not divided by zero

_HALF, _BYTE = np.dtype("<f2"), np.dtype("u1")
_COUNT_BYTES = 2
_VECTOR_BYTES = DIMENSIONS * _HALF.itemsize


class RegionVectors(NamedTuple):
    """R regions. `PhotoScene` says what each array holds."""

    boxes: np.ndarray
    photo_vector: np.ndarray
    centre: np.ndarray
    scales: np.ndarray
    codes: np.ndarray


def quantised(boxes: np.ndarray, vectors: np.ndarray) -> RegionVectors:
    """Unit vectors [R, D], the whole photo's first, at four bits a number about their mean."""
    centre = vectors.mean(0).astype(_HALF)
    residuals = vectors - centre
    scales = (STEP * residuals.std(1)).clip(SMALLEST_SCALE).astype(_HALF)
    codes = (residuals / scales[:, None] + MIDDLE_CODE).round().clip(0, 15).astype(_BYTE)
    low, high = np.split(codes, 2, axis=1)
    return RegionVectors(boxes.astype(_HALF), vectors[0].astype(_HALF), centre, scales, low | high << 4)


def pack(regions: RegionVectors) -> bytes:
    return len(regions.boxes).to_bytes(_COUNT_BYTES, "little") + b"".join(array.tobytes() for array in regions)


class Regions(PixelSource[RegionVectors]):
    name = "regions"
    description = "region vectors"
    needs = ("detections",)
    is_read_by_concepts = True

    def version(self, perception: Perception) -> str:
        return f"2 {ENCODER}"

    def extract(self, photo: "Photo", layers: Mapping[str, Any], models: "Models") -> bytes:
        boxes = layers["detections"].boxes
        segment_boxes, vectors = models.encoder.encode(photo.image, boxes)
        return pack(quantised(np.concatenate([[WHOLE_PHOTO], boxes, segment_boxes]), vectors))

    def unpack(self, packed: bytes) -> RegionVectors:
        count = int.from_bytes(packed[:_COUNT_BYTES], "little")
        photo_at = _COUNT_BYTES + count * 4 * _HALF.itemsize
        scales_at = photo_at + 2 * _VECTOR_BYTES
        codes_at = scales_at + count * _HALF.itemsize
        if not count or len(packed) != codes_at + count * DIMENSIONS // 2:
            raise ValueError("the regions do not fit their header")
        return RegionVectors(
            np.ndarray((count, 4), _HALF, packed, _COUNT_BYTES),
            np.ndarray(DIMENSIONS, _HALF, packed, photo_at),
            np.ndarray(DIMENSIONS, _HALF, packed, photo_at + _VECTOR_BYTES),
            np.ndarray(count, _HALF, packed, scales_at),
            np.ndarray((count, DIMENSIONS // 2), _BYTE, packed, codes_at),
        )
