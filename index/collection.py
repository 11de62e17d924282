"""Answers questions about a whole collection, from a search and the metadata of its results."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nscl_nl.errors import UserError
from nscl_nl.evidence.sources import Layers
from nscl_nl.index.browsing import Browsing, Entry
from nscl_nl.index.results import Hit, Results, Scope, Sort, date_order, without_twins
from nscl_nl.index.store import Store
from nscl_nl.index.upkeep import require_photos
from nscl_nl.index.words import Words
from nscl_nl.parsers.english.collection_questions import CollectionQuestion, Wanted, read_collection_question
from nscl_nl.parsers.language.wording import counted

ORDERS: dict[Wanted, Sort] = {"first": "oldest", "last": "date"}
SHOWN_HITS, NAMED_VALUES = 20, 12  # The answer's sentence names this many values, and its table has them all.
EXAMPLES = '"How many photos have dogs?", "When did I last photograph a giraffe?" or "Which countries have I been to?"'

# For each thing to group by: the layer that has it, its values in that layer, and what a photo without any lacks.
GROUPINGS: dict[Wanted, tuple[str, Callable[[Any], Iterable[str]], str]] = {
    "country": ("places", lambda place: [place.address.rpartition(", ")[2]], "location"),
    "town": ("places", lambda place: [place.address] if ", " in place.address else [], "location"),
    "place": ("places", lambda place: [place.address], "location"),
    "year": ("dates", lambda taken: [str(taken.year)], "date"),
    "camera": ("camera", lambda shot: [shot.camera], "camera recorded"),
    "person": ("tags", lambda tags: tags.people, "named person"),
}

Table = tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class CollectionAnswer:
    question: str
    answer: str
    search: str  # What to search for, to see all the photos that it rests on. Empty for the whole collection.
    results: Results  # Some of those photos, and how the search was read.
    table: Table = ()  # Each value with its number of photos, the commonest first.
    notes: tuple[str, ...] = ()

    @property
    def reading(self) -> str:
        return self.results.reading

    @property
    def hits(self) -> tuple[Hit, ...]:
        return self.results.hits


def is_about_collection(text: str) -> bool:
    try:
        return read_collection_question(text) is not None
    except UserError:
        return False


def _lacking_note(lacking: int, total: int, what: str) -> tuple[str, ...]:
    verb = "has" if lacking == 1 else "have"
    return (f"{lacking:,} of the {counted(total, 'photo')} {verb} no {what}.",) if lacking else ()


@dataclass(frozen=True)
class Collection:
    """The photos in one scope of a library. A RAW file and its JPEG count once, as copies do."""

    store: Store
    browse: Browsing
    taught: Words
    scope: Scope
    search: Callable[[str], Results]  # For all matches in the scope.
    commonest: Callable[[int], list[tuple[str, int]]]

    def _matches(self, search: str) -> tuple[Results, Sequence[Hit | Entry]]:
        """All the photos are listed without a search, which would read each one's scene."""
        if not search:
            return Results("", None, "any photo", ()), self.browse.timeline(self.scope)
        results = self.search(search)
        return results, without_twins(results.hits)

    def _values(self, ids: Sequence[int], wanted: Wanted) -> dict[int, set[str]]:
        layer, values_in, _ = GROUPINGS[wanted]
        values = {photo: set[str]() for photo in ids}
        for photo, packed in self.store.layer_of_each(layer, ids).items():
            if value := Layers({layer: packed})[layer]:
                values[photo].update(filter(None, values_in(value)))
        return values

    def _add_taught_people(self, values: dict[int, set[str]]) -> None:
        """Those who are recognised by their faces. One who is tagged too keeps the tag's spelling."""
        spelled = {name.lower(): name for names in values.values() for name in names}
        for word in self.taught.all():
            if word.kind_of == "person":
                for hit in self.search(self.taught.search_for(word.name)).hits:
                    values.get(hit.id, set()).add(spelled.get(word.name.lower(), word.name))

    def _grouped(self, asked: CollectionQuestion, ids: Sequence[int]) -> tuple[str, Table, tuple[str, ...]]:
        values = self._values(ids, asked.wanted)
        if asked.wanted == "person":
            self._add_taught_people(values)
        counts = Counter(value for each in values.values() for value in each)
        table = tuple(sorted(counts.items(), key=lambda row: (-row[1], row[0])))
        notes = _lacking_note(sum(not each for each in values.values()), len(ids), GROUPINGS[asked.wanted][2])
        return str(len(table)) if asked.wants_number else _listed(table), table, notes

    def answer(self, question: str) -> CollectionAnswer:
        if not (asked := read_collection_question(question)):
            raise UserError(f"Name a photo or a folder to ask about, or ask of the whole library: {EXAMPLES}")
        require_photos(self.store)
        if self.scope.folder and not self.browse.holds(Path(self.scope.folder)):
            raise UserError(f"The library has no photos in {self.scope.folder}; index that folder first")
        (results, photos), table, notes = self._matches(asked.search), Table(), tuple[str, ...]()
        if asked.wanted == "count":
            answer = str(len(photos))
        elif asked.wanted == "any":
            answer, notes = ("yes", (f"Found in {counted(len(photos), 'photo')}.",)) if photos else ("no", ())
        elif not photos:
            answer = "no such photo found"
        elif asked.wanted in ("first", "last"):
            photos = sorted(photos, key=lambda each: date_order(each.taken, ORDERS[asked.wanted]))
            answer = str(photos[0].taken.date()) if photos[0].taken else "unknown"
            notes = _lacking_note(sum(not each.taken for each in photos), len(photos), "date")
        elif asked.wanted == "thing":
            if self.scope != Scope():
                raise UserError("What is photographed most can be told only of the whole library")
            table = tuple(self.commonest(NAMED_VALUES))
            answer = _listed(table)
        else:
            answer, table, notes = self._grouped(asked, [each.id for each in photos])
        shown = [each for each in photos[:SHOWN_HITS] if isinstance(each, Hit)]
        shown = shown or self.browse.photos([each.id for each in photos[:SHOWN_HITS]], details=False)
        return CollectionAnswer(question, answer, asked.search, replace(results, hits=(*shown,)), table, notes)


def _listed(table: Table) -> str:
    names = [name for name, _ in table[:NAMED_VALUES]]
    names += [f"{len(table) - len(names):,} more"] if len(table) > len(names) else []
    separator = "; " if any("," in name for name in names) else ", "
    return separator.join(names) or "unknown"
