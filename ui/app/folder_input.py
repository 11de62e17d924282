"""A field for a folder's path, with a picker that browses the folders of the computer that the app runs on."""

import os
from contextlib import suppress
from pathlib import Path

import streamlit as st
from platformdirs import user_desktop_path, user_pictures_path

from nscl_nl.index import UserError
from nscl_nl.ui.app.typed_paths import typed_folder
from nscl_nl.ui.app.widgets import plain, say
from nscl_nl.ui.app.wording import as_text

DRIVES = ("/media", "/run/media", "/mnt", "/Volumes")
MOST_LISTED = 300  # folders; each is a widget
FITS_UNSCROLLED, LIST_HEIGHT = 5, 240  # folders, and pixels


def _inside(folder: Path) -> list[Path]:
    with suppress(OSError), os.scandir(folder) as entries:
        found = [Path(entry) for entry in entries if not entry.name.startswith(".") and os.path.isdir(entry)]
        return sorted(found, key=lambda each: each.name.casefold())
    return []


def _shortcuts() -> dict[str, Path]:
    usual = {"Home": Path.home(), "Pictures": user_pictures_path(), "Desktop": user_desktop_path()}
    drives = {folder: Path(folder) for folder in DRIVES if _inside(Path(folder))}
    return {name: folder for name, folder in usual.items() if os.path.isdir(folder)} | drives


def _nearest_folder(text: str) -> Path:
    with suppress(UserError):
        typed = typed_folder(text)
        return next(filter(os.path.isdir, (typed, *typed.parents)))
    return Path.home()


def _picker(key: str) -> None:
    """Going into a folder also puts it in the field."""

    def choose(folder: Path) -> None:
        is_text = as_text(folder) == str(folder)
        st.session_state[key] = str(folder) if is_text else folder.as_uri()

    def link(label: str, folder: Path, icon: str, kind: str) -> None:
        name = f"{key}-{kind}-{os.fsencode(folder).hex()}"
        st.button(plain(label), name, type="tertiary", icon=f":material/{icon}:", on_click=choose, args=(folder,))

    here = _nearest_folder(st.session_state.get(key, ""))
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True):
            if here != here.parent:
                link("Up", here.parent, "arrow_upward", "up")
            for name, folder in _shortcuts().items():
                link(name, folder, "star", name)
        inner = _inside(here)
        with st.container(height=LIST_HEIGHT if len(inner) > FITS_UNSCROLLED else "content", gap=None, border=False):
            say(f"Folders in {here}" if inner else f"{here} has no folders in it.", "quiet")
            for folder in inner[:MOST_LISTED]:
                link(folder.name, folder, "folder", "inner")
            if len(inner) > MOST_LISTED:
                say(f"Type the name of any of the other {len(inner) - MOST_LISTED:,}.", "quiet")


def folder_form(label: str, verb: str, key: str, placeholder: str) -> str | None:
    """What was typed or picked, in the run in which the button is pressed."""
    is_browsing = f"{key}-is-browsing"

    def toggle() -> None:
        st.session_state[is_browsing] = not st.session_state.get(is_browsing)

    with st.form(f"{key}-form", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        text = st.text_input(label, key=key, placeholder=placeholder)
        with st.container(horizontal=True, width="content"):
            is_pressed = st.form_submit_button(verb, type="primary")
            st.form_submit_button("Browse", icon=":material/folder_open:", on_click=toggle)
    if is_pressed:
        st.session_state[is_browsing] = False
    if st.session_state.get(is_browsing):
        _picker(key)
    return text if is_pressed else None
