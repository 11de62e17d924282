"""The program language: typed, immutable trees. `str(program)` is the text form that `program_text` reads back."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from datetime import date
from functools import cache
from typing import Any, Self, get_args, get_type_hints

from nscl_nl.errors import UserError

MAX_NUMBER = 1000
SUPERLATIVES = ("largest", "smallest", "tallest", "shortest", "leftmost", "rightmost", "highest", "lowest", "nearest",
                "farthest")  # fmt: skip
MONTH_NAMES = ("January", "February", "March", "April", "May", "June", "July", "August", "September", "October",
               "November", "December")  # fmt: skip


@dataclass(frozen=True)
class Node:
    def __post_init__(self) -> None:
        for (name, expected), value in zip(self._signature, self.arguments, strict=True):
            where = f"{type(self).__name__}'s {name}"
            if isinstance(value, bool) or not isinstance(value, expected):
                wanted = " or ".join(kind.__name__ for kind in get_args(expected) or [expected])
                raise UserError(f"{where} must be of type {wanted}, not {_text(value)}")
            if isinstance(value, str) and not (value.strip() and value.isprintable()):
                raise UserError(f"{where} must be printable text, not {value!r}")
            if isinstance(value, int) and not 0 <= value <= MAX_NUMBER:
                raise UserError(f"{where} must be from 0 to {MAX_NUMBER}, not {value}")

    @property
    def _signature(self) -> list[tuple[str, Any]]:
        operation: Any = type(self)
        return _signature(operation)

    @property
    def arguments(self) -> tuple[Any, ...]:
        return tuple(getattr(self, name) for name, _ in self._signature)

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, parents first."""
        yield self
        for argument in self.arguments:
            if isinstance(argument, Node):
                yield from argument.walk()

    def with_children(self, change: Callable[[Any], Any]) -> Self:
        children = {name: getattr(self, name) for name, _ in self._signature}
        return replace(self, **{name: change(child) for name, child in children.items() if isinstance(child, Node)})

    def __str__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(_text, self.arguments))})"


@cache
def _signature(operation: Any) -> list[tuple[str, Any]]:
    hints = get_type_hints(operation)
    return [(field.name, hints[field.name]) for field in fields(operation)]


def _text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else str(value)


class Slot(str):
    """Stands for a concept in a program that many questions share, each with a concept of its own there."""


# The types.


class Objects(Node):
    """A set: a probability for each object."""


class Object(Node):
    """One object: a distribution over the objects."""


class Truth(Node):
    """A probability for the photo."""


class Number(Node):
    """A count."""


class Word(Node):
    """A distribution over answer words."""


# Relations. A plain string reads from subject to object: "riding" holds from the rider to the horse.


@dataclass(frozen=True)
class Inverse(Node):
    relation: str


@dataclass(frozen=True)
class Same(Node):
    attribute: str


Relation = str | Inverse | Same
BESIDES = "and"  # holds between any two objects, so it only asks for two different ones


# Sets and objects.


@dataclass(frozen=True)
class Scene(Objects):
    pass


@dataclass(frozen=True)
class Filter(Objects):
    objects: Objects
    concept: str


@dataclass(frozen=True)
class Related(Objects):
    """The `subjects` that stand in `relation` to some other object among `objects`."""

    subjects: Objects
    relation: Relation
    objects: Objects


@dataclass(frozen=True)
class Relate(Objects):
    """Everything that stands in `relation` to `object`."""

    object: Object
    relation: Relation


@dataclass(frozen=True)
class AERelate(Objects):
    object: Object
    attribute: str


@dataclass(frozen=True)
class Intersection(Objects):
    first: Objects
    second: Objects


@dataclass(frozen=True)
class Union(Objects):
    first: Objects
    second: Objects


@dataclass(frozen=True)
class Exclude(Objects):
    objects: Objects
    unwanted: Objects


@dataclass(frozen=True)
class Marked(Objects):
    """The `objects` of a photo of which `truth` holds. If its facts have boxes, only those around such a box."""

    objects: Objects
    truth: Truth


@dataclass(frozen=True)
class FilterMost(Objects):
    objects: Objects
    superlative: str

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.superlative not in SUPERLATIVES and not isinstance(self.superlative, Slot):
            raise UserError(f"FilterMost takes one of {', '.join(SUPERLATIVES)}, not {self.superlative!r}")


@dataclass(frozen=True)
class Unique(Object):
    objects: Objects


# Numbers and words.


@dataclass(frozen=True)
class Count(Number):
    objects: Objects


@dataclass(frozen=True)
class Query(Word):
    object: Object
    attribute: str


@dataclass(frozen=True)
class QueryPhoto(Word):
    """An attribute of the whole photo: its place, its sport, its weather."""

    attribute: str


