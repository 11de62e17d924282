"""Dates in a query ("in 2019", "last summer") become filters on the capture date."""

import calendar
import re
from collections.abc import Callable
from datetime import date, timedelta
from functools import reduce

from nscl_nl.errors import UserError
from nscl_nl.parsers.language.program import Not, Or, Taken, TakenInMonth, Truth
from nscl_nl.parsers.tables import word_list

Span = tuple[date, date]
SpanRule = Callable[[re.Match[str], date], Span]

MONTHS = ("january", "february", "march", "april", "may", "june", "july", "august", "september", "october",
          "november", "december")  # fmt: skip
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}  # first months, northern hemisphere
MONTH = "|".join([*MONTHS, "sept", *(month[:3] for month in MONTHS)])
SEASON = "|".join(SEASONS)
YEAR = r"(?:19|20)\d\d"
NUMBER = "|".join([r"\d{1,3}", "an?", *word_list("number")])
UNIT = "day|week|month|year"
DAY = timedelta(days=1)
DAYS_IN = {"day": 1, "week": 7, "month": 30.44, "year": 365.25}  # on average


def _month(name: str) -> int:
    return [month[:3] for month in MONTHS].index(name[:3]) + 1


def _months(year: int, month: int, length: int = 1) -> Span:
    """`length` months from `month`, which may lie outside 1..12."""
    (first_year, first), (last_year, last) = (divmod(year * 12 + month - 1 + k, 12) for k in (0, length - 1))
    return date(first_year, first + 1, 1), date(last_year, last + 1, calendar.monthrange(last_year, last + 1)[1])


def _day(year: str, month: int, day: str) -> Span:
    return (date(int(year), month, int(day)),) * 2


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
    return int(text) if text and text.isdigit() else word_list("number").get(text or "", 1)


def _recent(found: re.Match[str], today: date) -> Span:
    days = DAYS_IN[found[2]] * _number(found[1])
    return today - round(days) * DAY, today


def _last_or_this(found: re.Match[str], today: date) -> Span:
    month, length = (SEASONS[found[2]], 3) if found[2] in SEASONS else (_month(found[2]), 1)
    spans = [_months(today.year - back, month, length) for back in range(3)]
    if found[1] == "last":
        return next(span for span in spans if span[1] < today)
    return next(span for span in spans if span[0] <= today)


def _slashed(found: re.Match[str], _: date) -> Span:
    first, second = int(found[1]), int(found[2])
    if first != second and max(first, second) <= 12:
        raise UserError(f"{found[0]} could be day/month or month/day; write it as YYYY-MM-DD or name the month")
    return _day(found[3], min(first, second), str(max(first, second)))


FORMS: tuple[tuple[str, SpanRule], ...] = (
    (rf"({YEAR})[-/.](\d\d?)[-/.](\d\d?)", lambda m, _: _day(m[1], int(m[2]), m[3])),
    (rf"(\d\d?)[-/.](\d\d?)[-/.]({YEAR})", _slashed),
    (rf"({YEAR})-(0\d|1[0-2])", lambda m, _: (_day(m[1], int(m[2]), "1")[0], _months(int(m[1]), int(m[2]))[1])),
    (rf"(\d\d?)(?:st|nd|rd|th)? (?:of )?({MONTH}),? ({YEAR})", lambda m, _: _day(m[3], _month(m[2]), m[1])),
    (rf"({MONTH}) (\d\d?)(?:st|nd|rd|th)?,? ({YEAR})", lambda m, _: _day(m[3], _month(m[1]), m[2])),
    (rf"({MONTH}),? (?:of )?({YEAR})", lambda m, _: _months(int(m[2]), _month(m[1]))),
    (rf"({SEASON}) (?:of )?({YEAR})", lambda m, _: _months(int(m[2]), SEASONS[m[1]], 3)),
    (rf"({MONTH}) (last|this) year", lambda m, now: _months(now.year - (m[2] == "last"), _month(m[1]))),
    (rf"({YEAR})'?s", lambda m, _: _months(int(m[1]), 1, 120)),
    (rf"({YEAR})", lambda m, _: _months(int(m[1]), 1, 12)),
    (r"(today)|yesterday", lambda m, now: _units_ago(not m[1], "day", now)),
    (rf"(last|this) (weekend|{UNIT})", lambda m, now: _units_ago(m[1] == "last", m[2], now)),
    (rf"(?:last|past) (?:({NUMBER}) )?({UNIT})s?", _recent),
    (rf"({NUMBER}) ({UNIT})s? ago", lambda m, now: _units_ago(_number(m[1]), m[2], now)),
    (rf"(last|this) ({SEASON}|{MONTH})", _last_or_this),
)
WHEN = "(?:the )?(?:" + "|".join(re.sub(r"\((?!\?)", "(?:", form) for form, _ in FORMS) + ")"
NEGATION = r"(?:(?:but|and) )?(?P<negated>(?:not|except|excluding) )?(?:(?:taken|shot) )?"
PHRASE = re.compile(
    rf"\b{NEGATION}(?:(?:between|from) (?P<start>{WHEN}) (?:and|to|until) (?P<end>{WHEN})"
    rf"|(?P<years>{YEAR} ?(?:-|to) ?{YEAR})"
    rf"|(?:(?P<side>before|after|since|until) |(?:in|on|from|during|of) )?"
    rf"(?P<when>{WHEN}(?:(?:,| or| and) (?:in )?{WHEN})*)"
    rf"|(?:in|from|during) (?P<month>{'|'.join(MONTHS)}))\b"
)


def _span(text: str, today: date) -> Span:
    text = text.removeprefix("the ")
    try:
        return next(read(found, today) for form, read in FORMS if (found := re.fullmatch(form, text)))
    except (ValueError, OverflowError):
        raise UserError(f"There is no such date as {text!r}") from None


def _filter(found: re.Match[str], today: date) -> Truth:
    if found["month"]:
        return TakenInMonth(_month(found["month"]))
    if found["when"]:
        spans = [_span(when[0], today) for when in re.finditer(rf"{WHEN}\b", found["when"])]
    else:
        ends = [_span(end, today) for end in re.findall(YEAR, found["years"] or "") or (found["start"], found["end"])]
        spans = [(min(ends)[0], max(ends)[1])]
    first, last = spans[0]
    sides = {"before": (date.min, first - DAY), "after": (last + DAY, date.max), "since": (first, date.max)}
    spans[0] = {**sides, "until": (date.min, last)}.get(found["side"], spans[0])
    filters: list[Truth] = [Taken(start.isoformat(), end.isoformat()) for start, end in spans]
    return reduce(Or, filters)


def split_dates(text: str, today: date) -> tuple[str, list[Truth]]:
    """The text without its dates, and a filter for each. Quoted text is left alone."""
    filters: list[Truth] = []

    def take(found: re.Match[str]) -> str:
        if text.count('"', 0, found.start()) % 2:
            return found[0]
        filters.append(Not(_filter(found, today)) if found["negated"] else _filter(found, today))
        return " "

    return " ".join(PHRASE.sub(take, text).split()), filters
