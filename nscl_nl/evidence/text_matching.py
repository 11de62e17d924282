"""Finds a phrase among the words that were read in a photo, allowing for the mistakes that OCR makes."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nscl_nl.parsers.english.frequencies import zipf

# The chance that the photo says what was asked for, by how the two differ. A search matches from 0.4.
SPACED_OTHERWISE = 0.95  # "bus stop" for "busstop", or the reverse.
RUN_TOGETHER = 0.8  # "market" in "fishmarket".
ONE_LETTER_WRONG = 0.7  # "tokyo" for "takyo".
ANOTHER_WORD = 0.2  # "better" for "butter". Both are real words, so most likely neither is a mistake.

REAL_WORD_ZIPF = 3.0  # Once in a million words. Below it, the frequency list holds many misspellings and fragments.
SHORTEST_MISSPELT = 5  # In letters. A shorter word is one letter from too many others.
SHORTEST_PART_BYTES = 4  # Of a word inside another, in UTF-8, so that two Chinese characters are enough.
MOST_JOINED = 4  # The most words of a phrase that may be read as one.


class Match(NamedTuple):
    """The photo's tokens from `start` up to `end` say the phrase."""

    chance: float
    start: int
    end: int


def tokens(text: str) -> list[str]:
    """The runs of letters and digits, without case or accents."""
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    return re.findall(r"[^\W_]+", "".join(c for c in decomposed if not unicodedata.combining(c)))


def is_real_word(token: str) -> bool:
    return token.isalpha() and zipf(token) >= REAL_WORD_ZIPF


def may_be_misspelt(token: str) -> bool:
    """A number or a code with one wrong digit is another number."""
    return len(token) >= SHORTEST_MISSPELT and token.isalpha()


def may_be_part(token: str) -> bool:
    return len(token.encode()) >= SHORTEST_PART_BYTES


def _is_inside(wanted: str, read: str) -> bool:
    """The word "part" is not in "party", which is a word of its own, nor is 2019 in 120195."""
    if wanted not in read or not may_be_part(wanted):
        return False
    if wanted.isdigit():
        return wanted in re.findall(r"\d+", read)
    return not is_real_word(read)


def _likeness(wanted: str, read: str) -> float:
    from rapidfuzz.distance import Levenshtein

    if wanted == read:
        return 1
    if _is_inside(wanted, read):
        return RUN_TOGETHER
    if may_be_misspelt(wanted) and Levenshtein.distance(wanted, read, score_cutoff=1) == 1:
        return ANOTHER_WORD if is_real_word(wanted) and is_real_word(read) else ONE_LETTER_WRONG
    return 0


def _steps(wanted: Sequence[str], read: Sequence[str]) -> Iterator[tuple[float, int, int]]:
    """The ways in which the two can begin alike: a chance, and how many tokens of each that takes."""
    yield _likeness(wanted[0], read[0]), 1, 1
    for count in range(2, min(len(wanted), MOST_JOINED) + 1):
        yield min(SPACED_OTHERWISE, _likeness("".join(wanted[:count]), read[0])), count, 1
    if len(read) > 1 and wanted[0] == read[0] + read[1]:
        yield SPACED_OTHERWISE, 1, 2


def _match_from(start: int, phrase: Sequence[str], read: Sequence[str]) -> Match:
    """A phrase is as likely as its least likely word."""
    reached = {(0, start): 1.0}  # By the number of the phrase's tokens that are matched, and the place in `read`.
    best = Match(0, start, start)
    while reached:
        done, at = min(reached)
        so_far = reached.pop((done, at))
        if done == len(phrase):
            best = max(best, Match(so_far, start, at))
        elif at < len(read):
            for chance, of_phrase, of_read in _steps(phrase[done:], read[at : at + 2]):
                if chance:
                    state = done + of_phrase, at + of_read
                    reached[state] = max(reached.get(state, 0), min(so_far, chance))
    return best


def matches(phrase: Sequence[str], read: Sequence[str]) -> list[Match]:
    """Every place at which the tokens that were read say the phrase."""
    return [match for start in range(len(read)) if (match := _match_from(start, phrase, read)).chance]


def joinings(phrase: Sequence[str], at: int) -> set[str]:
    """One of the phrase's tokens, alone and run together with its neighbours."""
    spans = ((start, start + count) for count in range(1, MOST_JOINED + 1) for start in range(at - count + 1, at + 1))
    return {"".join(phrase[start:end]) for start, end in spans if start >= 0}
