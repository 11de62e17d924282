"""What a library has learned of one word, in the form in which it is stored.

A meaning holds only embeddings, boxes and a class name, so it stays the same under any concept file.
"""

import json
from dataclasses import asdict, dataclass, field
from functools import lru_cache

from nscl_nl.errors import UserError

Vector = list[float]


@dataclass(frozen=True)
class Pin:
    """A user's answer for one photo, which overrules whatever was learned."""

    example: int  # The number of its example. A later answer has a higher one.
    key: str  # The hash of the photo's content, in hexadecimal.
    is_positive: bool
    box: Vector | None  # In fractions. Without one, the answer is about the whole photo.


@dataclass(frozen=True, kw_only=True)
class Meaning:
    kind_of: str | None = None  # The detector's class that the word narrows.
    pins: list[Pin] = field(default_factory=list)

    def to_bytes(self) -> bytes:
        return json.dumps({"form": type(self).__name__, **asdict(self)}).encode()


@dataclass(frozen=True, kw_only=True)
class Direction(Meaning):
    """A region's logit is `region . region_vector + photo . photo_vector + bias`, in SigLIP 2's embeddings."""

    region_vector: Vector
    photo_vector: Vector
    bias: float

    def __str__(self) -> str:
        return f"a kind of {self.kind_of}" if self.kind_of else "a look of a photo or a part of one"


@dataclass(frozen=True, kw_only=True)
class Person(Meaning):
    """The embeddings of faces that are this person's, and of faces that are not."""

    kind_of: str | None = "person"
    faces: list[Vector]
    other_faces: list[Vector]

    def __str__(self) -> str:
        return "a person, known by their face"


@dataclass(frozen=True, kw_only=True)
class Correction(Meaning):
    """An ordinary word keeps its meaning, but for regions very like those that a user said it does or does not fit."""

    right: list[Vector]
    wrong: list[Vector]

    def __str__(self) -> str:
        return "an ordinary word, corrected"


_FORMS = {form.__name__: form for form in (Direction, Person, Correction)}


@lru_cache(maxsize=256)
def _parsed(packed: bytes) -> Meaning | None:
    try:
        fields = json.loads(packed)
        form = _FORMS[fields.pop("form", Direction.__name__)]  # Format 1 had only directions.
        return form(**fields | {"pins": [Pin(**pin) for pin in fields.get("pins", ())]})
    except (ValueError, TypeError, KeyError, AttributeError):
        return None


def meaning_or_none(packed: bytes | None) -> Meaning | None:
    """None for one that is missing or damaged."""
    return _parsed(packed) if packed else None


def meaning_of(word: str, packed: bytes) -> Meaning:
    if meaning := meaning_or_none(packed):
        return meaning
    raise UserError(f"The taught word {word!r} is damaged; teach it again")
