"""Small pictures of the photos. Each is made when first wanted and then kept, so it outlasts an unplugged drive."""

import io
import math
import os
import re
from contextlib import suppress
from pathlib import Path

from nscl_nl.atomic import write_whole
from nscl_nl.index import shard_files
from nscl_nl.index.store import Store

FOLDER = Path(shard_files.FOLDER, ".thumbnails")  # hidden, or a scan of a folder around the library would index them
PIXELS = 160_000  # sharp in a grid on a dense screen, yet within the quickest decode of a 12-megapixel JPEG
LONGEST_SIDE = 2000  # in pixels, for a panorama
QUALITY, EFFORT = 70, 2  # WebP's; more effort saves a tenth of the bytes for twice the time
_OWN_NAME = re.compile(r"[0-9a-f]{64}\.webp")


def file_for(store: Store, key: bytes) -> Path:
    return store.folder / FOLDER / key[:1].hex() / f"{key.hex()}.webp"


def made_from(picture: Path) -> bytes:
    """A WebP of a photo or frame, in its own shape."""
    from PIL import Image

    from nscl_nl.media.photo import open_photo

    image = open_photo(picture, PIXELS).image
    side = min(max(image.size) * math.sqrt(PIXELS / (image.width * image.height)), LONGEST_SIDE)
    image.thumbnail((side, side), Image.Resampling.HAMMING)
    image.save(packed := io.BytesIO(), "WEBP", quality=QUALITY, method=EFFORT)
    return packed.getvalue()


def keep(store: Store, key: bytes, thumbnail: bytes) -> None:
    file = file_for(store, key)
    with suppress(OSError):  # On a full or read-only disk it is made again each time.
        file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(file, thumbnail)
        if not store.photo_with(key):  # It was forgotten meanwhile.
            file.unlink()


def _own_files(store: Store) -> list[os.DirEntry[str]]:
    entries = (entry for folder in (store.folder / FOLDER).glob("??/") for entry in os.scandir(folder))
    return [entry for entry in entries if _OWN_NAME.fullmatch(entry.name)]


def total_bytes(store: Store) -> int:
    with suppress(OSError):
        return sum(entry.stat().st_size for entry in _own_files(store))
    return 0


def drop_forgotten(store: Store) -> None:
    for file in map(Path, _own_files(store)):
        if not store.photo_with(bytes.fromhex(file.stem)):
            file.unlink(missing_ok=True)
