"""Sentences that the command line and the app both show."""

import re
import shlex
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from nscl_nl.evidence.faces import HOW_TO_INSTALL, Faces
from nscl_nl.index import Hit, Results
from nscl_nl.index.exports import Copies
from nscl_nl.index.results import INEXACT
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.wording import counted
from nscl_nl.parsers.parser import Reading

if TYPE_CHECKING:
    from nscl_nl.answering.answer import Answer


def word_notes(read: Reading | Results, in_app: bool = False) -> list[str]:
    """The words of a text that were read as other words, and those that we do not know."""
    nodes = read.program.walk() if read.program else ()
    leaves = dict.fromkeys(node.word for node in nodes if isinstance(node, p.Unknown))
    unknown = read.unknown if isinstance(read, Reading) and read.unknown else leaves  # a question has no such leaves
    corrections = [f"Read \u201c{typed}\u201d as \u201c{meant}\u201d." for typed, meant in read.corrections]
    return [*corrections, *(_unknown_note(word, in_app) for word in unknown)]


def answer_notes(answer: "Answer", in_app: bool = False) -> list[str]:
    return [*(word_notes(answer.reading, in_app) if answer.reading else ()), *answer.notes]


def inexact_note(results: Results) -> list[str]:
    return [] if results.is_exact else [f"{INEXACT} with: nscl search --exact"]


def _unknown_note(word: str, in_app: bool) -> str:
    name = word.capitalize() if word.isalpha() and word.islower() else word
    if re.search(r"[\d_]|\.\w", word):
        return f"I don't know {word}: no file, folder or tag in the library has that name."
    extra = "" if Faces().is_installed() else f" A person's name needs the face model: {HOW_TO_INSTALL}."
    if in_app:
        return f"I don't know {name}. To teach it, pick about five photos that show it, and press Teach.{extra}"
    return f"I don't know {name}. Teach it from about five photos: nscl teach {shlex.quote(name)} PHOTO...{extra}"


def offline_note(hits: Sequence[Hit]) -> list[str]:
    offline = sum(hit.offline for hit in hits)
    note = f"Offline: {counted(offline, 'photo')} cannot be read now. Plug the drive in, or scan again."
    return [note] if offline else []


def clock(seconds: float) -> str:
    """A moment of a video as players show it."""
    return str(timedelta(seconds=int(seconds))).removeprefix("0:")


def coco_note(hits: Sequence[Hit]) -> list[str]:
    videos = sum(hit.moment is not None for hit in hits)
    return [f"COCO's format holds only photos, so it leaves out {counted(videos, 'video')}."] if videos else []


def copy_report(copies: Copies, folder: Path) -> list[str]:
    summary = f"Copied {counted(len(copies.made), 'photo')} to {folder}"
    if copies.already_there:
        summary += f"; {len(copies.already_there):,} already there"
    return [*(f"Not copied, since it is missing or unreadable: {path}" for path in copies.missing), summary]
