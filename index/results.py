"""What the library returns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from nscl_nl.index.indexer import Skipped

if TYPE_CHECKING:
    from nscl_nl.explanation import Arrow, Found
    from nscl_nl.parsers.language.program import Program

# Calling a photo a match from a little under one half gives the best balance of misses and false matches (F1).
MATCH = 0.4


@dataclass(frozen=True)
class Hit:
    paths: tuple[Path, ...]  # every copy of the photo
    score: float
    size: tuple[int, int]
    taken: datetime | None
    objects: tuple["Found", ...] = ()
    relations: tuple["Arrow", ...] = ()

    @property
    def path(self) -> Path:
        return self.paths[0]

    @property
    def match(self) -> bool:
        return self.score >= MATCH


def without_twins(hits: Sequence[Hit]) -> list[Hit]:
    """A RAW file and the JPEG of the same name beside it become one hit, which shows the JPEG."""
    from nscl_nl.media.photo import RAW_SUFFIXES

    merged: list[Hit] = []
    places: dict[tuple[Path, bool], int] = {}
    for hit in hits:
        is_raw = hit.path.suffix.lower() in RAW_SUFFIXES
        stems = [path.with_suffix("") for path in hit.paths]
        twin = next((places[stem, not is_raw] for stem in stems if (stem, not is_raw) in places), None)
        if twin is None:
            places |= {(stem, is_raw): len(merged) for stem in stems}
            merged.append(hit)
        else:
            shown, other = (merged[twin], hit) if is_raw else (hit, merged[twin])
            merged[twin] = replace(shown, paths=shown.paths + other.paths, score=merged[twin].score)
    return merged


@dataclass(frozen=True)
class Results:
    query: str
    program: "Program | None"  # none for a search by example
    reading: str  # the program in plain words
    hits: tuple[Hit, ...]
    unused: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Status:
    path: Path
    photos: int
    undated: int
    deleted: int  # scenes kept for photos that are in no folder now
    bytes: int
    folders: dict[Path, int]
    skipped: list[Skipped]
    words: list[str]
    detector: str | None
    encoder: str | None
