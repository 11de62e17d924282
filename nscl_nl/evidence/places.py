"""Where a photo was taken: the names that its coordinates have, and those that were written in it."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from nscl_nl.errors import UserError
from nscl_nl.evidence.file_metadata import WRITTEN, records
from nscl_nl.evidence.source import DerivedSource, Details, Vocabulary, certainly
from nscl_nl.media.metadata import Metadata, merged
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.language import claims
from nscl_nl.parsers.parser import FactRule, Sense, SenseKind
from nscl_nl.parsers.place_names import is_well_known_place, place_key, place_spellings
from nscl_nl.parsers.tables import table
from nscl_nl.perception.settings import Perception

ANYWHERE = "*"  # the term of every photo that has a place
# The parts of an official name that people leave out: "Greater London", "Frankfurt am Main", "Yosemite Valley".
OFFICIAL = re.compile(
    r"^(?:greater|(?:city state|(?:city|state|province|region|county|canton|borough)(?: of)?)|provincia di) "
    r"| (?:city|county|province|region|prefecture|district|municipality|governorate|oblast|department|kommune?|shi|ku"
    r"|valley|village|national park|(?:am|an der|im|upon|sur|de la|de los) .+)$"
)
COUNTRY_LANGUAGES = (
    "de",
    "fr",
    "es",
    "it",
    "nl",
    "pt",
    "sv",
    "da",
    "nb_NO",
    "fi",
    "pl",
    "cs",
    "hu",
    "ru",
    "ja",
    "zh_CN",
)


class Place(NamedTuple):
    address: str  # for people to read
    names: list[str]  # all that it lies in


@lru_cache(maxsize=1000)
def _written_code(code: str, name: str) -> str:
    """From a code of two or three letters, or from the country's name in a common language."""
    import gettext

    import pycountry

    for written in filter(None, (code, name)):
        keys = set(place_spellings(written))
        for country in pycountry.countries:
            if keys & set(map(place_key, (country.alpha_2, country.alpha_3, *_country_names(country.alpha_2)))):
                return str(country.alpha_2)
    for language in COUNTRY_LANGUAGES if name else ():
        translated = gettext.translation("iso3166-1", pycountry.LOCALES_DIR, [language], fallback=True).gettext
        for country in pycountry.countries:
            if translated(country.name).casefold() == name.casefold():
                return str(country.alpha_2)
    return ""


def _country_names(code: str) -> list[str]:
    """The usual one first."""
    import pycountry

    country = pycountry.countries.get(alpha_2=code)
    if country is None:
        return ["Kosovo"] if code == "XK" else []  # GeoNames has it, and ISO 3166 does not
    usual = getattr(country, "common_name", re.sub(r" \(.*|, .*", "", country.name))
    return [usual, country.name]


def _as_said(key: str) -> str:
    """A name without its official parts, unless a plain word is left: Lake County is no lake."""
    short = OFFICIAL.sub("", key)
    is_plain_word = lexicon.senses(short) or lexicon.entry(short).adjective or lexicon.entry(short).verb
    return key if is_plain_word and not is_well_known_place(short) else short


def _place(said: Metadata) -> Place:
    """What is written is shown. What the coordinates add can be searched for too."""
    from nscl_nl.evidence.gazetteer import Town, surroundings

    around = surroundings(said.position) if said.position else None
    towns, nearest = around or ([], Town("", "", "", ""))
    code = _written_code(said.country_code, said.country) or nearest.country_code
    countries = _country_names(code) if code else []
    if code != nearest.country_code:  # near a border, the nearest town may be across it
        nearest = Town("", "", "", "")
    shown = (said.city or (towns[-1] if towns else ""), said.region or nearest.region, [*countries, said.country][0])
    parts_of_world = [name for name, codes in table("continents") if code and code in codes.split(",")]
    names = (*shown, *towns, nearest.county, nearest.region, said.country, *countries, *parts_of_world)
    return Place(", ".join(dict.fromkeys(filter(None, shown))), list(dict.fromkeys(filter(None, names))))


class Places(DerivedSource[Place | None]):
    name = "places"
    description = "places"
    needs = WRITTEN
    blank_note = "Some of the library's photos have no location, and so were taken in no known place."

    def version(self, perception: Perception) -> str:
        return "1"

    def derive(self, layers: Mapping[str, Any]) -> bytes:
        said = merged(records(layers))
        if not (said.position or said.city or said.region or said.country or said.country_code):
            return b""
        place = _place(said)
        return json.dumps(place).encode() if place.names else b""

    def unpack(self, packed: bytes) -> Place | None:
        return Place(*json.loads(packed)) if packed else None

    def terms(self, value: Place | None) -> set[str]:
        keys = [place_key(name) for name in value.names] if value else []
        return {ANYWHERE, *keys, *map(_as_said, keys)} if keys else set()

    def terms_needed(self, claim: str, vocabulary: Vocabulary) -> Sequence[Collection[str]]:
        if claim == claims.HAS_PLACE.claim:
            return [[ANYWHERE]]
        if not (name := claims.TAKEN_IN.words_in(claim)):
            raise UserError(f'Cannot read {claim!r}; write it as "taken in Paris"')
        return [place_spellings(name)]

    def fact(self, claim: str, values: Sequence[Place | None]) -> np.ndarray:
        (wanted,) = self.terms_needed(claim, Vocabulary())
        return certainly([not self.terms(value).isdisjoint(wanted) for value in values])

    def rules(self, vocabulary: Vocabulary) -> tuple[FactRule, ...]:
        from nscl_nl.parsers.english.file_facts import split_geotagged

        return (split_geotagged,)

    def senses(self, phrase: str, vocabulary: Vocabulary) -> Iterator[Sense]:
        """In a library with no places at all, "Paris" can only be judged by the look of a photo."""
        has_photos = any(vocabulary.has(self.name, key) for key in place_spellings(phrase))
        if has_photos or (is_well_known_place(phrase) and vocabulary.has(self.name, ANYWHERE)):
            yield Sense(claims.TAKEN_IN.of(phrase), SenseKind.PLACE)

    def details(self, value: Place | None) -> Details:
        return {"place": [value.address]} if value else {}
