"""`lab.train`, against the command and against answers that are known."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

import perceptron_lab as lab


def shop(n=300, seed=0):
    random = np.random.default_rng(seed)
    price, colour = random.uniform(0, 10, n).round(2), random.choice(["red", "green", "NA"], n)
    return {
        "price": [None if k % 17 == 0 else p for k, p in enumerate(price.tolist())],
        "colour": colour.tolist(),
        "day": [datetime.date(2024, 1, 1) + datetime.timedelta(int(d)) for d in price * 7 % 50],
        "note": [" ".join(random.choice(["so", "very", "big", "old", "new"], 5)) for _ in price],
        "sold": np.where((price < 5) ^ (colour == "NA"), "yes", "no").tolist(),
    }


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_trains_as_its_file_does(perceptron, frame):
    pl.DataFrame(shop()).write_csv("shop.csv")
    printed = perceptron.json("train", "shop.csv", "--label", "sold", "--epochs", 7, "-o", "m")
    for data in (frame(shop()), "shop.csv"):
        model = lab.train(data, "sold", epochs=7)
        assert dict(model.report) == printed
        assert (model.predictor.coef == lab.load("m").predictor.coef).all()
    assert model.score(frame(shop())) == printed["train_accuracy"]
    assert perceptron("train", "shop.csv", "--label", "sold", "--epochs", 7) in f"{model.report}\n"


@pytest.mark.parametrize("learner", ["kernel", "mlp"])
def test_other_learners_on_a_folder(tmp_path, learner):
    for seed in range(3):
        pl.DataFrame(shop(seed=seed)).write_parquet(tmp_path / f"{seed}.parquet")
    model = lab.train(tmp_path, "sold", learner, ignore=["note", "day"], class_weight={"yes": 1.5})
    assert model.score(pl.DataFrame(shop(seed=9))) > 0.9
    assert model.predict({"price": 1, "colour": "red"}).tolist() == ["yes"]


def test_options_go_by_the_commands_names_or_the_estimators():
    by_option = lab.train("iris", epochs=3, rate=0.5, seed=4, bias=False, ignore=1)
    by_parameter = lab.train(
        "iris", max_iter=3, eta0=0.5, random_state=4, fit_intercept=False, ignore=["1"]
    )
    assert (by_option.report["epochs"], by_option.report["features"]) == (3, 3)
    assert dict(by_option.report) == dict(by_parameter.report)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epoch": 3}, "Did you mean epochs"),
        ({"epochs": 3, "max_iter": 4}, "one option"),
        ({"hidden": 4}, "does not apply"),
        ({"model": "forest"}, "must be one of"),
        ({"holdout": "half"}, "share to hold out"),
        ({"checkpoint": "state"}, "not one"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(lab.InputError, match=message):
        lab.train(pl.DataFrame(shop()), "sold", **options)


def records(kind, n=300):
    random = np.random.default_rng(0)
    if kind == "numbers":
        return pl.DataFrame(random.normal(size=(n, 400)).round(3))
    words = ["".join(random.choice(list("abcdefgh"), 8)) for _ in range(5 * n)]
    return pl.DataFrame({"text": [" ".join(words[5 * k : 5 * k + 5]) for k in range(n)]})


@pytest.mark.parametrize("kind", ["numbers", "text"])
@pytest.mark.parametrize("streamed", [False, True])
def test_copies_of_a_record_are_held_out_together(tmp_path, kind, streamed):
    frame = records(kind).with_columns(label=np.random.default_rng(1).integers(2, size=300))
    for copy in range(4):
        frame.sample(fraction=1, shuffle=True, seed=copy).write_csv(tmp_path / f"{copy}.csv")
    report = lab.train(tmp_path, stream=streamed).report
    assert report["train_accuracy"] > 0.95
    assert 150 < report["validation_rows"] < 330
    assert report["validation_accuracy"] < 0.7


def test_copies_of_full_svmlight_rows_are_held_out_together(file):
    pairs = (
        " ".join(f"{j}:{x}" for j, x in enumerate(row, 1)) for row in records("numbers").rows()
    )
    lines = [f"{k % 2} {row}" for k, row in enumerate(pairs)]
    assert lab.train(file(*lines * 4)).report["validation_accuracy"] < 0.7


@pytest.mark.parametrize("copies_of_the_column", [1, 12])
def test_rows_that_repeat_for_want_of_values_split_at_random(copies_of_the_column):
    level = np.arange(200) % 4
    columns = {f"level {name}": level for name in "abcdefghijkl"[:copies_of_the_column]}
    report = lab.train(pl.DataFrame(columns | {"label": level // 2})).report
    assert (report["validation_rows"], report["validation_accuracy"]) == (40, 1)
