"""A damaged file gives a result or one clear error, and never a traceback."""

import io
import json
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stress.writers import WRITERS

import perceptron_lab as lab
from perceptron_lab.data.columns.schema import infer_schema
from perceptron_lab.data.readers import read
from perceptron_lab.training.material import Material

FEW = settings(max_examples=settings().max_examples // 10)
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
    material = Material.of_table(table, infer_schema(table), ())
    X = material.encoded(material.labelled)[1]
    assert X.shape[0] == len(table)
    return X if isinstance(X, np.ndarray) else X.toarray()


@pytest.mark.parametrize("form", FILES)
@FEW
@given(edits=edits)
def test_damaged_data(path, form, edits):
    with suppress(lab.InputError):
        X = features(path, damaged(FILES[form], edits))
        assert np.isfinite(X).all()
        if form == "gzip" and path.read_bytes().startswith(b"\x1f\x8b"):  # it has a checksum
            assert np.array_equal(X, features(path, FILES[form]))


@FEW
@given(edits=edits)
def test_a_damaged_sheet(path, edits):
    content = repacked(FILES["xlsx"], "xl/worksheets/sheet1.xml", lambda xml: damaged(xml, edits))
    with suppress(lab.InputError):
        assert np.isfinite(features(path, content)).all()


def test_polars_prints_no_panic(path, capfd):
    whole = FILES["parquet"]
    refused = 0
    for at in range(4, 400, 3):
        path.write_bytes(whole[:at] + b"\x7f" + whole[at + 1 :])
        try:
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
@settings(max_examples=settings().max_examples // 4)
@given(
    place=st.integers(0, 200),
    value=st.sampled_from([None, True, -1, 10**12, 10**400, float("nan"), "", "size", [], {}]),
)
def test_a_model_with_any_entry_wrong(path, name, place, value):
    def change(text):
        description = json.loads(text)
        places = list(slots(description))
        holder, key = places[place % len(places)]
        holder[key] = value
        return json.dumps(description)

    whole = Path(__file__).parents[1].joinpath("cli", f"{name}.model").read_bytes()
    path.write_bytes(repacked(whole, "model.json", change))
    rows = path.with_name("rows")
    rows.write_text("size,colour,picked,note\n1,red,2024-06-01,small and sweet\n,,,big\n")
    with suppress(lab.InputError):
        model = lab.load(path)
        assert model.coef_.shape == (1, 2) if "estimator" in name else len(model.predict(rows)) == 2
