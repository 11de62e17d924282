"""Text files that users bring: UTF-8, with or without a byte-order mark, gzipped or not."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from nscl_nl.errors import UserError


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        raise UserError(
            f"{path} is not UTF-8 text; save it as UTF-8, or end its name in .gz if it is gzipped"
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped."""
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if "\0" in line:
                raise UserError(f"{path} is not UTF-8 text (it may be UTF-16); save it as UTF-8")
            if text := line.strip().lstrip("\ufeff"):
                yield number, text
