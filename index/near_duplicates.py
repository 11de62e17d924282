"""Groups of photos that are nearly the same picture: resized or edited copies, and the shots of a burst."""

import io
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache

import faiss
import numpy as np
from PIL import Image
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from nscl_nl.errors import UserError
from nscl_nl.evidence.regions import Regions
from nscl_nl.index.entries import Entry
from nscl_nl.index.store import Store
from nscl_nl.scene import DIMENSIONS, unit

# Cosines about the mean of ordinary photos. No two of COCO's reach the first, and one pair in 15,000 the second, which
# is therefore enough only for photos that were taken together.
SAME_PICTURE, SAME_SCENE = 0.92, 0.8
TOGETHER = np.timedelta64(60, "s")
# A small, compressed copy can fall nearly to this cosine. It is told by its thumbnail, which a photo's nearest
# neighbours of the same shape are compared with.
WORTH_A_LOOK, NEIGHBOURS_LOOKED_AT, SAME_SHAPE = 0.7, 3, 0.02
PATTERN_SIDE, SAME_PATTERN = 48, 0.98  # in pixels, and a correlation
ALL_PAIRS_UP_TO = 5000  # photos; more are clustered, and each is compared only within its nearest clusters
CLUSTERS_TRIED = 2
TRAINED_ON, TRAINING_ROUNDS = 40, 5  # photos for each cluster, and steps of k-means; rough clusters are enough
AT_ONCE = 1024  # photos read or compared, which keeps memory flat


def photo_vectors(store: Store, ids: Sequence[int], mean: np.ndarray) -> np.ndarray:
    """[len(ids), D] unit vectors about the mean, in half precision. That of a damaged photo is zero."""
    vectors, regions = np.zeros((len(ids), DIMENSIONS), np.float16), Regions()
    for start in range(0, len(ids), AT_ONCE):
        some = ids[start : start + AT_ONCE]
        layers = store.layer_of_each(regions.name, some)
        for row, photo in enumerate(some, start):
            try:
                vectors[row] = unit(regions.unpack(layers[photo]).photo_vector - mean)
            except (KeyError, ValueError):
                continue
    return vectors


def _clusters(vectors: np.ndarray) -> list[np.ndarray]:
    """The rows in each of some overlapping clusters."""
    if len(vectors) <= ALL_PAIRS_UP_TO:
        return [np.arange(len(vectors))]
    count = math.isqrt(len(vectors))
    means = faiss.Kmeans(DIMENSIONS, count, niter=TRAINING_ROUNDS, spherical=True, min_points_per_centroid=1)
    means.train(vectors[:: max(1, count // TRAINED_ON)].astype(np.float32))
    lots = (vectors[start : start + AT_ONCE].astype(np.float32) for start in range(0, len(vectors), AT_ONCE))
    nearest = np.concatenate([means.index.search(lot, CLUSTERS_TRIED)[1] for lot in lots])
    return [(nearest == cluster).any(1).nonzero()[0] for cluster in range(count)]


def _alike_pairs(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows of each pair that is worth a look, once each way round, with their cosine."""
    found = []
    for rows in _clusters(vectors):
        members = vectors[rows].astype(np.float32)
        for start in range(0, len(rows), AT_ONCE):
            cosines = members[start : start + AT_ONCE] @ members.T
            first, second = (cosines >= WORTH_A_LOOK).nonzero()
            found.append((rows[start + first], rows[second], cosines[first, second]))
    first, second, cosines = map(np.concatenate, zip(*found, strict=True))
    _, once = np.unique(first * len(vectors) + second, return_index=True)
    once = once[first[once] != second[once]]
    return first[once], second[once], cosines[once]


def _among_nearest(first: np.ndarray, cosines: np.ndarray) -> np.ndarray:
    """Which pairs hold one of their first photo's nearest neighbours."""
    order = np.lexsort((-cosines, first))
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order)) - first[order].searchsorted(first[order])
    return ranks < NEIGHBOURS_LOOKED_AT


def _may_be_copies(first: Entry, second: Entry) -> bool:
    """Two dated photos of one size are two shots from one camera, which spares most pairs a look at their pixels."""
    shapes = (entry.size[0] / entry.size[1] for entry in (first, second))
    is_two_shots = first.size == second.size and first.taken and second.taken
    return math.isclose(*shapes, rel_tol=SAME_SHAPE) and not is_two_shots


def _pattern(thumbnail: bytes) -> np.ndarray:
    """A unit vector of a picture's light and dark, which resizing and compression leave as it was."""
    small = Image.open(io.BytesIO(thumbnail)).convert("L").resize((PATTERN_SIDE, PATTERN_SIDE), Image.Resampling.BOX)
    greys = np.asarray(small, np.float32).ravel()
    return (greys - greys.mean()) / max(np.linalg.norm(greys - greys.mean()), 1)


def group_numbers(vectors: np.ndarray, entries: Sequence[Entry], thumbnail: Callable[[int], bytes]) -> np.ndarray:
    """[len(vectors)]. Rows share a number if a chain of near-duplicates joins them."""
    first, second, cosines = _alike_pairs(vectors)
    times = np.array([entry.taken for entry in entries], "datetime64[s]")
    is_near = (cosines >= SAME_PICTURE) | ((cosines >= SAME_SCENE) & (abs(times[first] - times[second]) <= TOGETHER))
    pattern = lru_cache(AT_ONCE)(lambda photo: _pattern(thumbnail(photo)))
    for pair in (~is_near & _among_nearest(first, cosines)).nonzero()[0]:
        one, other = entries[first[pair]], entries[second[pair]]
        with suppress(UserError, OSError):  # It is offline, and has no thumbnail.
            is_near[pair] = _may_be_copies(one, other) and pattern(one.id) @ pattern(other.id) >= SAME_PATTERN
    links = coo_array((is_near[is_near], (first[is_near], second[is_near])), shape=(len(vectors), len(vectors)))
    return connected_components(links, directed=False)[1]
