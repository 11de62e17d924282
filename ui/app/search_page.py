"""The search box, its filters and the grid of results."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import streamlit as st

from nscl_nl.index import Hit, Results, Scope
from nscl_nl.index.diagnosis import NEAR_ENOUGH, closest
from nscl_nl.index.results import Sort, in_order, without_twins
from nscl_nl.parsers.language.wording import counted, unused_note
from nscl_nl.ui.app import actions, why
from nscl_nl.ui.app.state import indexing, library
from nscl_nl.ui.app.widgets import folder_form, indexing_progress, plain, say, thumbnail
from nscl_nl.ui.messages import clock, offline_note, word_notes
from nscl_nl.ui.terminal import one_line

PAGE = 15
FIRST_LOOK = 60  # results asked for at first; only if all of them match are the rest counted
NEAR_MISSES = 5
EVERYWHERE = "All folders"
SORTS: dict[str, Sort] = {"Best first": "score", "Newest first": "date", "Oldest first": "oldest"}


@dataclass(frozen=True)
class Shown:
    """A tab's results. They are kept, so that paging and picking run no model."""

    key: object
    results: Results
    matches: list[Hit]
    near: list[Hit]
    cause: str | None  # why there is no match


def _welcome() -> None:
    st.title("Search your photos in plain English")
    say("Choose a folder to begin. Your photos are only read, and nothing leaves this computer.")
    folder_form("Index this folder")
    indexing_progress()


@st.cache_data(show_spinner=False, max_entries=4)
def _examples(version: object) -> list[str]:
    return library().examples()


def _set_query(text: str | None = None) -> None:
    st.session_state.query = st.session_state.query if text is None else text
    st.session_state.like, st.session_state.page = None, 0


def _from_url(name: str) -> date | None:
    try:
        return date.fromisoformat(st.query_params.get(name, ""))
    except ValueError:
        return None


def _filters() -> Scope:
    folders = {one_line(folder): folder for folder in library().folders()}
    state, limits = st.session_state, (date(1826, 1, 1), date(2100, 1, 1))
    state.setdefault(
        "in_folder", st.query_params.get("folder") if st.query_params.get("folder") in folders else EVERYWHERE
    )
    for name in ("since", "until"):
        state.setdefault(name, (day := _from_url(name)) and min(max(day, limits[0]), limits[1]))
    used = (state.in_folder != EVERYWHERE) + bool(state.since) + bool(state.until)
    with st.popover(f"Filters ({used})" if used else "Filters", icon=":material/tune:", key="filters"):
        folder = st.selectbox("Folder", [EVERYWHERE, *folders], key="in_folder")
        since = st.date_input("Taken from", None, *limits, key="since", format="YYYY-MM-DD")
        until = st.date_input("Taken until", None, *limits, key="until", format="YYYY-MM-DD")
    return Scope(folders.get(folder), since, until)


def _find(query: str, scope: Scope) -> Shown:
    like, job = st.session_state.get("like"), indexing()
    key = (query, scope, like, job.runs, st.session_state.get("refreshed"))
    if (shown := st.session_state.get("shown")) and shown.key == key:
        return shown
    if like:
        results = library().similar(*like, top=3 * PAGE, scope=scope)
    else:
        results = library().search(query, top=FIRST_LOOK, near=True, scope=scope, explain=False)
        if len(results.hits) == FIRST_LOOK and results.hits[-1].match:
            results = library().search(query, top=None, scope=scope, explain=False)
    cause = None
    if not any(hit.match for hit in results.hits):
        results, cause = closest(library(), results, scope, PAGE)
    hits = without_twins(results.hits)
    matches = [hit for hit in hits if hit.match]
    near = [hit for hit in hits if not hit.match and hit.score >= NEAR_ENOUGH][:NEAR_MISSES] if matches else hits[:PAGE]
    st.session_state.shown = Shown(key, results, matches, near, cause)
    st.session_state.page = 0
    return st.session_state.shown


def _to_first_page() -> None:
    st.session_state.page = 0


def _pick(path: Path) -> None:
    picked = st.session_state.picked
    picked.remove(path) if path in picked else picked.append(path)


