"""The library by date, or the photos that a search finds, in the grid that opens the viewer."""

from dataclasses import replace
from datetime import date

import streamlit as st

from nscl_nl.index.folders import is_plugged_in
from nscl_nl.ui.app import actions, filters, payloads
from nscl_nl.ui.app.library_page import add_folder, folder_list
from nscl_nl.ui.app.listing import FIRST_LOOK, Listing, listing
from nscl_nl.ui.app.navigation import current_view, go
from nscl_nl.ui.app.state import library
from nscl_nl.ui.app.view import View, photo_id
from nscl_nl.ui.app.widgets import component, heading, links, say, sentences, show_outcome, thumbnails
from nscl_nl.ui.app.wording import as_text, for_app

GRID_PARAMETERS = ("at", "photo")
SMALL_LIBRARY = 5000  # photos; up to this size all of a search's matches are found as soon as the first are shown
GROWTH = 6  # in a larger one, this many times as many are found whenever their end comes into view


def _welcome() -> None:
    st.session_state.follows_library = True
    with st.container(key="narrow"):
        st.title("Search your photos in plain English", anchor=False)
        say("Choose a folder to begin. Your photos are only read, and nothing leaves this computer.")
        add_folder("Index this folder")
        folder_list()


def _version(view: View) -> object:
    """While photos are arriving, a search keeps its results until they are refreshed. The timeline follows."""
    state, now = st.session_state, (library().stamp, date.today())
    is_arriving = library().background.stage or library().background.is_elsewhere
    if view.is_timeline or not is_arriving or state.get("versioned") != view:
        state.update(versioned=view, version=now)
    return state.version


def _is_small() -> bool:
    return library().browse.count() <= SMALL_LIBRARY


def _find_more() -> None:
    view, limit = st.session_state.limit
    st.session_state.limit = view, limit and (None if _is_small() else GROWTH * limit)


def _listing(view: View) -> Listing:
    """A new search gives one screenful first, or as many as it takes to reach the photos that the address names."""
    state, version = st.session_state, _version(view)
    if state.get("limit", (None,))[0] != view:
        state.limit = view, FIRST_LOOK if view.query and not view.unlimited else None
        for photo in filter(None, (photo_id(st.query_params.get(name)) for name in GRID_PARAMETERS)):
            while (shown := listing(view, state.limit[1], version)).is_cut_short and not shown.holds(photo):
                _find_more()
    return listing(view, state.limit[1], version)


def _headline(view: View, shown: Listing) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="headline"):
        if view.like:
            with st.container(width="content"):
                thumbnails([view.like], "The photo that these are like")
        with st.container(horizontal=True, key="count"):
            heading(shown.headline)
            if shown.reading:
                say(f"Read as: {shown.reading}", "quiet")
        with st.container(horizontal=True, width="content", gap="xsmall"):
            if not shown.is_exact or (shown.is_cut_short and not _is_small()):
                st.button("Find them all", on_click=go, args=(replace(view, unlimited=True),))
            if library().background.stage and not view.is_timeline:
                st.button("Refresh", on_click=lambda: st.session_state.update(versioned=None))
            if not (view.like or view.duplicates or shown.answer):
                filters.order(view)
            filters.popover(view)


def _notes(view: View, shown: Listing) -> None:
    away = [folder for folder in library().folders() if not is_plugged_in(folder) and library().browse.holds(folder)]
    with st.container(gap="xsmall"):
        if shown.answer:
            if shown.answer.table:
                say(" \u00b7 ".join(f"{value}: {photos:,}" for value, photos in shown.answer.table))
            links({"Show all these photos": View(shown.search, view.scope).address}, "onward", "pills")
        for note in shown.notes:
            say(for_app(note), "note")
        for folder in away:
            say(f"{folder} is unplugged or empty, so its photos are offline. They can still be searched.", "note")


def _grid(view: View, shown: Listing) -> None:
    data = payloads.layout(shown.sections) | {
        "parameters": {name: value for name, value in st.query_params.items() if name not in GRID_PARAMETERS},
        "library": as_text(library().path),
        "query": shown.search,
        "hasMonths": view.is_timeline,
        "hasCaptions": view.duplicates,
        "hasMore": shown.is_cut_short,
        "wantsAll": shown.is_cut_short and _is_small(),
        "picksUsed": st.session_state.get("picks_used"),
    }
    grid = component(
        "gallery",
        "gallery",
        data,
        on_more_change=_find_more,
        on_action_change=lambda: None,
    )
    if grid.action:
        st.session_state.dialog = actions.Request(grid.action["name"], view, tuple(grid.action["picks"]))
    actions.show_dialog(view, shown)


def show() -> None:
    if not library().has_photos:
        _welcome()
        return
    view = current_view()
    st.session_state.follows_library = view.is_timeline
    top, shown = st.container(gap="xsmall"), Listing("Nothing to show")
    with st.container(key="finding"), sentences(), st.spinner("Searching" if view.query else "Looking"):
        shown = _listing(view)
    with top:
        _headline(view, shown)
        filters.chips(view)
        show_outcome("photos")
        _notes(view, shown)
    _grid(view, shown)
