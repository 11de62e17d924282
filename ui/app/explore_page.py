"""Ways into the library: its people, places, folders and commonest things, and its near-duplicates."""

from functools import lru_cache

import streamlit as st

from nscl_nl.ui.app import filters
from nscl_nl.ui.app.faces import portraits
from nscl_nl.ui.app.state import library
from nscl_nl.ui.app.view import View
from nscl_nl.ui.app.widgets import heading, links, say

THINGS_SHOWN = 18


@lru_cache(maxsize=1)
def _searches(_stamp: object) -> tuple[list[tuple[str, int]], list[str]]:
    return library().commonest(THINGS_SHOWN), library().examples()


def show() -> None:
    if not library().has_photos:
        say("There are no photos yet. Add a folder on the Library page.", "note")
        return
    if people := [word for word in library().taught.all() if not word.is_ordinary]:
        heading("People and taught words")
        portraits(people, lambda word: View(word.name).address, "explore-people")
    folders, places, things = st.columns(3, gap="large")
    with folders:
        heading("Folders")
        filters.tree("Folders", View())
        heading("Tidying up")
        links({"Near-duplicates": View(duplicates=True).address}, "tidying", "pills")
    with places:
        heading("Places")
        if not filters.tree("Places", View()):
            say("No photo says where it was taken.", "quiet")
    with things:
        heading("Things")
        with st.spinner("Counting"):
            commonest, examples = _searches(library().stamp)
        links({f"{noun} \u00b7 {photos:,}": View(noun).address for noun, photos in commonest}, "things", "pills")
        heading("Try a search")
        links({example: View(example).address for example in examples}, "examples", "pills")
