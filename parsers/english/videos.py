"""The words that narrow a search to videos or to still photos."""

import re
from datetime import date

from nscl_nl.parsers.language.program import Fact, Truth

SOURCE = "videos"
VIDEO, STILL = Fact(SOURCE, "in a video"), Fact(SOURCE, "in a still photo")

_VIDEOS = r"(?:(?:video|movie) (?:clips?|files?)|home (?:movies|videos?)|videos?|vids|footage)"
_STILLS = r"(?:still (?:photo|picture|image)s?|stills)"
_PHOTOS = rf"(?:{_STILLS}|(?:photo|photograph|picture|pic|image)s?)"
_DETERMINERS = r"(?:(?:only|just|all|any|some|of|an?|the|my|our) )*"
_CLAUSE = r"(?:of|with|without|from|in|on|at|by|near|where|that|which|showing|taken|shot|before|after|since|during)\b"
_ENDS = rf"(?: only)?(?=$|[,;]| {_CLAUSE})"
# In "a man watching videos" and "a wall with photos" they are things in the picture.
_THING_BEFORE = re.compile(
    r"\b(?:watch(?:ing|es)?|(?:record|film|mak|tak|shoot|edit|hold|show)ing|(?:makes|takes|records)|framed"
    r"|an?|the|of|with|at|on|in|for|and|or) $"
)

# "photos and videos of dogs"
_BOTH = re.compile(rf"\b(?:{_PHOTOS} (?:and|or|&) {_VIDEOS}|{_VIDEOS} (?:and|or|&) {_PHOTOS})\b")
# "dogs, no videos"
_DENIED = re.compile(
    rf"(?:^|,? (?:(?:but|and|with) )?)(?:no|not|without|except|excluding) (?:an? |any )?"
    rf"(?:(?P<videos>{_VIDEOS})|{_STILLS}|(?<=not ){_PHOTOS})(?=$|[,;])"
)
# "videos of dogs", "my photos from 2019"; but neither "video games" nor "photo frames"
_LEADING = re.compile(
    rf"^{_DETERMINERS}(?:(?P<videos>{_VIDEOS}|clips|movies|(?:clip|movie)(?= of\b))|{_PHOTOS})"
    rf"(?:{_ENDS}|(?<=s)(?<!clips)\b)"
)
# "dog videos", "2019 photos of cats", "dogs, videos only"
_LATER = re.compile(rf"\b(?:only |just )?(?:(?P<videos>{_VIDEOS})|{_PHOTOS}){_ENDS}")


def _is_quoted(found: re.Match[str]) -> bool:
    return found.string.count('"', 0, found.start()) % 2 == 1


def split_videos(text: str, today: date, has_videos: bool) -> tuple[str, list[Truth]]:
    """The text as if it asked for "photos", and the fact that narrows it. With no videos, "photos" needs none."""
    only_stills: list[Truth] = [STILL] if has_videos else []

    def replaced(found: re.Match[str], words: str) -> str:
        return f"{text[: found.start()]}{words}{text[found.end() :]}".strip(" ,;") or "photos"

    if (found := _BOTH.search(text)) and not _is_quoted(found):
        return replaced(found, "photos"), []
    if (found := _DENIED.search(text)) and not _is_quoted(found):
        rest = split_videos(replaced(found, ""), today, has_videos=False)[0]
        return rest, only_stills if found["videos"] else [VIDEO]
    found = _LEADING.search(text) or _LATER.search(text)
    if not found or _is_quoted(found) or _THING_BEFORE.search(text[: found.start()]):
        return text, []
    is_own_clause = text[: found.start()].endswith((", ", "; ")) and found.end() == len(text)
    if is_own_clause:
        return replaced(found, ""), [VIDEO] if found["videos"] else only_stills
    if found["videos"]:
        return replaced(found, "photos"), [VIDEO]
    return replaced(found, "photos") if re.search(rf"{_STILLS}|only|just", found[0]) else text, only_stills
