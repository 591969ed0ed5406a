"""`Model` from Python: a row's prediction depends on that row and the model alone."""

import csv
import datetime
import pickle
import random
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import perceptron_lab as lab
from perceptron_lab.data.columns import words
from perceptron_lab.models.model import Report

WORDS = ["good", "Bad", "soup", "très", "NA", "42", "好吃", "ΟΔΟΣ", "it's", "ﬁne", "!", "the"]
COLUMNS = {
    "amount": lambda r: r.choice([f"{r.gauss(0, 5):.2f}", str(r.randint(0, 9)), "1,234.5", "NA"]),
    "price": lambda r: r.choice([f"{r.randint(1, 99)},{r.randint(1, 9)}", "1.250", "1.100,5"]),
    "region": lambda r: r.choice(["NA", "EU", "AS"]),
    "status": lambda r: r.choice(["unknown", "none", "Open", "open", "NA", "1"]),
    "code": lambda r: r.choice(["0389", "389", "V10", "250.1", "250.10"]),
    "day": lambda r: f"{r.randint(1, 18):02}/{r.randint(1, 12):02}/{r.randint(55, 90)}",
    "note": lambda r: " ".join(r.choices(WORDS, k=5)),
}
MESSAGES = ["text,label", *["win a free prize now,spam", "see you at lunch today,ham"] * 3]
FRUIT = ["size,colour,label", "1,red,cherry", "2,red,cherry", "8,green,melon", "9,yellow,melon"]


def write(path, names, rows):
    with open(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, names, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
    return Path(path)


@pytest.fixture
def train(perceptron, file):
    def train(lines):
        perceptron("train", file(*lines), "-o", "m")
        return lab.load("m")

    return train


@pytest.mark.parametrize("seed", range(10))
def test_any_subset_in_any_order_gets_the_same_predictions(perceptron, monkeypatch, seed):
    r = random.Random(seed)
    names = list(COLUMNS) if seed < 3 else r.sample(list(COLUMNS), r.randint(2, 4))
    classes = ["a", "b", "c"][: r.randint(2, 3)]
    rows = [
        {name: "" if r.random() < 0.15 else COLUMNS[name](r) for name in names}
        | {"label": r.choice(classes)}
        for _ in range(80)
    ]
    learner = ["perceptron", "mlp", "kernel", "perceptron"][seed % 4]
    kinds = [f"--categorical={name}" for name in ("status", "code") if name in names]
    training = write("training.csv", [*names, "label"], rows[:60])
    perceptron("train", training, "--model", learner, "--epochs", 5, *kinds, "-o", "m")
    model = lab.load("m")
    rows.append(dict.fromkeys(names, ""))
    expected = model.predict(write("all.csv", names, rows)).tolist()
    scores = model.decision_function(Path("all.csv"))
    assert len({*expected}) > 2

    assert [model.predict(row)[0] for row in rows] == expected
    alone = np.vstack([model.decision_function(row) for row in rows])
    assert np.allclose(alone, scores, atol=1e-4, equal_nan=True)
    monkeypatch.setattr("perceptron_lab.data.readers.source.CHUNK_BYTES", 400)
    for size in (1, 1, 2, 7, 60):
        chosen = r.sample(range(len(rows)), size)
        subset, wanted = [rows[i] for i in chosen], [expected[i] for i in chosen]
        path = write("subset.csv", r.sample(names, len(names)), subset)
        assert model.predict(path).tolist() == wanted
        assert model.predict(path, stream=True).tolist() == wanted
        assert model.predict(subset).tolist() == wanted
        assert model.predict(pl.DataFrame(subset)).tolist() == wanted


@settings(max_examples=60)
@given(
    st.text("aZ19 .'\t\x1c\u00a0\u0301\u2028ßİΣσé好かไ٣²ﬁ😀한")
    | st.text(st.characters(max_codepoint=0x52F))
)
def test_one_text_has_the_words_that_its_column_would(text):
    assert sorted(set(words.of_cell(text))) == words.split(pl.Series([text]))[0]


@pytest.mark.parametrize("price", [2, 2.345, "2,345", np.float64(2.345), np.int64(2)])
def test_python_numbers_are_not_read_by_the_decimal_mark_of_a_file(train, price):
    model = train(["price;label", "1,5;low", "2,5;low", "1.900,5;high", "2.400,5;high"])
    rows = [{"price": price}, {"price": 3}, {"price": None}]
    assert model.predict(rows).tolist() == ["low", "low", None]
    assert model.predict(rows * 40).tolist() == ["low", "low", None] * 40


def test_python_dates(train):
    model = train(["day,label", "13/01/2024,a", "02/02/2024,a", "15/11/2024,b", "03/12/2024,b"])
    days = [datetime.date(2024, 1, 12), datetime.datetime(2024, 12, 1, 8), pd.Timestamp("2024-12")]
    rows = [{"day": day} for day in days]
    assert model.predict(rows).tolist() == ["a", "b", "b"]
    assert model.predict(rows * 20).tolist() == ["a", "b", "b"] * 20


def test_every_kind_of_rows(train, file):
    model = train(FRUIT)
    Path("parts").mkdir()
    file(*FRUIT[:3], name="parts/1.csv")
    file(FRUIT[0], *FRUIT[3:], name="parts/2.csv")
    frame = pd.read_csv("data.csv")
    assert model.classes_.tolist() == ["cherry", "melon"]
    records = frame.to_dict("records")
    for rows in ("data.csv", Path("parts"), "parts/*.csv", frame, pl.DataFrame(records), records):
        assert model.predict(rows).tolist() == frame["label"].tolist()
        assert model.decision_function(rows).argmax(axis=1).tolist() == [0, 0, 1, 1]
        assert model.score(rows) == 1
    assert model.predict(frame.iloc[3]).tolist() == ["melon"]
    assert model.predict({"Size": 9, "COLOUR": "green"}).tolist() == ["melon"]
    assert model.predict([]).shape == model.predict(frame[:0]).shape == (0,)
    assert model.score(frame.assign(truth="melon"), label="truth") == 0.5
    assert pickle.loads(pickle.dumps(model)).predict(records[0]).tolist() == ["cherry"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"size": 1}, "the data has no column 'colour'"),
        ([{"size": 1, "colour": "red"}, {"size": 2}], "Row 2 has no column 'colour'"),
        ({"size": "big", "colour": "red"}, "'big' is not a number"),
        ({"size": float("inf"), "colour": "red"}, "infinite"),
        ({"size": [1], "colour": ["red", "green"]}, "values"),
        (["red"], "reads columns"),
        ([[1, "red"]], "reads columns"),
        (np.ones((2, 2)), "must be a path"),
        (None, "must be a path"),
    ],
)
def test_rows_that_are_refused(train, rows, message):
    with pytest.raises(lab.InputError, match=message):
        train(FRUIT).predict(rows)


