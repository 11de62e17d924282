"""`nscl ask`: about one photo, about each of many, or about the collection."""

import os
import re
import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from nscl_nl.index import Library, Scope, UserError, asking
from nscl_nl.parsers.language.wording import counted, unused_note
from nscl_nl.ui.commands import given_path, open_library
from nscl_nl.ui.messages import answer_notes, word_notes
from nscl_nl.ui.terminal import answer_as_json, heading, print_json, print_lines, print_trace, results_as_json

if TYPE_CHECKING:
    pass

SEARCHED = 20  # Without --top or --all, as in a search.
SHOWN_PHOTOS = 3  # Of those that an answer about the collection rests on.
ANSWER_WIDTH = 24
# A question that is typed with no quotes begins with such a word, which is then not taken for a missing file.
OPENING = re.compile(r"(?:how|wh(?:at|en|ere|ich|om?|y)(?:'?s)?|in|is|are|do|does|did|have)", re.IGNORECASE)


def _ask_one(library: Library, photo: Path, question: str, options: Namespace) -> None:
    answer = library.ask(photo, question, options.choice, symbolic=options.symbolic)
    if options.json:
        print_json(answer_as_json(answer))
        return
    print_lines(f"{answer.answer}  (confidence {answer.confidence:.2f}, answered by {answer.by_line})")
    if answer.program:
        print_lines(f"Program: {answer.program}")
    print_lines(*answer_notes(answer))
    print_trace(answer.trace)


def _print_rows(rows: Iterable[asking.Row]) -> None:
    """Each as it is answered. A note is printed the first time that it applies."""
    noted: set[str] = set()
    for row in rows:
        if answer := row.answer:
            print_lines(f"{answer.answer:{ANSWER_WIDTH}}  {answer.confidence:.2f}  {answer.answered_by:8}  {row.path}")
        notes = [note for note in (answer_notes(answer) if answer else [row.error]) if note not in noted]
        print_lines(*notes, file=sys.stderr)
        noted.update(notes)


def _ask_each(library: Library, photos: Sequence[Path], question: str, options: Namespace) -> None:
    rows = library.ask_each(question, photos, options.choice, symbolic=options.symbolic)
    if options.json:
        for row in rows:
            given = answer_as_json(row.answer) if row.answer else {"question": question, "error": row.error}
            print_json({"path": row.path, **given})
    elif options.csv:
        sys.stdout.buffer.write(asking.as_csv(tqdm(rows, "Asking", len(photos), unit="photo", delay=1)))
    else:
        _print_rows(rows)


def _ask_collection(library: Library, folder: Path | None, question: str, options: Namespace) -> None:
    if options.choice or options.csv or options.top or options.all:
        raise UserError("A question about the collection takes no --choice, --csv, --top or --all")
    answer = library.ask_collection(question, Scope(folder))
    results = answer.results
    notes = [*unused_note(results.unused), *word_notes(results), *results.notes, *answer.notes]
    if options.json:
        table = [{"value": value, "photos": photos} for value, photos in answer.table]
        own = {"question": question, "answer": answer.answer, "table": table, "notes": notes}
        print_json(results_as_json(results) | own)
        return
    print_lines(answer.answer, *([f"Searched for: {answer.reading}"] if answer.search else []), *notes)
    print_lines(*(f"  {value}: {counted(photos, 'photo')}" for value, photos in answer.table))
    if not answer.table and (answer.search or not answer.answer.isdecimal()):
        print_lines(*(f"  {hit.score:.2f}  {hit.picture}" for hit in answer.hits[:SHOWN_PHOTOS]))


def _subject(options: Namespace) -> tuple[Path | None, str]:
    """The photo or folder that is named, if any, and the question."""
    first, *rest = words = options.text
    is_named = os.path.lexists(given_path(options, first))
    if is_named and not rest:
        raise UserError(f"Give a question after {first}")
    if not rest or (OPENING.fullmatch(first) and not is_named):
        return None, " ".join(words)
    return given_path(options, first), " ".join(rest)


def ask(options: Namespace) -> None:
    path, question = _subject(options)
    with open_library(options) as library:
        if options.search is not None:
            is_folder = path and path.is_dir()
            top = None if options.all else options.top or SEARCHED
            results = library.search(options.search, top=top, scope=Scope(path if is_folder else None), explain=False)
            print_lines(*heading(results), file=sys.stderr)
            question = question if is_folder else " ".join(options.text)
            _ask_each(library, [hit.picture for hit in results.hits], question, options)
        elif path is None or (path.is_dir() and asking.is_about_collection(question)):
            _ask_collection(library, path, question, options)
        elif path.is_dir():
            _ask_each(library, library.photos_in(path)[: options.top], question, options)
        elif options.csv:
            _ask_each(library, [path], question, options)
        else:
            _ask_one(library, path, question, options)
