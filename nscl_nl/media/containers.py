"""The ISO base media file format, in which HEIC, AVIF and JPEG XL files keep their parts."""

from collections.abc import Iterator
from typing import BinaryIO

LONG_LENGTH, TO_THE_END = 1, 0  # the two lengths in a box's header that stand for something else


def top_level_boxes(file: BinaryIO) -> Iterator[tuple[bytes, int, int]]:
    """Each box's type, where its content starts, and where it claims to end, which may be past the file's end."""
    start, size = 0, file.seek(0, 2)
    while start + 8 <= size:
        file.seek(start)
        length, kind = int.from_bytes(file.read(4)), file.read(4)
        if length == LONG_LENGTH:
            length = int.from_bytes(file.read(8))
        elif length == TO_THE_END:
            length = size - start
        yield kind, file.tell(), start + length
        start += max(length, 8)
