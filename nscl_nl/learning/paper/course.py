"""What there is to learn from: each image's objects, and each question with its answer. There is nothing else."""

import random
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample
from tqdm import tqdm

from nscl_nl.answering.candidates import normalised
from nscl_nl.batch import Batch
from nscl_nl.concepts.visual import Percepts
from nscl_nl.evidence.detections import Detected, pack
from nscl_nl.evidence.sources import scene_of
from nscl_nl.learning.paper.rounds import fast_convolutions
from nscl_nl.media.photo import open_photo
from nscl_nl.paper_model import TRUTHS, PaperWeights
from nscl_nl.parsers.learned.grammar import Type
from nscl_nl.parsers.learned.parser import can_parse
from nscl_nl.parsers.learned.words import THING, Form, Kind, Signature
from nscl_nl.perception.objects import FEATURES, THRESHOLD, crops_of, find_objects
from nscl_nl.scene import CLASSES_KEPT, PhotoScene, Profile
from nscl_nl.vqa_files import Question

HELD_OUT_SHARE, MOST_HELD_OUT = 0.04, 500  # Of the images, for the validation curve.
SHIFT, ZOOM, TURN = 0.1, 0.1, 0.08  # How far a crop is varied in training: in half sides, as a share, in radians.
BRIGHTNESS, GRAIN = 0.12, 4.0  # As a share, and in grey levels.
IMAGES_AT_ONCE = 64
PROFILE = Profile((THING,), is_calibrated=False, threshold=THRESHOLD)

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True, eq=False)
class Lesson:
    image: int
    form: Form
    signature: Signature
    concepts: tuple[tuple[int, ...], ...]  # The numbers of the concepts in each slot.
    answer: str

    @property
    def answer_type(self) -> Type:
        return Type.TRUTH if self.answer in TRUTHS else Type.NUMBER if self.answer.isdecimal() else Type.WORD


def grouped(lessons: Iterable[Lesson], key: Callable[[Lesson], Key]) -> dict[Key, list[Lesson]]:
    groups = defaultdict(list)
    for lesson in lessons:
        groups[key(lesson)].append(lesson)
    return dict(groups)


def held_out_images(images: Sequence[Path], seed: int) -> set[Path]:
    size = max(1, min(MOST_HELD_OUT, round(HELD_OUT_SHARE * len(images))))
    return set(random.Random(seed).sample(images, size))


@dataclass(frozen=True)
class Seen:
    """One image, as the detector found it."""

    scene: PhotoScene
    crops: Tensor

    @staticmethod
    def of(weights: PaperWeights, path: Path) -> "Seen":
        photo = open_photo(path)
        boxes, chances = find_objects(weights.perception.finder, photo.image)
        scores = np.pad(chances.numpy()[:, None], ((0, 0), (0, CLASSES_KEPT - 1)))
        found = Detected(photo.size, boxes.numpy(), np.zeros(scores.shape, int), scores, scores[:, :0])
        return Seen(scene_of({"detections": pack(found)}, PROFILE), crops_of(photo.image, boxes))


def _varied(crops: Tensor) -> Tensor:
    """Never mirrored, and never in another hue: a word may mean a direction or a colour."""

    def jitter(*shape: int) -> Tensor:
        return 2 * torch.rand(len(crops), *shape) - 1

    zoom, turn = 1 + ZOOM * jitter(), TURN * jitter()
    transform = torch.stack([zoom, turn, SHIFT * jitter(), -turn, zoom, SHIFT * jitter()], 1).view(-1, 2, 3)
    grid = affine_grid(transform, list(crops.shape), align_corners=False)
    crops = grid_sample(crops, grid, padding_mode="border", align_corners=False)
    grain = GRAIN * torch.rand(len(crops), 1, 1, 1) * torch.randn(len(crops), 1, *crops.shape[2:])
    crops[:, :3] = crops[:, :3] * (1 + BRIGHTNESS * jitter(1, 1, 1)) + grain
    return crops


