"""Finding taught words in a text. Each is a noun, whatever else it can be in English ("Spot", "Lucky")."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.language.wording import plural
from nscl_nl.parsers.parser import Reading

Span = tuple[int, int]  # of characters


def _unaccented(text: str) -> str:
    """So that "zoe" finds "zoë". Every character keeps its place."""
    return "".join(unicodedata.normalize("NFD", c)[0] if "LATIN" in unicodedata.name(c, "") else c for c in text)


def _is_inside_compound(text: str, span: Span) -> bool:
    """Whether the name is only part of an ordinary noun here, as "Teddy" is in "a teddy bear"."""
    start, end = span
    before, after = re.search(r"\w+ $", text[:start]), re.match(r" \w+", text[end:])
    pairs = [text[before.start() : end] if before else "", text[start : end + after.end()] if after else ""]
    return any(lexicon.entry(lexicon.singular(pair)).noun for pair in pairs if pair)


def find_names(text: str, spellings: Mapping[str, str]) -> dict[Span, str]:
    """Where each name stands, singular or plural. `spellings` gives the name for each spelling; the longest wins."""
    found: dict[Span, str] = {}
    plain = _unaccented(text)
    # Of two names that differ only by an accent, the one that was typed comes first.
    for spelling in sorted(filter(None, spellings), key=lambda spelling: (-len(spelling), spelling not in text)):
        forms = "|".join(re.escape(_unaccented(form)) for form in (plural(spelling), f"{spelling}s", spelling))
        for match in re.finditer(rf"(?<!\w)(?:{forms})(?!\w)", plain):
            is_free = all(match.end() <= start or end <= match.start() for start, end in found)
            if is_free and not _is_inside_compound(text, match.span()):
                found[match.span()] = spellings[spelling]
    return found


def with_names(read: Callable[..., list[Reading]], text: str, words: Sequence[str]) -> list[Reading]:
    return read(text, names=words)
