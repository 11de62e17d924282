"""Words that ask outright about the file: "in the Italy folder", "5 stars", "taken with an iPhone", "panoramas"."""

import re
from collections.abc import Callable, Iterator
from datetime import date

from nscl_nl.parsers.english.fact_phrases import FactPhrase, is_quoted, phrases_matching, take_facts
from nscl_nl.parsers.english.spelling import PHOTOS
from nscl_nl.parsers.english.statements import any_of
from nscl_nl.parsers.english.words import is_function_word
from nscl_nl.parsers.language import claims
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.claims import MOST_STARS, Claim
from nscl_nl.parsers.tables import word_list

Knows = Callable[[Claim, str], bool]  # whether some photo of the library has these words under that claim
Taken = tuple[str, list[p.Truth]]

CALLED = r"(?: (?:named|called|titled))?:? ?"
IN_THE = r"(?:(?:in|from|inside|under|of) )?(?:(?:the|my|our|an?) )?"
# A clause may speak of a folder in the picture, so one of these is read only where it stands first or after "in".
OPENS = r"(?:^|(?<=, )|(?<=photos )|(?<=not )|(?<=or )|(?<=and )|(?=(?:in|from|inside|under) )|(?=\w+:))"
COLLECTIONS = (claims.IN_FOLDER, claims.IN_ALBUM)
# The words that announce a name, and what that name may be.
ANNOUNCED: tuple[tuple[str, tuple[Claim, ...]], ...] = (
    (rf"{OPENS}{IN_THE}(?:sub)?(?:folder|directory|album)\b{CALLED}", COLLECTIONS),
    (r"(?:(?:with|in) )?(?:(?:the|an?) )?(?:files? (?:named|called)|file ?name(?: is| contains)?|file(?=:))\b:? ?",
     (claims.IN_FILE,)),
    (r"(?:tagged(?: with| as)?|(?:with|has|having) (?:the )?(?:tag|keyword)|keyword|(?:^tag|tag(?=:)))\b:? ?",
     (claims.TAGGED, claims.NAMED)),
    (r"(?:captioned|titled|with the (?:caption|title|description)|(?:caption|title)(?=:))\b:? ?", (claims.CAPTIONED,)),
)  # fmt: skip
COLLECTION_AFTER = r" (?:sub)?(?:folder|directory|album)(?=$|,| (?:with\w*|and|but|or|not?|in|from|before|after)\b)"
NAME_ENDS = re.compile(r"$|,| (?:with|without|but|and|or|not?|in|from|before|after|since|taken)\b")

