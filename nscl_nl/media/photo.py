"""A file to an upright sRGB image, no larger than the models need."""

import hashlib
import warnings
from functools import cache
from pathlib import Path

import pillow_heif
from PIL import Image

from nscl_nl.errors import UserError
from nscl_nl.media import damage, jpeg_xl, raw, video
from nscl_nl.media.decoding import MAX_PIXELS, Photo, Undecodable, decode
from nscl_nl.media.formats import RAW_SUFFIXES, is_video, split_moment

__all__ = ["USUAL_PIXELS", "Photo", "UnreadablePhoto", "content_key", "is_photo", "open_photo"]

USUAL_PIXELS = 576 * 768  # enough for the models and for a screen-sized preview
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "TIFF", "BMP", "HEIF")
# glibc keeps freed blocks of up to 32 MB for the thread that used them, so each worker would go on holding its largest
# photo. It returns larger blocks to the system at once.
PILLOW_BLOCK_BYTES = 64 * 2**20


class UnreadablePhoto(UserError):
    def __init__(self, path: Path, reason: str, lasting: bool = True) -> None:
        super().__init__(path, reason, lasting)
        self.path, self.reason = path, reason
        self.lasting = lasting  # the fault is in the file, not in the disk or the memory of the moment

    def __str__(self) -> str:
        return f"Cannot read {self.path}: {self.reason}"


@cache
def _configure_pillow() -> None:
    pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS
    Image.core.set_block_size(PILLOW_BLOCK_BYTES)
    warnings.filterwarnings("ignore", module=r"PIL\.")  # damaged metadata, and sizes that `decode` refuses anyway


def content_key(path: Path) -> bytes:
    """What makes two files the same photo."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _begins_with(path: Path, *signatures: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(max(map(len, signatures))).startswith(signatures)


def is_photo(path: Path) -> bool:
    """Whether a file begins like a photo, whatever its name."""
    _configure_pillow()
    if _begins_with(path, damage.JPEG_SIGNATURE, damage.PNG_SIGNATURE, *jpeg_xl.SIGNATURES):
        return True
    with path.open("rb") as file:
        try:
            Image.open(file, formats=FORMATS)
        except Exception as error:  # decoders raise every kind of error on foreign files
            return isinstance(error, Image.DecompressionBombError)
    return True


def open_photo(path: Path, pixels: int = USUAL_PIXELS) -> Photo:
    """The photo, reduced by a whole factor but to no fewer than about `pixels`. The path may name a frame."""
    _configure_pillow()
    path, moment = split_moment(path)
    try:
        if not path.is_file():
            raise Undecodable("not a regular file" if path.exists() else "no such file")
        if not path.stat().st_size:
            raise Undecodable("the file is empty")
        if moment is not None:
            return video.frame(path, moment, pixels)
        if is_video(path) and not is_photo(path):
            raise Undecodable(f"it is a video; name a moment of it in seconds, as in {path.name}#t=1.5")
        try:
            return _as_written(path, pixels)
        except Exception as error:
            if not _is_damage(error) or not (photo := damage.salvaged(path, pixels)):
                raise
            return photo
    except Exception as error:  # decoders raise every kind of error on damaged files
        raise UnreadablePhoto(path, _reason(error), lasting=not _may_pass(error)) from error


def _as_written(path: Path, pixels: int) -> Photo:
    named_raw = path.suffix.lower() in RAW_SUFFIXES
    if _begins_with(path, *jpeg_xl.SIGNATURES):
        return jpeg_xl.decode_jpeg_xl(path, pixels)
    if named_raw and (photo := raw.decode_raw(path, pixels)):
        return photo
    with Image.open(path, formats=FORMATS) as image:
        if raw.is_raw_tiff(image, named_raw):
            return raw.decode_raw(path, pixels) or raw.decode_unknown_raw(path, pixels)
        photo = decode(image, pixels)
        if image.format == "JPEG":
            damage.refuse_if_stopped_early(path, photo)
        return damage.without_missing_tiles(path, photo) if image.format == "HEIF" else photo


def _may_pass(error: Exception) -> bool:
    return isinstance(error, MemoryError) or getattr(error, "errno", None) is not None


def _is_damage(error: Exception) -> bool:
    return not (_may_pass(error) or isinstance(error, Undecodable | Image.DecompressionBombError))


def _reason(error: Exception) -> str:
    """Why a file was not read, in our words: a decoder's own ("decoder error -2") mean nothing to a user."""
    if _is_damage(error):
        is_cut = any(sign in str(error).lower() for sign in ("truncated", "end of file"))
        return "damaged: the end of the file is missing" if is_cut else "damaged, or not in a photo format"
    if isinstance(error, Image.DecompressionBombError):
        return f"over the limit of {MAX_PIXELS // 10**6} megapixels"
    if isinstance(error, MemoryError):
        return "there was not enough memory to decode it"
    return getattr(error, "strerror", None) or str(error)
