"""The FAISS indexes: per-photo concept scores, and whole-photo vectors. All of it can be rebuilt from the record.

A shard covers a fixed range of photo ids, so new photos rewrite only the last one.
"""

import io
import logging
import shutil
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, takewhile
from typing import Any

import faiss
import numpy as np
import torch

from nscl_nl.batch import Batch
from nscl_nl.concepts.file import ConceptFile
from nscl_nl.executor import Execution
from nscl_nl.index.bounds import Bound, Columns
from nscl_nl.index.store import Store
from nscl_nl.perception.cache import write_whole
from nscl_nl.scene import Scene

log = logging.getLogger(__name__)

FOLDER = "derived"
VERSION = 1  # raise when the columns, or the code that scores them, change
SHARD = 16_384
CHUNK = 1024  # scenes scored at once
UNLISTED = 256  # a search runs this many new photos in full rather than wait for them to be added
REACH = 0.25  # no number of a photo's vector lies much further than this from its mean
ROUND_UP = 1 - 2**-10  # half precision must never make a bound too low


@dataclass(frozen=True)
class Shard:
    ids: np.ndarray
    scores: Any
    vectors: Any


def _with_rows(index: Any | None, rows: np.ndarray, limits: np.ndarray | None = None) -> Any:
    """A new index, never a change to one that another thread may be searching.

    It holds half precision; or, given each dimension's `limits` [2, D], one byte a number.
    """
    if index:
        index = faiss.clone_index(index)
    else:
        kind = faiss.ScalarQuantizer.QT_fp16 if limits is None else faiss.ScalarQuantizer.QT_8bit
        index = faiss.IndexScalarQuantizer(rows.shape[1], kind, faiss.METRIC_INNER_PRODUCT)
        index.train(rows if limits is None else limits)
    index.add(rows)
    return index


class Derived:
    def __init__(self, store: Store, concepts: ConceptFile) -> None:
        self.store, self.concepts, self.labels = store, concepts, store.labels()
        self.columns = Columns(concepts.header, self.labels)
        self._folder = store.path.parent / FOLDER / f"{concepts.fingerprint}.v{VERSION}"
        self._shards: dict[int, Shard] = {}
        self._lock = threading.Lock()

    def batch(self, ids: Sequence[int]) -> tuple[list[int], Batch | None]:
        """The photos of `ids` that still exist, in rising order, and their scenes."""
        packed = self.store.scenes(ids)
        return list(packed), Batch(
            [Scene.from_bytes(scene) for scene in packed.values()], self.labels
        ) if packed else None

    def _read(self, number: int) -> Shard | None:
        """A missing, damaged or stale file counts as no file. The archive's checksums find damage."""
        with suppress(Exception), np.load(self._folder / f"{number}.npz") as arrays:
            if self.store.key_of(int(arrays["ids"][-1])) == arrays["last_key"].tobytes():
                return Shard(arrays["ids"], *(faiss.deserialize_index(arrays[name]) for name in ("scores", "vectors")))
        return None

    def _write(self, number: int, shard: Shard) -> None:
        packed, key = io.BytesIO(), np.frombuffer(self.store.key_of(int(shard.ids[-1])) or b"", np.uint8)
        scores, vectors = map(faiss.serialize_index, (shard.scores, shard.vectors))
        np.savez(packed, ids=shard.ids, last_key=key, scores=scores, vectors=vectors)
        with suppress(OSError):  # on a full or read-only disk it still serves from memory
            self._folder.mkdir(parents=True, exist_ok=True)
            write_whole(self._folder / f"{number}.npz", packed.getvalue())
            for other in set(self._folder.parent.iterdir()) - {self._folder}:
                shutil.rmtree(other)

    @torch.no_grad()
    def _extended(self, shard: Shard | None, ids: list[int]) -> Shard | None:
        if len(ids) > CHUNK:
            log.info("Scoring %d photos for the search index", len(ids))
        model = self.concepts.model.for_search
        model.prepare(self.columns.nouns)
        limits = self.concepts.model.space.means[1].numpy() + np.array([[-REACH], [REACH]], np.float32)
        for start in range(0, len(ids), CHUNK):
            found, batch = self.batch(ids[start : start + CHUNK])
            if batch:
                run = Execution(model, batch)
                scores = torch.stack([run(truth) for truth in self.columns.truths], 1).numpy() * np.float32(ROUND_UP)
                shard = Shard(
                    np.concatenate([shard.ids, found]) if shard else np.array(found),
                    _with_rows(shard and shard.scores, scores),
                    _with_rows(shard and shard.vectors, batch.photo_vectors.numpy(), limits),
                )
        return shard

    def update(self, slack: int = 0, since: int = 0) -> tuple[list[Shard], list[int]]:
        """Catch up with the record from photo `since` on. Returns the shards, and up to `slack` photos not in them."""
        with self._lock:
            last, unlisted = self.store.last_id(), []
            for number in takewhile(lambda k: k * SHARD <= last, count(since // SHARD)):
                shard, end = self._shards.get(number), min(last, (number + 1) * SHARD - 1)
                if not shard or shard.ids[-1] < end:
                    shard = max(filter(None, (shard, self._read(number))), key=lambda s: s.ids[-1], default=None)
                missing = self.store.ids_between(int(shard.ids[-1]) + 1 if shard else number * SHARD, end)
                if end == last and len(missing) <= slack:
                    unlisted = missing
                elif missing and (shard := self._extended(shard, missing)):
                    self._write(number, shard)
                if shard:
                    self._shards[number] = shard
            return list(self._shards.values()), unlisted

    def weights(self, bound: Bound) -> np.ndarray:
        rows = np.zeros((len(bound), len(self.columns.truths)), np.float32)
        for row, columns in zip(rows, bound, strict=True):
            row[list(columns)] = list(columns.values())
        return rows


def nearest(
    shards: list[Shard], index: str, queries: np.ndarray, limit: int, allowed: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The `limit` photos with the largest inner product with any of `queries`, best first, and those products."""
    found, products = [np.zeros(0, np.int64)], [np.zeros(0, np.float32)]
    for shard in shards:
        options = None
        if allowed is not None:
            bits = np.packbits(np.isin(shard.ids, allowed, kind="table"), bitorder="little")
            selector = faiss.IDSelectorBitmap(bits)
            options = faiss.SearchParameters(sel=selector)
        values, rows = getattr(shard, index).search(queries, min(limit, len(shard.ids)), params=options)
        found.append(shard.ids[rows[rows >= 0]])
        products.append(values[rows >= 0])
    ids, values = np.concatenate(found), np.concatenate(products)
    order = np.argsort(-values, kind="stable")
    order = order[np.sort(np.unique(ids[order], return_index=True)[1])][:limit]
    return ids[order], values[order]