STARS = r"\d|zero|one|two|three|four|five"
RATING = (
    r"(?:(?:with |has |having )?(?:an? )?(?P<rated>rated|rating(?: of)?:?) ?|with |has |having )?"
    r"(?:(?P<least>at least|min(?:imum)?|>=) ?|(?P<over>more than|over|above|better than|>) ?"
    r"|(?P<most>at most|up to|<=) ?|(?P<under>(?:less|fewer) than|under|below|<) ?)?"
    rf"(?P<stars>{STARS})(?:(?:-| to | or )(?P<to>{STARS}))?(?P<plus> ?\+| or (?:more|better|higher))?"
    r"(?P<unit>[ -]?(?:stars?|\u2605)(?: rat(?:ed|ings?))?)?"
    r"(?:(?P<up> ?\+| (?:or|and) (?:more|better|higher|up|above))|(?P<down> (?:or|and) (?:less|fewer|lower|below)))?"
)
FILES = rf"(?:{PHOTOS}|files?|ones)"
ENDS = rf"(?= {PHOTOS}\b|$|,| (?:of|from|in|at|with|without|and|but|or|not?|taken|before|after|since|\d{{4}})\b)"
ALONE = r"(?:^|(?<=, )|(?<=\bor )|(?<=\bnot )|(?<=\bno )|(?<=\bonly )|(?<=\bin )|(?<=\bmy ))"
MARKS: tuple[tuple[str, p.Truth], ...] = (
    (rf"(?:(?:in|from|among|marked as) )?(?:(?:my|our|an?) )?(?:fav(?:ou?rite|e)?s|favou?rited|starred|hearted"
     rf"|favou?rite{ENDS})", claims.FAVOURITE),
    (rf"(?:rejected|rejects){ENDS}", claims.REJECTED),
    (rf"(?:top|best|highest|highly)[ -]rated|(?:my )?best(?= {PHOTOS}\b)",
     p.Or(claims.rated(4, MOST_STARS), claims.FAVOURITE)),
    (r"unrated|(?:with no|without(?: an?)?) rating", p.Not(claims.rated(1, MOST_STARS))),
    (rf"rated{ENDS}", claims.rated(1, MOST_STARS)),
    (r"untagged|(?:with no|without(?: any)?) (?:tags|keywords)", p.Not(claims.HAS_KEYWORDS)),
)  # fmt: skip
LOCATION = r"(?:an? )?(?:location|gps|geotags?)(?: data| coordinates| info)?"
GEOTAGGED: tuple[tuple[str, p.Truth], ...] = (
    (rf"(?:with no|without|no) {LOCATION}{ENDS}", p.Not(claims.HAS_PLACE)),
    (rf"geo-?tagged|with {LOCATION}{ENDS}", claims.HAS_PLACE),
)
FORMAT = r"(?:orientation|format|aspect(?: ratio)?)"
FRAMES: tuple[tuple[str, p.Truth], ...] = (
    (rf"(?:in )?(?:(?:portrait|vertical|upright)[ -](?:{FORMAT}|oriented)|(?:vertical|upright)(?= {PHOTOS}\b)"
     rf"|{ALONE}vertical(?=$|,))|(?:(?:shot|taken) )?in portrait(?: mode)?{ENDS}", claims.PORTRAIT),
    (rf"(?:in )?(?:(?:landscape|horizontal)[ -](?:{FORMAT}|oriented|mode)|horizontal(?= {PHOTOS}\b)"
     rf"|{ALONE}horizontal(?=$|,))|(?:shot|taken) in landscape", claims.LANDSCAPE),
    (rf"(?:in )?square (?:{FORMAT}|crop)|{ALONE}square(?= {PHOTOS}\b)", claims.SQUARE),
    (r"(?:an? )?(?:panoramas?|panos?|photo ?spheres?)|panoramic(?! views?\b| windows?\b)", claims.PANORAMA),
)  # fmt: skip
RAW = rf"(?:(?:shot|taken) )?(?:in raw(?: format)?{ENDS}|raw (?:files?|format)|raw(?= {FILES}\b)|{ALONE}raws?{ENDS})"

FILE_FORMAT = (
    r"(?:in )?(?<![\w.])\.?(?P<suffix>jpe?g|png|hei[cf]|avif|webp|gif|bmp|tiff?|jxl|dng|cr[23]|nef|arw|raf|orf|mp4|mov)"
    r"(?:s| files?| format)?"
)
SAME_FORMAT = (("jpg", "jpeg"), ("tif", "tiff"), ("heic", "heif"))

# Makers and product lines that people name with no "taken with" before them.
DEVICES = ("iphone|ipad|pixel|galaxy|canon|nikon|sony|fuji(?:film)?|olympus|panasonic|lumix|pentax|leica|ricoh|gopro"
           "|dji|samsung|huawei|xiaomi|oneplus|motorola|nokia|kodak|hasselblad|sigma|minolta|casio")  # fmt: skip
MODEL = r"(?: (?:[a-z]*\d[\w-]*|pro|max|plus|mini|ultra|eos|mark|i{2,3}|iv|se|xs|xr|x)\b)*"
TAKEN_WITH = r"(?:(?:taken|shot|made|captured|photographed|filmed|recorded) (?:with|on|by|using|from)|camera:) ?"
OWNED = r"(?:(?:an?|the|my|our) )?(?:old |new )?"


