"""The word lists and the built files in `data/`."""

import gzip
import json
from functools import cache
from pathlib import Path
from typing import Any

DATA = Path(__file__).parent / "data"


def table(name: str, folder: Path = DATA) -> list[list[str]]:
    lines = (folder / f"{name}.tsv").read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if line and not line.startswith("#")]


@cache
def word_list(name: str) -> dict[str, int]:
    """A named row of `words.tsv`: each word with its position."""
    return {word: k for row in table("words") if row[0] == name for k, word in enumerate(row[1].split(","))}


@cache
def meanings(name: str) -> dict[str, str]:
    """A table of `meaning, wordings` rows, turned into a map from each wording to its meaning."""
    return {wording: row[0] for row in table(name) for wording in row[1].split(",")}


@cache
def read_packed(name: str) -> Any:
    return json.loads(gzip.decompress((DATA / f"{name}.json.gz").read_bytes()))


def write_packed(name: str, value: object) -> None:
    """The same value always gives the same bytes, so that a rebuild shows only real changes."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    (DATA / f"{name}.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
