"""The app's script: the pages, what they all share, and the one place where errors become sentences."""

import logging
import time

import streamlit as st
from PIL import Image

from nscl_nl.ui.app import ask_page, explore_page, library_page, navigation, photos_page, progress, words_page
from nscl_nl.ui.app.routes import WEB
from nscl_nl.ui.app.widgets import say, sentences
from nscl_nl.ui.app.wording import UNEXPECTED

state, started = st.session_state, time.monotonic()
state.update(drawn_at=None, follows_library=False)
# An outcome is shown once: it goes with the user's next action, but not when indexing has the page drawn again.
if not state.pop("is_redrawn_unasked", False) and state.pop("is_outcome_shown", False):
    state.outcome = None

# An image of our own, since the browser would fetch a named icon from Google.
st.set_page_config("nscl", Image.new("RGB", (32, 32), "#2563a8"), layout="wide")
st.html(f"<style>{''.join(sheet.read_text() for sheet in sorted(WEB.glob('*.css')))}</style>")
state.pages = {
    "photos": st.Page(photos_page.show, title="Photos", default=True),
    "explore": st.Page(explore_page.show, title="Explore", url_path="explore"),
    "words": st.Page(words_page.show, title="People", url_path="words"),
    "ask": st.Page(ask_page.show, title="Ask", url_path="ask"),
    "library": st.Page(library_page.show, title="Library", url_path="library"),
}
shown = st.navigation(list(state.pages.values()), position="hidden")
if state.get("last_page") != shown.url_path:
    state.update(last_page=shown.url_path, dialog=None, answers=None, cards={}, dealt_with={})
try:
    with sentences():
        navigation.header(shown)
        progress.banner()
        shown.run()
except Exception:
    logging.getLogger("nscl_nl").exception("The app hit an error")
    say(UNEXPECTED, "problem")
state.update(drawn_at=time.monotonic(), drawn_in=time.monotonic() - started)
