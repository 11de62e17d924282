"""When a photo was taken."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

import numpy as np

from nscl_nl.errors import UserError
from nscl_nl.evidence.source import PixelSource, Vocabulary
from nscl_nl.parsers.language.program import MONTH_NAMES
from nscl_nl.parsers.parser import FactRule
from nscl_nl.perception.settings import Perception

if TYPE_CHECKING:
    from nscl_nl.media.photo import Photo
    from nscl_nl.perception.models import Models


def pack(taken: datetime | None) -> bytes:
    return taken.isoformat(timespec="seconds").encode() if taken else b""


def _holds(claim: str, days: np.ndarray) -> np.ndarray:
    if span := re.fullmatch(r"taken from (\S+) to (\S+)", claim):
        with suppress(ValueError):
            first, last = (np.datetime64(date.fromisoformat(end)) for end in span.groups())
            return (days >= first) & (days <= last)
    elif (month := claim.removeprefix("taken in any ")) in MONTH_NAMES:
        months_since_1970 = days.astype("datetime64[M]").astype(int)
        return (months_since_1970 % 12 == MONTH_NAMES.index(month)) & ~np.isnat(days)
    raise UserError(f'Cannot read {claim!r}; write it as "taken from 2019-01-01 to 2019-06-30" or "taken in any May"')


class Dates(PixelSource[datetime | None]):
    name = "dates"
    description = "capture dates"
    blank_note = "Some of the library's photos have no capture date, and so lie in no date range."

    def version(self, perception: Perception) -> str:
        return "1"

    def extract(self, photo: "Photo", layers: Mapping[str, Any], models: "Models") -> bytes:
        return pack(photo.taken)

    def unpack(self, packed: bytes) -> datetime | None:
        return datetime.fromisoformat(packed.decode()) if packed else None

    def rules(self, vocabulary: Vocabulary) -> tuple[FactRule, ...]:
        from nscl_nl.parsers.english.dates import split_dates

        return (split_dates,)

    def fact(self, claim: str, values: Sequence[datetime | None]) -> np.ndarray:
        return self.fact_from_column(claim, self.column(values))

    def column(self, values: Iterable[datetime | None]) -> np.ndarray:
        return np.array([taken and taken.date() for taken in values], "datetime64[D]")

    def fact_from_column(self, claim: str, column: np.ndarray) -> np.ndarray:
        return np.where(_holds(claim, column), np.float32(0), np.float32(-np.inf))
