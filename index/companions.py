"""Files that go with a photo: its sidecars, and the clip of a Live Photo."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from nscl_nl.evidence import sources
from nscl_nl.evidence.source import PathSource
from nscl_nl.media.formats import PHOTO_SUFFIXES, RAW_SUFFIXES, VIDEO_SUFFIXES

LIVE_SECONDS = 5  # a Live Photo's clip lasts about three; a longer video that shares a photo's name is an item itself
SLASH = os.fsencode(os.sep)
STILL_SUFFIXES = PHOTO_SUFFIXES | RAW_SUFFIXES


def _stem_if(name: str, suffixes: Collection[str]) -> str | None:
    stem, suffix = os.path.splitext(name.lower())
    return stem if suffix in suffixes else None


@lru_cache(64)
def _still_stems(names: frozenset[str]) -> set[str]:
    return {stem for name in names if (stem := _stem_if(name, STILL_SUFFIXES))}


def has_still(video: Path, names: frozenset[str]) -> bool:
    """Whether a photo of the same name is among the files beside a video."""
    return video.stem.lower() in _still_stems(names)


def live_clip(still: Path) -> Path | None:
    """The clip of a Live Photo."""
    from nscl_nl.media import video
    from nscl_nl.media.decoding import Undecodable

    for clip in map(still.with_suffix, (".MOV", ".mov", ".MP4", ".mp4")):
        with suppress(OSError, Undecodable):
            if clip.is_file() and video.seconds(clip) <= LIVE_SECONDS:
                return clip
    return None


def _by_folder(paths: Iterable[bytes], among: Collection[bytes] | None = None) -> defaultdict[bytes, set[str]]:
    found = defaultdict(set)
    for path in paths:
        folder, _, name = path.rpartition(SLASH)
        if among is None or folder in among:
            found[folder].add(os.fsdecode(name))
    return found


def affected(before: Collection[bytes], now: Collection[bytes], touched: set[bytes]) -> tuple[list[bytes], list[bytes]]:
    """The unchanged files whose sidecars differ, and the unchanged videos whose still has come or gone.

    `touched` are the paths that are new, changed or missing. Folders that have none cost nothing.
    """
    annotated, clips = list[bytes](), list[bytes]()
    if not (before and touched):
        return annotated, clips
    changes = _by_folder(touched)
    old_names, new_names = _by_folder(before, changes), _by_folder(now, changes)
    for folder, changed in changes.items():
        old, new = old_names[folder], new_names[folder]
        if not (unchanged := new - changed):
            continue
        names = set()
        for source in (source for source in sources.SOURCES if isinstance(source, PathSource)):
            had, has = source.sidecars(old), source.sidecars(new)
            names |= {name for name in unchanged if had.get(name) != has.get(name) or changed & {*has.get(name, ())}}
        stems = _still_stems(frozenset(old ^ new))
        annotated += [folder + SLASH + os.fsencode(name) for name in names]
        clips += [folder + SLASH + os.fsencode(name) for name in unchanged if _stem_if(name, VIDEO_SUFFIXES) in stems]
    return annotated, clips