def _longest_known(text: str, start: int, knows: Callable[[str], bool]) -> int | None:
    """Where the longest run of words from `start` that the library knows ends."""
    ends = [start + word.end() for word in re.finditer(r"[^\s,]+", text[start:].partition(",")[0])]
    return next((end for end in reversed(ends) if knows(text[start:end])), None)


def _any_claim(kinds: tuple[Claim, ...], words: str, knows: Knows) -> p.Truth:
    return any_of([kind.of(words) for kind in kinds if knows(kind, words)] or [kinds[0].of(words)])


def _is_about_a_thing(before: str, is_known: bool) -> bool:
    """As in "a tagged cow" and "a wall tagged with graffiti"."""
    return bool(re.search(r"\b(?:an?|the) $", before) or (not is_known and re.fullmatch(r"an? (?:\w+ )+", before)))


def _announced(text: str, opening: str, kinds: tuple[Claim, ...], knows: Knows) -> Iterator[FactPhrase]:
    """A name is what is quoted, or the most that the library knows, or else the rest of its clause."""

    def is_known(words: str) -> bool:
        return any(knows(kind, words) for kind in kinds)

    for found in re.finditer(rf"(?<!\w){opening}(?=\S)", text):
        start, first = found.end(), found.start()
        while start < len(text) and not is_quoted(text, found.start()):
            quoted, clause = re.match(r'"([^"]*\w[^"]*)"', text[start:]), NAME_ENDS.search(text, start)
            assert clause
            known = _longest_known(text, start, is_known) or 0
            end = start + quoted.end() if quoted else max(known, clause.start())
            words = quoted[1] if quoted else text[start:end]
            if not words.strip() or (is_function_word(words.split()[0]) and not (quoted or is_known(words))):
                break
            if _is_about_a_thing(text[: found.start()], is_known(words) or bool(quoted)) or not re.search(r"\w", words):
                break
            yield FactPhrase(first, end, _any_claim(kinds, words, knows), is_exclusive=kinds == COLLECTIONS)
            if not (more := re.match(" (?:or|and) ", text[end:])):
                break
            start = first = end + more.end()  # "tagged beach or sunset"
            if not _longest_known(text, start, is_known):
                break


def _before_collection(text: str, knows: Knows) -> Iterator[FactPhrase]:
    """As in "the cats and dogs folder". An unknown name counts only after "in", since a photo may show a folder."""
    for found in re.finditer(COLLECTION_AFTER, text):
        before = text[: found.start()]
        starts = (word.start() for word in re.finditer(r"[^\s,]+", before))
        known = (k for k in starts if any(knows(kind, before[k:]) for kind in COLLECTIONS) and "," not in before[k:])
        unknown = re.search(r".*\b(?:in|from) (?:the|my|our) (?!photo$)([^,]+)$", before)
        start = next(known, unknown.start(1) if unknown else None)
        if start is not None and (lead := re.search(rf"(?<!\w){IN_THE}$", before[:start])):
            truth = _any_claim(COLLECTIONS, before[start:].strip('"'), knows)
            yield FactPhrase(lead.start(), found.end(), truth, is_exclusive=True)


def _file_format(found: re.Match[str]) -> p.Truth:
    suffixes = next((same for same in SAME_FORMAT if found["suffix"] in same), [found["suffix"]])
    return any_of([claims.IN_FILE.of(f".{suffix}") for suffix in suffixes])


def split_labels(text: str, _: date, knows: Knows) -> Taken:
    """Folders, albums, files, tags and captions that the search calls by those words."""
    announced = (phrase for opening, kinds in ANNOUNCED for phrase in _announced(text, opening, kinds, knows))
    formats = phrases_matching(text, FILE_FORMAT, _file_format)
    raw = phrases_matching(text, RAW, lambda _: claims.RAW)
    return take_facts(text, [*_before_collection(text, knows), *announced, *raw, *formats])


