"""Other concepts, with what a library has been taught laid over them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, normalize

from nscl_nl import boxes
from nscl_nl.batch import Batch
from nscl_nl.concepts import geometry
from nscl_nl.concepts.meanings import Correction, Direction, Meaning, Person, Pin, meaning_of, meaning_or_none
from nscl_nl.concepts.nouns import Tree, detector_link
from nscl_nl.concepts.people import face_scores, one_name_each
from nscl_nl.concepts.searchable import SearchConcepts
from nscl_nl.errors import UserError
from nscl_nl.evidence.faces import faces_of
from nscl_nl.executor import Concepts
from nscl_nl.logspace import NEVER, logit
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.language import program as p
from nscl_nl.scene import Box, PhotoScene, unit

NO_REGION = -1e4  # The whole photo's logit is its best region's. This finite one stands in where it has none.
DETECTION_PREFERENCE = 1.5  # A detection's overlap with a drawn box counts this much more than a segment's.
SAME_PLACE = 0.5  # Two boxes that overlap this much (IoU) are taken to be on one thing.
# A correction of an ordinary word moves a region's logit by up to `CORRECTION_LOGIT`. It begins at the first cosine
# with the corrected region, which is that of two ordinary things of one class, and is whole at the second.
CORRECTION_LOGIT, ALIKE_FROM, ALIKE_FULLY = 4.0, 0.75, 0.97


def in_fractions(scene: PhotoScene, box: Box) -> list[float]:
    """A box that a user gave in pixels."""
    x1, y1, x2, y2 = fractions = (np.array(box) / (scene.size * 2)).tolist()
    if not (x1 < x2 and y1 < y2 and max(x1, y1) < 1 and min(x2, y2) > 0 and np.isfinite(fractions).all()):
        raise UserError(f"The box {box} is not x1,y1,x2,y2 within a photo of {scene.size[0]} by {scene.size[1]} pixels")
    return fractions


def _overlaps(scene: PhotoScene, fractions: Sequence[float]) -> Tensor:
    return boxes.ious(torch.tensor(scene.boxes).float(), torch.tensor(fractions))


def nearest_region(scene: PhotoScene, fractions: Sequence[float], detected: bool = False) -> int:
    """The stored region that best fits a box. With `detected`, it is one of the detector's if there is any."""
    overlaps = _overlaps(scene, fractions)
    overlaps[1 : 1 + scene.detections] *= DETECTION_PREFERENCE
    return int(overlaps[1 : 1 + scene.detections if detected and scene.detections else None].argmax()) + 1


def region_at(scene: PhotoScene, box: Box) -> int:
    """The stored region that best fits a box in pixels."""
    return nearest_region(scene, in_fractions(scene, box))


def direction_logits(direction: Direction, batch: Batch) -> Tensor:
    """[R]."""
    whole = batch.photo_vectors @ torch.tensor(direction.photo_vector)
    regions = batch.project(torch.tensor(direction.region_vector)[:, None])[:, 0].masked_fill(batch.is_photo, NO_REGION)
    return torch.where(batch.is_photo, batch.best(regions), regions) + whole[batch.scene_of] + direction.bias


def _corrected(correction: Correction, batch: Batch, fits: Tensor) -> Tensor:
    def likeness(embeddings: list[list[float]]) -> Tensor:
        if not embeddings:
            return torch.zeros(len(fits))
        cosines = batch.project(normalize(torch.tensor(embeddings)).T).amax(1)
        return ((cosines - ALIKE_FROM) / (ALIKE_FULLY - ALIKE_FROM)).clamp(0, 1)

    shifts = CORRECTION_LOGIT * (likeness(correction.right) - likeness(correction.wrong))
    moved = logsigmoid(logit(fits) + shifts).where(shifts != 0, fits)
    # The whole photo gains or loses what its best region does.
    before, after = (batch.best(each.masked_fill(batch.is_photo, NEVER)) for each in (fits, moved))
    whole = logsigmoid(logit(fits) + logit(after) - logit(before)).where(after != before, fits)
    return torch.where(batch.is_photo, whole, moved)


def _pins_in(batch: Batch, meaning: Meaning) -> Iterator[tuple[Pin, PhotoScene, slice]]:
    """Each pin on a photo of the batch, with that photo's rows. Those that say no come first."""

    def places_by_key() -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for at, scene in enumerate(batch.scenes):
            places.setdefault(scene.key.hex(), []).append(at)
        return places

    for pin in sorted(meaning.pins, key=lambda pin: pin.is_positive):
        for at in batch.remember("places by key", places_by_key).get(pin.key, ()):
            scene, first = batch.scenes[at], int(batch.first[at])
            yield pin, scene, slice(first, first + len(scene.boxes))


