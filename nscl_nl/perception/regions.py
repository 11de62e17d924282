"""Which patches of the encoder's grid make up each region. A grid's shape is its rows and columns."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from nscl_nl.scene import unit

SEGMENTS = 24  # On the training photos, 12 find nouns 3 points of mAP worse, and 48 no better.
NEARNESS = 1.0  # The weight of distance in the frame against unlikeness, so that a segment stays in one place.
STRAY_SHARE = (
    0.1  # A segment's box leaves out this share of its patches on each side, since a few stray ones join most.
)
EPSILON = 1e-12  # An empty box then stands for the whole photo.


def _covered(starts: np.ndarray, ends: np.ndarray, cells: int) -> np.ndarray:
    """[N, cells]: how much of each equal cell along one axis lies between a start and an end."""
    edges = np.linspace(0, 1, cells + 1, dtype=np.float32)
    return (np.minimum(ends[:, None], edges[1:]) - np.maximum(starts[:, None], edges[:-1])).clip(0)


def box_weights(boxes_xyxy: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """[N, patches], rows summing to 1: how much of each patch each box covers."""
    (rows, columns), (x1, y1, x2, y2) = shape, boxes_xyxy.T
    weights = (_covered(y1, y2, rows)[:, :, None] * _covered(x1, x2, columns)[:, None, :]).reshape(-1, rows * columns)
    return (weights + EPSILON) / (weights + EPSILON).sum(1, keepdims=True)


def segments(patches: np.ndarray, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Group alike, nearby patches, which places what the detector has no class for: a hat, a tree, the sky.

    Returns boxes [S, 4] and patch weights [S, patches].
    """
    cell = 1 / np.array(shape[::-1], np.float32)  # A patch's width and height.
    rows, columns = np.divmod(np.arange(len(patches)), shape[1])
    centres = (np.stack([columns, rows], 1).astype(np.float32) + 0.5) * cell
    points = np.concatenate([unit(patches - patches.mean(0) + EPSILON), NEARNESS * centres], 1)
    lengths = np.square(points).sum(1)
    distances = np.sqrt((lengths[:, None] + lengths - 2 * points @ points.T).clip(0))
    labels = fcluster(linkage(squareform(distances, checks=False), "ward"), SEGMENTS, "maxclust")
    members = labels == np.unique(labels)[:, None]
    spans = [np.quantile(centres[each], [STRAY_SHARE, 1 - STRAY_SHARE], axis=0, method="nearest") for each in members]
    boxes = np.stack(spans).reshape(-1, 4) + np.concatenate([-cell, cell]) / 2
    return boxes.clip(0, 1), (members / members.sum(1, keepdims=True)).astype(np.float32)
