"""JPEG XL. Its Pillow plugin decodes a whole image on opening it, so the size is first read from the header here."""

from pathlib import Path
from typing import BinaryIO

from PIL import Image

from nscl_nl.media.containers import top_level_boxes
from nscl_nl.media.decoding import Photo, decode, room_for

CODESTREAM, CONTAINER = b"\xff\x0a", b"\0\0\0\x0cJXL \r\n\x87\n"
SIGNATURES = (CODESTREAM, CONTAINER)
# The size header, as ISO/IEC 18181-1 lays it out: the widths of a side's field, and the coded aspect ratios.
SIDE_BITS = (9, 13, 18, 30)
ASPECT_RATIOS = {1: (1, 1), 2: (12, 10), 3: (4, 3), 4: (3, 2), 5: (16, 9), 6: (5, 4), 7: (2, 1)}
SIZE_HEADER_BYTES = 9


def _codestream_start(file: BinaryIO) -> int:
    if file.read(len(CODESTREAM)) == CODESTREAM:
        return 0
    # The codestream is whole in one box, or in parts that each begin with a four-byte number.
    skipped = {b"jxlc": 0, b"jxlp": 4}
    return next(start + skipped[kind] for kind, start, _ in top_level_boxes(file) if kind in skipped)


def stored_size(file: BinaryIO) -> tuple[int, int]:
    file.seek(_codestream_start(file) + len(CODESTREAM))
    unread = int.from_bytes(file.read(SIZE_HEADER_BYTES), "little")

    def take(bits: int) -> int:
        nonlocal unread
        unread, value = divmod(unread, 2**bits)
        return value

    in_eights = take(1)

    def side() -> int:
        return 8 * (take(5) + 1) if in_eights else take(SIDE_BITS[take(2)]) + 1

    height, ratio = side(), ASPECT_RATIOS.get(take(3))
    return height * ratio[0] // ratio[1] if ratio else side(), height


def decode_jpeg_xl(path: Path, pixels: int) -> Photo:
    from pillow_jxl.JpegXLImagePlugin import JXLImageFile

    with path.open("rb") as file:
        width, height = stored_size(file)
    with room_for(width * height):
        image: Image.Image = JXLImageFile(path)
        # The decoder turns pixels upright itself, except those of a repacked JPEG, which keeps its EXIF tag.
        return decode(image, pixels, None if image.jpeg else 1)  # type: ignore[attr-defined]
