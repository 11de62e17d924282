"""The record's SQLite file: opening it safely, from any thread, on any disk."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from nscl_nl.errors import UserError
from nscl_nl.index import schema

FILE_NAME = "library.sqlite"
WAIT_SECONDS = 30  # for another process's transaction
RETRY_SECONDS = 0.01


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """SQLite does not wait for other connections when it changes the journal mode, so this does."""
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(RETRY_SECONDS)


class _Session(threading.local):
    connection: sqlite3.Connection | None = None
    refusal: sqlite3.Error | None = None  # why the connection can only read
    stamp: list[tuple[int, int]] | None = None  # of the files, when such a connection was opened


class Database:
    """Each thread has its own connection. Readers never wait for the writer."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self._log = folder / f"{FILE_NAME}-wal"
        self._session = _Session()

    @property
    def exists(self) -> bool:
        """An empty file holds no library yet."""
        return os.path.isfile(self.path) and self.path.stat().st_size > 0

    def make_folder(self) -> None:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"Cannot make a library at {self.path.parent}: {error.strerror}") from None

    def _format(self, connection: sqlite3.Connection) -> int:
        """Refuses, before anything is written, a file that we did not make or cannot understand."""
        query = "SELECT user_version, (SELECT group_concat(name, '/') FROM sqlite_master) FROM pragma_user_version"
        version, names = connection.execute(query).fetchone()
        if version > schema.FORMAT:
            raise UserError(f"The library {self.path.parent} was made by a newer nscl-nl; upgrade to open it")
        expected = schema.TABLE_NAMES.get(version)
        is_ours = set(expected) <= set((names or "").split("/")) if expected else version == 0 and not names
        if not is_ours:
            raise UserError(f"{self.path} is another program's database; choose another folder with --library")
        return version

    def _open_to_write(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, timeout=WAIT_SECONDS, isolation_level=None)
        try:
            if self._format(connection) < schema.FORMAT:
                schema.upgrade(connection)
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            _use_write_ahead_log(connection)
            connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
            connection.execute("SELECT * FROM clock").fetchall()
        except BaseException:
            connection.close()
            raise
        return connection

    def _open_to_read(self) -> sqlite3.Connection:
        """Needs no lock and no shared-memory file, which a read-only or full disk cannot give."""
        options = "mode=ro&vfs=unix-none" if self._log.exists() and self._log.stat().st_size else "immutable=1"
        connection = sqlite3.connect(f"{self.path.absolute().as_uri()}?{options}", isolation_level=None, uri=True)
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")  # the log's index is then kept in memory
        if self._format(connection) == 1:
            schema.view_format_1(connection)
        return connection

    def stamp(self) -> list[tuple[int, int]]:
        """It differs after any process has written to the record."""
        found = []
        for file in (self.path, self._log):
            with suppress(OSError):
                info = file.stat()
                found.append((info.st_size, info.st_mtime_ns))
        return found

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        session = self._session
        try:
            if session.refusal and session.stamp != self.stamp():  # with no lock, nothing else tells of a change
                self.close()
            if not session.connection:
                try:
                    session.connection = self._open_to_write()
                except sqlite3.OperationalError as refusal:
                    if not self.exists:
                        raise
                    session.stamp = self.stamp()
                    session.connection, session.refusal = self._open_to_read(), refusal
            yield session.connection
        except sqlite3.Error as error:
            advice = "free some space and run again" if "full" in str(error) else "nothing was changed"
            raise UserError(f"Cannot use the library {self.path}: {error}; {advice}") from error

    def rows(self, query: str, *values: object) -> list[Any]:
        with self._connection() as connection:
            return connection.execute(query, values).fetchall()

    def column(self, query: str, *values: object) -> list[Any]:
        return [row[0] for row in self.rows(query, *values)]

    def each_row(self, query: str, *values: object) -> Iterator[Any]:
        """For more rows than memory should hold."""
        with self._connection() as connection, closing(connection.execute(query, values)) as cursor:
            yield from cursor

    def write(self, statement: str, *values: object) -> sqlite3.Cursor:
        with self.transaction() as connection:
            return connection.execute(statement, values)

    def write_each(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction() as connection:
            connection.executemany(statement, rows)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """One inside another is part of it."""
        if self._session.refusal:  # the disk may have room again
            self.close()
        with self._connection() as connection:
            if self._session.refusal:
                raise self._session.refusal
            if connection.in_transaction:
                yield connection
                return
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                yield connection

    def compact(self) -> None:
        """Give back the space of deleted rows, and leave no trace of them in the file or its log."""
        with suppress(UserError):  # it needs room for a copy; without that, the deleted rows are still overwritten
            self.rows("VACUUM")
        self.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        if self._session.connection:
            self._session.connection.close()
        self._session.connection = self._session.refusal = None
