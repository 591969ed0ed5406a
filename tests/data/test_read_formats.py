"""Workbooks, Parquet, svmlight, sources and the public data sets."""

import datetime
import gzip
import io
import os
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_svmlight_file

from perceptron_lab.data.readers import assembly, files, read
from perceptron_lab.data.table import ReadOptions
from perceptron_lab.errors import InputError


@pytest.fixture
def file(tmp_path):
    def write(content):
        (tmp_path / "f").write_bytes(content)
        return tmp_path / "f"

    return write


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def parquet(**columns):
    saved = io.BytesIO()
    pl.DataFrame(columns).write_parquet(saved)
    return saved.getvalue()


ROWS = {
    "iris.data": 150,
    "sonar.all-data": 208,
    "sonar-with-preamble.txt": 208,
    "wdbc.data": 569,
    "breast-cancer-wisconsin.data": 699,
    "wine.data": 178,
    "data_banknote_authentication.txt": 1372,
    "ionosphere.csv": 351,
    "spambase.data": 4601,
    "pima-indians-diabetes.csv": 768,
    "letter-recognition.data": 20_000,
    "seeds_dataset.txt": 210,
    "mushrooms.csv": 8124,
    "penguins.csv": 344,
    "titanic.csv": 891,
    "Dry_Bean_Dataset.csv": 13_611,
    "Raisin_Dataset.xlsx": 900,
    "SMSSpamCollection": 5574,
    "spam.csv": 5572,
    "heart_scale": 270,
    "a1a": 1605,
    "a1a.t": 30_956,
}


@pytest.mark.parametrize("name", ROWS)
def test_public_row_counts(public_data, name):
    assert len(read(public_data / name)) == ROWS[name]


@pytest.mark.parametrize(
    ("name", "told"),
    [
        ("titanic.csv", {}),
        ("penguins.csv", {}),
        ("Dry_Bean_Dataset.csv", {"sep": ";", "decimal": ","}),
        ("seeds_dataset.txt", {"sep": r"\s+", "header": None}),
        ("sonar-with-preamble.txt", {"skiprows": 3, "header": None}),
    ],
)
def test_public_cells_equal_what_pandas_reads_when_told_how(public_data, name, told):
    table = read(public_data / name)
    frame = pd.read_csv(public_data / name, **told)
    for ours, (_, theirs) in zip(table.names, frame.items(), strict=True):
        if theirs.dtype.kind in "if":
            np.testing.assert_allclose(table.numbers(ours).values, theirs, rtol=1e-15)
        else:
            assert table.text(ours).fill_null("").to_list() == list(theirs.fillna("").str.strip())


@pytest.mark.parametrize("name", ["heart_scale", "a1a"])
def test_svmlight_equals_scikit_learns(public_data, name):
    table = read(public_data / name)
    X, y = load_svmlight_file(public_data / name, zero_based=True)
    assert np.array_equal(table.sparse.indptr, X.indptr)
    assert np.array_equal(table.sparse.indices, X.indices)
    assert np.array_equal(table.sparse.values, X.data)
    assert np.array_equal(table.text("label").cast(float), y)


def test_svmlight_with_comments_qid_and_disorder(file):
    table = read(file(b"# made up\n+1 qid:3 7:0.10  0:2 # a:b\n\n-1\nspam\t2:1e-3\n"))
    assert table.text("label").to_list() == ["+1", "-1", "spam"]
    assert table.lines.tolist() == [2, 4, 5]
    assert table.sparse.indptr.tolist() == [0, 2, 2, 3]
    assert table.sparse.indices.tolist() == [0, 7, 2]
    assert table.sparse.values.tolist() == [2, 0.1, 0.001]
    assert table.sparse.exact_values() == ["2", "0.10", "1e-3"]


def test_svmlight_without_labels_or_without_pairs(file):
    assert read(file(b"1:2 3:4\n2:1\n")).names == []
    assert read(file(b"1\n0\n"), ReadOptions(format="svmlight")).sparse.indptr.tolist() == [0, 0, 0]


def test_a_column_of_times_is_not_svmlight(file):
    assert read(file(b"label\ttime\n1\t12:30\n0\t13:45\n")).names == ["label", "time"]


def test_workbook(file):
    day = datetime.datetime(2024, 1, 2)
    rows = [["Title"], [], [None, "n", "when", "ok"], [None, 0.1, day, True], []]
    rows += [[None, 3, day, False], [None, "#DIV/0!", day, True], [None, "2.5", None, True]]
    path = file(workbook(About=[["Read me"]], Data=rows, Other=[["a"], [1]]))
    table = read(path)
    assert table.names == ["n", "when", "ok"]
    assert table.exact("n") == ["0.1", "3", None, "2.5"]
    assert table.text("when").to_list() == [*["2024-01-02"] * 3, None]
    assert table.text("ok")[1] == "FALSE"
    assert table.where(1).endswith("row 6")
    for sheet in ("other", "4"):
        assert read(path, ReadOptions(sheet=sheet)).names == ["a"]
    with pytest.raises(InputError, match="'About', 'Data'"):
        read(path, ReadOptions(sheet="nope"))


