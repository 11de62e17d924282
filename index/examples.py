"""Example searches, made from a library's commonest things."""

from collections.abc import Callable, Sequence
from itertools import combinations

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.language.program import every
from nscl_nl.parsers.language.wording import one
from nscl_nl.parsers.lexicon import plural


def examples(nouns: Sequence[str], has_match: Callable[[str], bool]) -> list[str]:
    """One of each kind, where the library has a match for any."""
    things = [noun for noun in nouns if noun != "person" and lexicon.noun_entry(noun).link != "broader"]
    countable = [noun for noun in things if lexicon.noun_entry(noun).link == "same"]
    kinds = (
        [one(every(noun)) for noun in things or nouns],
        [f"exactly two {plural(noun)}" for noun in (*countable[1:3], "person")],
        [f"{one(every(noun))} without people" for noun in things[2:4] + things[:1]],
        [f"a person to the left of {one(every(noun))}" for noun in reversed(countable[:3])],
        [f"{one(every(a))} and {one(every(b))}" for a, b in combinations(things[:4], 2)],
    )
    return [text for texts in kinds if (text := next(filter(has_match, texts), None))]
