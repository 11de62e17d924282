"""What boxes alone say: places in the frame, and each preposition's starting meaning. All results are logits.

Lengths are fractions of the frame. Each `Edge` is a soft threshold that was set by looking at training photos.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from nscl_nl import boxes
from nscl_nl.concepts.features import Features
from nscl_nl.concepts.networks import LOG_AREA_SPREAD, size_feature
from nscl_nl.logspace import log_of, logit


class Edge(NamedTuple):
    """A condition is as likely as not `at` this value, and its logit moves by 1 for each `softness` beyond."""

    at: float
    softness: float

    def above(self, values: Tensor) -> Tensor:
        return (values - self.at) / self.softness

    def below(self, values: Tensor) -> Tensor:
        return (self.at - values) / self.softness


# Of one box's centre, from the middle of the frame.
TO_A_SIDE, TO_TOP_OR_BOTTOM, CENTRAL = Edge(0.05, 0.03), Edge(0.08, 0.03), Edge(0.2, 0.03)
# A thing in the foreground is large and stands low.
PROMINENT_AREA, LOW_BOTTOM = 0.06, Edge(0.7, 1 / 6)

# Of the offset between two centres or two bottom edges. Closer than this they are level.
APART, SLIGHTLY_APART, BARELY_APART = Edge(0.06, 0.023), Edge(0.03, 0.023), Edge(0.015, 0.023)
NOT_FAR_BELOW, CENTRE_NOT_FAR_BELOW = Edge(0.1, 0.04), Edge(0.12, 0.04)  # A rider's feet may hang below the saddle.
LEVEL_OR_NEARER = Edge(-0.01, 0.03)
# Of the gap between two boxes, which is negative where they overlap.
TOUCHING, STACKED, FAR = Edge(0.02, 0.012), Edge(0, 0.02), Edge(0.2, 0.04)
CONTACT, BESIDE, AHEAD, NEAR, IN_VIEW, ANYWHERE_ABOUT = 0.1, 0.15, 0.2, 0.25, 0.4, 0.5  # Reaches, for `within`.
SMALLEST_REACH, REACH_SHARPNESS = 0.4, 4.0  # The share of a reach that holds for the tiniest things.
# Of the share of a box that lies inside another, and of their intersection over union.
PARTLY_INSIDE, MOSTLY_INSIDE, WHOLLY_INSIDE = Edge(0.4, 0.12), Edge(0.6, 0.1), Edge(0.95, 0.05)
COINCIDING = Edge(0.85, 0.02)
OFF_CENTRE = Edge(0.22, 0.05)  # In widths or heights of the object.
WITHIN_SIDES, OFF_THE_GROUND, OVER_THE_RIM = Edge(0.5, 0.04), Edge(0.02, 0.03), Edge(1.2, 0.08)  # Likewise.
# Of the log of a ratio of lengths, and of areas. What is in a thing can stick out of it, as flowers do of a vase.
LONGER = Edge(0.05, 0.023)
SAME_AREA, SMALLER, NOT_MUCH_LARGER, OVERFLOWING = Edge(0.5, 0.12), Edge(0, 0.5), Edge(1.25, 0.5), Edge(1.0, 0.25)
# What is left of a relation's probability when a side condition fails.
UNDER_UNSTACKED, NEXT_TO_INSIDE, WITH_AT_A_DISTANCE = 0.3, 0.55, 0.85
CERTAIN, NEARLY_CERTAIN = 12.0, 0.999  # As a logit, and as a probability.

OFFSET_SCALE, DISTANCE_SCALE = 3.0, 10.0  # These bring the features below to a spread near 1.
PAIR_FEATURES = Features(  # They are the same for a photo and its mirror image.
    *("sideways", "down", "bottoms", "tops", "sideways_in_widths", "down_in_heights", "down_in_object_heights"),
    *("distance", "inside", "covers", "larger", "subject_size", "object_size", "subject_aspect", "object_aspect"),
    "overlap_in_widths",
)
FEATURES = len(PAIR_FEATURES)


def _off_centre(boxes_xyxy: Tensor) -> Tensor:
    return boxes.centres(boxes_xyxy) - 0.5


def _foreground(boxes_xyxy: Tensor) -> Tensor:
    return 2 * (boxes.areas(boxes_xyxy) / PROMINENT_AREA).log() + LOW_BOTTOM.above(boxes_xyxy[:, 3])


PLACES: dict[str, Callable[[Tensor], Tensor]] = {
    "on the left": lambda box: TO_A_SIDE.above(-_off_centre(box)[:, 0]),
    "on the right": lambda box: TO_A_SIDE.above(_off_centre(box)[:, 0]),
    "at the top": lambda box: TO_TOP_OR_BOTTOM.above(-_off_centre(box)[:, 1]),
    "at the bottom": lambda box: TO_TOP_OR_BOTTOM.above(_off_centre(box)[:, 1]),
    "in the middle": lambda box: CENTRAL.below(_off_centre(box).norm(dim=1)),
    "in the foreground": _foreground,
    "in the background": lambda box: -_foreground(box),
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
        return TOUCHING.below(self.gaps.amax(1))

    @cached_property
    def stacked(self) -> Tensor:
        return STACKED.below(self.gaps[:, 0])

    def within(self, reach: float) -> Tensor:
        """No further apart than `reach`, for boxes of middling size; small things must be closer."""
        size = (boxes.areas(self.subject).sqrt() + boxes.areas(self.other).sqrt()) / 2
        return REACH_SHARPNESS * (1 - self.distance / (reach * (SMALLEST_REACH + 2 * size)))

    @property
    def distinct(self) -> Tensor:
        """Two boxes that nearly coincide are one thing seen twice."""
        return COINCIDING.below(boxes.ious(self.subject, self.other))

    @property
    def same_size(self) -> Tensor:
        return SAME_AREA.below(self.larger.abs())

    @property
    def fits_inside(self) -> Tensor:
        return OVERFLOWING.below(self.larger)

    @property
    def rests_inside(self) -> Tensor:
        """The middle of the subject's bottom edge lies in the object's box, and above that box's own bottom edge.

        A man in front of a car or beside it stands at least as low as its wheels do, and its driver is well above them.
        """
        width, height = boxes.sizes(self.other).unbind(1)
        return _all(
            WITHIN_SIDES.below(self.right.abs() / width),
            OFF_THE_GROUND.above(-self.nearer / height),
            OVER_THE_RIM.below(-self.nearer / height),
        )

    def columns(self) -> dict[str, Tensor]:
        """`PAIR_FEATURES`, each [P]. Trained weights read these, so neither their order nor their scale may change."""
        (width, height), (other_width, other_height) = boxes.sizes(self.subject).T, boxes.sizes(self.other).T
        return {
            "sideways": OFFSET_SCALE * self.right.abs(),
            "down": OFFSET_SCALE * self.down,
            "bottoms": OFFSET_SCALE * self.nearer,
            "tops": OFFSET_SCALE * (self.subject[:, 1] - self.other[:, 1]),
            "sideways_in_widths": (self.right.abs() / width).tanh(),
            "down_in_heights": (self.down / height).tanh(),
            "down_in_object_heights": (self.down / other_height).tanh(),
            "distance": (DISTANCE_SCALE * self.distance).tanh(),
            "inside": self.inside,
            "covers": self.covers,
            "larger": self.larger / LOG_AREA_SPREAD,
            "subject_size": size_feature(self.subject),
            "object_size": size_feature(self.other),
            "subject_aspect": (height / width).log(),
            "object_aspect": (other_height / other_width).log(),
            "overlap_in_widths": (-self.gaps[:, 0] / width).tanh(),
        }

    def features(self) -> Tensor:
        """[P, PAIR_FEATURES]."""
        return PAIR_FEATURES.stack(**self.columns())


def _all(*logits: Tensor) -> Tensor:
    return torch.stack(logits).amin(0)


def _or_else(logits: Tensor, floor: float) -> Tensor:
    """A condition whose failure leaves `floor` of the probability."""
    return logit(log_of(floor + (NEARLY_CERTAIN - floor) * logits.sigmoid()))


def _near_edge(pairs: Pairs) -> Tensor:
    outward = (torch.stack([pairs.right, pairs.down], 1).abs() / boxes.sizes(pairs.other)).amax(1)
    return _all(pairs.within(CONTACT), OFF_CENTRE.above(outward))


# These mean what they say of boxes, and are not trained. Left, right and size are as the viewer sees them.
EXACT: dict[str, Callable[[Pairs], Tensor]] = {
    "left of": lambda pairs: APART.above(-pairs.right),
    "right of": lambda pairs: APART.above(pairs.right),
    "above": lambda pairs: APART.above(-pairs.down),
    "below": lambda pairs: APART.above(pairs.down),
    "far from": lambda pairs: FAR.above(pairs.distance),
    "larger than": lambda pairs: LONGER.above(pairs.larger / 2),
    "smaller than": lambda pairs: LONGER.above(-pairs.larger / 2),
    "taller than": lambda pairs: LONGER.above(pairs.taller),
    "shorter than": lambda pairs: LONGER.above(-pairs.taller),
    "nearer than": lambda pairs: SLIGHTLY_APART.above(pairs.nearer),
    "farther than": lambda pairs: SLIGHTLY_APART.above(-pairs.nearer),
    "and": lambda pairs: torch.full_like(pairs.right, CERTAIN),
    "with": lambda pairs: _or_else(pairs.within(BESIDE), WITH_AT_A_DISTANCE),
}

# Training starts from these, and learns a correction for each preposition and verb.
STARTS: dict[str, Callable[[Pairs], Tensor]] = {
    "": lambda pairs: pairs.within(CONTACT),
    "on": lambda pairs: _all(pairs.touching, NOT_FAR_BELOW.below(pairs.nearer), CENTRE_NOT_FAR_BELOW.below(pairs.down)),
    "under": lambda pairs: _all(BARELY_APART.above(pairs.down), _or_else(pairs.stacked, UNDER_UNSTACKED)),
    "in": lambda pairs: _all(PARTLY_INSIDE.above(pairs.inside), NOT_MUCH_LARGER.below(pairs.larger)),
    "next to": lambda pairs: _all(pairs.within(BESIDE), _or_else(WHOLLY_INSIDE.below(pairs.inside), NEXT_TO_INSIDE)),
    "near": lambda pairs: pairs.within(NEAR),
    "in front of": lambda pairs: _all(pairs.within(AHEAD), LEVEL_OR_NEARER.above(pairs.nearer)),
    "behind": lambda pairs: _all(pairs.within(AHEAD), LEVEL_OR_NEARER.above(-pairs.nearer)),
    "at edge of": _near_edge,
    "around": lambda pairs: pairs.within(BESIDE),
    "between": lambda pairs: pairs.within(NEAR),
    "facing": lambda pairs: pairs.within(IN_VIEW),
    "part of": lambda pairs: _all(MOSTLY_INSIDE.above(pairs.inside), SMALLER.below(pairs.larger)),
    "through": lambda pairs: pairs.within(BESIDE),
    "for": lambda pairs: pairs.within(ANYWHERE_ABOUT),
    "of": lambda pairs: pairs.within(CONTACT),
}
