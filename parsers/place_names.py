"""The names of places, in the one form in which they are compared, and their synonyms."""

import re
import unicodedata
from functools import cache

from nscl_nl.parsers.tables import read_packed, table

_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "æ": "ae", "œ": "oe", "þ": "th", "\u0131": "i"})
_ACCENTS = re.compile("[\u0300-\u036f]")


def without_accents(text: str) -> str:
    """In lower case, so that "Tromso" finds "Tromsø"."""
    decomposed = unicodedata.normalize("NFKD", text.casefold().translate(_PLAIN_LETTERS))
    return unicodedata.normalize("NFC", _ACCENTS.sub("", decomposed))


def place_key(name: str) -> str:
    words = re.findall(r"[^\s,()/-]+", re.sub("[.'\u2018\u2019]", "", without_accents(name)))
    return " ".join("saint" if word == "st" else word for word in words)


@cache
def _synonyms() -> dict[str, list[str]]:
    places = read_packed("proper_nouns")["places"]
    # "New York" is also a state, so it is no synonym of "New York City".
    found = {name: [other for other in others if not name.startswith(other)] for name, others in places.items()}
    for name, others in table("place_names"):
        names = [place_key(each) for each in (name, *others.split(","))]
        for each in names:
            found[each] = [*found.get(each, ()), *names]
    return found


def place_spellings(name: str) -> list[str]:
    """The keys of a name and of its synonyms: "holland" and "netherlands"."""
    key = place_key(name)
    return list(dict.fromkeys([key, *_synonyms().get(key, ())]))


@cache
def _mainly_places() -> frozenset[str]:
    parts = (place_key(name) for name, _ in table("continents"))
    return frozenset([*read_packed("proper_nouns")["mainly places"], *parts])


def is_mainly_place(name: str) -> bool:
    """Whether it is a well-known town, region or country before it is anything else: "japan", but not "bath"."""
    return place_key(name) in _mainly_places()


def is_well_known_place(name: str) -> bool:
    """So well known that "in Turkey" is about it, even in a library with no photo from there."""
    key = place_key(name)
    return is_mainly_place(key) or any(key == row[0] or key in row[1].split(",") for row in _listed())


@cache
def _listed() -> list[list[str]]:
    return table("place_names")
