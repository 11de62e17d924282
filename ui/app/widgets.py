"""Pieces that several pages use. Streamlit reads labels as Markdown, so users' text goes through `say` or `plain`."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from typing import Any

import streamlit as st

from nscl_nl.index import UserError
from nscl_nl.ui.app.payloads import thumbnail_address
from nscl_nl.ui.app.wording import as_text, for_app
from nscl_nl.ui.terminal import one_line

# Streamlit runs this from a blob, which has no address for a relative import to start from. Imports of a module that
# is still loading may finish in any order, so each call draws the latest data and not its own.
LOADER = """const latest = new WeakMap();
export default async (component) => {
  latest.set(component.parentElement, component);
  const module = await import(`${location.origin}/web/${component.data.module}.js`);
  return module.default(latest.get(component.parentElement));
};"""
THUMBNAILS_SHOWN = 12


def component(module: str, key: str, data: dict[str, Any] | None = None, **callbacks: Any) -> Any:
    """Mounts `web/MODULE.js`."""
    mount = st.components.v2.component("nscl", js=LOADER, isolate_styles=False)
    return mount(key=key.replace("__", "-"), data={"module": module, **(data or {})}, **callbacks)


def say(text: object, style: str = "") -> None:
    role = ' role="alert"' if style == "problem" else ""
    st.html(f'<p class="nscl {style}"{role}>{escape(one_line(text))}</p>')


def heading(text: str) -> None:
    st.html(f'<h2 class="nscl heading">{escape(one_line(text))}</h2>')


def plain(text: object) -> str:
    """For a button's label."""
    return re.sub(r"([^\w\s]|_)", r"\\\1", one_line(text))


def links(addresses: Mapping[Any, str], key: str, look: str = "") -> None:
    """Links within the app, each with its text. They load no new page, and Back undoes them."""
    shown = [{"text": as_text(text), "address": address} for text, address in addresses.items()]
    component("links", key, {"links": shown, "look": look})


def thumbnails(ids: Sequence[int], what: str) -> None:
    images = (f'<img src="{thumbnail_address(photo)}" alt="{escape(what)}">' for photo in ids[:THUMBNAILS_SHOWN])
    rest = f"<span>and {len(ids) - THUMBNAILS_SHOWN:,} more</span>" if len(ids) > THUMBNAILS_SHOWN else ""
    st.html(f'<div class="nscl strip">{"".join(images)}{rest}</div>')


@contextmanager
def sentences() -> Iterator[None]:
    """Shows a user's mistake in place, and lets the rest of the page go on."""
    try:
        yield
    except UserError as error:
        say(for_app(error), "problem")


def attempt(place: str, action: Callable[[], object], outcome: str | None = None) -> bool:
    """For a callback. `show_outcome` then says once, at that place in this tab, how it went."""
    try:
        action()
    except UserError as error:
        set_outcome(place, for_app(error), "problem")
        return False
    if outcome:
        set_outcome(place, outcome)
    return True


def set_outcome(place: str, text: str, style: str = "note") -> None:
    st.session_state.update(outcome=(place, text, style), is_outcome_shown=False)


def show_outcome(place: str) -> None:
    with st.container():  # It is always there, so that what follows keeps its state.
        at, *outcome = st.session_state.get("outcome") or (None,)
        if at == place:
            say(*outcome)
            st.session_state.is_outcome_shown = True


def confirm(label: str, warning: str, verb: str, key: str, action: Callable[[], Any], **look: Any) -> None:
    """A button for what destroys: it says what would be lost, and asks again."""
    with st.popover(label, key=key, **look):
        say(warning)
        st.button(verb, f"yes-{key}", type="primary", on_click=action)


def follow(key: str, value: object) -> None:
    """Has a widget show what the address says, as after Back. Its own callback has changed the address by now."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
