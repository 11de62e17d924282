"""What a parser is: from typed text to programs, each with its probability."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from enum import Enum, auto
from typing import Protocol

from nscl_nl.parsers.language import program as p

# From a cleaned search and today's date to the search without the words that a source reads, and their facts.
FactRule = Callable[[str, date], tuple[str, list[p.Truth]]]


@dataclass(frozen=True)
class Reading:
    """One way to understand a text."""

    program: p.Program
    probability: float = 1.0
    triples: tuple[tuple[str, str, str], ...] = ()
    unused: tuple[str, ...] = ()  # content words that the program leaves out
    corrections: tuple[tuple[str, str], ...] = ()  # (as typed, as read): typos, foreign words and emoji
    unknown: tuple[str, ...] = ()  # names and non-words, as typed; a truth holds an `Unknown` for each
    features: tuple[str, ...] = field(default=(), repr=False)  # of a question's reading, for the learned ranking
    rank: int = field(default=0, repr=False)  # its place in the order of the question rules


class SenseKind(Enum):
    PERSON = auto()  # the name of somebody in the photo
    LABEL = auto()  # what the owner wrote of that one photo: a keyword, a caption, the file's name
    COLLECTION = auto()  # the name of a folder or an album, which speaks of many photos at once
    PLACE = auto()
    TIME = auto()
    TEXT = auto()  # words that can be seen in the photo


@dataclass(frozen=True)
class Sense:
    """One thing that a word or a phrase means in a library."""

    fact: p.Truth
    kind: SenseKind
    is_whole: bool = True  # It is all of some tag or name, or somebody's first name.


@dataclass(frozen=True)
class Additions:
    """What one library adds to the language."""

    names: Sequence[str] = ()  # taught words
    rules: Sequence[FactRule] = ()
    senses: Callable[[str], Sequence[Sense]] = lambda phrase: ()  # of a word or a phrase, in lower case


class WordJudge(Protocol):
    """What a text encoder knows of words that the dictionary lacks. Parsers load no such model themselves."""

    def chances(self, phrase: str) -> dict[str, float]:
        """The probabilities that it is a visible "thing", a person's "name" and "nonsense"."""

    def translation(self, word: str) -> str | None:
        """The English noun that clearly means the same."""

    def means_same(self, word: str, other: str) -> bool:
        """Whether two spellings call up the same thing."""


class Parser(Protocol):
    def read_search(self, text: str, additions: Additions) -> list[Reading]:
        """At least one reading, best first. Each program is a truth."""

    def read_question(self, text: str, additions: Additions) -> list[Reading]:
        """The candidate programs, in the parser's own order. There are none when it lies outside the language."""

    def is_question(self, text: str) -> bool:
        """Whether a text is worded as a question."""
