"""How the objects of each detected class usually look, which is what one cat must be told from.

    python -m nscl_nl.learning.teaching.classes PHOTO_FOLDER

measures it again. The shipped file is from the training photos.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from nscl_nl import concepts
from nscl_nl.evidence.scene_cache import SceneCache
from nscl_nl.learning.teaching.examples import Example
from nscl_nl.perception.settings import Perception
from nscl_nl.scene import DIMENSIONS, PhotoScene

SHIPPED = Path(concepts.__file__).parent / "data" / "class_looks.npz"
AXES = 64
SMALLEST_AREA = 0.02  # Of the frame. People teach from photos in which the thing is clear.
FEWEST_PHOTOS = 5  # A class that is in fewer has no mean worth keeping.
UNSEEN_FREQUENCY = 0.005  # The share of photos that such a class is taken to be in.


@dataclass(frozen=True)
class ClassLooks:
    means: dict[str, Tensor]
    frequencies: dict[str, float]  # The share of photos that each class is in.
    axes: Tensor  # [D, AXES]: along which objects differ from their class's mean, each as long as its deviation.
    residual: float  # The standard deviation in any other direction.

    def frequency(self, label: str) -> float:
        return self.frequencies.get(label, UNSEEN_FREQUENCY)

    def spread(self, direction: Tensor) -> float:
        """The standard deviation, among the objects of one class, of the product with this vector."""
        return float(((direction @ self.axes).square().sum() + (self.residual * direction.norm()) ** 2).sqrt())


@cache
def class_looks() -> ClassLooks:
    with np.load(SHIPPED) as file:
        labels, means = file["labels"].tolist(), torch.from_numpy(file["means"]).float()
        frequencies = dict(zip(labels, file["frequencies"].tolist(), strict=True))
        axes = torch.from_numpy(file["axes"]).float()
        return ClassLooks(dict(zip(labels, means, strict=True)), frequencies, axes, float(file["residual"]))


def measure(scenes: Iterable[PhotoScene]) -> None:
    """Writes the shipped file, from the largest object of each class in each photo."""
    looks, counts = defaultdict(list), Counter[str]()
    examples = [Example(0, scene, True) for scene in scenes]
    for example in examples:
        counts.update(example.objects.keys())
        for label in example.objects:
            if (region := example.largest(label)) and example.area(region) >= SMALLEST_AREA:
                looks[label].append(example.embeddings[region])
    labels = sorted(label for label in looks if len(looks[label]) >= FEWEST_PHOTOS)
    members = [torch.stack(looks[label]) for label in labels]
    # Every class weighs the same, so that the axes are not those of people alone.
    variances, axes = torch.linalg.eigh(torch.stack([rows.T.cov() for rows in members]).mean(0))
    np.savez(
        SHIPPED,
        labels=labels,
        means=torch.stack([rows.mean(0) for rows in members]).half(),
        frequencies=[counts[label] / len(examples) for label in labels],
        axes=(axes[:, -AXES:] * variances[-AXES:].sqrt()).half(),
        residual=(variances[:-AXES].sum() / (DIMENSIONS - AXES)).sqrt(),
    )


if __name__ == "__main__":
    photos, scene_cache = sorted(Path(sys.argv[1]).iterdir()), SceneCache(Perception())
    scene_cache.fill(photos)
    measure(scene_cache[photo] for photo in photos)
