"""The search index on disk. All of it can be rebuilt from the record.

A shard covers a fixed range of photo ids, so new photos rewrite only the last one.
"""

import io
import logging
import re
import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from nscl_nl.atomic import write_whole
from nscl_nl.batch import Batch
from nscl_nl.concept_file import ConceptFile
from nscl_nl.index.store import Store
from nscl_nl.index.summaries import Columns, Summaries
from nscl_nl.index.vectors import Vectors
from nscl_nl.scene import Scene

log = logging.getLogger(__name__)

FOLDER = "derived"
VERSION = 3  # raise when the columns, or the code that scores them, change
SHARD = 65_536
CHUNK = 1024  # scenes scored at once


@dataclass(frozen=True)
class Shard:
    """Never changed once built, since another thread may be searching it."""

    photos: Summaries
    vectors: Vectors

    @property
    def last(self) -> int:
        return int(self.photos.ids[-1])


def _checksum(record: np.ndarray) -> int:
    return zlib.crc32(record.view(np.uint8)[record["checksum"].nbytes :])


def _own_shards(library: Path) -> list[Path]:
    """The files that are named as shards are. The library's folder may hold a `derived` of the user's own."""
    files = library.glob(f"{FOLDER}/*/*.npy")
    return [file for file in files if re.fullmatch(r"[0-9a-f]{16}\.v\d+/\d+", f"{file.parent.name}/{file.stem}")]


def drop_shards(library: Path, ids: Sequence[int]) -> None:
    """Delete every file that holds anything of these photos."""
    numbers = {photo // SHARD for photo in ids}
    for file in _own_shards(library):
        if int(file.stem) in numbers:
            file.unlink()


class Derived:
    def __init__(self, store: Store, concepts: ConceptFile) -> None:
        self.store, self.concepts, self.labels = store, concepts, store.labels()
        self.columns = Columns(concepts.model.for_search, concepts.stored_nouns, self.labels)
        self._folder = store.path.parent / FOLDER / f"{concepts.search_fingerprint}.v{VERSION}"
        self._shards: dict[int, Shard | None] = {}
        self._lock = threading.Lock()

    def batches(self, ids: Sequence[int]) -> Iterator[tuple[list[int], Batch]]:
        """The photos of `ids` that still exist, and their scenes, a chunk at a time."""
        for start in range(0, len(ids), CHUNK):
            if packed := self.store.scenes(ids[start : start + CHUNK]):
                yield list(packed), Batch([Scene.from_bytes(scene) for scene in packed.values()], self.labels)

    def _read(self, number: int) -> Shard | None:
        """A missing, damaged or stale file counts as no file."""
        with suppress(Exception):
            record = np.load(self._folder / f"{number}.npy", mmap_mode="c")
            arrays = {name: np.asarray(record[name][0]) for name in record.dtype.names}
            is_current = self.store.key_of(int(arrays["ids"][-1])) == arrays["last_key"].tobytes()
            if is_current and arrays["checksum"] == _checksum(record):
                photos = Summaries(*(arrays[field.name] for field in fields(Summaries)))
                return Shard(photos, Vectors(self.concepts.model.space, arrays["vectors"]))
        return None

    def _write(self, number: int, shard: Shard) -> None:
        """One NumPy record, which can be mapped into memory rather than read."""
        key = np.frombuffer(self.store.key_of(shard.last) or b"", np.uint8)
        arrays = {"checksum": np.array(0), "last_key": key, "vectors": shard.vectors.packed(), **vars(shard.photos)}
        layout = np.dtype([(name, array.dtype, array.shape) for name, array in arrays.items()], align=True)
        record, packed = np.zeros(1, layout), io.BytesIO()
        record[0] = tuple(arrays.values())
        record["checksum"] = _checksum(record)
        np.save(packed, record)
        with suppress(OSError):  # on a full or read-only disk it still serves from memory
            self._folder.mkdir(parents=True, exist_ok=True)
            write_whole(self._folder / f"{number}.npy", packed.getvalue())
            for file in _own_shards(self.store.path.parent):
                if file.parent != self._folder:
                    file.unlink()

    def _extended(self, shard: Shard | None, ids: list[int]) -> Shard | None:
        if len(ids) > CHUNK:
            log.info("Scoring %d photos for the search index", len(ids))
        parts = [shard.photos] if shard else []
        vectors = Vectors(self.concepts.model.space, shard.vectors.packed() if shard else None)
        for found, batch in self.batches(ids):
            parts.append(self.columns.summarise(found, batch))
            vectors.add(batch.photo_vectors.numpy())
        return Shard(Summaries.joined(parts), vectors) if parts else None

    def caught_up(self, number: int, shard: Shard | None = None) -> Shard | None:
        """One shard with all of the record's photos in its range. `shard` is what is in memory of it."""
        first, end = number * SHARD, (number + 1) * SHARD - 1
        if shard and not self.store.ids_between(shard.last + 1, end):
            return shard
        shard = max(filter(None, (shard, self._read(number))), key=lambda each: each.last, default=None)
        missing = self.store.ids_between(shard.last + 1 if shard else first, end)
        if missing and (shard := self._extended(shard, missing)):
            self._write(number, shard)
        return shard

    def _numbers(self, since: int = 0) -> range:
        return range(since // SHARD, self.store.last_id() // SHARD + 1)

    def update(self, since: int) -> None:
        """Write the shards of the photos from `since` on, keeping none in memory."""
        with self._lock:
            for number in self._numbers(since):
                self.caught_up(number, self._shards.get(number))

    def shards(self) -> list[Shard]:
        with self._lock:
            self._shards = {number: self.caught_up(number, self._shards.get(number)) for number in self._numbers()}
            return list(filter(None, self._shards.values()))
