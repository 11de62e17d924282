"""What the grid's buttons do with photos: teach a word from them, ask about each, or take them out.

Each dialog shows the photos that it will act on, and has them from the click that opened it and from nowhere else.
"""

import time

import streamlit as st

from nscl_nl.index import Hit, exports
from nscl_nl.ui.app.ask_each import ask_each
from nscl_nl.ui.app.choice import Request, close, picked_or_all
from nscl_nl.ui.app.folder_input import folder_form
from nscl_nl.ui.app.listing import Listing
from nscl_nl.ui.app.navigation import go
from nscl_nl.ui.app.progress import watched
from nscl_nl.ui.app.state import library
from nscl_nl.ui.app.typed_paths import typed_folder
from nscl_nl.ui.app.view import View
from nscl_nl.ui.app.widgets import say, sentences, set_outcome, thumbnails
from nscl_nl.ui.app.wording import for_app
from nscl_nl.ui.messages import coco_note, copy_report

MISSING_SHOWN = 10


@st.dialog("Teach a word", on_dismiss=close)
def _teach(request: Request, shown: Listing) -> None:
    say("Pick about five photos of one thing, such as your dog, or three of a person, and name it.", "quiet")
    if not request.picks:
        say("No photo is picked yet. Press the circle in a photo's corner to pick it.", "note")
        return
    thumbnails(request.picks, "A picked photo")
    with st.form("teach", border=False):
        word = " ".join(st.text_input("New word", placeholder="Rex").split())
        if not st.form_submit_button("Learn it", type="primary"):
            return
    with sentences():
        pictures = [library().browse.photo(photo).picture for photo in request.picks]
        learned = watched("Learning", lambda: library().teach(word, pictures, found_by=shown.search or None))
        advice = library().people.note if learned == "a kind of person" else None
        advice = for_app(advice or "The People page shows what it took.")
        set_outcome("photos", f"Learned \u201c{word}\u201d as {learned}. {advice}")
        st.session_state.update(dialog=None, picks_used=time.time())
        go(View(word))
        st.rerun()


@st.dialog("Export", on_dismiss=close)
def _export(request: Request, shown: Listing) -> None:
    if not (choice := picked_or_all(request, shown)):
        return

    def once_each(explain: bool) -> list[Hit]:
        return exports.once_each(choice.hits(explain))

    lists = (
        ("Paths", "photos.txt", "text/plain", lambda: exports.path_list(once_each(False))),
        ("CSV", "photos.csv", "text/csv", lambda: exports.as_csv(once_each(True))),
        ("COCO JSON", "photos.json", "application/json", lambda: exports.as_coco(once_each(True))),
    )
    with st.container(horizontal=True):
        for label, name, kind, make in lists:
            st.download_button(label, make, name, kind, icon=":material/download:", on_click="ignore")
    listed = (photo for section in shown.sections for photo in section.photos if isinstance(photo, Hit))
    for note in coco_note([hit for hit in listed if (hit.id in choice.picks if choice.picks else hit.match)]):
        say(note, "quiet")
    if (typed := folder_form("Copy into a folder", "Copy", "copy-to", "~/Desktop/found")) is not None:
        with sentences():
            target = typed_folder(typed)
            copies = watched("Copying", lambda: exports.copy_photos(choice.hits(), target))
            *missing, summary = copy_report(copies, target)
            say(summary, "note")
            for line in missing[:MISSING_SHOWN]:
                say(line, "problem")
            if len(missing) > MISSING_SHOWN:
                say(f"Nor were {len(missing) - MISSING_SHOWN:,} more.", "problem")


DIALOGS = {"teach": _teach, "ask": ask_each, "export": _export}


def show_dialog(view: View, shown: Listing) -> None:
    """A dialog belongs to the view in which it was opened, so Back closes it."""
    request = st.session_state.get("dialog")
    if request and request.view == view and request.name in DIALOGS:
        DIALOGS[request.name](request, shown)
    else:
        close()
