"""Folders, globs and chunks give the rows that one file read whole gives."""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_svmlight_file

from perceptron_lab.data.readers import read, source, svmlight
from perceptron_lab.data.readers.assembly import concat
from perceptron_lab.data.readers.files import files_of
from perceptron_lab.data.table import ReadOptions
from perceptron_lab.errors import InputError

FRAME = pd.DataFrame(
    {"x": np.arange(600) + 0.5, "region": ["a/b", "Nîmes"] * 300, "label": ["p", "q", "q"] * 200}
)
WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "utf-16": lambda frame, path: frame.to_csv(path, index=False, sep="\t", encoding="utf-16"),
    "utf-16 gzip": lambda frame, path: frame.to_csv(
        path, index=False, encoding="utf-16", compression="gzip"
    ),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "parquet gzip": lambda frame, path: Path(path).write_bytes(gzip.compress(frame.to_parquet())),
}


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(source, "CHUNK_BYTES", 1000)


def every_way(name, **options):
    """Whole, in chunks, and in splits that have travelled as they would to a worker."""
    data = source.Source(name, files_of(name), ReadOptions(**options))
    opener = pickle.loads(pickle.dumps(data.open))
    splits = pickle.loads(pickle.dumps([s for path in data.paths for s in opener(path).splits()]))
    yield read(name, ReadOptions(**options))
    for chunks in (data.chunks(), (chunk for split in splits for chunk in split())):
        yield concat([table for chunk in chunks if (table := chunk())])


def assert_holds(name, frame):
    for table in every_way(name):
        assert table.names == list(frame)
        found = zip(*(table.text(column) for column in table.names), strict=True)
        assert sorted(found) == sorted(map(tuple, frame.astype(str).to_numpy()))


@pytest.mark.parametrize("form", WRITERS)
def test_each_format_alone_and_in_a_folder(form):
    Path("parts").mkdir()
    WRITERS[form](FRAME[:400], "parts/1.xlsx")
    assert_holds("parts/1.xlsx", FRAME[:400])
    WRITERS["csv" if form == "jsonl" else form](FRAME[:0], "parts/2.xlsx")
    FRAME[400:].iloc[:, ::-1].to_csv("parts/3.csv", index=False)
    assert_holds("parts", FRAME)
    assert read("parts/*").where(400).startswith("parts/3.csv, ")


@pytest.mark.parametrize("data", ["hive", "hive/*/*"])
@pytest.mark.parametrize("writer", ["pandas", "polars", "csv"])
def test_partition_folders_give_columns(data, writer):
    if writer == "pandas":
        FRAME.to_parquet("hive", partition_cols=["region"])
    elif writer == "polars":  # which also keeps the column in each file
        pl.from_pandas(FRAME).write_parquet("hive", partition_by="region")
    else:
        for region, rows in FRAME.groupby("region"):
            (folder := Path("hive", f"region={region.replace('/', '%2F')}")).mkdir(parents=True)
            rows.drop(columns="region").to_csv(folder / "0.csv", index=False)
    assert_holds(data, FRAME)


def test_a_missing_partition_value_and_folders_above_the_data():
    for year in ("2024", "__HIVE_DEFAULT_PARTITION__"):
        (folder := Path(f"run=3/year={year}")).mkdir(parents=True)
        (folder / "0.csv").write_text("x,label\n1,a\n")
    table = read("run=3")
    assert (table.names, table.text("year").to_list()) == (["x", "year", "label"], ["2024", None])


@pytest.mark.parametrize("columns", [list(FRAME), ["region", "label"]])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("cut", [20, 400])
def test_files_joined_end_to_end(columns, encoding, cut):
    parts = (rows[columns].to_csv(index=False) for rows in (FRAME[:cut], FRAME[cut:]))
    Path("joined").write_bytes(b"".join(part.encode(encoding) for part in parts))
    assert_holds("joined", FRAME[columns])


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_totals_are_left_out_of_training_but_get_a_prediction(form):
    totals = pd.DataFrame({"x": [FRAME.x.sum()], "region": "Total", "label": None})
    WRITERS[form](pd.concat([FRAME, totals], ignore_index=True), "f")
    assert_holds("f", FRAME)
    assert {len(table) for table in every_way("f", keep_empty_rows=True)} == {601}


def test_a_category_called_total_is_data():
    frame = FRAME.replace("Nîmes", "total")
    frame.to_csv("f", index=False)
    assert_holds("f", frame)


def test_empty_lines_of_one_column_keep_their_places_across_chunks():
    Path("f").write_text("x\n" + "1\n\n\n\n" * 900 + "2\n")
    assert {len(table) for table in every_way("f", keep_empty_rows=True)} == {3601}


def test_a_column_that_starts_below_the_first_rows_is_not_lost():
    Path("f").write_text("x,label,\n" + "1.5,p,\n2.5,q,\n" * 30_000 + "3,p,late\n")
    assert read("f").names == ["x", "label", "column 3"]
    *_, last = source.Source("f", ["f"], ReadOptions()).chunks()
    with pytest.raises(InputError, match="values in 'column 3' further down"):
        last()


def test_files_with_different_decimal_marks_are_both_named():
    Path("a.csv").write_text("w;label\n1,5;p\n")
    Path("b.csv").write_text("w;label\n2.5;q\n")
    with pytest.raises(InputError, match=r"a\.csv .* decimal comma, but b\.csv"):
        read("*.csv")


@pytest.mark.parametrize("scanned_from", [0, 10**9])
def test_svmlight_in_parts_equals_scikit_learns(monkeypatch, scanned_from):
    monkeypatch.setattr(svmlight, "SCANNED_FROM", scanned_from)
    lines = [f"{i % 2} {i % 7}:0.10 {9 + i}:-{i}.5\n" for i in range(400)]
    for name, part in {"all": lines, "1.svm": lines[:150], "2.svm": lines[150:]}.items():
        Path(name).write_text("".join(part))
    X, y = load_svmlight_file("all", zero_based=True)
    for table in every_way("*.svm"):
        for ours, theirs in {"indptr": X.indptr, "indices": X.indices, "values": X.data}.items():
            assert np.array_equal(getattr(table.sparse, ours), theirs)
        assert np.array_equal(table.numbers("label").values, y)
        assert table.sparse.exact_values()[-2:] == ["0.10", "-399.5"]


def test_json_lines_with_keys_left_out_and_types_mixed():
    lines = ['{"z": 1, "a": "x"}'] * 200 + ["", '{"a": 2, "new": true}', '{"z": 2.5, "a": null}']
    Path("f").write_text("\n".join(lines))
    for table in every_way("f"):
        assert table.names == ["z", "a", "new"]
        np.testing.assert_equal(table.numbers("z").values[-3:], [1, np.nan, 2.5])
        assert table.text("a")[-3:].to_list() == ["x", "2", None]
        assert table.where(200) == "f, line 202"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": 1}\n\n{"a": \n{"a": 2}', "line 3: this is no JSON object"),
        ('{"a": 1}\n[1]', "line 2: this is no JSON object"),
        (FRAME.to_json(), "Save the table as CSV or JSON lines"),
    ],
    ids=["cut short", "a list", "one document"],
)
def test_json_that_is_not_lines_of_objects(text, cause):
    Path("f").write_text(text)
    with pytest.raises(InputError, match=cause):
        read("f")
