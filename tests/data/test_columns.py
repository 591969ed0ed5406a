from datetime import UTC, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perceptron_lab.data.columns import dates, words
from perceptron_lab.data.columns.categories import categories_of
from perceptron_lab.data.columns.encoder import Chunk
from perceptron_lab.data.columns.kinds import Input, Kind
from perceptron_lab.data.columns.schema import ColumnOptions, infer_schema
from perceptron_lab.data.columns.statistics import fit_transform
from perceptron_lab.data.columns.values import read_values
from perceptron_lab.data.readers import read, read_frame
from perceptron_lab.errors import InputError

ROWS = range(40)


def table_with(name, cells):
    """The column under test comes first, then a feature and a label."""
    rest = {"size": [row % 7 + 0.5 for row in ROWS], "label": [row % 2 for row in ROWS]}
    return read_frame({key: pl.Series(column) for key, column in {name: cells, **rest}.items()})


@pytest.mark.parametrize(
    ("name", "cells", "kept"),
    [
        ("Unnamed: 0", [7 * row % 41 for row in ROWS], False),
        ("customerID", [f"C-{row}" for row in ROWS], False),
        ("Sl. No.", [row + 100 for row in ROWS], False),
        ("x", [row + 1 for row in ROWS], True),
        ("year", [1980 + row for row in ROWS], True),
        ("paid", [250_000 + 977 * row for row in ROWS], True),
        ("store_id", [row % 3 for row in ROWS], True),
    ],
)
def test_identifiers_are_left_out_and_real_features_kept(name, cells, kept):
    assert list(infer_schema(table_with(name, cells)).left_out) == ([] if kept else [name])


@pytest.mark.parametrize(
    ("numbers", "kept"),
    [
        ([842_302 + 977 * row for row in ROWS], False),
        ([842_302 + 977 * (17 * row % 41) for row in ROWS], True),
        ([250_000 + 500 * row for row in ROWS], True),
    ],
)
def test_large_numbers_with_no_name_are_an_id_only_if_in_order_and_not_round(file, numbers, kept):
    table = read(file(*(f"{n},{row % 7}.5,{'ab'[row % 2]}" for row, n in enumerate(numbers))))
    assert list(infer_schema(table).left_out) == ([] if kept else ["column 1"])


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([["0", "1", "2", "3+"][row % 4] for row in ROWS], Kind.CATEGORICAL),
        ([["New York", "Los Angeles"][row % 2] for row in ROWS], Kind.CATEGORICAL),
        ([["win a free prize", "see you at lunch"][row % 2] for row in ROWS], Kind.TEXT),
        ([["今天天气很好", "免费领取大奖"][row % 2] for row in ROWS], Kind.TEXT),
        ([f"{row % 28 + 1}/02/2024" for row in ROWS], Kind.DATE),
    ],
)
def test_kinds(cells, kind):
    assert infer_schema(table_with("a", cells)).inputs[0].kind is kind


def test_a_common_word_among_measurements_is_reported_not_made_a_category():
    table = table_with("a", ["withheld" if row % 3 == 2 else f"{row}.5" for row in ROWS])
    with pytest.raises(InputError, match="--missing 'withheld'"):
        read_values(table, infer_schema(table).inputs[0])


def test_the_label_of_a_truth_table_is_its_last_column(file):
    assert infer_schema(read(file("0,0,0", "0,1,1", "1,0,1", "1,1,1"))).label == "column 3"


