"""Which columns training leaves out. In a file sorted by class, an ID gives the label away."""

import re
from collections.abc import Collection
from enum import StrEnum
from itertools import takewhile

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.columns.names import is_named_id, is_unnamed, words_in
from perceptron_lab.data.table import Table

# Below this many rows, distinct whole numbers are no evidence of anything.
_ENOUGH_ROWS = 20
_LONG = 100
# What pandas, R and Spark call an index that has no name, once it is saved or read back.
_INDEX_NAME = re.compile(r"__index_level_\d+__|__null_dask_index__|Unnamed: 0(\.\d+)*|row\.?names")
_BLANK_NAME = re.compile(r"column \d+|Unnamed: \d+|\.\.\.\d+|_c\d+")
_COUNTER_NAME = re.compile(
    r"(row|line|record|case|sample( code)?|serial|obs|observation|sl?|sr) ?(no|nr|num|number)"
    r"|#|no|nr|row|obs|(row )?(index|idx)|serial"
)


class Reason(StrEnum):
    ASKED = "as asked"
    EMPTY = "empty"
    NEARLY_EMPTY = "unnamed and nearly empty"
    SAVED_INDEX = "a saved index"
    FILE_NAME = "the file's name"
    ROW_NUMBER = "the row number"
    NAMED_ID = "an ID"
    LIKE_AN_ID = "looks like an ID"
    ALL_DIFFERENT = "a different value in nearly every row"


def why_empty(table: Table, name: str) -> Reason | None:
    if name in table.file_columns:
        return Reason.FILE_NAME
    values, bad_rows = table.numbers(name)
    filled = len(values) - np.count_nonzero(np.isnan(values)) + len(bad_rows)
    if filled == 0:
        return Reason.EMPTY
    spilled_over = table.has_header and is_unnamed(name) and filled < 0.05 * len(table)
    return Reason.NEARLY_EMPTY if spilled_over else None


def never_repeats(table: Table, name: str) -> bool:
    """Such categories are names or codes, and nothing can be learned from them."""
    cells = table.text(name)
    filled, distinct = len(cells) - cells.null_count(), cells.n_unique() - cells.has_nulls()
    return filled > 2 and distinct >= 0.95 * filled


def identifiers(table: Table, names: Collection[str], head: Table | None) -> dict[str, Reason]:
    """Those of `names` that identify the rows. If `table` is a sample, `head` starts the data."""
    indexes = saved_indexes(table)
    first = next((name for name in table.names if name not in indexes), None)
    found = {}
    for name in names:
        if name in indexes:
            found[name] = Reason.SAVED_INDEX
        elif why := _why_identifier(table, name, name == first):
            found[name] = why
        elif head and name == first and _counts_rows(head, name) and not _repeats(table, name):
            found[name] = Reason.ROW_NUMBER
    return found


def saved_indexes(table: Table) -> set[str]:
    """The columns in which a data frame's index was saved, whatever its order and its values."""
    if not table.has_header:
        return set()
    names = table.names
    found = {name for name in names if _INDEX_NAME.fullmatch(name)}
    blank = list(takewhile(_BLANK_NAME.fullmatch, names))
    if len(blank) < len(names) - len(blank):  # else the header just names few of its columns
        found.update(blank)
    leading = takewhile(lambda name: name in found or _is_reset_index(table, name), names)
    return found.union(leading)


def may_be_useful(chunk: Table, name: str, why: Reason) -> bool:
    """Whether a chunk speaks against the reason for which a sample's column was left out."""
    if why in (Reason.EMPTY, Reason.NEARLY_EMPTY):
        return why_empty(chunk, name) not in (Reason.EMPTY, why)
    if why == Reason.ALL_DIFFERENT:
        return chunk.text(name).count() > 2 and not never_repeats(chunk, name)
    return why not in (Reason.ASKED, Reason.SAVED_INDEX, Reason.FILE_NAME) and _repeats(chunk, name)


