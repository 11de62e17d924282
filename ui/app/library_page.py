"""What the library holds, and keeping it current."""

import streamlit as st

from nscl_nl.parsers.language.wording import counted
from nscl_nl.ui.app.state import indexing, library
from nscl_nl.ui.app.widgets import folder_form, indexing_progress, plain, say, sentences

SKIPPED_SHOWN = 200


def show() -> None:
    status, job = library().status(), indexing()
    with st.container(horizontal=True, gap="large"):
        figures = {
            "Photos": f"{status.photos:,}",
            "Skipped": f"{len(status.skipped):,}",
            "Offline": f"{status.offline:,}",
            "On disk": f"{status.bytes / 1e6:,.1f} MB",
        }
        for name, figure in figures.items():
            st.metric(name, figure, width="content")
    indexing_progress()
    if job.outcome and not (job.running or job.failed):
        say(f"Last scan: {job.outcome}", "quiet")
    left, right = st.columns([3, 2], gap="large")
    with left:
        st.subheader("Folders", anchor=False)
        for folder, photos in status.folders.items():
            with st.container(gap=None):
                say(folder)
                say(counted(photos, "photo") + ("" if folder.is_dir() else ", not plugged in"), "quiet")
        if st.button("Scan again", icon=":material/refresh:", disabled=job.running or not status.folders):
            with sentences():
                job.start()
                st.rerun()
        folder_form("Add folder")
        if status.skipped:
            st.subheader("Skipped files", anchor=False)
            with st.container(height=300 if len(status.skipped) > 8 else "content", gap="xsmall"):
                for item in status.skipped[:SKIPPED_SHOWN]:
                    say(f"{item.path}: {item.reason}", "quiet")
                if len(status.skipped) > SKIPPED_SHOWN:
                    say("The command \u201cnscl status\u201d lists the rest.")
    with right:
        if status.photos:
            st.subheader("Commonest things", anchor=False)
            with st.container(horizontal=True, gap="xsmall"):
                for noun, photos in library().commonest(18):
                    if st.button(f"{plain(noun)} :gray[{photos:,}]"):
                        st.session_state.like = None
                        st.switch_page(st.session_state.pages["search"], query_params={"q": noun})
