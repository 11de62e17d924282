"""The app's sentences. Where the library's messages name a command as the next step, it names its own control."""

import re

from nscl_nl.runtime import activity

UNEXPECTED = "Something went wrong. Your library is safe; the terminal that started the app has the details."
SCAN_AGAIN = "\u201cScan again\u201d on the Library page"
IN_THE_APP = {
    "`nscl status --check`, then `nscl index`": f"`nscl status --check` in a terminal, then use {SCAN_AGAIN}",
    "run `nscl index`": f"use {SCAN_AGAIN}",
    "`nscl index`": SCAN_AGAIN,
    "`nscl people --on`": "the People page",
    "add some with: nscl index FOLDER": "add a folder on the Library page",
    ": nscl index FOLDER": "",
    ": nscl teach WORD PHOTO...": "",
}
# Advice that has no counterpart in the app, where the list that it points to is already on the page.
COMMAND_LINE_ADVICE = re.compile(r"[;,] [^;]*(?:`nscl (?:teach|people)|(?<![\w-])--(?:choice|symbolic))[^;]*$")


def as_text(text: object) -> str:
    """A file's name need not be valid text, which all that is sent to a browser must be."""
    return str(text).encode(errors="replace").decode()


def for_app(message: object) -> str:
    text = as_text(message)
    for command, control in IN_THE_APP.items():
        text = text.replace(command, control)
    return COMMAND_LINE_ADVICE.sub("", text)


def model_activity() -> str | None:
    """What is being done to get a model ready, if anything is."""
    if not (doing := activity.current()):
        return None
    amount = f": {doing.done / 1e6:,.0f} of {doing.total / 1e6:,.0f} MB" if doing.total else ""
    return f"{doing.name}{amount}. This is done only once."
