"""Spotting columns that number the rows. In a file sorted by class, they give the label away."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.columns.names import is_named_id, is_unnamed, words_in
from perceptron_lab.data.table import Table

# Below this many rows, distinct whole numbers are no evidence of anything.
ENOUGH_ROWS = 20
_LONG = 100
EMPTY, NEARLY_EMPTY = "empty", "unnamed and nearly empty"
ROW_NUMBER, NAMED_ID, LIKE_AN_ID = "the row number", "an ID", "looks like an ID"
ALL_DIFFERENT = "a different value in nearly every row"

_COUNTER_NAME = re.compile(
    r"(row|line|record|case|sample( code)?|serial|obs|observation|sl?|sr) ?(no|nr|num|number)"
    r"|#|no|nr|row|obs|index|idx|serial|rownames"
)


def _are_timestamps(values: NDArray[np.float64]) -> bool:
    """Unix times from 2001 to 2039 in any unit, or dates written as 20240131."""
    low, high = values.min(), values.max()
    spans = [(1e9 * unit, 2.2e9 * unit) for unit in (1, 1e3, 1e6, 1e9)] + [(19e6, 21e6)]
    return any(start <= low and high <= end for start, end in spans)


def _are_in_order(values: NDArray[np.float64]) -> bool:
    """Mostly rising or falling, as numbers or as text. IDs are handed out so; amounts are not."""
    leading_digits = np.log10(values.clip(1)) % 1
    return any(abs(np.sign(np.diff(key)).mean()) > 0.7 for key in (values, leading_digits))


def why_identifier(table: Table, name: str, head: Table | None = None) -> str | None:
    """The evidence, in words, that this column is an ID; None if it is not one."""
    if head is not None and name == head.names[0] and why_identifier(head, name) == ROW_NUMBER:
        return None if _repeats(table, name) else ROW_NUMBER
    if is_named_id(name):
        is_measured = (np.nan_to_num(table.numbers(name).values, posinf=0, neginf=0) % 1).any()
        return None if is_measured or _repeats(table, name) else NAMED_ID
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
        return ROW_NUMBER
    if rows < ENOUGH_ROWS or not is_first:
        return None
    counts_rows = values[0] <= 1 and (np.diff(values) == 1).all()
    # In a short table, a named column such as hours may well run 1, 2, 3.
    named_feature = table.has_header and (rows < _LONG or re.fullmatch(r"x\d*", name))
    if counts_rows and not named_feature:
        return ROW_NUMBER
    # With a header, large distinct numbers under another name are an area or a price.
    is_code = not table.has_header and distinct >= 0.9 * rows and np.median(values) >= 1e5
    if not is_code or _are_timestamps(values) or np.mean(values % 10 == 0) > 0.5:
        return None
    return LIKE_AN_ID if _are_in_order(values) else None


def why_empty(table: Table, name: str) -> str | None:
    values, strays = table.numbers(name)
    filled = len(values) - np.count_nonzero(np.isnan(values)) + len(strays)
    if filled == 0:
        return EMPTY
    spilled_over = table.has_header and is_unnamed(name) and filled < 0.05 * len(table)
    return NEARLY_EMPTY if spilled_over else None


def why_all_different(table: Table, name: str) -> str | None:
    """Categories that never repeat are names or codes, and nothing can be learned from them."""
    cells = table.text(name).drop_nulls()
    if len(cells) > 2 and cells.n_unique() >= 0.95 * len(cells):
        return ALL_DIFFERENT
    return None


def may_be_useful(chunk: Table, name: str, why: str) -> bool:
    """Whether a chunk speaks against the reason for which a sample's column was left out."""
    if why in (EMPTY, NEARLY_EMPTY):
        return why_empty(chunk, name) not in (EMPTY, why)
    if why == ALL_DIFFERENT:
        return chunk.text(name).count() > 2 and why_all_different(chunk, name) is None
    return why in (ROW_NUMBER, NAMED_ID, LIKE_AN_ID) and _repeats(chunk, name)


def _repeats(table: Table, name: str) -> bool:
    """Whether the average value is in two rows or more."""
    values, bad_rows = table.numbers(name)
    # Floats would merge long IDs.
    as_text = len(bad_rows) or np.fmax.reduce(values, initial=0) >= 2**53
    cells = table.text(name).drop_nulls() if as_text else pl.Series(values).drop_nans()
    return 0 < 2 * cells.n_unique() <= len(cells)
