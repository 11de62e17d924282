"""Which files a scan leaves out: other programs' previews and bins, and whatever the user's patterns match."""

import fnmatch
import os
import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path

from nscl_nl.index.database import FILE_NAME
from nscl_nl.index.files import Folder, prefix_of

# The thumbnail, snapshot and bin folders of NAS boxes, zips and Windows, in lower case.
OTHERS_FOLDERS = frozenset({b"@eadir", b"#recycle", b"#snapshot", b"@recycle", b"@recently-snapshot", b"__macosx",
                            b"$recycle.bin", b"recycler", b"system volume information"})  # fmt: skip
LIGHTROOM_PREVIEWS = (b".lrdata", b".lrcat-data")
# The libraries of Photos, iPhoto and Aperture keep each photo once in one of these folders, and previews in the rest.
APPLE_LIBRARIES = (b".photoslibrary", b".photolibrary", b".aplibrary")
APPLE_ORIGINALS = (b"originals", b"masters")
# Opening and closing one of these would release this process's locks on it.
LIBRARY_FILES = frozenset(os.fsencode(FILE_NAME + end) for end in ("", "-wal", "-shm", "-journal", ".lock"))


def is_others_folder(parent: bytes, name: bytes) -> bool:
    name = name.lower()
    if parent.lower().endswith(APPLE_LIBRARIES):
        return name not in APPLE_ORIGINALS
    return name in OTHERS_FOLDERS or name.endswith(LIGHTROOM_PREVIEWS)


def _folded(text: str | bytes) -> str:
    """The same for every letter case, and for both ways in which Unicode writes an accented letter."""
    text = os.fsdecode(text).replace(os.sep, "/")
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


class _Pattern:
    """Matches a name, a path relative to its folder, or a whole path; as a glob, or letter for letter."""

    def __init__(self, folder: Path, text: str) -> None:
        self.folder, self.text, self.prefix = folder, text, prefix_of(folder)
        self._start = len(_folded(self.prefix))
        forms = {text, os.path.expanduser(text)}
        forms |= {os.path.realpath(form) for form in forms if os.path.isabs(form)}  # the record's paths have no links
        folded = [_folded(form).removeprefix("./").rstrip("/") for form in forms]
        self._match = re.compile("|".join(rf"{fnmatch.translate(form)}|{re.escape(form)}\Z" for form in folded)).match
        self._may_be_whole = "/" in _folded(text)

    def matches(self, name: str, path: str) -> bool:
        return bool(self._match(name) or self._match(path, self._start) or (self._may_be_whole and self._match(path)))


class Exclusions:
    """Every folder's patterns apply to all that lies inside it, whichever folder owns the path."""

    def __init__(self, folders: Mapping[Path, Folder]) -> None:
        self._patterns = [_Pattern(path, text) for path, folder in folders.items() for text in folder.excludes]
        self._decided: dict[tuple[bytes, bytes], bool] = {}
        self.used: set[tuple[Path, str]] = set()  # the folders and patterns that have matched something

    def among(self, parent: bytes, names: list[bytes]) -> set[bytes]:
        """Those of a folder's entries that a pattern matches."""
        prefix = prefix_of(parent)
        patterns = [pattern for pattern in self._patterns if prefix.startswith(pattern.prefix)]
        if not patterns:
            return set()
        start, folded, matched = _folded(prefix), [*map(_folded, names)], set()
        for pattern in patterns:
            if found := [name for name, text in zip(names, folded, strict=True) if pattern.matches(text, start + text)]:
                self.used.add((pattern.folder, pattern.text))
                matched.update(found)
        return matched

    def _skips_folder(self, root: bytes, folder: bytes) -> bool:
        if len(folder) <= len(root):
            return False
        if (root, folder) not in self._decided:
            self._decided[root, folder] = is_others_folder(*os.path.split(folder)) or self.leaves_out(root, folder)
        return self._decided[root, folder]

    def leaves_out(self, root: bytes, path: bytes) -> bool:
        """Whether a scan of `root` would pass this path by, whether or not it exists now."""
        parent, name = os.path.split(path)
        return self._skips_folder(root, parent) or name.startswith(b".") or bool(self.among(parent, [name]))
