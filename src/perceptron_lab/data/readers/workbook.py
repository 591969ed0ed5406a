"""Reads one sheet of a workbook."""

import datetime
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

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
from perceptron_lab.data.readers.source import check_unpacked_size
from perceptron_lab.data.readers.spelling import Spelling, own_markers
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
    first = next((index for index, row in enumerate(rows) if any(row)), 0)
    top = find_top(rows[: first + SAMPLE_LINES], options, source)
    kept = [index for index in range(top.first_row, len(rows)) if any(rows[index])]
    cells = list(zip(*(rows[index] for index in kept), strict=True))
    # A table need not start in column A.
    used = (i for i, column in enumerate(cells) if any(column) or (top.header and top.header[i]))
    margin = next(used, 0)
    columns = [pl.Series(column, dtype=pl.String) for column in cells[margin:]]
    header = top.header and top.header[margin:]

    others = len(workbook.sheet_names) - 1
    notes = [f"Read sheet {sheet!r}" + (f", one of {others + 1}." if others else ".")]
    notes += skipped_note([(skip + i + 1, " ".join(rows[i])) for i in top.skipped], "row")
    notes.append(header_note(header is not None))
    lines = np.array(kept, dtype=np.int64) + skip + 1
    spelling = Spelling(options.decimal, own_markers(options.missing))
    return Grid(header, len(columns), columns.__getitem__, {}, lines, spelling, notes, "row")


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
) -> tuple[str, list[Row]]:
    """The sheet asked for, or else the first visible one that holds a table."""
    if options.sheet is not None:
        names = [_find_sheet(workbook.sheet_names, str(options.sheet), source)]
    else:
        worksheets = [s for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        names = [s.name for s in worksheets if s.visible == SheetVisibleEnum.Visible]
    fullest: tuple[str, list[Row]] = ("", [])
    most = -1
    for name in names:
        cells = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(
            skip_empty_area=False, preserve_errors=True
        )
        rows = [[_as_text(cell, options.decimal) for cell in row] for row in cells]
        filled = [len(row) - row.count("") for row in rows]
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


def _as_text(cell: object, decimal: str | None) -> str:
    if isinstance(cell, float):
        # The mark is the one that the user gave for numbers typed as text.
        return repr(cell).removesuffix(".0").replace(".", decimal or ".")
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return str(cell.date())
    return str(getattr(cell, "value", cell))  # An error cell has its text in `value`.
