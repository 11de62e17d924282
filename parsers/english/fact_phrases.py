"""What every rule for a fact shares: a denial before its words, and lists such as "in Paris, Rome or Milan"."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import reduce

from nscl_nl.parsers.english.spelling import PHOTOS
from nscl_nl.parsers.language import program as p

DENIAL = r"(?:not|n't|no|non|never|without|except(?: for)?|excluding|other than|apart from|aside from|outside(?: of)?)"
# All that leads up to a fact's words, as "but not the ones" does in "dogs but not the ones taken in May".
LEAD = re.compile(
    rf"(?:(?<!\w)(?:but|and) )?(?:(?<!\w)(?:that|which) )?(?:(?<!\w)(?:is|are|was|were) ?)?"
    rf"(?:(?P<denial>(?:(?<!\w)(?:with )?{DENIAL}|n't)[ -]|(?<![\w-])[-!])"
    rf"(?:(?:any|the|my) )?(?:(?:{PHOTOS}|ones|those|anything) )?)?$"
)
JOINT = re.compile(r",? (?:or|nor|and|&) |, ?")


@dataclass(frozen=True)
class FactPhrase:
    """`text[start:end]` says `truth`."""

    start: int
    end: int
    truth: p.Truth
    is_exclusive: bool = False  # No photo has two such facts, so "Paris and Rome" asks for either.


def is_quoted(text: str, position: int) -> bool:
    return text.count('"', 0, position) % 2 == 1 and '"' in text[position:]


def phrases_matching(
    text: str, pattern: str, read: Callable[[re.Match[str]], p.Truth | None], is_exclusive: bool = True
) -> Iterator[FactPhrase]:
    """Whole words outside quotation marks. `read` may turn a match down."""
    for found in re.finditer(rf"(?<![\w'])(?:{pattern})(?!\w)", text):
        if not is_quoted(text, found.start()) and (truth := read(found)):
            yield FactPhrase(*found.span(), truth, is_exclusive)


def _lists(text: str, phrases: list[FactPhrase]) -> Iterator[list[FactPhrase]]:
    """A comma alone makes no list: "Paris, France" is two facts that both hold."""
    while phrases:
        length = 1
        for k in range(1, len(phrases)):
            gap = text[phrases[k - 1].end : phrases[k].start]
            if not JOINT.fullmatch(gap):
                break
            if "or" in gap or (gap.strip() != "," and phrases[k - 1].is_exclusive and phrases[k].is_exclusive):
                length = k + 1
        yield phrases[:length]
        phrases = phrases[length:]


def take_facts(text: str, phrases: Iterable[FactPhrase]) -> tuple[str, list[p.Truth]]:
    """The text without these phrases, and what they say. Of two that overlap, the one given first is kept."""
    kept: list[FactPhrase] = []
    for phrase in phrases:
        if all(phrase.end <= other.start or other.end <= phrase.start for other in kept):
            kept.append(phrase)
    rest, facts, reached = [], list[p.Truth](), 0
    for members in _lists(text, sorted(kept, key=lambda phrase: phrase.start)):
        before = text[reached : members[0].start]
        lead = LEAD.search(before)
        assert lead  # every part of it is optional
        truth = reduce(p.Or, dict.fromkeys(member.truth for member in members))
        facts.append(p.Not(truth) if lead["denial"] else truth)
        rest.append(before[: lead.start()])
        reached = members[-1].end
    return " ".join(" ".join([*rest, text[reached:]]).split()), facts
