"""Frames, dicts, and the types that Parquet files take from them."""

import datetime
import decimal
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

from perceptron_lab.data.readers import read
from perceptron_lab.data.table import ReadOptions
from perceptron_lab.errors import InputError

MOMENTS = pd.to_datetime(["2024-03-01 05:30", None])
FIRST_CELLS = {
    "string": (pd.Series(["a", None], dtype="str"), "a"),
    "object": (pd.Series(["a", np.nan], dtype=object), "a"),
    "python string": (pd.Series(["a", None], dtype="string[python]"), "a"),
    "category": (pd.Categorical(["b", None], ["a", "b"]), "b"),
    "category of numbers": (pd.Categorical([7, None]), "7"),
    "nullable integer": (pd.array([2**53 + 1, None], "Int64"), str(2**53 + 1)),
    "nullable float": (pd.array([0.1, None], "Float32"), "0.1"),
    "nullable boolean": (pd.array([True, None], "boolean"), "true"),
    "arrow integer": (pd.array([3, None], "int32[pyarrow]"), "3"),
    "decimal": ([decimal.Decimal("1.50"), None], "1.50"),
    "date": ([datetime.date(2024, 3, 1), None], "2024-03-01"),
    "moment": (MOMENTS.as_unit("s"), "2024-03-01 05:30:00.000"),
    "offset": (MOMENTS.tz_localize("+05:30"), "2024-03-01 00:00:00.000000+00:00"),
    "period": (MOMENTS.to_period("M"), str(54 * 12 + 2)),
    "duration": (pd.to_timedelta(["1h", None]), "PT1H"),
}


@pytest.mark.parametrize("saved", [False, True], ids=["frame", "parquet"])
@pytest.mark.parametrize("kind", FIRST_CELLS)
def test_each_type_with_a_gap(tmp_path, kind, saved):
    column, expected = FIRST_CELLS[kind]
    data = pd.DataFrame({"x": column})
    if saved:
        data.to_parquet(data := tmp_path / "f")
    first, second = read(data).text("x")
    assert first.startswith(expected)
    assert second is None


def test_pandas_without_pyarrow():
    script = """
import sys; sys.modules["pyarrow"] = None
import pandas as pd
from perceptron_lab.data.readers import read
when = pd.to_datetime(["2024-03-01 01:00", None]).tz_localize("Europe/Paris")
frame = pd.DataFrame({"s": ["a", None], "n": pd.array([1, None]), "t": when}, index=[5, 9])
table = read(frame.assign(c=frame.s.astype("category")))
print([table.text(name).str.head(13).to_list() for name in table.names])
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed == "[['a', None], ['1', None], ['2024-03-01 00', None], ['a', None]]\n"


@pytest.mark.parametrize(
    "data",
    [
        {"n": [1, None], "s": ["a", "b"]},
        {"n": np.array([1, np.nan]), "s": np.array(["a", "b"])},
        [{"n": 1, "s": "a"}, {"s": "b"}],
        pl.LazyFrame({"n": [1, None], "s": pl.Series(["a", "b"], dtype=pl.Categorical)}),
        pd.DataFrame({"id": ["p", "q"], "n": [1, None], "s": ["a", "b"]}).set_index("id"),
    ],
    ids=["lists", "arrays", "rows", "lazy", "indexed"],
)
def test_every_form_of_frame(data):
    table = read(data)
    assert table.names == ["n", "s"]
    np.testing.assert_equal(table.numbers("n").values, [1, np.nan])
    assert table.text("s").to_list() == ["a", "b"]


def test_one_dict_is_one_row():
    table = read({"n": 0.5, "s": "two words", "gap": None})
    assert [table.text(name).to_list() for name in table.names] == [["0.5"], ["two words"], [None]]


@pytest.mark.parametrize("other", [1, "1,0", np.int8(1), decimal.Decimal(1)], ids=repr)
def test_a_number_among_other_objects_has_no_decimal_mark(other):
    table = read({"x": [2.345, other, None]}, ReadOptions(decimal=","))
    np.testing.assert_equal(table.numbers("x").values, [2.345, 1, np.nan])


@pytest.mark.parametrize(
    "cells",
    [[10**30, 1], [True, False], [(1, 2), "a"], pd.cut([1, 9], 2), pd.Categorical([1, "a"])],
)
def test_other_objects_are_read_as_they_print(cells):
    assert read({"x": pd.Series(cells, dtype=getattr(cells, "dtype", object))}).text(
        "x"
    ).to_list() == list(map(str, cells))


def test_names_that_are_numbers_or_repeat():
    assert read(pd.DataFrame([[1, 2, 3]], columns=[0, "a", "a"])).names == ["0", "a", "a (2)"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [({"a": [1], "b": [1, 2]}, "'b' has 2 values"), ([], "no columns"), (3, "not int")],
)
def test_what_is_no_frame(data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)


@pytest.mark.parametrize("index", [[], ["id"], ["id", "day"]])
def test_an_index_saved_in_parquet_is_left_out(tmp_path, index):
    frame = pd.DataFrame({"id": [4, 9, 2], "day": [1, 1, 2], "a": [0.5, 1, 2]}, index=[7, 3, 4])
    (frame.set_index(index) if index else frame).to_parquet(tmp_path / "f")
    assert read(tmp_path / "f").names == [name for name in frame if name not in index]
    # A model from before, which was trained on the index, still finds it.
    assert {*index} <= {*read(tmp_path / "f", ReadOptions(expected_names=index)).names}


def test_an_index_that_outlived_its_metadata(tmp_path):
    pl.DataFrame({"a": [1, 2], "__index_level_0__": [8, 3]}).write_parquet(tmp_path / "f")
    assert read(tmp_path / "f").names == ["a"]
