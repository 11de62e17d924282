"""Finding taught words in a text. Each is a noun, whatever else it can be in English ("Spot", "Lucky")."""

import re
import unicodedata
from collections.abc import Sequence

from nscl_nl.parsers import lexicon

Span = tuple[int, int]  # of characters


def unaccented(text: str) -> str:
    """So that "zoe" finds "zoë". Every character keeps its place."""
    return "".join(unicodedata.normalize("NFD", c)[0] if "LATIN" in unicodedata.name(c, "") else c for c in text)


def _is_inside_compound(text: str, span: Span) -> bool:
    """Whether the name is only part of an ordinary noun here, as "Teddy" is in "a teddy bear"."""
    start, end = span
    before, after = re.search(r"\w+ $", text[:start]), re.match(r" \w+", text[end:])
    pairs = [text[before.start() : end] if before else "", text[start : end + after.end()] if after else ""]
    return any(lexicon.entry(lexicon.singular(pair)).noun for pair in pairs if pair)


def _word_pattern(word: str) -> str:
    if word in ("&", "and"):
        return "(?:&|and)"
    return rf"{re.escape(word[:-1])}\.?" if word.endswith(".") else re.escape(word)


def _pattern(name: str) -> str:
    """A name's singular and plurals, with a space or a hyphen between its words, and with or without full stops."""
    forms = (re.split("[ -]", unaccented(form)) for form in (lexicon.plural(name), f"{name}s", name))
    return "|".join("[ -]".join(map(_word_pattern, words)) for words in forms)


def find_names(text: str, names: Sequence[str]) -> dict[Span, str]:
    """Where each name stands. The longest wins, and then the one that was typed with its own accents."""
    found: dict[Span, str] = {}
    plain = unaccented(text) if names else text
    for name in sorted(names, key=lambda name: (-len(name), name not in text)):
        for match in re.finditer(rf"(?<!\w)(?:{_pattern(name)})(?!\w)", plain):
            is_free = all(match.end() <= start or end <= match.start() for start, end in found)
            if is_free and not _is_inside_compound(text, match.span()):
                found[match.span()] = name
    return found
