"""The portraits of people and taught words, and the groups of faces that wait for a name."""

import io
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache, partial

import streamlit as st
from PIL import Image

from nscl_nl.drawing import cropped, inline_jpeg, jpeg, square_around
from nscl_nl.index import UserError
from nscl_nl.index.people import Face, FaceGroup
from nscl_nl.index.words import Example, Word
from nscl_nl.parsers.language.wording import counted
from nscl_nl.ui.app import cards
from nscl_nl.ui.app.library_page import alone
from nscl_nl.ui.app.state import library, start_indexing
from nscl_nl.ui.app.widgets import attempt, component, confirm, heading, say, show_outcome
from nscl_nl.ui.app.wording import for_app

GROUPS_SHOWN = 8
FACE_SIDE = 160  # in pixels, which keeps a portrait sharp on a dense screen
FACE_WIDTH = 48  # at which a group's faces are shown, so that they fit across a phone


@lru_cache(maxsize=500)
def _crop(example: Example) -> str | None:
    if not (picture := library().taught.picture(example)):
        return None
    box = example.face or example.box or (0, 0, *example.size)
    return inline_jpeg(jpeg(square_around(Image.open(io.BytesIO(picture)), example.size, box, FACE_SIDE)))


def _portrait(word: Word) -> str | None:
    """From the library's copy of the word's first example."""
    with suppress(UserError):  # A damaged word must still be listed, so that it can be forgotten.
        crops = (_crop(example) for example in library().taught.examples(word.name) if example.is_positive)
        return next(filter(None, crops), None)
    return None


def portraits(words: Sequence[Word], address: Callable[[Word], str], key: str) -> None:
    links = [{"text": word.name, "address": address(word), "picture": _portrait(word)} for word in words]
    component("links", key, {"links": links, "look": "portraits"})


@lru_cache(maxsize=500)
def _face(face: Face) -> bytes:
    return jpeg(cropped(face.path, face.box, FACE_SIDE))


def _name(group: FaceGroup) -> None:
    name = st.session_state[f"name-{group.id}"]
    cards.deal_with(group.id, partial(library().people.name_group, group, name), f"Named {name}")


def _group(group: FaceGroup) -> None:
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
            for face in group.faces:
                try:
                    st.image(_face(face), width=FACE_WIDTH, output_format="JPEG", alt=f"A face in {face.path.name}")
                except UserError:
                    say("Offline", "badge")
        say(f"In {counted(group.photos, 'photo')}", "quiet")
        if cards.is_open(group.id):
            with st.form(f"group-{group.id}", border=False), st.container(horizontal=True):
                st.text_input("Name", key=f"name-{group.id}", placeholder="Name", label_visibility="collapsed")
                st.form_submit_button("Name them", on_click=_name, args=(group,))


def _turn_on() -> None:
    library().people.turn_on()
    if library().folders():
        start_indexing()


def _switch(change: Callable[[], None], outcome: str) -> None:
    attempt("faces", change, outcome)
    cards.deal_again()


def unnamed_faces() -> None:
    people = library().people
    heading("Unnamed faces")
    groups = cards.dealt(("groups", library().background.runs), partial(people.groups, GROUPS_SHOWN))
    if people.note or not groups:
        say(for_app(people.note or "No unnamed face is in two photos."), "quiet")
    with st.container(key="cards-groups"):
        for group in groups:
            _group(group)
    with st.container(horizontal=True):
        if any(cards.is_dealt_with(group.id) for group in groups):
            st.button("Show the next groups", on_click=cards.deal_again)
        if people.is_on:
            warning = "This erases every face that was found. A name then finds only the photos that it was given for."
            erase = partial(_switch, partial(alone, people.turn_off), "Faces are off, and erased.")
            confirm("Turn faces off", warning, "Erase the faces", "faces-off", erase, type="tertiary")
        else:
            st.button("Turn faces on", on_click=_switch, args=(_turn_on, "Faces are on, and are being looked for."))
    show_outcome("faces")