@pytest.mark.parametrize(
    "pattern",
    [
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y/%m/%d %H:%M:%S",
        "%d.%m.%Y %H:%M:%S",
        "%d/%m/%y %H:%M:%S",
        "%m/%d/%Y %I:%M:%S %p",
        "%d-%b-%Y %H:%M:%S",
        "%B %d, %Y %H:%M:%S",
        "%a, %d %b %Y %H:%M:%S +0000",
        "%a %b %d %Y %H:%M:%S",
        "%A %d/%m/%Y %H:%M:%S",
        "%B %d, %Y at %I:%M:%S %p",
        "%d%b%Y %H:%M:%S",
        "%Y. %m. %d. %H:%M:%S",
        "%Y年%m月%d日 %H:%M:%S",
        "%Y년 %m월 %d일 %H:%M:%S",
    ],
)
def test_every_spelling_of_a_date_gives_the_same_day(pattern):
    moments = pd.date_range("1999-12-31", "2030-01-01", 50, tz=UTC).floor("s")
    cells = pl.Series([moment.strftime(pattern) for moment in moments])
    assert all(map(dates.is_date, cells))
    seconds = 86400 * dates.days(cells, day_first=not pattern.startswith("%m"))
    assert seconds == pytest.approx([moment.timestamp() for moment in moments], abs=1e-3)


@pytest.mark.parametrize(
    "cell", ["1.2.10.", "12ABC20", "16年9月25日", "Room 1/2/2020", "1, 2, 2020"]
)
def test_what_only_resembles_a_date_is_none(cell):
    assert not dates.is_date(cell)


def test_time_zones_are_applied():
    cells = ["2024-03-01T01:30+05:30", "2024-03-01T22:00-08:00"]
    expected = [datetime.fromisoformat(cell).timestamp() for cell in cells]
    assert 86400 * dates.days(pl.Series(cells), False) == pytest.approx(expected, abs=1e-3)


def test_an_unsettled_date_order_is_asked_for():
    table = table_with("a", [f"0{row % 9 + 1}/02/2024" for row in ROWS])
    with pytest.raises(InputError, match="--day-first"):
        infer_schema(table)
    column = infer_schema(table, ColumnOptions(day_first=True)).inputs[0]
    assert column == Input("a", Kind.DATE, day_first=True, years=(2024, 2024))


def test_numbers_merge_by_value_unless_floats_cannot_tell_them_apart():
    large = [str(2**53), str(2**53 + 1)]
    levels = categories_of(pl.Series(["10", "1", "+1", "1.0", "1", "2", None, *large]))
    assert levels.names == ["1", "2", "10", *large]
    assert levels.codes.tolist() == [2, 0, 0, 0, 0, 1, -1, 3, 4]


def test_the_words_that_saved_models_depend_on():
    terms, rows, numbers = words.split(pl.Series(["WIN £250, win!", None, "Café 你好"]))
    assert [terms[k] for k in numbers] == ["!", ",", "000", "win", "£", "café", "你", "好"]
    assert rows.tolist() == [0] * 5 + [2] * 3


@given(
    st.lists(
        st.tuples(st.none() | st.integers(-9, 9), st.sampled_from("abcdefghijklmnop")),
        min_size=2,
        max_size=60,
    )
)
def test_features_match_pandas_fitted_on_the_chosen_rows(rows):
    frame = pd.DataFrame([(1, "a"), *rows], columns=["n", "c"]).astype({"n": float})
    chosen = np.arange(len(frame)) % 3 != 1
    table = read_frame({"n": pl.Series(frame["n"].tolist()), "c": pl.Series(frame["c"].tolist())})
    inputs = [Input("n", Kind.NUMERIC), Input("c", Kind.CATEGORICAL)]
    values = [read_values(table, column) for column in inputs]
    _, X = fit_transform(inputs, Chunk.of(values, len(frame)), chosen)
    filled = frame["n"].fillna(frame["n"][chosen].mean())
    indicator = [frame["n"].isna()] if frame["n"][chosen].hasnans else []
    one_hot = pd.get_dummies(frame["c"])[sorted(set(frame["c"][chosen]))]
    dense = X if isinstance(X, np.ndarray) else X.toarray()
    assert dense == pytest.approx(np.column_stack([filled, *indicator, one_hot]))


def test_a_number_in_wide_digits_joins_its_own_value():
    names, codes, _ = categories_of(pl.Series(["1", "2", "１"]))
    assert (names, codes.tolist()) == (["1", "2"], [0, 1, 0])