def _is_reset_index(table: Table, name: str) -> bool:
    """For names that tools give an index, but that people also give to features."""
    if re.fullmatch(r"level_\d", name):
        return "level_0" in table.names
    if name == "index":
        is_text = len(table.numbers(name).bad_rows) > 0
        return not _repeats(table, name) if is_text else _may_number_rows(table, name)
    # R reads a blank name as X.
    is_coordinate = not {"Y", "Z", "X1", "X2"}.isdisjoint(table.names)
    if re.fullmatch(r"X(\.\d)?", name) and not is_coordinate and len(table) >= _ENOUGH_ROWS:
        return _are_distinct_counts(table.numbers(name).values)
    return False


def _may_number_rows(table: Table, name: str) -> bool:
    """Joined frames repeat their row numbers, but have more of them than a scale has steps."""
    values = table.numbers(name).values
    return _are_counts(values) and len(np.unique(values)) >= min(11, len(values) / 2)


def _why_identifier(table: Table, name: str, is_first: bool) -> Reason | None:
    if is_named_id(name):
        is_measured = (np.nan_to_num(table.numbers(name).values, posinf=0, neginf=0) % 1).any()
        return None if is_measured or _repeats(table, name) else Reason.NAMED_ID
    is_long = len(table) >= _ENOUGH_ROWS
    named_counter = _COUNTER_NAME.fullmatch(" ".join(words_in(name))) and (is_first or is_long)
    is_blank = is_first and table.has_header and is_unnamed(name)
    if (named_counter or is_blank) and _are_distinct_counts(table.numbers(name).values):
        return Reason.ROW_NUMBER
    if not is_first:
        return None
    if _counts_rows(table, name):
        return Reason.ROW_NUMBER
    # With a header, large distinct numbers under another name are an area or a price.
    if is_long and not table.has_header and _are_like_ids(table.numbers(name).values):
        return Reason.LIKE_AN_ID
    return None


def _counts_rows(table: Table, name: str) -> bool:
    # In a short table, a named column such as hours may well run 1, 2, 3.
    if len(table) < (_LONG if table.has_header else _ENOUGH_ROWS) or re.fullmatch(r"x\d*", name):
        return False
    values = table.numbers(name).values
    return values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _are_counts(values: NDArray[np.float64]) -> bool:
    return bool(np.isfinite(values).all() and values.min() >= 0 and not (values % 1).any())


def _are_distinct_counts(values: NDArray[np.float64]) -> bool:
    return _are_counts(values) and len(np.unique(values)) == len(values)


def _are_like_ids(values: NDArray[np.float64]) -> bool:
    """Large, distinct, not round, and mostly in order as numbers or as text, unlike amounts."""
    if not _are_counts(values) or np.median(values) < 1e5 or _are_timestamps(values):
        return False
    if len(np.unique(values)) < 0.9 * len(values) or np.mean(values % 10 == 0) > 0.5:
        return False
    leading_digits = np.log10(values.clip(1)) % 1
    return any(abs(np.sign(np.diff(key)).mean()) > 0.7 for key in (values, leading_digits))


def _are_timestamps(values: NDArray[np.float64]) -> bool:
    """Unix times from 2001 to 2039 in any unit, or dates written as 20240131."""
    low, high = values.min(), values.max()
    spans = [(1e9 * unit, 2.2e9 * unit) for unit in (1, 1e3, 1e6, 1e9)] + [(19e6, 21e6)]
    return any(start <= low and high <= end for start, end in spans)


def _repeats(table: Table, name: str) -> bool:
    """Whether the average value is in two rows or more."""
    values, bad_rows = table.numbers(name)
    # Floats would merge long IDs.
    as_text = len(bad_rows) or np.fmax.reduce(values, initial=0) >= 2**53
    cells = table.text(name).drop_nulls() if as_text else pl.Series(values).drop_nans()
    return 0 < 2 * cells.n_unique() <= len(cells)
