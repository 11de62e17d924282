"""What boxes alone say: places in the frame, and each preposition's starting meaning. All results are logits."""

from collections.abc import Callable
from functools import cached_property

import torch
from torch import Tensor

from nscl_nl import boxes
from nscl_nl.logspace import log_of, logit

MARGIN = 0.06  # of the frame: two centres closer than this are level, and neither is left of or above the other
SOFTNESS = 0.023
FEATURES = 16

PLACES: dict[str, Callable[[Tensor], Tensor]] = {
    "on the left": lambda box: (0.45 - boxes.centres(box)[:, 0]) / 0.03,
    "on the right": lambda box: (boxes.centres(box)[:, 0] - 0.55) / 0.03,
    "at the top": lambda box: (0.42 - boxes.centres(box)[:, 1]) / 0.03,
    "at the bottom": lambda box: (boxes.centres(box)[:, 1] - 0.58) / 0.03,
    "in the middle": lambda box: (0.2 - (boxes.centres(box) - 0.5).norm(dim=1)) / 0.03,
    "in the foreground": lambda box: 2 * (boxes.areas(box) / 0.06).log() + 6 * (box[:, 3] - 0.7),
    "in the background": lambda box: -2 * (boxes.areas(box) / 0.06).log() - 6 * (box[:, 3] - 0.7),
}


class Pairs:
    """Subject and object boxes, [P, 4] each."""

    def __init__(self, subject: Tensor, other: Tensor) -> None:
        self.subject, self.other = subject, other
        self.right, self.down = (boxes.centres(subject) - boxes.centres(other)).unbind(1)
        self.gaps = boxes.gaps(subject, other)
        self.distance = self.gaps.clamp(min=0).norm(dim=1)
        self.inside, self.covers = boxes.shares_inside(subject, other), boxes.shares_inside(other, subject)
        self.larger = (boxes.areas(subject) / boxes.areas(other)).log()
        self.nearer = subject[:, 3] - other[:, 3]  # on level ground, nearer things stand lower in the frame

    @property
    def taller(self) -> Tensor:
        return (boxes.sizes(self.subject) / boxes.sizes(self.other))[:, 1].log()

    @cached_property
    def touching(self) -> Tensor:
        return (0.02 - self.gaps.amax(1)) / 0.012

    @cached_property
    def stacked(self) -> Tensor:
        return -self.gaps[:, 0] / 0.02

    def within(self, reach: float) -> Tensor:
        """No further apart than `reach`, for boxes of middling size; small things must be closer."""
        size = (boxes.areas(self.subject).sqrt() + boxes.areas(self.other).sqrt()) / 2
        return 4 * (1 - self.distance / (reach * (0.4 + 2 * size)))

    @property
    def distinct(self) -> Tensor:
        """Two boxes that nearly coincide are one thing seen twice."""
        return (0.85 - boxes.ious(self.subject, self.other)) / 0.02

    def features(self) -> Tensor:
        """[P, FEATURES], the same for a photo and its mirror image."""
        (width, height), spans = boxes.sizes(self.subject).unbind(1), boxes.sizes(self.other)
        columns = (
            *(3 * self.right.abs(), 3 * self.down, 3 * self.nearer, 3 * (self.subject[:, 1] - self.other[:, 1])),
            *((self.right.abs() / width).tanh(), (self.down / height).tanh(), (self.down / spans[:, 1]).tanh()),
            *((10 * self.distance).tanh(), self.inside, self.covers, self.larger / 3),
            *(boxes.areas(self.subject).log() / 3 + 1, boxes.areas(self.other).log() / 3 + 1),
            *((height / width).log(), (spans[:, 1] / spans[:, 0]).log(), (-self.gaps[:, 0] / width).tanh()),
        )
        return torch.stack(columns, 1)


def _beyond(offset: Tensor) -> Tensor:
    return (offset - MARGIN) / SOFTNESS


def _exceeds(log_ratio: Tensor) -> Tensor:
    """Of two lengths. Within a twentieth they are level."""
    return (log_ratio - 0.05) / SOFTNESS


def _all(*logits: Tensor) -> Tensor:
    return torch.stack(logits).amin(0)


def _or_else(logits: Tensor, floor: float) -> Tensor:
    """A condition whose failure leaves `floor` of the probability."""
    return logit(log_of(floor + (0.999 - floor) * logits.sigmoid()))


def _near_edge(pairs: Pairs) -> Tensor:
    outward = (torch.stack([pairs.right, pairs.down], 1).abs() / boxes.sizes(pairs.other)).amax(1)
    return _all(pairs.within(0.1), (outward - 0.22) / 0.05)


# These mean what they say of boxes, and are not trained. Left, right and size are as the viewer sees them.
EXACT: dict[str, Callable[[Pairs], Tensor]] = {
    "left of": lambda pairs: _beyond(-pairs.right),
    "right of": lambda pairs: _beyond(pairs.right),
    "above": lambda pairs: _beyond(-pairs.down),
    "below": lambda pairs: _beyond(pairs.down),
    "far from": lambda pairs: (pairs.distance - 0.2) / 0.04,
    "larger than": lambda pairs: _exceeds(pairs.larger / 2),
    "smaller than": lambda pairs: _exceeds(-pairs.larger / 2),
    "taller than": lambda pairs: _exceeds(pairs.taller),
    "shorter than": lambda pairs: _exceeds(-pairs.taller),
    "nearer than": lambda pairs: _beyond(pairs.nearer + MARGIN / 2),
    "farther than": lambda pairs: _beyond(MARGIN / 2 - pairs.nearer),
    "and": lambda pairs: torch.full_like(pairs.right, 12),
    "with": lambda pairs: _or_else(pairs.within(0.15), 0.85),  # anywhere in the photo, but close by is better
}

# Training starts from these, and learns a correction for each preposition and verb.
STARTS: dict[str, Callable[[Pairs], Tensor]] = {
    "": lambda pairs: pairs.within(0.1),
    "on": lambda pairs: _all(pairs.touching, (0.1 - pairs.nearer) / 0.04, (0.12 - pairs.down) / 0.04),
    "under": lambda pairs: _all(_beyond(pairs.down + 0.045), _or_else(pairs.stacked, 0.3)),
    "in": lambda pairs: _all((pairs.inside - 0.4) / 0.12, 2.5 - 2 * pairs.larger),
    "next to": lambda pairs: _all(pairs.within(0.15), _or_else((0.95 - pairs.inside) / 0.05, 0.55)),
    "near": lambda pairs: pairs.within(0.25),
    "in front of": lambda pairs: _all(pairs.within(0.2), (pairs.nearer + 0.01) / 0.03),
    "behind": lambda pairs: _all(pairs.within(0.2), (0.01 - pairs.nearer) / 0.03),
    "at edge of": _near_edge,
    "around": lambda pairs: pairs.within(0.15),
    "between": lambda pairs: pairs.within(0.25),
    "facing": lambda pairs: pairs.within(0.4),
    "part of": lambda pairs: _all((pairs.inside - 0.6) / 0.1, -2 * pairs.larger),
    "through": lambda pairs: pairs.within(0.15),
    "for": lambda pairs: pairs.within(0.5),
    "of": lambda pairs: pairs.within(0.1),
}
