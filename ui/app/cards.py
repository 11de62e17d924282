"""Cards that stay where they are once they are dealt with, so that a second click never hits the next one."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import streamlit as st

from nscl_nl.ui.app.widgets import attempt, say, show_outcome

Card = TypeVar("Card")


def dealt(key: tuple[object, ...], find: Callable[[], Sequence[Card]]) -> Sequence[Card]:
    """The cards as they were when this tab first showed them."""
    kept = st.session_state.cards
    if key not in kept:
        kept[key] = find()
    return kept[key]


def deal_again() -> None:
    st.session_state.update(cards={}, dealt_with={})


def deal_with(card: str, action: Callable[[], object], outcome: str) -> None:
    if not is_dealt_with(card) and attempt(card, action):
        st.session_state.dealt_with[card] = outcome


def is_dealt_with(card: str) -> bool:
    return card in st.session_state.dealt_with


def is_open(card: str) -> bool:
    """Shows what became of a card, or why that failed."""
    show_outcome(card)
    if is_dealt_with(card):
        say(st.session_state.dealt_with[card], "done")
    return not is_dealt_with(card)
