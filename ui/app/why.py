"""One result, opened: its boxes and relations, and each step of the program."""

from textwrap import shorten

import streamlit as st

from nscl_nl.drawing import drawn, jpeg
from nscl_nl.index import Hit, Results
from nscl_nl.ui.app.state import library
from nscl_nl.ui.app.widgets import plain, say, sentences, step_row
from nscl_nl.ui.messages import clock

OBJECTS_OFFERED = 3
LONGEST_DETAIL = 400  # characters; a document's text would push the steps out of sight


@st.dialog("Why this photo", width="large")
def show(results: Results, hit: Hit) -> None:
    with sentences():
        explained, steps = library().why(results, hit)
        picture, words = st.columns([3, 2], gap="medium")
        with picture:
            image = drawn(hit.picture, 1100, explained.objects, explained.relations)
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
