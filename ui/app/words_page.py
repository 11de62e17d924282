"""People and taught words: all of them, or with `word` in the address, one to look after."""

import io
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from urllib.parse import urlencode

import streamlit as st
from PIL import Image

from nscl_nl.drawing import inline_jpeg, jpeg
from nscl_nl.index import Hit
from nscl_nl.index.words import Example, Word
from nscl_nl.parsers.language.wording import counted
from nscl_nl.scene import Box
from nscl_nl.ui.app import cards, faces
from nscl_nl.ui.app.payloads import thumbnail_address
from nscl_nl.ui.app.state import library
from nscl_nl.ui.app.view import View
from nscl_nl.ui.app.widgets import attempt, component, confirm, heading, links, plain, say, show_outcome
from nscl_nl.ui.app.wording import as_text

EXAMPLES_AT_ONCE, REVIEWED_AT_ONCE = 24, 4
EXAMPLE_SIDE = 480  # in pixels


def _figure(key: str, source: str | None, name: str, size: tuple[int, int], boxes: Sequence[tuple[str, Box]]) -> None:
    labelled = [{"label": label, "box": box} for label, box in boxes]
    component("card", key, {"source": source, "name": as_text(name), "size": size, "boxes": labelled})


def _change(action: Callable[[], object], outcome: str, then_show: str | None) -> None:
    if attempt("words", action, outcome):
        st.query_params.from_dict({"word": then_show} if then_show else {})
        cards.deal_again()


def _to_review(word: Word) -> None:
    hits: Sequence[Hit] = cards.dealt(("review", word.name), partial(library().to_review, word.name, REVIEWED_AT_ONCE))
    with st.container(gap=None):
        heading("These would teach it most")
        say(f"Is each of them {word.name}?" if hits else "No photo is in doubt.", "quiet")
    names = [f"review-{word.name}-{hit.id}" for hit in hits]
    with st.container(key="cards-review"):
        for card, hit in zip(names, hits, strict=True):
            with st.container(gap="xsmall"):
                boxes = [(f"{word.name}?", found.box) for found in hit.objects]
                _figure(card, thumbnail_address(hit.id), hit.path.name, hit.size, boxes)
                if cards.is_open(card):
                    with st.container(horizontal=True, gap="xsmall"):
                        for label, is_right in (("Yes", True), ("No", False)):
                            answer = partial(library().correct, word.name, hit.picture, is_right)
                            arguments = card, answer, f"You said {label.lower()}"
                            st.button(label, f"{label}-{card}", on_click=cards.deal_with, args=arguments)
    if any(map(cards.is_dealt_with, names)):
        st.button("Ask me more", on_click=cards.deal_again)


@lru_cache(maxsize=200)
def _small_copy(example: Example) -> str | None:
    if not (picture := library().taught.picture(example)):
        return None
    image = Image.open(io.BytesIO(picture))
    image.thumbnail((EXAMPLE_SIDE, EXAMPLE_SIDE))
    return inline_jpeg(jpeg(image))


def _remove(word: Word, example: Example) -> None:
    """It may be gone already, with its word, by the hand of another tab."""
    taught = library().taught
    if taught.get(word.name) and example.number in (each.number for each in taught.examples(word.name)):
        taught.remove_example(word.name, example)


def _other_boxes(word: Word, example: Example, card: str) -> None:
    with st.popover("Another box", type="tertiary", key=f"boxes-{card}", on_change="rerun"):
        if not st.session_state[f"boxes-{card}"]:
            return
        boxes = [(f"{k} {label}", box) for k, (label, box) in enumerate(example.other_boxes, 1)]
        with st.container(width=EXAMPLE_SIDE):
            _figure(f"other-{card}", _small_copy(example), example.path.name, example.size, boxes)
        with st.container(horizontal=True, gap="xsmall"):
            for label, box in boxes:
                choice = partial(library().taught.choose_box, word.name, example, box)
                arguments = choice, f"Learned {word.name} again, from that box.", word.name
                st.button(plain(label), f"{card}-{label}", on_click=_change, args=arguments)


