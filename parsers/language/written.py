"""The claim that some words stand in a photo, as the source `text` reads it."""

import re

from nscl_nl.errors import UserError
from nscl_nl.parsers.language.program import Fact

SOURCE = "text"


def has_letters(phrase: str) -> bool:
    return any(character.isalnum() for character in phrase)


def saying(phrase: str) -> Fact:
    return Fact(SOURCE, f"saying \u201c{phrase}\u201d")


def phrase_in(claim: str) -> str:
    """In a program that is typed by hand, the quotation marks may be left out."""
    found = re.fullmatch("saying \u201c?(.*?)\u201d?", claim)
    if not found or not has_letters(found[1]):
        raise UserError(f'Cannot read {claim!r}; write it as "saying no entry"')
    return found[1]
