"""What the library holds, and keeping it current."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import streamlit as st

from nscl_nl.evidence.sources import source_named
from nscl_nl.index import Scope, Status
from nscl_nl.index.folders import is_plugged_in, owner_of
from nscl_nl.parsers.language.wording import counted
from nscl_nl.ui.app.folder_input import folder_form
from nscl_nl.ui.app.progress import scan_again
from nscl_nl.ui.app.state import library, start_indexing
from nscl_nl.ui.app.typed_paths import typed_folder
from nscl_nl.ui.app.view import View
from nscl_nl.ui.app.widgets import attempt, confirm, heading, links, say, set_outcome, show_outcome
from nscl_nl.ui.app.wording import as_text, for_app

SKIPPED_AT_ONCE = 200
REMOVAL_WARNING = "Its photos leave the library, and would have to be indexed again. The files are not touched."


def add_folder(verb: str) -> None:
    typed = folder_form("Folder of photos", verb, "new-folder", "~/Pictures")
    if typed is not None and attempt("new folder", lambda: start_indexing(typed_folder(typed))):
        st.rerun()
    show_outcome("new folder")


def alone(change: Callable[[], object]) -> None:
    """For a change that indexing must make way for."""
    with st.spinner("Working"), library().background.paused():
        change()


def _remove(folder: Path) -> None:
    def forget() -> None:
        if folder in library().folders():  # Another tab may have removed it.
            library().forget_folder(folder)
        outer = owner_of(folder, library().folders())
        covered = f" {outer} still covers its photos; exclude it there to leave them out." if outer else ""
        set_outcome("folders", f"Removed {folder} from the library. No file was touched.{covered}")

    attempt("folders", partial(alone, forget))


def _exclusions(folder: Path, key: str, excluded: Sequence[str]) -> None:
    field = f"patterns-{key}-{hash(excluded)}"  # The field starts afresh if another tab has changed them.

    def save() -> None:
        patterns = [line.strip() for line in st.session_state[field].splitlines() if line.strip()]
        st.session_state[f"exclusions-{key}"] = False
        attempt(key, partial(start_indexing, folder, exclude=patterns))

    with st.popover("Exclusions", key=f"exclusions-{key}", on_change="rerun"), st.form(f"form-{key}", border=False):
        st.text_area(
            "Leave out, one to a line", as_text("\n".join(excluded)), key=field, placeholder="Screenshots\n*.png"
        )
        say("A name, a path within this folder, or a pattern. Taking a line away brings its photos back.", "quiet")
        st.form_submit_button("Save and scan", type="primary", on_click=save)


def _condition(folder: Path, photos: int, offline: bool) -> str | None:
    if not photos:
        return None if library().background.stage else "No photos were found there."
    if not os.path.isdir(folder):
        return "It is not plugged in, or has been moved. Its photos are kept, marked offline, until it is back."
    if offline or not is_plugged_in(folder):
        return (
            "None of its photos is there now. An unplugged drive looks just like an emptied folder, so they are kept, "
            "marked offline. If you deleted them, remove the folder."
        )
    return None


def folder_list(status: Status | None = None) -> None:
    show_outcome("folders")
    report = library().background.report
    for folder, photos in (status or library().status()).folders.items():
        key = os.fsencode(folder).hex()
        with st.container(border=True, gap="xsmall", key=f"folder-{key}"):
            with st.container(horizontal=True, vertical_alignment="center"):
                with st.container(gap=None):
                    links({folder: View(scope=Scope(folder)).address}, f"link-{key}")
                    excluded = library().exclusions(folder)
                    say(counted(photos, "file") + (f". Left out: {', '.join(excluded)}" if excluded else ""), "quiet")
                with st.container(horizontal=True, width="content", gap="xsmall"):
                    _exclusions(folder, key, excluded)
                    confirm("Remove", REMOVAL_WARNING, "Remove the folder", f"remove-{key}", partial(_remove, folder))
            if condition := _condition(folder, photos, library().browse.is_all_offline(folder)):
                say(condition, "note")
            for pattern in (each for each in (report.unmatched if report else ()) if each in excluded):
                say(f"\u201c{pattern}\u201d excludes nothing now. It is kept for files to come.", "note")
            show_outcome(key)


def _scanning(status: Status) -> None:
    background = library().background
    with st.container(horizontal=True, vertical_alignment="center"):
        is_off = bool(background.stage) or not status.folders
        st.button("Scan again", icon=":material/refresh:", disabled=is_off, on_click=scan_again, args=("scan",))
        if background.report:
            say(f"Last scan: {background.report}", "quiet")
    show_outcome("scan")
    if background.error and not status.run:  # Otherwise the banner tells of it.
        say(f"The last scan failed: {for_app(background.error)}", "problem")
    for layer, photos in status.unfinished.items() if not background.stage else ():
        say(f"Still to find: {source_named(layer).description}, in {counted(photos, 'photo')}.", "quiet")


def _deleted(count: int) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        say(f"What was learned of {counted(count, 'deleted or excluded photo')} is kept, in case of a return.", "quiet")
        discard = partial(attempt, "scan", partial(alone, library().forget_folder), "Discarded.")
        confirm("Discard", "If such a photo comes back, it will be indexed again.", "Discard it", "discard", discard)


def _skipped(status: Status) -> None:
    heading("Skipped files")
    shown = st.session_state.setdefault("skipped_shown", SKIPPED_AT_ONCE)
    for item in status.skipped[:shown]:
        say(f"{item.path}: {item.reason}", "quiet")
    if len(status.skipped) > shown:
        st.button("Show more", on_click=lambda: st.session_state.update(skipped_shown=shown + SKIPPED_AT_ONCE))


def show() -> None:
    st.session_state.follows_library = True
    status = library().status()
    figures = {
        "Photos": f"{status.photos:,}",
        "Skipped": f"{len(status.skipped):,}",
        "Offline": f"{status.offline:,}",
        "On disk": f"{status.bytes / 1e6:,.1f} MB",
    }
    with st.container(key="narrow"):
        with st.container(horizontal=True, gap="medium"):
            for name, figure in figures.items():
                st.metric(name, figure, width="content")
        heading("Folders")
        with st.container():
            folder_list(status)
        with st.container():
            add_folder("Add folder")
        _scanning(status)
        if status.deleted:
            _deleted(status.deleted)
        if status.skipped:
            with st.container(gap="xsmall"):
                _skipped(status)
