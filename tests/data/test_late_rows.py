"""A row far down a file counts as one near the top does."""

import pytest

from perceptron_lab.data.readers import source


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(source, "CHUNK_BYTES", 2**16)
    monkeypatch.setattr(source, "_SAMPLE_PLACES", 1)


def test_a_late_row_settles_the_order_of_a_streams_dates(perceptron, file):
    rows = ["seen,label", *["01/02/2024,a", "03/04/2024,b"] * 12_000]
    assert "--day-first" in perceptron.error("train", file(*rows), "--stream")
    perceptron("train", file(*rows, "25/04/2024,b"), "--stream")
    assert "seen (day first" in perceptron.err


@pytest.mark.parametrize("how", ["--stream", "--no-stream"])
def test_a_late_leading_zero_tells_codes_apart(perceptron, file, how):
    rows = [f"{row % 150},{'ab'[row % 2]}" for row in range(60_000)]
    perceptron("train", file("ward,label", *rows, "042,b"), how)
    assert "Categorical (--categorical): ward" in perceptron.err


@pytest.mark.parametrize(("amount", "n_rows"), [(7, 40_001), (160_000, 40_000)])
def test_a_streams_last_row_is_totals_only_if_it_could_be_a_sum(perceptron, file, amount, n_rows):
    rows = ["brand,litres,label", *["Shell,3,a", "Esso,5,b"] * 20_000, f"Total,{amount},b"]
    assert perceptron.json("train", file(*rows), "--stream")["rows"] == n_rows


def test_a_second_header_in_other_capitals_is_no_class(perceptron, file):
    rows = ["red,a", "blue,b"] * 9
    assert perceptron.json("train", file("hue,label", *rows, "Hue,LABEL", *rows))["rows"] == 36
