"""Which photos one of the grid's dialogs acts on."""

from dataclasses import dataclass, replace

import streamlit as st

from nscl_nl.index import Hit
from nscl_nl.index.results import without_twins
from nscl_nl.parsers.language.wording import counted
from nscl_nl.ui.app.listing import Listing, search
from nscl_nl.ui.app.state import library
from nscl_nl.ui.app.view import View
from nscl_nl.ui.app.widgets import say, thumbnails


@dataclass(frozen=True)
class Request:
    """A press of one of the grid's buttons, with the picks that were shown beside it."""

    name: str
    view: View
    picks: tuple[int, ...]


def close() -> None:
    st.session_state.update(dialog=None, answers=None)


@dataclass(frozen=True)
class Choice:
    """The picked photos, or with none all the results of a view."""

    view: View
    shown: Listing
    picks: tuple[int, ...]

    def hits(self, explain: bool = False) -> list[Hit]:
        """With `explain`, they have their details, and their scores and boxes for the search."""
        shown, opened = self.shown, library()
        if shown.search and not (self.picks or shown.answer):
            found = search(replace(self.view, unlimited=True), None, explain=explain).hits
            listed = {photo.id for photo in shown.results}
            return [hit for hit in without_twins(found) if shown.may_lack_matches or hit.id in listed]
        hits = opened.browse.photos(self.picks or [photo.id for photo in shown.results], details=explain)
        if shown.search and explain:
            hits = [opened.explain(shown.search, hit)[0] for hit in hits]
        else:
            scores = {photo.id: photo.score for photo in shown.results if isinstance(photo, Hit)}
            hits = [replace(hit, score=scores.get(hit.id, hit.score)) for hit in hits]
        return [replace(hit, paths=(*hit.paths, *opened.browse.raw_files(hit))) for hit in hits]


def picked_or_all(request: Request, shown: Listing) -> Choice | None:
    results = shown.results
    options = {}
    if request.picks:
        options[counted(len(request.picks), "picked photo")] = request.picks
    if results:
        options["All the matches" if shown.may_lack_matches else f"All {counted(len(results), 'photo')}"] = ()
    if not options:
        say("Nothing matches, and no photo is picked.")
        return None
    picks = options[st.radio("Which photos", [*options], horizontal=True, label_visibility="collapsed")]
    thumbnails(picks or [photo.id for photo in results], "A chosen photo")
    return Choice(request.view, shown, picks)
