"""Which patches of the encoder's grid make up each region."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

SEGMENTS = 12
NEARNESS = 2.0  # the weight of distance in the frame against unlikeness, so that a segment stays in one place


def box_weights(boxes_xyxy: np.ndarray, side: int) -> np.ndarray:
    """[N, side * side], rows summing to 1: how much of each patch each box covers."""
    edges = np.linspace(0, 1, side + 1, dtype=np.float32)
    across, down = (
        (np.minimum(boxes_xyxy[:, [k + 2]], edges[1:]) - np.maximum(boxes_xyxy[:, [k]], edges[:-1])).clip(0)
        for k in (0, 1)
    )
    weights = (down[:, :, None] * across[:, None, :]).reshape(-1, side * side) + 1e-12
    return weights / weights.sum(1, keepdims=True)


def segments(patches: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    """Group alike, nearby patches, which places what the detector has no class for: a hat, a tree, the sky.

    Returns boxes [S, 4] and patch weights [S, side * side].
    """
    rows, columns = np.divmod(np.arange(side * side), side)
    places = (np.stack([columns, rows], 1).astype(np.float32) + 0.5) / side
    looks = patches - patches.mean(0)
    looks /= np.linalg.norm(looks, axis=1, keepdims=True) + 1e-6
    squared = 2 - 2 * looks @ looks.T + NEARNESS**2 * ((places[:, None] - places) ** 2).sum(-1)
    tree = linkage(squareform(np.sqrt(squared.clip(0)), checks=False), "ward")
    labels = fcluster(tree, SEGMENTS, "maxclust")
    members = labels == np.unique(labels)[:, None]
    # The box leaves out a tenth of the patches on each side, since a few stray ones join most segments.
    spans = [np.quantile(places[member], [0.1, 0.9], axis=0, method="nearest").ravel() for member in members]
    boxes = np.stack(spans) + np.array([-0.5, -0.5, 0.5, 0.5], np.float32) / side
    return boxes.clip(0, 1), (members / members.sum(1, keepdims=True)).astype(np.float32)
