"""The record's taught words, and the examples that each is learned from."""

import json
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from pathlib import Path

from nscl_nl.errors import UserError
from nscl_nl.evidence.sources import Packed, scene_of
from nscl_nl.index.database import Database
from nscl_nl.index.files import as_path
from nscl_nl.parsers.language.wording import ProperName
from nscl_nl.scene import PhotoScene, Profile

UNDO_SECONDS = 30 * 24 * 3600  # A forgotten word's examples are kept this long.
ORDINARY = ""  # In place of a name as it was typed, for an ordinary word that has only been corrected.


@dataclass(frozen=True)
class WordRecord:
    word: str  # As the parser reads it.
    concept: bytes  # Its packed meaning. It is empty once a forgotten word can no longer be restored.
    shown: str  # As it was typed, or `ORDINARY`.
    synonyms: dict[str, str] = field(default_factory=dict)  # Likewise, from how each is read to how it was typed.
    forgotten: float | None = None  # When, in seconds since 1970.
    inherited: bytes | None = None  # The meaning that it had in format 1, which kept no examples.

    @property
    def names(self) -> list[ProperName]:
        """What the parser must know it by."""
        spellings = {} if self.shown == ORDINARY else {self.word: self.shown, **self.synonyms}
        return [ProperName(word, shown) for word, shown in spellings.items()]


@dataclass(frozen=True)
class Perceived:
    """The layers of an example's photo, with what made them."""

    layers: Packed
    versions: dict[str, str]
    profile: Profile

    def packed(self) -> tuple[str, bytes]:
        sizes = {name: len(packed) for name, packed in self.layers.items()}
        header = {"versions": self.versions, "sizes": sizes, "profile": self.profile.to_json()}
        return json.dumps(header), b"".join(self.layers.values())

    @staticmethod
    def unpacked(header: str, joined: bytes) -> "Perceived":
        fields = json.loads(header)
        spans = pairwise(accumulate(fields["sizes"].values(), initial=0))
        layers = {name: joined[start:end] for name, (start, end) in zip(fields["sizes"], spans, strict=True)}
        return Perceived(layers, fields["versions"], Profile.from_json(fields["profile"]))


@dataclass(frozen=True)
class ExampleRecord:
    """A user's answer for one photo. A small copy of the photo is stored with it, for another model to see."""

    number: int
    key: bytes
    path: Path  # Where the photo was when it was given.
    is_positive: bool
    box: list[float] | None  # In fractions, if the user chose one.
    perceived: Perceived

    @property
    def scene(self) -> PhotoScene:
        return scene_of(self.perceived.layers, self.perceived.profile, self.key)


class WordStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def records(self, forgotten: bool = False) -> list[WordRecord]:
        """The words in use, or else the forgotten ones."""
        if not self._database.exists:
            return []
        query = """SELECT word, CAST(concept AS BLOB), coalesce(shown, word), coalesce(synonyms, '{}'), forgotten,
            CAST(inherited AS BLOB) FROM words WHERE (forgotten IS NOT NULL) = ? ORDER BY word"""
        rows = self._database.rows(query, forgotten)
        return [
            WordRecord(word, concept, shown, json.loads(synonyms), *rest)
            for word, concept, shown, synonyms, *rest in rows
        ]

    def names(self) -> list[ProperName]:
        """Every taught word and synonym."""
        return [name for record in self.records() for name in record.names]

    def meanings(self) -> dict[str, bytes]:
        """Each word's packed meaning, under its synonyms too."""
        found: dict[str, bytes] = {}
        for record in self.records():
            found |= dict.fromkeys([*record.names, record.word], record.concept)
        return found

    def put(self, record: WordRecord) -> None:
        values = record.word, record.concept, record.shown, json.dumps(record.synonyms), record.forgotten
        self._database.write("INSERT OR REPLACE INTO words VALUES (?, ?, ?, ?, ?, ?)", *values, record.inherited)

    def erase(self, word: str) -> None:
        with self._database.transaction():
            self._database.write("DELETE FROM examples WHERE word = ?", word)
            self._database.write("DELETE FROM words WHERE word = ?", word)

    def move_examples(self, word: str, new: str) -> None:
        self._database.write("UPDATE examples SET word = ? WHERE word = ?", new, word)

    def expire(self, word: str | None = None) -> None:
        """Erase all but the name of this forgotten word, or of those forgotten long ago.

        The name stays so that the faces named in files do not teach it again.
        """
        for record in self.records(forgotten=True):
            is_old = time.time() - (record.forgotten or 0) > UNDO_SECONDS
            if record.concept and (is_old or record.word == word):
                with self._database.transaction():
                    self.erase(record.word)
                    self.put(WordRecord(record.word, b"", record.shown, forgotten=record.forgotten))

    def examples(self, word: str) -> list[ExampleRecord]:
        """Oldest first."""
        query = "SELECT id, key, path, is_positive, box, versions, layers FROM examples WHERE word = ? ORDER BY id"
        found = []
        for number, key, path, is_positive, box, header, layers in self._database.rows(query, word):
            try:
                chosen, perceived = json.loads(box), Perceived.unpacked(header, layers)
            except (ValueError, KeyError, TypeError):
                raise UserError(f"An example of {word!r} is damaged; forget the word, and teach it again") from None
            found.append(ExampleRecord(number, key, as_path(path), bool(is_positive), chosen, perceived))
        return found

    def words_perceived_otherwise(self, versions: dict[str, str]) -> list[str]:
        """The words, forgotten ones too, that have an example whose layers are not of just these versions."""
        query = """SELECT DISTINCT word FROM examples
            WHERE json_valid(versions) AND json_extract(versions, '$.versions') != json(?)"""
        return self._database.column(query, json.dumps(versions))

    def picture(self, number: int) -> bytes:
        """A JPEG. It is empty for a photo that could not be read when it was given."""
        return next(iter(self._database.column("SELECT picture FROM examples WHERE id = ?", number)), b"")

    def add_example(self, word: str, example: ExampleRecord, picture: bytes) -> None:
        values = word, example.key, os.fsencode(example.path), example.is_positive, json.dumps(example.box)
        statement = "INSERT INTO examples VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)"
        self._database.write(statement, *values, *example.perceived.packed(), picture)

    def set_perceived(self, number: int, perceived: Perceived) -> None:
        self._database.write("UPDATE examples SET versions = ?, layers = ? WHERE id = ?", *perceived.packed(), number)

    def remove_examples(self, numbers: Sequence[int]) -> None:
        self._database.write_each("DELETE FROM examples WHERE id = ?", ((number,) for number in numbers))
