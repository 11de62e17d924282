"""One process at a time changes a library's photos."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from nscl_nl.errors import UserError


@contextmanager
def sole_writer(library: Path) -> Iterator[None]:
    """The system releases the lock when its process dies, so none is ever left stale."""
    holder = library / "writer.txt"
    try:
        lock = FileLock(library / "writer.lock").acquire(blocking=False)
    except Timeout:
        who = holder.read_text() if holder.exists() else "another process"
        raise UserError(f"The library is being written by {who}; try again when that ends") from None
    with lock:
        holder.write_text(f"process {os.getpid()}, since {datetime.now():%Y-%m-%d %H:%M}")
        yield
