"""Read a student's table: its header, and the cells below or beside it.

A data set's reader takes `#REF!` and `?` for blanks, and refuses a heading between rows. Here a
blank means "no change", so the cells are kept as they were written.
"""

import csv
import io
import re
from itertools import groupby, zip_longest
from typing import NamedTuple

from perceptron_lab.data.readers.assembly import unique_names
from perceptron_lab.data.readers.files import File, detect_encoding, to_utf8
from perceptron_lab.data.readers.layout import given_separator
from perceptron_lab.data.readers.source import checked_options, format_of
from perceptron_lab.data.table import ReadOptions
from perceptron_lab.errors import InputError
from perceptron_lab.tracing.quiz.cells import numbers_in
from perceptron_lab.tracing.quiz.column_names import name_key, roles_of, weight_match

_HEADER_LINES, _HEADER_CELLS = 200, 100  # how far down and across a header is looked for
_PADDING = " \t\0\u00a0\u200b\ufeff"


class Sheet(NamedTuple):
    source: str
    written: dict[str, list[str]]  # each column's cells, trimmed
    places: list[str]  # where each line is in the file
    above: list[list[str]]  # the rows over the table: a title, a name, the exercise


_Rows = list[tuple[int, list[str]]]  # each with its number in the file


def read_sheet(path: str, options: ReadOptions) -> Sheet:
    options = checked_options(options)
    file = File.of(path)
    data, source = file.read(), file.name
    if format_of(file, options) == "xlsx":
        from perceptron_lab.data.readers.workbook import read_cells

        word, splits = "row", [list(enumerate(read_cells(data, options, source), 1))]
    else:
        text = to_utf8(data, options.encoding or detect_encoding(data, source), source).decode()
        separators = given_separator(options) or ",;\t| "
        word, splits = "line", [_split(text, separator, source) for separator in separators]
    tables = [
        [(n, [cell.strip(_PADDING) for cell in row]) for n, row in rows[options.skip or 0 :]]
        for rows in splits
        if any(any(row) for _, row in rows[options.skip or 0 :])
    ]
    if not tables:
        raise InputError(f"{source} is empty.")
    # Spaces also part the words of a title, so they are the separator only if no other will do.
    rows = max(tables[:4], key=lambda rows: max(_header(rows)[0], _side_header(rows)[0]))
    if max(_header(rows)[0], _side_header(rows)[0]) < 2 <= _header(tables[-1])[0]:
        rows = tables[-1]
    (known, top), (known_aside, block) = _header(rows), _side_header(rows)
    if known_aside > known:
        header, *body = map(list, zip_longest(*(row for _, row in block), fillvalue=""))
        top, places = rows.index(block[0]), [f"column {n}" for n in range(2, len(body) + 2)]
        if not header[0] and any(cell.casefold().startswith("step") for cell in block[0][1]):
            header[0] = "step"
    else:
        header, below = rows[top][1], [(n, row) for n, row in rows[top + 1 :] if any(row)]
        body, places = [row for _, row in below], [f"{word} {n}" for n, _ in below]
    if not body:
        raise InputError(f"{source} has a header but no rows.")
    for place, row in zip(places, body, strict=True):
        if any(row[len(header) :]) and any(numbers_in(cell, 1) for cell in row):
            raise InputError(
                f"{source}, {place}: this row has {len(row):,} cells, but the table has "
                f"{len(header):,} columns. Put quotes around a cell that holds the separator."
            )
    columns = zip_longest(header, *(row[: len(header)] for row in body), fillvalue="")
    written = {
        name: cells
        for name, (title, *cells) in zip(unique_names(header)[0], columns, strict=True)
        if title or any(cells)
    }
    return Sheet(source, written, places, [row for _, row in rows[:top]])


def _split(text: str, separator: str, source: str) -> _Rows:
    if separator == " ":
        text = re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]+", " ", text))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        return [(reader.line_num, row) for row in reader]
    except csv.Error as error:
        raise InputError(f"{source}, line {reader.line_num}: not a table ({error}).") from None


def _known(names: list[str]) -> int:
    """How many of these are names of a table's columns; none, unless one names a weight."""
    keys = [name_key(name) for name in names[:_HEADER_CELLS]]
    weights = sum(bool(weight_match(key)) for key in keys)
    return weights and weights + sum(bool(roles_of(key)) for key in keys)


def _header(rows: _Rows) -> tuple[int, int]:
    """How many known names the likeliest header has, and its index."""
    found = [(_known(row), i) for i, (_, row) in enumerate(rows[:_HEADER_LINES]) if any(row)]
    return max(found, key=lambda each: each[0], default=(0, 0))


def _side_header(rows: _Rows) -> tuple[int, _Rows]:
    """The same for a transposed table, with its rows, which lie between empty ones."""
    blocks = [list(block) for full, block in groupby(rows, lambda row: any(row[1])) if full]
    found = [(_known([row[0] for _, row in block]), block) for block in blocks[:_HEADER_LINES]]
    return max(found, key=lambda each: each[0], default=(0, []))
