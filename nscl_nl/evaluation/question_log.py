"""An evaluation's log: a line of JSON for each question, written as it is answered, so that a stopped run resumes."""

import json
import tempfile
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

LINE_START = b'{"question_id": '
OWN_FIELDS = {"question_id", "key", "baselines"}  # Together they tell our lines from any other JSON.


def _parsed(text: bytes) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return None


def _is_ours(line: Any) -> bool:
    return isinstance(line, dict) and line.keys() >= OWN_FIELDS


def is_question_log(path: Path) -> bool:
    """Whether we wrote every line. A kill may have cut the last one short."""
    with path.open("rb") as file:
        for text in file:
            line = _parsed(text)
            is_cut_short = line is None and not text.endswith(b"\n") and LINE_START.startswith(text[: len(LINE_START)])
            if not (_is_ours(line) or is_cut_short):
                return False
    return True


def logged_lines(path: Path, keys: Container[str]) -> Iterator[dict[str, Any]]:
    """The whole lines that belong to the run with these keys."""
    with path.open("rb") as file:
        yield from (line for line in map(_parsed, file) if _is_ours(line) and line["key"] in keys)


def resume_log(path: Path, keys: Container[str]) -> set[int]:
    """Drop the lines of other runs, and return the ids of the questions that are done."""
    path.touch()
    done = set()
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:  # A log can be too large to hold in memory.
        scratch = Path(folder, path.name)
        with scratch.open("w") as file:
            for line in logged_lines(path, keys):
                done.add(line["question_id"])
                print(json.dumps(line), file=file)
        scratch.replace(path)
    return done
