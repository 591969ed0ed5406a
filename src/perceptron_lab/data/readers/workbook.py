"""Reads one sheet of a workbook."""

import datetime
import io
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

import numpy as np
import polars as pl
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from perceptron_lab.data.readers.assembly import Grid, header_note, skipped_note
from perceptron_lab.data.readers.header import Row, find_top
from perceptron_lab.data.readers.layout import SAMPLE_LINES
from perceptron_lab.data.readers.number_formats import Spelling, own_markers
from perceptron_lab.data.readers.source import check_unpacked_size
from perceptron_lab.data.table import ReadOptions
from perceptron_lab.errors import InputError


def read_workbook(data: bytes, options: ReadOptions, source: str) -> Grid:
    with _explained(source):
        if data.startswith(b"PK"):
            members = zipfile.ZipFile(io.BytesIO(data)).infolist()
            check_unpacked_size(sum(member.file_size for member in members), len(data), source)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet, rows = _choose_sheet(workbook, options, source)
    skip = options.skip or 0
    rows = rows[skip:]
    filled = [index for index, row in enumerate(rows) if _count_filled(row)]
    sample = [_as_texts(row) for row in rows[: min(filled, default=0) + SAMPLE_LINES]]
    top = find_top(sample, options, source)
    kept = [index for index in filled if index >= top.first_row]
    if options.keep_empty_rows and kept:
        kept = list(range(max(top.first_row, filled[0]), kept[-1] + 1))
    cells = list(zip(*(rows[index] for index in kept), strict=True))
    # A table need not start in column A.
    used = (i for i, c in enumerate(cells) if _count_filled(c) or (top.header and top.header[i]))
    margin = next(used, 0)
    columns = cells[margin:]
    header = top.header and top.header[margin:]

    others = len(workbook.sheet_names) - 1
    notes = [f"Read sheet {sheet!r}" + (f", one of {others + 1}." if others else ".")]
    notes += skipped_note([(skip + i + 1, " ".join(sample[i])) for i in top.skipped], "row")
    notes.append(header_note(header is not None))
    lines = np.array(kept, dtype=np.int64) + skip + 1
    spelling = Spelling(options.decimal, own_markers(options.missing), typed=True)
    parsed = {
        index: pl.Series([c if type(c) in (float, int) else None for c in column], dtype=pl.Float64)
        for index, column in enumerate(columns)
        if {*map(type, column)} & {float, int}
    }

    @cache
    def text(index: int) -> pl.Series:
        return pl.Series(_as_texts(columns[index]), dtype=pl.String)

    return Grid(header, len(columns), text, parsed, lines, spelling, notes, "row")


@contextmanager
def _explained(source: str) -> Iterator[None]:
    try:
        yield
    except PasswordError:
        raise InputError(f"{source} is locked. Save a copy without the password.") from None
    except (CalamineError, zipfile.BadZipFile, OSError, NotImplementedError) as error:
        if "limit exceeded" in str(error):
            raise InputError(
                f"{source} has too large a sheet ({error}). Look for a stray cell far from the "
                "table, or save the table as CSV."
            ) from None
        raise InputError(
            f"{source} is a truncated or damaged workbook, or some other archive ({error})."
        ) from None


def _choose_sheet(
    workbook: CalamineWorkbook, options: ReadOptions, source: str
) -> tuple[str, Sequence[Sequence[object]]]:
    """The sheet asked for, or else the first visible one that holds a table."""
    if options.sheet is not None:
        names = [_find_sheet(workbook.sheet_names, str(options.sheet), source)]
    else:
        worksheets = [s for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        names = [s.name for s in worksheets if s.visible == SheetVisibleEnum.Visible]
    fullest: tuple[str, Sequence[Sequence[object]]] = ("", [])
    most = -1
    for name in names:
        rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(
            skip_empty_area=False, preserve_errors=True
        )
        filled = list(map(_count_filled, rows))
        if sum(count > 1 for count in filled) > 3:  # A cover sheet has less.
            return name, rows
        if sum(filled) > most:
            fullest, most = (name, rows), sum(filled)
    return fullest


def _find_sheet(names: list[str], wanted: str, source: str) -> str:
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    found = (by_number | {name.casefold(): name for name in names}).get(wanted.casefold())
    if found is None:
        listed = ", ".join(map(repr, names))
        raise InputError(f"{source} has no sheet {wanted!r}. Give --sheet one of {listed}.")
    return found


def _count_filled(cells: Sequence[object]) -> int:
    """Cells of spaces alone are no values, unless there are others beside them."""
    filled = len(cells) - cells.count("")
    return filled if filled and any(not isinstance(c, str) or c.strip() for c in cells) else 0


def _as_texts(cells: Sequence[object]) -> Row:
    return [_as_text(cell) for cell in cells]


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return str(cell.date())
    return str(getattr(cell, "value", cell))  # An error cell has its text in `value`.
