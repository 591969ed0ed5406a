"""Spotting columns that number the rows. In a file sorted by class, they give the label away."""

import re

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.columns.names import is_unnamed, words_in
from perceptron_lab.data.table import Table

# Below this many rows, distinct whole numbers are no evidence of anything.
ENOUGH_ROWS = 20
_LONG = 100

_ID_WORD = re.compile(r"(user|customer|client|patient|passenger|sample|row|record)?id|[ug]uid")
_COUNTER_NAME = re.compile(
    r"(row|line|record|case|sample( code)?|serial|obs|observation|sl?|sr) ?(no|nr|num|number)"
    r"|#|no|nr|row|obs|index|idx|serial|rownames"
)


def is_named_id(name: str) -> bool:
    words = words_in(name) if "id" in name.casefold() else []
    return any(_ID_WORD.fullmatch(word) for word in words[:1] + words[-1:])


def _are_timestamps(values: NDArray[np.float64]) -> bool:
    """Unix times from 2001 to 2039 in any unit, or dates written as 20240131."""
    low, high = values.min(), values.max()
    spans = [(1e9 * unit, 2.2e9 * unit) for unit in (1, 1e3, 1e6, 1e9)] + [(19e6, 21e6)]
    return any(start <= low and high <= end for start, end in spans)


def _are_in_order(values: NDArray[np.float64]) -> bool:
    """Mostly rising or falling, as numbers or as text. IDs are handed out so; amounts are not."""
    leading_digits = np.log10(values.clip(1)) % 1
    return any(abs(np.sign(np.diff(key)).mean()) > 0.7 for key in (values, leading_digits))


def why_identifier(table: Table, name: str) -> str | None:
    """The evidence, in words, that this column is an ID; None if it is not one."""
    if is_named_id(name):
        cells = table.text(name).drop_nulls()
        is_measured = (np.nan_to_num(table.numbers(name).values, posinf=0, neginf=0) % 1).any()
        return "an ID" if 2 * cells.n_unique() > len(cells) and not is_measured else None
    is_first = name == table.names[0]
    named_counter = _COUNTER_NAME.fullmatch(" ".join(words_in(name)))
    if not (is_first or named_counter):
        return None
    values = table.numbers(name).values
    if not np.isfinite(values).all() or (values % 1).any() or values.min() < 0:
        return None
    rows, distinct = len(values), len(np.unique(values))
    is_index = is_first and table.has_header and is_unnamed(name)
    if distinct == rows and (is_index or (named_counter and (is_first or rows >= ENOUGH_ROWS))):
        return "the row number"
    if rows < ENOUGH_ROWS or not is_first:
        return None
    counts_rows = values[0] <= 1 and (np.diff(values) == 1).all()
    # In a short table, a named column such as hours may well run 1, 2, 3.
    named_feature = table.has_header and (rows < _LONG or re.fullmatch(r"x\d*", name))
    if counts_rows and not named_feature:
        return "the row number"
    # With a header, large distinct numbers under another name are an area or a price.
    is_code = not table.has_header and distinct >= 0.9 * rows and np.median(values) >= 1e5
    if not is_code or _are_timestamps(values) or np.mean(values % 10 == 0) > 0.5:
        return None
    return "looks like an ID" if _are_in_order(values) else None
