"""Makes the layers that need no pixels: from a file's bytes, from its paths and sidecars, and from other layers."""

import logging
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path, PurePath

from nscl_nl.evidence.source import DerivedSource, FileSource, PathSource, PhotoPath, join_by_path, split_by_path
from nscl_nl.evidence.sources import Layers, Packed, source_named

log = logging.getLogger(__name__)

FOLDERS_REMEMBERED = 1024  # photos are read newest first, which goes back and forth among folders

Excluded = Callable[[bytes, list[bytes]], Collection[bytes]]  # from a folder and its names, those that are left out


class Surroundings:
    """What lies around a photo's path: the indexed folders above it, and the files beside it."""

    def __init__(self, roots: Iterable[Path] = (), excluded: Excluded = lambda *_: ()) -> None:
        self._outermost_first, self._excluded = sorted(roots), excluded
        self.names_in = lru_cache(FOLDERS_REMEMBERED)(self._names_in)
        self._sidecars_in = lru_cache(FOLDERS_REMEMBERED)(self._match_sidecars)

    def _names_in(self, folder: Path) -> frozenset[str]:
        """The files that a scan would list, since only their changes are noticed."""
        entries = os.scandir(os.fsencode(folder))
        names = [entry.name for entry in entries if not entry.name.startswith(b".") and os.path.isfile(entry)]
        return frozenset(map(os.fsdecode, set(names).difference(self._excluded(os.fsencode(folder), names))))

    def _match_sidecars(self, source: PathSource[object], folder: Path) -> Mapping[str, Sequence[str]]:
        return source.sidecars(self.names_in(folder))

    def path(self, source: PathSource[object], file: Path) -> PhotoPath:
        root = next(filter(file.is_relative_to, self._outermost_first), file.parent)
        sidecars = self._sidecars_in(source, file.parent).get(file.name, ())
        return PhotoPath(file, PurePath(file.relative_to(root)), tuple(file.parent / name for name in sidecars))


def _guarded(read: Callable[[], bytes], file: Path) -> bytes:
    """Malformed metadata says nothing, and costs the photo nothing else. A failure of the disk is raised."""
    try:
        return read()
    except Exception as error:  # parsers raise every kind of error on damaged files
        if isinstance(error, OSError) and error.errno:
            raise
        log.debug("Cannot read the metadata of %r", file, exc_info=True)
        return b""


class MetadataReader:
    """For one photo or video. `files` can be read now, and `away` are its other paths."""

    def __init__(self, files: Sequence[Path], away: Iterable[Path], surroundings: Surroundings) -> None:
        self._files, self._away, self._surroundings = files, away, surroundings
        self._read: Packed = {}  # what the frames of a video share
        self.met_failure = False  # some sidecar could not be read, and is worth trying again

    def _from_paths(self, source: PathSource[object], stored: bytes) -> bytes:
        try:
            before = split_by_path(stored)
        except ValueError:
            before = {}
        parts = {path: before.get(path, b"") for path in map(os.fsencode, (*self._files, *self._away))}
        for file in self._files:
            try:
                parts[os.fsencode(file)] = _guarded(partial(source.read, self._surroundings.path(source, file)), file)
            except OSError:
                self.met_failure = True
        return join_by_path(parts)

    def layers(self, wanted: Sequence[str], stored: Packed) -> Packed:
        """Those of the wanted layers that can be made now. Raises `OSError` if the photo's own file fails."""
        layers, made = Layers(dict(stored)), {}
        for name in wanted:
            source = source_named(name)
            if isinstance(source, DerivedSource) and all(need in layers for need in source.needs):
                made[name] = source.derive(layers)
            elif name in self._read:
                made[name] = self._read[name]
            elif isinstance(source, FileSource) and self._files:
                made[name] = self._read[name] = _guarded(partial(source.read, self._files[0]), self._files[0])
            elif isinstance(source, PathSource) and (self._files or name in stored):
                made[name] = self._read[name] = self._from_paths(source, stored.get(name, b""))
            layers.packed |= made
        return made
