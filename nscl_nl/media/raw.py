"""Camera RAW files: the camera's own preview where it is large enough, and otherwise the developed sensor data."""

import io
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
import rawpy
from PIL import ExifTags, Image

from nscl_nl.media.damage import JPEG_SIGNATURE
from nscl_nl.media.decoding import Photo, Undecodable, decode, room_for
from nscl_nl.media.exif import SIDEWAYS, exif_of, orientation_in

LARGEST_FILE = 2**30  # a file is read whole, and a larger one with a RAW name, such as `disk.raw`, is no photo
SMALLEST_PREVIEW = 640  # pixels on the longer side; a smaller one is too coarse to find objects in
SAME_SHAPE = 0.02  # a preview and its sensor differ in aspect ratio by less than this unless the camera cropped it
MOST_JPEG_STARTS = 1000  # sensor data holds a JPEG's first three bytes by chance about once in 16 MB, or once a tile
ORIENTATION_OF_FLIP = {3: 3, 5: 8, 6: 6}  # LibRaw's codes, as EXIF's
REDUCED_RESOLUTION = 1  # the bit of TIFF's NewSubfileType that marks a thumbnail


def is_raw_tiff(image: Image.Image, named_raw: bool) -> bool:
    """Whether a file that Pillow opens as a TIFF is a RAW file, of which Pillow would see only the thumbnail."""
    if image.format != "TIFF":
        return False
    tags = exif_of(image)
    is_thumbnail = tags.get(ExifTags.Base.NewSubfileType) == REDUCED_RESOLUTION
    has_more = ExifTags.Base.SubIFDs in tags
    return ExifTags.Base.DNGVersion in tags or (is_thumbnail and has_more) or (named_raw and (is_thumbnail or has_more))


def decode_raw(path: Path, pixels: int) -> Photo | None:
    """Nothing if LibRaw does not know the file: then it may be an ordinary photo under a RAW name."""
    content = _content(path)
    try:
        raw = rawpy.imread(io.BytesIO(content))
    except rawpy.LibRawError:
        return None
    with raw, room_for(raw.sizes.width * raw.sizes.height):
        sensor, orientation = (raw.sizes.width, raw.sizes.height), ORIENTATION_OF_FLIP.get(raw.sizes.flip, 1)
        smallest = min(SMALLEST_PREVIEW, sensor[0] // 2)
        picture = (
            _libraw_preview(raw, smallest, pixels, orientation)
            or _developed(raw, pixels, orientation)
            or _embedded_jpeg(content, smallest, pixels, orientation)
        )
    return Photo(picture.image, _full_size(picture.size, sensor[::-1] if orientation in SIDEWAYS else sensor))


def decode_unknown_raw(path: Path, pixels: int) -> Photo:
    """A TIFF-based RAW file that LibRaw does not know, as from a camera that is newer than it."""
    content = _content(path)
    return _embedded_jpeg(content, SMALLEST_PREVIEW, pixels, orientation_in(_tiff_header(content)))


def _content(path: Path) -> bytes:
    if path.stat().st_size > LARGEST_FILE:
        raise Undecodable("too large to be a camera's RAW file")
    return path.read_bytes()


def _from_array(values: np.ndarray) -> Image.Image:
    """A monochrome camera's picture has one channel, which Pillow takes only without its axis."""
    return Image.fromarray(values[..., 0] if values.shape[2:] == (1,) else values)


def _libraw_preview(raw: rawpy.RawPy, smallest: int, pixels: int, orientation: int) -> Photo | None:
    # rawpy raises NotImplementedError for a preview in H.265 or JPEG XL, and Pillow OSError for a damaged one.
    with suppress(rawpy.LibRawError, NotImplementedError, OSError):
        data = raw.extract_thumb().data
        image = Image.open(io.BytesIO(data), formats=["JPEG"]) if isinstance(data, bytes) else _from_array(data)
        if max(image.size) >= smallest:
            return decode(image, pixels, orientation)
    return None


def _developed(raw: rawpy.RawPy, pixels: int, orientation: int) -> Photo | None:
    try:
        values = raw.postprocess(half_size=True, use_camera_wb=True, user_flip=0)
    except rawpy.LibRawError:  # a compression that LibRaw lacks, such as Nikon's High Efficiency
        return None
    return decode(_from_array(values), pixels, orientation)


def _embedded_jpeg(content: bytes, smallest: int, pixels: int, orientation: int) -> Photo:
    """The largest JPEG anywhere in the file that decodes."""

    def at(start: int) -> Image.Image:
        return Image.open(io.BytesIO(content[start:]), formats=["JPEG"])

    sides = {}
    for found in islice(re.finditer(JPEG_SIGNATURE + b"[\xdb\xe0-\xef]", content), MOST_JPEG_STARTS):
        with suppress(OSError, Image.DecompressionBombError):
            sides[found.start()] = max(at(found.start()).size)
    for start in sorted(sides, key=lambda start: -sides[start]):
        if sides[start] >= smallest:
            with suppress(OSError):
                return decode(at(start), pixels, orientation)
    raise Undecodable("a RAW file whose sensor data cannot be unpacked, and which holds no usable preview")


def _tiff_header(content: bytes) -> Image.Exif:
    """Most RAW formats begin as a TIFF does, with their EXIF tags there."""
    header = Image.Exif()
    try:
        header.load(content)
    except Exception:  # another container, or a damaged one
        return Image.Exif()
    return header


def _full_size(preview: tuple[int, int], sensor: tuple[int, int]) -> tuple[int, int]:
    """The part of the sensor that a preview shows: a camera set to 16:9 crops only its preview."""
    across, down = sensor[0] / preview[0], sensor[1] / preview[1]
    if abs(across / down - 1) < SAME_SHAPE:
        return sensor
    return round(preview[0] * min(across, down)), round(preview[1] * min(across, down))