def _grid(name: str, hits: list[Hit], results: Results) -> None:
    with ThreadPoolExecutor(4) as pool:
        pictures = list(pool.map(thumbnail, (hit.picture for hit in hits)))
    with st.container(key=f"grid-{name}"):
        for hit, picture in zip(hits, pictures, strict=True):
            key = f"{hash(hit.picture):x}-{st.session_state.get('cleared', 0)}"
            with st.container(gap=None):
                st.image(picture, width="stretch", output_format="JPEG")
                with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
                    st.checkbox(
                        "Pick",
                        hit.picture in st.session_state.picked,
                        f"pick-{key}",
                        on_change=_pick,
                        args=(hit.picture,),
                    )
                    if st.button(f"{hit.score:.0%} \u00b7 Why?", f"why-{key}", type="tertiary"):
                        why.show(results, hit)
                others = len(hit.paths) - 1
                name = f"{hit.path.name} (+{others})" if others else hit.path.name
                name = name if hit.moment is None else f"\u25b6 {clock(hit.moment)} {name}"
                say(f"Offline: {name}" if hit.offline else name, "name")


def _pager(pages: int) -> None:
    def turn(by: int) -> None:
        st.session_state.page = min(max(st.session_state.page + by, 0), pages - 1)

    with st.container(horizontal=True, horizontal_alignment="center", vertical_alignment="center"):
        st.button("Previous", disabled=st.session_state.page == 0, on_click=turn, args=(-1,))
        st.text(f"Page {st.session_state.page + 1} of {pages}")
        st.button("Next", disabled=st.session_state.page == pages - 1, on_click=turn, args=(1,))


def _results(shown: Shown, scope: Scope) -> None:
    results, count = shown.results, len(shown.matches)
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            say(counted(count, "match") if count else "No match", "headline")
            say(f"Read as: {results.reading}", "quiet")
        if indexing().running:
            st.button("Refresh", on_click=lambda: st.session_state.update(refreshed=object()))
        chosen = st.selectbox(
            "Sort", [*SORTS], key="sort", label_visibility="collapsed", width=150, on_change=_to_first_page
        )
        matches = in_order(shown.matches, SORTS[chosen])
        actions.teach()
        actions.export(results, matches, scope)
    if shown.cause:
        say(shown.cause, "note")
    about_words = [*unused_note(results.unused), *word_notes(results, in_app=True)]
    for note in (*about_words, *results.notes, *offline_note(shown.matches)):
        say(note, "note")
    start = st.session_state.page * PAGE
    if count:
        _grid("matches", matches[start : start + PAGE], results)
    if count > PAGE:
        _pager(-(-count // PAGE))
    if shown.near and start + PAGE >= count:
        if count:
            st.divider()
        with st.container(gap=None):
            say("Near misses" if count else "Closest photos", "headline")
            say("These come closest, but they do not match.", "quiet")
        _grid("near", shown.near, results)


def show() -> None:
    if not library().has_photos:
        _welcome()
        return
    state = st.session_state
    state.setdefault("query", st.query_params.get("q", ""))
    state.setdefault("picked", [])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        hint = "Describe a photo: two dogs on a beach, no people"
        st.text_input(
            "Search",
            key="query",
            placeholder=hint,
            label_visibility="collapsed",
            icon=":material/search:",
            on_change=_set_query,
        )
        scope = _filters()
    in_url = {"q": state.query, "folder": scope.folder and state.in_folder, "since": scope.since, "until": scope.until}
    if (wanted := {name: str(value) for name, value in in_url.items() if value}) != st.query_params.to_dict():
        st.query_params.from_dict(wanted)
    indexing_progress()
    actions.show_outcome()
    if state.query.strip() or state.get("like"):
        with st.spinner("Searching"):
            shown = _find(state.query, scope)
        _results(shown, scope)
        return
    say("Count things, leave things out, or say where they are. From your photos:", "quiet")
    with st.container(horizontal=True):
        for example in _examples((indexing().runs, indexing().done.bit_length())):
            st.button(plain(example), on_click=_set_query, args=(example,))
    with st.container(key="grid-some"):
        for hit in library().search("photos", top=PAGE, scope=scope, explain=False).hits:
            st.image(thumbnail(hit.picture), width="stretch", output_format="JPEG")
