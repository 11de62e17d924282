"""What the library returns, and the scope that a search takes."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self, overload

import numpy as np

from nscl_nl.index.files import real_path
from nscl_nl.index.report import Skipped
from nscl_nl.index.unfinished import UnfinishedRun
from nscl_nl.media.formats import RAW_SUFFIXES, at_moment
from nscl_nl.parsers.language import claims
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.wording import unused_note
from nscl_nl.scene import PhotoScene

if TYPE_CHECKING:
    from nscl_nl.explanation import Arrow, Found

# Calling a photo a match from a little under one half gives the best balance of misses and false matches (F1).
MATCH = 0.4

Sort = Literal["score", "date", "oldest"]  # the best, the newest or the oldest first

PLACE_SEPARATOR = ", "
INEXACT = "Only the likeliest photos were judged, so a match may be missing. Judge them all"


@dataclass(frozen=True)
class Scope:
    """Which photos a search looks at. Both dates are included, and a date leaves out photos that have none."""

    folder: Path | str | None = None
    since: date | None = None
    until: date | None = None
    place: str | None = None  # such as "Italy", or "Paris, France" for the photos that were taken in both

    @property
    def real_folder(self) -> Path | None:
        return real_path(self.folder) if self.folder else None

    @property
    def place_facts(self) -> list[p.Fact]:
        return [claims.TAKEN_IN.of(name.strip()) for name in (self.place or "").split(PLACE_SEPARATOR) if name.strip()]

    def narrowing(self, program: p.Truth) -> p.Truth:
        """A program that also asks for this place and these dates."""
        for fact in self.place_facts:
            program = p.And(program, fact)
        if not (self.since or self.until):
            return program
        return p.And(program, p.Taken(str(self.since or date.min), str(self.until or date.max)))


EVERYWHERE = Scope()


@dataclass(frozen=True)
class Hit:
    path: Path = field(init=False)  # These two are fields so that a table of hits has columns for them.
    match: bool = field(init=False)
    paths: tuple[Path, ...]  # every copy that can be read now; or if none can, where the copies were last seen
    score: float
    size: tuple[int, int]
    taken: datetime | None
    objects: tuple["Found", ...] = ()
    relations: tuple["Arrow", ...] = ()
    instances: tuple["Found", ...] = ()  # every box of the things that the search names
    offline: bool = False  # no copy can be read now, as when its drive is unplugged
    moment: float | None = None  # for a video, the seconds from its start to the frame that matched
    details: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)  # its place, tags, camera, text...
    id: int = 0  # of the photo or frame in its library, as `Library.browse` takes it

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", self.paths[0])
        object.__setattr__(self, "match", self.score >= MATCH)

    @property
    def picture(self) -> Path:
        """The path; or for a video, the name of the frame that matched, which serves wherever a photo's path does."""
        return at_moment(self.path, self.moment)

    def __fspath__(self) -> str:
        return os.fspath(self.picture)


def hit_at(paths: Sequence[Path], score: float, scene: PhotoScene, photo: int = 0) -> Hit:
    readable = tuple(path for path in paths if os.access(path, os.R_OK))
    shown = readable or tuple(paths)
    return Hit(shown, score, scene.size, scene.taken, offline=not readable, moment=scene.moment, id=photo)


def date_order(taken: datetime | None, sort: Sort) -> float:
    """A key to sort by. Photos with no date come last."""
    if taken is None or sort == "score":
        return math.inf
    seconds = (taken.replace(tzinfo=None) - datetime.min).total_seconds()
    return -seconds if sort == "date" else seconds


def in_order(hits: Iterable[Hit], sort: Sort = "score") -> list[Hit]:
    """Near misses follow the matches, and always go by score. A video is kept once, at its best frame."""
    best: dict[tuple[Path, ...], Hit] = {}
    for hit in sorted(hits, key=lambda hit: -hit.score):
        best.setdefault(hit.paths, hit)
    return sorted(best.values(), key=lambda hit: date_order(hit.taken if hit.match else None, sort))


def without_twins(hits: Sequence[Hit]) -> list[Hit]:
    """A RAW file and the JPEG of the same name beside it become one hit, which shows the JPEG."""
    merged: list[Hit] = []
    places: dict[tuple[Path, bool], int] = {}
    for hit in hits:
        is_raw = hit.path.suffix.lower() in RAW_SUFFIXES
        stems = [path.with_suffix("") for path in hit.paths]
        if hit.moment is not None:
            merged.append(hit)
            continue
        twin = next((places[stem, not is_raw] for stem in stems if (stem, not is_raw) in places), None)
        if twin is None:
            places |= {(stem, is_raw): len(merged) for stem in stems}
            merged.append(hit)
        else:
            shown, other = (merged[twin], hit) if is_raw else (hit, merged[twin])
            merged[twin] = replace(shown, paths=shown.paths + other.paths, score=merged[twin].score)
    return merged


@dataclass(frozen=True)
class Results(Sequence[Hit]):
    """A sequence of hits, which pandas takes as a table and a notebook shows as a grid."""

    query: str
    program: p.Program | None  # none for a search by example
    reading: str  # the program in plain words
    hits: tuple[Hit, ...]
    unused: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    corrections: tuple[tuple[str, str], ...] = ()  # words as they were typed, and as they were read
    is_exact: bool = True  # false if only the likeliest photos were judged, so that a match may be missing

    def __len__(self) -> int:
        return len(self.hits)

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    @overload
    def __getitem__(self, at: int) -> Hit: ...
    @overload
    def __getitem__(self, at: slice) -> Self: ...
    def __getitem__(self, at: int | slice) -> Hit | Self:
        return replace(self, hits=self.hits[at]) if isinstance(at, slice) else self.hits[at]

    def _repr_html_(self) -> str:
        from nscl_nl.notebook import Tile, grid

        def caption(hit: Hit) -> str:
            return f"{hit.score:.2f}{'' if hit.match else ' (no match)'} {hit.picture.name}"

        notes = [*unused_note(self.unused), *self.notes, *([] if self.is_exact else [f"{INEXACT} with exact=True."])]
        tiles = [Tile(hit.picture, caption(hit), hit.objects, hit.relations) for hit in self.hits]
        return grid(self.reading if self.hits else f"No match for {self.reading}", notes, tiles)


@dataclass(frozen=True, eq=False)
class Evidence:
    """What is known of one photo, whatever is searched for."""

    size: tuple[int, int]
    taken: datetime | None
    detections: tuple["Found", ...]  # those with a detector's score of at least one half
    facts: Mapping[str, tuple[str, ...]]  # as a hit's `details`
    vector: np.ndarray  # [768]: SigLIP 2's unit vector of the whole photo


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
    offline: int = 0  # files that the last scan could not reach
    unfinished: dict[str, int] = field(default_factory=dict)  # for each layer, how many photos still need it
    run: UnfinishedRun | None = None  # of indexing, that is going on or was cut short
