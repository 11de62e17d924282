"""The record: one SQLite file that holds scenes by content, and the paths at which each was seen."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from nscl_nl.errors import UserError
from nscl_nl.perception.settings import Perception

FILE_NAME = "library.sqlite"
MIGRATIONS = (
    """
    CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE photos (id INTEGER PRIMARY KEY AUTOINCREMENT, key BLOB NOT NULL UNIQUE, taken TEXT);
    CREATE INDEX photos_by_date ON photos (taken);
    CREATE TABLE scenes (id INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE, scene BLOB NOT NULL);
    CREATE TABLE folders (path BLOB PRIMARY KEY, excludes TEXT NOT NULL);
    CREATE TABLE files (
        path BLOB PRIMARY KEY, size INTEGER NOT NULL, modified INTEGER NOT NULL, changed INTEGER NOT NULL,
        photo INTEGER REFERENCES photos, reason TEXT
    ) WITHOUT ROWID;
    CREATE INDEX files_by_photo ON files (photo);
    CREATE TABLE words (word TEXT PRIMARY KEY, concept BLOB NOT NULL);
    """,
)

Stamp = tuple[int, int, int]  # size, and the times of the last write and the last change, in nanoseconds


@dataclass(frozen=True)
class Scope:
    """Which photos a search looks at. Both dates are included, and a date leaves out photos that have none."""

    folder: Path | str | None = None
    since: date | None = None
    until: date | None = None


def real_path(folder: str | os.PathLike[str]) -> Path:
    """A folder as the record names it."""
    return Path(os.path.realpath(os.path.expanduser(folder)))


def _below(folder: Path | str | None) -> tuple[bytes, bytes]:
    """The range of paths inside a folder, or of all. Paths are bytes, since file names need not be text."""
    if not folder:
        return b"", b"\xff"
    prefix = os.fsencode(os.path.join(real_path(folder), ""))
    return prefix, prefix[:-1] + bytes([prefix[-1] + 1])


class Store:
    """Each thread has its own connection. Readers never wait for the writer."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self._local = threading.local()

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            if not hasattr(self._local, "connection"):
                self._local.connection = self._connect()
            yield self._local.connection
        except sqlite3.Error as error:
            advice = "free some space and run again" if "full" in str(error) else "nothing was changed"
            raise UserError(f"Cannot use the library {self.path}: {error}; {advice}") from error

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, timeout=30, isolation_level=None)
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > len(MIGRATIONS):
            connection.close()
            raise UserError(f"The library {self.path.parent} was made by a newer nscl-nl; upgrade to open it")
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")
        while version < len(MIGRATIONS):
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                (version,) = connection.execute("PRAGMA user_version").fetchone()  # another process may have got here
                for script in MIGRATIONS[version : version + 1]:
                    for statement in (*script.split(";"), f"PRAGMA user_version = {version + 1}"):
                        connection.execute(statement)
        return connection

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._database() as database:
            return database.execute(query, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._database() as database, database:
            database.execute("BEGIN IMMEDIATE")
            yield

    def close(self) -> None:
        if hasattr(self._local, "connection"):
            self._local.connection.close()
            del self._local.connection

    # Settings and folders

    def perception(self) -> Perception | None:
        rows = self._rows("SELECT value FROM settings WHERE name = 'perception'")
        return Perception(**json.loads(rows[0][0])) if rows else None

    def labels(self) -> tuple[str, ...]:
        return tuple(json.loads(self._rows("SELECT value FROM settings WHERE name = 'labels'")[0][0]))

    def record_perception(self, perception: Perception, labels: Sequence[str]) -> None:
        values = perception.to_json(), json.dumps(labels)
        self._rows("INSERT OR IGNORE INTO settings VALUES ('perception', ?), ('labels', ?)", *values)

    def folders(self) -> dict[Path, list[str]]:
        """Each indexed folder, with the patterns that it leaves out."""
        rows = self._rows("SELECT path, excludes FROM folders ORDER BY path")
        return {Path(os.fsdecode(path)): json.loads(excludes) for path, excludes in rows}

    def folders_inside(self, folder: Path) -> Iterator[Path]:
        """Skips through the path index from one folder to the next, rather than reading every path."""
        (start, end), slash = _below(folder), os.fsencode(os.sep)
        query = """SELECT path FROM files WHERE path >= ?1 AND path < ?2 AND +photo IS NOT NULL
            AND instr(substr(path, ?3), ?4) ORDER BY path LIMIT 1"""
        after = start
        while rows := self._rows(query, after, end, len(start) + 1, slash):
            inner = start + rows[0][0][len(start) :].partition(slash)[0]
            yield Path(os.fsdecode(inner))
            after = inner + bytes([slash[0] + 1])

    def add_folder(self, folder: Path, excludes: Sequence[str]) -> None:
        self._rows("INSERT OR REPLACE INTO folders VALUES (?, ?)", os.fsencode(folder), json.dumps(list(excludes)))

    def discard(self, folder: Path | None) -> list[int]:
        """Drop a folder and the photos that only it had; or with no folder, the deleted photos."""
        query, values = "DELETE FROM photos WHERE NOT EXISTS (SELECT 1 FROM files WHERE photo = photos.id)", []
        with self.transaction():
            if folder:
                query += " AND id IN (SELECT value FROM json_each(?))"
                values, span = [json.dumps(self.photos_in(folder))], _below(folder)
                self._rows("DELETE FROM folders WHERE path = ? OR path >= ? AND path < ?", os.fsencode(folder), *span)
                self._rows("DELETE FROM files WHERE path >= ? AND path < ?", *span)
            return [row[0] for row in self._rows(f"{query} RETURNING id", *values)]

    # Files

    def stamps(self, folder: Path) -> dict[bytes, Stamp]:
        query = "SELECT path, size, modified, changed FROM files WHERE path >= ? AND path < ?"
        return {row[0]: row[1:] for row in self._rows(query, *_below(folder))}

    def set_file(self, path: bytes, stamp: Stamp, photo: int | None = None, reason: str | None = None) -> None:
        """A file with neither a photo nor a reason is no photo at all, and is remembered so as not to be read again."""
        reason = reason and reason.encode(errors="replace").decode()
        self._rows("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", path, *stamp, photo, reason)

    def remove_files(self, paths: Iterable[bytes]) -> None:
        with self._database() as database:
            database.executemany("DELETE FROM files WHERE path = ?", ((path,) for path in paths))

    def skipped(self) -> list[tuple[Path, str]]:
        rows = self._rows("SELECT path, reason FROM files WHERE photo IS NULL AND reason IS NOT NULL ORDER BY path")
        return [(Path(os.fsdecode(path)), reason) for path, reason in rows]

    def count_files(self, folder: Path) -> int:
        return self._rows("SELECT count(photo) FROM files WHERE path >= ? AND path < ?", *_below(folder))[0][0]

    def paths(self, ids: Sequence[int], folder: Path | str | None = None) -> dict[int, list[Path]]:
        """Where each photo is. One that is nowhere, or not in `folder`, is left out."""
        query = (
            "SELECT photo, path FROM files WHERE photo IN (SELECT value FROM json_each(?)) AND +path >= ? AND +path < ?"
        )
        found: dict[int, list[Path]] = {}
        for photo, path in sorted(self._rows(query, json.dumps(ids), *_below(folder))):
            found.setdefault(photo, []).append(Path(os.fsdecode(path)))
        return found

    # Photos

    def photo_with(self, key: bytes) -> int | None:
        return next((row[0] for row in self._rows("SELECT id FROM photos WHERE key = ?", key)), None)

    def key_of(self, photo: int) -> bytes | None:
        return next((row[0] for row in self._rows("SELECT key FROM photos WHERE id = ?", photo)), None)

    def add_photo(self, key: bytes, taken: date | None, scene: bytes) -> int:
        day = taken and taken.isoformat()[:10]
        ((photo,),) = self._rows("INSERT INTO photos (key, taken) VALUES (?, ?) RETURNING id", key, day)
        self._rows("INSERT INTO scenes VALUES (?, ?)", photo, scene)
        return photo

    def scenes(self, ids: Sequence[int]) -> dict[int, bytes]:
        query = "SELECT * FROM scenes WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id"
        return dict(self._rows(query, json.dumps(ids)))

    def ids_between(self, first: int, last: int) -> list[int]:
        return [row[0] for row in self._rows("SELECT id FROM photos WHERE id BETWEEN ? AND ? ORDER BY id", first, last)]

    def last_id(self) -> int:
        return self._rows("SELECT coalesce(max(id), 0) FROM photos")[0][0]

    def photos_in(self, folder: Path | str | None = None) -> list[int]:
        """The photo of each file in a folder, or in any."""
        query = "SELECT json_group_array(photo) FROM files WHERE path >= ? AND path < ? AND +photo IS NOT NULL"
        return json.loads(self._rows(query, *_below(folder))[0][0])

    def with_files(self, ids: Sequence[int]) -> list[int]:
        query = "SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM files WHERE photo = value)"
        return [row[0] for row in self._rows(query, json.dumps(ids))]

    def has_undated(self) -> bool:
        return bool(self._rows("SELECT 1 FROM photos JOIN files ON photo = id WHERE taken IS NULL LIMIT 1"))

    def has_photos(self, folder: Path | str | None = None) -> bool:
        query = "SELECT 1 FROM files WHERE path >= ? AND path < ? AND +photo IS NOT NULL LIMIT 1"
        return bool(self._rows(query, *_below(folder)))

    def counts(self) -> tuple[int, int, int]:
        """Photos that have a file, those of them with no capture date, and scenes of deleted photos."""
        query = "SELECT EXISTS (SELECT 1 FROM files WHERE photo = id) AS kept, taken FROM photos"
        totals = "total(kept), total(kept AND taken IS NULL), total(NOT kept)"
        kept, undated, deleted = map(int, self._rows(f"SELECT {totals} FROM ({query})")[0])
        return kept, undated, deleted

    def problems(self) -> list[str]:
        found = [row[0] for row in self._rows("PRAGMA integrity_check") if row[0] != "ok"]
        found += [f"a row of {row[0]} names a missing photo" for row in self._rows("PRAGMA foreign_key_check")]
        bare = self._rows("SELECT id FROM photos EXCEPT SELECT id FROM scenes")
        return found + [f"photo {row[0]} has no scene" for row in bare]

    # Taught words

    def words(self) -> dict[str, bytes]:
        return dict(self._rows("SELECT * FROM words ORDER BY word"))

    def set_word(self, word: str, concept: bytes) -> None:
        self._rows("INSERT OR REPLACE INTO words VALUES (?, ?)", word, concept)

    def remove_word(self, word: str) -> bool:
        return bool(self._rows("DELETE FROM words WHERE word = ? RETURNING word", word))
