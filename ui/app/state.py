"""The library that the server was started on, which all tabs and all routes share."""

import threading
from contextlib import suppress
from pathlib import Path

from nscl_nl.index import Library, UserError

_served: list[Library] = []
_making_thumbnails = threading.Lock()


def library() -> Library:
    return _served[-1]


def open_app(opened: Library) -> None:
    """Goes on with unfinished indexing, and readies what the first visit will want."""
    _served.append(opened)
    opened.background.resume()
    threading.Thread(target=opened.warm_up, daemon=True).start()
    make_thumbnails()


def make_thumbnails() -> None:
    """In the background, once any indexing is over."""

    def work() -> None:
        with suppress(UserError), _making_thumbnails:
            library().background.wait()
            library().browse.make_thumbnails()

    threading.Thread(target=work, daemon=True).start()


def start_indexing(*folders: Path, exclude: list[str] | None = None) -> None:
    library().background.start(*folders, exclude=exclude)
    make_thumbnails()