def _deny(fits: Tensor, scene: PhotoScene, pin: Pin) -> None:
    """Rules out, in place, the regions of one scene that a pin says no to."""
    if pin.box is None:
        fits.fill_(NEVER)
        return
    is_denied = _overlaps(scene, pin.box) > SAME_PLACE
    is_denied[nearest_region(scene, pin.box)] = True
    fits[1:][is_denied[1:]] = NEVER
    fits[0] = fits[0].minimum(fits[1:].max())


def _with_pins(meaning: Meaning, batch: Batch, fits: Tensor) -> Tensor:
    fits = fits.clone()
    for pin, scene, rows in _pins_in(batch, meaning):
        if not pin.is_positive:
            _deny(fits[rows], scene, pin)
            continue
        if pin.box:
            fits[rows][nearest_region(scene, pin.box)] = 0
        if not (pin.box and meaning.kind_of):
            fits[rows][0] = 0
    return fits


def name_people(people: Sequence[Person], batch: Batch) -> Tensor:
    """[R, people]: the log-probability that each box is each person."""
    faces = [faces_of(scene) for scene in batch.scenes]
    rows = np.concatenate(
        [first + each["region"].astype(int) for first, each in zip(batch.first.tolist(), faces, strict=True)]
    )
    embeddings = np.concatenate([each["embedding"] for each in faces])
    fits = torch.full((len(batch.boxes), len(people)), NEVER)
    settled: dict[int, list[tuple[int, int, int]]] = {}  # By a scene's first row: an example, its region and its name.
    for name, person in enumerate(people):
        fits[rows, name] = torch.from_numpy(face_scores(person, embeddings)).float()
        for pin, scene, own in _pins_in(batch, person):
            if pin.is_positive:
                region = nearest_region(scene, pin.box) if pin.box else 0
                settled.setdefault(own.start, []).append((pin.example, region, name))
            else:
                _deny(fits[own, name], scene, pin)
    firsts = batch.first[batch.scene_of[fits.amax(1) > NEVER]].tolist()
    for first in {*firsts, *settled}:
        own = slice(first, first + len(batch.scenes[int(batch.scene_of[first])].boxes))
        latest_first = sorted(settled.get(first, ()), reverse=True)
        boxed = [(region, name) for _, region, name in latest_first if region]
        fits[own] = torch.from_numpy(one_name_each(fits[own].numpy(), boxed))
        fits[first, [name for _, region, name in latest_first if not region]] = 0  # They are there, but have no box.
    return fits


