"""What can be done with results: teach a word from the picked ones, and take them out."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import streamlit as st

from nscl_nl.index import Hit, Results, Scope, UserError, exports
from nscl_nl.parsers.language.wording import counted
from nscl_nl.ui.app.state import library
from nscl_nl.ui.app.widgets import say, sentences
from nscl_nl.ui.messages import coco_note, copy_report


def _clear_picks() -> None:
    st.session_state.update(picked=[], cleared=st.session_state.get("cleared", 0) + 1)


def change_library(action: Callable[[], object], outcome: str | None = None) -> bool:
    """For a callback that teaches. `show_outcome` then says how it went, and searches are run again."""
    try:
        action()
    except UserError as error:
        st.session_state.outcome = str(error), "problem"
        return False
    st.session_state.update(outcome=outcome and (outcome, "note"), refreshed=object())
    return True


def show_outcome() -> None:
    with st.container():  # It is always there, so that what follows keeps its state.
        if outcome := st.session_state.pop("outcome", None):
            say(*outcome)


def _learn() -> None:
    state = st.session_state
    if not state.picked:  # the second half of a double click
        return
    found_by = state.query if state.query.strip() and not state.get("like") else None
    learned: list[str] = []
    if change_library(lambda: learned.append(library().teach(state.word, state.picked, found_by=found_by))):
        advice = library().people.note if learned == ["a kind of person"] else None
        text = f"Learned \u201c{state.word}\u201d as {learned[0]}. {advice or 'People and words shows what it took.'}"
        state.update(outcome=(text, "note"), query=state.word, like=None)
        _clear_picks()


def teach() -> None:
    picked = len(st.session_state.picked)
    with st.popover(
        f"Teach ({picked})" if picked else "Teach",
        icon=":material/school:",
        key=f"teach-{st.session_state.get('cleared', 0)}",
    ):
        say("Pick about five photos of one thing, such as your dog, or three of a person, and name it.", "quiet")
        with st.form("teach", border=False):
            st.text_input("New word", key="word")
            st.form_submit_button("Learn it", type="primary", disabled=not picked, on_click=_learn)
        if picked:
            st.button("Clear picks", type="tertiary", on_click=_clear_picks)


def export(results: Results, matches: list[Hit], scope: Scope) -> None:
    """The picked results if there are any, else every match."""
    chosen, opened = [hit for hit in results.hits if hit.picture in st.session_state.picked] or matches, library()

    def with_boxes() -> list[Hit]:
        if not results.program:
            return chosen
        found = opened.search(str(results.program), top=len(results.hits), near=True, scope=scope)
        explained = {path: hit for hit in found.hits for path in hit.paths}
        # A RAW file and its JPEG are shown as one, but each has its own size and boxes.
        return [replace(explained.get(path, hit), paths=(path,)) for hit in chosen for path in hit.paths]

    with st.popover("Export", icon=":material/download:", disabled=not chosen):
        say(counted(len(chosen), "matching photo" if chosen is matches else "picked photo"), "quiet")
        for note in coco_note(chosen):
            say(note, "quiet")
        with st.container(horizontal=True):
            st.download_button(
                "Paths", lambda: exports.path_list(chosen), "photos.txt", "text/plain", on_click="ignore"
            )
            st.download_button("CSV", lambda: exports.as_csv(with_boxes()), "photos.csv", "text/csv", on_click="ignore")
            st.download_button(
                "COCO JSON", lambda: exports.as_coco(with_boxes()), "photos.json", "application/json", on_click="ignore"
            )
        with st.form("copy", border=False):
            folder = st.text_input("Copy into a folder", placeholder="~/Desktop/found").strip()
            if st.form_submit_button("Copy") and folder:
                with sentences():
                    target = Path(folder).expanduser().absolute()
                    *missing, summary = copy_report(exports.copy_photos(chosen, target), target)
                    say(summary, "note")
                    for line in missing:
                        say(line, "problem")
