"""The word lists in `data/`."""

from functools import cache
from pathlib import Path

DATA = Path(__file__).parent / "data"


def table(name: str) -> list[list[str]]:
    lines = (DATA / f"{name}.tsv").read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if line and not line.startswith("#")]


@cache
def word_list(name: str) -> dict[str, int]:
    """A named row of `words.tsv`: each word with its position."""
    return {word: k for row in table("words") if row[0] == name for k, word in enumerate(row[1].split(","))}


@cache
def meanings(name: str) -> dict[str, str]:
    """A table of `meaning, wordings` rows, turned into a map from each wording to its meaning."""
    return {wording: row[0] for row in table(name) for wording in row[1].split(",")}
