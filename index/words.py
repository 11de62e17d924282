"""The words that a library has been taught, and all that a user can do to them."""

import os
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from nscl_nl.concepts.meanings import Meaning, Person, meaning_or_none
from nscl_nl.errors import UserError
from nscl_nl.evidence.faces import faces_of
from nscl_nl.index.lessons import Answer, Lessons
from nscl_nl.index.results import Hit
from nscl_nl.index.store import Store
from nscl_nl.index.upkeep import PathLike
from nscl_nl.index.word_store import ORDINARY, WordRecord
from nscl_nl.media.formats import split_moment
from nscl_nl.parsers.cleaning import clean
from nscl_nl.parsers.language import program as p
from nscl_nl.scene import Box

MOST_AT_ONCE = 200  # photos in one lesson
# Up to four words, the first starting with a letter: "Mr. Bojangles", "Mum & Dad", "O'Neill".
NAME = re.compile(r"[^\W\d_][\w'\u0300-\u036f\u0900-\u0e7f-]*\.?(?:(?: &)? [\w'\u0300-\u036f\u0900-\u0e7f-]+\.?){0,3}")
LONGEST_NAME = 40  # characters
# The score of the photo whose answer teaches most, on the training photos. It is above one half since a wrong match
# says more than a near miss does.
MOST_DOUBTFUL = 0.7
SURE_FROM = 0.995  # nobody is asked about a photo that is this sure to match, or not to


@dataclass(frozen=True)
class Word:
    name: str  # as it was typed
    learned_as: str  # such as "a kind of cat"
    kind_of: str | None  # the detector's class that it narrows
    is_person: bool
    is_ordinary: bool  # an everyday word that has only been corrected
    synonyms: tuple[str, ...]
    examples: int
    counter_examples: int


@dataclass(frozen=True)
class Example:
    number: int
    path: Path  # where the photo was when it was given; the library keeps a small copy
    is_positive: bool
    size: tuple[int, int]
    box: Box | None  # what the word was taken to mean there, in pixels of that size
    other_boxes: tuple[tuple[str, Box], ...]  # the detected objects, with their classes, that it could mean instead
    face: Box | None = None  # the face of the person in `box`


def checked_name(typed: str) -> tuple[str, str]:
    """A new word as the parser will read it, and as it is shown."""
    from nscl_nl.parsers.english.words import is_function_word

    if not typed.strip():
        raise UserError("Give a word and some photos of it: nscl teach WORD PHOTO...")
    word = clean(typed)
    if not NAME.fullmatch(word) or len(word) > LONGEST_NAME or is_function_word(word):
        raise UserError(f"Cannot teach {typed!r}: use a name of up to four words that is not part of the grammar")
    return word, " ".join("".join(c for c in part if c.isprintable()) for part in typed.split())


def _described(record: WordRecord) -> Word:
    meaning, is_ordinary = meaning_or_none(record.concept), record.shown == ORDINARY
    answers = [pin.is_positive for pin in meaning.pins] if meaning else []
    name, synonyms = record.word if is_ordinary else record.shown, tuple(record.synonyms.values())
    counts = answers.count(True), answers.count(False)
    learned_as, kind_of = (str(meaning), meaning.kind_of) if meaning else ("damaged", None)
    return Word(name, learned_as, kind_of, isinstance(meaning, Person), is_ordinary, synonyms, *counts)


def record_named(records: Sequence[WordRecord], typed: str) -> WordRecord | None:
    """The word or synonym that is spelled so, or else so but for its accents."""
    from nscl_nl.parsers.english.names import unaccented

    word = clean(typed)
    spellings = [(name, record) for record in records for name in (record.word, *record.synonyms)]
    alike = [(name != word, record) for name, record in spellings if unaccented(name) == unaccented(word)]
    return min(alike, key=lambda found: found[0])[1] if alike else None


