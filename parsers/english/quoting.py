"""Puts quotation marks around the words that a search wants to stand in the photo, as in "a sign that says stop".

That comes before all other reading, so that a sign's words are never corrected, nor taken for a denial or a date.
"""

import re

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.cleaning import clean
from nscl_nl.parsers.english.spelling import PHOTOS
from nscl_nl.parsers.language.program import MONTH_NAMES

QUOTATION = r'(?<!\d)"[^"]+"'  # After a digit, the mark means inches.
SINGLE_QUOTED = re.compile(r"""(?<![\w'"])'((?:[^'"]|(?<=\w)'(?=\w))+)'(?![\w"])""")
STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")

VERB = r"(?:says?|saying|reads?|reading|mentions?|mentioning|labell?ed)"
THE_WORDS = r"(?:the (?:words?|text|phrase|letters|writing|inscription))"
HAVING = r"(?:with|without|has|have|having|contains?|containing)"
WRITTEN = r"(?:written|printed|painted)"
A_TIME = rf"(?:\d{{4}}|last|this|{'|'.join(MONTH_NAMES)})\b"
# The words run on until the next part of the search begins.
END = (
    rf"(?=\s*$|[,;]|\.(?!\w)| (?:{WRITTEN} )?(?:on|in|across) (?:it|them)\b| {WRITTEN} (?:on|in) "
    r"| (?:on|in|at|near|with|beside|behind|above|under|next to) (?:an?|the|my|our) | (?:and|or) an? | without "
    rf"| (?:and|but|with) (?:no|not) | taken (?:in|on|with|at|by) | (?:from|in|before|after|since) {A_TIME})"
)
WORDS = rf'(?P<words>[^\s,"][^"]*?){END}'
# Each begins with its lead, which ends in the verb if there is one.
UNQUOTED = (
    rf"(?P<lead>\b(?P<verb>{VERB}):? (?:{THE_WORDS} )?+){WORDS}",  # "a bus that says school"
    rf"(?P<lead>\b(?:{HAVING} {THE_WORDS}|the (?:words?|phrase)):? )(?!{VERB} |on |in |of ){WORDS}",  # "the word sale"
    # "a cake with happy birthday written on it"
    rf"(?P<lead>\b{HAVING} )(?!an? |the |some|any|text |words |graffiti )"
    r'(?P<words>[^,"]+?)(?= written on (?:it|them)\b)',
)
# Things whose purpose is to be read. After these, "reading" is not what a person does with a book.
READABLE = re.compile(
    r"(?:sign(?:post|board)?|banner|poster|billboard|label|plaque|plate|notice|headline|sticker|tag|text|shirt|screen)s?"
)
LINKS = ("that", "which", "who", "is", "are", "does", "do", "not", "doesn't", "don't")


def _is_written(verb: str, before: list[str]) -> bool:
    """Whether what follows the verb stands in the photo. In "people saying goodbye" it does not."""
    subject = next((word for word in reversed(before) if word not in LINKS), "")
    if READABLE.fullmatch(subject):
        return True
    if lexicon.noun_entry(subject).kind in ("person", "animal"):
        return False
    if verb.startswith("read"):  # "a girl on a bench reading a book"
        return verb != "reading" and before[-1:] in (["that"], ["which"])
    if verb.startswith("label"):  # A photo is labelled with a tag, but a jar with words.
        return bool(subject) and not re.fullmatch(PHOTOS, subject)
    return True


def _quoted(found: re.Match[str]) -> str:
    before, verb = found.string[: found.start()].lower(), found.groupdict().get("verb")
    is_in_quotation = before.count('"') % 2
    if is_in_quotation or (verb and not _is_written(verb.lower(), re.findall(r"[\w']+", before))):
        return found[0]
    return f'{found["lead"]}"{found["words"]}"'


def with_quotation_marks(search: str) -> str:
    """Quotation marks of every kind become straight double ones. Capitals are kept."""
    clean(search)  # This refuses an empty or overlong text before any work is done on it.
    search = " ".join(search.translate(STRAIGHT_QUOTES).split())
    if '"' not in search:
        search = SINGLE_QUOTED.sub(r'"\1"', search)
    for pattern in UNQUOTED:
        search = re.sub(pattern, _quoted, search, flags=re.IGNORECASE)
    return search
