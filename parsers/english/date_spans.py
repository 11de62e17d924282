"""The words for one stretch of time ("3 June 2020", "last summer", "the 90s"), to its first and last day."""

import calendar
import re
from collections.abc import Callable
from datetime import date, timedelta

from nscl_nl.errors import UserError
from nscl_nl.parsers.language.holidays import HOLIDAYS, Holiday, Span
from nscl_nl.parsers.language.program import MONTH_NAMES
from nscl_nl.parsers.tables import word_list

SpanRule = Callable[[re.Match[str], date], Span]

MONTHS = tuple(name.lower() for name in MONTH_NAMES)
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}  # first months, northern hemisphere
THIRDS = {"early": 1, "mid": 5, "late": 9}  # the first month of each third of a year
_FIRST_NINE = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_NEXT_ELEVEN = ("tenth", "eleventh", "twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth", "seventeenth",
                "eighteenth", "nineteenth", "twentieth")  # fmt: skip
ORDINALS = (*_FIRST_NINE, *_NEXT_ELEVEN, *(f"twenty {each}" for each in _FIRST_NINE), "thirtieth", "thirty first")

MONTH = "|".join([*MONTHS, "sept", *(month[:3] for month in MONTHS)])
SEASON = "|".join(SEASONS)
HOLIDAY = "|".join(holiday.wordings for holiday in HOLIDAYS)
DECADE = "|".join(f"{tens[:-1]}ies" for tens in word_list("tens"))
DAY_NUMBER = "|".join([r"\d\d?(?:st|nd|rd|th)?", *(each.replace(" ", "[ -]") for each in ORDINALS)])
YEAR = r"(?:18[4-9]\d|(?:19|20)\d\d)"
NUMBER = "|".join([r"\d{1,3}", "an?", "(?:a )?few", "(?:a )?couple(?: of)?", *word_list("number")])
UNIT = "day|week|month|year"
DAY = timedelta(days=1)
DAYS_IN = {"day": 1, "week": 7, "month": 30.44, "year": 365.25}  # on average
RECENT_DAYS = 90
A_FEW = 3
LEAP_CYCLE = 8  # years; no 29 February is further back than this


def _month(name: str) -> int:
    return [month[:3] for month in MONTHS].index(name[:3]) + 1


def _months(year: int, month: int, length: int = 1) -> Span:
    """`length` months from `month`, which may lie outside 1..12."""
    (first_year, first), (last_year, last) = (divmod(year * 12 + month - 1 + k, 12) for k in (0, length - 1))
    return date(first_year, first + 1, 1), date(last_year, last + 1, calendar.monthrange(last_year, last + 1)[1])


def _day(year: str, month: int, day: str) -> Span:
    number = int(day.rstrip("stndrh")) if day[0].isdigit() else ORDINALS.index(day.replace("-", " ")) + 1
    return (date(int(year), month, number),) * 2


def _units_ago(number: int, unit: str, today: date) -> Span:
    if unit == "year":
        return _months(today.year - number, 1, 12)
    if unit == "month":
        return _months(today.year, today.month - number)
    if unit == "day":
        return (today - number * DAY,) * 2
    monday = today - (7 * number + today.weekday()) * DAY
    return (monday + 5 * DAY if unit == "weekend" else monday), monday + 6 * DAY


def _number(text: str | None) -> int:
    if text and re.search("few|couple", text):
        return A_FEW if "few" in text else 2
    return int(text) if text and text.isdigit() else word_list("number").get(text or "", 1)


def _past(found: re.Match[str], today: date) -> Span:
    days = DAYS_IN[found[2]] * _number(found[1])
    return today - round(days) * DAY, today


def _decade(tens: int, today: date) -> Span:
    """The latest decade of that name that has begun."""
    return _months(today.year - (today.year - tens) % 100, 1, 120)


def _slashed(found: re.Match[str], _: date) -> Span:
    first, second = int(found[1]), int(found[2])
    if first != second and max(first, second) <= 12:
        raise UserError(f"{found[0]} could be day/month or month/day; write it as YYYY-MM-DD or name the month")
    return _day(found[3], min(first, second), str(max(first, second)))


def holiday_in(text: str) -> Holiday | None:
    return next((holiday for holiday in HOLIDAYS if re.search(rf"\b(?:{holiday.wordings})(?!\w)", text)), None)


def _holiday(found: re.Match[str], _: date) -> Span:
    holiday = holiday_in(found[1])
    assert holiday
    return holiday.days_in(int(found[2]))


