"""Reads a folder's path as a person types it, or as a file manager or a shell gives it."""

import os
import re
import shlex
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from nscl_nl.index import UserError

QUOTE_PAIRS = ('""', "''", "\u201c\u201d", "\u2018\u2019")
SHELL_ESCAPE = re.compile(r"\\\W")


def _spellings(text: str) -> list[str]:
    """What the text may mean, the likeliest first."""
    if text.lower().startswith("file://"):
        address = urlsplit(text.replace("#", "%23").replace("?", "%3F"))
        if address.netloc not in ("", "localhost"):
            raise UserError(f"{text} is on another computer; mount it, and give the folder that it appears as")
        return [unquote(address.path, errors="surrogateescape"), address.path]
    found = []
    if text[0] in "\"'" or text.startswith(("~/'", '~/"')) or SHELL_ESCAPE.search(text):
        with suppress(ValueError):
            (word,) = shlex.split(text)
            found.append(word)
    if text[0] + text[-1] in QUOTE_PAIRS and text[1:-1]:
        found.append(text[1:-1])
    return [*found, text]


def _absolute(spelling: str) -> Path:
    """A relative path starts from the home folder, since the server's own folder means nothing in a browser."""
    return Path.home() / os.path.expanduser(re.sub(r"^\$(HOME\b|\{HOME\})", "~", spelling))


def typed_folder(text: str) -> Path:
    """The reading that names an existing folder, or else the likeliest, which may be a folder to make."""
    if not text.strip():
        raise UserError("Choose a folder, or type its path")
    if "\0" in text:
        raise UserError("A folder's path cannot hold a null character")
    try:
        spellings = _spellings(text.strip())
    except ValueError:
        raise UserError(f"{text} is not the address of a folder") from None
    for spelling in filter(None, (text, *spellings)):
        if os.path.isdir(_absolute(spelling)):
            return _absolute(spelling)
    likeliest = spellings[0]
    if os.path.expanduser(likeliest).startswith("~"):
        raise UserError(f"{likeliest} names no user's home. Did you mean ~/{likeliest[1:]}?")
    if not likeliest or likeliest[0] in "".join(QUOTE_PAIRS) or (likeliest[-1] == '"' and likeliest.count('"') == 1):
        raise UserError(f"{text.strip()} has a stray quotation mark")
    return _absolute(likeliest)
