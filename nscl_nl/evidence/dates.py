"""When a photo was taken."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any

import numpy as np

from nscl_nl.errors import UserError
from nscl_nl.evidence.file_metadata import WRITTEN, Embedded, Sidecars
from nscl_nl.evidence.names import Names
from nscl_nl.evidence.source import DerivedSource, Vocabulary, certainly
from nscl_nl.media.timestamps import time_in_name
from nscl_nl.parsers.language.holidays import HOLIDAYS
from nscl_nl.parsers.language.program import MONTH_NAMES, TakenInMonth
from nscl_nl.parsers.parser import FactRule, Sense, SenseKind
from nscl_nl.perception.settings import Perception

TIME_ZONES = timedelta(hours=26)  # from the first to the last; Takeout's time is in UTC, and a camera's is local
_DAY = rf"(\d\d?) ({'|'.join(MONTH_NAMES)})"


def pack(taken: datetime | None) -> bytes:
    return taken.isoformat(timespec="seconds").encode() if taken else b""


def _in_order_of_trust(layers: Mapping[str, Any]) -> Iterator[datetime | None]:
    def first(texts: Iterable[str]) -> datetime | None:
        return next((datetime.fromisoformat(text) for text in texts if text), None)

    embedded, beside, paths = layers[Embedded.name], layers[Sidecars.name], layers[Names.name]
    yield first(each.xmp.taken for each in beside)
    shot, takeout = first([embedded.taken]), first(each.takeout.taken for each in beside)
    is_corrected = shot and takeout and abs(shot - takeout) > TIME_ZONES  # the owner changed it in Google Photos
    yield takeout if is_corrected else shot or takeout
    digitised = first([embedded.digitised, *(each.xmp.digitised for each in beside)])
    named = next(filter(None, (time_in_name(path.stem) for path in paths)), None)
    is_same_shot = (
        named and digitised and abs(named - digitised) <= TIME_ZONES
    )  # a name may be in UTC, or lack the hour
    yield digitised if is_same_shot else named or digitised
    yield from (time_in_name(str(path.parent)) for path in paths)


def _in_calendar(days: np.ndarray) -> np.ndarray:
    """Each day as 100 times its month plus its day, so that 4 July is 704. No date gives 0."""
    months = days.astype("datetime64[M]")
    numbers = (months.astype(int) % 12 + 1) * 100 + (days - months).astype(int) + 1
    return np.where(np.isnat(days), 0, numbers)


def _holds(claim: str, days: np.ndarray) -> np.ndarray:
    if yearly := re.fullmatch(rf"taken (?:on|from) any {_DAY}(?: to {_DAY})?", claim):
        ends = [(MONTH_NAMES.index(yearly[k + 1]) + 1) * 100 + int(yearly[k]) for k in (1, 3) if yearly[k]]
        numbers = _in_calendar(days)
        after, before = numbers >= ends[0], (numbers <= ends[-1]) & (numbers > 0)
        return after & before if ends[0] <= ends[-1] else after | before
    if span := re.fullmatch(r"taken from (\S+) to (\S+)", claim):
        with suppress(ValueError):
            first, last = (np.datetime64(date.fromisoformat(end)) for end in span.groups())
            return (days >= first) & (days <= last)
    if (month := claim.removeprefix("taken in any ")) in MONTH_NAMES:
        return _in_calendar(days) // 100 == MONTH_NAMES.index(month) + 1
    for holiday in HOLIDAYS:
        if claim == f"taken at any {holiday.name}":
            years = np.unique(days[~np.isnat(days)].astype("datetime64[Y]")).astype(int) + 1970
            spans = [holiday.days_in(year + later) for year in years.tolist() for later in (0, 1)]
            held = [start + timedelta(k) for start, end in spans for k in range((end - start).days + 1)]
            return np.isin(days, np.array(held, "datetime64[D]"))
    examples = '"taken from 2019-01-01 to 2019-06-30", "taken in any May" or "taken on any 4 July"'
    raise UserError(f"Cannot read {claim!r}; write it as {examples}")


class Dates(DerivedSource[datetime | None]):
    name = "dates"
    description = "capture dates"
    needs = (*WRITTEN, Names.name)
    blank_note = "Some of the library's photos have no capture date, and so lie in no date range."

    def version(self, perception: Perception) -> str:
        return "2"

    def derive(self, layers: Mapping[str, Any]) -> bytes:
        return pack(next(filter(None, _in_order_of_trust(layers)), None))

    def unpack(self, packed: bytes) -> datetime | None:
        return datetime.fromisoformat(packed.decode()) if packed else None

    def rules(self, vocabulary: Vocabulary) -> tuple[FactRule, ...]:
        from nscl_nl.parsers.english.dates import split_dates

        return (split_dates,)

    def senses(self, phrase: str, vocabulary: Vocabulary) -> Iterator[Sense]:
        if phrase.title() in MONTH_NAMES:
            yield Sense(TakenInMonth(MONTH_NAMES.index(phrase.title()) + 1), SenseKind.TIME)

    def fact(self, claim: str, values: Sequence[datetime | None]) -> np.ndarray:
        return self.fact_from_column(claim, self.column(values))

    def column(self, values: Iterable[datetime | None]) -> np.ndarray:
        return np.array([taken and taken.date() for taken in values], "datetime64[D]")

    def fact_from_column(self, claim: str, column: np.ndarray) -> np.ndarray:
        return certainly(_holds(claim, column))
