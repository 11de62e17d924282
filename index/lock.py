"""One process at a time changes a library's photos."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from filelock import FileLock, Timeout

from nscl_nl.errors import UserError
from nscl_nl.index.database import FILE_NAME
from nscl_nl.index.store import Store

LOCK_NAME = f"{FILE_NAME}.lock"


def is_being_written(store: Store) -> bool:
    try:
        with FileLock(store.folder / LOCK_NAME).acquire(blocking=False):
            return False
    except OSError as error:
        return isinstance(error, Timeout)


@contextmanager
def sole_writer(store: Store) -> Iterator[None]:
    """The system releases the lock when its process dies, so none is ever left stale."""
    store.revision()  # opening the record refuses a folder that is not ours, before a lock file is put in it
    try:
        lock = FileLock(store.folder / LOCK_NAME).acquire(blocking=False)
    except Timeout:
        who = store.setting("writer") or "another process"
        raise UserError(f"The library is being written by {who}; try again when that ends") from None
    except OSError as error:
        raise UserError(f"Cannot write to the library {store.folder}: {error.strerror}") from None
    with lock:
        store.set_setting("writer", f"process {os.getpid()}, since {datetime.now():%Y-%m-%d %H:%M}")
        yield
