"""An "or" beside a fact, which the grammar never sees whole: "dogs in Paris or cats in Rome", "5 stars or RAW"."""

import re
from collections.abc import Callable

from nscl_nl.parsers.english.fact_phrases import is_quoted
from nscl_nl.parsers.english.spelling import PHOTOS
from nscl_nl.parsers.english.statements import all_of
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.tables import meanings

TakeFacts = Callable[[str], tuple[str, list[p.Truth]]]

NO_THINGS = re.compile(rf"(?:(?:all|any|the|my|our|of|and|either|taken|everything|anything|{PHOTOS})\b|\W)*")


def _ors(text: str) -> int:
    return text.split().count("or")


def split_at_or(text: str, take: TakeFacts) -> tuple[str, str] | None:
    """The two sides of the first "or" that stands beside a fact, and that no rule takes as part of a list."""
    for found in re.finditer(r",? or ", text):
        left, right = text[: found.start()], text[found.end() :]
        if is_quoted(text, found.start()) or not (left and right):
            continue
        (left_rest, left_facts), (right_rest, right_facts) = take(left), take(right)
        ends_in_fact = left_facts and left_rest.split()[-1:] != left.split()[-1:]
        starts_with_fact = right_facts and right_rest.split()[:1] != right.split()[:1]
        if (ends_in_fact or starts_with_fact) and _ors(take(text)[0]) > _ors(left_rest) + _ors(right_rest):
            return left, right
    return None


def either_fact(left: str, right: str, take: TakeFacts) -> tuple[str, list[p.Truth]] | None:
    """Where only the facts differ, as in "dogs in Paris or from 2019", the things and their facts."""
    (left_rest, left_facts), (right_rest, right_facts) = take(left), take(right)
    if not (left_facts and right_facts) or _ors(right_rest):
        return None
    is_afterthought = right_rest.startswith((",", "with", "but ")) and not right.startswith("with")
    if not (NO_THINGS.fullmatch(right_rest) or is_afterthought):
        return None
    rest = left_rest if NO_THINGS.fullmatch(right_rest) else f"{left_rest} {right_rest}"
    first, second = all_of(left_facts), all_of(right_facts)
    if isinstance(first, p.Not) and not isinstance(second, p.Not):  # "not in Paris or from 2019" denies both
        return rest, [first, p.Not(second)]
    return rest, [p.Or(first, second)]


def with_subject(left: str, right: str, take: TakeFacts) -> str:
    """The second side of "dogs in Paris or on a beach" is about dogs too."""
    return f"{take(left)[0]} {right}".strip() if right.split()[0] in meanings("prepositions") else right
