"""Makes the wanted layers that are not stored. Each photo is committed when done, so a run can die at any time."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from nscl_nl.errors import UserError
from nscl_nl.evidence.sources import first_pass, to_make, wanted_versions
from nscl_nl.index.files import TRY_AGAIN, Stamp, as_path, stamp_of
from nscl_nl.index.report import IndexReport, Progress, Skipped
from nscl_nl.index.scan import Scan
from nscl_nl.index.store import DETECTIONS, Store
from nscl_nl.media.formats import DECODER_VERSION, PHOTO_SUFFIXES, RAW_SUFFIXES, VIDEO_SUFFIXES
from nscl_nl.perception.settings import Perception

if TYPE_CHECKING:
    from nscl_nl.evidence.cluster import Cluster
    from nscl_nl.evidence.perceiver import Perceiver

CHANGED_MEANWHILE = "it changed while it was being read"


class Indexer:
    """One run. Decoders and models are imported only once there is a file to read, so that a rescan is quick."""

    def __init__(
        self, store: Store, perception: Perception, perceiver: Callable[[], "Perceiver | Cluster"], progress: Progress
    ) -> None:
        self._store, self._files, self._load, self._progress = store, store.files, perceiver, progress
        self._perception, self._wanted = perception, wanted_versions(perception)
        self._version_ids: dict[str, int] = {}
        self._report = IndexReport()
        self._scan = Scan(store, self._report)
        self._detected, self._filled = set[int](), set[int]()
        self._failed: set[int] = set()
        self._done = self._total = 0

    def run(self, named: Sequence[Path] = (), excludes: Sequence[str] | None = None) -> IndexReport:
        store, report = self._store, self._report
        if store.setting("decoder") != str(DECODER_VERSION):  # this release may read what an older one could not
            self._files.retry_unread()
            store.set_setting("decoder", str(DECODER_VERSION))
        self._scan.run(named, excludes)
        if changed := self._scan.changed:
            newest_first = sorted(changed.items(), key=lambda item: (-item[1][1], item[0]))
            self._read(dict(newest_first))
        self._fill_in(first_pass())
        self._fill_in(self._wanted)
        if detector := store.version(DETECTIONS, self._wanted[DETECTIONS]):
            store.set_setting(DETECTIONS, str(detector.id))

        roots = self._scan.roots
        outermost = [root for root in roots if not any(other in root.parents for other in roots)]
        report.indexed, report.filled = len(self._detected), len(self._filled - self._detected)
        report.reused = max(0, sum(map(self._files.count, outermost)) - report.offline - report.indexed)
        report.unfinished = sum(map(store.count_with_layout, self._unfinished(self._wanted)))
        report.skipped += [Skipped(*row) for row in self._files.skipped() if any(map(row[0].is_relative_to, outermost))]
        return report

    @cached_property
    def _perceiver(self) -> "Perceiver | Cluster":
        return self._load()

    def _prepare(self, layers: Collection[str]) -> None:
        """Record the versions of layers that are about to be made. A detector that cannot load is never recorded."""
        for name in (name for name in layers if name not in self._version_ids):
            profile = self._perceiver.profile if name == DETECTIONS else None
            known = self._store.version(name, self._wanted[name])
            if known and known.profile and profile and len(known.profile.labels) != len(profile.labels):
                detector = self._perception.detector
                raise UserError(f"{detector} has other classes than when it was first used here; give it another name")
            self._version_ids[name] = known.id if known else self._store.add_version(name, self._wanted[name], profile)
            if name == DETECTIONS:  # from now on, a run that is stopped resumes with this detector
                self._store.set_setting(DETECTIONS, str(self._version_ids[name]))

    def _advance(self) -> None:
        self._done += 1
        self._progress(self._done, self._total)

    # The first pass, over new and changed files

    def _record(self, path: bytes, stamp: Stamp, photo: int | None = None, reason: str | None = None) -> None:
        self._files.record(path, stamp, photo, reason)
        self._done += 1
        if photo and self._scan.vanished[photo]:
            self._scan.vanished[photo] -= 1
            self._report.removed -= 1
            self._report.moved += 1
        elif photo and path in self._scan.new:
            self._report.added += 1

    def _unseen(
        self, changed: dict[bytes, Stamp], copies: dict[bytes, list[bytes]], keys: dict[Path, bytes]
    ) -> Iterator[Path]:
        """The files that need the models. `keys` collects their keys, and `copies` the paths that wait on each."""
        from nscl_nl.media.photo import content_key, is_photo

        for path, stamp in changed.items():
            self._progress(self._done, self._total)
            file = as_path(path)
            suffix = file.suffix.lower()
            try:
                if suffix not in PHOTO_SUFFIXES | RAW_SUFFIXES and not is_photo(file):
                    self._record(path, stamp, reason="a video" if suffix in VIDEO_SUFFIXES else None)
                    continue
                key = content_key(file)
            except OSError as error:
                self._record(path, TRY_AGAIN, reason=error.strerror or str(error))
                continue
            if photo := self._store.photo_with(key):
                self._record(path, stamp, photo)
            elif key in copies:
                copies[key].append(path)
            else:
                copies[key] = [path]
                keys[file] = key
                yield file

    def _read(self, changed: dict[bytes, Stamp]) -> None:
        self._total, copies, keys = len(changed), dict[bytes, list[bytes]](), dict[Path, bytes]()
        files = self._unseen(changed, copies, keys)
        if first := next(files, None):  # moved and copied photos load no model
            from nscl_nl.evidence.perceiver import Job
            from nscl_nl.media.photo import UnreadablePhoto

            layers = first_pass()
            self._prepare(layers)
            for file, outcome in self._perceiver.outcomes(Job(file, layers) for file in chain([first], files)):
                paths = copies.pop(key := keys.pop(file))
                if stamp_of(file) != changed[paths[0]]:  # the layers may not be those of the key
                    outcome = UnreadablePhoto(file, CHANGED_MEANWHILE, lasting=False)
                with self._store.database.transaction():
                    if isinstance(outcome, UnreadablePhoto):
                        for path in paths:
                            self._record(path, changed[path] if outcome.lasting else TRY_AGAIN, reason=outcome.reason)
                    else:
                        photo = self._store.add_photo(key, outcome, self._version_ids)
                        for path in paths:
                            self._record(path, changed[path], photo)
                        self._detected.add(photo)
                self._progress(self._done, self._total)
        self._progress(self._total, self._total)

    # Later passes, over stored photos that lack a layer

    def _unfinished(self, among: Collection[str]) -> dict[str, tuple[str, ...]]:
        """Each layout that lacks some of these layers, with those that it lacks."""
        lacking = {}
        for layout, versions in self._store.layouts().items():
            stored = {name: each.version for name, each in versions.items()}
            if layers := tuple(name for name in to_make(stored, self._wanted) if name in among):
                lacking[layout] = layers
        return lacking

    def _readable(self, among: Collection[str]) -> dict[Path, tuple[int, Stamp, tuple[str, ...]]]:
        """An unchanged file of each photo that lacks some of these layers, with its photo, stamp and those layers."""
        work = {}
        for layout, layers in self._unfinished(among).items():
            for photo in (photo for photo in self._store.with_layout(layout) if photo not in self._failed):
                for path, stamp in self._files.copies(photo).items():
                    if stamp_of(path) == stamp and os.access(path, os.R_OK):
                        work[as_path(path)] = photo, stamp, layers
                        break
        return work

    def _fill_in(self, among: Collection[str]) -> None:
        if not (work := self._readable(among)):
            return
        from nscl_nl.evidence.perceiver import Job
        from nscl_nl.media.photo import UnreadablePhoto

        known = self._store.versions()
        self._prepare(dict.fromkeys(name for _, _, layers in work.values() for name in layers))
        if self._store.versions() != known:  # a version that was only damaged has brought its layers back
            work = self._readable(among)
        self._total += len(work)
        jobs = (Job(file, layers, self._store.layers(photo)) for file, (photo, _, layers) in work.items())
        for file, outcome in self._perceiver.outcomes(jobs):
            photo, stamp, layers = work[file]
            if stamp_of(file) != stamp:
                outcome = UnreadablePhoto(file, CHANGED_MEANWHILE)
            if isinstance(outcome, UnreadablePhoto):
                self._failed.add(photo)
                self._report.skipped.append(Skipped(file, outcome.reason))
            else:
                self._store.replace_layers(photo, outcome, self._version_ids)
                (self._detected if DETECTIONS in layers else self._filled).add(photo)
            self._advance()
