"""A cell means what its Input says, whatever is beside it and however the file was saved."""

import json
import math
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perceptron_lab.data.columns.kinds import Input, Kind
from perceptron_lab.data.columns.values import (
    cell_number,
    cell_text,
    exact_numbers,
    read_text,
    read_values,
)
from perceptron_lab.data.readers import read
from perceptron_lab.data.readers.number_formats import FEW_CELLS
from perceptron_lab.data.table import ReadOptions
from perceptron_lab.errors import InputError

GAPS = ["", "NA", "n/a", "?", "unknown", "-", "#SPILL!", "-999", "-999.0", "x"]
DIGITS = ["0", "7", "042", "1.5", "1,5", "1.234", "1,234", "0,125", "1,234.5", "1.234,5", "1 234"]
DIGITS += ["1'234.5", "1.234.567", ".5", "2.", "1e3", "1,5E-2", "１２", "1/4", "inf", "1e999"]
numbers = st.builds(
    "{}{}{}".format,
    st.sampled_from(["", "", "", "", "", " ", "-", "+", "−", "$", "-$", "$-", "€", "USD "]),
    st.sampled_from(DIGITS),
    st.sampled_from(["", "", "", "", "", "\u00a0", "%", "-", " €", " kg", "kgs", "K"]),
)
moments = st.builds(
    "{:{}}{}".format,
    st.dates(date(1900, 1, 1), date(2100, 1, 1)),
    st.sampled_from(["%F", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%y", "%d %b %Y", "%A, %B %d, %y"]),
    st.sampled_from(["", "", "T07:11:13.25Z", " 12:05 am", " 3:47 PM", " 23:59:59-05:30", " 7:"]),
)
inputs = st.builds(
    Input,
    name=st.just("a"),
    kind=st.sampled_from([Kind.NUMERIC, Kind.NUMERIC, Kind.DATE, Kind.CATEGORICAL]),
    day_first=st.sampled_from([None, True, False]),
    years=st.sampled_from([(1970, 2069), (1935, 1994)]),
    missing=st.sampled_from([frozenset(), frozenset({"-999", "x"})]),
    not_missing=st.sampled_from([frozenset(), frozenset({"na"})]),
    decimal=st.sampled_from([".", ",", None]),
    grouping=st.booleans(),
    unit=st.sampled_from(["", "", "", "$", "USD", "kg", "K"]),
    codes=st.booleans(),
).filter(lambda column: column.kind is Kind.CATEGORICAL or not column.not_missing)


def table_of(*cells):
    """With enough other values below them that polars does the work, and not Python."""
    cells = [*cells, *(" " * n for n in range(FEW_CELLS))]
    return read(pl.DataFrame({"a": cells, "b": [1] * len(cells)}))


@settings(max_examples=200)
@given(inputs, st.data())
def test_one_cell_is_read_as_it_is_in_any_column(column, data):
    usual = moments if column.kind is Kind.DATE else numbers
    cells = data.draw(st.lists(usual | usual | st.sampled_from(GAPS), min_size=1, max_size=6))
    texts = read_text(table_of(*cells), column).to_list()
    assert texts[: len(cells)] == [cell_text(cell, column) for cell in cells]
    if column.kind is Kind.CATEGORICAL:
        return
    good = {}
    for cell in cells:
        try:
            good[cell] = cell_number(cell, column)
        except InputError:
            with pytest.raises(InputError, match="row 1"):
                read_values(table_of(cell, *good), column)
    if good:
        np.testing.assert_array_equal(
            read_values(table_of(*good), column)[: len(good)], list(good.values())
        )


@given(inputs)
def test_an_input_survives_json(column):
    assert Input.from_json(json.loads(json.dumps(column.to_json()))) == column


@pytest.mark.parametrize(
    "damage",
    [
        {"kind": "x"},
        {"name": 1},
        {"decimal": ";"},
        {"years": [9, 1]},
        {"missing": [1]},
        {"unit": 0},
    ],
)
def test_a_damaged_input_is_refused(damage):
    with pytest.raises(ValueError, match="not"):
        Input.from_json({"name": "a", "kind": "numeric"} | damage)


def test_an_old_model_keeps_na_only_if_it_learned_it():
    saved = Input.from_json({"name": "a", "kind": "categorical", "day_first": None})
    assert cell_text("NA", saved.upgraded(["EU", "NA"], [], False, False)) == "NA"
    assert cell_text("NA", saved.upgraded(["red"], [], False, False)) is None


@pytest.mark.parametrize(
    ("cell", "fields", "expected"),
    [
        ("1,5", {}, 1.5),
        ("1.5", {"decimal": ","}, 1.5),
        ("1.234,5", {}, 1234.5),
        ("1.234", {}, 1.234),
        ("1,234", {"decimal": ","}, 1.234),
        ("1,234", {"grouping": True}, 1234),
        ("1,234", {}, "may be 1234 or 1.234.*--decimal"),
        ("1.234", {"decimal": ","}, "may be 1.234 or 1234.*--decimal"),
        ("-USD 3.50", {"unit": "USD"}, -3.5),
        ("3.5", {"unit": "USD"}, 3.5),
        ("EUR 3.50", {"unit": "USD"}, "not a number in 'USD'"),
        ("€3", {"unit": "$"}, "not a number in"),
        ("950", {"unit": "K"}, "not a number in 'K'"),
        (1.234, {"decimal": ","}, 1.234),
        (Decimal("1.234"), {"decimal": ","}, 1.234),
        (np.float32(0.1), {}, 0.1),
        (-999, {"missing": frozenset({"-999.0"})}, math.nan),
        (pd.NA, {}, math.nan),
        (True, {}, "not a number"),
    ],
)
def test_a_number_has_one_reading_or_the_models(cell, fields, expected):
    column = Input("a", Kind.NUMERIC, **fields)
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            cell_number(cell, column)
    else:
        np.testing.assert_equal(cell_number(cell, column), expected)


@pytest.mark.parametrize("cell", [date(2024, 3, 1), datetime(2024, 3, 1), "1st March 24"])
def test_one_date(cell):
    assert cell_number(cell, Input("a", Kind.DATE)) == (date(2024, 3, 1) - date(1970, 1, 1)).days


@pytest.mark.parametrize("others", [["1,5", "2,5"], ["1.5", "2.5"], ["1", "2"]])
def test_the_decimal_mark_that_a_file_shows_does_not_change_a_cell(file, others):
    table = read(file("a;b", *(f"{cell};x" for cell in ["1.234", *others])))
    assert read_values(table, Input("a", Kind.NUMERIC))[0] == 1.234
    assert read_values(table, Input("a", Kind.NUMERIC, decimal=",", grouping=True))[0] == 1234


@pytest.mark.parametrize("writer", ["xlsx", "parquet"])
def test_typed_numbers_have_no_decimal_mark(tmp_path, writer):
    frame = pd.DataFrame({"a": [1.234, None, 5.678], "b": ["x", "y", "z"]})
    path = tmp_path / f"data.{writer}"
    (frame.to_excel if writer == "xlsx" else frame.to_parquet)(path, index=False)
    table = read(path, ReadOptions(decimal=","))
    column = Input("a", Kind.NUMERIC, decimal=",", grouping=True)
    np.testing.assert_equal(read_values(table, column), [1.234, np.nan, 5.678])
    assert exact_numbers(table, column) == ["1.234", None, "5.678"]


@pytest.mark.parametrize("error", ["#SPILL!", "#CALC!", "#GETTING_DATA", "#WERT!", "Err:502"])
def test_spreadsheet_errors_are_gaps(file, error):
    table = read(file("a,b", "1,x", f"{error},y", "3,x"))
    np.testing.assert_equal(read_values(table, Input("a", Kind.NUMERIC)), [1, np.nan, 3])
