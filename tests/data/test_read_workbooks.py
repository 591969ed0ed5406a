"""What a workbook says beyond its cells: merged ranges, formulas, sheets and their extent."""

import openpyxl
import pytest
import xlsxwriter

from perceptron_lab.data.readers import read
from perceptron_lab.data.table import ReadOptions
from perceptron_lab.errors import InputError

XOR = [["x1", "x2", "label"], [0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]]
LEGEND = [["x1", "First input"], ["x2", "Second input"], ["label", "Class"], ["id", "Not used"]]


@pytest.fixture
def save(tmp_path):
    def write(merged=(), cells=(), **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        for cell_range in merged:
            sheet.merge_cells(cell_range)
        for name, value in dict(cells).items():
            sheet[name] = value
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return write


def rows_of(table):
    columns = (table.numbers(name).values.tolist() for name in table.names)
    return [table.names, *map(list, zip(*columns, strict=True))]


@pytest.mark.parametrize(
    ("above", "merged"),
    [
        ([], ["A2:A3", "A4:A5"]),
        ([], ["A2:B2", "B3:C3", "C4:C4"]),
        ([["The XOR table"], []], ["A1:C2", "A4:A5"]),
        ([["Inputs", None, "label"]], ["A1:B1", "C1:C2", "C4:C5"]),
    ],
    ids=["down", "across", "under a merged title", "under two rows of names"],
)
def test_each_merged_cell_has_the_value(save, above, merged):
    assert rows_of(read(save(merged, Sheet=above + XOR))) == XOR


def test_a_formula_with_no_saved_value_is_refused(save):
    with pytest.raises(InputError, match=r"cell C3: .* recalculate"):
        read(save(cells={"C3": "=A3+B3"}, Sheet=XOR))


@pytest.mark.parametrize("calculated", [True, False])
def test_the_zero_that_a_library_saves_for_a_formula_is_no_value(tmp_path, calculated):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        for index, row in enumerate(XOR):
            sheet.write_row(index, 0, row)
            if index:
                formula = f"=MOD(A{index + 1}+B{index + 1},2)"
                sheet.write_formula(index, 2, formula, value=row[2] if calculated else 0)
    if calculated:
        assert rows_of(read(tmp_path / "book.xlsx")) == XOR
    else:
        with pytest.raises(InputError, match="cell C2"):
            read(tmp_path / "book.xlsx")


def test_of_two_tables_the_one_called_data_is_read_or_else_the_user_chooses(save):
    assert rows_of(read(save(Description=LEGEND, Data=XOR))) == XOR
    path = save(Legend=LEGEND, Survey=XOR)
    with pytest.raises(InputError, match="--sheet one of 'Legend', 'Survey'"):
        read(path)
    assert rows_of(read(path, ReadOptions(sheet="survey"))) == XOR
    assert rows_of(read(save(Cover=[["Read me"]] * 30, Survey=XOR))) == XOR


@pytest.mark.parametrize(
    "cells", [{"ALL90000": "x"}, {"CQ1048576": " "}, {"XFD1": 1, "A5000": 1}], ids=str
)
def test_a_far_cell_is_named_before_the_sheet_is_loaded(save, cells):
    with pytest.raises(InputError, match=f"as far as {' and '.join(cells)}"):
        read(save(cells=cells, Sheet=XOR))


def test_a_far_cell_that_has_only_a_format_does_no_harm(save):
    book = openpyxl.load_workbook(path := save(Sheet=XOR))
    book.active["ALL90000"].number_format = "0.0"
    book.save(path)
    assert rows_of(read(path)) == XOR


def test_a_header_repeated_between_pages(save):
    assert rows_of(read(save(Sheet=XOR + XOR))) == XOR + XOR[1:]
