"""Texts that hold taught words. Each is a noun, whatever else it can be in English ("Spot", "Lucky")."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from nscl_nl.parsers.cleaning import clean
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.program_text import looks_like_program
from nscl_nl.parsers.language.wording import plural
from nscl_nl.parsers.parser import Reading

STAND_IN = re.compile(r"zq[a-z]+n")


def _stand_in(number: int) -> str:
    """A word that no lexicon has, which the parser therefore takes for a noun."""
    return f"zq{chr(97 + number // 26 % 26)}{chr(97 + number % 26)}{'q' * (number // 676)}n"


def _restored(value: Any, names: Mapping[str, str]) -> Any:
    """A program, or a tuple of words, with the names back in place of their stand-ins."""
    match value:
        case p.Filter(objects, concept) if " " in concept and (taught := names.keys() & concept.split()):
            rest = " ".join(part for part in concept.split() if part not in taught)  # "my dog Rex" is one compound
            named = p.Filter(_restored(objects, names), names[min(taught)])
            return p.Filter(named, _restored(rest or min(taught), names))
        case p.Node():
            return type(value)(*_restored(value.arguments, names))
        case tuple():
            return tuple(_restored(part, names) for part in value)
        case str():
            return STAND_IN.sub(lambda found: names.get(found[0], found[0]), value)
    return value


def with_names(read: Callable[[str], list[Reading]], text: str, words: Sequence[str]) -> list[Reading]:
    if not words or looks_like_program(text):
        return read(text)
    text, names = clean(text), {_stand_in(k): word for k, word in enumerate(words)}
    for stand_in, name in sorted(names.items(), key=lambda pair: -len(pair[1])):
        text = re.sub(rf"(?<!\w)(?:{re.escape(plural(name))}|{re.escape(name)})(?!\w)", stand_in, text)
    parts = ("program", "triples", "unused")
    return [replace(r, **{part: _restored(getattr(r, part), names) for part in parts}) for r in read(text)]
