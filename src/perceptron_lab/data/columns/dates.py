"""Dates in their common spellings, as days since 1970."""

import datetime
import math
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.columns.categories import positions

Years = tuple[int, int]
"""The first and last year of a column. A two-digit year is read as the nearest to their middle."""
POSIX_YEARS = (1970, 2069)

# Two-digit years are placed so that the middle of their span falls from 1940 to 2039.
_USUAL_MIDDLE = 1990
_EPOCH = datetime.date(1970, 1, 1).toordinal()
_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_MONTHS = {
    spelling: number for number, name in enumerate(_MONTH_NAMES, 1) for spelling in (name, name[:3])
} | {"sept": 9}
_FROM_THE_TIME = r"(?is)[T, ]+[0-9]{1,2}:.*"
_TIME = (
    r"(?i)^[T, ]+(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2}(?:\.[0-9]+)?))?"
    r"\s*(?P<half>[ap]m)?\s*(?:z|utc|gmt)?"
    r"(?:(?P<zone_sign>[+-])(?P<zone_hour>[0-9]{2}):?(?P<zone_minute>[0-9]{2})?)?$"
)
_CLOCK_PARTS = ("hour", "minute", "second", "zone_hour", "zone_minute")
_PART = r"([0-9]{1,4}|[a-z]{3,9})(?:(?<=[0-9])(?:st|nd|rd|th))?"
_DATE = re.compile(rf"(?:[^\W\d_]+, )?{_PART}[-/., ]+{_PART}[-/., ]+{_PART}")
_Number = TypeVar("_Number", float, pl.Expr)


class _Written(NamedTuple):
    """A date's parts. `orders` has the month and day if the month is first, and if the day is."""

    year: int
    has_century: bool
    orders: tuple[tuple[int, int], tuple[int, int]]


def day(cell: str, day_first: bool | None, years: Years = POSIX_YEARS) -> float:
    """NaN if this is no date in that order or, with no order, if it is a different one in each."""
    time = re.search(_FROM_THE_TIME, cell)
    if time is None:
        return _whole_day(cell, day_first, years)
    if not (clock := re.match(_TIME, time[0])):
        return math.nan
    hour, minute, second, zone_hour, zone_minute = (float(clock[p] or 0) for p in _CLOCK_PARTS)
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"].lower() == "pm" else 0)
    sign = -1.0 if clock["zone_sign"] == "-" else 1.0
    hours = _utc_hours(hour, minute, second, sign, zone_hour, zone_minute)
    return _whole_day(cell[: time.start()], day_first, years) + hours / 24


def days(
    cells: pl.Series, day_first: bool | None, years: Years = POSIX_YEARS
) -> NDArray[np.float64]:
    """`day` for a column. Moments seldom repeat, but their dates and their times of day do."""
    cells = cells.fill_null("")
    dates = cells.str.replace(_FROM_THE_TIME, "")
    times = cells.str.strip_prefix(dates)
    each_date, each_time = dates.unique(), times.unique()
    whole = np.array([_whole_day(date, day_first, years) for date in each_date.to_list()], float)
    hours = _hours(each_time)[positions(times, each_time)]
    return np.asarray(whole[positions(dates, each_date)] + hours / 24)


def distinct_dates(cells: pl.Series) -> list[str]:
    """Without their times of day, in the order in which they first appear."""
    return cells.drop_nulls().str.replace(_FROM_THE_TIME, "").unique(maintain_order=True).to_list()


def written_years(dates: Iterable[str]) -> tuple[set[int], set[int]]:
    """The years that are written in full, and those that have two digits."""
    found = [written for date in dates if (written := _split(date))]
    return {w.year for w in found if w.has_century}, {w.year for w in found if not w.has_century}


def shown_order(dates: Iterable[str]) -> bool | None:
    """Whether the day is first, if more of these dates need one order than need the other."""
    found = [written.orders for date in dates if (written := _split(date))]
    votes = sum((by_day[0] <= 12) - (by_month[0] <= 12) for by_month, by_day in found)
    return votes > 0 if votes else None


def is_date(cell: str) -> bool:
    """In either order."""
    return not (math.isnan(day(cell, True)) and math.isnan(day(cell, False)))


def span(full: set[int], short: set[int]) -> Years:
    """The shortest unbroken span of these years, near those that are written in full."""
    years = set(full)
    if short:
        ordered = sorted(short)
        gaps = zip(ordered[-1:] + ordered[:-1], ordered, strict=True)
        # The span starts after the longest gap; among equals, soonest after the year 30.
        _, first = max(gaps, key=lambda gap: ((gap[1] - gap[0] - 1) % 100, -((gap[1] - 30) % 100)))
        length = max((year - first) % 100 for year in short)
        near = (min(full) + max(full)) // 2 if full else _USUAL_MIDDLE
        start = _within(first + length // 2, near - 50) - length // 2
        years |= {start, start + length}
    return (min(years), max(years)) if years else POSIX_YEARS


def covers(years: Years, short: Iterable[int]) -> bool:
    return all(_within(year, years[0]) <= years[1] for year in short)


def _within(year: int, first: int) -> int:
    """The year that ends as this one does, in the hundred from `first`."""
    return first + (year - first) % 100


@lru_cache(2**15)
def _split(date: str) -> _Written | None:
    if not (found := _DATE.fullmatch(date.lower())):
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
    order = _MONTHS.get(month) or int(month), int(day)
    may_swap = month.isdigit() and len(first) <= 2
    return _Written(int(year), len(year) == 4, (order[::-1] if may_swap else order, order))


@lru_cache(2**15)
def _whole_day(date: str, day_first: bool | None, years: Years) -> float:
    if day_first is None:
        readings = (_whole_day(date, order, years) for order in (False, True))
        valid = {reading for reading in readings if not math.isnan(reading)}
        return valid.pop() if len(valid) == 1 else math.nan
    if not (written := _split(date)):
        return math.nan
    year = written.year if written.has_century else _within(written.year, sum(years) // 2 - 49)
    try:
        return float(datetime.date(year, *written.orders[day_first]).toordinal() - _EPOCH)
    except ValueError:
        return math.nan


def _utc_hours(
    hour: _Number,
    minute: _Number,
    second: _Number,
    zone_sign: _Number,
    zone_hour: _Number,
    zone_minute: _Number,
) -> _Number:
    # polars divides by multiplying, and one cell must round as its column does.
    local = hour + minute * (1 / 60) + second * (1 / 3600)
    return local - zone_sign * (zone_hour + zone_minute * (1 / 60))


def _hours(times: pl.Series) -> NDArray[np.float64]:
    """Since midnight in UTC. No time at all is 0."""
    hour, minute, second, zone_hour, zone_minute = (
        pl.col(part).cast(pl.Float64, strict=False).fill_null(0) for part in _CLOCK_PARTS
    )
    afternoon = pl.col("half").str.to_lowercase() == "pm"
    hour = pl.coalesce(hour % 12 + 12 * afternoon, hour)
    sign = pl.when(pl.col("zone_sign") == "-").then(-1.0).otherwise(1.0)
    hours = _utc_hours(hour, minute, second, sign, zone_hour, zone_minute)
    parts = times.str.extract_groups(_TIME).struct.unnest()
    is_time = pl.col("hour").is_not_null() | (times == "")
    return parts.select(pl.when(is_time).then(hours)).to_series().to_numpy()