@dataclass(frozen=True)
class Choose(Word):
    """Which of two concepts fits the object."""

    object: Object
    first: str
    second: str


# Truths.


@dataclass(frozen=True)
class Exist(Truth):
    objects: Objects


@dataclass(frozen=True)
class BelongTo(Truth):
    object: Object
    objects: Objects


@dataclass(frozen=True)
class AEQuery(Truth):
    first: Object
    second: Object
    attribute: str


@dataclass(frozen=True)
class Metaconcept(Truth):
    """A relation between two concepts, whatever the photo: "synonym" holds of "cube" and "block"."""

    name: str
    first: str
    second: str


@dataclass(frozen=True)
class Tally(Truth):
    """The size of a set against a number."""

    objects: Objects
    number: int


class Exactly(Tally):
    pass


class AtLeast(Tally):
    pass


class AtMost(Tally):
    pass


@dataclass(frozen=True)
class Comparison(Truth):
    first: Number
    second: Number


class CGreaterThan(Comparison):
    pass


class CLessThan(Comparison):
    pass


class CEqual(Comparison):
    pass


@dataclass(frozen=True)
class Not(Truth):
    truth: Truth


@dataclass(frozen=True)
class And(Truth):
    first: Truth
    second: Truth


@dataclass(frozen=True)
class Or(Truth):
    first: Truth
    second: Truth


@dataclass(frozen=True)
class Photo(Truth):
    """The whole photo looks like `phrase`."""

    phrase: str


@dataclass(frozen=True)
class Depicts(Truth):
    """`truth`, weighed together with how well the whole photo fits the wording that it came from."""

    phrase: str
    truth: Truth


@dataclass(frozen=True)
class Weighed(Truth):
    """Two readings of one text: `first` is meant `percent` times in a hundred, and `second` the rest."""

    percent: int
    first: Truth
    second: Truth

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.percent < 100:
            raise UserError(f"Weighed takes a percentage from 1 to 99, not {self.percent}")


@dataclass(frozen=True)
class Unknown(Truth):
    """The photo shows `word`, whose meaning we do not know. No photo can be a match for that."""

    word: str


@dataclass(frozen=True)
class Fact(Truth):
    """What a source of evidence can say of a photo. `claim` is in plain words, in a form that `source` reads."""

    source: str
    claim: str


class Shorthand(Truth):
    """A common fact that has an operation of its own."""

    @property
    def fact(self) -> Fact:
        raise NotImplementedError


@dataclass(frozen=True)
class Taken(Shorthand):
    """The capture date lies from `first` to `last`, both included, as YYYY-MM-DD."""

    first: str
    last: str

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            _ = self.days
        except ValueError:
            raise UserError(f"Taken takes two dates as YYYY-MM-DD, not {self.first!r} and {self.last!r}") from None

    @property
    def days(self) -> tuple[date, date]:
        return date.fromisoformat(self.first), date.fromisoformat(self.last)

    @property
    def fact(self) -> Fact:
        return Fact("dates", f"taken from {self.days[0]} to {self.days[1]}")


@dataclass(frozen=True)
class TakenInMonth(Shorthand):
    """The capture date lies in this month (1 to 12) of any year."""

    month: int

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 1 <= self.month <= 12:
            raise UserError(f"TakenInMonth takes a month from 1 to 12, not {self.month}")

    @property
    def fact(self) -> Fact:
        return Fact("dates", f"taken in any {MONTH_NAMES[self.month - 1]}")


Program = Truth | Number | Word

OPERATIONS: dict[str, type[Node]] = {
    operation.__name__: operation
    for operation in (
        *(Inverse, Same, Scene, Filter, Related, Relate, AERelate, Intersection, Union, Exclude, FilterMost, Unique),
        *(Count, Query, QueryPhoto, Choose, Exist, BelongTo, AEQuery, Exactly, AtLeast, AtMost),
        *(CGreaterThan, CLessThan, CEqual, Not, And, Or, Photo, Depicts, Weighed, Unknown),
        *(Fact, Marked, Taken, TakenInMonth, Metaconcept),
    )
}


def facts_in(program: Node) -> list[Fact]:
    nodes = (node.fact if isinstance(node, Shorthand) else node for node in program.walk())
    return [node for node in nodes if isinstance(node, Fact)]


def every(noun: str) -> Filter:
    return Filter(Scene(), noun)


def head_noun(node: Node) -> str | None:
    """The noun that a set or an object is built on: "cup" for the red cups on a table."""
    match node:
        case Filter(Scene(), noun):
            return noun
        case Filter(inner) | Related(inner) | Exclude(inner) | FilterMost(inner) | Marked(inner) | Unique(inner):
            return head_noun(inner)
        case Intersection(first, second):
            return head_noun(first) or head_noun(second)
    return None
