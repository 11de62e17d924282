"""The photos that a word is learned from, and the objects in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from nscl_nl.batch import Batch
from nscl_nl.concepts.meanings import Pin
from nscl_nl.concepts.taught import nearest_region
from nscl_nl.scene import PhotoScene


@dataclass(frozen=True, eq=False)
class Example:
    number: int
    scene: PhotoScene
    is_positive: bool
    box: list[float] | None = None  # In fractions, if the user chose one.

    @cached_property
    def embeddings(self) -> Tensor:
        """[regions, D], the whole photo's first."""
        return Batch([self.scene]).vectors(torch.arange(len(self.scene.boxes)))

    @cached_property
    def chosen(self) -> int | None:
        """The region that the user's box stands for."""
        return nearest_region(self.scene, self.box) if self.box else None

    def label(self, region: int) -> str | None:
        """The detector's class for a region. A segment has none."""
        is_detection = 0 < region <= self.scene.detections
        return self.scene.profile.labels[self.scene.class_ids[region - 1, 0]] if is_detection else None

    @cached_property
    def objects(self) -> dict[str, list[int]]:
        """The regions of each class that the detector is fairly sure of."""
        found: dict[str, list[int]] = {}
        for region, label in self.scene.likely_objects().items():
            found.setdefault(label, []).append(region)
        return found

    def area(self, region: int) -> float:
        x1, y1, x2, y2 = self.scene.boxes[region].tolist()
        return (x2 - x1) * (y2 - y1)

    def largest(self, label: str) -> int | None:
        return max(self.objects.get(label, ()), key=self.area, default=None)

    def pin(self, region: int | None) -> Pin:
        """This answer, for that region. A no with no chosen box is about the whole photo, whatever it taught."""
        region = region if self.is_positive or self.box else None
        box = self.scene.boxes[region].tolist() if region else None
        return Pin(self.number, self.scene.key.hex(), self.is_positive, box)


def positives(examples: Sequence[Example]) -> list[Example]:
    return [example for example in examples if example.is_positive]


def negatives(examples: Sequence[Example]) -> list[Example]:
    return [example for example in examples if not example.is_positive]
