"""Dates as people write them, and the rule that decides what a debate may see."""

import calendar
import contextlib
import datetime
import functools
import re
from collections.abc import Iterable

from dateutil import parser

from debatewatch.core.errors import DebatewatchError

_ISO = re.compile(r"[0-9]{4}(-(?!00)[0-9]{2}){0,2}")
# A part that the text leaves out differs between these two defaults.
_DEFAULTS = datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 2)
_TIME = re.compile(r"\d:\d\d|\dT\d")
# dateutil reads GMT-7 as POSIX does, as seven hours ahead.
_BEFORE_OFFSET = re.compile(r"(GMT|UTC)(?=[+-]\d)")
_FIRST_ZONE = datetime.timezone(datetime.timedelta(hours=14))
_LAST_ZONE_SECONDS = -12 * 3600


class _PastCentury(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """Debates and documents lie in the past, so `60` is 1960."""
        full = super().convertyear(year, century_specified)
        return full - 100 if year < 100 and full > datetime.date.today().year else full


def _read(text: str, *, day_first: bool) -> str:
    year_first = bool(re.match(r"\d{4}", text))
    info = _PastCentury(dayfirst=day_first and not year_first)
    try:
        one, other = (parser.parse(text, info, default=day, ignoretz=True) for day in _DEFAULTS)
    except (ValueError, OverflowError):
        one, other = _DEFAULTS
    if one.year != other.year:
        raise DebatewatchError(f"{text!r} is not a date. Write it like 2016-09-26.")
    parts = 1 if one.month != other.month else 2 if one.day != other.day else 3
    return "-".join(one.date().isoformat().split("-")[:parts])


@functools.lru_cache(4096)
def readings(text: str) -> tuple[str, str]:
    """The text as an ISO year, month or day: read month first, then day first."""
    text = text.strip()
    with contextlib.suppress(ValueError):
        if _ISO.fullmatch(text) and last_day(text):
            return text, text
    return _read(text, day_first=False), _read(text, day_first=True)


def column_readings(spellings: Iterable[str]) -> dict[str, set[str]]:
    """What each date may mean. One date such as 26/9/2016 settles the order of its column."""
    read = {spelling: readings(spelling) for spelling in spellings if spelling}
    orders = {0, 1}
    for spelling, (day, other) in read.items():
        first = spelling.replace("-", "/").replace(".", "/").split("/")[0]
        if day == other and first.isdigit() and len(first) <= 2 and int(day[8:] or 0) > 12:
            orders &= {1} if int(first) > 12 else {0}
    return {
        spelling: {both[order] for order in orders or (0, 1)} for spelling, both in read.items()
    }


def parse_period(text: str) -> str:
    """An ISO year, month or day. A spelling that could mean two days is refused."""
    month_first, day_first = readings(text)
    if month_first != day_first:
        raise DebatewatchError(
            f"The date {text!r} is ambiguous: it could be {month_first} or {day_first}. "
            "Write it in that year-month-day form."
        )
    return month_first


def _zone(name: str | None, offset: int | None) -> int | None:
    """Letters such as CST name several zones, so they count as the last of all."""
    return _LAST_ZONE_SECONDS if name and offset is None else offset


def latest_day(text: str, period: str) -> str:
    """`period` as read from `text`, or later if the time and zone there were later elsewhere."""
    if not _TIME.search(text) or period.count("-") < 2:
        return period
    day = last_day(period)
    try:
        time = parser.parse(_BEFORE_OFFSET.sub("", text), tzinfos=_zone).timetz()
        if time.tzinfo:
            day = datetime.datetime.combine(day, time).astimezone(_FIRST_ZONE).date()
    except (ValueError, OverflowError):
        raise DebatewatchError(f"{text!r} is not a date. Write it like 2016-09-26.") from None
    return day.isoformat()


def publication_period(text: str) -> str:
    """A debate's zone is unknown, so a moment counts as the latest day that it was anywhere."""
    return latest_day(text, parse_period(text))


def parse_day(value: str | datetime.date) -> datetime.date:
    period = parse_period(str(value))
    if period.count("-") < 2:
        raise DebatewatchError(f"{value!r} names no day. Write the date like 2016-09-26.")
    return datetime.date.fromisoformat(period)


def last_day(period: str) -> datetime.date:
    """A bare year counts as 31 December and a month as its last day, so that nothing leaks."""
    year, month, day = (*map(int, period.split("-")), 0, 0)[:3]
    month = month or 12
    return datetime.date(year, month, day or calendar.monthrange(year, month)[1])
