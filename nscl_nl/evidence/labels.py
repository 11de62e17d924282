"""Finding a search's words in short texts, such as keywords, captions and the names of files."""

import re
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from nscl_nl.errors import UserError
from nscl_nl.evidence.source import Source, Value, Vocabulary, certainly
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.language.claims import Claim
from nscl_nl.parsers.language.program import Fact
from nscl_nl.parsers.parser import Sense, SenseKind
from nscl_nl.parsers.place_names import is_mainly_place, place_spellings, without_accents
from nscl_nl.parsers.tables import read_packed

Words = tuple[str, ...]

DENIALS = ("no", "not", "without")
LONGEST_WHOLE = 12  # words; nobody types a longer text whole
SHORTEST_UNLISTED_STEM = 5  # letters; a shorter word that ends in "s" is seldom a plural
SHORTEST_SYNONYM = 3  # letters; "US" and "LA" are also plain words
_RUN = re.compile(r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0e7f])+")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def _parts(run: str) -> list[str]:
    """Letters apart from digits, as in "IMG2034" and "Italy2019". A hash stays whole, or "7bed4" would hold a bed."""
    parts = re.findall(r"\d+|\D+", run)
    is_hash = len(parts) > 3 or (len(parts) > 1 and re.fullmatch(r"[\da-f]+", run) and re.search("[a-f]{3}", run))
    return [run] if is_hash else parts


def is_given_name(word: str) -> bool:
    return word in read_packed("dictionary_names")["uses"] or word in read_packed("names")


def _stem(word: str) -> str:
    """The singular, unless that would turn James into jam."""
    if is_given_name(word) or is_mainly_place(word):
        return word
    is_unlisted = len(word) > SHORTEST_UNLISTED_STEM and word not in lexicon.headwords()  # "screenshots"
    return re.sub("(?<!s)s$", "", word) if is_unlisted and lexicon.singular(word) == word else lexicon.singular(word)


@lru_cache(maxsize=20_000)
def words_of(text: str) -> Words:
    plain = re.sub(r"['\u2019]s\b|['\u2019]", "", without_accents(text))
    return tuple(_stem(part) for run in _RUN.findall(plain) for part in _parts(run))


def _ways_to_read(text: str) -> set[Words]:
    """A name such as "NewYork" is one word, and also two."""
    return {words_of(text), words_of(_CAMEL_CASE.sub(" ", text))}


def _means_otherwise(words: Words, start: int, end: int) -> bool:
    """Whether its neighbours change a phrase: "no dogs" and "hot dog" hold no dog, and "New York" is not York."""
    phrase, before, after = " ".join(words[start:end]), words[max(start - 2, 0) : start], words[end : end + 1]
    previous = next((word for word in reversed(before) if word not in ("a", "any", "the")), "")
    if lexicon.senses(phrase) and previous in DENIALS:
        return True
    longer = [f"{word} {phrase}" for word in before[-1:]]
    if any(map(is_mainly_place, longer)):
        return True
    longer += [f"{phrase} {word}" for word in after]
    if is_given_name(phrase) and not is_mainly_place(phrase) and any(map(is_mainly_place, longer)):  # "Santa Fe"
        return True
    compounds = (each for each in longer if lexicon.entry(each).noun and not lexicon.is_kind_of(each, phrase))
    return bool(lexicon.senses(phrase) or is_given_name(phrase)) and not is_mainly_place(phrase) and any(compounds)


def holds(text: str, wanted: Words) -> bool:
    """Whether the words stand together in a text."""
    return bool(wanted) and any(
        words[start : start + len(wanted)] == wanted and not _means_otherwise(words, start, start + len(wanted))
        for words in _ways_to_read(text)
        for start in range(len(words))
    )


@dataclass(frozen=True)
class Field:
    """One kind of text that a source has."""

    key: str  # begins each of its terms
    claim: Claim
    kind: SenseKind | None  # with None, only a rule of the source's own asks about it
    texts: Callable[[Any], Iterable[str]]  # of the source's value

    def whole_term(self, words: Words) -> str:
        return f"{self.key}={' '.join(words)}"

    def terms_within(self, words: Words) -> list[str]:
        """A phrase is looked up by its pairs of words."""
        return [f"{self.key}:{' '.join(each)}" for each in (pairwise(words) if len(words) > 1 else [words])]

    def terms(self, value: Any) -> Iterator[str]:
        for text in self.texts(value):
            for words in _ways_to_read(text):
                yield from (f"{self.key}:{word}" for word in words)
                yield from self.terms_within(words)
                if len(words) <= LONGEST_WHOLE:
                    yield self.whole_term(words)


class LabelledSource(Source[Value]):
    """A source whose facts are words in its texts, and some flags."""

    fields: tuple[Field, ...]

    @abstractmethod
    def flags(self, value: Value) -> Iterable[Fact]:
        """The facts with no words to match that hold of a photo."""

    @abstractmethod
    def flags_meant(self, claim: str) -> Collection[Fact]:
        """Those of which any one makes a claim true. There are none for a claim of another kind."""

    def _read(self, claim: str) -> tuple[Field, Words]:
        for field in self.fields:
            if words := field.claim.words_in(claim):
                return field, words_of(words)
        examples = " or ".join(f'"{field.claim.wording} ..."' for field in self.fields)
        raise UserError(f"Cannot read {claim!r}; write it as {examples}")

    def terms(self, value: Value) -> Iterable[str]:
        found = {term for field in self.fields for term in field.terms(value)}
        return found | {flag.claim for flag in self.flags(value)}

    def terms_needed(self, claim: str, vocabulary: Vocabulary) -> Sequence[Collection[str]]:
        if flags := self.flags_meant(claim):
            return [[flag.claim for flag in flags]]
        field, words = self._read(claim)
        return [[term] for term in field.terms_within(words)]

    def fact(self, claim: str, values: Sequence[Value | None]) -> np.ndarray:
        if flags := set(self.flags_meant(claim)):
            return certainly([value is not None and not flags.isdisjoint(self.flags(value)) for value in values])
        field, words = self._read(claim)
        texts = (() if value is None else field.texts(value) for value in values)
        return certainly([any(holds(text, words) for text in each) for each in texts])

    def senses(self, phrase: str, vocabulary: Vocabulary) -> Iterator[Sense]:
        """A place is also found under its other names: "United States" finds the keyword "USA"."""
        synonyms = [each for each in place_spellings(phrase) if len(each) >= SHORTEST_SYNONYM]
        synonyms = [each for each in synonyms if words_of(each) != words_of(phrase)]
        for field in self.fields:
            for spelling in (phrase, *synonyms):
                if field.kind and has_words(vocabulary, field, spelling):
                    is_whole = vocabulary.has(self.name, field.whole_term(words_of(spelling)))
                    if spelling == phrase or (is_whole and field.kind is not SenseKind.PERSON):
                        yield Sense(field.claim.of(spelling), field.kind, is_whole)


def has_words(vocabulary: Vocabulary, field: Field, phrase: str) -> bool:
    words = words_of(phrase)
    return bool(words) and all(vocabulary.has(field.claim.source, term) for term in field.terms_within(words))


def knows(vocabulary: Vocabulary, fields: Sequence[Field], claim: Claim, phrase: str) -> bool:
    return any(field.claim == claim and has_words(vocabulary, field, phrase) for field in fields)
