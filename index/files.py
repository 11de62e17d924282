"""The record's paths: the indexed folders, and the files seen in them.

Paths are stored as bytes, since file names need not be text.
"""

import json
import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nscl_nl.errors import UserError
from nscl_nl.index.database import Database

Stamp = tuple[int, int, int]  # size, and the times of the last write and the last change, in nanoseconds

TRY_AGAIN: Stamp = (-1, 0, 0)  # matches no file, so the next run reads it again
_INSIDE = "path >= ? AND path < ?"


@dataclass(frozen=True)
class Folder:
    excludes: tuple[str, ...] = ()
    is_scanned: bool = True  # false once it is forgotten inside another folder, where only its patterns still count
    volumes: dict[str, str] = field(default_factory=dict)  # the identities of itself and of the mounts and links in it


def storable(stamp: Stamp) -> Stamp:
    """SQLite's integers hold only the years 1678 to 2262 in nanoseconds, so other times wrap round."""
    size, modified, changed = ((value + 2**63) % 2**64 - 2**63 for value in stamp)
    return size, modified, changed


def stamp_of(path: bytes | Path) -> Stamp:
    try:
        info = os.stat(path)
    except OSError:
        return TRY_AGAIN
    return storable((info.st_size, info.st_mtime_ns, info.st_ctime_ns))


def real_path(folder: str | os.PathLike[str]) -> Path:
    """A folder as the record names it."""
    return Path(os.path.realpath(os.path.expanduser(folder)))


def as_path(stored: bytes) -> Path:
    return Path(os.fsdecode(stored))


def prefix_of(folder: Path | bytes) -> bytes:
    """How every path inside a folder begins."""
    return os.path.join(os.fsencode(folder), b"")


def _span(folder: Path | None) -> tuple[bytes, bytes]:
    """The range of paths inside a folder, or of all."""
    if not folder:
        return b"", b"\xff"
    prefix = prefix_of(folder)
    return prefix, prefix[:-1] + bytes([prefix[-1] + 1])


