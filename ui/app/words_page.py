"""People and taught words: naming faces, and looking after each word's examples.

A card stays where it is once it has been dealt with, so the second half of a double click never hits the next one.
"""

import io
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import streamlit as st
from PIL import Image, ImageOps

from nscl_nl.drawing import cropped, drawn, jpeg, with_boxes
from nscl_nl.explanation import Found
from nscl_nl.index import Hit, UserError
from nscl_nl.index.people import Face, FaceGroup
from nscl_nl.index.words import Example, Word
from nscl_nl.parsers.language.wording import counted
from nscl_nl.ui.app.actions import change_library, show_outcome
from nscl_nl.ui.app.state import indexing, library
from nscl_nl.ui.app.widgets import BLANK, THUMBNAIL, indexing_progress, plain, say
from nscl_nl.ui.terminal import one_line

Card = TypeVar("Card")

GROUPS_SHOWN, EXAMPLES_SHOWN, REVIEWED_AT_ONCE = 8, 40, 3
FACE_SIDE = 160  # in pixels


def _cards(key: tuple[object, ...], find: Callable[[], Sequence[Card]]) -> Sequence[Card]:
    """The cards as they were when this tab first showed them."""
    kept = st.session_state.setdefault("cards", {})
    if key not in kept:
        kept[key] = find()
    return kept[key]


def _deal_again() -> None:
    st.session_state.update(cards={}, dealt_with={})


def _deal_with(card: str, action: Callable[[], object], outcome: str) -> None:
    dealt_with = st.session_state.dealt_with
    if card not in dealt_with and change_library(action):
        dealt_with[card] = outcome


def _is_open(card: str) -> bool:
    if outcome := st.session_state.dealt_with.get(card):
        say(outcome, "done")
    return not outcome


def _show_picture(make: Callable[[], Image.Image]) -> None:
    try:
        image = make()
    except (UserError, OSError):  # It is on an unplugged drive.
        image = Image.new("RGB", THUMBNAIL, BLANK)
    st.image(jpeg(ImageOps.pad(image, THUMBNAIL, color=BLANK)), width="stretch", output_format="JPEG")


@st.cache_data(show_spinner=False, max_entries=500)
def _face(face: Face) -> bytes:
    try:
        return jpeg(cropped(face.path, face.box, FACE_SIDE))
    except UserError:
        return jpeg(Image.new("RGB", (FACE_SIDE, FACE_SIDE), BLANK))


def _name_group(group: FaceGroup) -> None:
    name = st.session_state[f"name-{group.id}"]
    _deal_with(group.id, partial(library().people.name_group, group, name), f"Named {name}")


def _unnamed_faces() -> None:
    people = library().people
    st.subheader("Unnamed faces", anchor=False)
    groups = _cards(("groups", indexing().runs), partial(people.groups, GROUPS_SHOWN))
    if people.note or not groups:
        say(people.note or "No unnamed face is in two photos.", "quiet")
    for group in groups:
        with st.container(border=True):
            with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
                for face in group.faces:
                    st.image(_face(face), width=64, output_format="JPEG")
                say(counted(group.photos, "photo"), "quiet")
            if _is_open(group.id):
                with st.form(f"group-{group.id}", border=False), st.container(horizontal=True):
                    st.text_input("Name", key=f"name-{group.id}", placeholder="Name", label_visibility="collapsed")
                    st.form_submit_button("Name them", on_click=_name_group, args=(group,))
    with st.container(horizontal=True):
        if any(group.id in st.session_state.dealt_with for group in groups):
            st.button("Show the next groups", on_click=_deal_again)
        if not people.is_on:
            st.button(
                "Turn faces on", on_click=_change, args=(people.turn_on, "Faces are on. Scan again to find them.")
            )
            return
        with st.popover("Turn faces off", type="tertiary"):
            say("This erases every face that was found. A name then finds only the photos that it was given for.")
            st.button("Erase the faces", on_click=_change, args=(people.turn_off, "Faces are off, and erased."))


def _change(action: Callable[[], object], outcome: str, then_show: str | None = None) -> None:
    if change_library(action, outcome):
        st.session_state.shown_word = then_show
        _deal_again()


def _to_review(word: Word) -> None:
    hits: Sequence[Hit] = _cards(("review", word.name), partial(library().to_review, word.name, REVIEWED_AT_ONCE))
    with st.container(gap=None):
        say("These would teach it most", "headline")
        say(f"Is each of them {word.name}?" if hits else "No photo is in doubt.", "quiet")
    with st.container(key="grid-review"):
        for hit in hits:
            with st.container(gap="xsmall"):
                asked_about = [replace(found, label=f"{word.name}?") for found in hit.objects]
                _show_picture(partial(drawn, hit.picture, THUMBNAIL[0], asked_about))
                if _is_open(card := f"{word.name} {hash(hit.picture):x}"):
                    with st.container(horizontal=True):
                        for label, is_right in (("Yes", True), ("No", False)):
                            answer = partial(library().correct, word.name, hit.picture, is_right)
                            st.button(
                                label,
                                f"{label}-{card}",
                                on_click=_deal_with,
                                args=(card, answer, f"You said {label.lower()}"),
                            )
    if any(card.startswith(f"{word.name} ") for card in st.session_state.dealt_with):
        st.button("Ask me more", on_click=_deal_again)


