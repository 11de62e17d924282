"""A text as tokens. spaCy parses it once; the rules then take it apart and move its parts, and never parse again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from nscl_nl.parsers.english.names import find_names
from nscl_nl.parsers.english.pipeline import dependency_parse
from nscl_nl.parsers.english.spelling import without_shorthand
from nscl_nl.parsers.language.wording import ProperName

# A sign's own words deny nothing: "a no smoking sign", "a do not enter sign".
SIGN = (
    r"\b(?:do not \w+|no (?:(?!building)\w{3,}ing|entry|entrance|outlet|vacancy|(?:left |right |u )?turns?|\w+ allowed)"
    r"|(?:(?<=\ba )|(?<=\bthe ))no \w+) (?:signs?|zones?|notices?)\b"
)


@dataclass(frozen=True)
class Token:
    text: str
    tag: str  # spaCy's part of speech
    dependency: str = ""
    index: int | None = None  # its place in the text; the gap of a question has none
    governors: tuple[int, ...] = ()  # the tokens above it in the parse and their subjects, nearest first
    attached: bool = False  # no space comes before it, as with "'s"
    name: str = ""  # the taught word that it spells


def _token(parsed: Any, name: str) -> Token:
    governors = [
        token.i
        for ancestor in parsed.ancestors
        for token in [ancestor, *(left for left in ancestor.lefts if left.dep_.startswith("nsubj"))]
    ]
    attached = parsed.i > 0 and not parsed.nbor(-1).whitespace_
    return Token(parsed.text, parsed.tag_, parsed.dep_, parsed.i, tuple(governors), attached, name)


@dataclass(frozen=True)
class Passage:
    """Some of a text's tokens. Patterns match its text, and give its parts as passages."""

    tokens: tuple[Token, ...] = ()

    @staticmethod
    def parse(text: str, names: Sequence[str] = ()) -> "Passage":
        """`text` is already cleaned. Each of `names` in it becomes one token."""
        text = without_shorthand(text, names)
        found = find_names(text, names)
        starting_at = {start: ProperName(name) for (start, _), name in found.items()}
        parsed = dependency_parse(text, whole=[*found, *(sign.span() for sign in re.finditer(SIGN, text))])
        return Passage(tuple(_token(token, starting_at.get(token.idx, "")) for token in parsed))

    def __bool__(self) -> bool:
        return bool(self.tokens)

    def __add__(self, other: "Passage") -> "Passage":
        return Passage(self.tokens + other.tokens)

    @cached_property
    def _pieces(self) -> list[str]:
        """Each token's text, with the space before it."""
        return [token.text if token.attached or k == 0 else f" {token.text}" for k, token in enumerate(self.tokens)]

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def between(self, start: int, end: int) -> "Passage":
        """The tokens whose last character lies in this range of the text."""
        kept, reached = [], 0
        for token, piece in zip(self.tokens, self._pieces, strict=True):
            reached += len(piece)
            if start < reached <= end:
                kept.append(token)
        return Passage(tuple(kept))

    def match(self, pattern: str) -> dict[str, "Passage"] | None:
        """If the whole text fits, the pattern's named groups and the "whole". A group that took no part is empty."""
        found = re.fullmatch(pattern, self.text)
        if found is None:
            return None
        return {"whole": self} | {group: self.between(*found.span(group)) for group in found.groupdict()}

    def split(self, pattern: str) -> list["Passage"]:
        edges = [0, *(edge for found in re.finditer(pattern, self.text) for edge in found.span()), len(self.text)]
        return [self.between(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True)]

    def without(self, pattern: str) -> "Passage":
        return sum(self.split(pattern), Passage())
