"""The programs that the parser may write: well typed, and with each of the sentence's slots used exactly once.

A sketch is such a program with slots in the place of concepts, written as its choices from the root down.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, reduce
from itertools import combinations, product
from typing import Any, NamedTuple

from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.learned.words import THING, Kind, Signature

MOST_SLOTS = 12  # CLEVR's longest questions have eight.
NO_SLOT = MOST_SLOTS


class Type(Enum):
    PROGRAM = auto()  # Any of the next three.
    TRUTH = auto()
    NUMBER = auto()
    WORD = auto()
    SET = auto()  # What a noun phrase means.
    SOURCE = auto()  # What its noun and adjectives choose from.
    SIDE = auto()  # One half of "both left of the cube and behind the ball".
    NAME = auto()  # A concept word that is spoken of, and not used.


@dataclass(frozen=True)
class Rule:
    """`build` takes the slot's concepts, if the rule has a slot, and then its children's programs."""

    name: str
    gives: Type
    slot: Kind | None
    children: tuple[Type, ...]
    build: Callable[..., Any]
    in_order: bool = False  # Swapping the children says nothing new, so a search keeps them in the sentence's order.

    def fits(self, wanted: Type) -> bool:
        return wanted is self.gives or (wanted is Type.PROGRAM and self.gives in (TRUTH, NUMBER, WORD))


def _filtered(words: Sequence[str], source: p.Objects) -> p.Objects:
    """The noun comes last in English, and first in a program."""
    *modifiers, noun = words
    is_idle = noun == THING and source != p.Scene()
    return reduce(p.Filter, modifiers if is_idle else [noun, *modifiers], source)


def _compared(comparison: type[p.Comparison]) -> Callable[[p.Objects, p.Objects], p.Comparison]:
    return lambda first, second: comparison(p.Count(first), p.Count(second))


def _related(relation: Sequence[str], objects: p.Objects) -> p.Relate:
    return p.Relate(p.Unique(objects), *relation)


def _alike(attribute: Sequence[str], first: p.Objects, second: p.Objects) -> p.AEQuery:
    return p.AEQuery(p.Unique(first), p.Unique(second), *attribute)


_, TRUTH, NUMBER, WORD, SET, SOURCE, SIDE, NAME = Type
OBJECTS, RELATIONS, ATTRIBUTES, SUPERLATIVES, METACONCEPTS = Kind
ONE, TWO = (SET,), (SET, SET)

RULES = (
    # The paper's language for CLEVR.
    Rule("Count", NUMBER, None, ONE, p.Count),
    Rule("Query", WORD, ATTRIBUTES, ONE, lambda attribute, objects: p.Query(p.Unique(objects), *attribute)),
    Rule("Exist", TRUTH, None, ONE, p.Exist),
    Rule("AEQuery", TRUTH, ATTRIBUTES, TWO, _alike, in_order=True),
    Rule("CGreaterThan", TRUTH, None, TWO, _compared(p.CGreaterThan), in_order=True),
    Rule("CLessThan", TRUTH, None, TWO, _compared(p.CLessThan), in_order=True),
    Rule("CEqual", TRUTH, None, TWO, _compared(p.CEqual), in_order=True),
    Rule("Filter", SET, OBJECTS, (SOURCE,), _filtered),
    Rule("Scene", SOURCE, None, (), p.Scene),
    Rule("Relate", SOURCE, RELATIONS, ONE, _related),
    Rule("AERelate", SOURCE, ATTRIBUTES, ONE, lambda attribute, objects: p.AERelate(p.Unique(objects), *attribute)),
    Rule("Union", SOURCE, None, TWO, p.Union, in_order=True),
    Rule("Intersection", SOURCE, None, (SIDE, SIDE), p.Intersection, in_order=True),
    Rule("Side", SIDE, RELATIONS, ONE, _related),
    # For Minecraft: "is the closest animal a pig?"
    Rule("FilterMost", SET, SUPERLATIVES, ONE, lambda superlative, objects: p.FilterMost(objects, *superlative)),
    Rule("BelongTo", TRUTH, None, TWO, lambda member, objects: p.BelongTo(p.Unique(member), objects)),
    # For retrieval: "a cube right of a cylinder", "a cube and a ball", "no cubes".
    Rule("Related", TRUTH, RELATIONS, TWO, lambda name, first, second: p.Exist(p.Related(first, name[0], second))),
    Rule("And", TRUTH, None, TWO, lambda first, second: p.And(p.Exist(first), p.Exist(second)), in_order=True),
    Rule("Not", TRUTH, None, ONE, lambda objects: p.Not(p.Exist(objects))),
    # For metaconcepts: "is cube a synonym of block?"
    Rule("Metaconcept", TRUTH, METACONCEPTS, (NAME, NAME), lambda name, *two: p.Metaconcept(*name, *two), True),
    Rule("Name", NAME, OBJECTS, (), lambda words: words[0] if len(words) == 1 else " ".join(words)),
)


class Choice(NamedTuple):
    rule: int  # Its place in `RULES`.
    slot: int  # Or `NO_SLOT`.


Sketch = tuple[Choice, ...]


def program_of(sketch: Sketch, slots: Sequence[Sequence[str]]) -> p.Program:
    """The sketch with these concepts in its slots."""
    choices = iter(sketch)

    def build() -> Any:
        number, slot = next(choices)
        own = [] if slot == NO_SLOT else [slots[slot]]
        return RULES[number].build(*own, *[build() for _ in RULES[number].children])

    return build()


def _without(kinds: Signature, kind: Kind | None) -> Signature:
    return kinds if kind is None else kinds[: kinds.index(kind)] + kinds[kinds.index(kind) + 1 :]


@cache
def _ways_by_rule(wanted: tuple[Type, ...], kinds: Signature) -> dict[int, int]:
    """For each rule that can come next, how many ways there are to go on from it."""
    found = {}
    for number, rule in enumerate(RULES):
        if rule.fits(wanted[0]) and (choices := kinds.count(rule.slot) if rule.slot else 1):
            found[number] = choices * ways(rule.children + wanted[1:], _without(kinds, rule.slot))
    return {number: count for number, count in found.items() if count}


def ways(wanted: tuple[Type, ...], kinds: Signature) -> int:
    """In how many ways these types can be written with exactly these slots."""
    return sum(_ways_by_rule(wanted, kinds).values()) if wanted else int(not kinds)


class Gap(NamedTuple):
    """A part of a tree that is still to be written."""

    type: Type
    parent: int  # The step at which its parent was chosen, counting from one. The root's is zero.
    branch: int  # Which of its parent's children it is.


@dataclass(frozen=True)
class Draft:
    """A sketch that is being written, depth first."""

    signature: Signature
    gaps: tuple[Gap, ...]
    choices: Sketch = ()

    @staticmethod
    def start(signature: Signature, wanted: Type = Type.PROGRAM) -> "Draft":
        return Draft(signature, (Gap(wanted, 0, 0),))

    def options(self) -> list[Choice]:
        """The choices for the next gap after which the sketch can still be finished."""
        used = {choice.slot for choice in self.choices}
        free = {slot: kind for slot, kind in enumerate(self.signature) if slot not in used}
        rules = _ways_by_rule(tuple(gap.type for gap in self.gaps), tuple(free.values()))
        slots = [*free.items(), (NO_SLOT, None)]
        return [Choice(number, slot) for number in rules for slot, kind in slots if kind is RULES[number].slot]

    def then(self, choice: Choice) -> "Draft":
        step, children = len(self.choices) + 1, RULES[choice.rule].children
        opened = tuple(Gap(child, step, branch) for branch, child in enumerate(children))
        return Draft(self.signature, opened + self.gaps[1:], (*self.choices, choice))


def _shares(rule: Rule, slots: tuple[int, ...]) -> Iterator[tuple[tuple[int, ...], ...]]:
    """The ways to share slots among a rule's children. The lowest slot is the earliest noun phrase."""
    if len(rule.children) == 2:
        for size in range(1, len(slots)):
            for first in combinations(slots, size):
                if slots[0] in first or not rule.in_order:
                    yield first, tuple(slot for slot in slots if slot not in first)
    elif rule.children or not slots:
        yield (slots,) if rule.children else ()


@cache
def sketches(wanted: Type, signature: Signature) -> list[Sketch]:
    """Every sketch of a type, for the exhaustive search."""

    @cache
    def written(wanted: Type, slots: tuple[int, ...]) -> list[Sketch]:
        found: list[Sketch] = []
        for number in _ways_by_rule((wanted,), tuple(signature[slot] for slot in slots)):
            rule = RULES[number]
            for own in [slot for slot in slots if signature[slot] is rule.slot] or [NO_SLOT]:
                for share in _shares(rule, tuple(slot for slot in slots if slot != own)):
                    for parts in product(*map(written, rule.children, share)):
                        found.append(sum(parts, (Choice(number, own),)))
        return found

    return written(wanted, tuple(range(len(signature))))
