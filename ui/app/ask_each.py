"""One question put to each of many photos, and the table of the answers as they come."""

import time
from collections import Counter
from dataclasses import dataclass, field
from functools import partial

import streamlit as st

from nscl_nl.index import Hit, UserError, asking
from nscl_nl.ui.app.choice import Request, close, picked_or_all
from nscl_nl.ui.app.listing import Listing
from nscl_nl.ui.app.payloads import notes, thumbnail_address
from nscl_nl.ui.app.progress import watched
from nscl_nl.ui.app.state import library
from nscl_nl.ui.app.widgets import component, say
from nscl_nl.ui.app.wording import as_text, for_app

ROWS_SHOWN, COMMONEST_SHOWN = 200, 6
REDRAWN_EVERY = 0.5  # seconds


@dataclass
class Answers:
    """Kept in the session, so that the work goes on where it was when the page is drawn again."""

    picks: tuple[int, ...]
    question: str
    choices: list[str]
    hits: list[Hit]
    rows: list[asking.Row] = field(default_factory=list)
    is_stopped: bool = False

    @property
    def is_running(self) -> bool:
        return not self.is_stopped and len(self.rows) < len(self.hits)

    def next_rows(self) -> list[asking.Row]:
        started, rows = time.monotonic(), []
        pictures = (hit.picture for hit in self.hits[len(self.rows) :])
        for row in library().ask_each(self.question, pictures, self.choices):
            rows.append(row)
            if time.monotonic() - started > REDRAWN_EVERY:
                break
        return rows


def _table(answers: Answers) -> None:
    rows = [
        {
            "picture": thumbnail_address(hit.id),
            "name": as_text(hit.path.name),
            "answer": for_app(row.answer.answer if row.answer else row.error),
            "confidence": row.answer and row.answer.confidence,
            "notes": notes(row.answer) if row.answer else [],
        }
        for hit, row in zip(answers.hits, answers.rows[:ROWS_SHOWN], strict=False)
    ]
    component("answers", "answers-table", {"question": as_text(answers.question), "rows": rows})


def _show(answers: Answers) -> None:
    done, total = len(answers.rows), len(answers.hits)
    counts = Counter(row.answer.answer for row in answers.rows if row.answer).most_common(COMMONEST_SHOWN)
    with st.container(horizontal=True, vertical_alignment="center"):
        say(f"{done:,} of {total:,} answered. " + ", ".join(f"{answer}: {count:,}" for answer, count in counts))
        if answers.is_running:
            st.button("Stop", "stop-asking", on_click=setattr, args=(answers, "is_stopped", True))
        else:
            as_csv = partial(asking.as_csv, answers.rows)
            st.download_button("CSV", as_csv, "answers.csv", "text/csv", icon=":material/download:", on_click="ignore")
    working = st.container()
    _table(answers)
    if done > ROWS_SHOWN:
        say(f"The CSV has the other {done - ROWS_SHOWN:,}.", "quiet")
    if answers.is_running:
        with working:
            answers.rows += watched("Looking", answers.next_rows)
        st.rerun()


@st.dialog("Ask about each photo", width="medium", on_dismiss=close)
def ask_each(request: Request, shown: Listing) -> None:
    if not (choice := picked_or_all(request, shown)):
        return
    state = st.session_state
    with (
        st.form("each", border=False, clear_on_submit=True),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        question = st.text_input("Question", key="question-for-each", placeholder="What is the person wearing?")
        choices = st.text_input("Choices (optional)", placeholder="a coat, a dress")
        if st.form_submit_button("Ask", type="primary") and question.strip():
            offered = list(filter(None, map(str.strip, choices.split(","))))
            state.answers = Answers(choice.picks, question.strip(), offered, choice.hits())
    if (answers := state.get("answers")) and answers.picks == choice.picks:
        try:
            _show(answers)
        except UserError as error:  # The question itself is at fault.
            state.answers = None
            say(for_app(error), "problem")
