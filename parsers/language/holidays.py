"""Days that people call by name."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

Span = tuple[date, date]  # the first day and the last

THURSDAY = 3


@dataclass(frozen=True)
class Holiday:
    name: str
    wordings: str  # a pattern
    days_in: Callable[[int], Span]  # of a year
    look: str = ""  # what photos of it look like, on whatever day they were taken


def _fixed(month: int, day: int, length: int = 1) -> Callable[[int], Span]:
    return lambda year: (date(year, month, day), date(year, month, day) + timedelta(days=length - 1))


def _easter(year: int) -> Span:
    """From Good Friday to Easter Monday, by the Western calendar."""
    from dateutil.easter import easter

    return easter(year) - timedelta(days=2), easter(year) + timedelta(days=1)


def _thanksgiving(year: int) -> Span:
    """The fourth Thursday of November, as in the United States."""
    earliest = date(year, 11, 22)
    return (earliest + timedelta(days=(THURSDAY - earliest.weekday()) % 7),) * 2


def _turn_of_year(year: int) -> Span:
    return date(year - 1, 12, 31), date(year, 1, 1)


# A longer wording comes before any that it begins with.
HOLIDAYS = (
    Holiday("Christmas Eve", "(?:christmas|xmas) eve", _fixed(12, 24)),
    Holiday("Christmas Day", "(?:christmas|xmas) (?:day|morning)", _fixed(12, 25)),
    Holiday("Christmas", "(?:christmas|xmas)(?: ?time)?", _fixed(12, 24, 3), look="christmas"),
    Holiday("Boxing Day", "boxing day", _fixed(12, 26)),
    Holiday("New Year's Eve", "new ?year'?s? eve|nye|hogmanay", _fixed(12, 31)),
    Holiday("New Year's Day", "new ?year'?s? day", _fixed(1, 1)),
    Holiday("New Year", "(?<!chinese )(?<!lunar )new year'?s?", _turn_of_year),
    Holiday("Valentine's Day", "(?:st\\.? )?valentine'?s(?: day)?", _fixed(2, 14)),
    Holiday("St Patrick's Day", "(?:st\\.?|saint) (?:patrick|paddy)'?s day", _fixed(3, 17)),
    Holiday("Easter", "easter(?: sunday| weekend)?", _easter, look="easter"),
    Holiday("Independence Day", "independence day", _fixed(7, 4)),
    Holiday("Halloween", "hallowe'?en", _fixed(10, 31), look="halloween"),
    Holiday("Thanksgiving", "thanksgiving(?: day)?", _thanksgiving),
)
