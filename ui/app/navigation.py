"""The header of every page: the links to the pages, and the search box."""

import streamlit as st

from nscl_nl.ui.app.view import View
from nscl_nl.ui.app.widgets import component, follow

HINT = "Search: two dogs on a beach, no people"
ICONS = {"photos": "photo_library", "explore": "explore", "words": "group", "ask": "help", "library": "folder"}


def page(name: str) -> st.Page:
    return st.session_state.pages[name]


def current_view() -> View:
    return View.read(st.query_params)


def go(view: View) -> None:
    """From the Photos page, as one new entry of the browser's history."""
    st.query_params.from_dict(view.parameters())


def _search(is_on_photos: bool) -> None:
    query = st.session_state.query.strip()
    if is_on_photos:
        view = current_view()
        go(View(query, view.scope, view.order if view.query and query else ""))
    elif query:
        st.session_state.wanted_view = View(query)


def header(shown: st.Page) -> None:
    state, is_on_photos = st.session_state, shown is page("photos")
    if wanted := state.pop("wanted_view", None):
        st.switch_page(page("photos"), query_params=wanted.parameters())
    links = [
        {"title": each.title, "icon": ICONS[name], "address": f"/{each.url_path}", "isCurrent": each is shown}
        for name, each in state.pages.items()
    ]
    with st.container(key="header", horizontal=True, vertical_alignment="center"):
        component("pages", "pages-links", {"links": links})
        follow("query", current_view().query if is_on_photos else "")
        st.text_input(
            "Search",
            key="query",
            type="search",
            placeholder=HINT,
            label_visibility="collapsed",
            icon=":material/search:",
            on_change=_search,
            args=(is_on_photos,),
        )
