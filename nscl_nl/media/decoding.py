"""An opened image to upright sRGB pixels, reduced, in bounded memory."""

import io
import math
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageCms

from nscl_nl.media.exif import SIDEWAYS, UPRIGHT, exif_of, orientation_in

MAX_PIXELS = 260_000_000  # above any camera's, and about a gigabyte once decoded
HUGE_PIXELS = 50_000_000  # larger photos are decoded one at a time, so that memory does not grow with the workers
BAND_PIXELS = 4_000_000  # larger images are converted a band of rows at a time, since each conversion is a copy
_one_huge_photo = threading.RLock()


class Undecodable(Exception):
    """A file that gives no usable picture. The message is the reason, worded for users."""


@dataclass(frozen=True)
class Photo:
    image: Image.Image
    size: tuple[int, int]  # upright, before any reduction


def room_for(area: int) -> AbstractContextManager[object]:
    """To be held while an image of this many pixels is in memory."""
    if area > MAX_PIXELS:
        raise Image.DecompressionBombError
    return _one_huge_photo if area > HUGE_PIXELS else nullcontext()


def decode(image: Image.Image, pixels: int, orientation: int | None = None) -> Photo:
    """Reduce an image by a whole factor, to no fewer than about `pixels`, and close it.

    `orientation` overrides the one in the image's EXIF block.
    """
    size, area = image.size, image.width * image.height
    shrink = max(1.0, math.sqrt(area / pixels))
    with room_for(area):
        try:
            image.draft(None, (math.ceil(image.width / shrink), math.ceil(image.height / shrink)))
            image.load()
            # Loading has already turned a TIFF or a HEIC upright, and has cleared its tag.
            exif, profile = exif_of(image), image.info.get("icc_profile")
            orientation = orientation or orientation_in(exif)
            small = _reduced(image, max(1, int(math.sqrt(image.width * image.height / pixels))))
        finally:
            image.close()
    if orientation in UPRIGHT:
        small = small.transpose(UPRIGHT[orientation])
    return Photo(_to_srgb(small, profile), size[::-1] if orientation in SIDEWAYS else size)


def _bands(image: Image.Image, factor: int) -> Iterator[Image.Image]:
    """The image from top to bottom, in bands whose heights are multiples of `factor`."""
    rows = factor * max(1, BAND_PIXELS // (image.width * factor))
    if rows >= image.height:
        yield image
        return
    for top in range(0, image.height, rows):
        yield image.crop((0, top, image.width, min(top + rows, image.height)))


def _reduced(image: Image.Image, factor: int) -> Image.Image:
    if image.mode.startswith("I") or image.mode == "F":  # Pillow's `convert` would clip deep grey to white
        gain = np.float32(255 / _white_level(image))
        bands = (Image.fromarray((np.asarray(band).clip(0) * gain).astype("u1")) for band in _bands(image, factor))
    else:
        bands = (_reducible(band) for band in _bands(image, factor))
    parts = [band.reduce(factor) for band in bands]
    small, top = Image.new(parts[0].mode, (parts[0].width, sum(part.height for part in parts))), 0
    for part in parts:
        small.paste(part, (0, top))
        top += part.height
    return small


def _white_level(image: Image.Image) -> int:
    """Scanners and cameras put 10 to 14 bits in 16, so white is the next power of two above the brightest value."""
    peak = max(float(np.asarray(band).max()) for band in _bands(image, 1))
    return 1 if image.mode == "F" and peak <= 1 else 2 ** max(8, int(peak).bit_length()) - 1


def _reducible(image: Image.Image) -> Image.Image:
    """The image in a mode whose pixels can be averaged."""
    if image.has_transparency_data:
        return image if image.mode == "RGBA" else image.convert("RGBA")
    return image if image.mode in ("RGB", "L", "CMYK") else image.convert("L" if image.mode == "1" else "RGB")


def _to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    if profile:
        with suppress(ImageCms.PyCMSError):  # a broken profile still leaves a photo worth finding
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
    return image.convert("RGB")
