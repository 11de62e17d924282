"""Trains the detector on boxes. It is told nothing of what is in them."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from nscl_nl import boxes
from nscl_nl.learning.paper.rounds import Round, fast_convolutions
from nscl_nl.media.photo import open_photo
from nscl_nl.perception.objects import FINDER_SIZE, THRESHOLD, find_objects, finder_pixels

BATCH, RATE = 8, 4e-3
WINDOW = (192, 128)  # A random part of each image is shown, which varies the positions and leaves out bare ground.
ZOOM = 0.24  # The window's size varies by this share,
BRIGHTNESS, SATURATION = 0.25, 0.6  # and its colours by these.
MATCH_IOU = 0.5


class BoxLessons:
    """`boxes_of` gives each image's boxes [N, 4], in pixels."""

    def __init__(self, boxes_of: Mapping[Path, np.ndarray]) -> None:
        self._examples = []
        for path, found in boxes_of.items():
            photo = open_photo(path)
            scale = np.tile(np.divide(FINDER_SIZE, photo.size), 2)
            self._examples.append((finder_pixels(photo.image), torch.tensor(found * scale).float()))

    def _varied(self, number: int) -> dict[str, Any]:
        """An object is an object in any colour and in a mirror, so both are varied too."""
        from detectron2.structures import Boxes, Instances

        pixels, found = self._examples[number]
        if torch.rand(()) < 0.5:
            pixels, found = pixels.flip(2), found[:, [2, 1, 0, 3]] * torch.tensor([-1, 1, -1, 1])
            found = found + torch.tensor([FINDER_SIZE[0], 0] * 2)
        window = torch.tensor(WINDOW)
        size = (window * (1 + ZOOM * (2 * torch.rand(()) - 1))).long()
        corner = (torch.rand(2) * (torch.tensor(FINDER_SIZE) - size + 1)).long()
        (left, top), (right, bottom) = corner.tolist(), (corner + size).tolist()
        shown = pixels[torch.randperm(3), top:bottom, left:right] * (1 + BRIGHTNESS * (2 * torch.rand(()) - 1))
        shown = shown.lerp(shown.mean(0), SATURATION * torch.rand(()) ** 2)
        shown = nn.functional.interpolate(shown[None], WINDOW[::-1], mode="bilinear")[0]
        found = (found - corner.repeat(2)) * (window / size).repeat(2)
        # FCOS cannot take an image with no box, and a box whose centre is outside the window matches no cell.
        is_shown = ((boxes.centres(found) > 0) & (boxes.centres(found) < window)).all(1)
        found = found[is_shown] if is_shown.any() else found
        truth = Instances(WINDOW[::-1], gt_boxes=Boxes(found), gt_classes=torch.zeros(len(found), dtype=torch.long))
        return {"image": shown, "instances": truth}

    def _loss(self, finder: Any) -> Tensor:
        examples = [self._varied(number) for number in torch.randint(len(self._examples), (BATCH,)).tolist()]
        images = finder.preprocess_image(examples)
        with fast_convolutions():
            features = list(finder.backbone(images.tensor).values())
            predictions = finder.head(features)
        precise = [[level.float() for level in output] for output in predictions]
        losses = finder.forward_training(images, features, precise, [example["instances"] for example in examples])
        return torch.stack(list(losses.values())).sum()

    def teach(self, finder: nn.Module, part: Round) -> float:
        from detectron2.utils.events import EventStorage

        vars(finder).pop("loss_normalizer", None)  # FCOS keeps this running mean outside its weights.
        with EventStorage():
            loss = part.descend(finder.train().parameters(), RATE, lambda _: self._loss(finder))
        finder.eval()
        return loss


def share_found(finder: nn.Module, boxes_of: Mapping[Path, np.ndarray]) -> float:
    """In percent: the images in which it finds every object, and nothing else."""
    right = 0
    for path, truth in boxes_of.items():
        photo = open_photo(path)
        found, chances = find_objects(finder, photo.image)
        found = found[chances > THRESHOLD] * torch.tensor(photo.size * 2)
        is_match = boxes.pairwise_ious(found, torch.tensor(truth).float()) > MATCH_IOU
        right += len(found) == len(truth) and bool(is_match.any(0).all())
    return 100 * right / len(boxes_of) if boxes_of else math.nan
