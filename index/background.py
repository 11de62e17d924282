"""Indexing on a thread of its own, which can be watched, stopped and resumed."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from nscl_nl.errors import UserError
from nscl_nl.index import unfinished, upkeep
from nscl_nl.index.lock import is_being_written
from nscl_nl.index.report import IndexReport
from nscl_nl.index.store import Store

log = logging.getLogger(__name__)


class _Stopped(Exception):
    """Raised between two photos. Each is committed by itself, so nothing is lost."""


@dataclass(frozen=True)
class Stage:
    """One pass of a run."""

    name: str  # such as "Reading new photos"
    done: int = 0
    total: int = 0  # zero where the work cannot be counted
    seconds_left: float | None = None


class _Run:
    def __init__(self) -> None:
        self.stage, self.stopping, self.ended = Stage("Starting"), threading.Event(), threading.Event()
        self.is_stopped_by_user = False  # and not just to make way for a change
        self._done = self._done_before = 0  # the indexer counts on from one pass to the next
        self._first: tuple[float, int] | None = None  # when the pass first moved, with its models loaded, and how far

    def check(self) -> None:
        if self.stopping.is_set():
            raise _Stopped

    def on_stage(self, name: str, total: int) -> None:
        self.check()
        self.stage, self._done_before, self._first = Stage(name, 0, total), self._done, None

    def on_progress(self, done: int, _total: int) -> None:
        self.check()
        self._done, now = done, time.monotonic()
        done = min(max(done - self._done_before, 0), self.stage.total)
        if done and not self._first:
            self._first = now, done
        left = None
        if self._first and done > self._first[1]:
            left = (now - self._first[0]) / (done - self._first[1]) * (self.stage.total - done)
        self.stage = replace(self.stage, done=done, seconds_left=left)


class BackgroundIndexing:
    """`Library.background`. Every method is safe to call twice, and from any thread."""

    def __init__(self, store: Store, index: Callable[..., IndexReport]) -> None:
        self._store, self._index = store, index
        self._run: _Run | None = None
        self._lock = threading.RLock()
        self.runs = 0  # that have ended
        self.report: IndexReport | None = None  # of the last run, if it reached its end
        self.error: str | None = None  # why it did not, if it failed

    @property
    def stage(self) -> Stage | None:
        """What is being done, or None if nothing is."""
        run = self._run
        if not run or run.ended.is_set():
            return None
        return Stage("Stopping") if run.stopping.is_set() else run.stage

    @property
    def is_elsewhere(self) -> bool:
        """Whether another process is part-way through a run."""
        return not self.stage and bool(unfinished.unfinished_run(self._store)) and is_being_written(self._store)

    def start(self, *folders: upkeep.PathLike, exclude: Sequence[str] | None = None) -> None:
        """As `Library.index`, but it returns at once. Work that is under way or unfinished goes on afterwards."""
        roots = upkeep.roots_to_add(self._store, folders)
        with self._lock:
            if self.is_elsewhere:
                raise UserError("Another process is indexing this library; try again when that ends")
            before, self._run, self.error = self._run, _Run(), None
            if before:
                before.stopping.set()
            threading.Thread(target=self._work, args=(self._run, before, roots, exclude), daemon=True).start()

    def _work(self, run: _Run, before: _Run | None, roots: Sequence[Path], exclude: Sequence[str] | None) -> None:
        if before:
            before.ended.wait()
        self.report = None
        try:
            report = self._index(*roots, exclude=exclude, progress=run.on_progress, on_stage=run.on_stage)
            if unfinished.unfinished_run(self._store):
                run.on_progress(0, 0)
                self._index(progress=run.on_progress, on_stage=run.on_stage)
            self.report = report
        except _Stopped:
            if run.is_stopped_by_user:
                with suppress(UserError):  # The disk may be full.
                    unfinished.mark_stopped(self._store)
        except Exception as error:  # Nobody else is there to catch it.
            if not isinstance(error, UserError | OSError):
                log.exception("Indexing failed")
            self.error = str(error)
        finally:
            self.runs += 1
            run.ended.set()

    def resume(self) -> bool:
        """Starts a run if one was cut short or some photo lacks a layer, but not after `stop`. Says if it did."""
        if self.stage or not (self._store.database.exists and self._store.files.roots()):
            return False
        run = unfinished.unfinished_run(self._store)
        is_wanted = not (run.was_stopped or self.is_elsewhere) if run else bool(upkeep.lacking_layers(self._store))
        if is_wanted:
            self.start()
        return is_wanted

    def stop(self) -> None:
        """Asks the run to end after the photos in hand. `start` goes on from there."""
        if run := self._run:
            run.is_stopped_by_user = True
            run.stopping.set()

    def wait(self) -> None:
        while (run := self._run) and not run.ended.is_set():
            run.ended.wait()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For a change that needs the library to itself, such as forgetting a folder."""
        with self._lock:
            run = self._run
            was_running = bool(run and not (run.ended.is_set() or run.stopping.is_set()))
            if run:
                run.stopping.set()
                run.ended.wait()
            try:
                yield
            finally:
                if was_running and self._store.files.roots():
                    self.start()
