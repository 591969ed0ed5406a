"""Deciding whether a column holds numbers, dates, categories or free text."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np
import polars as pl

from perceptron_lab.data.columns import dates, words
from perceptron_lab.data.columns.identifiers import is_named_id
from perceptron_lab.data.columns.names import is_unnamed
from perceptron_lab.data.table import Table
from perceptron_lab.errors import InputError

_SAMPLE = 2000
# An amount with a currency, a unit or digit groups, which the reader did not take as a number.
_AMOUNT = r"^[-+−(]?\p{Sc}? ?[-+]?\d[\d.,' ]*( ?(%|\p{Sc})| \p{L}{1,3})?\)?$"
FRACTION = r"^[-+]?[0-9]{1,18}/[1-9][0-9]{0,17}$"


class Kind(StrEnum):
    NUMERIC = "numeric"
    DATE = "date"
    CATEGORICAL = "categorical"
    TEXT = "text"
    SPARSE = "sparse"  # the index:value pairs of svmlight


class Input(NamedTuple):
    """A column that the model reads."""

    name: str
    kind: Kind
    day_first: bool | None = None  # None where the dates' spelling never raised the question


SPARSE_INPUT = Input("index:value pairs", Kind.SPARSE)


def why_empty(table: Table, name: str) -> str | None:
    values, strays = table.numbers(name)
    filled = len(values) - np.count_nonzero(np.isnan(values)) + len(strays)
    if filled == 0:
        return "empty"
    spilled_over = table.has_header and is_unnamed(name) and filled < 0.05 * len(table)
    return "unnamed and nearly empty" if spilled_over else None


def why_all_different(table: Table, name: str) -> str | None:
    """Categories that never repeat are names or codes, and nothing can be learned from them."""
    cells = table.text(name).drop_nulls()
    if len(cells) > 2 and cells.n_unique() >= 0.95 * len(cells):
        return "a different value in nearly every row"
    return None


def _meant_as_numbers(table: Table, name: str) -> bool:
    """Whether the cells that are not numbers look like slips, and not like categories."""
    values, strays = table.numbers(name)
    numbers = values[~np.isnan(values)]
    odd = table.text(name).gather(strays)
    varied = len(np.unique(numbers)) > 10
    if odd.head(_SAMPLE).str.contains(FRACTION).all():
        return True
    if odd.head(_SAMPLE).str.contains(_AMOUNT).all():
        return varied or odd.n_unique() > 10 or len(strays) <= 2 <= len(numbers)
    if not varied and len(strays) >= 5 and odd.n_unique() <= 3:
        return False  # A short scale such as 0, 1, 2, 3+.
    few = len(strays) <= max(2, 0.1 * len(numbers)) and len(strays) < len(numbers)
    return few or (varied and odd.n_unique() <= 3)


def date_input(
    table: Table, name: str, day_first: bool | None, usual: bool | None = None
) -> Input | None:
    """None if these are not dates. The order is the one given, else shown, else the `usual`."""
    cells = table.text(name)
    as_day_first, as_month_first = dates.in_both_orders(cells)
    read = [np.count_nonzero(~np.isnan(days)) for days in (as_day_first, as_month_first)]
    if max(read) < min(0.9 * cells.count(), max(cells.count() - 1, 1)):
        return None
    if day_first is None:
        day_first = usual if read[0] == read[1] else bool(read[0] > read[1])
    unclear = np.flatnonzero(np.abs(as_day_first - as_month_first) > 0)
    if day_first is None and len(unclear):
        row = int(unclear[0])
        raise InputError(
            f"{table.where(row, name)}: {cells[row]!r} could have the day or the month first, "
            "and no other row settles it. Give --day-first or --month-first."
        )
    return Input(name, Kind.DATE, day_first)


def decide(table: Table, name: str, day_first: bool | None = None) -> Input:
    """A numeric column may still hold stray words: reading its values reports them."""
    if len(table.numbers(name).strays) == 0:
        whole = is_named_id(name) and not (np.nan_to_num(table.numbers(name).values) % 1).any()
        return Input(name, Kind.CATEGORICAL if whole else Kind.NUMERIC)
    cells = table.text(name).drop_nulls()
    sample: pl.Series = cells.gather_every(max(1, len(cells) // _SAMPLE))
    if sample.str.contains("^[A-Za-z][0-9A-Za-z_]*$").all():  # the quick and usual answer
        return Input(name, Kind.CATEGORICAL)
    if dates.look_like_dates(sample) and (found := date_input(table, name, day_first)):
        return found
    if _meant_as_numbers(table, name):
        return Input(name, Kind.NUMERIC)
    distinct = sample.unique()
    length = words.mean_length(distinct)
    is_prose = length >= 4 or (length >= 1.75 and 2 * len(distinct) > len(sample))
    return Input(name, Kind.TEXT if is_prose else Kind.CATEGORICAL)
