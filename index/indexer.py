"""Makes the wanted layers that are not stored. Each photo is committed when done, so a run can die at any time."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from nscl_nl.errors import UserError
from nscl_nl.evidence.source import PixelSource
from nscl_nl.evidence.sources import Packed, first_pass, names_of, source_named, to_make
from nscl_nl.index import unfinished
from nscl_nl.index.companions import LIVE_SECONDS, STILL_SUFFIXES, has_still
from nscl_nl.index.files import TRY_AGAIN, Stamp, as_path, prefix_of, stamp_of
from nscl_nl.index.metadata import Metadata, metadata_layers
from nscl_nl.index.report import IndexReport, OnStage, Progress, Skipped
from nscl_nl.index.scan import Scan
from nscl_nl.index.store import DETECTIONS, Store
from nscl_nl.media.formats import DECODER_VERSION, at_moment, is_video
from nscl_nl.perception.settings import Perception

if TYPE_CHECKING:
    from nscl_nl.evidence.cluster import Cluster
    from nscl_nl.evidence.perceiver import Outcome, Perceiver

CHANGED_MEANWHILE = "it changed while it was being read"


@dataclass
class _Unseen:
    """A photo or video that waits for the models."""

    key: bytes
    paths: list[bytes]  # the first is read, and the others are copies
    moments: Sequence[float | None]  # a still has one, which is None
    outcomes: list["Outcome"] = field(default_factory=list)  # of the moments that are done


class _Unfinished(NamedTuple):
    photo: int
    file: Path
    stamp: Stamp
    layers: tuple[str, ...]


def _in_first_pass(names: Sequence[str]) -> tuple[str, ...]:
    return tuple(name for name in first_pass() if name in names)


class Indexer:
    """One run. Decoders and models are imported only once there is a file to read, so that a rescan is quick."""

    def __init__(
        self,
        store: Store,
        perception: Perception,
        perceiver: Callable[[], "Perceiver | Cluster"],
        progress: Progress,
        on_stage: OnStage = lambda *_: None,
    ) -> None:
        self._store, self._files, self._load, self._progress = store, store.files, perceiver, progress
        self._perception, self._wanted = perception, store.wanted_versions(perception)
        self._on_stage = on_stage
        self._version_ids: dict[str, int] = {}
        self._report = IndexReport()
        self._scan = Scan(store, self._report)
        self._detected, self._filled = set[int](), set[int]()
        self._by_key: dict[bytes, _Unseen] = {}  # what is on its way through the models
        self._failed: set[int] = set()
        self._tried: set[int] = set()  # the photos that a pass over metadata has been through
        self._done = self._total = 0

    def run(self, named: Sequence[Path] = (), excludes: Sequence[str] | None = None) -> IndexReport:
        store, report = self._store, self._report
        if store.setting("decoder") != str(DECODER_VERSION):  # this release may read what an older one could not
            self._files.retry_unread()
            store.set_setting("decoder", str(DECODER_VERSION))
        with store.database.transaction():
            self._scan.add(named, excludes)
            if named:
                unfinished.begin(store, dict.fromkeys(named, 0))
        self._on_stage("Looking through the folders", 0)
        self._scan.run(named, excludes)
        if changed := self._scan.changed:
            newest_first = sorted(changed.items(), key=lambda item: (-item[1][1], item[0]))
            self._read(dict(newest_first))
        self._fill_in_metadata()
        self._fill_in(_in_first_pass(names_of(PixelSource)))
        self._fill_in_metadata()  # for the photos that have just been mended
        self._fill_in(names_of(PixelSource))
        if detector := store.version(DETECTIONS, self._wanted[DETECTIONS]):
            store.set_setting(DETECTIONS, str(detector.id))

        roots = self._scan.roots
        unfinished.end(store, roots)
        outermost = [root for root in roots if not any(other in root.parents for other in roots)]
        report.indexed, report.filled = len(self._detected), len(self._filled - self._detected)
        report.reused = max(0, sum(map(self._files.count, outermost)) - report.offline - report.indexed)
        report.unfinished = sum(map(store.count_with_layout, self._unfinished(self._wanted)))
        report.skipped += [Skipped(*row) for row in self._files.skipped() if any(map(row[0].is_relative_to, outermost))]
        return report

    @cached_property
    def _perceiver(self) -> "Perceiver | Cluster":
        return self._load()

    @cached_property
    def _metadata(self) -> Metadata:
        return Metadata(self._store, self._wanted)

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

    def _begin(self, stage: str, files: int, new: Collection[bytes] = ()) -> None:
        """From here on, a run that is cut short is known to be unfinished."""
        self._on_stage(stage, files)
        prefixes = {root: prefix_of(root) for root in self._scan.roots}
        counts = {root: sum(path.startswith(prefix) for path in new) for root, prefix in prefixes.items()}
        unfinished.begin(self._store, counts)
        self._total += files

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

    def _is_live_clip(self, file: Path) -> bool:
        from nscl_nl.media import video

        return (
            has_still(file, self._metadata.surroundings.names_in(file.parent)) and video.seconds(file) <= LIVE_SECONDS
        )

    def _unseen(self, changed: dict[bytes, Stamp], waiting: dict[Path, _Unseen]) -> Iterator[Path]:
        """The photos and frames that need the models. `waiting` collects what each belongs to."""
        from nscl_nl.media import video
        from nscl_nl.media.decoding import Undecodable
        from nscl_nl.media.photo import content_key, is_photo

        for path, stamp in changed.items():
            self._progress(self._done, self._total)
            file = as_path(path)
            try:
                is_still = file.suffix.lower() in STILL_SUFFIXES or is_photo(file)
                if not is_still and (not is_video(file) or self._is_live_clip(file)):
                    self._record(path, stamp)
                    continue
                photo = self._store.photo_with(key := content_key(file))
                moments: Sequence[float | None] = [None] if is_still or photo else video.moments(file)
            except Undecodable as error:
                self._record(path, stamp, reason=str(error))
                continue
            except OSError as error:
                self._record(path, TRY_AGAIN, reason=error.strerror or str(error))
                continue
            if photo:
                self._record(path, stamp, photo)
            elif key in self._by_key:
                self._by_key[key].paths.append(path)
            else:
                self._by_key[key] = _Unseen(key, [path], moments)
                pictures = [at_moment(file, moment) for moment in moments]
                waiting |= dict.fromkeys(pictures, self._by_key[key])
                yield from pictures

    def _store_seen(self, seen: _Unseen, changed: dict[bytes, Stamp]) -> None:
        """A damaged video keeps the frames that could be read."""
        from nscl_nl.media.photo import UnreadablePhoto

        file, outcomes = as_path(seen.paths[0]), dict(zip(seen.moments, seen.outcomes, strict=True))
        failures = [outcome for outcome in seen.outcomes if isinstance(outcome, UnreadablePhoto)]
        if stamp_of(file) != changed[seen.paths[0]]:  # the layers may not be those of the key
            failures.insert(0, UnreadablePhoto(file, CHANGED_MEANWHILE, lasting=False))
        passing = [failure for failure in failures if not failure.lasting]
        if passing or len(failures) == len(outcomes):
            for path in seen.paths:
                self._record(path, TRY_AGAIN if passing else changed[path], reason=(passing or failures)[0].reason)
            return
        made: dict[float | None, Packed] = {at: layers for at, layers in outcomes.items() if isinstance(layers, dict)}
        with self._store.database.transaction():
            if frames := {moment: layers for moment, layers in made.items() if moment is not None}:
                photo = self._store.add_video(seen.key, frames, self._version_ids)
            else:
                photo = self._store.add_photo(seen.key, made[None], self._version_ids)
            for path in seen.paths:
                self._record(path, changed[path], photo)
            self._metadata.update(photo, _in_first_pass(metadata_layers()))
        self._detected.add(photo)

    def _read(self, changed: dict[bytes, Stamp]) -> None:
        self._begin("Reading new photos", len(changed), self._scan.new)
        waiting: dict[Path, _Unseen] = {}
        pictures = self._unseen(changed, waiting)
        if first := next(pictures, None):  # moved and copied photos load no model
            from nscl_nl.evidence.perceiver import Job

            layers = _in_first_pass(names_of(PixelSource))
            self._prepare(layers)
            for picture, outcome in self._perceiver.outcomes(Job(each, layers) for each in chain([first], pictures)):
                seen = waiting.pop(picture)
                seen.outcomes.append(outcome)
                if len(seen.outcomes) == len(seen.moments):
                    self._store_seen(self._by_key.pop(seen.key), changed)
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

    def _fill_in_metadata(self) -> None:
        store, layers = self._store, metadata_layers()
        lacking = {photo for layout in self._unfinished(layers) for photo in store.with_layout(layout)}
        lacking = set(store.items([*lacking]).values())
        annotated = {self._files.photo_at(as_path(path)) for path in self._scan.annotated}
        work = [photo for photo in sorted(lacking.union(self._files.stale()) - self._tried) if store.is_sound(photo)]
        self._tried.update(work)
        if work and layers:
            self._begin("Reading dates, places and tags", len(work))
        for photo in work:
            if self._metadata.update(photo, layers) and (photo in lacking or photo in annotated):
                self._filled.add(photo)
            if layers:
                self._advance()

    def _readable(self, among: Collection[str]) -> dict[Path, _Unfinished]:
        """Each photo or frame that lacks some of these layers, by its name in a file that is unchanged."""
        work = {}
        for layout, layers in self._unfinished(among).items():
            for photo in (photo for photo in self._store.with_layout(layout) if photo not in self._failed):
                frames = self._store.frames(photo)
                for path, stamp in self._files.copies(min(frames)).items():
                    if stamp_of(path) == stamp and os.access(path, os.R_OK):
                        work[at_moment(as_path(path), frames[photo])] = _Unfinished(photo, as_path(path), stamp, layers)
                        break
        return work

    def _fill_in(self, among: Collection[str]) -> None:
        if not (work := self._readable(among)):
            return
        from nscl_nl.evidence.perceiver import Job
        from nscl_nl.media.photo import UnreadablePhoto

        known = self._store.versions()
        self._prepare(lacking := dict.fromkeys(name for each in work.values() for name in each.layers))
        if self._store.versions() != known:  # a version that was only damaged has brought its layers back
            work = self._readable(among)
        self._begin("Finding " + " and ".join(source_named(name).description for name in lacking), len(work))
        jobs = (Job(picture, each.layers, self._store.layers(each.photo)) for picture, each in work.items())
        for picture, outcome in self._perceiver.outcomes(jobs):
            photo, file, stamp, layers = work[picture]
            if stamp_of(file) != stamp:
                outcome = UnreadablePhoto(file, CHANGED_MEANWHILE)
            if isinstance(outcome, UnreadablePhoto):
                self._failed.add(photo)
                self._report.skipped.append(Skipped(file, outcome.reason))
            else:
                with self._store.database.transaction():
                    self._store.replace_layers(photo, outcome, self._version_ids)
                    self._metadata.update(photo, metadata_layers())  # some may be derived from the new layers
                (self._detected if DETECTIONS in layers else self._filled).add(min(self._store.frames(photo)))
            self._advance()