class Taught:
    """`stored` has each word's meaning, under its synonyms too. Every other word scores exactly as it did."""

    def __init__(self, concepts: Concepts, stored: Mapping[str, bytes]) -> None:
        self._concepts, self._stored = concepts, stored
        self.same, self.photo = concepts.same, concepts.photo

    def meaning(self, word: str | None, labels: Sequence[str] = ()) -> Meaning | None:
        """With `labels`, a correction of "couch" holds for "sofa" too."""
        if not word or not self._stored:
            return None
        if (word := word.lower()) in self._stored:
            return meaning_of(word, self._stored[word])
        link, classes = detector_link(word, labels) if labels else ("", ())
        of_class = meaning_or_none(self._stored.get(classes[0])) if link == "same" else None
        return of_class if isinstance(of_class, Correction) else None

    def _name_meaning(self, word: str | None) -> Meaning | None:
        """The meaning of a word that only this library knows."""
        meaning = self.meaning(word)
        return None if isinstance(meaning, Correction) else meaning

    def _noun(self, noun: str | None) -> str | None:
        """What the other concepts are told that a thing is."""
        meaning = self._name_meaning(noun)
        return (meaning.kind_of or "thing") if meaning else noun

    def used_by(self, program: p.Node, labels: Sequence[str] = ()) -> dict[str, Meaning]:
        words = (node.concept for node in program.walk() if isinstance(node, p.Filter))
        return {word: meaning for word in words if (meaning := self.meaning(word, labels))}

    def names_in(self, program: p.Node) -> dict[str, Meaning]:
        return {word: meaning for word, meaning in self.used_by(program).items() if not isinstance(meaning, Correction)}

    def as_taught(self, node: Tree) -> Tree:
        """The same program, whose words know how they are shown even if it was typed as a program."""
        node = node.with_children(self.as_taught)
        if isinstance(node, p.Filter) and node.concept in self._stored:
            return replace(node, concept=next(word for word in self._stored if word == node.concept))
        return node

    def is_needed_for(self, program: p.Node, batch: Batch) -> bool:
        """Whether a program has a word that only this library knows, or one that was corrected for these photos."""
        used = self.used_by(program, batch.labels).values()
        return bool(self.names_in(program)) or any(any(_pins_in(batch, meaning)) for meaning in used)

    def individuals(self) -> list[str]:
        """The names of people and of animals, without their synonyms."""
        first_names = {packed: word for word, packed in reversed([*self._stored.items()])}
        kinds = {word: meaning.kind_of for packed, word in first_names.items() if (meaning := meaning_or_none(packed))}
        return sorted(
            word for word, kind in kinds.items() if kind and lexicon.noun_entry(kind).kind in ("person", "animal")
        )

    @cached_property
    def people(self) -> list[Person]:
        meanings = map(meaning_or_none, dict.fromkeys(self._stored.values()))
        return [meaning for meaning in meanings if isinstance(meaning, Person)]

    def can_count(self, noun: str, labels: Sequence[str]) -> bool:
        return self._concepts.can_count(self._noun(noun) or noun, labels)

    def concept(self, batch: Batch, word: str, noun: str | None) -> Tensor:
        match meaning := self.meaning(word, batch.labels):
            case Person():
                named = batch.remember((self, "people"), lambda: name_people(self.people, batch))
                return named[:, self.people.index(meaning)]
            case Direction(kind_of=None):
                fits = logsigmoid(direction_logits(meaning, batch))
            case Direction(kind_of=str(kind)):
                fits = logsigmoid(direction_logits(meaning, batch)) + self._concepts.concept(batch, kind, None)
                fits = fits.masked_fill(batch.is_photo, NEVER)
            case Correction():
                fits = _corrected(meaning, batch, self._concepts.concept(batch, word, self._noun(noun)))
            case _:
                return self._concepts.concept(batch, word, self._noun(noun))
        return _with_pins(meaning, batch, fits)

    def relation(
        self, batch: Batch, words: tuple[str | None, str, str | None], first: Tensor, second: Tensor
    ) -> Tensor:
        holds = self._concepts.relation(batch, (self._noun(words[0]), words[1], self._noun(words[2])), first, second)
        for name, other, others in ((words[0], words[2], second), (words[2], words[0], first)):
            if self._name_meaning(name):
                # Aunt Zoë is a person too. Neither a second region on her nor the whole photo is another one.
                holds = holds.minimum(logsigmoid(geometry.Pairs(batch.boxes[first], batch.boxes[second]).distinct))
                if other and self._may_be_same(name, other, batch.labels):
                    holds = holds.masked_fill(~batch.is_detection[others], NEVER)
        return holds

    def _may_be_same(self, name: str | None, other: str, labels: Sequence[str]) -> bool:
        return self._noun(name) in detector_link(self._noun(other) or other, labels)[1]

    def name(self, batch: Batch, attribute: str, noun: str | None, candidates: Sequence[str]) -> Tensor:
        return self._concepts.name(batch, attribute, self._noun(noun), candidates)

    def depicts(self, batch: Batch, node: p.Depicts, truth: Tensor) -> Tensor:
        """The text tower knows no taught word, and the look of a photo must not overrule a user's answer for it."""
        if self.names_in(node):
            return truth
        weighed = self._concepts.depicts(batch, node, truth)
        corrections = self.used_by(node, batch.labels).values()
        pinned = [int(batch.scene_of[rows.start]) for each in corrections for _, _, rows in _pins_in(batch, each)]
        return weighed.index_put((torch.tensor(pinned),), truth[pinned]) if pinned else weighed


class TaughtSearch(Taught):
    """The same, for the index, whose stored scores say nothing of a word that is taught or corrected."""

    _concepts: SearchConcepts

    def __init__(self, concepts: SearchConcepts, stored: Mapping[str, bytes]) -> None:
        super().__init__(concepts, stored)
        self.prepare, self.warm_up = concepts.prepare, concepts.warm_up

    def uncorrected(self) -> "TaughtSearch":
        """With every ordinary word as it was, so that its stored scores can guide a search for it."""
        kept = {
            word: packed for word, packed in self._stored.items() if not isinstance(meaning_or_none(packed), Correction)
        }
        return TaughtSearch(self._concepts, kept)

    def stored_name(self, noun: str, labels: Sequence[str]) -> str | None:
        return None if self.meaning(noun, labels) else self._concepts.stored_name(noun, labels)

    def counted_name(self, noun: str, labels: Sequence[str]) -> str | None:
        return None if self.meaning(noun, labels) else self._concepts.counted_name(noun, labels)

    def is_only_truth(self, node: p.Depicts, labels: Sequence[str]) -> bool:
        return bool(self.names_in(node)) or self._concepts.is_only_truth(node, labels)

    def scan_vector(self, program: p.Truth, labels: Sequence[str]) -> np.ndarray | None:
        """A photo's look says nothing of who is in it, so a search for a person is never left to the scan."""
        names = self.names_in(program).values()
        if any(isinstance(meaning, Person) for meaning in names):
            return None
        directions = [meaning for meaning in names if isinstance(meaning, Direction)]
        vectors = [vector for each in directions for vector in (each.region_vector, each.photo_vector)]
        return unit(np.array(vectors, np.float32).sum(0)) if vectors else self._concepts.scan_vector(program, labels)
