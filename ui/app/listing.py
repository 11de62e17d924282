"""The photos of a view, in sections, with what is said above them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

import streamlit as st

from nscl_nl.index import Hit, Results
from nscl_nl.index.asking import is_about_collection
from nscl_nl.index.collection import CollectionAnswer
from nscl_nl.index.diagnosis import NEAR_ENOUGH, closest
from nscl_nl.index.entries import Entry
from nscl_nl.index.results import INEXACT, Sort, without_twins
from nscl_nl.parsers.language.wording import counted, unused_note
from nscl_nl.ui.app.state import library
from nscl_nl.ui.app.view import View
from nscl_nl.ui.messages import word_notes

FIRST_LOOK = 48  # results, which fill a large screen; finding all of a large library's can take a minute
NEAR_MISSES, CLOSEST, MOST_ALIKE = 5, 15, 100
SORTS: dict[str, Sort] = {"": "score", "newest": "date", "oldest": "oldest"}


@dataclass(frozen=True)
class Section:
    title: str
    photos: Sequence[Entry | Hit]
    note: str = ""
    is_result: bool = True  # false for photos that do not match, which "all" leaves out


@dataclass(frozen=True)
class Listing:
    headline: str
    sections: Sequence[Section] = ()
    reading: str = ""
    notes: Sequence[str] = field(default_factory=list)
    is_cut_short: bool = False  # there may be more matches than it holds
    is_exact: bool = True  # false if only the likeliest photos were judged
    search: str = ""  # that the photos were found by, if they were
    answer: CollectionAnswer | None = None  # if the search was a question about the library

    @property
    def results(self) -> list[Entry | Hit]:
        return [photo for section in self.sections if section.is_result for photo in section.photos]

    @property
    def may_lack_matches(self) -> bool:
        return self.is_cut_short or not self.is_exact

    def holds(self, photo: int) -> bool:
        return any(each.id == photo for section in self.sections for each in section.photos)


def _timeline(view: View) -> Listing:
    entries = library().browse.timeline(view.scope, oldest_first=view.order == "oldest")
    sections = []
    for _, group in groupby(entries, lambda entry: entry.taken and (entry.taken.year, entry.taken.month)):
        photos = list(group)
        sections.append(Section(f"{photos[0].taken:%B %Y}" if photos[0].taken else "No date", photos))
    return Listing(counted(len(entries), "photo") if entries else "No photos within these filters", sections)


def _duplicates(view: View) -> Listing:
    groups = library().browse.near_duplicates(view.scope)
    sections = [Section(f"{len(group):,} alike" if group[1:] else "Exact copies", group) for group in groups]
    return Listing(f"{counted(len(groups), 'group')} of near-duplicates" if groups else "No near-duplicates", sections)


def _alike(view: View, photo: int) -> Listing:
    example = library().browse.photo(photo)
    results = library().similar(example.picture, view.box, top=MOST_ALIKE + 1, scope=view.scope)
    others = [hit for hit in without_twins(results.hits) if example.path not in hit.paths][:MOST_ALIKE]
    return Listing(f"Photos {results.reading}", [Section("", others)], notes=[] if others else ["There is no other."])


def search(view: View, top: int | None, near: bool = False, explain: bool = False) -> Results:
    sort, exact = SORTS[view.order], view.unlimited
    return library().search(view.query, top=top, near=near, scope=view.scope, explain=explain, sort=sort, exact=exact)


def _matches(view: View, limit: int | None) -> Listing:
    results, is_cut_short = search(view, FIRST_LOOK, near=True), False
    if len(results.hits) == FIRST_LOOK and results.hits[-1].match:
        results = results if limit == FIRST_LOOK else search(view, limit)
        is_cut_short = len(results.hits) == limit
    notes = [*unused_note(results.unused), *word_notes(results, in_app=True), *results.notes]
    if not (is_exact := results.is_exact):
        notes.append(f"{INEXACT} with \u201cFind them all\u201d.")
    if not any(hit.match for hit in results.hits):
        results, cause = closest(library(), results, view.scope, CLOSEST)
        nearest = Section("Closest photos", without_twins(results.hits), "These do not match.", is_result=False)
        notes = [cause, *notes] if cause else notes
        return Listing("No match", [nearest], results.reading, notes, is_exact=is_exact, search=view.query)
    hits = without_twins(results.hits)
    matches = [hit for hit in hits if hit.match]
    near = [hit for hit in hits if not hit.match and hit.score >= NEAR_ENOUGH][:NEAR_MISSES]
    sections = [Section("", matches), Section("Near misses", near, "These do not match.", is_result=False)]
    headline = f"{len(matches):,} or more matches" if is_cut_short else counted(len(matches), "match")
    return Listing(headline, sections, results.reading, notes, is_cut_short, is_exact, view.query)


def _answered(view: View) -> Listing:
    """A question about the whole collection, with some of the photos that its answer rests on."""
    found = library().ask_collection(view.query, view.scope)
    results = found.results
    notes = [*unused_note(results.unused), *word_notes(results, in_app=True), *results.notes, *found.notes]
    sections = [Section("Some of the photos", found.hits)]
    return Listing(found.answer, sections, found.reading, notes, search=found.search, answer=found)


@st.cache_resource(max_entries=12, show_spinner=False, hash_funcs={View: repr})
def listing(view: View, limit: int | None, version: object) -> Listing:
    """It is kept for as long as `version` is the same, so that Back and opening a photo run no model."""
    if view.like:
        return _alike(view, view.like)
    if view.duplicates:
        return _duplicates(view)
    if not view.query:
        return _timeline(view)
    return _answered(view) if is_about_collection(view.query) else _matches(view, limit)
