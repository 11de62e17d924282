"""The app's script: the pages, and the one place where errors become sentences."""

import logging

import streamlit as st
from PIL import Image

from nscl_nl.index import UserError
from nscl_nl.ui.app import ask_page, library_page, search_page, words_page
from nscl_nl.ui.app.widgets import STYLE, say

# An image of our own, since the browser would fetch a named icon from Google.
st.set_page_config("nscl", Image.new("RGB", (32, 32), "#2563a8"), layout="wide")
st.html(STYLE)
st.session_state.pages = {
    "search": st.Page(search_page.show, title="Search", icon=":material/search:", url_path="search", default=True),
    "ask": st.Page(ask_page.show, title="Ask", icon=":material/help:", url_path="ask"),
    "words": st.Page(words_page.show, title="People and words", icon=":material/school:", url_path="words"),
    "library": st.Page(library_page.show, title="Library", icon=":material/folder:", url_path="library"),
}
try:
    st.navigation(list(st.session_state.pages.values()), position="top").run()
except UserError as error:
    say(error, "problem")
except Exception:
    logging.getLogger("nscl_nl").exception("The app hit an error")
    say("Something went wrong. Your library is safe; the terminal that started the app has the details.", "problem")
