"""A student's file, cell by cell as it was written.

A data set's reader takes `#REF!` and `?` for blanks, and refuses a heading between rows. Here a
blank means "no change", so the difference matters.
"""

from dataclasses import replace
from typing import NamedTuple

from perceptron_lab.data.readers import checked_options, content_of, format_of
from perceptron_lab.data.readers.assembly import Grid, assemble
from perceptron_lab.data.readers.delimited import parse_delimited
from perceptron_lab.data.readers.layout import decide_layout
from perceptron_lab.data.readers.source import detect_encoding, to_utf8
from perceptron_lab.data.table import ReadOptions, Table


class Sheet(NamedTuple):
    table: Table
    written: dict[str, list[str]]  # each column's cells, trimmed


def read_sheet(path: str, options: ReadOptions) -> Sheet:
    options = checked_options(replace(options, header=True))
    data, source = content_of(path)
    if format_of(data, options) == "xlsx":
        from perceptron_lab.data.readers.workbook import read_workbook

        grid = read_workbook(data, options, source)
    else:
        grid = _read_text(data, options, source)
    table = assemble(grid, source)
    written = {
        name: [
            (cell or "").strip(" \t\0\u00a0\u200b\ufeff") for cell in grid.cells(i)[: len(table)]
        ]
        for i, name in enumerate(table.names)
    }
    return Sheet(table, written)


def _read_text(data: bytes, options: ReadOptions, source: str) -> Grid:
    text = to_utf8(data, options.encoding or detect_encoding(data, source), source)
    layout = decide_layout(text, options, source)
    separator = layout.dialect.separator.encode()
    # A typed heading such as "Epoch 2" has no separators after it.
    lines = [
        line + separator * (layout.width - 1) * (line[:1].isalpha() and separator not in line)
        for line in text.split(b"\n")
    ]
    return parse_delimited(b"\n".join(lines), layout, source, layout.lines_above)
