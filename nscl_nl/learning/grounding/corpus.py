"""The labelled photos that the shipped concepts learn from: COCO's boxes and captions, V-COCO's actions, SugarCrepe."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from nscl_nl.batch import Batch
from nscl_nl.concepts.terms import nouns_of
from nscl_nl.evidence.scene_cache import SceneCache
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english.readings import read_search
from nscl_nl.parsers.language import program as p
from nscl_nl.perception.settings import Perception

ROWS = 50  # the most regions that a scene has, rounded up


@dataclass(frozen=True)
class Caption:
    photo: int
    text: str
    program: p.Program


class Corpus:
    """Photos are numbered in the order of `instances.json`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._instances = self.read("instances")
        images = self._instances["images"]
        self.numbers = {key: k for k, image in enumerate(images) for key in (image["id"], image["file_name"])}
        cache, paths = SceneCache(Perception()), [folder / "photos" / image["file_name"] for image in images]
        cache.fill(paths)
        self.scenes, self.labels = [cache[path] for path in paths], cache.labels

    def read(self, name: str) -> Any:
        return json.loads((self.folder / f"{name}.json").read_bytes())

    def batch(self, photos: Iterable[int] | None = None) -> Batch:
        return Batch(self.scenes if photos is None else [self.scenes[k] for k in photos], self.labels)

    def fractions(self, photo: int, box_xyxy: list[float]) -> Tensor:
        return torch.tensor(box_xyxy) / torch.tensor(self.scenes[photo].size * 2)

    @cached_property
    def boxes(self) -> dict[str, dict[int, Tensor]]:
        """For each class and each photo that has it, the true boxes [n, 4]."""
        names = {category["id"]: category["name"] for category in self._instances["categories"]}
        found: dict[str, dict[int, list[Tensor]]] = defaultdict(lambda: defaultdict(list))
        for note in self._instances["annotations"]:
            photo, (x, y, width, height) = self.numbers[note["image_id"]], note["bbox"]
            found[names[note["category_id"]]][photo].append(self.fractions(photo, [x, y, x + width, y + height]))
        return {name: {photo: torch.stack(rows) for photo, rows in photos.items()} for name, photos in found.items()}

    @cached_property
    def captions(self) -> list[Caption]:
        notes = self.read("captions")["annotations"]
        return [Caption(self.numbers[n["image_id"]], n["caption"], read_search(n["caption"])[0].program) for n in notes]

    @cached_property
    def mentions(self) -> dict[str, Counter[int]]:
        """For each word and each compound noun, how many of a photo's captions use it."""
        found: dict[str, Counter[int]] = defaultdict(Counter)
        for caption in self.captions:
            words = {lexicon.singular(word.strip(".,")) for word in caption.text.lower().split()}
            for word in words | {node.concept for node in caption.program.walk() if isinstance(node, p.Filter)}:
                found[word][caption.photo] += 1
        return found

    @cached_property
    def nouns(self) -> list[str]:
        """Those that captions use for at least three photos."""
        named = {noun for caption in self.captions for noun in nouns_of(caption.program)}
        return sorted(noun for noun in named if len(self.mentions[noun]) >= 3)