def _rating(found: re.Match[str]) -> p.Truth | None:
    """Not "a five star hotel", nor "a flag with 5 stars"."""
    before, after = found.string[: found.start()].split(), found.string[found.end() :]
    if not found["rated"]:
        is_described = found[0].startswith(("with", "ha")) and before[:1] in (["a"], ["an"], ["the"])
        is_modifier = before[-1:] in (["a"], ["an"]) or re.match(r" (?:hotel|resort|restaurant|general)", after)
        is_described |= bool(re.match(r" (?:on an? |in the (?:\w+ )?sky)", after))
        if not found["unit"] or is_described or (is_modifier and not re.match(rf" {PHOTOS}\b", after)):
            return None
    least, most = (
        int(text) if text.isdigit() else word_list("number")[text]
        for text in (found["stars"], found["to"] or found["stars"])
    )
    if found["least"] or found["plus"] or found["up"] or found["over"]:
        least, most = least + bool(found["over"]), MOST_STARS
    elif found["most"] or found["down"] or found["under"]:
        least, most = 0, most - bool(found["under"])
    return claims.rated(least, most) if 0 <= least <= most <= MOST_STARS else None


def _listed(text: str, wordings: tuple[tuple[str, p.Truth], ...]) -> Iterator[FactPhrase]:
    for pattern, truth in wordings:
        yield from phrases_matching(text, pattern, lambda _, truth=truth: truth, is_exclusive=False)  # type: ignore[misc]


def with_star_counts(text: str) -> str:
    """A row of star signs is a rating. One alone is the emoji for a star."""
    return re.sub("[\u2605\u2b50]{2,5}", lambda row: f" {len(row[0])} stars ", text.replace("\u2b50\ufe0f", "\u2b50"))


def split_ratings(text: str, _: date) -> Taken:
    return take_facts(text, [*phrases_matching(text, RATING, _rating), *_listed(text, MARKS)])


def _cameras(text: str, knows: Knows) -> Iterator[FactPhrase]:
    """A bare "iPhone" is the camera where some photo was taken with one. In "holding an iPhone" it is a thing."""
    announced = rf"(?<!\w)(?:(?P<taken>{TAKEN_WITH}){OWNED}|(?P<from>from|on) (?:my|our) )"
    reached = -1
    for found in re.finditer(rf"{announced}|(?<![\w'])(?=(?:{DEVICES})\b)", text):
        start, before = found.end(), text[: found.start()]
        if is_quoted(text, found.start()):
            continue
        device = re.match(rf"(?:{DEVICES})(?: (?:{DEVICES}))?\b{MODEL}|(?:smart)?phone\b|drone\b", text[start:])
        known = _longest_known(text, start, lambda words: knows(claims.TAKEN_WITH, words))
        if not (known or (device and found["taken"])) or (found["from"] == "on" and not before.endswith("photos ")):
            continue
        named = re.sub(r" (?:18|19|20)\d\d\b.*", "", device[0]) if device else ""
        end = max(known or 0, start + len(named))
        if not found[0]:
            is_listed = re.fullmatch(rf",? (?:or|and) {OWNED}", text[reached:start]) if reached >= 0 else None
            stands_alone = re.search(rf"(?:^|, |\b(?:or|not|my|all|from|{PHOTOS}) )$", before) and re.match(
                ENDS, text[end:]
            )
            if not (is_listed or stands_alone or re.match(rf" {PHOTOS}\b", text[end:])):
                continue
            first = reached + len(re.sub(rf"{OWNED}$", "", is_listed[0])) if is_listed else start
        else:
            first = found.start()
        trailing = re.match(r" (?:camera|phone|lens)\b", text[end:])
        reached = end + (trailing.end() if trailing else 0)
        yield FactPhrase(first, reached, claims.TAKEN_WITH.of(text[start:end]), is_exclusive=True)


def split_camera(text: str, _: date, knows: Knows) -> Taken:
    return take_facts(text, [*_cameras(text, knows), *_listed(text, FRAMES)])


def split_geotagged(text: str, _: date) -> Taken:
    return take_facts(text, _listed(text, GEOTAGGED))
