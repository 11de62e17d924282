"""What can be saved of a damaged file: pixels behind broken metadata, and a picture that lacks only its end."""

import io
import re
import zlib
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from nscl_nl.media.containers import top_level_boxes
from nscl_nl.media.decoding import Photo, Undecodable, decode, room_for

JPEG_SIGNATURE, PNG_SIGNATURE = b"\xff\xd8\xff", b"\x89PNG\r\n\x1a\n"
JPEG_END = b"\xff\xd9"
JPEG_MARKER = re.compile(rb"\xff[^\x00\xff\xd0-\xd7]")  # stuffed bytes and restart markers belong to the pixel data
JPEG_METADATA = (0xE1, 0xE2, 0xED)  # the segments for EXIF and XMP, for profiles and further pictures, and for IPTC
JPEG_START_OF_SCAN = 0xDA
PNG_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
PNG_USEFUL_CHUNKS = (b"eXIf", b"iCCP")
MID_GREY = 128  # libjpeg's fill for rows that have no data
DARKEST_FILLER_GREEN = 60  # libheif leaves a missing tile at zero in YCbCr, which is a green from 77 to 139
UNWRITTEN_TAIL = 1024  # a copy that stopped early may end in zeros, and compressed pixels never hold this many


def salvaged(path: Path, pixels: int) -> Photo | None:
    """The photo in a file that its decoder refused, if there is a way to mend that format."""
    with path.open("rb") as file:
        start = file.read(8)
    if start.startswith(JPEG_SIGNATURE):
        return _salvaged_jpeg(path.read_bytes(), pixels)
    if start == PNG_SIGNATURE:
        mended = b"".join(_sound_png_chunks(path.read_bytes()))
        return decode(Image.open(io.BytesIO(mended), formats=["PNG"]), pixels)
    if start.endswith(b"ftyp"):  # AVIF's decoder refuses a damaged EXIF item, but passes over one of an unknown type
        return decode(Image.open(io.BytesIO(path.read_bytes().replace(b"Exif", b"skip", 1)), formats=["AVIF"]), pixels)
    return None


def _refuse_if_mostly(missing: np.ndarray) -> None:
    if missing.mean() > 1 / 2:
        raise Undecodable("more than half of the photo is missing")


def _sound_png_chunks(content: bytes) -> Iterator[bytes | memoryview]:
    """The file without its text, and without metadata whose checksum is wrong."""
    yield PNG_SIGNATURE
    view, start = memoryview(content), len(PNG_SIGNATURE)
    while start < len(content):
        end = start + 12 + int.from_bytes(view[start : start + 4])  # a length, a type, the data and a checksum
        chunk, kind = view[start:end], content[start + 4 : start + 8]
        if kind in PNG_PIXEL_CHUNKS or (
            kind in PNG_USEFUL_CHUNKS and zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:])
        ):
            yield chunk
        if kind == b"IEND":
            return
        start = end


def _without_jpeg_metadata(content: bytes) -> bytes:
    kept, start = [content[:2]], 2
    while start + 4 <= len(content) and content[start] == 0xFF and content[start + 1] != JPEG_START_OF_SCAN:
        end = start + 2 + int.from_bytes(content[start + 2 : start + 4])
        if content[start + 1] not in JPEG_METADATA:
            kept.append(content[start:end])
        start = end
    return b"".join([*kept, content[start:]])


def _salvaged_jpeg(content: bytes, pixels: int) -> Photo:
    """The longest start of the file that decodes once it is given an end marker."""
    try:
        Image.open(stream := io.BytesIO(content), formats=["JPEG"])
    except Exception:  # Pillow parses some metadata on opening, and raises every kind of error on it
        content = _without_jpeg_metadata(content)
        Image.open(stream := io.BytesIO(content), formats=["JPEG"])

    def up_to(end: int) -> Image.Image:
        return Image.open(io.BytesIO(content[:end] + JPEG_END), formats=["JPEG"])

    def fails(end: int) -> bool:
        image = up_to(end)
        with room_for(image.width * image.height), image:
            image.draft(None, (1, 1))
            try:
                image.load()
            except OSError:
                return True
        return False

    # Damaged pixel data stops libjpeg only where it looks like a marker, so those are the places to cut.
    ends = [*(marker.start() for marker in JPEG_MARKER.finditer(content, stream.tell())), len(content)]
    photo = decode(up_to(ends[max(0, bisect_left(ends, True, key=fails) - 1)]), pixels)
    _refuse_if_mostly((np.asarray(photo.image) == MID_GREY).all(-1))
    return photo


def refuse_if_stopped_early(path: Path, photo: Photo) -> None:
    """libjpeg reports no error when damage looks like a harmless marker, and leaves the rest of the picture grey."""
    corners = [(x, y) for x in (0, photo.image.width - 1) for y in (0, photo.image.height - 1)]
    if (MID_GREY,) * 3 not in map(photo.image.getpixel, corners):
        return
    content = path.read_bytes()
    is_progressive = Image.open(stream := io.BytesIO(content), formats=["JPEG"]).info.get("progressive")
    marker = JPEG_MARKER.search(content, stream.tell())
    if marker and marker.end() < len(content) and not is_progressive:  # a sound, grey photo ends at its first marker
        _refuse_if_mostly((np.asarray(photo.image) == MID_GREY).all(-1))


def _is_cut_short(path: Path) -> bool:
    with path.open("rb") as file:
        size = file.seek(0, 2)
        file.seek(max(0, size - UNWRITTEN_TAIL))
        ends_in_zeros = not any(file.read())
        return ends_in_zeros or any(kind == b"mdat" and end > size for kind, _, end in top_level_boxes(file))


def without_missing_tiles(path: Path, photo: Photo) -> Photo:
    """libheif reports no error for the tiles that a HEIC lacks, and paints them green. Here they become grey."""
    if not _is_cut_short(path):
        return photo
    colours = np.array(photo.image)
    red, green, blue = np.moveaxis(colours, -1, 0)
    missing = (red == 0) & (blue == 0) & (green > DARKEST_FILLER_GREEN)
    _refuse_if_mostly(missing)
    colours[missing] = MID_GREY
    return replace(photo, image=Image.fromarray(colours))
