"""One column of a table, turned into text or numbers when first asked.

Given markers or a number format, each cell is read by those alone. Given none, the column infers
them from all its cells, which is for training only.
"""

import re
from collections.abc import Callable
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.readers.number_formats import (
    ANY_MISSING,
    CAPITALS,
    CURRENCIES,
    FEW_CELLS,
    MAY_BE_NUMBER,
    MISSING,
    MULTIPLIERS,
    PLAIN_NUMBER,
    CellOptions,
    NumberFormat,
    are_markers,
    are_numbers,
    is_marker,
    is_number,
    marker_values,
    plain_numbers,
    tidy_column,
    to_floats,
    two_readings,
)
from perceptron_lab.data.table import Numbers

_PLAIN_COLUMN = re.compile(r"[-+.0-9eE ]*")
_NOT_WHOLE = re.compile(f"[.,．，{CURRENCIES}]")
_CODE = re.compile(CAPITALS)
_SAMPLE = 2000
_NO_ROWS = np.empty(0, dtype=np.intp)


class CellColumn:
    """Cells that `fetch` gives as written. `parsed` spares that where a reader has the numbers.

    `parsed` is NaN for a gap and null where the reader could not tell.
    """

    def __init__(
        self, fetch: Callable[[], pl.Series], options: CellOptions, parsed: pl.Series | None = None
    ) -> None:
        self.cell_options = options
        self._fetch = fetch
        self._parsed = parsed
        self._texts: dict[frozenset[str], pl.Series] = {}
        self._numbers: dict[NumberFormat, Numbers] = {}

    def text(self, markers: frozenset[str] | None = None) -> pl.Series:
        """The trimmed cells, with null for these markers."""
        markers = self.markers if markers is None else markers
        if markers not in self._texts:
            if self._few is None:
                found = self._values.filter(are_markers(self._values, markers)).unique().to_list()
            else:
                found = [value for value in self._few if is_marker(value, markers)]
            self._texts[markers] = _without(self._cells, found) if found else self._cells
        return self._texts[markers]

    def numbers(self, format: NumberFormat | None = None) -> Numbers:
        format = format or self.number_format
        if format not in self._numbers:
            values, bad_rows = self._read(format)
            if codes := marker_values(format.missing):
                values = np.where(np.isin(values, codes), np.nan, values)
            self._numbers[format] = Numbers(values, bad_rows)
        return self._numbers[format]

    def exact(self, format: NumberFormat | None = None) -> list[str | None]:
        format = format or self.number_format
        values = self.numbers(format).values
        all_parsed = self._parsed is not None and not self._parsed.null_count()
        # A wide table cannot afford the searches below for each of its columns.
        if all_parsed and format.decimal == "." and not np.isinf(values).any():
            written = zip(self._fetch().to_list(), np.isnan(values).tolist(), strict=True)
            cells = [None if is_gap else cell.strip() for cell, is_gap in written]
            if _PLAIN_COLUMN.fullmatch(" ".join(filter(None, cells))):
                return cells
        plain = plain_numbers(self._cells, format)
        if self.cell_options.typed and self._parsed is not None:
            plain = self._cells.zip_with(self._parsed.is_not_null(), plain)
        finite = plain.str.contains(f"^{PLAIN_NUMBER}$").fill_null(False)
        return plain.set(~finite | pl.Series(np.isnan(values)), None).to_list()

    def with_cells(self, cells: pl.Series) -> "CellColumn":
        """Other text, as a column of the same file."""
        return CellColumn(lambda: cells, self.cell_options)

    @property
    def has_text(self) -> bool:
        """False where the reader made numbers of the cells, so that their text costs a pass."""
        return self._parsed is None

    @cached_property
    def markers(self) -> frozenset[str]:
        """What marks a gap among these cells, if they are read as text."""
        own = self.cell_options.missing
        if self._few is None:
            present = self._present.drop_nulls()
            codes = present.str.contains(f"^{CAPITALS}$").all()
            among_codes = codes and (present.str.len_bytes() == 2).any()
        else:
            words = [word for word in self._few if not self.cell_options.is_missing(word)]
            among_codes = all(map(_CODE.fullmatch, words)) and 2 in map(len, words)
        if among_codes:
            return MISSING - {"na"} | own
        if self._may_hold_numbers and 2 * len(self.numbers().bad_rows) < self._present.count():
            return ANY_MISSING | own
        return MISSING | own if own else MISSING

    @cached_property
    def number_format(self) -> NumberFormat:
        """The format that these cells show, with the file's where they show none."""
        options, cells = self.cell_options, self._not_plain(self._likely_format)
        if cells is None:
            return self._likely_format
        if len(cells) <= FEW_CELLS and not _NOT_WHOLE.search("".join(cells.to_list())):
            return NumberFormat(options.decimal or ".", missing=options.missing)
        marks = self.decimal_marks(self._likely_format)
        if options.decimal:
            marks = marks | {options.decimal} if options.guessed else {options.decimal}
        if not marks:
            # Three decimals throughout are just that. Beside bare integers they may be thousands.
            may_group = options.points_may_group and cells.str.contains("^-?[0-9]+$").any()
            in_doubt = cells.str.contains(two_readings(".," if may_group else ",")).any()
            marks = set() if in_doubt else {"."}
        decimal = marks.pop() if len(marks) == 1 else None
        other = "." if decimal == "," else ","
        grouped = cells.filter(cells.str.contains(other, literal=True))
        symbols = cells.head(_SAMPLE).str.extract(f"([{CURRENCIES}])").drop_nulls()
        return NumberFormat(
            decimal=decimal,
            grouping=decimal is not None and _any_number(grouped, decimal),
            unit=symbols[0] if len(symbols) else "",
            missing=options.missing,
        )

    def decimal_marks(self, format: NumberFormat) -> set[str]:
        """The marks that some cell proves. Empty if all cells are plain numbers in this format."""
        if (cells := self._not_plain(format)) is None:
            return set()
        point, comma = are_numbers(cells, ".").to_numpy(), are_numbers(cells, ",").to_numpy()
        return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}

    @cached_property
    def _likely_format(self) -> NumberFormat:
        options = self.cell_options
        decimal = options.decimal
        if decimal is None and (options.reads_as_programs_do or not self._may_hold_numbers):
            decimal = "."
        return NumberFormat(decimal, missing=options.missing)

    def _not_plain(self, format: NumberFormat) -> pl.Series | None:
        """The filled cells that are text, unless none is a number that needs a closer look."""
        if self._is_plain(format) or not self._may_hold_numbers:
            return None
        cells = self._present
        if self.cell_options.typed and self._parsed is not None:
            cells = cells.filter(self._parsed.is_null())
        return cells.drop_nulls()

    def _quick(self, format: NumberFormat) -> pl.Series | None:
        """Floats for the cells that polars can be trusted with, and null for the others."""
        if self._parsed is not None and self.cell_options.typed:
            return self._parsed
        if format.unit in MULTIPLIERS:
            return None
        if self._parsed is not None and format.decimal == (self.cell_options.decimal or "."):
            return self._parsed
        return self._floats if format.decimal == "." and self._may_hold_numbers else None

    def _is_plain(self, format: NumberFormat) -> bool:
        """Whether `_quick` gives every cell but the gaps."""
        quick = self._quick(format)
        if quick is None or not quick.has_nulls():
            return quick is not None
        unparsed, markers = self._written.filter(quick.is_null()), ANY_MISSING | format.missing
        parts = unparsed.head(_SAMPLE), unparsed  # the first spares a search of a column of words
        return all(are_markers(tidy_column(part), markers).all() for part in parts)

    def _read(self, format: NumberFormat) -> Numbers:
        values = self._quick(format)
        if values is not None and self._is_plain(format):
            return Numbers(values.to_numpy(), _NO_ROWS)
        cells = self.text(ANY_MISSING | format.missing if format.missing else ANY_MISSING)
        if not format.unit and not self._may_hold_numbers:
            return Numbers(np.full(len(cells), np.nan), _filled_rows(cells))
        read = to_floats(plain_numbers(cells, format))
        values = read if values is None else values.fill_null(read)
        numbers, filled = values.to_numpy(), _filled_rows(cells)
        return Numbers(numbers, filled[np.isnan(numbers[filled])])

    @cached_property
    def _written(self) -> pl.Series:
        cells = self._fetch()
        return cells.fill_null("") if cells.has_nulls() else cells

    @cached_property
    def _floats(self) -> pl.Series:
        return to_floats(self._written)

    @cached_property
    def _distinct(self) -> pl.Series:
        """Every value as written; only once if they repeat, so that categories are quick."""
        cells = self._written
        if len(cells) <= FEW_CELLS:
            return cells
        first = cells.head(_SAMPLE)
        return cells.unique() if 2 * first.n_unique() <= len(first) else cells

    @cached_property
    def _few(self) -> set[str] | None:
        """The distinct trimmed values, if they are few."""
        return set(self._values.to_list()) if len(self._distinct) <= FEW_CELLS else None

    @cached_property
    def _values(self) -> pl.Series:
        return tidy_column(self._distinct)

    @cached_property
    def _cells(self) -> pl.Series:
        if self._distinct is self._written:
            return self._values
        unchanged = self._values.equals(self._distinct)
        return self._written if unchanged else tidy_column(self._written)

    @cached_property
    def _present(self) -> pl.Series:
        own = self.cell_options.missing
        return self.text(ANY_MISSING | own if own else ANY_MISSING)

    @cached_property
    def _may_hold_numbers(self) -> bool:
        if self._few is not None:
            return any(map(is_number, self._few))
        return self._values.str.contains(MAY_BE_NUMBER).any()


def _without(cells: pl.Series, unwanted: list[str]) -> pl.Series:
    if len(cells) <= FEW_CELLS:
        return pl.Series([None if c in unwanted else c for c in cells.to_list()], dtype=pl.String)
    return cells.set(cells.is_in(unwanted), None)


def _filled_rows(cells: pl.Series) -> NDArray[np.intp]:
    if len(cells) <= FEW_CELLS:
        return np.flatnonzero([cell is not None for cell in cells.to_list()])
    return np.flatnonzero(cells.is_not_null().to_numpy())


def _any_number(cells: pl.Series, decimal: str) -> bool:
    return any(are_numbers(part, decimal).any() for part in (cells.head(FEW_CELLS), cells))
