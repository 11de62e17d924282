"""Dates in a search ("in 2019", "prior to last summer", "july 4th") become facts about the capture date."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from functools import partial

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english import date_spans
from nscl_nl.parsers.english.date_spans import (
    DATED,
    DAY,
    DAY_NUMBER,
    DECADE,
    HOLIDAY,
    MONTH,
    MONTHS,
    NUMBER,
    UNIT,
    YEAR,
    YEARLY,
    holiday_in,
    latest,
)
from nscl_nl.parsers.english.fact_phrases import FactPhrase, phrases_matching, take_facts
from nscl_nl.parsers.english.typed import is_plain_noun
from nscl_nl.parsers.english.words import is_function_word
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.holidays import Span
from nscl_nl.parsers.tables import word_list

WHEN = rf"(?:the )?(?:{DATED}|{YEARLY})"
TAKEN = r"(?:(?:taken|shot|made|dated) )?"
BEFORE = r"before |prior to |(?:older|earlier) than |pre[ -]"
AFTER = r"after |(?:newer|later|more recent|younger) than |post[ -]"
UNTIL = r"(?:up )?(?:until|till|til) |up to (?:and including )?|through |on or before "
SINCE = r"(?:ever )?since |(?:starting|beginning) (?:from |in )?|as of |on or after "
ONWARDS = r" onwards?| forwards?| on(?=$|,)| (?:and|or) (?:later|newer|after(?=$|,))| (?:to|until|till) (?:now|date)|\+"
BACKWARDS = r" (?:and|or) (?:earlier|older|before(?=$|,))"
LEAP_YEAR = 2000  # in which every day of the calendar exists
LOOK_LINGERS = 11  # days after a holiday in which a photo that looks like it is still of it, as up to Twelfth Night


def _span(when: str, today: date) -> Span:
    """With no year, it is the latest such time: "before May"."""
    when = when.removeprefix("the ")
    return latest(when, today) if _is_yearly(when) else date_spans.span(when, today)


def _is_yearly(when: str) -> bool:
    return bool(re.fullmatch(YEARLY, when.removeprefix("the ")))


def _taken(first: date, last: date) -> p.Truth:
    return p.Taken(first.isoformat(), last.isoformat())


def on_any(first: date, last: date) -> p.Fact:
    """These days of the calendar, in whatever year."""
    start, end = (f"{day.day} {p.MONTH_NAMES[day.month - 1]}" for day in (first, last))
    return p.Fact("dates", f"taken on any {start}" if start == end else f"taken from any {start} to {end}")


def _during(when: str, today: date) -> p.Truth:
    """A holiday is also in the photos that look like it."""
    holiday, (first, last) = holiday_in(when), _span(when, today)
    if not _is_yearly(when):
        if not (holiday and holiday.look):
            return _taken(first, last)
        ended, ends = (holiday.days_in(year)[1] + LOOK_LINGERS * DAY for year in (last.year - 1, last.year))
        season = _taken(max(ended + DAY, date(last.year, 1, 1)), max(ends, date(last.year, 12, 31)))
        return p.Or(_taken(first, last), p.And(p.Photo(holiday.look), season))
    if holiday:
        on_the_day = p.Fact("dates", f"taken at any {holiday.name}")
        return p.Or(on_the_day, p.Photo(holiday.look)) if holiday.look else on_the_day
    return on_any(first, last) if first == last else p.TakenInMonth(first.month)


def _next_word(found: re.Match[str]) -> str:
    following = re.match(r" ([^\W\d_]+)", found.string[found.end() :])
    return following[1] if following else ""


def _describes_a_thing(found: re.Match[str]) -> bool:
    """As in "a 1967 mustang", "80s clothes" and "a christmas tree", but not "my 2019 photos" or "2019 dogs"."""
    when, following = found["when"].removeprefix("the "), _next_word(found)
    if not following or following in word_list("photo") or is_function_word(following):
        return False
    if holiday_in(when):
        return _is_yearly(when) and not (found["link"] and lexicon.is_participle(following))
    if found["link"] or not re.fullmatch(r"'?\d+'?s?|\w+ies", when):
        return False
    if re.search(r"\ban? (?:\w+ )?$", found.string[: found.start()]):
        return True
    is_vehicle = lexicon.noun_entry(following).kind == "vehicle" and lexicon.singular(following) == following
    is_definite = (
        bool(re.search(r"\b(?:the|my|our|his|her) $", found.string[: found.start("when")])) or when != found[0]
    )
    is_made = is_plain_noun(following) and lexicon.noun_entry(following).kind != "place"
    return is_vehicle or (is_made and (is_definite or not when.isdigit()))


def _plain(found: re.Match[str], today: date) -> p.Truth | None:
    """A month alone may be a name or a verb, so it is left to be one of that word's senses."""
    when, before = found["when"], found.string[: found.start()]
    if re.fullmatch(rf"(?:the )?(?:{MONTH})", when):
        is_listed = re.search(rf"\b(?:in|from|during) (?:(?:{MONTH})(?:,| or| and) )+$", before)
        is_a_month = found["link"] in ("in", "from", "during") or is_listed
        return _during(when, today) if is_a_month and not when.startswith("the ") else None
    if _describes_a_thing(found):
        return None
    if _is_yearly(when) and when[-1].isdigit() and not found["link"] and is_plain_noun(_next_word(found)):
        return None  # "may 2 dogs"
    return _during(when, today)