def latest(yearly: str, today: date, is_over: bool = False) -> Span:
    """The last time that a month, a season, a day or a holiday began, or with `is_over` ended."""
    for year in range(today.year + 1, today.year - LEAP_CYCLE - 1, -1):
        if (yearly_span := _span(f"{yearly} {year}", today)) is None:
            continue
        first, last = yearly_span
        if last < today if is_over else first <= today:
            return first, last
    raise UserError(f"There is no such date as {yearly!r}")


def _in_relative_year(found: re.Match[str], today: date) -> Span:
    return span(f"{found[1]} {today.year - (found[2] == 'last')}", today)


def _last_weekday(found: re.Match[str], today: date) -> Span:
    back = (today.weekday() - WEEKDAYS.index(found[1]) - 1) % 7 + 1
    return _units_ago(back, "day", today)


WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# What comes round every year: "25 december", "july the 4th", "christmas".
YEARLY_DAY = rf"(?:{DAY_NUMBER}) (?:of )?(?:{MONTH})|(?:{MONTH})\.? (?:the )?(?:{DAY_NUMBER})"
YEARLY = rf"{YEARLY_DAY}|{HOLIDAY}|{MONTH}"
OF_YEAR = rf",? (?:of |in )?({YEAR})"

FORMS: tuple[tuple[str, SpanRule], ...] = (
    (rf"({YEAR})[-/.:](\d\d?)[-/.:](\d\d?)", lambda m, _: _day(m[1], int(m[2]), m[3])),
    (rf"(\d\d?)[-/.](\d\d?)[-/.]({YEAR})", _slashed),
    (rf"({YEAR})[-/](0\d|1[0-2])", lambda m, _: (_day(m[1], int(m[2]), "1")[0], _months(int(m[1]), int(m[2]))[1])),
    (rf"(0?[1-9]|1[0-2])/({YEAR})", lambda m, _: _months(int(m[2]), int(m[1]))),
    (rf"({DAY_NUMBER}) (?:of )?({MONTH}){OF_YEAR}", lambda m, _: _day(m[3], _month(m[2]), m[1])),
    (rf"({MONTH})\.? (?:the )?({DAY_NUMBER}){OF_YEAR}", lambda m, _: _day(m[3], _month(m[1]), m[2])),
    (rf"({HOLIDAY}){OF_YEAR}", _holiday),
    (rf"({MONTH})\.?{OF_YEAR}", lambda m, _: _months(int(m[2]), _month(m[1]))),
    (rf"({YEAR}) ({'|'.join(MONTHS)})", lambda m, _: _months(int(m[1]), _month(m[2]))),
    (rf"({SEASON}){OF_YEAR}", lambda m, _: _months(int(m[2]), SEASONS[m[1]], 3)),
    (rf"({'|'.join(THIRDS)})[ -]({YEAR})", lambda m, _: _months(int(m[2]), THIRDS[m[1]], 4)),
    (rf"({YEARLY}|{SEASON}) (?:of )?(last|this) year", _in_relative_year),
    (rf"({YEAR})'?s", lambda m, _: _months(int(m[1]), 1, 120)),
    (r"(?<!his )(?<!her )(?<!their )'?(\d0)'?s", lambda m, now: _decade(int(m[1]), now)),
    (rf"(?<!his )(?<!her )(?<!their )({DECADE})", lambda m, now: _decade(20 + 10 * DECADE.split("|").index(m[1]), now)),
    (rf"(?:year )?({YEAR})", lambda m, _: _months(int(m[1]), 1, 12)),
    (r"(today|this morning|tonight)|yesterday|last night", lambda m, now: _units_ago(not m[1], "day", now)),
    (r"(?:most )?recent(?:ly)?|lately|latest|newest", lambda _, now: (now - RECENT_DAYS * DAY, now)),
    (rf"(last|this) (weekend|{UNIT})", lambda m, now: _units_ago(m[1] == "last", m[2], now)),
    (rf"last ({'|'.join(WEEKDAYS)})", _last_weekday),
    (rf"(?:last|past) (?:({NUMBER}) )?({UNIT})s?", _past),
    (rf"({NUMBER}) ({UNIT})s? ago", lambda m, now: _units_ago(_number(m[1]), m[2], now)),
    (rf"(last|this) ({SEASON}|{HOLIDAY}|{MONTH})", lambda m, now: latest(m[2], now, is_over=m[1] == "last")),
)
DATED = "|".join(re.sub(r"\((?!\?)", "(?:", form) for form, _ in FORMS)


def _span(text: str, today: date) -> Span | None:
    try:
        return next(read(found, today) for form, read in FORMS if (found := re.fullmatch(form, text)))
    except (ValueError, OverflowError, StopIteration):
        return None


def span(text: str, today: date) -> Span:
    """Of words that fit `DATED`."""
    if found := _span(text, today):
        return found
    raise UserError(f"There is no such date as {text!r}")
