"""Pieces that several pages use. Streamlit reads labels as Markdown, so users' text goes through `say` or `plain`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from html import escape
from pathlib import Path

import streamlit as st
from PIL import Image, ImageOps

from nscl_nl.drawing import jpeg
from nscl_nl.explanation import Step
from nscl_nl.index import UserError
from nscl_nl.media.formats import split_moment
from nscl_nl.media.photo import open_photo
from nscl_nl.ui.app.state import indexing
from nscl_nl.ui.terminal import one_line

THUMBNAIL = (360, 270)
BLANK = "#c9ccd1"
STYLE = """<style>
[data-testid=stMainBlockContainer] { padding: 5rem min(4vw, 3rem) 3rem; max-width: 84rem }
[data-testid=InputInstructions] { display: none }
.nscl { margin: 0; overflow-wrap: anywhere }
.nscl.quiet { opacity: .7; font-size: .9rem }
.nscl.name { opacity: .7; font-size: .8rem; white-space: nowrap; overflow: hidden; text-overflow: ellipsis }
.nscl.done { line-height: 2.5rem; opacity: .7 }
.nscl.headline { font-size: 1.35rem; font-weight: 600 }
.nscl.problem, .nscl.note { padding: .6rem .9rem; border-radius: .5rem; background: #d92d2019 }
.nscl.note { background: #2563a819 }
.step { display: grid; grid-template-columns: 1fr auto; gap: .2rem .8rem; margin-bottom: .7rem; font-size: .92rem }
.step b { font-variant-numeric: tabular-nums }
.step i { grid-column: 1 / -1; height: 4px; border-radius: 2px; background: #2563a8; min-width: 2px }
[class*=st-key-grid] {
  display: grid; grid-template-columns: repeat(auto-fill, minmax(min(13rem, 44%), 1fr)); gap: 1rem
}
[class*=st-key-grid] > div { min-width: 0 }
[class*=st-key-grid] img { border-radius: .5rem }
[class*=st-key-grid] [data-testid=stElementToolbar] { display: none }
</style>"""


def say(text: object, style: str = "") -> None:
    st.html(f'<p class="nscl {style}">{escape(one_line(text))}</p>')


def plain(text: str) -> str:
    """For a button's label."""
    return re.sub(r"([^\w\s]|_)", r"\\\1", one_line(text))


@contextmanager
def sentences() -> Iterator[None]:
    """Shows a user's mistake in place, and lets the rest of the page go on."""
    try:
        yield
    except UserError as error:
        say(error, "problem")


@lru_cache(maxsize=2000)
def _thumbnail(path: Path, _modified: int) -> bytes:
    return jpeg(ImageOps.fit(open_photo(path, 300 * 225).image, THUMBNAIL, Image.Resampling.BILINEAR))


def thumbnail(path: Path) -> bytes:
    """Plain grey for a photo that cannot be read now, as on an unplugged drive."""
    try:
        return _thumbnail(path, split_moment(path)[0].stat().st_mtime_ns)
    except (UserError, OSError):
        return jpeg(Image.new("RGB", THUMBNAIL, BLANK))


def step_row(step: Step) -> None:
    is_truth = step.result in ("yes", "no") and step.operation not in ("Answer", "Reader")
    shown = step.text if is_truth else f"{step.text}: {step.result}"
    chance = step.probability
    bar = "" if chance is None else f'<b>{chance:.0%}</b><i style="width:{chance:.0%}"></i>'
    st.html(f'<div class="step"><span>{escape(one_line(shown))}</span>{bar}</div>')


def indexing_progress() -> None:
    """Shown on every page while indexing runs. The page reloads when the first photos arrive, and at the end."""
    job = indexing()
    runs, had_photos = job.runs, job.done > 0

    @st.fragment(run_every=1)
    def bar() -> None:
        if job.runs != runs or (job.done > 0) != had_photos:
            st.rerun()
        st.progress(job.done / max(job.total, 1), job.describe())

    if job.running:
        bar()
    elif job.failed:
        say(job.outcome, "problem")


def folder_form(label: str) -> None:
    with st.form("folder", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        folder = st.text_input("Folder of photos", placeholder="~/Pictures")
        pressed = st.form_submit_button(label, type="primary", disabled=indexing().running)
    if pressed:
        with sentences():
            if not folder.strip():
                raise UserError("Type the path of a folder")
            indexing().start(folder.strip().strip("\"'"))
            st.rerun()
