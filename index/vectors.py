"""Whole-photo vectors in FAISS, at four bits a number, which it scans several times as fast as floats."""

import threading
from functools import cache, cached_property
from itertools import count
from typing import Any

import faiss
import numpy as np

from nscl_nl.concepts.space import Space
from nscl_nl.scene import DIMENSIONS, STEP

REST = 0.015  # the standard deviation of a number, beyond what the principal axes explain
GPU_LONGEST_LIST = 2048
GPU_AFTER = 3  # searches, so that a process that makes only one does not wait for the copy
_one_gpu_search = threading.Lock()  # FAISS's GPU indexes are not thread-safe


def _empty(space: Space) -> Any:
    """The 16 levels of each number are set from the spread of ordinary photos, so a library needs no training.

    There is one inverted list, since only the inverted kind of fast scan takes a filter.
    """
    index = faiss.index_factory(DIMENSIONS, f"IVF1,PQ{DIMENSIONS}x4fs", faiss.METRIC_INNER_PRODUCT)
    index.quantizer.add(np.zeros((1, DIMENSIONS), np.float32))
    spread = np.hypot(space.axes[1].norm(dim=1).numpy(), REST)
    faiss.copy_array_to_vector(np.outer(spread, STEP * (np.arange(16) - 7.5)).astype("f").ravel(), index.pq.centroids)
    index.is_trained = True
    return index


class Vectors:
    """Each row is a photo's vector less the mean of ordinary photos."""

    def __init__(self, space: Space, packed: np.ndarray | None = None) -> None:
        self._space, self._packed, self._searches = space, packed, count()

    @cached_property
    def _index(self) -> Any:
        return _empty(self._space) if self._packed is None else faiss.deserialize_index(self._packed)

    def add(self, vectors: np.ndarray) -> None:
        self._index.add(vectors - self._space.means[1].numpy())

    def packed(self) -> np.ndarray:
        return faiss.serialize_index(self._index)

    @cached_property
    def _on_gpu(self) -> Any:
        flat, options = faiss.IndexFlatIP(DIMENSIONS), faiss.GpuClonerOptions()
        self._index.fine_quantizer = self._index.pq  # FAISS does not restore it from a file, and would crash below
        flat.add(self._index.reconstruct_n(0, self._index.ntotal))
        options.useFloat16 = True
        return faiss.index_cpu_to_gpu(_gpu_resources(), 0, flat, options)

    def nearest(self, query: np.ndarray, limit: int, allowed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The `limit` rows of the mask `allowed` with the largest inner products, and those products."""
        limit = min(limit, int(allowed.sum()))
        if not limit:
            return np.zeros(0, np.int64), np.zeros(0, np.float32)
        if next(self._searches) >= GPU_AFTER and limit <= GPU_LONGEST_LIST and faiss.get_num_gpus():
            # A GPU index ignores filters, so it answers only when its longest list holds enough allowed rows.
            with _one_gpu_search:
                (values,), (rows,) = self._on_gpu.search(query[None], min(GPU_LONGEST_LIST, len(allowed)))
            if len(kept := allowed[rows].nonzero()[0][:limit]) == limit:
                return rows[kept], values[kept]
        bits = np.packbits(allowed, bitorder="little")
        selector = faiss.IDSelectorBitmap(bits)
        (values,), (rows,) = self._index.search(query[None], limit, params=faiss.SearchParametersIVF(sel=selector))
        return rows[rows >= 0], values[rows >= 0]


@cache
def _gpu_resources() -> Any:
    """Shared, since each reserves scratch memory."""
    return faiss.StandardGpuResources()
