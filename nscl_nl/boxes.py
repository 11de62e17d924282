"""Box geometry. A box is `[x1, y1, x2, y2]` in fractions of the upright photo's width and height."""

import torch
from torch import Tensor

EPSILON = 1e-6


def sizes(boxes: Tensor) -> Tensor:
    """[..., 2]: width and height."""
    return (boxes[..., 2:] - boxes[..., :2]).clamp(min=1e-3)


def centres(boxes: Tensor) -> Tensor:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def areas(boxes: Tensor) -> Tensor:
    return sizes(boxes).prod(-1)


def gaps(first: Tensor, second: Tensor) -> Tensor:
    """[..., 2]: the empty space between two boxes along each axis, negative where they overlap."""
    return torch.maximum(first[..., :2], second[..., :2]) - torch.minimum(first[..., 2:], second[..., 2:])


def intersections(first: Tensor, second: Tensor) -> Tensor:
    return (-gaps(first, second)).clamp(min=0).prod(-1)


def ious(first: Tensor, second: Tensor) -> Tensor:
    shared = intersections(first, second)
    return shared / (areas(first) + areas(second) - shared + EPSILON)


def shares_inside(first: Tensor, second: Tensor) -> Tensor:
    """How much of `first` lies inside `second`, from 0 to 1."""
    return intersections(first, second) / areas(first)


def pairwise_ious(first: Tensor, second: Tensor) -> Tensor:
    """[N, 4] and [M, 4] to [N, M]."""
    return ious(first[..., :, None, :], second[..., None, :, :])
