"""A question about one photo, with the trace drawn step by step."""

import tempfile
from pathlib import Path

import streamlit as st

from nscl_nl.answering.answers import Answer
from nscl_nl.drawing import drawn, jpeg
from nscl_nl.ui.app.state import library
from nscl_nl.ui.app.widgets import indexing_progress, say, sentences, step_row
from nscl_nl.ui.messages import with_word_notes
from nscl_nl.ui.terminal import one_line

WHO = {
    "program": "the program",
    "reader": "the reader model",
    "text": "the text read in the photo",
    "prior": "the usual answers to such questions",
}
OFFERED = 30


def _uploaded() -> Path | None:
    if not (file := st.file_uploader("Photo")):
        return None
    if "uploads" not in st.session_state:
        st.session_state.uploads = tempfile.TemporaryDirectory()  # removed when the tab's session ends
    path = Path(st.session_state.uploads.name, f"upload-{hash(file.file_id):x}").with_suffix(Path(file.name).suffix[:8])
    if not path.exists():
        path.write_bytes(file.getvalue())
    return path


@st.cache_data(show_spinner=False, ttl=60, max_entries=20)
def _found(text: str) -> list[Path]:
    return [hit.picture for hit in library().search(text or "photos", top=OFFERED, near=True, explain=False).hits]


def _from_library() -> Path | None:
    text = st.text_input("Find a photo", placeholder="a kitchen").strip()
    opened = [st.session_state.ask_about] if "ask_about" in st.session_state and not text else []
    return st.selectbox(
        "Photo", list(dict.fromkeys(opened + _found(text))), format_func=lambda path: one_line(Path(*path.parts[-2:]))
    )


def _answer(answer: Answer, photo: Path) -> None:
    with st.container(gap=None):
        say(answer.answer, "headline")
        say(f"{answer.confidence:.0%} confident. Answered by {WHO[answer.answered_by]}.", "quiet")
    for note in answer.notes:
        say(note, "note")
    for step in answer.trace:
        with st.container(horizontal=True, vertical_alignment="center"):
            if step.objects:
                st.image(jpeg(drawn(photo, 480, step.objects)), width=200, output_format="JPEG")
            with st.container():
                step_row(step)


def show() -> None:
    indexing_progress()
    left, right = st.columns(2, gap="large")
    photo = None
    with left, sentences():
        sources = ["From the library", "Upload"] if library().has_photos else ["Upload"]
        source = st.radio("Source", sources, horizontal=True, label_visibility="collapsed")
        if chosen := _uploaded() if source == "Upload" else _from_library():
            st.image(jpeg(drawn(chosen, 1000)), width="stretch", output_format="JPEG")
            photo = chosen
    with right, sentences():
        with st.form("ask", border=False):
            question = st.text_input("Question", placeholder="What colour is the cup?")
            choices = st.text_input("Choices (optional, separated by commas)", placeholder="red, white, blue")
            asked = st.form_submit_button("Ask", type="primary", disabled=photo is None)
        if asked and photo:
            with st.spinner("Looking"):
                answer = library().ask(photo, question, filter(None, map(str.strip, choices.split(","))))
            _answer(with_word_notes(answer, library(), in_app=True), photo)
