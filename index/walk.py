"""Lists the files under a folder, without reading them."""

import fnmatch
import os
import re
import stat
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nscl_nl.index.store import FILE_NAME, Stamp

# Hidden files, which include macOS's "._" twins, and the thumbnail and bin folders of NAS boxes, zips and Windows.
ALWAYS_LEFT_OUT = frozenset(
    {b"@eaDir", b"#recycle", b"#snapshot", b"@Recycle", b"__MACOSX", b"$RECYCLE.BIN", b"System Volume Information"}
)


@dataclass
class Listing:
    files: dict[bytes, Stamp] = field(default_factory=dict)
    problems: dict[bytes, str] = field(default_factory=dict)  # what could not be listed or is no file, and why


def list_files(root: Path, excludes: Sequence[str] = ()) -> Listing:
    """A pattern in `excludes` matches a name, a path relative to `root`, or a whole path, in any letter case."""
    patterns = "|".join(fnmatch.translate(pattern.removeprefix("./").rstrip("/")) for pattern in excludes)
    excluded = re.compile(os.fsencode(patterns), re.IGNORECASE).match if excludes else None
    top, listing = os.fsencode(root), Listing()
    folders, linked, seen = [top], list[bytes](), set[tuple[int, int]]()
    while folders or linked:
        folder = (folders or linked).pop()  # links last, so that a photo keeps its real path
        try:
            identity = os.stat(folder)
            if (identity.st_dev, identity.st_ino) in seen or _leads_back(folder, top):
                continue
            seen.add((identity.st_dev, identity.st_ino))
            entries = list(os.scandir(folder))
        except OSError as error:
            listing.problems[folder] = f"cannot list the folder: {error.strerror}"
            continue
        if folder != top and os.path.exists(os.path.join(folder, FILE_NAME.encode())):
            continue
        for entry in entries:
            name, path = entry.name, entry.path
            if name[0] == 46 or name in ALWAYS_LEFT_OUT:  # 46 is "."
                continue
            if excluded and (excluded(name) or excluded(path[len(top) + 1 :]) or excluded(path)):
                continue
            try:
                info = entry.stat()
            except OSError as error:
                listing.problems[path] = "a link that leads nowhere" if entry.is_symlink() else str(error.strerror)
                continue
            if stat.S_ISREG(info.st_mode):
                listing.files[path] = info.st_size, info.st_mtime_ns, info.st_ctime_ns
            elif stat.S_ISDIR(info.st_mode):
                (linked if entry.is_symlink() else folders).append(path)
            else:
                listing.problems[path] = "not a regular file"
    return listing


def _leads_back(folder: bytes, top: bytes) -> bool:
    """A link to a folder above the root would pull in everything beside it."""
    return os.path.islink(folder) and top.startswith(os.path.join(os.path.realpath(folder), b""))
