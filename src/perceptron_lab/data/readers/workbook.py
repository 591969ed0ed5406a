"""Reads one sheet of a workbook."""

import datetime
import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, partial
from typing import NamedTuple, cast
from xml.etree import ElementTree

import numpy as np
import polars as pl
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from perceptron_lab.data.readers.assembly import (
    assemble,
    header_note,
    skipped_note,
    without_repeated_header,
    without_units,
)
from perceptron_lab.data.readers.files import File, check_unpacked_size
from perceptron_lab.data.readers.header import SAMPLE_LINES, Row, find_start
from perceptron_lab.data.readers.number_formats import CellOptions, own_markers
from perceptron_lab.data.table import FileReader, FileSplit, RawTable, ReadOptions, Table
from perceptron_lab.errors import InputError

# calamine takes 40 bytes for each cell up to the furthest, empty or not. Past the first figure,
# a sheet with more cells than the second to each that is filled is refused.
ALWAYS_LOADED, MAX_SPARSENESS = 3_000_000, 50
_DIMENSION = re.compile(rb'dimension ref="\w+:([A-Z]+)([0-9]+)"')
_FILLED_CELL = re.compile(rb'c r="([A-Z]+)([0-9]+)"[^>]*(?<!/)>(?!</)')
_FORMULA = re.compile(
    rb'c r="([A-Z]+)([0-9]+)"([^>]*)>\s*<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</[\w:]+>)'
    rb"\s*(?:<(?:\w+:)?v\b[^>]*(?<!/)>([^<]*))?"
)
_END_OF_FORMULA = re.compile(rb"f>(?<=[/:]f>)")
Range = tuple[tuple[int, int], tuple[int, int]]  # the first and last (row, column), from 0


class _Sheet(NamedTuple):
    name: str
    rows: list[list[object]]
    merged: Sequence[Range]
    uncalculated: list[tuple[int, str]]
    """The row, from 0, and the name of each cell whose formula has no saved value."""


class WorkbookReader(FileReader):
    def __init__(self, file: File, options: ReadOptions) -> None:
        self._file, self._options = file, options

    @cached_property
    def _raw(self) -> RawTable:
        return read_workbook(self._file.read(), self._options, self._file.name)

    @property
    def has_rows(self) -> bool:
        return len(self._raw.lines) > 0

    def read(self) -> Table:
        return assemble(self._raw, self._file.name, self._options)

    def splits(self, size: int) -> list[FileSplit]:
        return [partial(WorkbookReader(self._file, self._options).chunks, size)]


def read_cells(data: bytes, options: ReadOptions, source: str) -> list[Row]:
    """Every row of the sheet as text, for a caller that finds its own table."""
    with _explained(source):
        sheet = _Workbook(data, source).choose_sheet(options.sheet)
    _check_calculated(sheet, 0, source)
    _fill_merged(sheet.rows, [(a, b) for a, b in sheet.merged if a[1] == b[1]])
    return [_as_texts(row) for row in sheet.rows]


def visible_sheets(data: bytes, source: str) -> list[str]:
    with _explained(source):
        return _Workbook(data, source).visible


def _check_calculated(sheet: _Sheet, first_row: int, source: str) -> None:
    if cell := next((name for row, name in sheet.uncalculated if row >= first_row), ""):
        raise InputError(
            f"{source}, cell {cell}: the formula has no saved value. Open the workbook in a "
            "spreadsheet program, recalculate it and save it."
        )


