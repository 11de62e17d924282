"""The search index, for the photos that one detector saw last. All of it can be rebuilt from the record.

A shard covers a fixed range of photo ids, so new photos rewrite only the last one. A photo whose layers change gets a
new row, and its old one is marked out of date.
"""

import hashlib
import io
import json
import logging
import math
import os
import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from nscl_nl.atomic import write_whole
from nscl_nl.batch import Batch
from nscl_nl.concept_file import ConceptFile
from nscl_nl.evidence import sources
from nscl_nl.index import shard_files
from nscl_nl.index.store import Store, Version
from nscl_nl.index.summaries import Columns, Summaries
from nscl_nl.index.vectors import Vectors

log = logging.getLogger(__name__)

CHUNK = 1024  # scenes scored at once,
USUAL_CLASSES = 100  # and fewer in proportion when summarising more classes than this, to keep memory flat


@dataclass(frozen=True)
class Shard:
    """Never changed once built, since another thread may be searching it."""

    photos: Summaries
    vectors: Vectors
    is_current: np.ndarray  # [n]: false for a row that a later one has replaced
    revision: int  # of the newest change that it holds,
    newest: int  # which was to this photo


def _checksum(record: np.ndarray) -> int:
    return zlib.crc32(record.view(np.uint8)[record["checksum"].nbytes :])


class Derived:
    """`detector` defaults to the library's."""

    def __init__(self, store: Store, concepts: ConceptFile, detector: Version | None = None) -> None:
        detector = detector or store.detector()
        assert detector and detector.profile
        self.store, self.concepts, self.detector, self.labels = store, concepts, detector, detector.profile.labels
        self.columns = Columns(concepts.model.for_search, concepts.stored_nouns, self.labels)
        decisive = [concepts.search_fingerprint, detector.version, detector.profile.to_json()]
        decisive += [*self.columns.nouns, *sources.in_search_index()]
        fingerprint = hashlib.sha256(json.dumps(decisive).encode()).hexdigest()[:16]
        self._folder = shard_files.index_folder(store.folder, fingerprint)
        self._shards: dict[int, Shard | None] = {}
        self._revision: int | None = None  # the record's, when the shards in memory were last brought up to date
        self._lock = threading.Lock()

    def batches(self, ids: Sequence[int], size: int = CHUNK) -> Iterator[tuple[list[int], Batch]]:
        """The photos of `ids` that are still this detector's, and their scenes, a chunk at a time."""
        for start in range(0, len(ids), size):
            if scenes := self.store.scenes(ids[start : start + size], self.detector):
                yield list(scenes), Batch(list(scenes.values()))

    def _read(self, number: int) -> Shard | None:
        """A missing or damaged file counts as no file, and so does one made from another record."""
        with suppress(Exception):
            record = np.load(self._folder / f"{number}.npy", mmap_mode="c")
            arrays = {name: np.asarray(record[name][0]) for name in record.dtype.names}
            revision, newest = int(arrays["revision"]), int(arrays["newest"])
            is_ours = self.store.key_since(newest, revision) == arrays["newest_key"].tobytes()
            if is_ours and arrays["checksum"] == _checksum(record):
                with suppress(OSError):
                    os.utime(self._folder)  # marks the index as in use
                vectors = Vectors(self.concepts.model.space, arrays["vectors"])
                return Shard(Summaries.from_arrays(arrays), vectors, arrays["is_current"], revision, newest)
        return None

    def _write(self, number: int, shard: Shard) -> None:
        """One NumPy record, which can be mapped into memory rather than read."""
        arrays = {
            "checksum": np.array(0),
            "revision": np.array(shard.revision),
            "newest": np.array(shard.newest),
            "newest_key": np.frombuffer(self.store.key_since(shard.newest, 0) or b"", np.uint8),
            "is_current": shard.is_current,
            "vectors": shard.vectors.packed(),
            **shard.photos.arrays(),
        }
        layout = np.dtype([(name, array.dtype, array.shape) for name, array in arrays.items()], align=True)
        record, packed = np.zeros(1, layout), io.BytesIO()
        record[0] = tuple(arrays.values())
        record["checksum"] = _checksum(record)
        np.save(packed, record)
        with suppress(OSError):  # on a full or read-only disk it still serves from memory
            self._folder.mkdir(parents=True, exist_ok=True)
            write_whole(self._folder / f"{number}.npy", packed.getvalue())
            shard_files.drop_unused(self.store.folder)

    def _updated(self, shard: Shard | None, changes: Sequence[tuple[int, int, str]]) -> Shard | None:
        """`changes` are as `Store.changed` gives them."""
        ids = [photo for photo, _, layout in changes if str(self.detector.id) in layout.split(",")]
        is_current = np.zeros(0, bool)
        if shard:
            is_current = shard.is_current & ~np.isin(shard.photos.ids, [photo for photo, _, _ in changes])
            if 2 * is_current.sum() < len(is_current):  # it then costs little more to leave the old rows behind
                ids, shard = sorted(ids + shard.photos.ids[is_current].tolist()), None
        if len(ids) > CHUNK:
            log.info("Scoring %d photos for the search index", len(ids))
        parts, flags = ([shard.photos], [is_current]) if shard else ([], [])
        vectors = Vectors(self.concepts.model.space, shard.vectors.packed() if shard else None)
        size = math.ceil(CHUNK * USUAL_CLASSES / max(len(self.columns.classes), USUAL_CLASSES))
        for found, batch in self.batches(ids, size):
            parts.append(self.columns.summarise(found, batch))
            flags.append(np.ones(len(found), bool))
            vectors.add(batch.photo_vectors.numpy())
        newest, revision, _ = max(changes, key=lambda change: change[1])
        return Shard(Summaries.joined(parts), vectors, np.concatenate(flags), revision, newest) if parts else None

    def caught_up(self, number: int, shard: Shard | None = None) -> Shard | None:
        """One shard with all of the record's changes in its range. `shard` is what is in memory of it."""
        first, last = number * shard_files.SHARD, (number + 1) * shard_files.SHARD - 1
        if shard and not self.store.changed(first, last, shard.revision):
            return shard
        shard = max(filter(None, (shard, self._read(number))), key=lambda each: each.revision, default=None)
        changes = self.store.changed(first, last, shard.revision if shard else 0)
        if changes and (shard := self._updated(shard, changes)):
            self._write(number, shard)
        return shard

    def _numbers(self) -> range:
        return range(self.store.last_id() // shard_files.SHARD + 1)

    def update(self, since: int = 0) -> None:
        """Write the shards that have changed after a revision, keeping none in memory."""
        with self._lock:
            for number in self._numbers():
                if self.store.changed(number * shard_files.SHARD, (number + 1) * shard_files.SHARD - 1, since):
                    self.caught_up(number, self._shards.get(number))

    def shards(self) -> list[Shard]:
        with self._lock:
            if (revision := self.store.revision()) != self._revision:
                self._shards = {number: self.caught_up(number, self._shards.get(number)) for number in self._numbers()}
                self._revision = revision
            return list(filter(None, self._shards.values()))
