"""A question about one photo, which is picked by its thumbnail or uploaded. The address holds both."""

import tempfile
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from pathlib import Path

import streamlit as st

from nscl_nl.drawing import inline_jpeg, jpeg
from nscl_nl.index import UserError
from nscl_nl.media.photo import UnreadablePhoto, open_photo
from nscl_nl.ui.app import payloads
from nscl_nl.ui.app.listing import FIRST_LOOK, listing
from nscl_nl.ui.app.progress import watched
from nscl_nl.ui.app.state import library
from nscl_nl.ui.app.view import View, photo_id
from nscl_nl.ui.app.widgets import component, follow, heading, links, say, sentences, set_outcome, show_outcome
from nscl_nl.ui.app.wording import as_text, for_app

COLLECTION_QUESTIONS = (
    "How many photos have dogs?",
    "When did I last photograph a cat?",
    "Which countries have I been to?",
)
UPLOAD_PIXELS = 1_000_000  # shown of an upload, which travels inside the page


@dataclass(frozen=True)
class Subject:
    picture: Path
    name: str  # as the user knows it
    source: str  # of its image in the page
    size: tuple[int, int]


def _keep_upload() -> None:
    """The file is kept in a folder that goes when the tab's session ends."""
    state = st.session_state
    if not (file := state.get("upload")):
        return
    if "uploads" not in state:
        state.uploads = tempfile.TemporaryDirectory()
    suffix = "".join(filter(str.isalnum, Path(file.name).suffix))[:8]
    path = Path(state.uploads.name, f"{hash(file.file_id):x}.{suffix}")
    path.write_bytes(file.getvalue())
    try:
        photo = open_photo(path, UPLOAD_PIXELS)
    except UnreadablePhoto as error:
        reason = "it is a video, which can be asked about once it is in the library" if "#t=" in error.reason else None
        set_outcome("upload", f"Cannot read {file.name}: {reason or error.reason}", "problem")
        return
    state.uploaded = Subject(path, as_text(file.name), inline_jpeg(jpeg(photo.image)), photo.size)
    st.query_params.from_dict({"upload": "1"})


def _subject() -> Subject | None:
    if "upload" in st.query_params:
        return st.session_state.get("uploaded")
    if not (photo := photo_id(st.query_params.get("about"))):
        return None
    hit = library().browse.photo(photo)
    source = payloads.thumbnail_address(photo) if hit.offline else f"/photos/{photo}/preview"
    return Subject(hit.picture, as_text(hit.path.name), source, hit.size)


def _find() -> None:
    text = st.session_state.find.strip()
    st.query_params.from_dict({"find": text} if text else {})


def _choose() -> None:
    if library().has_photos:
        heading("Ask about the whole library")
        say("Type a question in the search box. \u201cAsk each\u201d puts one to every result of a search.", "quiet")
        links({question: View(question).address for question in COLLECTION_QUESTIONS}, "collection", "pills")
    heading("Pick a photo to ask about")
    text = st.query_params.get("find", "")
    with st.container(horizontal=True, vertical_alignment="center"):
        if library().has_photos:
            follow("find", text)
            hint = "Narrow them down: a kitchen"
            st.text_input("Find a photo", key="find", placeholder=hint, label_visibility="collapsed", on_change=_find)
        with st.popover("Upload a photo", icon=":material/upload:"):
            st.file_uploader("A photo to ask about", key="upload", on_change=_keep_upload)
            show_outcome("upload")
    if library().has_photos:
        shown = listing(View(text), FIRST_LOOK if text else None, (library().stamp, date.today()))
        for note in shown.notes:
            say(for_app(note), "note")
        parameters = {name: value for name, value in st.query_params.items() if name != "at"}
        component("chooser", "chooser", payloads.layout(shown.sections) | {"parameters": parameters})


def _ask() -> None:
    """The choices go with this one question, and the field is cleared for the next."""
    state = st.session_state
    subject = {name: st.query_params[name] for name in ("about", "upload") if name in st.query_params}
    asked = {"question": state.question.strip(), "choices": state.choices.strip()}
    if not asked["question"]:
        set_outcome("question", "Type a question", "problem")
        return
    st.query_params.from_dict(subject | {name: text for name, text in asked.items() if text})
    state.choices = ""


@lru_cache(maxsize=20)
def _answer(subject: Subject, question: str, choices: tuple[str, ...], _stamp: object) -> payloads.Json:
    try:
        answer = library().ask(subject.picture, question, choices)
    except UserError as error:
        raise UserError(str(error).replace(str(subject.picture), subject.name)) from None
    return payloads.answer(answer) | {"choices": choices}


def _about(subject: Subject) -> None:
    question, answer = st.query_params.get("question", ""), None
    choices = tuple(filter(None, map(str.strip, st.query_params.get("choices", "").split(","))))
    if st.session_state.get("asked") != (subject, question) or "question" not in st.session_state:
        st.session_state.update(asked=(subject, question), question=question)
    with st.form("ask", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("Question", key="question", placeholder="What colour is the cup?")
        st.text_input("Choices (optional)", key="choices", placeholder="red, white, blue")
        st.form_submit_button("Ask", type="primary", on_click=_ask)
        st.form_submit_button("Another photo", on_click=st.query_params.clear)
    show_outcome("question")
    with st.container(), sentences():
        if question:
            answer = watched("Looking", lambda: _answer(subject, question, choices, library().stamp))
    component(
        "answer", "answer", {"source": subject.source, "name": subject.name, "size": subject.size, "answer": answer}
    )


def show() -> None:
    subject = None
    with sentences():
        subject = _subject()
    if subject:
        _about(subject)
    else:
        _choose()