@dataclass(frozen=True)
class View:
    """The percepts of some of a course's images."""

    percepts: Percepts
    rows: dict[int, int]  # Of each image in the percepts.
    scenes: Sequence[PhotoScene]  # Of every image.


@dataclass
class Course:
    weights: PaperWeights
    questions: Sequence[Question]
    seed: int = 0
    features: list[Tensor] = field(default_factory=list)  # Of each image, while the encoder is frozen.

    @cached_property
    def paths(self) -> list[Path]:
        return sorted({question.photo for question in self.questions})

    @cached_property
    def images(self) -> list[Seen]:
        """First read once the detector is trained."""
        return [Seen.of(self.weights, path) for path in tqdm(self.paths, "Objects", unit="image", mininterval=1)]

    @cached_property
    def scenes(self) -> list[PhotoScene]:
        return [seen.scene for seen in self.images]

    @cached_property
    def _lessons(self) -> dict[bool, list[Lesson]]:
        """By whether they are held out. A question that no program could answer teaches nothing, and is left out."""
        weights, numbers = self.weights, {path: number for number, path in enumerate(self.paths)}
        held_out, lessons = held_out_images(self.paths, self.seed), {True: list[Lesson](), False: list[Lesson]()}
        for question in self.questions:
            sentence = weights.words.read(question.text)
            form = Form(tuple(token for token in sentence.form.tokens if token in weights.parser.numbers))
            slots = zip(signature := form.signature, sentence.slots, strict=True)
            concepts = tuple(tuple(weights.concepts.number(kind, name) for name in names) for kind, names in slots)
            lesson = Lesson(numbers[question.photo], form, signature, concepts, normalised(question.answer or ""))
            is_sayable = lesson.answer_type is not Type.WORD or lesson.answer in weights.header.answers
            if is_sayable and can_parse(signature, lesson.answer_type):
                lessons[question.photo in held_out].append(lesson)
        return lessons

    def lessons(self, takes: Callable[[Lesson], bool], held_out: bool = False) -> list[Lesson]:
        return [lesson for lesson in self._lessons[held_out] if takes(lesson)]

    def _view(self, images: Sequence[int], features_of: Callable[[Tensor], Tensor]) -> View:
        batch = Batch([self.scenes[image] for image in images])
        found = features_of(batch.boxes[batch.is_detection])
        features = torch.zeros(len(batch.boxes), FEATURES).index_put((batch.is_detection,), found)
        rows = {image: row for row, image in enumerate(images)}
        return View(Percepts(self.weights.concepts, batch, features), rows, self.scenes)

    def look(self, images: Sequence[int]) -> View:
        """Through the encoder, on varied crops, in order to train it."""
        self.features.clear()
        crops = _varied(torch.cat([self.images[image].crops for image in images]).float())

        def encoded(boxes: Tensor) -> Tensor:
            with fast_convolutions():
                return self.weights.perception.encoder(crops, boxes)

        return self._view(images, encoded)

    def recall(self, images: Iterable[int]) -> View:
        """With the encoder frozen, so that each object is encoded once."""
        if not self.features:
            self.features = list(self._encoded())
        chosen = sorted(set(images))
        return self._view(chosen, lambda _: torch.cat([self.features[image] for image in chosen]))

    def _encoded(self) -> Iterable[Tensor]:
        for start in range(0, len(self.images), IMAGES_AT_ONCE):
            some = self.images[start : start + IMAGES_AT_ONCE]
            batch, crops = Batch([seen.scene for seen in some]), torch.cat([seen.crops for seen in some])
            with torch.no_grad(), fast_convolutions():
                features = self.weights.perception.encoder(crops.float(), batch.boxes[batch.is_detection])
            yield from features.split([len(seen.crops) for seen in some])


def is_about_words(lesson: Lesson) -> bool:
    return Kind.METACONCEPTS in lesson.signature
