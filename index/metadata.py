"""Keeps the layers that need no pixels up to date. It loads no model and decodes nothing."""

import os
from collections.abc import Collection, Mapping

from nscl_nl.errors import UserError
from nscl_nl.evidence.metadata import MetadataReader, Surroundings
from nscl_nl.evidence.source import DerivedSource, FileSource, PathSource
from nscl_nl.evidence.sources import Packed, names_of, with_dependants
from nscl_nl.index.exclusions import Exclusions
from nscl_nl.index.files import as_path, stamp_of
from nscl_nl.index.store import Store


def metadata_layers() -> tuple[str, ...]:
    return names_of(FileSource, PathSource, DerivedSource)


class Metadata:
    """`wanted` gives each layer's version."""

    def __init__(self, store: Store, wanted: Mapping[str, str]) -> None:
        self._store, self._wanted = store, wanted
        self._version_ids: dict[str, int] = {}
        self.surroundings = Surroundings(store.files.roots(), Exclusions(store.files.folders()).among)

    def _version_id(self, name: str) -> int:
        if name not in self._version_ids:
            self._version_ids[name] = self._store.add_version(name, self._wanted[name])
        return self._version_ids[name]

    def update(self, photo: int, among: Collection[str]) -> bool:
        """Make those of these layers that a photo or video lacks, or that its paths have outdated. Says if it did."""
        store, files = self._store, self._store.files
        frames = store.frames(photo)
        item = min(frames)
        stamps, is_stale = files.copies(item), files.is_stale(item)
        here = [as_path(path) for path in stamps if stamp_of(path) == stamps[path] and os.access(path, os.R_OK)]
        reader = MetadataReader(here, files.paths([item]).get(item, ()), self.surroundings)
        by_path = names_of(PathSource)
        changes: dict[int, tuple[Packed, dict[str, int]]] = {}
        for frame in frames:
            if not store.is_sound(frame):  # it is mended first, which may bring its layers back
                return False
            versions, stored = store.versions_of(frame), store.layers(frame)
            current = {name for name, each in versions.items() if each.version == self._wanted.get(name)}
            lacking = [name for name in metadata_layers() if name not in current]
            outdated = with_dependants([*lacking, *by_path] if is_stale else lacking)
            try:
                made = reader.layers([name for name in outdated if name in among], stored)
            except OSError:
                return False
            except UserError:  # a layer that another is derived from is damaged
                store.mark_damaged([frame])
                return False
            # With no path to read, a layer only loses the paths that have gone, and is as old as it was.
            ids = {name: versions[name].id for name in made if name in by_path and not here}
            changed = [name for name in made if made[name] != stored.get(name) or (name in lacking and name not in ids)]
            if layers := {name: made[name] for name in with_dependants(changed) if name in made}:
                changes[frame] = layers, {name: ids.get(name) or self._version_id(name) for name in layers}
        with store.database.transaction():
            for frame, (layers, ids) in changes.items():
                store.replace_layers(frame, layers, ids)
            if reader.met_failure:
                files.mark_stale_at(stamps)
            elif set(by_path) <= set(among):
                files.set_fresh(item)
        return bool(changes)