def test_a_stray_cell_in_the_far_corner_of_a_sheet_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "a", "b"
    book.save(tmp_path / "f.xlsx")
    with pytest.raises(InputError, match="stray cell"):
        read(tmp_path / "f.xlsx")


def test_parquet(file):
    data = parquet(x=[0.1, None, np.nan], big=[2**53 + 1, 1, 2], y=["a", " b", ""], z=[[1]] * 3)
    table = read(file(gzip.compress(data)))
    assert table.exact("x") == ["0.1", None, None]
    assert table.exact("big")[0] == str(2**53 + 1)
    assert table.text("y").to_list() == ["a", "b", None]
    assert table.numbers("x").bad_rows.size == 0
    assert table.text("z").null_count() == 3


BAD = {
    "is empty": b"",
    "f is empty": b" \n\n",
    "binary data": np.random.default_rng(0).bytes(5000),
    "damaged gzip": gzip.compress(b"1,2\n" * 100)[:-10],
    "damaged workbook": workbook(Data=[[1, 2]])[:-100],
    "damaged Parquet": parquet(x=[1, 2])[:-20],
    "JSON": b'[{"a": 1, "b": 2}]',
    "line 2: in '1000000000000:1', the index is over": b"1 1:1\n0 1000000000000:1\n",
    "the index is over": b"1 " + b"9" * 400 + b":1\n",
    "line 2: in '3:2', the index appears a second": b"1 3:1\n0 3:1 1:1 3:2\n",
    "line 1: in '2:abc', the value": b"1 1:1 2:abc\n",
    "in '2:1e999', the value": b"1 2:1e999\n",
    "line 2: '4' is not an index:value": b"1 1:1\n0 3:1 4\n",
    "'-3:1' is not an index:value": b"1 1:1\n0 -3:1\n",
    "line 2: this row has no label": b"1 1:1\n2:1\n",
    "several labels": b"1 1:1\n1,2 1:1\n",
    "line 1: this row has several labels": b"0,5 1:0.38 8:1\n1,6 1:0.44 2:1\n",
    "line 2: this row has several labels": b"3 1:1\n0,5,7 1:1\n1,6 2:1\n2,3,4,5 2:1\n",
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_files(file, cause):
    with pytest.raises(InputError, match=cause):
        read(file(BAD[cause]))


@pytest.mark.parametrize(
    "option",
    [{"format": "x"}, {"separator": "ab"}, {"decimal": "x"}, {"encoding": "x"}, {"skip": -1}],
)
def test_bad_options_are_named(file, option):
    with pytest.raises(InputError, match=f"--{next(iter(option))}"):
        read(file(b"1,2\n"), ReadOptions(**option))


@pytest.mark.parametrize(
    ("module", "limit", "content"),
    [
        (files, "MAX_BYTES", b"1,2\n" * 1000),
        (files, "MAX_BYTES", gzip.compress(b"1,2\n" * 1000)),
        (assembly, "MAX_COLUMNS", b"1," * 2000),
    ],
    ids=["plain", "gzip", "columns"],
)
def test_limits(file, monkeypatch, module, limit, content):
    monkeypatch.setattr(module, limit, 1000)
    with pytest.raises(InputError, match="the limit"):
        read(file(content))


def test_names_and_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "xor").write_text("a,b\n1,2\n")
    (tmp_path / "iris").mkdir()
    assert read("xor").names == ["a", "b"]
    assert len(read("iris")) == 150
    causes = {
        "iris/": "no file with data",
        "circle": "mean circles",
        "zzz": "built-in",
        "a/b": "no file",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read(name)


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="needs file permissions")
def test_no_permission(file):
    path = file(b"1,2\n")
    path.chmod(0)
    with pytest.raises(InputError, match="Permission denied"):
        read(path)


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_pipes_and_light_imports(name):
    script = (
        f"import sys; from perceptron_lab.data.readers import read; table = read({name!r});"
        "print(table.numbers('b').values,"
        " {'numba', 'scipy', 'pandas', 'pyarrow', 'sklearn'} & set(sys.modules))"
    )
    piped = gzip.compress(b"a,b\n1,2\n")
    assert subprocess.check_output([sys.executable, "-c", script], input=piped) == b"[2.] set()\n"
