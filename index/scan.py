"""Compares indexed folders with the record: which files are new or changed, which are gone, and which only offline."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from nscl_nl.index import companions, folders
from nscl_nl.index.exclusions import Exclusions
from nscl_nl.index.files import TRY_AGAIN, Files, Folder, Stamp, as_path, prefix_of, real_path, stamp_of, storable
from nscl_nl.index.report import IndexReport, Skipped
from nscl_nl.index.store import Store
from nscl_nl.index.walk import LINKED, UNKNOWN, Listing, list_files
from nscl_nl.media.formats import PHOTO_SUFFIXES, RAW_SUFFIXES, VIDEO_SUFFIXES

Value = TypeVar("Value")
MEDIA_SUFFIXES = PHOTO_SUFFIXES | RAW_SUFFIXES | VIDEO_SUFFIXES
ITSELF = "."  # a folder's own name among its volumes


def _outside(paths: dict[bytes, Value], prefixes: tuple[bytes, ...]) -> dict[bytes, Value]:
    return {path: value for path, value in paths.items() if not path.startswith(prefixes)} if prefixes else paths


def _was_renamed(files: Files, old: Path, new: Path) -> bool:
    """A drive or a new folder may take over an identity, so some file, if any is known, must be there as it was."""
    before, after, stamps = prefix_of(old), prefix_of(new), files.stamps(old)
    return not stamps or any(stamp_of(after + path[len(before) :])[:2] == stamp[:2] for path, stamp in stamps.items())


class Scan:
    """Brings the record's paths up to date, but for the `changed` files, which the indexer must read."""

    def __init__(self, store: Store, report: IndexReport) -> None:
        self._store, self._files, self._report = store, store.files, report
        self._exclusions = Exclusions({})
        self._followed: list[Path] = []  # where the folders that have become links lead
        self.roots: list[Path] = []
        self.changed: dict[bytes, Stamp] = {}
        self.new: set[bytes] = set()  # those of the changed paths that the record did not have
        self.annotated: list[bytes] = []  # unchanged files whose sidecars have changed
        self.vanished = Counter[int]()  # how many files each photo has lost, which may turn up at new paths

    def add(self, named: Sequence[Path], excludes: Sequence[str] | None) -> None:
        """Record the folders and their patterns, before `run`."""
        self._followed = folders.follow_links(self._files)
        folders.add(self._files, named, excludes)

    def run(self, named: Sequence[Path], excludes: Sequence[str] | None) -> None:
        """Scan the named folders with the indexed folders inside them; or with none named, all."""
        listings, renamed = self._list(named), [*self._followed]
        while found := self._renamed_folder(listings):
            with self._store.database.transaction():
                folders.follow(self._files, *found)
            renamed.append(found[1])
            listings = self._list(named)  # the folder has brought its patterns with it
        matched = {text for folder, text in self._exclusions.used if folder in (named or self.roots)}
        self._report.unmatched = [text for text in excludes or () if text not in matched]
        for root, listing in listings.items():
            with self._store.database.transaction():
                self._compare(root, listing)
        self._report.moved += len({path for folder in renamed for path in self._files.photos_at(folder)})

    def _list(self, named: Sequence[Path]) -> dict[Path, Listing]:
        everywhere = self._files.roots()
        self._exclusions = Exclusions(self._files.folders())
        self.roots = [root for root in everywhere if not named or folders.owner_of(root, named)]
        return {root: list_files(root, self._exclusions, everywhere) for root in self.roots}

    def _renamed_folder(self, listings: Mapping[Path, Listing]) -> tuple[Path, Path] | None:
        """A recorded folder that is missing, and the path at which this scan has met it."""
        for old, folder in self._files.folders().items():
            identity = folder.volumes.get(ITSELF, UNKNOWN)
            if identity == UNKNOWN or os.path.isdir(old):
                continue
            for listing in listings.values():
                new = as_path(listing.folders[identity]) if identity in listing.folders else None
                if new and new == real_path(new) and _was_renamed(self._files, old, new):
                    return old, new
        return None

    def _compare(self, root: Path, listing: Listing) -> None:
        folder = self._files.folders()[root]
        nested = tuple(prefix_of(other) for other in self.roots if root in other.parents)
        known = _outside(self._files.stamps(root), nested)
        differing = {path: storable(stamp) for path, stamp in listing.files.items() if known.get(path) != stamp}
        changed = {path: stamp for path, stamp in differing.items() if known.get(path) != stamp}
        self.changed |= changed
        self.new |= changed.keys() - known.keys()

        problems, top = listing.problems, os.fsencode(root)
        if top in problems and not os.path.isdir(root):
            del problems[top]
            self._report.unplugged.append(root)
        missing = known.keys() - listing.files.keys() - problems.keys()
        annotated, clips = companions.affected(known, listing.files, missing.union(changed))
        self._files.mark_stale_at(annotated)
        self._files.retry(clips)
        self.annotated += annotated
        self.changed |= {path: storable(listing.files[path]) for path in clips}
        offline = _outside(self._files.offline(root), nested)
        volumes = {ITSELF: folder.volumes.get(ITSELF, UNKNOWN)}
        if missing or offline:
            photos = _outside(self._files.photos_at(root), nested)
            self._files.remove(missing - photos.keys())
            volumes |= self._account_for(_Absences(root, folder, listing, known, offline), photos, missing)
        volumes |= {os.path.relpath(as_path(path), root): identity for path, identity in listing.volumes.items()}
        self._files.set_folder(root, replace(folder, volumes=volumes))
        for path, reason in problems.items():
            if path == top:
                self._report.skipped.append(Skipped(root, reason))
            else:
                self._files.record(path, TRY_AGAIN, reason=reason)

    def _account_for(self, absences: "_Absences", photos: dict[bytes, int], missing: set[bytes]) -> dict[str, str]:
        """Remove each missing photo or mark it offline. Returns the volumes that are away, with their identities."""
        top, listing = os.fsencode(absences.root), absences.listing
        aliases, unlisted = (tuple(map(prefix_of, paths)) for paths in (listing.aliases, listing.problems))
        missing = missing & photos.keys()
        gone = {path for path in missing if path.startswith(aliases) or self._exclusions.leaves_out(top, path)}
        # A folder that cannot be listed today has not lost its photos.
        unseen = {path for path in missing - gone if path.startswith(unlisted)}
        self._report.offline += len(unseen)
        away = {name: identity for name, identity in absences.volumes.items() if absences.prefix(name) in unlisted}
        for (volume, identity), paths in absences.by_drive(photos.keys() - gone - unseen).items():
            if absences.is_here(volume, identity, paths):
                gone.update(missing.intersection(paths))
                self._files.set_offline([path for path in paths if path in absences.offline], None)
                continue
            self._files.set_offline([path for path in paths if path not in absences.offline], identity)
            self._report.offline += len(paths)
            away[volume] = absences.volumes[volume]
            if absences.root / volume not in self._report.unplugged:
                self._report.unplugged.append(absences.root / volume)
        self._files.remove(gone)
        self._report.removed += len(gone)
        self.vanished.update(photos[path] for path in gone)
        return away