def _between(found: re.Match[str], today: date) -> p.Truth | None:
    """The first end takes what it lacks from the second: "from March to May 2020", "3 to 5 June 2020"."""
    start, end = found["start"].removeprefix("the "), found["end"].removeprefix("the ")
    if re.fullmatch(DAY_NUMBER, start):
        if not (month := re.search(MONTH, end)):
            return None
        start = f"{start} {month[0]}"
    if _is_yearly(start) and _is_yearly(end):
        first, last = (date_spans.span(f"{each} {LEAP_YEAR}", today) for each in (start, end))
        return on_any(first[0], last[1])
    last = _span(end, today)
    first = latest(start, last[1]) if _is_yearly(start) else _span(start, today)
    return _taken(min(first, last)[0], max(first, last)[1])


def _one_sided(found: re.Match[str], today: date) -> p.Truth | None:
    if _is_yearly(found["when"]) and holiday_in(found["when"]) and is_plain_noun(_next_word(found)):
        return None  # "before the christmas tree"
    first, last = _span(found["when"], today)
    sides = found.groupdict()
    if sides.get("before"):
        return _taken(date.min, first - DAY)
    if sides.get("after"):
        return _taken(last + DAY, date.max)
    return _taken(date.min, last) if sides.get("until") else _taken(first, date.max)


def _by_age(found: re.Match[str], today: date) -> p.Truth:
    limit = date_spans.span(f"past {found['age']}", today)[0]
    return _taken(date.min, limit - DAY) if found["older"] else _taken(limit, date.max)


def _same_day(found: re.Match[str], today: date) -> p.Truth:
    if not found["ago"]:
        return on_any(today, today)
    year = date_spans.span(found["ago"], today)[0].year
    return _during(f"{today.day} {MONTHS[today.month - 1]} {year}", today)


YEARS_AGO = rf"(?P<ago>last year|(?:{NUMBER}) years? ago)"
AGE = rf"(?P<age>(?:{NUMBER}) (?:{UNIT})s?)"
SIDE = rf"(?P<before>{BEFORE})|(?P<after>{AFTER})|(?P<until>{UNTIL})|{SINCE}"
UP_TO = " (?:to|until|till|through|thru|-) "
# A pattern with `WHEN` in it takes long to compile, so each is tried only if the text has the cue beside it.
RULES = (
    ("this day", rf"(?:on |from )?this day(?: {YEARS_AGO}| in (?:history|(?:past|previous|other) years))?", _same_day),
    ("today", rf"{YEARS_AGO} today", _same_day),
    # "older than 5 years", "more than a year ago"
    ("than", rf"(?:from )?(?:(?P<older>older)|newer) than {AGE}(?! old| ago)", _by_age),
    ("ago", rf"(?:from )?(?:(?P<older>more than|over|at least)|less than|under) {AGE} ago", _by_age),
    # "from 2019 onwards", "2019 or earlier"
    (
        f"{ONWARDS}|{BACKWARDS}",
        rf"(?:(?:from|in|since) )?(?P<when>{WHEN})(?:{ONWARDS}|(?P<until>{BACKWARDS}))",
        _one_sided,
    ),
    ("between", rf"between (?P<start>{WHEN}|{DAY_NUMBER}) and (?P<end>{WHEN})", _between),
    (UP_TO, rf"(?:(?:from|in) )?(?P<start>{WHEN}|{DAY_NUMBER}){UP_TO}(?P<end>{WHEN})", _between),
    ("-", rf"(?:(?:from|in) )?(?P<start>{YEAR})-(?P<end>{YEAR})", _between),
    (SIDE, rf"(?:from )?(?:{SIDE})(?P<when>{WHEN})", _one_sided),
    ("", rf"(?:(?:back )?(?P<link>in|on|from|during|of|at|over|within|around) )?(?P<when>{WHEN})", _plain),
)
ANY_CUE = rf"\d|\b(?:{MONTH}|{HOLIDAY}|{DECADE})\b|day|last|this|past|ago|than|recent|late|newest|tonight"


def _phrases(text: str, today: date) -> Iterator[FactPhrase]:
    """In "after 2018 and before 2020" both hold, so a range that is open at one end excludes no other."""
    for cue, pattern, read in RULES:
        if re.search(cue, text):
            for phrase in phrases_matching(text, TAKEN + pattern, partial(read, today=today)):
                yield replace(phrase, is_exclusive=read not in (_one_sided, _by_age))


def split_dates(text: str, today: date) -> tuple[str, list[p.Truth]]:
    """The text without its dates, and a fact for each."""
    if not re.search(ANY_CUE, text):
        return text, []
    text = re.sub(rf"(?<!\w)({YEAR}), (?={YEAR}\b)", r"\1 or ", text)
    return take_facts(text, _phrases(text, today))
