"""Reading cells by their `Input` alone, a column or one cell at a time. Bad cells are errors."""

import math
import re
from fractions import Fraction
from numbers import Number
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.columns import dates, tfidf, words
from perceptron_lab.data.columns.categories import ABSENT, Categories, categories_of
from perceptron_lab.data.columns.kinds import FRACTION, Input, Kind
from perceptron_lab.data.readers.number_formats import (
    is_marker,
    marker_values,
    plain_number,
    tidy,
)
from perceptron_lab.data.table import SparseColumn, Table
from perceptron_lab.errors import InputError
from perceptron_lab.rules.dates import day

# A score sums products of two such numbers, and float64 ends near 1e308.
LARGEST = 1e150


class Terms(NamedTuple):
    """Row `rows[i]` holds the category or word `names[codes[i]]`."""

    names: list[str]
    rows: NDArray[np.int32]
    codes: NDArray[np.int32]


Values = NDArray[np.float64] | Terms | SparseColumn | tfidf.Documents


def read_values(
    table: Table, column: Input, *, can_override: bool = True, ngrams: bool = True
) -> Values:
    """Numbers and dates have NaN for a gap. `can_override` is whether the kind can be changed.

    Without `ngrams`, text gives single words.
    """
    if column.kind is Kind.SPARSE:
        return read_pairs(table)
    if column.kind is Kind.NUMERIC:
        values = read_numbers(table, column, can_override)
        if max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0)) > LARGEST:
            row = int(np.argmax(np.abs(values) > LARGEST))
            raise too_large(table.where(row, column.name), read_text(table, column)[row])
        return values
    if column.kind is Kind.DATE:
        cells = read_text(table, column)
        days = dates.days(cells, column.day_first, column.years)
        bad_rows = np.flatnonzero(np.isnan(days) & cells.is_not_null().to_numpy())
        if len(bad_rows):
            raise _bad_rows(table, column, bad_rows, can_override)
        return days
    if column.kind is Kind.CATEGORICAL:
        names, codes, _ = read_categories(table, column)
        rows = np.flatnonzero(codes != ABSENT).astype(np.int32)
        return Terms(names, rows, codes[rows])
    if ngrams:
        return tfidf.scan(read_text(table, column))
    return Terms(*words.split(read_text(table, column)))


def read_text(table: Table, column: Input) -> pl.Series:
    """The trimmed cells, with null for a gap."""
    return table.columns[column.name].text(column.markers)


def read_categories(table: Table, column: Input) -> Categories:
    """The categories of a column, or the classes of a label."""
    return categories_of(read_text(table, column), column.match_case, column.codes)


def read_numbers(table: Table, column: Input, can_override: bool = True) -> NDArray[np.float64]:
    """Numbers of any size, with NaN for a gap."""
    values, bad_rows = table.columns[column.name].numbers(column.number_format)
    if len(bad_rows):
        cells = read_text(table, column).gather(bad_rows)
        fractions = cells.str.contains(FRACTION).to_numpy()
        if not fractions.all():
            raise _bad_rows(table, column, bad_rows[~fractions], can_override)
        values = values.copy()
        values[bad_rows] = [float(Fraction(cell)) for cell in cells]
    return values


def exact_numbers(table: Table, column: Input) -> list[str | None]:
    """The same numbers as text for `Fraction`, with every digit. None for a gap or infinity."""
    cells, format = table.columns[column.name], column.number_format
    texts = cells.exact(format)
    for row in cells.numbers(format).bad_rows.tolist():
        texts[row] = read_text(table, column)[row]
    return texts


def read_pairs(table: Table, largest: float = LARGEST) -> SparseColumn:
    pairs = table.sparse
    assert pairs
    if not max(pairs.values.max(initial=0), -pairs.values.min(initial=0)) <= largest:
        entry = int(np.argmin(np.abs(pairs.values) <= largest))
        row = int(pairs.indptr.searchsorted(entry, "right")) - 1
        place = f"{table.where(row)}, index {pairs.indices[entry]}"
        raise too_large(place, float(pairs.values[entry]))
    return pairs


def cell_text(cell: object, column: Input) -> str | None:
    """`read_text` for one Python value."""
    if cell is None:
        return None
    text = str(cell).lower() if isinstance(cell, bool | np.bool_) else tidy(str(cell))
    if not isinstance(cell, str) and text in ("nan", "NaT", "<NA>"):
        return None
    return None if is_marker(text, column.markers) else text


def cell_number(cell: object, column: Input) -> float:
    """`read_values` for one Python value of a numeric or date column."""
    if column.kind is Kind.NUMERIC and isinstance(cell, float):
        number = float(cell)
    elif (text := cell_text(cell, column)) is None:
        return math.nan
    elif column.kind is Kind.DATE:
        if math.isnan(days := day(text, column.day_first, column.years)):
            raise _bad_cell(f"Column {column.name!r}", text, column)
        return days
    elif isinstance(cell, Number) and not isinstance(cell, bool | complex):
        number = float(Fraction(text) if "/" in text else text)  # a float32 is what it prints as
    elif (plain := plain_number(text, column.number_format)) is not None:
        number = float(plain)
    elif re.match(FRACTION, text):
        return float(Fraction(text))
    else:
        raise _bad_cell(f"Column {column.name!r}", text, column)
    if column.missing and number in marker_values(column.missing):
        return math.nan
    if abs(number) > LARGEST:
        raise too_large(f"Column {column.name!r}", cell)
    return number


def too_large(place: str, cell: object) -> InputError:
    return InputError(
        f"{place}: {cell!r} is infinite or so large that scores would overflow "
        f"(the limit is {LARGEST:g}). Correct it, or rescale the column."
    )


def _bad_rows(
    table: Table, column: Input, rows: NDArray[np.intp], can_override: bool
) -> InputError:
    row = int(rows[0])
    cell = read_text(table, column)[row]
    return _bad_cell(table.where(row, column.name), cell, column, len(rows) - 1, can_override)


def _bad_cell(
    place: str, cell: str, column: Input, others: int = 0, can_override: bool = False
) -> InputError:
    start = f"{place}: {cell[:60]!r}"
    if doubt := (_date_doubt if column.kind is Kind.DATE else _number_doubt)(cell, column):
        return InputError(f"{start} {doubt}")
    what = "date" if column.kind is Kind.DATE else "number"
    if column.unit and re.search("[0-9]", cell):
        what = f"number in {column.unit!r}, the unit of this column"
    more = f" (nor are {others:,} more)" if others > 1 else ""
    hint = f", or --categorical {column.name!r} if the column holds categories"
    return InputError(
        f"{start} is not a {what}{more}. Correct it, or give --missing {cell[:60]!r} if it marks "
        f"a missing value{hint if can_override else ''}."
    )


def _number_doubt(cell: str, column: Input) -> str | None:
    formats = (column.overridden(decimal=mark).number_format for mark in ".,")
    point, comma = (plain_number(cell, format) for format in formats)
    if point is None or comma is None:
        return None
    return f"may be {point} or {comma}. Name the decimal mark with --decimal . or --decimal ,"


def _date_doubt(cell: str, column: Input) -> str | None:
    if not dates.is_date(cell):
        return None
    if column.day_first is None:
        return "could have the day or the month first. Give --day-first or --month-first."
    own, other = ("day", "month") if column.day_first else ("month", "day")
    return (
        f"cannot have the {own} first, as the dates of this column do in training. Correct it, "
        f"or give --{other}-first if that is how this file writes them."
    )