def _example(word: Word, example: Example, is_removed: bool) -> None:
    card, label = f"example-{example.number}", word.name if example.is_positive else f"not {word.name}"
    boxes = [(label, example.box)] if example.box and not is_removed else []
    _figure(card, None if is_removed else _small_copy(example), example.path.name, example.size, boxes)
    say(f"{'Yes' if example.is_positive else 'No'}: {example.path.name}", "name")
    if is_removed:
        say("Removed", "done")
    elif cards.is_open(card):
        with st.container(horizontal=True, gap="small"):
            remove = partial(cards.deal_with, card, partial(_remove, word, example), "Removed")
            warning = f"{word.name} is then learned again without it. The photo is not touched."
            confirm("Remove", warning, "Remove the example", f"remove-{card}", remove, type="tertiary")
            if example.is_positive and example.other_boxes:
                _other_boxes(word, example, card)


def _examples(word: Word) -> None:
    heading("Examples")
    taught = library().taught
    first_seen = cards.dealt(("examples", word.name), partial(taught.examples, word.name))
    current = {example.number: example for example in taught.examples(word.name)}
    examples = list(({each.number: each for each in first_seen} | current).values())
    shown = st.session_state.setdefault("examples_shown", EXAMPLES_AT_ONCE)
    with st.container(key="cards-examples"):
        for example in examples[-shown:]:
            with st.container(gap=None):
                _example(word, example, is_removed=example.number not in current)
    if len(examples) > shown:
        st.button("Show older ones", on_click=lambda: st.session_state.update(examples_shown=shown + EXAMPLES_AT_ONCE))


def _rename(word: Word, as_synonym: bool) -> None:
    taught, name = library().taught, " ".join(st.session_state.other_name.split())
    st.session_state.renaming = False
    if as_synonym:
        _change(partial(taught.add_synonym, word.name, name), f"{name} now means {word.name}.", word.name)
    else:
        _change(partial(taught.rename, word.name, name), f"{word.name} is now {name}.", name)


def _renaming(word: Word) -> None:
    popover = st.popover("Rename, or add a synonym", key="renaming", on_change="rerun")
    with popover, st.form("rename", border=False, clear_on_submit=True):
        st.text_input("Other name", key="other_name")
        with st.container(horizontal=True):
            st.form_submit_button("Rename", on_click=_rename, args=(word, False))
            st.form_submit_button("Add as a synonym", on_click=_rename, args=(word, True))


def _forget(name: str, then_show: str | None) -> None:
    def forget() -> None:
        if library().taught.get(name):  # Another tab may have forgotten it.
            library().taught.forget(name)

    _change(forget, f"Forgot {name}.", then_show)


def _word(word: Word) -> None:
    with st.container(gap=None):
        heading(word.name)
        also = f" Also called {', '.join(word.synonyms)}." if word.synonyms else ""
        photos = counted(word.examples + word.counter_examples, "photo")
        say(f"Learned as {word.learned_as}, from {photos}.{also}", "quiet")
    links({"Show the photos": View(word.name).address, "All people and words": "/words"}, "word-links", "pills")
    with st.container(horizontal=True, gap="xsmall"):
        if not word.is_ordinary:
            _renaming(word)
        for name in (*word.synonyms, word.name):
            is_synonym = name != word.name
            warning = f"{word.name} keeps its examples." if is_synonym else "You can bring it back for 30 days."
            forget = partial(_forget, name, word.name if is_synonym else None)
            confirm(f"Forget {plain(name)}", warning, "Yes, forget it", f"forget-{name}", forget)
    show_outcome("words")
    if library().has_photos:
        _to_review(word)
    _examples(word)


def _restore(name: str) -> None:
    def restore() -> None:
        if not library().taught.get(name):
            library().taught.restore(name)

    _change(restore, f"{name} is back.", name)


def _all_words() -> None:
    taught = library().taught
    heading("People and taught words")
    show_outcome("words")
    if words := taught.all():
        faces.portraits(words, lambda word: f"/words?{urlencode({'word': word.name})}", "words")
    else:
        say("Name a group of faces, or pick some photos and press Teach.", "quiet")
    with st.container(horizontal=True, gap="small"):
        for word in taught.forgotten():
            label, key = f"Bring back {plain(word.name)}", f"restore-{word.name}"
            st.button(label, key, type="tertiary", icon=":material/undo:", on_click=_restore, args=(word.name,))


def show() -> None:
    if word := library().taught.get(st.query_params.get("word", "")):
        _word(word)
    else:
        _all_words()
        faces.unnamed_faces()
