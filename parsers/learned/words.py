"""The list of concept words, which is given, and a sentence with each of them replaced by its type."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from nscl_nl.errors import UserError
from nscl_nl.parsers.cleaning import clean
from nscl_nl.parsers.language.program import SUPERLATIVES

CLEVR_WORDS = Path(__file__).parent / "data" / "clevr.json"
THING = "thing"  # The one concept that is not learned: it holds of every object.
REPEATED = "<repeated>"  # An attribute that was named before, as in "made of the same material".

Listing = Mapping[str, Mapping[str, list[str]]]  # For each kind, each concept's name with its other spellings.


class Kind(StrEnum):
    OBJECTS = "objects"
    RELATIONS = "relations"
    ATTRIBUTES = "attributes"
    SUPERLATIVES = "superlatives"
    METACONCEPTS = "metaconcepts"

    @property
    def token(self) -> str:
        return f"<{self}>"


Signature = tuple[Kind, ...]  # The kind of each of a sentence's slots.


@dataclass(frozen=True)
class Form:
    """All that the parser sees: "what <attributes> is the <objects> <relations> the <objects>".

    Its slots are the typed tokens, numbered by kind and then from left to right.
    """

    tokens: tuple[str, ...]

    @property
    def positions(self) -> list[int]:
        """Where each slot stands among the tokens."""
        return [place for kind in Kind for place, token in enumerate(self.tokens) if token == kind.token]

    @property
    def signature(self) -> Signature:
        return tuple(kind for kind in Kind for _ in range(self.tokens.count(kind.token)))


@dataclass(frozen=True)
class Sentence:
    form: Form
    slots: tuple[tuple[str, ...], ...]  # The concepts in each slot. Only a run of object words gives several.


def _tokens(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[\w']+|;|[^\s\x00-\x7f]", clean(text)))


class ConceptWords:
    """It says which words name concepts, and nothing of what they mean or of which attribute they belong to."""

    def __init__(self, listing: Listing) -> None:
        if unknown := listing.keys() - set(Kind):
            raise UserError(f"Concept words come under {', '.join(Kind)}, not {min(unknown)!r}")
        if unknown := listing.get(Kind.SUPERLATIVES, {}).keys() - set(SUPERLATIVES):
            raise UserError(f"A superlative is named one of {', '.join(SUPERLATIVES)}, not {min(unknown)!r}")
        self.listing = {str(kind): dict(listing.get(kind, {})) for kind in Kind}
        self.listing[Kind.OBJECTS] = {THING: [], **self.listing[Kind.OBJECTS]}
        self._concepts: dict[tuple[str, ...], tuple[Kind, str]] = {}
        for kind in Kind:
            for name, spellings in self.listing[kind].items():
                for spelling in (name, *spellings):
                    if self._concepts.setdefault(_tokens(spelling), (kind, name)) != (kind, name):
                        raise UserError(f"The concept words list {spelling!r} twice")
        self._longest = max(map(len, self._concepts))

    def names(self, kind: Kind) -> list[str]:
        return list(self.listing[kind])

    def only(self, names: Iterable[str]) -> "ConceptWords":
        kept = {THING, *names}
        listed = self.listing.items()
        return ConceptWords({kind: {name: each[name] for name in each if name in kept} for kind, each in listed})

    def _phrases(self, tokens: tuple[str, ...]) -> Iterator[tuple[Kind | None, str]]:
        """Each concept and each other word. The longest spelling wins, so "how big" is not "big"."""
        start = 0
        while start < len(tokens):
            spans = (tokens[start : start + length] for length in range(self._longest, 0, -1))
            span = next((span for span in spans if span in self._concepts), tokens[start : start + 1])
            yield self._concepts.get(span, (None, span[0]))
            start += len(span)

    def read(self, text: str) -> Sentence:
        tokens: list[str] = []
        slots: dict[Kind, list[tuple[str, ...]]] = {kind: [] for kind in Kind}
        for kind, name in self._phrases(_tokens(text)):
            if kind is None:
                tokens.append(name)
            elif kind is Kind.OBJECTS and tokens[-1:] == [kind.token]:
                slots[kind][-1] += (name,)
            elif kind is Kind.ATTRIBUTES and (name,) in slots[kind]:
                tokens.append(REPEATED)
            else:
                tokens.append(kind.token)
                slots[kind].append((name,))
        return Sentence(Form(tuple(tokens)), tuple(slot for kind in Kind for slot in slots[kind]))