class _Absences:
    """Tells a deleted photo from one on an unplugged drive.

    A volume is an indexed folder, or a mount or link inside one: a place where a drive can come and go.
    """

    def __init__(
        self, root: Path, folder: Folder, listing: Listing, known: dict[bytes, Stamp], offline: dict[bytes, str]
    ) -> None:
        self.root, self.listing, self.known, self.offline = root, listing, known, offline
        self.volumes = {ITSELF: UNKNOWN} | {
            name: identity
            for name, identity in folder.volumes.items()
            if not identity.startswith(LINKED) or os.path.lexists(root / name)  # a deleted link is no unplugged drive
        }

    def prefix(self, volume: str) -> bytes:
        return prefix_of(self.root / volume)

    def by_drive(self, paths: Collection[bytes]) -> dict[tuple[str, str], list[bytes]]:
        """By volume, and by the identity that the volume had when each file was last seen."""
        innermost_first = sorted(((self.prefix(name), name) for name in self.volumes), reverse=True)
        groups = defaultdict(list)
        for path in paths:
            volume = next(name for prefix, name in innermost_first if path.startswith(prefix))
            identity = self.offline.get(path, self.volumes[volume])
            if identity.startswith(LINKED) and not self.volumes[volume].startswith(LINKED):  # its link has gone since
                identity = self.volumes[volume]
            groups[volume, identity].append(path)
        return groups

    def is_here(self, volume: str, identity: str, paths: Sequence[bytes]) -> bool:
        """Whether the drive that held these photos is plugged in. A stray file at its mount point is no proof."""
        if any(path in self.listing.files for path in paths):
            return True
        prefix = self.prefix(volume)
        there = {path: stamp for path, stamp in self.listing.files.items() if path.startswith(prefix)}
        sizes_and_times = {storable(stamp)[:2] for path, stamp in there.items() if path not in self.known}
        if 2 * sum(self.known[path][:2] in sizes_and_times for path in paths) > len(paths):  # most were renamed
            return True
        now = self.listing.volumes.get(os.fsencode(self.root / volume))
        is_same_folder = now == identity and not identity.endswith(UNKNOWN)
        return is_same_folder and any(as_path(path).suffix.lower() in MEDIA_SUFFIXES for path in there)
