"""Where the search index lies on disk, and what of it may be deleted."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

FOLDER = "derived"
VERSION = 4  # raise when the columns, or the code that scores them, change
SHARD = 65_536  # photo ids
# Each concept file and detector has an index of its own. So many are kept, for so long after their last use.
INDEXES_KEPT, SECONDS_KEPT = 6, 30 * 24 * 3600


def index_folder(library: Path, fingerprint: str) -> Path:
    return library / FOLDER / f"{fingerprint}.v{VERSION}"


def _own_files(library: Path) -> dict[Path, int]:
    """The files that are named as shards or their drafts are, with their numbers. Any other may be the user's."""
    name = re.compile(r"[0-9a-f]{16}\.v\d+/(?:(\d+)\.npy|\.(\d+)\.npy\.\d+\.\d+\.partial)")
    matches = {file: name.fullmatch(f"{file.parent.name}/{file.name}") for file in library.glob(f"{FOLDER}/*/*")}
    return {file: int(found[1] or found[2]) for file, found in matches.items() if found}


def _delete(files: Sequence[Path]) -> None:
    for file in files:
        file.unlink(missing_ok=True)
        with suppress(OSError):  # only an empty folder goes
            file.parent.rmdir()


def drop_shards(library: Path, ids: Sequence[int]) -> None:
    """Delete every file that holds anything of these photos."""
    numbers = {photo // SHARD for photo in ids}
    _delete([file for file, number in _own_files(library).items() if number in numbers])


def drop_unused(library: Path) -> None:
    """Delete the indexes of older releases, and those that no process has used lately."""
    files = _own_files(library)
    last_used = {file.parent: file.parent.stat().st_mtime for file in files if file.parent.suffix == f".v{VERSION}"}
    latest = sorted(last_used, key=last_used.__getitem__)[-INDEXES_KEPT:]
    kept = [folder for folder in latest if time.time() - last_used[folder] < SECONDS_KEPT]
    _delete([file for file in files if file.parent not in kept])
