"""One date in any common spelling, as days since 1970. An exported model holds this file's text."""

import datetime
import math
import re
from functools import lru_cache
from typing import Any, NamedTuple

Years = tuple[int, int]
"""The first and last year of a column. A two-digit year is read as the nearest to their middle."""
POSIX_YEARS = (1970, 2069)

_EPOCH = datetime.date(1970, 1, 1).toordinal()
_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_MONTHS = {
    spelling: number for number, name in enumerate(_MONTH_NAMES, 1) for spelling in (name, name[:3])
} | {"sept": 9}
FROM_THE_TIME = r"(?is)(?: at)?[T, ]+[0-9]{1,2}:.*"
TIME = (
    r"(?i)^(?: at)?[T, ]+"
    r"(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2}(?:\.[0-9]+)?))?"
    r"\s*(?P<half>[ap]m)?\s*(?:z|utc|gmt)?"
    r"(?:(?P<zone_sign>[+-])(?P<zone_hour>[0-9]{2}):?(?P<zone_minute>[0-9]{2})?)?$"
)
CLOCK_PARTS = ("hour", "minute", "second", "zone_hour", "zone_minute")
_PART = r"([0-9]{1,4}|[a-z]{3,9})(?:(?<=[0-9])(?:st|nd|rd|th))?"
_WEEKDAY = r"[^\W\d_]+, |(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6} "
_DATE = re.compile(rf"(?:{_WEEKDAY})?{_PART}[-/., ]+{_PART}[-/., ]+{_PART}\.?")
_SAS_DATE = re.compile(r"([0-9]{1,2})([a-z]{3})([0-9]{2,4})")
_EAST_ASIAN_DATE = re.compile(r"([0-9]{4})[年년] ?([0-9]{1,2})[月월] ?([0-9]{1,2})[日일]")


class DateParts(NamedTuple):
    """A date's parts. `orders` has the month and day if the month is first, and if the day is."""

    year: int
    has_century: bool
    orders: tuple[tuple[int, int], tuple[int, int]]


def day(cell: str, day_first: bool | None, years: Years = POSIX_YEARS) -> float:
    """NaN if this is no date in that order or, with no order, if it is a different one in each."""
    time = re.search(FROM_THE_TIME, cell)
    if time is None:
        return whole_day(cell, day_first, years)
    if not (clock := re.match(TIME, time[0])):
        return math.nan
    hour, minute, second, zone_hour, zone_minute = (float(clock[p] or 0) for p in CLOCK_PARTS)
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"].lower() == "pm" else 0)
    sign = -1.0 if clock["zone_sign"] == "-" else 1.0
    hours = utc_hours(hour, minute, second, sign, zone_hour, zone_minute)
    return whole_day(cell[: time.start()], day_first, years) + float(hours) / 24


def year_within(year: int, first: int) -> int:
    """The year that ends as this one does, in the hundred from `first`."""
    return first + (year - first) % 100


@lru_cache(2**15)
def date_parts(date: str) -> DateParts | None:
    date = date.lower()
    found = _DATE.fullmatch(date) or _SAS_DATE.fullmatch(date) or _EAST_ASIAN_DATE.fullmatch(date)
    if not found:
        return None
    first, second, year = found.groups()
    if len(first) == 4 and first.isdigit():
        year, month, day = first, second, year
    elif first in _MONTHS:
        month, day = first, second
    else:
        day, month = first, second
    if not (year.isdigit() and len(year) in (2, 4) and day.isdigit() and len(day) <= 2):
        return None
    if month not in _MONTHS and not (month.isdigit() and len(month) <= 2):
        return None
    if month.isdigit() and re.search(r"[0-9],|[0-9] +[0-9]", date):
        return None  # a list of numbers
    if date.endswith(".") and len(year) == 2:
        return None  # the number of a section
    order = _MONTHS.get(month) or int(month), int(day)
    may_swap = month.isdigit() and len(first) <= 2
    return DateParts(int(year), len(year) == 4, (order[::-1] if may_swap else order, order))


@lru_cache(2**15)
def whole_day(date: str, day_first: bool | None, years: Years) -> float:
    if day_first is None:
        readings = (whole_day(date, order, years) for order in (False, True))
        valid = {reading for reading in readings if not math.isnan(reading)}
        return valid.pop() if len(valid) == 1 else math.nan
    if not (written := date_parts(date)):
        return math.nan
    year = written.year if written.has_century else year_within(written.year, sum(years) // 2 - 49)
    try:
        return float(datetime.date(year, *written.orders[day_first]).toordinal() - _EPOCH)
    except ValueError:
        return math.nan


def utc_hours(
    hour: Any,
    minute: Any,
    second: Any,
    zone_sign: Any,
    zone_hour: Any,
    zone_minute: Any,
) -> Any:
    """Takes numbers, or polars expressions."""
    # polars divides by multiplying, and one cell must round as its column does.
    local = hour + minute * (1 / 60) + second * (1 / 3600)
    return local - zone_sign * (zone_hour + zone_minute * (1 / 60))
