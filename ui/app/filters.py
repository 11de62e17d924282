"""The controls that narrow and order the Photos page. Each only changes the address."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import streamlit as st

from nscl_nl.index.trees import Branch
from nscl_nl.ui.app import payloads
from nscl_nl.ui.app.navigation import current_view, go
from nscl_nl.ui.app.state import library
from nscl_nl.ui.app.view import FIRST_DAY, LAST_DAY, View
from nscl_nl.ui.app.widgets import component, follow, plain, say

SEARCH_ORDERS = {"": "Best first", "newest": "Newest first", "oldest": "Oldest first"}
TIMELINE_ORDERS = {"": "Newest first", "oldest": "Oldest first"}


@lru_cache(maxsize=1)
def _trees(_stamp: object) -> dict[str, tuple[Branch, ...]]:
    return {"Folders": library().browse.folders(), "Places": library().browse.places()}


def tree(name: str, view: View) -> bool:
    """The folders or the places, as links that narrow a view. Says whether there are any."""
    if branches := _trees(library().stamp)[name]:
        component("tree", f"tree-{name}", {"label": name, "branches": payloads.tree(branches, view)})
    return bool(branches)


def _with(view: View, name: str, value: Any) -> View:
    """The view with one field of its scope changed."""
    return replace(view, scope=replace(view.scope, **{name: value}))


def _set_day(name: str) -> None:
    go(_with(current_view(), name, st.session_state[name]))


def popover(view: View) -> None:
    if st.session_state.get("filtered") != (view.scope.folder, view.scope.place):  # A link in a tree was followed.
        st.session_state.update(filtered=(view.scope.folder, view.scope.place), filters=False)
    with st.popover("Filters", icon=":material/tune:", key="filters", on_change="rerun"):
        if not st.session_state.filters:
            return
        with st.container(horizontal=True):
            for name, label in (("since", "Taken from"), ("until", "Taken until")):
                follow(name, getattr(view.scope, name))
                st.date_input(
                    label, None, FIRST_DAY, LAST_DAY, name, format="YYYY-MM-DD", on_change=_set_day, args=(name,)
                )
        for name in ("Folders", "Places"):
            say(name, "label")
            if not tree(name, view):
                say("None is known.", "quiet")


def order(view: View) -> None:
    orders = SEARCH_ORDERS if view.query else TIMELINE_ORDERS
    key = "search-order" if view.query else "timeline-order"
    follow(key, view.order if view.order in orders else "")
    st.selectbox(
        "Order",
        [*orders],
        format_func=orders.__getitem__,
        key=key,
        label_visibility="collapsed",
        filter_mode=None,
        width=140,
        on_change=lambda: go(replace(current_view(), order=st.session_state[key])),
    )


def chips(view: View) -> None:
    """Whatever narrows the page is shown, with a way out of it."""
    scope, ways_out = view.scope, {}
    if view.like:
        ways_out["More like this"] = replace(view, like=None, box=None)
    if view.duplicates:
        ways_out["Near-duplicates"] = replace(view, duplicates=False)
    labels = {
        "folder": f"In {Path(scope.folder or '').name or scope.folder}",
        "place": f"Taken in {scope.place}",
        "since": f"From {scope.since}",
        "until": f"Until {scope.until}",
    }
    ways_out |= {label: _with(view, name, None) for name, label in labels.items() if getattr(scope, name)}
    with st.container(horizontal=True, gap="xsmall", key="chips"):
        for label, wider in ways_out.items():
            st.button(plain(label), icon=":material/close:", icon_position="right", on_click=go, args=(wider,))
