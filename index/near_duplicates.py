"""Groups of photos that are nearly the same picture: resized or edited copies, and the shots of a burst."""

import math
from collections.abc import Sequence
from datetime import datetime

import faiss
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from nscl_nl.evidence.regions import Regions
from nscl_nl.index.store import Store
from nscl_nl.scene import DIMENSIONS, unit

# Cosines about the mean of ordinary photos. No two of COCO's reach the first, and one pair in 15,000 the second, which
# is therefore enough only for photos that were taken together.
SAME_PICTURE, SAME_SCENE = 0.92, 0.8
TOGETHER = np.timedelta64(60, "s")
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


def group_numbers(vectors: np.ndarray, taken: Sequence[datetime | None]) -> np.ndarray:
    """[len(vectors)]. Rows share a number if a chain of near-duplicates joins them."""
    times = np.array(taken, "datetime64[s]")
    pairs = [np.zeros((2, 0), np.int64)]
    for rows in _clusters(vectors):
        members = vectors[rows].astype(np.float32)
        for start in range(0, len(rows), AT_ONCE):
            cosines = members[start : start + AT_ONCE] @ members[start:].T
            alike = (cosines >= SAME_SCENE).nonzero()
            first, second = rows[start + np.stack(alike)]
            is_near = (cosines[alike] >= SAME_PICTURE) | (abs(times[first] - times[second]) <= TOGETHER)
            pairs.append(np.stack([first[is_near], second[is_near]]))
    first, second = np.concatenate(pairs, axis=1)
    links = coo_array((np.ones(len(first), bool), (first, second)), shape=(len(vectors), len(vectors)))
    return connected_components(links, directed=False)[1]
