"""Reading and writing the sets' files."""

import gzip
import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from nscl_nl.errors import UserError
from nscl_nl.textfiles import open_text

Shape = TypeVar("Shape")


def read_json(path: Path, shape: type[Shape]) -> Shape:
    """Keeps only the fields that `shape` names."""
    with open_text(path) as file:
        try:
            return TypeAdapter(shape).validate_json(file.read())
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"])) or "the file"
            raise UserError(f"{path} is not in its set's format ({field}: {first['msg']})") from None


def write_json(path: Path, content: Any) -> None:
    write_lines(path, [json.dumps(content)])


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Gzipped if the name says so, with no date in the header, so that two runs write the same bytes."""
    content = "".join(f"{line}\n" for line in lines).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(content, mtime=0) if path.suffix == ".gz" else content)


def copy_photo(photo: Path, folder: Path) -> str:
    """Returns the copy's name, a hash of its content: search reads file names, and some sets' give the answer away."""
    content = photo.read_bytes()
    name = f"{hashlib.sha256(content).hexdigest()[:12]}.jpg"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content)
    return name
