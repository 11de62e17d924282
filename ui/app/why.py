"""One result, opened: its boxes and relations, and each step of the program."""

from functools import partial
from textwrap import shorten

import streamlit as st

from nscl_nl.drawing import drawn, jpeg
from nscl_nl.explanation import Found
from nscl_nl.index import Hit, Results
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.wording import as_shown
from nscl_nl.ui.app.actions import change_library
from nscl_nl.ui.app.state import library
from nscl_nl.ui.app.widgets import plain, say, sentences, step_row
from nscl_nl.ui.messages import clock
from nscl_nl.ui.terminal import one_line

WHOLE_PHOTO = "The photo"
OBJECTS_OFFERED = 3
LONGEST_DETAIL = 400  # characters; a document's text would push the steps out of sight


def _corrections(results: Results, hit: Hit) -> None:
    """The word may be one of the search's or any other, and may be said of the photo or of one object in it."""
    nodes = results.program.walk() if results.program else ()
    named = [node.concept for node in nodes if isinstance(node, p.Filter) and node.objects == p.Scene()]
    words = [*dict.fromkeys([*map(as_shown, named), *(word.name for word in library().taught.all())])]
    objects = {f"{k} {label}": box for k, (label, box) in enumerate(library().objects(hit.picture), 1)}
    with st.container(horizontal=True):
        word = st.selectbox("Correct a word", words, format_func=one_line, accept_new_options=True)
        where = st.selectbox("In", [WHOLE_PHOTO, *objects], format_func=one_line, key=f"where-{hash(hit.picture):x}")
    with st.container(horizontal=True):
        for is_right, claim in ((False, "is not"), (True, "is")) if word else ():
            if st.button(f"This {claim} {plain(word)}"):
                correction = partial(library().correct, word, hit.picture, is_right, objects.get(where))
                change_library(correction, f"Noted: {hit.path.name} {claim} {word}.")
                st.rerun()


def _chosen_box(hit: Hit) -> list[Found]:
    """The object that is about to be corrected, so that the user sees which it is."""
    where = st.session_state.get(f"where-{hash(hit.picture):x}", WHOLE_PHOTO)
    if where == WHOLE_PHOTO:
        return []
    return [Found(where, library().objects(hit.picture)[int(where.split()[0]) - 1][1], 1)]


@st.dialog("Why this photo", width="large")
def show(results: Results, hit: Hit) -> None:
    with sentences():
        explained, steps = library().why(results, hit)
        picture, words = st.columns([3, 2], gap="medium")
        with picture:
            image = drawn(hit.picture, 1100, _chosen_box(hit) or explained.objects, explained.relations)
            st.image(jpeg(image), width="stretch", output_format="JPEG")
            for path in hit.paths:
                say(path, "quiet")
        with words:
            say(f"{'A match' if hit.match else 'A near miss'}: {hit.score:.0%}", "headline")
            if hit.taken:
                say(f"Taken {hit.taken:%Y-%m-%d %H:%M}", "quiet")
            if hit.moment is not None:
                say(f"A video, at {clock(hit.moment)}", "quiet")
            for heading, texts in explained.details.items():
                say(f"{heading.capitalize()}: {shorten(', '.join(texts), LONGEST_DETAIL)}", "quiet")
            with st.container(gap=None):
                for step in steps:
                    step_row(step)
            boxes = {found.label: found.box for found in reversed(explained.objects) if results.program}
            offers = [
                ("More like this", None),
                *((f"More like this {plain(label)}", box) for label, box in reversed(boxes.items())),
            ]
            with st.container(horizontal=True):
                for label, box in offers[: 1 + OBJECTS_OFFERED]:
                    if st.button(label):
                        st.session_state.like = hit.picture, box
                        st.rerun()
                if st.button("Ask about it"):
                    st.session_state.ask_about = hit.picture
                    st.switch_page(st.session_state.pages["ask"])
            _corrections(results, hit)
