"""One question put to many photos, and the table of its answers."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from nscl_nl.errors import UserError
from nscl_nl.evidence.source import Vocabulary
from nscl_nl.evidence.sources import senses_of
from nscl_nl.index.collection import is_about_collection
from nscl_nl.index.exclusions import Exclusions
from nscl_nl.index.exports import as_cell, csv_table
from nscl_nl.index.walk import list_files
from nscl_nl.media.formats import PHOTO_SUFFIXES, RAW_SUFFIXES
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.language.wording import ProperName
from nscl_nl.parsers.parser import SenseKind

if TYPE_CHECKING:
    from nscl_nl.answering.answer import Answer

__all__ = ["Row", "as_csv", "ask_each", "is_about_collection", "photos_in", "tagged_names_in"]

LONGEST_NAME = 4  # In words.


@dataclass(frozen=True)
class Row:
    path: Path
    answer: "Answer | None"
    error: str = ""  # Why this photo has no answer.


def tagged_names_in(question: str, vocabulary: Vocabulary, own: Sequence[str] = ()) -> list[str]:
    """The names in a question that are tagged in the library, or among a photo's `own`.

    A name that is also a plain word counts only with a capital: "the rose" is a flower, though somebody is called Rose.
    """
    words, own_forms = re.findall(r"[^\W\d_]+(?:-[^\W\d_]+)*", question), {name.lower() for name in own}
    own_forms |= {name.split()[0] for name in own_forms}
    names = []
    for start in range(len(words)):
        for end in range(start + 1, min(start + LONGEST_NAME, len(words)) + 1):
            typed = " ".join(words[start:end])
            entry = lexicon.entry(name := typed.lower())
            is_plain_word = entry.noun or entry.verb or entry.adjective
            follows_article = start > 0 and words[start - 1].lower() in ("a", "an", "the", "any", "many")
            if is_plain_word and (start == 0 or follows_article or not typed[0].isupper()):
                continue
            senses = senses_of(vocabulary, name)
            if name in own_forms or any(sense.kind is SenseKind.PERSON and sense.is_whole for sense in senses):
                names.append(ProperName(name))
    return [*names]


def photos_in(folder: Path, exclusions: Exclusions) -> list[Path]:
    """The photos in a folder and below it, whether or not they are indexed. Videos have no one picture to ask about."""
    files = (Path(os.fsdecode(path)) for path in sorted(list_files(folder, exclusions, ()).files))
    if not (photos := [file for file in files if file.suffix.lower() in PHOTO_SUFFIXES | RAW_SUFFIXES]):
        raise UserError(f"There are no photos in {folder}")
    return photos


def ask_each(ask: Callable[[Path], "Answer"], photos: Iterable[Path]) -> Iterator[Row]:
    """A photo that cannot be read does not stop the others. A fault of the question does, as it would recur."""
    from nscl_nl.media.photo import UnreadablePhoto

    for photo in photos:
        try:
            yield Row(photo, ask(photo))
        except UnreadablePhoto as error:
            yield Row(photo, None, str(error))


def as_csv(rows: Iterable[Row]) -> bytes:
    """As in `exports.as_csv`, no cell becomes a formula."""
    table = []
    for row in rows:
        if answer := row.answer:
            cells = [as_cell([answer.answer]), round(answer.confidence, 4), answer.answered_by, as_cell(answer.notes)]
        else:
            cells = ["", "", "", as_cell([row.error])]
        table.append([row.path.absolute(), *cells])
    return csv_table(["path", "answer", "confidence", "answered_by", "notes"], table)
