"""What the small calibrating networks share."""

from torch import Tensor, nn

from nscl_nl import boxes

WIDTH = 32
LOG_AREA_SPREAD = 3.0  # Roughly, over the boxes of ordinary photos.


def network(inputs: int, outputs: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, WIDTH), nn.GELU(), nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, outputs)
    )


def size_feature(boxes_xyxy: Tensor) -> Tensor:
    """The log of the area: 1 for the whole frame, 0 for a twentieth of it, and -1 for a speck."""
    return boxes.areas(boxes_xyxy).log() / LOG_AREA_SPREAD + 1
