"""What all tabs share: the library, and the indexing that goes on when a tab closes."""

import logging
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field

import streamlit as st

from nscl_nl.index import Library, UserError


@st.cache_resource(show_spinner=False)
def library() -> Library:
    path, concepts, detector = sys.argv[1:]
    opened = Library(path, concepts=concepts, detector=detector or None)

    def warm_up() -> None:
        with suppress(UserError):
            opened.search("a red door", top=1)

    threading.Thread(target=warm_up, daemon=True).start()
    return opened


def _roughly(seconds: float) -> str:
    if seconds < 60:
        return "under a minute"
    return f"about {seconds / 60:.0f} min" if seconds < 5400 else f"about {seconds / 3600:.1f} hours"


@dataclass
class Indexing:
    running: bool = False
    runs: int = 0  # that have ended
    done: int = 0
    total: int = 0
    outcome: str = ""
    failed: bool = False
    _first: tuple[float, int] | None = None  # the time and the count once the models had loaded
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def start(self, *folders: str) -> None:
        with self._lock:
            if self.running:
                raise UserError("Indexing is already running; try again when it ends")
            self.running, self.done, self.total, self._first = True, 0, 0, None
        threading.Thread(target=self._run, args=(library(), folders), daemon=True).start()

    def _progress(self, done: int, total: int) -> None:
        self.done, self.total = done, total
        self._first = self._first or ((time.monotonic(), done) if done else None)

    def _run(self, opened: Library, folders: tuple[str, ...]) -> None:
        try:
            report = opened.index(*folders, progress=self._progress)
            found = report.indexed + report.reused + len(report.unplugged)
            self.outcome, self.failed = str(report) if found else "No photos were found there.", not found
        except Exception as error:
            if not isinstance(error, UserError | OSError):
                logging.getLogger("nscl_nl").exception("Indexing failed")
            self.outcome, self.failed = str(error), True
        self.running, self.runs = False, self.runs + 1

    def describe(self) -> str:
        if not self._first or self.done <= self._first[1]:
            return "Getting ready. The very first run also downloads the models, which takes a few minutes."
        left = (time.monotonic() - self._first[0]) / (self.done - self._first[1]) * (self.total - self.done)
        return f"Indexing: {self.done:,} of {self.total:,} files, {_roughly(left)} left. You can search already."


@st.cache_resource(show_spinner=False)
def indexing() -> Indexing:
    return Indexing()
