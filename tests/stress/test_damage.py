"""A damaged file gives a result or one clear error, and never a traceback."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stress.writers import WRITERS

import perceptron_lab as lab
from perceptron_lab.data.columns.encoder import Chunk
from perceptron_lab.data.columns.schema import infer_schema
from perceptron_lab.data.columns.statistics import fit_transform
from perceptron_lab.data.columns.values import read_values
from perceptron_lab.data.readers import read
from perceptron_lab.data.readers.source import Source
from perceptron_lab.data.table import ReadOptions

ROWS = [
    ["size", "town", "day", "label"],
    *([i + 0.5, ["Rome, GA", "Nîmes"][i % 2], f"2024-01-1{i}", "pq"[i // 4]] for i in range(8)),
]
FILES = {form: write(ROWS) for form, write in WRITERS.items()}
FILES["svmlight"] = b"1 1:0.5 3:2\n0 2:1\n1 1:1e3 # remark\n0 2:4 7:1\n"
TROUBLE = [b"", b'"', b",", b";", b"\t", b"\n", b"\r", b"\0", b"\xff", b"#", b":", b"9" * 30]
edits = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 3), st.sampled_from(TROUBLE) | st.binary(max_size=2)),
    min_size=1,
    max_size=3,
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("damage") / "file"


def damaged(content, edits):
    for share, length, new in edits:
        at = int(share * len(content))
        content = content[:at] + new + content[at + length :]
    return content


def repacked(content, name, change):
    """The damage is under a sound checksum, as when a faulty program wrote the file."""
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(io.BytesIO(), "w") as new:
        file = new.fp
        for part in old.namelist():
            new.writestr(part, change(old.read(part)) if part == name else old.read(part))
    return file.getvalue()


def features(path, content):
    path.write_bytes(content)
    table = read(path)
    inputs = infer_schema(table).inputs
    chunk = Chunk.of([read_values(table, column) for column in inputs], len(table))
    _, X = fit_transform(inputs, chunk, np.ones(len(table), bool))
    assert X.shape[0] == len(table)
    return X if isinstance(X, np.ndarray) else X.toarray()


def share_accepted(check, inputs):
    """Runs `check` on each input. A check that only ever met refusals would prove nothing."""
    accepted = []

    @settings(max_examples=settings().max_examples // 4)
    @given(inputs)
    def run(value):
        try:
            check(value)
        except lab.InputError:
            accepted.append(False)
        else:
            accepted.append(True)

    run()
    return np.mean(accepted)


@pytest.mark.parametrize("form", FILES)
def test_damaged_data(path, form):
    sound = features(path, FILES[form])

    def check(edits):
        X = features(path, damaged(FILES[form], edits))
        assert np.isfinite(X).all()
        if form == "gzip" and path.read_bytes().startswith(b"\x1f\x8b"):  # it has a checksum
            assert np.array_equal(X, sound)

    share_accepted(check, edits)  # Most of these are rightly refused, unlike those below.


@pytest.mark.parametrize("form", WRITERS)
def test_most_tables_with_one_odd_cell_are_read(path, form):
    def check(change):
        row, column, text = change
        rows = [list(map(str, cells)) for cells in ROWS]
        rows[row][column] += text
        X = features(path, WRITERS[form](rows))
        assert len(X) == len(ROWS) - 1
        assert np.isfinite(X).all()

    odd = st.sampled_from(['"', ",", ";", "\t", "\n", "#", ":", "9" * 30, " ", "é"])
    changes = st.tuples(st.integers(1, 8), st.sampled_from([1, 3, 1, 0, 2]), odd)
    assert share_accepted(check, changes) > 0.5


def test_a_damaged_sheet(path):
    def check(edits):
        sheet = "xl/worksheets/sheet1.xml"
        content = repacked(FILES["xlsx"], sheet, lambda xml: damaged(xml, edits))
        assert np.isfinite(features(path, content)).all()

    check([])
    assert share_accepted(check, edits) > 0.1


@pytest.mark.parametrize("streamed", [False, True])
def test_polars_prints_no_panic(path, capfd, streamed):
    whole = FILES["parquet"]
    refused = 0
    for at in range(4, 400, 3):
        path.write_bytes(whole[:at] + b"\x7f" + whole[at + 1 :])
        try:
            if streamed:
                for chunk in Source(str(path), [str(path)], ReadOptions()).chunks():
                    chunk()
            else:
                read(path)
        except lab.InputError:
            refused += 1
    assert refused
    assert capfd.readouterr().err == ""


def slots(value):
    """Every place in a JSON value."""
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


@pytest.mark.parametrize("name", ["version-1", "version-2-estimator"])
def test_a_model_with_any_entry_wrong(path, name):
    whole = Path(__file__).parents[1].joinpath("cli", f"{name}.model").read_bytes()
    rows = path.with_name("rows")
    rows.write_text("size,colour,picked,note\n1,red,2024-06-01,small and sweet\n,,,big\n")

    def check(changes):
        def change(text):
            description = json.loads(text)
            places = list(slots(description))
            for place, value in changes:
                holder, key = places[place % len(places)]
                holder[key] = value
            return json.dumps(description)

        path.write_bytes(repacked(whole, "model.json", change))
        model = lab.load(path)
        assert model.coef_.shape == (1, 2) if "estimator" in name else len(model.predict(rows)) == 2

    check([])
    wrong = st.sampled_from([None, True, -1, 10**12, 10**400, float("nan"), "", "size", [], {}])
    changes = st.lists(st.tuples(st.integers(0, 200), wrong), min_size=1, max_size=1)
    assert 0 < share_accepted(check, changes) < 1