def read_workbook(data: bytes, options: ReadOptions, source: str) -> RawTable:
    with _explained(source):
        workbook = _Workbook(data, source)
        sheet = workbook.choose_sheet(options.sheet)
    skip = options.skip or 0
    # A title is merged across the table, and would pass for a header if it were spread first.
    _fill_merged(sheet.rows, [(a, b) for a, b in sheet.merged if a[1] == b[1]])
    rows = sheet.rows[skip:]
    filled = [index for index, row in enumerate(rows) if _count_filled(row)]
    sample = [_as_texts(row) for row in rows[: min(filled, default=0) + SAMPLE_LINES]]
    start = find_start(sample, options, source)
    _check_calculated(sheet, skip + start.first_row, source)
    below_header = [(a, b) for a, b in sheet.merged if a[0] >= skip + start.first_row]
    # What is merged across the whole sheet is a heading or a footnote, not a value.
    _fill_merged(sheet.rows, [(a, b) for a, b in below_header if b[1] - a[1] + 1 < start.width])
    kept = [index for index in filled if index >= start.first_row]
    if options.keep_empty_rows and kept:
        kept = list(range(max(start.first_row, filled[0]), len(rows)))
    cells = list(zip(*(rows[index] for index in kept), strict=True))
    # A table need not start in column A.
    header = start.header
    margin = next((i for i, c in enumerate(cells) if _count_filled(c) or (header and header[i])), 0)
    columns = cells[margin:]

    count = len(workbook.names)
    notes = [f"Read sheet {sheet.name!r}" + (f", one of {count}." if count > 1 else ".")]
    notes += skipped_note([(skip + i + 1, " ".join(sample[i])) for i in start.skipped], "row")
    notes.append(header_note(header is not None))

    @cache
    def text(index: int) -> pl.Series:
        return pl.Series(_as_texts(columns[index]), dtype=pl.String)

    raw = RawTable(
        header=header[margin:] if header else None,
        width=len(columns),
        cells=text,
        parsed={i: found for i, found in enumerate(map(_numbers, columns)) if found is not None},
        lines=np.array(kept, dtype=np.int64) + skip + 1,
        cell_options=CellOptions(options.decimal, own_markers(options.missing), typed=True),
        notes=notes,
        line_word="row",
        sheet=sheet.name,
    )
    return without_repeated_header(without_units(raw, [skip + i + 1 for i in start.units]))


@contextmanager
def _explained(source: str) -> Iterator[None]:
    try:
        yield
    except PasswordError:
        raise InputError(f"{source} is locked. Save a copy without the password.") from None
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        ElementTree.ParseError,
        EOFError,
        OSError,
        RuntimeError,
    ) as error:
        if "limit exceeded" in str(error):
            raise InputError(
                f"{source} has too large a sheet ({error}). Look for a stray cell far from the "
                "table, or save the table as CSV."
            ) from None
        raise InputError(
            f"{source} is a truncated or damaged workbook, or some other archive ({error})."
        ) from None


class _Workbook:
    """calamine reads the cells. What it does not tell of an xlsx file is looked up in the XML."""

    def __init__(self, data: bytes, source: str) -> None:
        self._source = source
        self._zip = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        if self._zip:
            unpacked = sum(member.file_size for member in self._zip.infolist())
            check_unpacked_size(unpacked, len(data), source)
        self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        self.names = self._book.sheet_names
        self.visible = [
            sheet.name
            for sheet in self._book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]

    def choose_sheet(self, wanted: str | None) -> _Sheet:
        """The sheet asked for, or else the only visible one that holds a table."""
        if wanted is not None:
            return self._load(_find_sheet(self.names, str(wanted), self._source))
        fullest, most, tables = _Sheet("", [], [], []), (False, -1), []
        for name in sorted(self.visible, key=lambda name: name.casefold() != "data"):
            sheet = self._load(name)
            filled = list(map(_count_filled, sheet.rows))
            is_table = sum(count > 1 for count in filled) > 3  # A cover sheet has less.
            if is_table and name.casefold() == "data":
                return sheet
            if is_table:
                tables.append(name)
            if (is_table, sum(filled)) > most:
                fullest, most = sheet, (is_table, sum(filled))
            if len(tables) > 1:
                raise InputError(
                    f"{self._source} has a table on sheet {tables[0]!r} and another on "
                    f"{tables[1]!r}. Give --sheet one of {', '.join(map(repr, self.visible))}."
                )
        return fullest

    def _load(self, name: str) -> _Sheet:
        xml = self._sheet_xml(name)
        _check_extent(xml, f"{self._source}, sheet {name!r}")
        ods = self._part("content.xml")  # for which calamine knows no merged ranges
        if re.search(rb'number-rows-spanned="(?!1")', ods):
            raise InputError(f"{self._source} has merged cells. Save it as xlsx, or unmerge them.")
        may_merge = b"mergeCell " in xml if xml else not ods  # They cost a second pass.
        sheet = self._book.get_sheet_by_name(name, load_merged_cells=may_merge)
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        merged = sheet.merged_cell_ranges if may_merge else []
        recalculates = b'fullCalcOnLoad="1"' in self._part("xl/workbook.xml")
        return _Sheet(
            name, cast(list[list[object]], rows), merged, _uncalculated(xml, recalculates)
        )

    def _part(self, path: str) -> bytes:
        return self._zip.read(path) if self._zip and path in self._zip.NameToInfo else b""

    def _sheet_xml(self, name: str) -> bytes:
        """Empty for the other kinds of workbook."""
        book, links = self._part("xl/workbook.xml"), self._part("xl/_rels/workbook.xml.rels")
        if not (book and links):
            return b""
        targets = {link.get("Id"): link.get("Target", "") for link in ElementTree.fromstring(links)}
        for sheet in ElementTree.fromstring(book).iterfind(".//{*}sheet"):
            link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
            if sheet.get("name") == name and link in targets:
                return self._part(posixpath.join("/xl", targets[link]).lstrip("/"))
        return b""


