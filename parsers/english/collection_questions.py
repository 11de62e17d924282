"""Questions about a whole collection: each is a search, and something to tell of its results."""

import re
from dataclasses import dataclass
from typing import Literal

from nscl_nl.parsers.cleaning import clean

Wanted = Literal["count", "any", "first", "last", "country", "town", "place", "year", "person", "camera", "thing"]

ME = r"(?:i|we)"
MEDIA = r"(?P<media>photo|picture|pic|image|shot|photograph|video|clip)s?"
OWN = rf"(?:(?:do|did|have) {ME} (?:have|got|own|taken?|shoo?t|made?|make)|are there(?= |$))"
TOOK = (
    r"(?:photograph(?:ed)?|sees?|seen|saw|snap(?:ped)?|shoo?t|film(?:ed)?"
    r"|(?:take|took|taken) (?:an? |any |the most |most )?(?:photo|picture|pic|video)s?(?: of)?)"
)
WENT = r"(?:visit(?:ed)?|(?:go|went|been|gone|travel(?:l?ed)?)(?: to| in)?)"
# What follows names a thing that was photographed, or a place that was visited.
DID = rf"(?:{TOOK}(?: (?P<what>.+?))?|{WENT}(?: (?P<where>.+?))?)"
END = r"(?P<end>first|last)"
GROUPS: dict[Wanted, str] = {
    "country": "country|countries",
    "town": "city|cities|towns?",
    "place": "places?|locations?",
    "year": "years?",
    "person": "people|person",
    "camera": "cameras?|phones?",
}
ENDS: dict[str, Wanted] = {"first": "first", "oldest": "first", "earliest": "first"}
IN_THE_LIBRARY = r" (?:are )?in (?:my|the|our|this) (?:library|collection|folder|photos|pictures)$| in (?:total|all)$"
HAVING = r"^(?:that |which )?(?:have|has|show|contain|include|feature|are of|with)(?: got)? "

PATTERNS: tuple[tuple[Wanted, str], ...] = (
    ("count", rf"how many (?:of (?:my|our|the) )?{MEDIA}(?: (?P<what>.+))?"),
    ("count", rf"how many (?P<what>.+?) {MEDIA}(?: {OWN})?"),
    ("count", rf"how (?:often|many times) (?:did|have) {ME} {TOOK} (?P<what>.+)"),
    ("any", rf"(?:do {ME} have|have {ME} got|are there) (?:any |an? )?{MEDIA} (?P<what>.+)"),
    ("any", rf"(?:have|did) {ME} (?:ever )?{DID}"),
    ("last", rf"when (?:did|have) {ME} (?:{END} )?{DID}(?: (?:for the )?(?P<later>first|last)(?: time)?)?"),
    ("last", rf"when (?:was|were) {ME} (?:{END} )?(?:in|at) (?P<where>.+?)(?: (?P<later>first|last))?"),
    ("last", rf"when was the {END} time (?:that )?{ME} (?:{DID}|(?:was|were) (?:in|at) (?P<there>.+))"),
    (
        "last",
        rf"(?:when|what|which) (?:is|was) (?:my|our|the) (?P<end>first|oldest|earliest|last|latest|newest|most recent) "
        rf"{MEDIA}(?: (?P<what>.+?))?(?: taken)?",
    ),
    ("place", rf"where (?:did|have) {ME} {DID}"),
    ("place", rf"where (?:were|are) (?:my|our) {MEDIA}(?: (?P<what>.+?))? (?:taken|from)"),
    (
        "person",
        rf"who (?:is|are|appears?) (?:most )?in (?:the most|most(?: of (?:my|our))?|my|our) {MEDIA}(?: (?P<what>.+))?",
    ),
    ("person", rf"whom? (?:do|did|have) {ME} {TOOK}(?: (?:the )?most(?: often)?)?"),
    ("thing", rf"what (?:do|did|have) {ME} {TOOK} (?:the )?most(?: often)?"),
    *(
        (wanted, rf"(?:in )?(?:which|what|(?P<number>how many)) (?:{nouns}) {rest}")
        for wanted, nouns in GROUPS.items()
        for rest in (
            rf"(?:did|have|do) {ME} (?:{DID}|used?)(?: in| with)?(?: (?:the )?most(?: often)?)?",
            rf"(?:are|is|were) (?:in )?(?:my|our) {MEDIA}(?: (?P<what>.+?))??(?: taken)?(?: in| from| with)?",
        )
    ),
)


@dataclass(frozen=True)
class CollectionQuestion:
    wanted: Wanted
    search: str  # Empty for all photos and videos.
    wants_number: bool = False  # "How many countries have I been to?"


def _search(parts: dict[str, str]) -> str:
    if where := parts.get("where") or parts.get("there"):
        return where if re.match(r"(?:in|on|at|during|since|last|this) ", where) else f"at {where}"
    what = re.sub(rf"(?:^| ){OWN}|^(?:were|are|was) (?!of )", "", parts.get("what", "")).strip()
    what = re.sub(r" in (?:them|it)$", "", re.sub(HAVING, "", what)).removeprefix("of ")
    what = "" if re.fullmatch(r"in|(?:the )?most(?: often)?", what) else what
    if not (media := parts.get("media")):
        return what
    media = "videos" if media in ("video", "clip") else "photos"
    if media == "photos" and not what:
        return ""
    is_circumstance = re.match(r"(?:taken|shot|from|in|at|on|since|before|after|without|during|last|this)\b", what)
    return f"{media} {what}".strip() if is_circumstance or not what else f"{media} of {what}"


def read_collection_question(question: str) -> CollectionQuestion | None:
    text = re.sub(IN_THE_LIBRARY, "", re.sub(r"^(what|when|who)'s\b", r"\1 is", clean(question).rstrip("?.! ")))
    # A question that points at one photo, or at pictures within one, is not about the collection.
    if re.search(r"\b(?:this|the) (?:photo|picture|image)\b|\b(?:hanging|on the walls?)\b", text):
        return None
    for wanted, pattern in PATTERNS:
        if found := re.fullmatch(pattern, text):
            parts = found.groupdict("")
            wanted = ENDS.get(parts.get("end") or parts.get("later", ""), wanted)
            return CollectionQuestion(wanted, _search(parts), bool(parts.get("number")))
    return None
