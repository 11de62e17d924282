"""Dates as cameras and programs write them, in metadata and in the names of files."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

FIRST_YEAR = 1826  # of the oldest photograph
LAST_YEAR = 2099
UNSET_CLOCKS = (datetime(1899, 12, 30), datetime(1904, 1, 1), datetime(1970, 1, 1))  # the zeros of common epochs
CENTURY_PIVOT = 69  # as in POSIX, a two-digit year from this one on is in the 1900s

_WRITTEN = re.compile(r"(\d{4}|\d\d)\D(\d\d?)\D(\d\d?)(?!\d)(?:[ T]+(\d\d?)\D(\d\d?)(?:[:.](\d\d?))?)?")
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:[ T]?(\d\d)(\d\d)(\d\d)?)?")
_PARTIAL = re.compile(r"(\d{4})(?:-(\d\d))?")  # XMP allows a year or a month alone, as for an old print
_IN_NAME = re.compile(
    r"(?<!\d)(?P<year>(?:19|20)\d\d)(?P<gap>[-_./ ]?)(?P<month>\d\d)(?P=gap)(?P<day>\d\d)"
    r"(?:(?:[-_ T]| at )?(?P<hour>[01]?\d|2[0-3])[-_.:h ]?(?P<minute>[0-5]\d)[-_.:m ]?(?P<second>[0-5]\d)\d{0,3}"
    r"(?:\s(?P<half>[AP]M))?)?(?!\d)"
)
_DAY_FIRST_OR_SECOND = re.compile(r"(?<!\d)(\d\d)([-_.])(\d\d)\2((?:19|20)\d\d)(?!\d)")
_UNIX_MILLISECONDS = re.compile(r"(?:FB_IMG_|mmexport|wx_camera_|IMG_)?(1\d{9})\d{3}")
_HASH = re.compile(r"\b(?=\d*[a-f])[\da-f]{12,}\b|\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b", re.IGNORECASE)


def written_time(text: str) -> datetime | None:
    """The local time in an EXIF, IPTC or XMP field. A blank or impossible date gives None."""
    text = text.strip("\0 ")
    found = _WRITTEN.match(text) or _COMPACT.match(text) or _PARTIAL.fullmatch(text)
    if not found:
        return None
    year, month, day, hour, minute, second = (*found.groups(), *[None] * 4)[:6]
    century = 0 if len(year or "") == 4 else 1900 if int(year or 0) >= CENTURY_PIVOT else 2000
    try:
        taken = datetime(century + int(year or 0), int(month or 1), int(day or 1))
    except ValueError:
        return None
    with suppress(ValueError):  # An impossible time leaves the day. Some phones write the hour after midnight as 24.
        taken = taken.replace(hour=0 if hour == "24" else int(hour or 0), minute=int(minute or 0))
        taken = taken.replace(second=int(second or 0))
    return taken if FIRST_YEAR <= taken.year <= LAST_YEAR and taken not in UNSET_CLOCKS else None


def local_time(timestamp: float, longitude: float | None = None) -> datetime:
    """A Unix time as a clock would show it: by the sun at a longitude, and else in this machine's time zone."""
    if longitude is None:
        return datetime.fromtimestamp(timestamp)
    return datetime.fromtimestamp(timestamp, UTC).replace(tzinfo=None) + timedelta(hours=round(longitude / 15))


def _times_in(name: str) -> Iterator[datetime]:
    for found in _IN_NAME.finditer(name):
        year, month, day, hour, minute, second = (
            int(found[part] or 0) for part in ("year", "month", "day", "hour", "minute", "second")
        )
        if found["half"]:
            hour = hour % 12 + (12 if found["half"] == "PM" else 0)
        with suppress(ValueError):
            yield datetime(year, month, day, hour, minute, second)
    for found in _DAY_FIRST_OR_SECOND.finditer(name):
        month, day = sorted((int(found[1]), int(found[3])))
        if day > 12 or day == month:  # otherwise it could be read either way
            with suppress(ValueError):
                yield datetime(int(found[4]), month, day)
    if stamp := _UNIX_MILLISECONDS.fullmatch(name):
        yield local_time(int(stamp[1]))


def time_in_name(name: str) -> datetime | None:
    """As in "IMG-20190504-WA0001", "PXL_20210704_101500123", "Screenshot_2021-03-02" and "2019/05/04"."""
    tomorrow = date.today() + timedelta(days=1)
    return next((taken for taken in _times_in(_HASH.sub("", name)) if taken.date() <= tomorrow), None)
