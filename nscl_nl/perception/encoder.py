"""SigLIP 2's image tower: unit vectors for a photo and its regions."""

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

    def encode(self, image: Image.Image, boxes_xyxy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From one pass: the segments' boxes [S, 4], and vectors [1 + N + S, D] for photo, boxes and segments."""
        photo, patches = self._patches.run(None, {"input": encoder_pixels(image)})
        segment_boxes, segment_weights = segments(patches, GRID_SIDE)
        weights = np.concatenate([box_weights(boxes_xyxy, GRID_SIDE), segment_weights])
        pooled = np.concatenate([photo, weights @ patches], dtype=np.float32)
        return segment_boxes, unit(self._head.run(None, {"input": pooled})[0])
