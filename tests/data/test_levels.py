import polars as pl

from perceptron_lab.data.columns.categories import levels_of


def test_a_number_in_wide_digits_joins_its_own_value():
    names, codes, _ = levels_of(pl.Series(["1", "2", "１"]))
    assert (names, codes.tolist()) == (["1", "2"], [0, 1, 0])
