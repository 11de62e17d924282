"""SigLIP 2's image tower: unit vectors for a photo and its regions."""

import math

import numpy as np
from PIL import Image

from nscl_nl.perception.pixels import encoder_pixels
from nscl_nl.perception.regions import box_weights, segments
from nscl_nl.perception.settings import ENCODER
from nscl_nl.runtime.cache import converted, session
from nscl_nl.scene import unit

GRID_SIDE = 14


class RegionEncoder:
    def __init__(self, threads: int = 0, device: str | None = None) -> None:
        if device:
            from nscl_nl.perception import cuda

            self._patches, self._head = cuda.vision(ENCODER, device)
            return
        folder = converted("vision", ENCODER)
        self._patches, self._head = (session(folder / name, threads) for name in ("patches.onnx", "head.onnx"))

    def _tower(self, image: Image.Image) -> tuple[np.ndarray, np.ndarray]:
        """The pooling head's inputs: [1, D] for the whole image, and [GRID_SIDE, GRID_SIDE, D] for its patches."""
        whole, patches = self._patches.run(None, {"input": encoder_pixels(image)})
        return whole, patches.reshape(GRID_SIDE, GRID_SIDE, -1)

    def _of_halves(self, image: Image.Image) -> np.ndarray:
        """The patches of the photo's two halves, each encoded alone, as one grid that is twice as fine one way."""
        width, height = image.size
        is_wide = width >= height
        if is_wide:
            halves = (0, 0, math.ceil(width / 2), height), (width // 2, 0, width, height)
        else:
            halves = (0, 0, width, math.ceil(height / 2)), (0, height // 2, width, height)
        return np.concatenate([self._tower(image.crop(half))[1] for half in halves], 1 if is_wide else 0)

    def encode(self, image: Image.Image, boxes_xyxy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The segments' boxes [S, 4], and unit vectors [1 + N + S, D] for the photo, the boxes and the segments.

        A box is the mean of its patches in both grids: the coarse one has its context, and the fine one its detail.
        That tells classes apart better than encoding a crop of each box does.
        """
        (photo, coarse), fine = self._tower(image), self._of_halves(image)
        in_boxes = [box_weights(boxes_xyxy, grid.shape[:2]) @ np.concatenate(grid) for grid in (coarse, fine)]
        segment_boxes, segment_weights = segments(np.concatenate(fine), fine.shape[:2])
        pooled = np.concatenate([photo, np.mean(in_boxes, 0), segment_weights @ np.concatenate(fine)], dtype=np.float32)
        return segment_boxes, unit(self._head.run(None, {"input": pooled})[0])
