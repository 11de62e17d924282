"""A file to an upright sRGB image, no larger than the models need."""

import hashlib
import io
import math
import re
import threading
import warnings
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path

import numpy as np
import pillow_heif
import rawpy
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from nscl_nl.errors import UserError
from nscl_nl.media.formats import RAW_SUFFIXES

MAX_PIXELS = 260_000_000
USUAL_PIXELS = 576 * 768  # enough for the models and for a screen-sized preview
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "TIFF", "BMP", "HEIF")
RAW_TURNS = {3: Image.Transpose.ROTATE_180, 5: Image.Transpose.ROTATE_90, 6: Image.Transpose.ROTATE_270}
HUGE_PIXELS = 50_000_000
_one_huge_photo = threading.Lock()  # so that memory does not grow with the number of workers


class UnreadablePhoto(UserError):
    def __init__(self, path: Path, reason: str, lasting: bool = True) -> None:
        super().__init__(path, reason, lasting)
        self.path, self.reason = path, reason
        self.lasting = lasting  # the fault is in the file, not in the disk or the memory of the moment

    def __str__(self) -> str:
        return f"Cannot read {self.path}: {self.reason}"


@dataclass(frozen=True)
class Photo:
    image: Image.Image
    size: tuple[int, int]  # upright, before any reduction
    taken: datetime | None


@cache
def _configure_pillow() -> None:
    pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS
    warnings.filterwarnings("ignore", module=r"PIL\.")  # damaged metadata, and sizes that `_decode` refuses anyway


def content_key(path: Path) -> bytes:
    """What makes two files the same photo."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def is_photo(path: Path) -> bool:
    """Whether a file begins like a photo, whatever its name."""
    _configure_pillow()
    with path.open("rb") as file:
        try:
            Image.open(file, formats=FORMATS)
        except Exception as error:  # decoders raise every kind of error on foreign files
            return isinstance(error, Image.DecompressionBombError)
    return True


def open_photo(path: Path, pixels: int = USUAL_PIXELS) -> Photo:
    """The photo, reduced by a whole factor but to no fewer than about `pixels`."""
    _configure_pillow()
    try:
        if not path.is_file():
            raise ValueError("not a regular file" if path.exists() else "no such file")
        if not path.stat().st_size:
            raise ValueError("the file is empty")
        if path.suffix.lower() in RAW_SUFFIXES:
            with suppress(rawpy.LibRawError):  # then it is an ordinary photo under a RAW name, or broken
                return _decode_raw(path, pixels)
        with Image.open(path, formats=FORMATS) as image:
            try:
                return _decode(image, pixels)
            except OSError as error:
                if image.format not in ("JPEG", "MPO") or "truncated" not in str(error):
                    raise
        return _decode_truncated(path, pixels)
    except UnidentifiedImageError:
        raise UnreadablePhoto(path, "damaged, or not in a photo format") from None
    except Image.DecompressionBombError:
        raise UnreadablePhoto(path, f"over the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except Exception as error:  # decoders raise every kind of error on damaged files
        reason = getattr(error, "strerror", None) or " ".join(str(error).split()) or type(error).__name__
        passing = isinstance(error, MemoryError) or getattr(error, "errno", None) is not None
        raise UnreadablePhoto(path, reason, lasting=not passing) from error


def _decode(image: Image.Image, pixels: int) -> Photo:
    area = image.width * image.height
    if area > MAX_PIXELS:
        raise Image.DecompressionBombError
    size, shrink = image.size, max(1.0, math.sqrt(area / pixels))
    with _one_huge_photo if area > HUGE_PIXELS else nullcontext():
        image.draft(None, (math.ceil(image.width / shrink), math.ceil(image.height / shrink)))
        image.load()
        taken, profile, exif = _taken(image), image.info.get("icc_profile"), image.getexif()
        small = _eight_bits(image).reduce(max(1, int(math.sqrt(image.width * image.height / pixels))))
        image.close()
    # Pillow has already turned a TIFF, and pillow-heif a HEIC; both then clear the tag.
    orientation = exif.get(ExifTags.Base.Orientation)
    small.info = {}
    small.getexif()[ExifTags.Base.Orientation] = orientation or 1
    small = _to_srgb(ImageOps.exif_transpose(small), profile)
    return Photo(small, size[::-1] if orientation in (5, 6, 7, 8) else size, taken)


def _eight_bits(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I") or image.mode == "F":  # Pillow's `convert` would clip these to white
        values = np.asarray(image)
        peak = float(values.max())
        # Scanners and cameras put 10 to 14 bits in 16, so white is the next power of two above the brightest value.
        white = 1 if image.mode == "F" and peak <= 1 else 2 ** max(8, int(peak).bit_length()) - 1
        rows = np.array_split(values, 16)
        return Image.fromarray(np.concatenate([(part.clip(0) * np.float32(255 / white)).astype("u1") for part in rows]))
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


def _taken(image: Image.Image) -> datetime | None:
    """When the shutter fired. EXIF's plain DateTime is the time of the last edit, so it is not used."""
    details = image.getexif().get_ifd(ExifTags.IFD.Exif)
    for tag in (ExifTags.Base.DateTimeOriginal, ExifTags.Base.DateTimeDigitized):
        with suppress(ValueError, TypeError, OverflowError):
            return datetime(*map(int, re.findall(r"\d+", str(details.get(tag)))[:6]))  # type: ignore[arg-type]
    return None


def _decode_truncated(path: Path, pixels: int) -> Photo:
    """Given an end marker, libjpeg fills the missing rows with mid-grey."""
    photo = _decode(Image.open(io.BytesIO(path.read_bytes() + b"\xff\xd9")), pixels)
    if (np.asarray(photo.image) == 128).all(-1).mean() > 0.5:
        raise ValueError("more than half of the photo is missing")
    return photo


def _decode_raw(path: Path, pixels: int) -> Photo:
    with path.open("rb") as file, rawpy.imread(file) as raw:
        sizes = raw.sizes
        if sizes.width * sizes.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        try:
            thumb = raw.extract_thumb()
            image = Image.open(io.BytesIO(thumb.data)) if isinstance(thumb.data, bytes) else Image.fromarray(thumb.data)
        except rawpy.LibRawError:
            image = Image.new("RGB", (1, 1))
        if max(image.size) < min(640, sizes.width // 2):  # no preview, or one too small to find objects in
            image = Image.fromarray(raw.postprocess(half_size=True, use_camera_wb=True, user_flip=0))
        stamp = raw.other.timestamp
    image.getexif().pop(ExifTags.Base.Orientation, None)  # the RAW file's own turn applies, once
    preview = _decode(image, pixels)
    upright = preview.image.transpose(RAW_TURNS[sizes.flip]) if sizes.flip in RAW_TURNS else preview.image
    size = (sizes.height, sizes.width) if sizes.flip in (5, 6) else (sizes.width, sizes.height)
    return Photo(upright, size, preview.taken or (stamp if stamp and stamp.year > 1970 else None))
