"""Lists the files that an indexed folder owns, without reading them."""

import os
import stat
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from nscl_nl.index.exclusions import LIBRARY_FILES, Exclusions, is_others_folder
from nscl_nl.index.files import Stamp, prefix_of

UNKNOWN = "unknown"  # the identity of a folder on a file system that has no inode numbers
LINKED = "link "  # begins the identity of a folder that is reached through a link
DOT = ord(".")


@dataclass
class Listing:
    files: dict[bytes, Stamp] = field(default_factory=dict)
    problems: dict[bytes, str] = field(default_factory=dict)  # what could not be listed or is no file, and why
    folders: dict[str, bytes] = field(default_factory=dict)  # by their identities
    volumes: dict[bytes, str] = field(default_factory=dict)  # the root, and each mount or link, with its identity
    aliases: list[bytes] = field(default_factory=list)  # other ways into folders that are listed elsewhere


def _identity(info: os.stat_result) -> str:
    """What a folder keeps when it is renamed, and what differs when another drive is mounted in its place."""
    return f"{info.st_dev}:{info.st_ino}" if info.st_ino else UNKNOWN


def _visit_key(folder: bytes, info: os.stat_result) -> str | bytes:
    return _identity(info) if info.st_ino else os.path.realpath(folder)


def _is_alias(link: bytes, top: bytes, roots: Collection[bytes]) -> bool:
    """A link into an indexed folder adds nothing to it, and one to above the root would pull in all beside it."""
    target = prefix_of(os.path.realpath(link))
    inside = [target[len(prefix) - 1 :] for prefix in map(prefix_of, roots) if target.startswith(prefix)]
    return prefix_of(top).startswith(target) or any(os.fsencode(os.sep + ".") not in rest for rest in inside)


def list_files(root: Path, exclusions: Exclusions, all_roots: Collection[Path]) -> Listing:
    """Other indexed folders inside `root` own their files, and are not entered."""
    top, roots, listing = os.fsencode(root), {*map(os.fsencode, all_roots)}, Listing()
    visited = set()
    for other in roots - {top}:
        with suppress(OSError):
            visited.add(_visit_key(other, os.stat(other)))
    with suppress(OSError):  # it may be one of those by another name, as through a second mount
        visited.discard(_visit_key(top, os.stat(top)))
    plain: list[tuple[bytes, int | None]] = [(top, None)]  # each with its parent's device
    linked: list[tuple[bytes, int | None]] = []
    while plain or linked:
        is_link = not plain  # links go last, so that a photo keeps its real path
        folder, parent_device = linked.pop() if is_link else plain.pop()
        try:
            info = os.stat(folder)
            if _visit_key(folder, info) in visited or (is_link and _is_alias(folder, top, roots)):
                listing.aliases.append(folder)
                continue
            visited.add(_visit_key(folder, info))
            entries = [entry for entry in os.scandir(folder) if entry.name[0] != DOT]
        except OSError as error:
            listing.problems[folder] = f"cannot list the folder: {error.strerror}"
            continue
        listing.folders[_identity(info)] = folder
        if is_link or info.st_dev != parent_device:
            listing.volumes[folder] = (LINKED if is_link else "") + _identity(info)
        passed_by = exclusions.among(folder, [entry.name for entry in entries]) | LIBRARY_FILES
        for entry in entries:
            if entry.name in passed_by:
                continue
            try:
                found = entry.stat()
            except OSError as error:
                if entry.path not in roots:
                    listing.problems[entry.path] = _why_not(entry, error)
                continue
            if stat.S_ISREG(found.st_mode):
                listing.files[entry.path] = found.st_size, found.st_mtime_ns, found.st_ctime_ns
            elif not stat.S_ISDIR(found.st_mode):
                listing.problems[entry.path] = "not a regular file"
            elif entry.path not in roots and not is_others_folder(folder, entry.name):
                (linked if entry.is_symlink() else plain).append((entry.path, info.st_dev))
    return listing


def _why_not(entry: os.DirEntry[bytes], error: OSError) -> str:
    return "a link that leads nowhere" if entry.is_symlink() else str(error.strerror)
