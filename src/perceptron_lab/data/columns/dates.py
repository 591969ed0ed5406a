"""A column of dates: its values, and what it shows of their order and century."""

import math
from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.columns.categories import positions
from perceptron_lab.rules.dates import (
    CLOCK_PARTS,
    FROM_THE_TIME,
    POSIX_YEARS,
    TIME,
    Years,
    date_parts,
    day,
    utc_hours,
    whole_day,
    year_within,
)

# Two-digit years are placed so that the middle of their span falls from 1940 to 2039.
_USUAL_MIDDLE = 1990


def days(
    cells: pl.Series, day_first: bool | None, years: Years = POSIX_YEARS
) -> NDArray[np.float64]:
    """`day` for a column. Moments seldom repeat, but their dates and their times of day do."""
    cells = cells.fill_null("")
    dates = cells.str.replace(FROM_THE_TIME, "")
    times = cells.str.strip_prefix(dates)
    each_date, each_time = dates.unique(), times.unique()
    whole = np.array([whole_day(date, day_first, years) for date in each_date.to_list()], float)
    hours = _hours(each_time)[positions(times, each_time)]
    return np.asarray(whole[positions(dates, each_date)] + hours / 24)


def distinct_dates(cells: pl.Series) -> list[str]:
    """Without their times of day, in the order in which they first appear."""
    return cells.drop_nulls().str.replace(FROM_THE_TIME, "").unique(maintain_order=True).to_list()


def written_years(dates: Iterable[str]) -> tuple[set[int], set[int]]:
    """The years that are written in full, and those that have two digits."""
    found = [written for date in dates if (written := date_parts(date))]
    return {w.year for w in found if w.has_century}, {w.year for w in found if not w.has_century}


def shown_order(dates: Iterable[str]) -> bool | None:
    """Whether the day is first, if more of these dates need one order than need the other."""
    found = [written.orders for date in dates if (written := date_parts(date))]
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
        start = year_within(first + length // 2, near - 50) - length // 2
        years |= {start, start + length}
    return (min(years), max(years)) if years else POSIX_YEARS


def covers(years: Years, short: Iterable[int]) -> bool:
    return all(year_within(year, years[0]) <= years[1] for year in short)


def _hours(times: pl.Series) -> NDArray[np.float64]:
    """Since midnight in UTC. No time at all is 0."""
    hour, minute, second, zone_hour, zone_minute = (
        pl.col(part).cast(pl.Float64, strict=False).fill_null(0) for part in CLOCK_PARTS
    )
    afternoon = pl.col("half").str.to_lowercase() == "pm"
    hour = pl.coalesce(hour % 12 + 12 * afternoon, hour)
    sign = pl.when(pl.col("zone_sign") == "-").then(-1.0).otherwise(1.0)
    hours = utc_hours(hour, minute, second, sign, zone_hour, zone_minute)
    parts = times.str.extract_groups(TIME).struct.unnest()
    is_time = pl.col("hour").is_not_null() | (times == "")
    return parts.select(pl.when(is_time).then(hours)).to_series().to_numpy()
