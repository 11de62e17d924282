"""The index of terms: which ones a library has, and what a fact about them is worth on each photo."""

import json
import sys
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from nscl_nl.evidence.source import Vocabulary
from nscl_nl.evidence.sources import Layers, source_named
from nscl_nl.index.store import HAS_A_FILE, Store, storable_term
from nscl_nl.parsers.language.program import Fact

LAST_LETTER = chr(sys.maxunicode)
_IS_PRESENT = f"EXISTS (SELECT 1 FROM photos WHERE id = terms.photo AND {HAS_A_FILE})"


class Terms(Vocabulary):
    """A deleted photo's terms do not count."""

    def __init__(self, store: Store) -> None:
        self._store, self._database = store, store.database

    def _among(self, source: str, terms: Collection[str]) -> list[str]:
        query = f"""SELECT value FROM json_each(?)
            WHERE EXISTS (SELECT 1 FROM terms WHERE source = ? AND term = json_each.value AND {_IS_PRESENT})"""
        return self._database.column(query, json.dumps(sorted(map(storable_term, terms))), source)

    def has(self, source: str, term: str) -> bool:
        return bool(self._among(source, [term]))

    def _first_after(self, source: str, prefix: str, after: str) -> str | None:
        query = "SELECT min(term) FROM terms WHERE source = ? AND term > ? AND term < ?"
        return self._database.column(query, source, after, prefix + LAST_LETTER)[0]

    def starting(self, source: str, prefix: str) -> list[str]:
        found = [prefix := storable_term(prefix)]
        while term := self._first_after(source, prefix, found[-1]):
            found.append(term)
        return self._among(source, found)

    def _letters_after(self, source: str, prefix: str) -> Iterator[str]:
        """The letters with which some term goes on. Each takes one step through the index, in any alphabet."""
        after = prefix
        while term := self._first_after(source, prefix, after):
            yield term[len(prefix)]
            after = term[: len(prefix) + 1] + LAST_LETTER

    def near(self, source: str, term: str) -> list[str]:
        spellings = {term := storable_term(term)}
        for at in range(len(term) + 1):
            start, rest = term[:at], term[at:]
            spellings.add(start + rest[1:])
            if not (letters := list(self._letters_after(source, start))):
                break
            spellings.update(start + letter + end for letter in letters for end in (rest, rest[1:]))
        return self._among(source, spellings)

    def layers_with(self, source: str, groups: Sequence[Collection[str]]) -> list[tuple[bytes, list[int]]]:
        """The distinct layers of the photos that have a term from each group, each with its photos."""
        with_any = "SELECT photo FROM terms WHERE source = ? AND term IN (SELECT value FROM json_each(?))"
        values = [value for group in groups for value in (source, json.dumps([*map(storable_term, group)]))]
        photos = " INTERSECT ".join([with_any] * len(groups)) or "SELECT id FROM photos"
        query = f"""SELECT packed, json_group_array(photo) FROM layers
            WHERE photo IN ({photos}) AND version IN (SELECT id FROM versions WHERE source = ?) GROUP BY packed"""
        return [(packed, json.loads(ids)) for packed, ids in self._database.rows(query, *values, source)]


class FiledFact:
    """A fact's log-probabilities: its source's own for the photos that have its terms, and one value for all others."""

    def __init__(self, terms: Terms, fact: Fact, groups: Sequence[Collection[str]]) -> None:
        source, found = source_named(fact.source), terms.layers_with(fact.source, groups)
        values = [Layers({source.name: packed})[source.name] for packed, _ in found]
        scores = np.asarray(source.fact(fact.claim, [*values, None]), np.float32)
        ids = np.array([photo for _, photos in found for photo in photos], np.int64)
        order = ids.argsort()
        self.ids, self.otherwise = ids[order], scores[-1]
        self.scores = scores[:-1].repeat([len(photos) for _, photos in found])[order]

    def on(self, ids: np.ndarray) -> np.ndarray:
        scores, has_terms = np.full(len(ids), self.otherwise), np.isin(ids, self.ids)
        scores[has_terms] = self.scores[self.ids.searchsorted(ids[has_terms])]
        return scores


def filed_facts(store: Store, facts: Collection[Fact]) -> dict[Fact, FiledFact]:
    """For those of the facts that terms index."""
    terms = Terms(store)
    needed = {fact: source_named(fact.source).terms_needed(fact.claim, terms) for fact in facts}
    return {fact: FiledFact(terms, fact, groups) for fact, groups in needed.items() if groups is not None}
