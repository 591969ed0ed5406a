"""Whatever another library writes reads back the same."""

import csv
import datetime
import io

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import dump_svmlight_file
from stress.writers import WRITERS, delimited

from perceptron_lab.data.columns import dates
from perceptron_lab.data.readers import reader
from perceptron_lab.data.readers.quotes import Dialect, to_records
from perceptron_lab.data.table import ReadOptions

FEW = settings(max_examples=settings().max_examples // 10)
numbers = st.floats(-1e20, 1e20).map(lambda value: float(f"{value:.12g}"))
words = st.text("aé語 ,;|\t\"'\n#:.", max_size=6).map(lambda inner: f"x{inner}x")
tables = st.lists(st.tuples(st.none() | numbers, words, st.sampled_from("pq")), max_size=8)
OPENING = [("size", "note", "label"), *((i + 0.25, 'a "b"', "p") for i in range(3))]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("round trips") / "data"

    def read(content, **options):
        path.write_bytes(content)
        return reader(path)(ReadOptions(**options))

    return read


@pytest.mark.parametrize("form", WRITERS)
@FEW
@given(rows=tables)
def test_a_table_reads_back_with_no_option(read, form, rows):
    header, *rows = [*OPENING, *rows]
    table = read(WRITERS[form]([header, *rows]))
    sizes, notes, labels = map(list, zip(*rows, strict=True))
    assert table.names == list(header)
    np.testing.assert_equal(table.numbers("size").values, np.array(sizes, float))
    assert (table.text("note").to_list(), table.text("label").to_list()) == (notes, labels)


@given(
    rows=st.lists(st.lists(st.text('a,"\n', max_size=4), min_size=2, max_size=3), min_size=1),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    block=st.integers(1, 20),
)
def test_quotes_may_lie_across_blocks(rows, quoting, block):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("perceptron_lab.data.readers.quotes.CACHE_SIZED", block)
        found = to_records(delimited(rows, ",", quoting).encode(), Dialect(","))
    assert found.rows() == [[cell.strip() for cell in row] for row in rows]


@given(lines=st.lists(st.text("ab \t"), min_size=1), block=st.integers(1, 20))
def test_spaces_may_lie_across_blocks(lines, block):
    text = "".join(f"{line}\n" for line in lines).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("perceptron_lab.data.readers.quotes.CACHE_SIZED", block)
        found = to_records(text, Dialect(" ", runs=True))
    assert found.rows() == [line.split() or [""] for line in lines]


@FEW
@given(
    rows=st.lists(st.lists(st.just(0.0) | numbers, min_size=3, max_size=3), max_size=6),
    base=st.integers(0, 1),
)
def test_svmlight_reads_back(read, rows, base):
    X, file = np.array([[1, 2, 3], *rows]), io.BytesIO()
    dump_svmlight_file(X, np.arange(len(X)), file, zero_based=not base, comment="made here")
    table, found = read(file.getvalue()), np.zeros(X.shape)
    found[np.repeat(range(len(X)), np.diff(table.sparse.indptr)), table.sparse.indices - base] = (
        table.sparse.values
    )
    np.testing.assert_allclose(found, X, rtol=1e-15)
    assert table.text("label").to_list() == list(map(str, range(len(X))))


@FEW
@given(
    moments=st.lists(st.datetimes(datetime.datetime(1800, 1, 1), datetime.datetime(2200, 1, 1))),
    pattern=st.sampled_from(["%FT%T.%fZ", "%d.%m.%Y %T", "%a, %d %b %Y %I:%M:%S %p"]),
)
def test_moments_read_back(moments, pattern):
    cells = pl.Series([moment.strftime(pattern) for moment in moments], dtype=pl.String)
    expected = [(moment - datetime.datetime(1970, 1, 1)).total_seconds() for moment in moments]
    assert 86400 * dates.days(cells, day_first=True) == pytest.approx(expected, abs=1.01)


def test_long_columns_keep_their_rare_cells(read):
    """Far below the sample come another kind of gap, padding and a stray word."""
    rows = [f"{i}.5,{'NA' if i % 9 else i},red" for i in range(3000)]
    table = read("\n".join(["a,b,c", *rows, "1,?, re\u0301d ", "oops,7,n/a"]).encode())
    np.testing.assert_equal(table.numbers("b").values[-3:], [np.nan, np.nan, 7])
    assert (table.numbers("a").bad_rows.tolist(), table.numbers("b").bad_rows.size) == ([3001], 0)
    assert table.text("c")[-3:].to_list() == ["red", "réd", None]
