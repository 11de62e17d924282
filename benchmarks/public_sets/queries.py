"""A query with its true photos, and the files that list them."""

import json
import random
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from nscl_nl.parsers import lexicon

from .files import write_lines

Photos = frozenset[str]
# COCO's names that people would word otherwise.
SPOKEN = {"mouse": "computer mouse", "remote": "remote control", "tv": "TV", "sports ball": "ball"}
PAIRED = ("binoculars", "scissors", "skis")
UNCOUNTED = (
    "broccoli", "cardboard", "dirt", "fog", "grass", "gravel", "paper", "sand", "sea", "sky", "snow", "stairs", "straw",
    "water",
)  # fmt: skip


@dataclass(frozen=True)
class Truth:
    """The photos of which a claim is surely true, and the wider set of which it may be. It is false of the rest."""

    sure: Photos = frozenset()
    possible: Photos = frozenset()

    @classmethod
    def of(cls, sure: Iterable[str], doubtful: Iterable[str] = ()) -> "Truth":
        certain = frozenset(sure)
        return cls(certain, certain.union(doubtful))

    def both(self, other: "Truth") -> "Truth":
        return Truth(self.sure & other.sure, self.possible & other.possible)

    def without(self, other: "Truth") -> "Truth":
        return Truth(self.sure - other.possible, self.possible - other.sure)


@dataclass(frozen=True)
class Query:
    text: str
    truth: Truth = Truth()
    lookalikes: Photos = frozenset()  # Photos with the same nouns. Those where the query is false are hard negatives.

    @property
    def hard(self) -> Photos:
        return self.lookalikes - self.truth.possible


def choose(
    queries: Iterable[Query], most: int, draw: random.Random, least_relevant: int = 0, least_hard: int = 0
) -> list[Query]:
    """A random sample of the queries that have enough photos to be scored on."""
    usable = {q.text: q for q in queries if len(q.truth.sure) >= least_relevant and len(q.hard) >= least_hard}
    return draw.sample(list(usable.values()), min(most, len(usable)))


def write_queries(truth_file: Path, text_file: Path, families: dict[str, list[Query]]) -> None:
    """Results are matched to queries by their text, so a text is kept only where it first appears."""
    lines: dict[str, str] = {}
    for family, queries in families.items():
        for query in queries:
            record = {
                "family": family,
                "query": query.text,
                "relevant": sorted(query.truth.sure),
                "unjudged": sorted(query.truth.possible - query.truth.sure),
                "hard": sorted(query.hard),
            }
            lines.setdefault(query.text, json.dumps(record))
    write_lines(truth_file, lines.values())
    write_lines(text_file, lines)


def bare(noun: str) -> str:
    return SPOKEN.get(noun, noun)


def with_article(phrase: str) -> str:
    starts_with_vowel = phrase[0] in "aeiou" or phrase.startswith("hour")
    return f"an {phrase}" if starts_with_vowel else f"a {phrase}"


def one(noun: str) -> str:
    """As in "a dog", "an oven", "a pair of skis" and "grass"."""
    if noun in PAIRED:
        return f"a pair of {noun}"
    return noun if noun in UNCOUNTED else with_article(bare(noun))


def many(noun: str) -> str:
    """As in "dogs", "people" and "grass"."""
    return noun if noun in UNCOUNTED + PAIRED else lexicon.plural(bare(noun))
