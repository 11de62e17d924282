"""A noun that is seen as a detail of another, its host: a dirt road is a road, and sunglasses are on a person.

Such a noun seldom beats its host's own words as a description of a region. So it is judged by contrast too: by how much
more the host's regions are like "a person with sunglasses" than like "a person".
"""

from typing import NamedTuple

from nscl_nl.concepts.space import prompt
from nscl_nl.parsers import lexicon

PERSON = "person"
WORN_KINDS = ("clothing", "body")


class Host(NamedTuple):
    noun: str
    phrase: str  # The host with the detail.


def is_worn(noun: str) -> bool:
    return lexicon.noun_entry(noun).kind in WORN_KINDS


def host_of(noun: str) -> Host | None:
    if is_worn(noun):
        return Host(PERSON, prompt(f"{PERSON} with {noun}"))
    return Host(noun.split()[-1], prompt(noun)) if " " in noun else None


def host_phrases(noun: str) -> list[str]:
    host = host_of(noun)
    return [host.phrase, prompt(host.noun)] if host else []
