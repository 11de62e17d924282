"""Typed text in the one form that the parsers read."""

import re
import unicodedata

from nscl_nl.errors import UserError

MAX_CHARACTERS = 500
_QUOTES = str.maketrans({"\u2018": "'", "\u2019": "'", "`": "'", "\u201c": '"', "\u201d": '"', "\u2013": "-"})


def clean(text: str) -> str:
    """Lower case, plain quotes and single spaces. Refuses text that is empty or too long."""
    if len(text) > MAX_CHARACTERS:
        raise UserError(f"The text has {len(text):,} characters; the limit is {MAX_CHARACTERS}")
    text = unicodedata.normalize("NFKC", text).lower().translate(_QUOTES)
    text = "".join(c if c.isprintable() else "" if unicodedata.category(c) == "Cf" else " " for c in text)
    text = re.sub(r"\b(do|does|did|is|are|was|were|has|have|ca)nt\b", r"\1n't", text)
    if not any(c.isalnum() or unicodedata.category(c) == "So" for c in text):
        raise UserError('The text has no words; type something like "a dog on a couch"')
    if len(text) > 2 * MAX_CHARACTERS:
        raise UserError(f"The text is longer than the limit of {MAX_CHARACTERS} characters once spelled out")
    return " ".join(text.split())
