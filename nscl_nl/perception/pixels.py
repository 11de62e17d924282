"""Photos as the arrays that the models take."""

import numpy as np
from PIL import Image

ENCODER_SIDE, READER_SIDE = 224, 512
DETECTOR_PIXELS = 576 * 768  # an area, not a short side, so that a panorama costs what any photo costs
DETECTOR_STRIDE = 32
HALF = np.full(3, 0.5, np.float32)
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_STD = np.array([0.229, 0.224, 0.225], np.float32)


def encoder_pixels(image: Image.Image) -> np.ndarray:
    """[1, 3, 224, 224] in -1..1. SigLIP was trained on squashed photos, not cropped ones."""
    return _tensor(image, (ENCODER_SIDE, ENCODER_SIDE), HALF, HALF)


def reader_pixels(image: Image.Image) -> np.ndarray:
    """[1, 3, 512, 512] in -1..1: the one tile that SmolVLM takes when it does not split a photo."""
    return _tensor(image, (READER_SIDE, READER_SIDE), HALF, HALF, Image.Resampling.LANCZOS)


def detector_pixels(image: Image.Image) -> np.ndarray:
    """[1, 3, H, W], ImageNet-normalised, with H and W whole numbers of feature cells."""
    scale = (DETECTOR_PIXELS / (image.width * image.height)) ** 0.5
    width, height = (min(max(round(side * scale / DETECTOR_STRIDE), 2), 64) * DETECTOR_STRIDE for side in image.size)
    return _tensor(image, (width, height), IMAGENET_MEAN, IMAGENET_STD)


def ocr_pixels(image: Image.Image, size: tuple[int, int]) -> np.ndarray:
    """[1, 3, H, W] in -1..1, with blue first, as PP-OCR was trained."""
    return np.ascontiguousarray(_tensor(image, size, HALF, HALF, Image.Resampling.BICUBIC)[:, ::-1])


def _tensor(
    image: Image.Image, size: tuple[int, int], mean: np.ndarray, std: np.ndarray, way: int = Image.Resampling.BILINEAR
) -> np.ndarray:
    pixels = np.asarray(image.resize(size, way)).transpose(2, 0, 1).astype(np.float32, order="C")
    pixels -= 255 * mean[:, None, None]
    pixels /= 255 * std[:, None, None]
    return pixels[None]
