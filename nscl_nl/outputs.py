"""The files that training and evaluation write. They replace a file only if its content shows it to be their own."""

from collections.abc import Callable
from pathlib import Path

from nscl_nl.errors import UserError


def claim_output(path: Path, what: str, is_ours: Callable[[Path], bool], option: str) -> None:
    """Stop unless `path` is free, empty, or `what` from an earlier run. `option` is the one that chose the name."""
    if path.is_dir():
        raise UserError(f"{path} is a folder; {option} takes a file name")
    if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or is_ours(path))):
        raise UserError(f"{path} exists and is not {what}, so it is left as it is; give {option} another name")
    path.parent.mkdir(parents=True, exist_ok=True)
