"""The last step of every reader of tables: from cells by position to named columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.readers.column import CellColumn
from perceptron_lab.data.readers.number_formats import Spelling
from perceptron_lab.data.table import Table
from perceptron_lab.errors import InputError

MAX_COLUMNS = 1_000_000
_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum|summe|gesamt):?", re.IGNORECASE)


@dataclass(frozen=True)
class Grid:
    header: Sequence[str] | None
    width: int
    cells: Callable[[int], pl.Series]
    """Gives a column as written."""
    parsed: Mapping[int, pl.Series]
    """Floats for the columns that the reader has parsed already."""
    lines: NDArray[np.int64]
    spelling: Spelling
    notes: list[str]
    line_word: str = "line"
    earlier: Callable[[], Iterable[Table]] = tuple
    """For the last chunk of a file, gives the chunks before it."""


def check_width(width: int, source: str) -> None:
    if width > MAX_COLUMNS:
        raise InputError(
            f"{source} has {width:,} columns, over the limit of {MAX_COLUMNS:,}. "
            "Data this wide belongs in svmlight format."
        )


def skipped_note(skipped: Sequence[tuple[int, str]], line_word: str) -> list[str]:
    """A note on lines left out, given by number and text; none if there are none."""
    if not skipped:
        return []
    line, text = skipped[0]
    more = f" and {len(skipped) - 1:,} more" if len(skipped) > 1 else ""
    return [f"Skipped {line_word} {line} ({text.strip()[:40]!r}){more}: not part of the table."]


def assemble(grid: Grid, source: str, expected_names: Sequence[str] = ()) -> Table:
    if not len(grid.lines):
        raise InputError(f"{source} has a header but no rows.")
    names, notes = _unique_names(grid.header or [""] * grid.width)
    # Trailing separators make columns with neither a name nor a value. Only those at the right
    # go, so that the others keep the numbers they have in the file.
    while len(names) > 1 and names[-1] not in expected_names and _is_void(grid, len(names) - 1):
        names.pop()
    table = _table(grid, names, source, notes)
    if not _ends_in_totals(table, grid):
        return table
    notes.append(f"Skipped {grid.line_word} {grid.lines[-1]}: it holds the totals.")
    parsed = {index: values[:-1] for index, values in grid.parsed.items()}
    cut = replace(grid, cells=lambda i: grid.cells(i)[:-1], parsed=parsed, lines=grid.lines[:-1])
    return _table(cut, names, source, notes)


def _table(grid: Grid, names: list[str], source: str, notes: list[str]) -> Table:
    # Columns that referred to their own table would keep every chunk of a stream alive.
    bare = Table(
        source, {}, grid.header is not None, grid.lines, grid.notes + notes, grid.line_word
    )
    columns = {
        name: CellColumn(
            partial(grid.cells, index),
            grid.spelling,
            grid.parsed.get(index),
        )
        for index, name in enumerate(names)
    }
    return replace(bare, columns=columns)


def header_note(has_header: bool) -> str:
    return "The first row names the columns." if has_header else "There is no header row."


def _unique_names(header: Sequence[str]) -> tuple[list[str], list[str]]:
    written = [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in header]
    written = [name or f"column {number}" for number, name in enumerate(written, 1)]
    taken = set(written)
    uses: Counter[str] = Counter()
    names, renamed = [], []
    for name in written:
        uses[name] += 1
        if uses[name] > 1:
            while f"{name} ({uses[name]})" in taken:
                uses[name] += 1
            name = f"{name} ({uses[name]})"
            renamed.append(name)
        names.append(name)
    notes = [f"Repeated column names are numbered, as in {name!r}." for name in renamed[:1]]
    return names, notes


def _is_void(grid: Grid, index: int) -> bool:
    if (grid.header and grid.header[index]) or (
        index in grid.parsed and grid.parsed[index].count()
    ):
        return False
    return (grid.cells(index).str.strip_chars() == "").all()


def _ends_in_totals(table: Table, grid: Grid) -> bool:
    """Whether the last row is called a total, and some column does add up to it."""
    leftmost = range(min(grid.width, 20))
    # The word stands in a column of text, or in the first column whatever that holds.
    worded = [
        i for i in leftmost if i not in grid.parsed or (i == 0 and grid.parsed[0][-1] is None)
    ]
    starts = (grid.cells(index)[-1] for index in worded)
    if not any(_TOTAL.fullmatch((cell or "").strip()) for cell in starts):
        return False
    columns = [table.numbers(name).values for name in table.names]
    with np.errstate(all="ignore"):
        rows, sums = len(table), np.array([np.nansum(values[:-1]) for values in columns])
        for chunk in grid.earlier():
            rows += len(chunk)
            for index, name in enumerate(chunk.names[: len(sums)]):
                sums[index] += np.nansum(chunk.numbers(name).values)
        last = np.array([values[-1] for values in columns])
        return rows >= 3 and bool((np.isclose(sums, last, rtol=1e-3) & (last != 0)).any())
