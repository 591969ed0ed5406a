"""One table gives one model, whichever library saved it in whichever format."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

import perceptron_lab as lab
from perceptron_lab.data.readers import source

KINDS = {
    "size": "numeric",
    "count": "numeric",
    "region": "categorical",
    "member": "categorical",
    "day": "date",
    "note": "text",
}


def generated(seed):
    """Columns of Python values in a random order, with gaps, and then the label."""
    random = np.random.default_rng(seed)
    n = int(random.integers(80, 120))
    words = ["good", "bad", "late,", "café", '"warm"', "cold", "slow", "kind", "dear", "fresh"]
    columns = {
        "size": (random.normal(size=n) * 10.0 ** random.integers(-2, 5)).round(6).tolist(),
        "count": random.integers(-50, 50, n).tolist(),
        "region": random.choice(["NA", "EU", "AS"], n).tolist(),
        "member": (random.random(n) < 0.5).tolist(),
        "day": [datetime.date.fromordinal(int(d)) for d in random.integers(720_000, 740_000, n)],
        "note": [" ".join(random.choice(words, 6)) for _ in range(n)],
    }
    table = {
        str(name): [None if random.random() < 0.05 else cell for cell in columns[name]]
        for name in random.permutation(list(columns))
    }
    return table | {"label": random.choice(["no", "yes"], n).tolist()}


def saved_copies(columns, folder, seed):
    frame = pl.DataFrame(columns)
    # As after a filter, the index has holes.
    index = np.sort(np.random.default_rng(seed).choice(2 * len(frame), len(frame), replace=False))
    pandas = pd.DataFrame(columns, index=index)
    yield "polars frame", frame
    yield "pandas frame", pandas
    for indexed in (False, True):
        polars = frame.with_row_index() if indexed else frame
        for format in ("csv", "excel", "parquet"):
            suffix = {"excel": "xlsx"}.get(format, format)
            ours, theirs = (folder / f"{by} {indexed}.{suffix}" for by in ("polars", "pandas"))
            getattr(polars, f"write_{format}")(ours)
            getattr(pandas, f"to_{format}")(theirs, index=indexed)
            yield from ((path.name, path) for path in (ours, theirs))


@pytest.mark.parametrize("seed", range(2))
def test_every_copy_gives_the_same_columns_and_features(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(source, "CHUNK_BYTES", 3000)
    columns = generated(seed)
    options = {"holdout": 0, "shuffle": False, "epochs": 2}
    expected = lab.train(columns, **options)
    scores = expected.decision_function(columns)
    assert expected.report["columns"] == KINDS
    for name, data in saved_copies(columns, tmp_path, seed):
        for stream in (False,) if "frame" in name else (False, True):
            model = lab.train(data, stream=stream, **options)
            for key in ("rows", "label", "classes", "columns", "filled", "features"):
                assert model.report[key] == expected.report[key], (name, stream, key)
            found = model.decision_function(data, stream=stream)
            np.testing.assert_allclose(found, scores, atol=1e-6, err_msg=f"{name}, {stream=}")
