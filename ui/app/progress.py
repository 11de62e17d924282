"""How indexing is going, which every page shows, and which has a page drawn again as the library grows."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

import streamlit as st

from nscl_nl.index.background import Stage
from nscl_nl.index.unfinished import UnfinishedRun
from nscl_nl.parsers.language.wording import counted
from nscl_nl.runtime import activity
from nscl_nl.ui.app.state import library, start_indexing
from nscl_nl.ui.app.widgets import attempt, say, show_outcome
from nscl_nl.ui.app.wording import for_app, model_activity

Result = TypeVar("Result")

POLL_SECONDS = 1
SHORTEST_REST = 2  # seconds between two drawings of a page that follows the library
REST_RATIO = 5  # a page that is slow to draw rests this many times as long, and leaves the cores to indexing


def _roughly(seconds: float) -> str:
    minutes = seconds / 60
    if minutes < 1:
        return "under a minute"
    return f"about {minutes:.0f} min" if minutes < 90 else f"about {minutes / 60:.1f} hours"


def scan_again(place: str) -> None:
    attempt(place, start_indexing)


def _running(stage: Stage) -> None:
    text = f"{stage.name}: {stage.done:,} of {stage.total:,}" if stage.total else f"{stage.name}\u2026"
    if stage.seconds_left is not None:
        text += f", {_roughly(stage.seconds_left)} left"
    work = activity.current() or stage
    with st.container(gap=None):
        say(model_activity() or text)
        st.progress(min(work.done / max(work.total, 1), 1.0))
    st.button("Stop", "stop-indexing", on_click=library().background.stop)


def _unfinished(run: UnfinishedRun) -> None:
    background = library().background
    left = f"{counted(run.unread, 'file')} still to read" if run.unread else "some photos are not fully read"
    if background.is_elsewhere:
        say(f"Another process is indexing: {left}.")
        return
    cause = f" {for_app(background.error)}" if background.error else ""
    say(f"Indexing is unfinished: {left}.{cause}")
    st.button("Resume", "resume-indexing", on_click=scan_again, args=("indexing",))


def _milestone() -> tuple[object, ...]:
    return library().background.runs, library().has_photos


def banner() -> None:
    """A page that sets `follows_library` in the session is also drawn again whenever the library has changed."""
    state, milestone, stamp = st.session_state, _milestone(), library().stamp

    @st.fragment(run_every=POLL_SECONDS)
    def poll() -> None:
        if state.drawn_at:  # The page is not being drawn now.
            has_rested = time.monotonic() - state.drawn_at > max(SHORTEST_REST, REST_RATIO * state.drawn_in)
            if _milestone() != milestone or (state.follows_library and has_rested and library().stamp != stamp):
                state.is_redrawn_unasked = True
                st.rerun()
        stage, run = library().background.stage, library().unfinished_run()
        if stage or run:
            with st.container(key="indexing", horizontal=True, vertical_alignment="center"):
                if stage:
                    _running(stage)
                elif run:
                    _unfinished(run)
                show_outcome("indexing")

    poll()


def watched(text: str, work: Callable[[], Result]) -> Result:
    """Does something slow under a spinner, and tells of any model that it has to download first."""
    pool, place = ThreadPoolExecutor(1), st.empty()
    future = pool.submit(work)
    pool.shutdown(wait=False)
    with st.spinner(text):
        while not wait([future], POLL_SECONDS).done:
            with place:
                say(model_activity() or "", "quiet")
    place.empty()
    return future.result()
