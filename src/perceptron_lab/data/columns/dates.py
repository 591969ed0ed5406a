"""Dates in their common spellings, as days since 1970."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

_TIME = (
    r"(?i)[T, ]+(?<hour>\d{1,2}):(?<minute>\d\d)(?::(?<second>\d\d(?:\.\d+)?))?\s*(?<half>[ap]m)?"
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


def days(cells: pl.Series, day_first: bool) -> NDArray[np.float64]:
    """NaN where a cell is not a date. `day_first` is the order of 01/02/2024."""
    date = pl.col("date")
    short_year = ~date.str.contains(r"\d{4}")
    orders = ["%d %m" if day_first else "%m %d", "%d %B", "%B %d"]

    def parsed(pattern: str) -> pl.Expr:
        return date.str.to_date(pattern, strict=False).cast(pl.Int32)

    def clock(part: str) -> pl.Expr:
        return pl.col(part).cast(pl.Float64, strict=False).fill_null(0)

    day = pl.coalesce(
        pl.when(date.str.contains(r"^\d{4}")).then(parsed("%Y %m %d")),
        *(
            pl.when(short_year).then(parsed(f"{order} %y")).otherwise(parsed(f"{order} %Y"))
            for order in orders
        ),
    )
    afternoon = pl.col("half").str.to_lowercase() == "pm"
    hour = pl.coalesce(clock("hour") % 12 + 12 * afternoon, clock("hour"))
    zone = clock("zone_hour") + clock("zone_minute") / 60
    hours = hour + clock("minute") / 60 + clock("second") / 3600
    hours += pl.when(pl.col("zone_sign") == "-").then(zone).otherwise(-zone)
    text = pl.col("text")
    parts = pl.DataFrame({"text": cells}).select(
        time=text.str.extract_groups(_TIME),
        date=text.str.replace(_TIME, "")
        .str.replace(r"^\p{L}+, ", "")
        .str.replace(r"(\d)(st|nd|rd|th)\b", "$1")
        .str.replace_all(r"[-/., ]+", " "),
    )
    return parts.unnest("time").select(day + hours / 24).to_series().to_numpy()
