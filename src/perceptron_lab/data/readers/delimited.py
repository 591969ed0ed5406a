"""Reads CSV, TSV and whitespace-separated text. No row is lost or merged.

`quotes.py` takes out the quotes, `layout.py` decides the layout, and the rows are parsed here.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.readers.assembly import (
    skipped_note,
    without_repeated_header,
    without_units,
)
from perceptron_lab.data.readers.layout import TextLayout, decide_layout
from perceptron_lab.data.readers.quotes import Records, to_records
from perceptron_lab.data.readers.text import (
    CACHE_SIZED,
    count_characters,
    join_lines,
    line_offset,
    scan_rows,
    split_lines,
)
from perceptron_lab.data.table import RawTable, ReadOptions
from perceptron_lab.errors import InputError

_BREAK = ord("\n")
_REMARK = r"^\s*(?:#(?:\s|#|$)|```)"


class DelimitedParser:
    def __init__(self, start: bytes, options: ReadOptions, source: str) -> None:
        self._layout, self._source = decide_layout(start, options, source), source
        self.lines_above = self._layout.lines_above

    def parse(self, text: bytes, skip: int, first_line: int) -> RawTable:
        raw = parse_delimited(text, self._layout, self._source, skip, first_line)
        return without_repeated_header(without_units(raw, self._layout.unit_lines))


@dataclass(frozen=True)
class _Rows:
    """Records that, after the first `skip`, are meant to be the rows of the table."""

    records: Records
    skip: int
    lines: NDArray[np.int64]
    notes: list[str]


def parse_delimited(
    text: bytes, layout: TextLayout, source: str, skip: int, first_line: int = 1
) -> RawTable:
    """The rows below the first `skip` lines of `text`, whose own first line is `first_line`."""
    start = line_offset(text, skip)
    if start == len(text):
        raise InputError(f"{source} has a header but no rows. If that is data, give --no-header.")
    first_line += skip
    if layout.dialect.runs or text.find(b'"', start) >= 0:
        records = _settle_quotes(text[start:], layout, source, first_line)
        start = skip = 0
    else:
        records = Records(text, layout.dialect)  # Not cut, since that would copy it.

    count, separators = count_characters(records.data, start, "\n" + layout.dialect.separator)
    rows = _Rows(records, skip, first_line + records.offsets(count), [])
    # A short row leaves the last cell empty. With none short, the total shows that none is long.
    columns = _parse(rows, layout) if separators == count * (layout.width - 1) else None
    if columns is None or len(columns[-1]) != count or _needs_a_closer_look(columns[-1]):
        checked = _check_each_row(rows, layout, source)
        if columns is None or checked is not rows:
            rows, columns = checked, _parse(checked, layout)
    if len(columns[0]) != len(rows.lines):
        raise InputError(f"{source}: only {len(columns[0])} of {len(rows.lines)} rows were read.")

    notes = [*layout.notes, *rows.notes]
    if records.spans_lines:
        notes.append("Some quoted cells span several lines.")
    parsed = {index: cells for index, cells in enumerate(columns) if cells.dtype == pl.Float64}
    return RawTable(
        header=layout.header,
        width=layout.width,
        # With no column to parse again, the text need not stay in memory.
        cells=_LazyCells(rows, layout, columns) if parsed else columns.__getitem__,
        parsed=parsed,
        lines=rows.lines,
        cell_options=layout.cell_options,
        notes=notes,
    )


def _needs_a_closer_look(last_column: pl.Series) -> bool:
    if last_column.has_nulls():
        return True
    if last_column.dtype == pl.Float64:
        return last_column.is_nan().any()
    return last_column.str.contains(r"^\s*$").any()


def _settle_quotes(body: bytes, layout: TextLayout, source: str, first_line: int) -> Records:
    """Tells a cell that spans lines from two stray quotes, which would swallow rows."""
    spanning = to_records(body, layout.dialect, layout.multiline is not False)
    if layout.multiline or not spanning.spans_lines:
        return spanning
    lines = split_lines(spanning.data)
    is_ragged = _classify(lines, layout)["ragged"].any()
    if spanning.protects and not (spanning.has_stray_quotes or is_ragged):
        return spanning
    line_by_line = to_records(body, layout.dialect, multiline=False)
    if _classify(split_lines(line_by_line.data), layout)["ragged"].any():
        return spanning
    if is_ragged:
        return line_by_line
    if spanning.has_stray_quotes and not spanning.protects:
        return line_by_line
    steps = np.diff(spanning.offsets(len(lines)), append=body.count(b"\n"))
    raise InputError(
        f"{source}, line {first_line + int(np.argmax(steps > 1))}: a quote opens here and closes "
        "on a later line, yet each line is a whole row. Give --format csv if that is one cell, or "
        "--format tsv with --separator if the quotes are only text."
    )


def _classify(lines: pl.Series, layout: TextLayout) -> pl.DataFrame:
    separator, line = layout.dialect.separator, pl.col(lines.name)
    cells = line.str.count_matches(separator, literal=True) + 1
    blank = line.str.contains(f"^[\\s\\x00\\x{ord(separator):02x}]*$")
    misfit = (cells != layout.width) & ~blank
    remark = line.str.contains(_REMARK)
    return lines.to_frame().select(
        cells=cells, blank=blank, remark=misfit & remark, ragged=misfit & ~remark
    )


def _check_each_row(rows: _Rows, layout: TextLayout, source: str) -> _Rows:
    """The rows without empty lines and comments. Refuses a ragged row."""
    lines = split_lines(rows.records.data)[rows.skip :]
    kinds = _classify(lines, layout)
    if len(ragged := kinds["ragged"].arg_true()):
        row = ragged[0]
        place = f"{source}, line {rows.lines[row]}"
        written = rows.records.restore(lines[row : row + 1]).item()
        raise InputError(_ragged_message(place, written, kinds["cells"][row], row, layout))
    if layout.keeps_empty_rows:
        kinds = kinds.with_columns(blank=kinds["blank"] & (kinds["cells"] != layout.width))
    kept = ~(kinds["blank"] | kinds["remark"])
    if kept.all():
        return rows
    remarks = [(int(rows.lines[row]), lines[row]) for row in kinds["remark"].arg_true()]
    notes = skipped_note(remarks, "line")
    if empty := kinds["blank"].sum():
        notes.append(f"Skipped {empty:,} empty line{'s' * (empty != 1)}.")
    records = replace(rows.records, data=join_lines(lines.filter(kept)))
    return _Rows(records, 0, rows.lines[kept.to_numpy()], notes)


def _ragged_message(place: str, written: str, cells: int, row: int, layout: TextLayout) -> str:
    if row == 0 and layout.header is None:
        advice = "If the table starts below this line, give --skip; else mend it, or --separator."
    elif cells < layout.width:
        advice = "Add the missing cells, or remove the line."
    elif layout.dialect.separator == "\t" and "\t\t" in written:
        advice = "If tabs only line the columns up, give --separator whitespace."
    else:
        advice = "Remove the extra cells, or put quotes around a cell that holds the separator."
    shown = written if len(written) <= 60 else f"{written[:57]}..."
    return (
        f"{place}: this row has {cells:,} cell{'s' * (cells != 1)}, but the table has "
        f"{layout.width:,} columns: {shown!r}. {advice}"
    )


def _parse(rows: _Rows, layout: TextLayout) -> list[pl.Series]:
    """Among floats, NaN is a gap and null a cell that has yet to be looked at as text."""
    cell_options = layout.cell_options
    # polars would take 1.234 for a fraction even when told of decimal commas.
    commas = cell_options.decimal == "," and layout.dialect.separator != ","
    commas = commas and b"." not in rows.records.data
    numeric = layout.numeric if commas or cell_options.reads_as_programs_do else frozenset()
    if layout.may_be_codes and _has_leading_zeros(rows.records):
        numeric -= layout.may_be_codes
    with suppress(pl.exceptions.ComputeError):  # some cell is neither a number nor the usual gap
        columns = _scan(rows, layout, numeric, commas, strict=True).collect().rechunk()
        return [
            c.fill_null(np.nan) if i in numeric and c.has_nulls() else c
            for i, c in enumerate(columns)
        ]
    return _scan(rows, layout, numeric, commas).collect().rechunk().get_columns()


def _has_leading_zeros(records: Records) -> bool:
    """Whether a cell starts as 042 does."""
    codes, separator = np.frombuffer(records.data, np.uint8), ord(records.dialect.separator)
    for at in range(0, len(codes), CACHE_SIZED):
        part = codes[at : at + CACHE_SIZED + 3]
        is_digit = part - np.uint8(ord("0")) < 10
        starts = (part[:-3] == separator) | (part[:-3] == _BREAK)
        if (starts & (part[1:-2] == ord("0")) & is_digit[2:-1] & is_digit[3:]).any():
            return True
    return False


def _scan(
    rows: _Rows,
    layout: TextLayout,
    numeric: frozenset[int] = frozenset(),
    commas: bool = False,
    strict: bool = False,
) -> pl.LazyFrame:
    gaps = dict.fromkeys(map(str, numeric), layout.gap) if strict and layout.gap else {}
    cells = scan_rows(
        rows.records.data,
        layout.dialect.separator,
        {str(i): pl.Float64() if i in numeric else pl.String() for i in range(layout.width)},
        rows.skip,
        decimal_comma=commas,
        null_values=gaps or None,
        ignore_errors=not strict,
    )
    return (
        cells.with_columns(rows.records.restore(pl.col(pl.String))) if rows.records.hides else cells
    )


class _LazyCells:
    """Gives a column's text, parsing again for one that went straight to floats."""

    SINGLE_FETCHES = 2

    def __init__(self, rows: _Rows, layout: TextLayout, columns: list[pl.Series]) -> None:
        self._rows, self._layout, self._columns = rows, layout, list(columns)
        self._fetches = 0

    def __call__(self, index: int) -> pl.Series:
        if self._columns[index].dtype != pl.String:
            self._fetches += 1
            scan = _scan(self._rows, self._layout)
            if self._fetches <= self.SINGLE_FETCHES:
                self._columns[index] = scan.select(str(index)).collect().to_series()
            else:  # A pass for every column would take quadratic time.
                self._columns = scan.collect().get_columns()
        return self._columns[index]