def test_scoring_needs_labels(train):
    with pytest.raises(lab.InputError, match="label="):
        train(FRUIT).score({"size": 1, "colour": "red"})


def test_a_message_is_never_opened_as_a_file(train, file):
    model = train(MESSAGES)
    file("text", "see you at lunch", "see you today", name="free prize")
    for message in ("free prize", "free*", "-", ".", "xor", "https://example.com/prize.txt"):
        assert len(model.predict(message)) == 1
    assert model.predict("free prize").tolist() == ["spam"]
    assert model.predict(Path("free prize")).tolist() == ["ham", "ham"]
    for name in ("data.csv", "absent.csv", str(Path("data.csv").resolve())):
        with pytest.raises(lab.InputError, match="file or a message"):
            model.predict(name)
    assert len(model.predict(["data.csv"])) == 1


@pytest.mark.parametrize("kind", [list, tuple, np.array, pd.Series, pl.Series])
@pytest.mark.parametrize("copies", [1, 30])
def test_a_list_of_messages(train, kind, copies):
    messages = kind(["a free prize", "", "lunch, today"] * copies)
    assert train(MESSAGES).predict(messages).tolist() == ["spam", None, "ham"] * copies


def test_the_report_is_saved(train):
    model = train(FRUIT)
    model.report = Report({"rows": 4, "classes": ["cherry", "melon"]}, "4 rows.\nConverged.")
    lab.save(model, "again")
    report = lab.load("again").report
    assert (report["rows"], dict(report)) == (4, dict(model.report))
    assert str(report) == repr(report) == "4 rows.\nConverged."
