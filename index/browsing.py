"""Looking through a library with no search: by date, by folder, by place, and in groups of near-duplicates."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import Literal

from nscl_nl.concept_file import ConceptFile
from nscl_nl.errors import UserError
from nscl_nl.evidence.sources import details_of
from nscl_nl.index import thumbnails
from nscl_nl.index.entries import Entries, Entry
from nscl_nl.index.files import as_path, stamp_of
from nscl_nl.index.folders import is_plugged_in, volume_of
from nscl_nl.index.results import EVERYWHERE, Hit, Scope, hit_at
from nscl_nl.index.store import DETECTIONS, Store
from nscl_nl.index.terms import filed_facts
from nscl_nl.index.trees import Branch, folder_tree, place_tree
from nscl_nl.media.formats import PHOTO_SUFFIXES, RAW_SUFFIXES

# Why a photo cannot be opened: its drive is away, its file has gone from a drive that is here, or it may not be read.
Absence = Literal["offline", "deleted", "unreadable"]

AT_ONCE = 500  # scenes in memory


class Browsing:
    """`Library.browse`. It loads no model. A photo's id lasts for as long as the library keeps the photo."""

    def __init__(self, store: Store, concepts: ConceptFile) -> None:
        self._store, self._concepts = store, concepts
        self._entries = Entries(store)

    def _listed(self, scope: Scope) -> list[Entry]:
        """In no order, with each RAW file that has a JPEG left out."""
        store = self._store
        if not store.database.exists:
            return []
        ids = set(store.files.photos_in(scope.real_folder))
        ids -= {raw for raw, jpeg in self._twins().items() if jpeg in ids}
        for fact in filed_facts(store, scope.place_facts).values():
            ids.intersection_update(fact.ids[fact.scores == 0].tolist())
        entries = list(filter(None, map(self._entries.current().get, ids)))
        if scope.since or scope.until:
            since, until = scope.since or date.min, scope.until or date.max
            return [entry for entry in entries if entry.taken and since <= entry.taken.date() <= until]
        return entries

    def _twins(self) -> dict[int, int]:
        """For each RAW file, the photo of the same name beside it, if there is one."""
        files, twins = self._store.files, {}
        for path, raw in files.photos_ending(RAW_SUFFIXES).items():
            stem = os.path.splitext(path)[0]
            for other, photo in files.photos_starting(stem + b".").items():
                if os.fsdecode(other[len(stem) :]).lower() in PHOTO_SUFFIXES and photo != raw:
                    twins[raw] = photo
        return twins

    def count(self) -> int:
        """How many photos and videos the library holds."""
        return self._store.files.count_photos() if self._store.database.exists else 0

    def timeline(self, scope: Scope = EVERYWHERE, oldest_first: bool = False) -> list[Entry]:
        """Every photo and video in a scope, the newest first. Those with no date come last."""
        entries = sorted(self._listed(scope))
        dated = [entry for entry in entries if entry.taken]
        dated.sort(key=lambda entry: entry.taken or datetime.min, reverse=not oldest_first)
        return dated + [entry for entry in entries if not entry.taken]

    def folders(self) -> tuple[Branch, ...]:
        """The indexed folders, and every folder inside them that holds photos."""
        return folder_tree(self._store, self._twins()) if self._store.database.exists else ()

    def places(self) -> tuple[Branch, ...]:
        """The countries in which photos were taken, with their regions and towns."""
        listed = [entry.id for entry in self._listed(EVERYWHERE)]
        return place_tree(self._store, listed) if listed else ()

    def near_duplicates(self, scope: Scope = EVERYWHERE) -> list[list[Entry]]:
        """The groups of photos that are nearly one picture, the newest group and the largest photo first.

        A photo that has exact copies but no near ones is a group by itself.
        """
        from nscl_nl.index.near_duplicates import group_numbers, photo_vectors

        if not (entries := self.timeline(scope)):
            return []
        mean = self._concepts.model.space.means[1].numpy()
        vectors = photo_vectors(self._store, [entry.id for entry in entries], mean)
        numbers = group_numbers(vectors, entries, self.thumbnail)
        groups, copied = defaultdict(list), set(self._store.files.copied(scope.real_folder))
        for number, entry in zip(numbers.tolist(), entries, strict=True):
            groups[number].append(entry)
        wanted = (group for group in groups.values() if len(group) > 1 or group[0].id in copied)
        return [sorted(group, key=lambda entry: -entry.size[0] * entry.size[1]) for group in wanted]

    def photos(self, ids: Sequence[int], details: bool = True) -> list[Hit]:
        """Those of these photos, videos or frames that the library holds, in this order, each with a score of 1."""
        if not self._store.database.exists:
            return []
        store, found = self._store, {}
        detectors = [each for each in store.versions().values() if each.source == DETECTIONS]
        for start in range(0, len(ids), AT_ONCE):
            paths = store.files.paths(ids[start : start + AT_ONCE])
            for detector in detectors:
                for photo, scene in store.scenes(list(paths), detector).items():
                    hit = hit_at(paths[photo], 1.0, scene, photo)
                    found[photo] = replace(hit, details=details_of(scene)) if details else hit
        return [found[photo] for photo in ids if photo in found]

    def photo(self, photo: int) -> Hit:
        if not (found := self.photos([photo])):
            raise UserError("That photo is no longer in the library")
        return found[0]

    def raw_files(self, hit: Hit) -> list[Path]:
        """The RAW files that are shown as this photo."""
        stems = (os.fsencode(path.with_suffix("")) for path in hit.paths if path.suffix.lower() in PHOTO_SUFFIXES)
        beside = ((stem, path) for stem in stems for path in self._store.files.photos_starting(stem + b"."))
        return [as_path(path) for stem, path in beside if os.fsdecode(path[len(stem) :]).lower() in RAW_SUFFIXES]

    def absence(self, hit: Hit) -> Absence | None:
        """Why no copy of a photo can be read, if none can. It does not wait for the next scan."""
        if not hit.offline:
            return None
        if any(map(os.path.lexists, hit.paths)):
            return "unreadable"
        files = self._store.files
        volumes = (volume_of(path, files.folders()) for path in hit.paths)
        is_away = any(map(files.is_offline, hit.paths)) or not all(map(is_plugged_in, volumes))
        return "offline" if is_away else "deleted"

    def holds(self, folder: Path) -> bool:
        """Whether the library has any photo in a folder."""
        return self._store.files.has_photos(folder)

    def is_all_offline(self, folder: Path) -> bool:
        """Whether the last scan found none of a folder's photos."""
        return 0 < self._store.files.count(folder) <= len(self._store.files.offline(folder))

    def is_unchanged(self, path: Path) -> bool:
        """Whether a file still has the size and the time that it had when it was indexed."""
        photo = self._store.files.photo_at(path)
        stamp = self._store.files.copies(photo).get(os.fsencode(path)) if photo else None
        return stamp is not None and stamp[:2] == stamp_of(path)[:2]

    def thumbnail(self, photo: int) -> bytes:
        """A small WebP in the photo's own shape. One that was made before is there even while the photo is offline."""
        is_held = self._store.database.exists and self._store.items([photo])
        key = self._store.key_since(photo, 0) if is_held else None
        if key:
            with suppress(OSError):
                return thumbnails.file_for(self._store, key).read_bytes()
        hit = self.photo(photo)
        made = thumbnails.made_from(hit.picture)
        if key and self.is_unchanged(hit.path):
            thumbnails.keep(self._store, key, made)
        return made

    def make_thumbnails(self) -> None:
        """Makes those that are missing, the newest photo's first, so that no grid has to wait for them."""
        store = self._store
        ids = [entry.id for entry in self.timeline()]
        for start in range(0, len(ids), AT_ONCE):
            paths = store.files.paths(some := ids[start : start + AT_ONCE])
            for photo in (photo for photo in some if any(map(os.path.exists, paths.get(photo, ())))):
                if (key := store.key_since(photo, 0)) and not thumbnails.file_for(store, key).exists():
                    with suppress(UserError):
                        self.thumbnail(photo)
