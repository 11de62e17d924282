"""The size and date of every photo, side by side. In the record they lie scattered, and take seconds to gather."""

import io
import threading
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nscl_nl.atomic import write_whole
from nscl_nl.index import shard_files
from nscl_nl.index.store import Store

FILE = Path(shard_files.FOLDER, "timeline.npz")
WORTH_SAVING = 1000  # photos that had to be read from the record
# A row holds only for the revision of its photo that it names, so a file from any other record does no harm.
ROW = np.dtype([("id", "<i8"), ("revision", "<i8"), ("width", "<u4"), ("height", "<u4"), ("taken", "datetime64[s]")])


class Entry(NamedTuple):
    """As much of a photo or video as it takes to lay it out."""

    id: int
    size: tuple[int, int]
    taken: datetime | None


def _unpacked(size: bytes | None, taken: bytes | None) -> tuple[int, int, datetime | None]:
    """From the start of a photo's detections, and from its dates. A damaged photo has no size."""
    with suppress(ValueError, TypeError):
        width, height = np.frombuffer(size or b"", "<u4").tolist()
        return width, height, datetime.fromisoformat(taken.decode()) if taken else None
    return 0, 0, None


class Entries:
    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._rows: dict[int, tuple[int, int, int, int, datetime | None]] = {}  # by id, as in `ROW`
        self._entries: dict[int, Entry] = {}
        self._revision = 0  # the record's, when they were last brought up to date

    def _load(self) -> None:
        with suppress(Exception), np.load(self._store.folder / FILE) as saved:  # A damaged file counts as none.
            self._rows = {row[0]: row for row in saved["rows"].astype(ROW).tolist()}

    def _save(self) -> None:
        held = self._store.revisions(since=0)  # What has been forgotten is not written again.
        np.savez(packed := io.BytesIO(), rows=np.array([row for row in self._rows.values() if row[0] in held], ROW))
        with suppress(OSError):  # On a full or read-only disk they still serve from memory.
            write_whole(self._store.folder / FILE, packed.getvalue())

    def current(self) -> dict[int, Entry]:
        """By id. It may hold photos that have since been deleted."""
        with self._lock:
            if (revision := self._store.revision()) == self._revision:
                return self._entries
            changed = self._store.revisions(since=self._revision)
            if not self._revision:
                self._load()
            unread = [photo for photo, at in changed.items() if self._rows.get(photo, ())[:2] != (photo, at)]
            for photo, size, dates in self._store.sizes_and_dates(unread):
                self._rows[photo] = (photo, changed[photo], *_unpacked(size, dates))
            if len(unread) >= WORTH_SAVING:
                self._save()
            for photo, _, width, height, taken in filter(None, map(self._rows.get, changed)):
                if width and height:
                    self._entries[photo] = Entry(photo, (width, height), taken)
            self._revision = revision
            return self._entries
