"""The labelled photos that the shipped concepts learn from: COCO's boxes, stuff and captions, V-COCO and SugarCrepe."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from nscl_nl import boxes
from nscl_nl.batch import Batch
from nscl_nl.concepts.terms import nouns_of
from nscl_nl.evidence.scene_cache import SceneCache
from nscl_nl.learning.grounding.stuff import STUFF
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english.readings import read_search
from nscl_nl.parsers.language import program as p
from nscl_nl.perception.settings import Perception

UNSURE = -1.0  # A label that is neither yes nor no.
VISIBLE_AREA = 0.004  # Of the frame. Whether a photo "shows" a smaller thing is left unsure.
LEAST_PHOTOS = 3  # For a noun of the captions to count as common.


def likeliest_program(text: str) -> p.Node:
    """With only the first of any readings that are weighed together."""

    def first(node: p.Node) -> p.Node:
        return first(node.first) if isinstance(node, p.Weighed) else node.with_children(first)

    return first(read_search(text)[0].program)


@dataclass(frozen=True)
class Caption:
    photo: int
    text: str
    program: p.Node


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
        self.most_regions = max(len(scene.boxes) for scene in self.scenes)

    def __len__(self) -> int:
        return len(self.scenes)

    def read(self, name: str) -> Any:
        return json.loads((self.folder / f"{name}.json").read_bytes())

    def batch(self, photos: Iterable[int] | None = None) -> Batch:
        return Batch(self.scenes if photos is None else [self.scenes[k] for k in photos])

    def by_photo(self, batch: Batch, values: Tensor, fill: float = 0) -> Tensor:
        """[R, ...] to [B, most_regions, ...], which has one shape for every batch."""
        padded = batch.pad(values, fill)
        rest = padded.new_full((len(padded), self.most_regions - padded.shape[1], *padded.shape[2:]), fill)
        return torch.cat([padded, rest], 1)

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
    def shown(self) -> dict[str, Tensor]:
        """The nouns that have full labels, each with a 1, a 0 or `UNSURE` for every photo."""
        found = {name: torch.zeros(len(self)) for name in sorted(self.boxes)}
        for name, photos in self.boxes.items():
            for photo, true in photos.items():
                found[name][photo] = 1 if boxes.areas(true).max() > VISIBLE_AREA else UNSURE
        listed = {self.numbers[name]: set(classes) for name, classes in self.read("stuff")["photos"].items()}
        for nouns, (showing, doubtful) in STUFF.items():
            labels = torch.full((len(self),), UNSURE)
            for photo, classes in listed.items():
                labels[photo] = (
                    1 if classes & set(showing.split()) else UNSURE if classes & set(doubtful.split()) else 0
                )
            found |= dict.fromkeys(nouns.split(", "), labels)
        return {noun: labels for noun, labels in found.items() if (labels == 1).any()}

    @cached_property
    def captions(self) -> list[Caption]:
        notes = self.read("captions")["annotations"]
        return [Caption(self.numbers[n["image_id"]], n["caption"], likeliest_program(n["caption"])) for n in notes]

    @cached_property
    def mentions(self) -> dict[str, Counter[int]]:
        """For each word, pair of words, concept and style, how many of each photo's captions use it."""
        found: dict[str, Counter[int]] = defaultdict(Counter)
        for caption in self.captions:
            words = re.findall(r"[a-z]+", caption.text.lower())
            said = {lexicon.singular(phrase) for phrase in (*words, *map(" ".join, pairwise(words)))}
            said |= {node.concept for node in caption.program.walk() if isinstance(node, p.Filter)}
            said |= {node.phrase for node in caption.program.walk() if isinstance(node, p.Photo)}
            for phrase in said:
                found[phrase][caption.photo] += 1
        return found

    def writers(self, phrase: str) -> Tensor:
        """How many of each photo's captions use a phrase."""
        writers = torch.zeros(len(self))
        writers[list(self.mentions[phrase])] = torch.tensor(list(self.mentions[phrase].values())).float()
        return writers

    @cached_property
    def nouns(self) -> list[str]:
        """The captions' common nouns."""
        named = {noun for caption in self.captions for noun in nouns_of(caption.program)}
        return sorted(noun for noun in named if len(self.mentions[noun]) >= LEAST_PHOTOS)