class Words:
    """`Library.taught`. Every change takes effect at once, with no indexing."""

    def __init__(self, store: Store, lessons: Lessons, read_search: Callable[[str], p.Program]) -> None:
        self._store, self._database, self._words = store, store.database, store.words
        self._lessons, self._read_search = lessons, read_search

    def all(self) -> list[Word]:
        """The taught words, and the ordinary ones that have been corrected."""
        return [*map(_described, self._words.records())]

    def get(self, word: str) -> Word | None:
        record = record_named(self._words.records(), word) if word.strip() else None
        return _described(record) if record else None

    def forgotten(self) -> list[Word]:
        """Those that `restore` can bring back, the last to be forgotten first."""
        records = sorted(self._words.records(forgotten=True), key=lambda record: -(record.forgotten or 0))
        return [_described(record) for record in records if record.concept]

    def _ordinary_word(self, typed: str) -> str | None:
        """The one word that a text is read as. All names for one of the detector's classes give the same."""
        from nscl_nl.concepts.nouns import detector_link

        nodes = list(self._read_search(typed).walk())
        words = {node.concept for node in nodes if isinstance(node, p.Filter)}
        if len(words) != 1 or any(isinstance(node, p.Unknown | p.Not | p.Tally | p.Related) for node in nodes):
            return None
        word, detector = str(words.pop()), self._store.detector() if self._database.exists else None
        link, classes = detector_link(word, detector.profile.labels if detector and detector.profile else ())
        names = {name for record in self._words.records() for name in record.names}
        return classes[0] if link == "same" and names.isdisjoint((word, classes[0])) else word

    def _find(self, typed: str) -> WordRecord | None:
        records = self._words.records()
        if found := record_named(records, typed):
            return found
        word = self._ordinary_word(typed) if any(record.shown == ORDINARY for record in records) else None
        return record_named(records, word) if word else None

    def _record(self, typed: str) -> WordRecord:
        if record := self._find(typed):
            return record
        raise UserError(f"{typed!r} is not a taught word; `nscl teach --list` shows them")

    def _add(self, new: WordRecord, answers: Sequence[Answer]) -> Meaning:
        """`new` is stored, unless the word is there already."""
        self._database.make_folder()
        self._lessons.renew(new.word)
        with self._database.transaction():
            if not (record := record_named(self._words.records(), new.word)):
                self._words.erase(new.word)  # A forgotten word that is taught again starts afresh.
            elif record.shown == new.word:  # It gains capitals, which format 1 did not keep.
                record = replace(record, shown=new.shown)
            return self._lessons.add(record or new, answers)

    def teach(self, typed: str, photos: Sequence[Path], boxes: Sequence[Box | None], unlike: Sequence[Path]) -> Meaning:
        """As `Library.teach`."""
        word, shown = checked_name(typed)
        if not (photos or unlike) or len(photos) + len(unlike) > MOST_AT_ONCE:
            raise UserError(f"Give from 1 to {MOST_AT_ONCE} photos of {shown}; about five is best")
        if boxes and len(boxes) != len(photos or unlike):
            raise UserError(f"Give one box for each of the {len(photos or unlike)} photos, or none")
        given = [(photo, True) for photo in photos] + [(photo, False) for photo in unlike]
        padded = [*boxes, *[None] * (len(given) - len(boxes))]
        answers = [self._lessons.answer(*each, box) for each, box in zip(given, padded, strict=True)]
        keys = [answer.example.key for answer in answers]
        if not set(keys[: len(photos)]).isdisjoint(keys[len(photos) :]):
            raise UserError(f"One photo is given both as an example of {shown} and as a counter-example")

        record = record_named(self._words.records(), word)
        if record and record.shown == ORDINARY and photos and shown != word:
            raise UserError(f"The ordinary word {word!r} has corrections; to make it a name, first forget those")
        if record:
            return self._add(replace(record, shown=shown) if record.shown == word else record, answers)
        if not photos or (shown == word and self._is_its_class(word, answers[: len(photos)])):
            return self._add(self._ordinary_record(typed), answers)
        return self._add(WordRecord(word, b"", shown), answers)

    @staticmethod
    def _is_its_class(word: str, answers: Sequence[Answer]) -> bool:
        """Photos of dogs, taught as "dog", make no new word."""
        from nscl_nl.concepts.nouns import detector_link

        scenes = [answer.example.scene for answer in answers]
        link, classes = detector_link(word, scenes[0].profile.labels)
        seen = {scene.profile.labels[k] for scene in scenes for k in scene.class_ids[:, 0]}
        return link == "same" and classes[0] in seen

    def _ordinary_record(self, typed: str) -> WordRecord:
        if word := self._ordinary_word(typed):
            return WordRecord(word, b"", ORDINARY)
        raise UserError(f"{typed!r} is not one word that I know; teach it from photos that show it")

    def correct(self, typed: str, photo: Path, is_right: bool, box: Box | None) -> Meaning:
        """As `Library.correct`."""
        record = self._find(typed) or self._ordinary_record(typed)
        return self._add(record, [self._lessons.answer(photo, is_right, box)])

    def search_for(self, word: str) -> str:
        """The program that finds just this word."""
        return str(p.Exist(p.every((self._find(word) or self._ordinary_record(word)).word)))

    def doubtful(self, word: str, hits: Sequence[Hit]) -> list[Hit]:
        """Those of a word's results that have no answer yet and are in doubt, the most doubtful first."""
        keys = [example.key for example in self._words.examples(record.word)] if (record := self._find(word)) else []
        answered = self._store.files.paths([photo for key in keys if (photo := self._store.photo_with(key))])
        asked = {path for paths in answered.values() for path in paths}
        unsure = [hit for hit in hits if 1 - SURE_FROM < hit.score < SURE_FROM and hit.path not in asked]
        return sorted(unsure, key=lambda hit: abs(hit.score - MOST_DOUBTFUL))

    def examples(self, word: str) -> list[Example]:
        """A word's examples and counter-examples, oldest first. A word of format 1 has only those added since."""
        record = self._record(word)
        meaning, found = meaning_or_none(record.concept), []
        pinned = {pin.example: pin.box for pin in meaning.pins} if meaning else {}
        for example in self._words.examples(record.word):
            scene, fractions = example.scene, pinned.get(example.number)
            box = scene.in_pixels(fractions) if fractions else None
            others = tuple(each for each in scene.objects() if each[1] != box)
            faces = (
                scene.in_pixels(face["box"].tolist()) for face in faces_of(scene) if scene.pixels(face["region"]) == box
            )
            found.append(
                Example(example.number, example.path, example.is_positive, scene.size, box, others, next(faces, None))
            )
        return found

    def picture(self, example: Example) -> bytes:
        """The library's copy of an example's photo, as a JPEG. It is empty if the photo could not be read."""
        return self._words.picture(example.number)

    def choose_box(self, word: str, example: Example, box: Box) -> str:
        """Says which object a word means in one of its examples, whose file may be gone. Returns what was learned."""
        from nscl_nl.concepts.taught import in_fractions

        record = self._record(word)
        stored = [each for each in self._words.examples(record.word) if each.number == example.number]
        answers = [Answer(replace(each, box=in_fractions(each.scene, box)), self.picture(example)) for each in stored]
        return str(self._add(record, answers))

    def remove_example(self, word: str, example: Example | PathLike) -> None:
        """Takes back an answer, or all those for one photo, which is named as it was given."""
        record = self._record(word)
        with self._database.transaction():
            stored = self._words.examples(record.word)
            if isinstance(example, Example):
                numbers = [each.number for each in stored if each.number == example.number]
            else:
                path = os.path.realpath(os.path.expanduser(example))
                files = {each.number: (each.path, split_moment(each.path)[0]) for each in stored}
                numbers = [number for number in files if path in map(os.path.realpath, files[number])]
            if not numbers:
                raise UserError(f"That is not an example of {word}; `nscl teach WORD --examples` lists them")
            self._words.remove_examples(numbers)
            if record.shown == ORDINARY and len(numbers) == len(stored):
                self._words.erase(record.word)
            else:
                self._lessons.learn(record)

    def _name_record(self, typed: str) -> WordRecord:
        if (record := self._record(typed)).shown == ORDINARY:
            raise UserError(f"{typed!r} is an ordinary word, so it keeps its name")
        return record

    def _check_free(self, word: str, record: WordRecord) -> None:
        if (other := record_named(self._words.records(), word)) and other.word != record.word:
            raise UserError(f"{other.shown or other.word} is already a taught word; forget it first, or choose another")

    def rename(self, word: str, new_name: str) -> None:
        record, (new, shown) = self._name_record(word), checked_name(new_name)
        with self._database.transaction():
            self._check_free(new, record)
            if new != record.word:
                self._words.erase(new)
                self._words.move_examples(record.word, new)
                self._words.put(WordRecord(record.word, b"", record.shown, forgotten=time.time()))
            synonyms = {name: typed for name, typed in record.synonyms.items() if name != new}
            self._words.put(replace(record, word=new, shown=shown, synonyms=synonyms))

    def add_synonym(self, word: str, synonym: str) -> None:
        """`forget` takes one away again."""
        record, (new, shown) = self._name_record(word), checked_name(synonym)
        with self._database.transaction():
            self._check_free(new, record)
            if new != record.word:
                self._words.put(replace(record, synonyms=record.synonyms | {new: shown}))

    def forget(self, word: str, for_good: bool = False) -> None:
        """Forgets a word, or only a synonym if that is what is named.

        `restore` undoes it for 30 days. With `for_good`, its examples are erased now.
        """
        record = (for_good and record_named(self._words.records(forgotten=True), word)) or self._record(word)
        if (name := clean(word)) in record.synonyms and not record.forgotten:
            self._words.put(replace(record, synonyms={k: v for k, v in record.synonyms.items() if k != name}))
            return
        self._words.put(replace(record, forgotten=time.time()))
        self._words.expire(record.word if for_good else None)
        if for_good:
            self._database.compact()

    def restore(self, word: str | None = None) -> str:
        """Brings back a forgotten word, or else the last one. Returns its name."""
        records = [record for record in self._words.records(forgotten=True) if record.concept]
        record = (
            record_named(records, word) if word else max(records, key=lambda each: each.forgotten or 0, default=None)
        )
        if not record:
            raise UserError(f"There is no forgotten word{f' {word!r}' if word else ''} to bring back")
        with self._database.transaction():
            self._check_free(record.word, record)
            in_use = self._words.meanings()
            synonyms = {name: typed for name, typed in record.synonyms.items() if name not in in_use}
            self._words.put(replace(record, forgotten=None, synonyms=synonyms))
        return _described(record).name
