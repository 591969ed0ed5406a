"""Reading a planned column's cells, once, as numbers or as terms. Bad cells are reported here."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.columns import dates, words
from perceptron_lab.data.columns.categories import ABSENT, levels_of
from perceptron_lab.data.columns.kinds import FRACTION, Input, Kind
from perceptron_lab.data.table import SparseColumn, Table
from perceptron_lab.errors import InputError

# A score sums products of two such numbers, and float64 ends near 1e308.
LARGEST = 1e150


class Terms(NamedTuple):
    """Row `rows[i]` holds the category or word `names[codes[i]]`."""

    names: list[str]
    rows: NDArray[np.int32]
    codes: NDArray[np.int32]


Values = NDArray[np.float64] | Terms | SparseColumn


def too_large(place: str, cell: object) -> InputError:
    return InputError(
        f"{place}: {cell!r} is infinite or so large that scores would overflow "
        f"(the limit is {LARGEST:g}). Correct it, or rescale the column."
    )


def _stray(table: Table, name: str, strays: NDArray[np.intp], what: str, hint: str) -> InputError:
    row = int(strays[0])
    cell = table.text(name)[row]
    others = f" (nor are {len(strays) - 1:,} more)" if len(strays) > 2 else ""
    return InputError(
        f"{table.where(row, name)}: {cell[:60]!r} is not a {what}{others}. Correct it, or give "
        f"--missing {cell[:60]!r} if it marks a missing value{hint}."
    )


def _hint(name: str, can_override: bool) -> str:
    return f", or --categorical {name!r} if the column holds categories" if can_override else ""


def read_numbers(table: Table, name: str, can_override: bool = True) -> NDArray[np.float64]:
    """Numbers of any size, with NaN where a cell is missing."""
    values, strays = table.numbers(name)
    if len(strays):
        cells = table.text(name).gather(strays)
        fractions = cells.str.contains(FRACTION).to_numpy()
        if not fractions.all():
            raise _stray(table, name, strays[~fractions], "number", _hint(name, can_override))
        values = values.copy()
        values[strays] = [float(Fraction(cell)) for cell in cells]
    return values


def read_pairs(table: Table, largest: float = LARGEST) -> SparseColumn:
    pairs = table.sparse
    assert pairs
    if not max(pairs.values.max(initial=0), -pairs.values.min(initial=0)) <= largest:
        entry = int(np.argmin(np.abs(pairs.values) <= largest))
        row = int(pairs.indptr.searchsorted(entry, "right")) - 1
        place = f"{table.where(row)}, index {pairs.indices[entry]}"
        raise too_large(place, float(pairs.values[entry]))
    return pairs


def exact_numbers(table: Table, name: str) -> list[str | None]:
    """The same numbers as text, with every digit."""
    texts = table.exact(name)
    for row in table.numbers(name).strays.tolist():
        texts[row] = table.text(name)[row]
    return texts


def read_values(
    table: Table, column: Input, *, match_case: bool = False, can_override: bool = True
) -> Values:
    """Numbers and dates give an array with NaN where a cell is missing."""
    name, hint = column.name, _hint(column.name, can_override)
    if column.kind is Kind.SPARSE:
        return read_pairs(table)
    if column.kind is Kind.NUMERIC:
        values = read_numbers(table, name, can_override)
        if max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0)) > LARGEST:
            row = int(np.argmax(np.abs(values) > LARGEST))
            raise too_large(table.where(row, name), table.text(name)[row])
        return values
    cells = table.text(name)
    if column.kind is Kind.DATE:
        return _days(table, column, cells, hint)
    if column.kind is Kind.CATEGORICAL:
        names, codes, _ = levels_of(cells, match_case)
        rows = np.flatnonzero(codes != ABSENT).astype(np.int32)
        return Terms(names, rows, codes[rows])
    return Terms(*words.split(cells))


def _days(table: Table, column: Input, cells: pl.Series, hint: str) -> NDArray[np.float64]:
    days = dates.days(cells, bool(column.day_first))
    strays = np.flatnonzero(np.isnan(days) & cells.is_not_null().to_numpy())
    if len(strays):
        order = "day" if column.day_first else "month"
        raise _stray(table, column.name, strays, f"date with the year or the {order} first", hint)
    return days
