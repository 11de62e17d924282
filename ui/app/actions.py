"""What the grid's buttons do with photos: teach a word from them, or take them out.

Each dialog shows the photos that it will act on, and has them from the click that opened it and from nowhere else.
"""

import time
from dataclasses import dataclass, replace

import streamlit as st

from nscl_nl.index import Hit, exports
from nscl_nl.index.results import without_twins
from nscl_nl.parsers.language.wording import counted
from nscl_nl.ui.app.folder_input import folder_form
from nscl_nl.ui.app.listing import Listing, search
from nscl_nl.ui.app.navigation import go
from nscl_nl.ui.app.progress import watched
from nscl_nl.ui.app.state import library
from nscl_nl.ui.app.typed_paths import typed_folder
from nscl_nl.ui.app.view import View
from nscl_nl.ui.app.widgets import say, sentences, set_outcome, thumbnails
from nscl_nl.ui.app.wording import for_app
from nscl_nl.ui.messages import coco_note, copy_report

MISSING_SHOWN = 10


@dataclass(frozen=True)
class Request:
    name: str
    view: View
    picks: tuple[int, ...]


def _close() -> None:
    st.session_state.dialog = None


@dataclass(frozen=True)
class Choice:
    """The picked photos, or with none all the results of a view."""

    view: View
    shown: Listing
    picks: tuple[int, ...]

    def hits(self, explain: bool = False) -> list[Hit]:
        view, opened = self.view, library()
        is_search = view.query and not (view.like or view.duplicates)
        if is_search and not self.picks:
            return without_twins(search(view, None, explain=explain).hits)
        hits = opened.browse.photos(self.picks or [photo.id for photo in self.shown.results], details=explain)
        if is_search and explain:
            hits = [opened.explain(view.query, hit)[0] for hit in hits]
        elif view.like:
            scores = {photo.id: photo.score for photo in self.shown.results if isinstance(photo, Hit)}
            hits = [replace(hit, score=scores.get(hit.id, 0.0)) for hit in hits]
        return [replace(hit, paths=(*hit.paths, *opened.browse.raw_files(hit))) for hit in hits]


def _picked_or_all(request: Request, shown: Listing) -> Choice | None:
    results = shown.results
    options = {}
    if request.picks:
        options[counted(len(request.picks), "picked photo")] = request.picks
    if results:
        options["All the matches" if shown.is_cut_short else f"All {counted(len(results), 'photo')}"] = ()
    if not options:
        say("Nothing matches, and no photo is picked.")
        return None
    picks = options[st.radio("Which photos", [*options], horizontal=True, label_visibility="collapsed")]
    thumbnails(picks or [photo.id for photo in results], "A chosen photo")
    return Choice(request.view, shown, picks)


@st.dialog("Teach a word", on_dismiss=_close)
def _teach(request: Request, _shown: Listing) -> None:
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
        learned = watched("Learning", lambda: library().teach(word, pictures, found_by=request.view.query or None))
        advice = library().people.note if learned == "a kind of person" else None
        advice = for_app(advice or "The People page shows what it took.")
        set_outcome("photos", f"Learned \u201c{word}\u201d as {learned}. {advice}")
        st.session_state.update(dialog=None, picks_used=time.time())
        go(View(word))
        st.rerun()


@st.dialog("Export", on_dismiss=_close)
def _export(request: Request, shown: Listing) -> None:
    if not (choice := _picked_or_all(request, shown)):
        return
    lists = (
        ("Paths", "photos.txt", "text/plain", lambda: exports.path_list(exports.once_each(choice.hits()))),
        ("CSV", "photos.csv", "text/csv", lambda: exports.as_csv(exports.once_each(choice.hits(explain=True)))),
        ("COCO JSON", "photos.json", "application/json", lambda: exports.as_coco(exports.once_each(choice.hits(True)))),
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


DIALOGS = {"teach": _teach, "export": _export}


def show_dialog(view: View, shown: Listing) -> None:
    """A dialog belongs to the view in which it was opened, so Back closes it."""
    request = st.session_state.get("dialog")
    if request and request.view == view and request.name in DIALOGS:
        DIALOGS[request.name](request, shown)
    else:
        _close()
