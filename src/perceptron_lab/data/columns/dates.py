"""Dates in their common spellings, as days since 1970."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.columns.categories import positions

_FROM_THE_TIME = r"(?i)[T, ]+\d{1,2}:.*"
_TIME = (
    r"(?i)^[T, ]+(?<hour>\d{1,2}):(?<minute>\d\d)(?::(?<second>\d\d(?:\.\d+)?))?\s*(?<half>[ap]m)?"
    r"\s*(?:z|utc|gmt)?(?:(?<zone_sign>[+-])(?<zone_hour>\d\d):?(?<zone_minute>\d\d)?)?$"
)
_SHAPE = (
    r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?\d{2,4}"
    r"|(\p{L}+, )?(\d\d?\w{0,2}[-/. ]+\p{L}{3,9}|\p{L}{3,9}[-/. ]+\d\d?\w{0,2})[-/., ]+\d{2,4})"
    r"($|[T, ]+\d)"
)


def look_like_dates(cells: pl.Series) -> bool:
    """A quick test of the shape, before `days` settles it."""
    return 2 * cells.str.contains(_SHAPE).sum() > cells.count()


def all_start_with_the_year(cells: pl.Series) -> bool:
    """Then the order of day and month is in no doubt."""
    return cells.str.contains("^[0-9]{4}").all()


def days(cells: pl.Series, day_first: bool) -> NDArray[np.float64]:
    """NaN where a cell is not a date. `day_first` is the order of 01/02/2024."""
    return in_both_orders(cells)[not day_first]


def in_both_orders(cells: pl.Series) -> list[NDArray[np.float64]]:
    """The days if the day comes first, and if the month does."""
    cells = cells.fill_null("")
    dates = cells.str.replace(_FROM_THE_TIME, "")
    (hours,) = _once_each(cells.str.strip_prefix(dates), _hours)
    orders = (partial(_day, order=order) for order in ("%d %m", "%m %d"))
    return [day + hours / 24 for day in _once_each(dates, *orders)]


def _once_each(
    cells: pl.Series, *readings: Callable[[pl.Series], pl.Series]
) -> list[NDArray[np.float64]]:
    """Moments seldom repeat, but their dates and their times of day do."""
    distinct = cells.unique()
    places = positions(cells, distinct)
    return [reading(distinct).cast(pl.Float64).to_numpy()[places] for reading in readings]


def _day(dates: pl.Series, order: str) -> pl.Series:
    date = pl.col("date")
    short_year = ~date.str.contains(r"\d{4}")

    def parsed(pattern: str) -> pl.Expr:
        return date.str.to_date(pattern, strict=False).cast(pl.Int32)

    day = pl.coalesce(
        pl.when(date.str.contains(r"^\d{4}")).then(parsed("%Y %m %d")),
        *(
            pl.when(short_year).then(parsed(f"{start} %y")).otherwise(parsed(f"{start} %Y"))
            for start in (order, "%d %B", "%B %d")
        ),
    )
    bare = (
        dates.str.replace(r"^\p{L}+, ", "")
        .str.replace(r"(\d)(st|nd|rd|th)\b", "$1")
        .str.replace_all(r"[-/., ]+", " ")
    )
    return bare.to_frame("date").select(day).to_series()


def _hours(times: pl.Series) -> pl.Series:
    """Since midnight in UTC. No time at all is 0."""

    def clock(part: str) -> pl.Expr:
        return pl.col(part).cast(pl.Float64, strict=False).fill_null(0)

    afternoon = pl.col("half").str.to_lowercase() == "pm"
    hour = pl.coalesce(clock("hour") % 12 + 12 * afternoon, clock("hour"))
    zone = clock("zone_hour") + clock("zone_minute") / 60
    hours = hour + clock("minute") / 60 + clock("second") / 3600
    hours += pl.when(pl.col("zone_sign") == "-").then(zone).otherwise(-zone)
    parts = times.str.extract_groups(_TIME).struct.unnest()
    return parts.select(
        pl.when(pl.col("hour").is_not_null() | (times == "")).then(hours)
    ).to_series()
