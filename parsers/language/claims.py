"""The wording of facts about files. The English rules write these claims, and the sources read them."""

import re
from dataclasses import dataclass

from nscl_nl.parsers.language.program import Fact


@dataclass(frozen=True)
class Claim:
    """A claim that quotes some words: tagged “emma”."""

    source: str
    wording: str

    def of(self, words: str) -> Fact:
        return Fact(self.source, f"{self.wording} \u201c{words}\u201d")

    def words_in(self, claim: str) -> str | None:
        """A typed program may use plain quotation marks, or none."""
        found = re.fullmatch(rf"{self.wording} [\u201c\"']?(.+?)[\u201d\"']?", claim)
        return found[1] if found else None


IN_FILE = Claim("names", "in a file named")
IN_FOLDER = Claim("names", "in a folder named")
NAMED = Claim("tags", "named")
TAGGED = Claim("tags", "tagged")
CAPTIONED = Claim("tags", "captioned")
IN_ALBUM = Claim("tags", "in an album named")
TAKEN_IN = Claim("places", "taken in")
TAKEN_WITH = Claim("camera", "taken with")

FAVOURITE = Fact("tags", "marked as a favourite")
REJECTED = Fact("tags", "marked as rejected")
HAS_KEYWORDS = Fact("tags", "with keywords")
HAS_PLACE = Fact("places", "with a known place")
RAW = Fact("names", "in a RAW file")
PORTRAIT = Fact("camera", "in portrait orientation")
LANDSCAPE = Fact("camera", "in landscape orientation")
SQUARE = Fact("camera", "in a square frame")
PANORAMA = Fact("camera", "in a panoramic frame")

MOST_STARS = 5
RATED = re.compile(r"rated ([0-5])(?: to ([0-5]))? stars?")


def rated(least: int, most: int) -> Fact:
    stars = f"{least} to {most}" if least < most else str(least)
    return Fact("tags", f"rated {stars} {'star' if stars == '1' else 'stars'}")
