"""The record's note of a run of indexing that has not reached its end, whether it is going on or was cut short."""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from nscl_nl.index.store import Store

# For each folder whose run has not ended, how many files the record will have there once they are all read.
EXPECTED_FILES = "unfinished folders"
STOPPED = "stopped"  # set while the user has asked for indexing to wait


@dataclass(frozen=True)
class UnfinishedRun:
    folders: tuple[Path, ...]
    unread: int  # new files that were found but not yet read; with none, only later passes remain
    was_stopped: bool  # on purpose, so that nothing should resume it unasked


def _expected(store: Store) -> dict[Path, int]:
    """A folder that has been forgotten since is left out."""
    roots = store.files.roots()
    with suppress(ValueError, AttributeError):  # A damaged note loses nothing that the next scan does not find.
        noted = json.loads(store.setting(EXPECTED_FILES) or "{}")
        return {Path(folder): int(files) for folder, files in noted.items() if Path(folder) in roots}
    return {}


def _write(store: Store, expected: Mapping[Path, int]) -> None:
    store.set_setting(EXPECTED_FILES, json.dumps({str(folder): files for folder, files in expected.items()}))
    store.set_setting(STOPPED, "")


def begin(store: Store, new_files: Mapping[Path, int]) -> None:
    """Notes that these folders have work to do, and how many files of each the record has yet to see."""
    expected = {folder: store.files.count_all(folder) + new for folder, new in new_files.items()}
    _write(store, _expected(store) | expected)


def end(store: Store, folders: Collection[Path]) -> None:
    if (store.setting(EXPECTED_FILES) or "{}") != "{}":
        _write(store, {folder: files for folder, files in _expected(store).items() if folder not in folders})


def mark_stopped(store: Store) -> None:
    store.set_setting(STOPPED, "yes")


def unfinished_run(store: Store) -> UnfinishedRun | None:
    if not (store.database.exists and (expected := _expected(store))):
        return None
    outermost = [folder for folder in expected if expected.keys().isdisjoint(folder.parents)]
    unread = sum(max(0, expected[folder] - store.files.count_all(folder)) for folder in outermost)
    return UnfinishedRun(tuple(expected), unread, bool(store.setting(STOPPED)))
