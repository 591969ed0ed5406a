"""A form to fill in on a computer: lines of text above one table, as CSV or xlsx."""

import io
import re
from collections.abc import Sequence

from perceptron_lab.writing.document import TableBlock, escape
from perceptron_lab.writing.formats import render

_NUMBER = re.compile(r"[+-]?(0|[1-9]\d{0,8})(\.\d{1,6})?", re.ASCII)
_COLUMN_WIDTH, _LINE_HEIGHT = 10, 15  # in characters and in points


def csv_form(lines: Sequence[str], table: TableBlock) -> str:
    padding = [""] * (len(table.header) - 1)
    first, *rows = [[escape(line), *padding] for line in [*lines, ""]]
    return render([TableBlock(first, lambda: rows), table], "csv")


def xlsx_form(lines: Sequence[str], table: TableBlock) -> bytes:
    from xlsxwriter import Workbook

    file, width = io.BytesIO(), len(table.header)
    with Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Exercise")
        widths = [
            max(_COLUMN_WIDTH, *(len(cell) + 2 for cell in cells))
            for cells in zip(table.header, *table.rows(), strict=True)
        ]
        for column, characters in enumerate(widths):
            sheet.set_column(column, column, characters)
        sheet.set_landscape()
        sheet.repeat_rows(len(lines) + 1)
        sheet.fit_to_pages(1, 0)
        prose = book.add_format({"text_wrap": True, "valign": "top"})
        for row, line in enumerate(lines):
            sheet.merge_range(row, 0, row, width - 1, "", prose)
            sheet.write_string(row, 0, escape(line), prose)
            sheet.set_row(row, _LINE_HEIGHT * (1 + len(line) // sum(widths)))
        ruled = {"border": 1, "align": "center"}
        heading, given = book.add_format(ruled | {"bold": True}), book.add_format(ruled)
        # Formatted as text, or a spreadsheet would turn a typed 1/3 into a date.
        answer = book.add_format(ruled | {"num_format": "@"})
        for column, name in enumerate(table.header):
            sheet.write_string(len(lines) + 1, column, name, heading)
        for row, cells in enumerate(table.rows(), len(lines) + 2):
            for column, cell in enumerate(cells):
                if not cell:
                    sheet.write_blank(row, column, None, answer)
                elif _NUMBER.fullmatch(cell):
                    sheet.write_number(row, column, float(cell), given)
                else:
                    sheet.write_string(row, column, cell, given)
    return file.getvalue()