def _check_extent(xml: bytes, place: str) -> None:
    """Refuses a sheet that a stray cell makes too large, before memory is taken for it."""
    stated = _DIMENSION.search(xml, 0, 4096)
    if stated and _column_number(stated[1]) * int(stated[2][:9]) <= ALWAYS_LOADED:
        return
    # The stated extent counts cells that only have a format, which cost nothing.
    count, lowest, rightmost = 0, (b"A", b"1"), (b"A", b"1")
    for cell in _FILLED_CELL.finditer(xml):
        count, lowest = count + 1, (cell[1], cell[2])
        if (len(cell[1]), cell[1]) > (len(rightmost[0]), rightmost[0]):
            rightmost = lowest
    area = _column_number(rightmost[0]) * int(lowest[1][:9])
    if area > max(ALWAYS_LOADED, MAX_SPARSENESS * count):
        cells = " and ".join(dict.fromkeys(b"".join(c).decode() for c in (rightmost, lowest)))
        raise InputError(
            f"{place}: {count:,} values are spread over {area:,} cells, as far as {cells}. "
            "Delete any stray cell far from the table, or save the table as CSV."
        )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**i for i, letter in enumerate(letters[:-5:-1]))


def _uncalculated(xml: bytes, recalculates_on_opening: bool) -> list[tuple[int, str]]:
    """Libraries write formulas with no value, or with 0 and a request to work them out."""
    if not _END_OF_FORMULA.search(xml):
        return []
    formulas = _FORMULA.findall(xml)
    if not (recalculates_on_opening and all(value == b"0" for *_, value in formulas)):
        # A formula may give empty text, and then says that it is text.
        formulas = [f for f in formulas if not f[3] and b't="str"' not in f[2]]
    return [(int(row[:9]) - 1, (column + row).decode()) for column, row, _, _ in formulas]


def _fill_merged(rows: list[list[object]], ranges: Sequence[Range]) -> None:
    """A merged range keeps its value in its first cell only."""
    for (top, left), (bottom, right) in ranges:
        if top < len(rows) and left < len(rows[top]):
            width = len(rows[top][left : right + 1])
            for row in rows[top : bottom + 1]:
                row[left : left + width] = [rows[top][left]] * width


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


def _numbers(cells: Sequence[object]) -> pl.Series | None:
    """The cells that are stored as numbers, with null for the others. None if there are none."""
    kinds = set(map(type, cells))
    if kinds <= {float, int}:
        return pl.Series(np.array(cells, np.float64))
    if kinds.isdisjoint({float, int}):
        return None
    return pl.Series([c if type(c) in (float, int) else None for c in cells], dtype=pl.Float64)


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
