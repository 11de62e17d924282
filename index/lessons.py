"""Stores a word's examples, and learns the word again from all of them."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from nscl_nl.concept_file import ConceptFile
from nscl_nl.concepts.meanings import Direction, Meaning, Person, meaning_or_none
from nscl_nl.errors import UserError
from nscl_nl.evidence.faces import FACES
from nscl_nl.evidence.sources import Layers
from nscl_nl.index.scenes import Scenes
from nscl_nl.index.store import Store
from nscl_nl.index.word_store import ORDINARY, ExampleRecord, Perceived, WordRecord
from nscl_nl.media.formats import split_moment
from nscl_nl.scene import Box

if TYPE_CHECKING:
    from nscl_nl.learning.teaching.nouns import Nouns

LAYERS = ("detections", "regions", FACES)  # All that a word is learned from.
PICTURE_SIDE = 1280  # In pixels. The copy of an example is about 200 KB, and holds more than the detector looks at.


@dataclass(frozen=True)
class Answer:
    """An example that is not yet stored."""

    example: ExampleRecord
    picture: bytes


def _replaces(new: ExampleRecord, old: ExampleRecord, old_box: Sequence[float] | None) -> bool:
    """Whether an answer takes an earlier one back. `old_box` is what that one was taken to be about."""
    from nscl_nl.concepts.taught import nearest_region

    if new.key != old.key:
        return False
    if new.box is None or old_box is None or (new.is_positive and old.is_positive):
        return True
    scene = new.scene
    return nearest_region(scene, new.box) == nearest_region(scene, old_box)


class Lessons:
    """No model is imported until something is to be learned."""

    def __init__(self, store: Store, concepts: ConceptFile, scenes: Scenes) -> None:
        self._store, self._words, self._concepts, self._scenes = store, store.words, concepts, scenes

    def _versions(self) -> dict[str, str]:
        wanted = self._store.wanted_versions(self._scenes.perception)
        return {name: wanted[name] for name in LAYERS if name in wanted}

    def _perceived(self, path: Path) -> tuple[Perceived, bytes]:
        """With the photo's key."""
        versions = self._versions()
        scene = self._scenes.of(path, also=versions)
        assert isinstance(scene.layers, Layers)
        layers = {name: scene.layers.packed[name] for name in versions if name in scene.layers}
        stored = self._store.photo_with(scene.key) if self._store.database.exists else None
        # A stored layer may be older than the wanted one, in which case the next `nscl index` renews the example.
        older = {name: each.version for name, each in self._store.versions_of(stored).items()} if stored else {}
        return Perceived(layers, {name: older.get(name, versions[name]) for name in layers}, scene.profile), scene.key

    def answer(self, path: Path, is_positive: bool, box: Box | None = None) -> Answer:
        from nscl_nl.concepts.taught import in_fractions
        from nscl_nl.drawing import jpeg
        from nscl_nl.media.photo import open_photo

        perceived, key = self._perceived(path)
        example, picture = ExampleRecord(0, key, path.absolute(), is_positive, None, perceived), b""
        if box:
            example = replace(example, box=in_fractions(example.scene, box))
        if os.access(split_moment(path)[0], os.R_OK):  # A result on an unplugged drive can be corrected too.
            image = open_photo(path, PICTURE_SIDE**2).image
            image.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
            picture = jpeg(image)
        return Answer(example, picture)

    def add(self, record: WordRecord, answers: Sequence[Answer]) -> Meaning:
        """Inside a transaction, so that a lesson that is refused leaves nothing behind."""
        meaning = meaning_or_none(record.concept)
        pinned = {pin.example: pin.box for pin in meaning.pins} if meaning else {}
        earlier = self._words.examples(record.word)
        # A photo that is given twice, perhaps under two names, counts once.
        distinct = {(each.example.key, each.example.is_positive or str(each.example.box)): each for each in answers}
        for answer in distinct.values():
            new = answer.example
            replaced = [old for old in earlier if _replaces(new, old, pinned.get(old.number))]
            if new.is_positive and not new.box:  # Giving a photo again does not undo the box chosen in it.
                new = replace(new, box=next((old.box for old in replaced if old.is_positive), None))
            self._words.remove_examples([old.number for old in replaced])
            self._words.add_example(record.word, new, answer.picture)
        return self.learn(record)

    @cached_property
    def _nouns(self) -> "Nouns":
        from nscl_nl.learning.teaching.nouns import Nouns

        return Nouns(self._concepts.model.space, self._concepts.grounded.open_nouns.rivals.uses)

    def people(self, but: str | None = None) -> list[Person]:
        meanings = (meaning_or_none(record.concept) for record in self._words.records() if record.word != but)
        return [meaning for meaning in meanings if isinstance(meaning, Person)]

    def learn(self, record: WordRecord) -> Meaning:
        """Learns a word from all of its stored examples, and stores what it means."""
        from nscl_nl.learning.teaching.examples import Example
        from nscl_nl.learning.teaching.words import Background, learn_correction, learn_word

        stored, inherited = self._words.examples(record.word), meaning_or_none(record.inherited)
        examples = [Example(each.number, each.scene, each.is_positive, each.box) for each in stored]
        meaning: Meaning
        if record.shown == ORDINARY:
            meaning = learn_correction(self._concepts.model.for_search, record.word, examples)
        elif inherited or any(example.is_positive for example in examples):
            assert inherited is None or isinstance(inherited, Direction)
            background = Background(meaning_or_none(record.concept), inherited, self.people(but=record.word))
            meaning = learn_word(self._nouns, record.word, examples, background)
        else:
            raise UserError(f"That would leave no photo that shows {record.shown}; add one first, or forget the word")
        self._words.put(replace(record, concept=meaning.to_bytes()))
        return meaning

    def _renewed(self, example: ExampleRecord) -> Perceived | None:
        """From the photo itself if the library still has it, and else from the copy. None if there is neither."""
        versions, old = self._versions(), example.perceived
        if versions.items() <= old.versions.items():  # A layer has only been turned off.
            return Perceived({name: old.layers[name] for name in versions}, versions, old.profile)
        photo = self._store.photo_with(example.key)
        paths = self._store.files.paths([photo]).get(photo) if photo else None
        if paths and split_moment(example.path)[1] is None:
            perceived, key = self._perceived(paths[0])
            if key == example.key and perceived.versions == versions:
                return perceived
        if picture := self._words.picture(example.number):
            with tempfile.TemporaryDirectory() as folder:
                (copy := Path(folder, "example.jpg")).write_bytes(picture)
                return self._perceived(copy)[0]
        return None

    def renew(self, only: str | None = None) -> None:
        """Has today's models see the examples that other models saw, and learns those words again."""
        if not self._store.database.exists:
            return
        versions = self._versions()
        for word in self._words.words_perceived_otherwise(versions):
            if only not in (None, word):
                continue
            outdated = [example for example in self._words.examples(word) if example.perceived.versions != versions]
            if renewed := {example.number: found for example in outdated if (found := self._renewed(example))}:
                self._replace_layers(word, renewed)

    def drop_layer(self, name: str) -> None:
        """Erases one layer of every example, and all that was learned from it."""
        for record in (*self._words.records(), *self._words.records(forgotten=True)):
            kept = {}
            for example in self._words.examples(record.word):
                if name in (old := example.perceived).layers:
                    layers = {other: packed for other, packed in old.layers.items() if other != name}
                    kept[example.number] = Perceived(layers, {each: old.versions[each] for each in layers}, old.profile)
            if kept:
                self._replace_layers(record.word, kept)

    def _replace_layers(self, word: str, perceived: dict[int, Perceived]) -> None:
        with self._store.database.transaction():
            for number, each in perceived.items():
                self._words.set_perceived(number, each)
            for record in (*self._words.records(), *self._words.records(forgotten=True)):
                if record.word == word:
                    self.learn(record)
