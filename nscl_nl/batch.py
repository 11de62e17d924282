"""Scenes side by side, as tensors. Regions lie in one flat list, and `pad` lays them out a scene to a row."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from nscl_nl.logspace import NEVER
from nscl_nl.scene import CLASSES_KEPT, MIDDLE_CODE, PhotoScene

Value = TypeVar("Value")

SCORE_EPSILON = 1e-4  # keeps the logit of a detector's score of 0 or 1 finite


class Batch:
    """B scenes with R regions in all and at most N in any one. One detector saw them all."""

    def __init__(self, scenes: Sequence[PhotoScene]) -> None:
        self.scenes, self.profile = scenes, scenes[0].profile
        self.labels = self.profile.labels
        counts = torch.tensor([len(scene.boxes) for scene in scenes])
        self.first = counts.cumsum(0) - counts  # [B]: each scene's first region, which is the whole photo
        self.scene_of = torch.repeat_interleave(counts)  # [R]
        self.position = torch.arange(len(self.scene_of)) - self.first[self.scene_of]  # [R]
        self.shape = (len(scenes), int(counts.max()))
        self.boxes = self._joined("boxes").float()  # [R, 4]
        self.is_photo = self.position == 0
        self.is_segment = self.position > torch.tensor([scene.detections for scene in scenes])[self.scene_of]
        self.is_detection = ~(self.is_photo | self.is_segment)
        self._slots = self.scene_of * self.shape[1] + self.position
        self._remembered: dict[Hashable, Any] = {}

    def _joined(self, name: str) -> Tensor:
        return torch.from_numpy(np.concatenate([getattr(scene, name) for scene in self.scenes]))

    def _for_detections(self, name: str, dtype: torch.dtype, fill: int = 0) -> Tensor:
        values = self._joined(name).to(dtype)
        return values.new_full((len(self.boxes), values.shape[1]), fill).index_put((self.is_detection,), values)

    def pad(self, values: Tensor, fill: float = NEVER) -> Tensor:
        """[R, ...] to [B, N, ...]."""
        empty = values.new_full((self.shape[0] * self.shape[1], *values.shape[1:]), fill)
        return empty.index_copy(0, self._slots, values).view(*self.shape, *values.shape[1:])

    def best(self, values: Tensor) -> Tensor:
        """[R] to [R]: for each region, the largest value in its scene."""
        return self.pad(values).amax(1)[self.scene_of]

    def remember(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Compute once for this batch: a program often names a concept twice."""
        if key not in self._remembered:
            self._remembered[key] = compute()
        return self._remembered[key]

    @cached_property
    def class_ids(self) -> Tensor:
        return self._for_detections("class_ids", torch.long, -1)  # [R, 3]

    @cached_property
    def class_scores(self) -> Tensor:
        return self._for_detections("class_scores", torch.float32).view(-1, CLASSES_KEPT)  # [R, 3]

    def label_scores(self, label: str) -> tuple[Tensor, Tensor]:
        """The detector's score of one class for each region: [R], and the same as [B, N]."""
        flat = self._by_label[[k for k, name in enumerate(self.labels) if name == label]].sum(0)
        return flat, self.pad(flat, 0)

    def plainly_detected(self, label: str) -> Tensor:
        """[R]: log-probabilities of a class from the scores alone, for a detector that has no learned calibration.

        A box is as likely as not at the detector's threshold, and the whole photo is as likely as its best box.
        """
        scores = self.label_scores(label)[0]
        logits = scores.logit(SCORE_EPSILON) - self.profile.threshold_logit
        found = logsigmoid(logits).masked_fill(scores == 0, NEVER)
        return torch.where(self.is_photo, self.best(found), found)

    @cached_property
    def _by_label(self) -> Tensor:
        """[labels, R], then rows for the ids that stand for no class."""
        empty = torch.zeros(len(self.labels) + CLASSES_KEPT, len(self.boxes))
        return empty.scatter_add(0, self.class_ids.T.clamp(min=0), self.class_scores.T)

    @cached_property
    def features(self) -> Tensor:
        return self._for_detections("features", torch.float32)  # [R, F]

    @cached_property
    def photo_vectors(self) -> Tensor:
        return self._joined("photo_vector").view(len(self.scenes), -1).float()  # [B, D]

    @cached_property
    def _codes(self) -> tuple[Tensor, Tensor, Tensor]:
        packed = self._joined("codes")
        codes = torch.empty(len(packed), 2, packed.shape[1])
        codes[:, 0], codes[:, 1] = packed & 15, packed >> 4
        centres = self._joined("centre").view(len(self.scenes), -1).float()
        return codes.flatten(1), self._joined("scales").float()[:, None], centres

    def vectors(self, regions: Tensor) -> Tensor:
        """[len(regions), D]."""
        (codes, scales, centres), scenes = self._codes, self.scene_of[regions]
        decoded = (codes[regions] - MIDDLE_CODE) * scales[regions] + centres[scenes]
        return torch.where(self.is_photo[regions, None], self.photo_vectors[scenes], decoded)

    def project(self, directions: Tensor) -> Tensor:
        """[R, K]: each region's vector times `directions` [D, K]."""
        codes, scales, centres = self._codes
        residuals = (codes @ directions - MIDDLE_CODE * directions.sum(0)) * scales
        products = residuals + (centres @ directions)[self.scene_of]
        return products.index_copy(0, self.first, self.photo_vectors @ directions)
