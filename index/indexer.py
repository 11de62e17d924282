"""Brings the record up to date with folders. Every photo is committed as it is done, so a run can die at any time."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from nscl_nl.index.store import Stamp, Store
from nscl_nl.index.walk import list_files
from nscl_nl.perception.settings import Perception

if TYPE_CHECKING:
    from nscl_nl.perception.cluster import Cluster
    from nscl_nl.perception.perceiver import Perceiver

log = logging.getLogger(__name__)

Progress = Callable[[int, int], None]  # files done, and files to do in all
PHOTO_SUFFIXES = frozenset({".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".avif", ".gif", ".tif", ".tiff",
                            ".bmp", ".heic", ".heif", ".hif", ".jxl"})  # fmt: skip
VIDEO_SUFFIXES = frozenset({".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts",
                            ".vob", ".webm", ".wmv"})  # fmt: skip
TRY_AGAIN: Stamp = (-1, 0, 0)  # matches no file, so the next run reads it again


@dataclass(frozen=True)
class Skipped:
    path: Path
    reason: str


@dataclass
class IndexReport:
    indexed: int = 0  # photos that the models ran on
    reused: int = 0  # photos whose scene was already stored
    removed: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    unplugged: list[Path] = field(default_factory=list)  # missing or empty folders, whose photos were kept

    def __str__(self) -> str:
        counts = f"{self.indexed:,} indexed, {self.reused:,} already known, {len(self.skipped):,} skipped"
        return counts + f", {self.removed:,} removed" * bool(self.removed)


def _stamp(path: bytes) -> Stamp:
    try:
        info = os.stat(path)
    except OSError:
        return TRY_AGAIN
    return info.st_size, info.st_mtime_ns, info.st_ctime_ns


class Indexer:
    def __init__(
        self, store: Store, perception: Perception, perceiver: Callable[[], "Perceiver | Cluster"], progress: Progress
    ) -> None:
        self.store, self.perception, self._load, self.progress = store, perception, perceiver, progress
        self.report = IndexReport()
        self._done = self._total = 0

    def run(self, folders: Mapping[Path, Sequence[str]]) -> IndexReport:
        changed: dict[bytes, Stamp] = {}
        for folder, excludes in folders.items():
            changed |= self._compare(folder, excludes)
        if changed:
            self._read(dict(sorted(changed.items(), key=lambda item: (-item[1][1], item[0]))))  # newest first
        present = [folder for folder in folders if folder not in self.report.unplugged]
        outermost = [folder for folder in present if not any(other in folder.parents for other in present)]
        self.report.reused = max(0, sum(map(self.store.count_files, outermost)) - self.report.indexed)
        self.report.skipped = [
            Skipped(*row) for row in self.store.skipped() if any(map(row[0].is_relative_to, present))
        ]
        return self.report

    def _compare(self, folder: Path, excludes: Sequence[str]) -> dict[bytes, Stamp]:
        """Forget the paths that are gone, and return those that are new or changed."""
        listing, known = list_files(folder, excludes), self.store.stamps(folder)
        if not listing.files and self.store.count_files(folder) and not (excludes and list_files(folder).files):
            self.report.unplugged.append(folder)
            return {}
        # A folder that cannot be listed today has not lost its photos.
        hidden = tuple(os.path.join(path, b"") for path in listing.problems)
        gone = [
            path
            for path in known.keys() - listing.files.keys() - listing.problems.keys()
            if not path.startswith(hidden)
        ]
        with self.store.transaction():
            self.store.add_folder(folder, excludes)
            before = self.store.count_files(folder) if gone else 0
            self.store.remove_files(gone)
            self.report.removed += before - self.store.count_files(folder) if gone else 0
            for path, reason in listing.problems.items():
                self.store.set_file(path, TRY_AGAIN, reason=reason)
        return {path: stamp for path, stamp in listing.files.items() if known.get(path) != stamp}

    def _finish(self, path: bytes, stamp: Stamp, photo: int | None = None, reason: str | None = None) -> None:
        self.store.set_file(path, stamp, photo, reason)
        self._done += 1

    def _reuse(self, path: bytes, stamp: Stamp, photo: int) -> None:
        others = self.store.paths([photo]).get(photo, [])[:8]
        with self.store.transaction():  # a move, perhaps out of a folder that this run does not cover
            self.store.remove_files(os.fsencode(other) for other in others if not os.path.lexists(other))
            self._finish(path, stamp, photo)

    def _unseen(
        self, changed: dict[bytes, Stamp], copies: dict[bytes, list[bytes]], keys: dict[Path, bytes]
    ) -> Iterator[Path]:
        """The files that need the models. `keys` collects their keys, and `copies` the paths that wait on each."""
        from nscl_nl.media.photo import RAW_SUFFIXES, content_key, is_photo

        for path, stamp in changed.items():
            self.progress(self._done, self._total)
            file = Path(os.fsdecode(path))
            suffix = file.suffix.lower()
            try:
                if suffix not in PHOTO_SUFFIXES | RAW_SUFFIXES and not is_photo(file):
                    self._finish(path, stamp, reason="a video" if suffix in VIDEO_SUFFIXES else None)
                    continue
                key = content_key(file)
            except OSError as error:
                self._finish(path, TRY_AGAIN, reason=error.strerror or str(error))
                continue
            if photo := self.store.photo_with(key):
                self._reuse(path, stamp, photo)
            elif key in copies:
                copies[key].append(path)
            else:
                copies[key] = [path]
                keys[file] = key
                yield file

    def _read(self, changed: dict[bytes, Stamp]) -> None:
        from nscl_nl.media.photo import UnreadablePhoto

        self._total, copies, keys = len(changed), dict[bytes, list[bytes]](), dict[Path, bytes]()
        files = self._unseen(changed, copies, keys)
        if first := next(files, None):  # moved and copied photos load no model
            perceiver = self._load()
            self.store.record_perception(self.perception, perceiver.labels)
            for file, outcome in perceiver.scenes(chain([first], files)):
                paths = copies.pop(key := keys.pop(file))
                if _stamp(paths[0]) != changed[paths[0]]:  # the scene may not be that of the key
                    outcome = UnreadablePhoto(file, "it changed while it was being read", lasting=False)
                with self.store.transaction():
                    if isinstance(outcome, UnreadablePhoto):
                        for path in paths:
                            self._finish(path, changed[path] if outcome.lasting else TRY_AGAIN, reason=outcome.reason)
                    else:
                        photo = self.store.add_photo(key, outcome.taken, outcome.to_bytes())
                        for path in paths:
                            self._finish(path, changed[path], photo)
                        self.report.indexed += 1
                self.progress(self._done, self._total)
        self.progress(self._total, self._total)