class Files:
    """Each `folder` is as the record names it."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def folders(self) -> dict[Path, Folder]:
        """Parents come before their children."""
        found = {}
        query = "SELECT path, CAST(excludes AS BLOB), is_scanned, CAST(volumes AS BLOB) FROM folders ORDER BY path"
        for path, excludes, is_scanned, volumes in self._database.rows(query):
            try:
                found[as_path(path)] = Folder(tuple(json.loads(excludes)), bool(is_scanned), json.loads(volumes))
            except ValueError:
                raise UserError(f"The library's entry for {as_path(path)} is damaged; restore a copy") from None
        return found

    def roots(self) -> list[Path]:
        """The indexed folders."""
        return [*map(as_path, self._database.column("SELECT path FROM folders WHERE is_scanned ORDER BY path"))]

    def set_folder(self, path: Path, folder: Folder) -> None:
        values = json.dumps(folder.excludes), folder.is_scanned, json.dumps(folder.volumes)
        self._database.write("INSERT OR REPLACE INTO folders VALUES (?, ?, ?, ?)", os.fsencode(path), *values)

    def remove_folder(self, path: Path) -> None:
        self._database.write("DELETE FROM folders WHERE path = ?", os.fsencode(path))

    def stamps(self, folder: Path) -> dict[bytes, Stamp]:
        query = f"SELECT path, size, modified, changed FROM files WHERE {_INSIDE}"
        return {row[0]: row[1:] for row in self._database.rows(query, *_span(folder))}

    def photo_at(self, path: Path) -> int | None:
        return next(iter(self._database.column("SELECT photo FROM files WHERE path = ?", os.fsencode(path))), None)

    def photos_at(self, folder: Path | None) -> dict[bytes, int]:
        query = f"SELECT path, photo FROM files WHERE {_INSIDE} AND +photo IS NOT NULL"
        return dict(self._database.rows(query, *_span(folder)))

    def photos_starting(self, prefix: bytes) -> dict[bytes, int]:
        query = f"SELECT path, photo FROM files WHERE {_INSIDE} AND +photo IS NOT NULL"
        return dict(self._database.rows(query, prefix, prefix + b"\xff"))

    def photos_ending(self, suffixes: Collection[str]) -> dict[bytes, int]:
        """The suffixes are in lower case and of one length, and match in any case."""
        (length,) = set(map(len, suffixes))
        query = """SELECT path, photo FROM files WHERE +photo IS NOT NULL
            AND lower(CAST(substr(path, ?) AS TEXT)) IN (SELECT value FROM json_each(?))"""
        return dict(self._database.rows(query, -length, json.dumps([*suffixes])))

    def copied(self, folder: Path | None) -> list[int]:
        """The photos that have several files in a folder, or in any."""
        query = f"SELECT photo FROM files WHERE {_INSIDE} AND +photo IS NOT NULL GROUP BY photo HAVING count(*) > 1"
        return self._database.column(query, *_span(folder))

    def is_offline(self, path: Path) -> bool:
        return any(self._database.column("SELECT offline FROM files WHERE path = ?", os.fsencode(path)))

    def offline(self, folder: Path | None = None) -> dict[bytes, str]:
        """The files that are on an unplugged drive, each with the identity that its drive last had."""
        query = f"SELECT path, offline FROM files WHERE {_INSIDE} AND offline IS NOT NULL"
        return dict(self._database.rows(query, *_span(folder)))

    def set_offline(self, paths: Collection[bytes], identity: str | None) -> None:
        self._database.write_each("UPDATE files SET offline = ? WHERE path = ?", ((identity, path) for path in paths))
        if identity is None:  # their sidecars may have gone meanwhile
            self.mark_stale_at(paths)

    def record(self, path: bytes, stamp: Stamp, photo: int | None = None, reason: str | None = None) -> None:
        """A file with neither a photo nor a reason is no photo at all, and is remembered so as not to be read again."""
        reason = reason and reason.encode(errors="replace").decode()
        statement = "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, NULL)"
        with self._database.transaction():
            self.mark_stale_at([path])
            self._database.write(statement, path, *stamp, photo, reason)
            self.mark_stale_at([path])

    def remove(self, paths: Collection[bytes]) -> None:
        self.mark_stale_at(paths)
        self._database.write_each("DELETE FROM files WHERE path = ?", ((path,) for path in paths))

    def move(self, old: Path, new: Path) -> None:
        """Give the files of a folder the paths that they have since it was renamed."""
        before, after = prefix_of(old), prefix_of(new)
        renames = [(after + path[len(before) :], path) for path in self.stamps(old)]
        self.mark_stale_at(path for pair in renames for path in pair)
        self._database.write_each("UPDATE OR REPLACE files SET path = ? WHERE path = ?", renames)

    def retry(self, paths: Iterable[bytes]) -> None:
        """Have these files read again, by this run or the next."""
        self._database.write_each("UPDATE files SET size = ? WHERE path = ?", ((TRY_AGAIN[0], path) for path in paths))

    def retry_unread(self) -> None:
        """Have the next scan read every file that gave no photo."""
        self._database.write("UPDATE files SET size = ? WHERE photo IS NULL", TRY_AGAIN[0])

    def mark_stale_at(self, paths: Iterable[bytes]) -> None:
        """A photo is stale from a change to its paths or sidecars until the layers that come from them are made."""
        statement = "INSERT OR IGNORE INTO stale SELECT photo FROM files WHERE path = ? AND photo IS NOT NULL"
        self._database.write_each(statement, ((path,) for path in paths))

    def set_fresh(self, photo: int) -> None:
        self._database.write("DELETE FROM stale WHERE photo = ?", photo)

    def is_stale(self, photo: int) -> bool:
        return bool(self._database.rows("SELECT 1 FROM stale WHERE photo = ?", photo))

    def stale(self) -> list[int]:
        query = "SELECT photo FROM stale WHERE EXISTS (SELECT 1 FROM files WHERE files.photo = stale.photo)"
        return self._database.column(query)

    def skipped(self) -> list[tuple[Path, str]]:
        query = "SELECT path, reason FROM files WHERE photo IS NULL AND reason IS NOT NULL ORDER BY path"
        return [(as_path(path), reason) for path, reason in self._database.rows(query)]

    def count(self, folder: Path) -> int:
        """How many of a folder's files are photos."""
        return self._database.column(f"SELECT count(photo) FROM files WHERE {_INSIDE}", *_span(folder))[0]

    def count_photos(self) -> int:
        return self._database.column("SELECT count(DISTINCT photo) FROM files")[0]

    def count_all(self, folder: Path) -> int:
        """How many of a folder's files have been read, whether or not they are photos."""
        return self._database.column(f"SELECT count(*) FROM files WHERE {_INSIDE}", *_span(folder))[0]

    def has_photos(self, folder: Path | None = None) -> bool:
        query = f"SELECT 1 FROM files WHERE {_INSIDE} AND +photo IS NOT NULL LIMIT 1"
        return bool(self._database.rows(query, *_span(folder)))

    def photos_in(self, folder: Path | None = None) -> list[int]:
        """The photo of each file in a folder, or in any."""
        query = f"SELECT json_group_array(photo) FROM files WHERE {_INSIDE} AND +photo IS NOT NULL"
        return json.loads(self._database.column(query, *_span(folder))[0])

    def paths(self, ids: Sequence[int], folder: Path | None = None) -> dict[int, list[Path]]:
        """Where each photo is. One that is nowhere, or not in `folder`, is left out."""
        query = """SELECT photos.id, files.path FROM photos CROSS JOIN files ON photo = coalesce(video, photos.id)
            WHERE photos.id IN (SELECT value FROM json_each(?)) AND +files.path >= ? AND +files.path < ?"""
        found: dict[int, list[Path]] = {}
        for photo, path in sorted(self._database.rows(query, json.dumps(ids), *_span(folder))):
            found.setdefault(photo, []).append(as_path(path))
        return found

    def copies(self, photo: int) -> dict[bytes, Stamp]:
        """The files of a photo that were there at the last scan."""
        query = "SELECT path, size, modified, changed FROM files WHERE photo = ? AND offline IS NULL"
        return {row[0]: row[1:] for row in self._database.rows(query, photo)}