def _example_picture(example: Example, boxes: Sequence[Found]) -> Image.Image:
    return with_boxes(Image.open(io.BytesIO(library().taught.picture(example))), example.size, THUMBNAIL[0], boxes)


def _example(word: Word, example: Example, is_removed: bool) -> None:
    taught, label = library().taught, word.name if example.is_positive else f"not {word.name}"
    if is_removed:
        _show_picture(lambda: Image.new("RGB", THUMBNAIL, BLANK))
    else:
        _show_picture(partial(_example_picture, example, [Found(label, example.box, 1)] if example.box else []))
    say(f"{'Yes' if example.is_positive else 'No'}: {example.path.name}", "name")
    if not _is_open(card := f"example-{example.number}"):
        return
    with st.container(horizontal=True, gap="xsmall"):
        remove = partial(taught.remove_example, word.name, example)
        st.button("Remove", f"remove-{card}", type="tertiary", on_click=_deal_with, args=(card, remove, "Removed"))
        if example.is_positive and example.other_boxes:
            with st.popover("Another box", type="tertiary"):
                boxes = [Found(f"{k} {label}", box, 1) for k, (label, box) in enumerate(example.other_boxes, 1)]
                _show_picture(partial(_example_picture, example, boxes))
                with st.container(horizontal=True, gap="xsmall"):
                    for found in boxes:
                        choice = partial(taught.choose_box, word.name, example, found.box)
                        arguments = choice, f"Learned {word.name} again, from that box.", word.name
                        st.button(plain(found.label), f"{card}-{found.label}", on_click=_change, args=arguments)


def _rename(word: Word, as_synonym: bool) -> None:
    taught, name = library().taught, " ".join(st.session_state.other_name.split())
    if as_synonym:
        _change(partial(taught.add_synonym, word.name, name), f"{name} now means {word.name}.", word.name)
    else:
        _change(partial(taught.rename, word.name, name), f"{word.name} is now {name}.", name)


def _word(word: Word) -> None:
    taught = library().taught
    also = f" Also called {', '.join(word.synonyms)}." if word.synonyms else ""
    say(f"Learned as {word.learned_as}, from {counted(word.examples + word.counter_examples, 'photo')}.{also}", "quiet")
    with st.container(horizontal=True):
        if not word.is_ordinary:
            with st.popover("Rename, or add a synonym"), st.form("rename", border=False, clear_on_submit=True):
                st.text_input("Other name", key="other_name")
                with st.container(horizontal=True):
                    st.form_submit_button("Rename", on_click=_rename, args=(word, False))
                    st.form_submit_button("Add as a synonym", on_click=_rename, args=(word, True))
        for name in (*word.synonyms, word.name):
            forget = partial(taught.forget, name)
            with st.popover(f"Forget {plain(name)}"):
                st.button("Yes, forget it", f"forget-{name}", on_click=_change, args=(forget, f"Forgot {name}."))
    if library().has_photos:
        _to_review(word)
    say("Examples", "headline")
    examples = _cards(("examples", word.name), partial(taught.examples, word.name))
    current = {example.number: example for example in taught.examples(word.name)}
    with st.container(key="grid-examples"):
        for number, example in list(({each.number: each for each in examples} | current).items())[-EXAMPLES_SHOWN:]:
            with st.container(gap=None):
                _example(word, example, is_removed=number not in current)


def _taught_words() -> None:
    taught = library().taught
    st.subheader("People and taught words", anchor=False)
    words = {word.name: word for word in taught.all()}
    if st.session_state.get("shown_word") not in words:
        st.session_state.shown_word = None
    if words:
        chosen = st.selectbox("Word", [*words], None, one_line, "shown_word", placeholder="Choose one to look after")
        if chosen:
            _word(words[chosen])
    else:
        say("Name a group of faces, or pick some results of a search and press Teach.", "quiet")
    if forgotten := taught.forgotten():
        with st.popover("Undo forgetting", type="tertiary", icon=":material/undo:"):
            for word in forgotten:
                restore = partial(taught.restore, word.name), f"{word.name} is back.", word.name
                st.button(f"Bring back {plain(word.name)}", f"restore-{word.name}", on_click=_change, args=restore)


def show() -> None:
    if "cards" not in st.session_state or "shown_word" not in st.session_state:  # The page has just been opened.
        _deal_again()
    indexing_progress()
    show_outcome()
    left, right = st.columns([2, 3], gap="large")
    with left:
        _unnamed_faces()
    with right:
        _taught_words()
