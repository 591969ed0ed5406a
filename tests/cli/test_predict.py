import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_wine
from sklearn.pipeline import make_pipeline
from stress.writers import workbook

import perceptron_lab as lab

FRUIT = ["size,colour,label", "1,red,cherry", "2,red,cherry", "8,green,melon", "9,yellow,melon"]


@pytest.fixture
def predict(perceptron, file):
    def predict(training, rows, *options):
        perceptron("train", file(*training, name="training"), "-o", "model")
        header, *lines = perceptron("predict", "model", file(*rows), *options).splitlines()
        assert "prediction" in header.split(",")
        return lines

    return predict


def test_columns_match_by_name_and_no_row_is_lost(perceptron, predict):
    rows = ["note,COLOUR,Size", "a,green,9", "b,blue,1", "c,RED,", "d,,9"]
    assert predict(FRUIT, rows, "--copy", "note") == ["a,melon", "b,cherry", "c,cherry", "d,melon"]
    assert "unseen category" in perceptron.err
    assert "Accuracy" not in perceptron.err


def test_accuracy_counts_the_labelled_rows(perceptron, predict):
    rows = ["label,size,colour", "Cherry,1,red", ",1,red", "cherry,9,green"]
    assert predict(FRUIT, rows) == ["cherry", "cherry", "melon"]
    assert "50.00%" in perceptron.err


def test_each_file_spells_its_dates_its_own_way(perceptron, predict, file):
    training = ["day,label", "2024-01-01,a", "2024-03-01,a", "2024-09-01,b", "2024-11-01,b"]
    assert predict(training, ["day", "14.12.2024", "01/13/2024"]) == ["b", "a"]
    assert predict(training, ["day", "01.12.2024"], "--day-first") == ["b"]
    assert predict(training, ["day", "01/12/2024"], "--month-first") == ["a"]
    assert "--day-first" in perceptron.error("predict", "model", file("day", "01/12/2024"))


def test_a_missing_column_is_named(perceptron, predict, file):
    predict(FRUIT, FRUIT)
    assert "no column 'colour'" in perceptron.error(
        "predict", "model", file("size,label", "1,cherry")
    )


@pytest.mark.parametrize("rows", [["a,1.5,0.5", "b,9.5,0.5"], ["1.5,0.5", "9.5,0.5"]])
def test_without_a_header_columns_match_by_position(predict, rows):
    assert predict(["a,1.5,0.1", "a,2.5,0.9", "b,8.5,0.2", "b,9.5,0.8"], rows) == ["a", "b"]


def test_a_position_that_could_mean_two_things_is_refused(perceptron, file):
    training = [f"{1000000 + 977 * i},{i % 2},{i % 2}" for i in range(30)]
    perceptron("train", file(*training), "--label", 3, "-o", "model")
    assert perceptron("predict", "model", file("5000000,0", "5000001,7")).split()[1:] == ["0", "1"]
    assert "--label" in perceptron.error("predict", "model", file("5000000,1", "5000001,0"))


def test_svmlight_keeps_its_base_and_width(perceptron, predict):
    lines = predict(["0 0:5 1:7", "1 2:9"], ["0 1:7", "1 2:9 8:1"], "--scores")
    coef, intercept, _ = lab.load("model").predictor
    scores = [float(line.split(",")[1]) for line in lines]
    assert scores == pytest.approx(np.array([[0, 7, 0], [0, 0, 9]]) @ coef[0] + intercept)


@pytest.mark.parametrize(("label", "written"), [("=1+1", "'=1+1"), ("-1", "-1"), ("+1", "+1")])
def test_no_prediction_is_a_formula(predict, label, written):
    assert predict(["x,label", f"1,{label}", "2,7"], ["x", "1"]) == [written]


@pytest.mark.parametrize("library", [pd, pl])
def test_a_trained_model_predicts_frames_and_paths(predict, library):
    predict(FRUIT, FRUIT)
    frame = library.DataFrame({"colour": ["green", None], "size": [None, 1]})
    assert lab.load("model").predict(frame).tolist() == ["melon", "cherry"]
    assert lab.load("model").predict("data.csv").tolist() == ["cherry"] * 2 + ["melon"] * 2


@pytest.mark.parametrize(
    "labels", [[5, 6, 7], ["a", "b", "c"], [True, False, True], np.array(list("xyz"), object)]
)
@pytest.mark.parametrize("named", [False, True])
def test_an_estimator_survives_saving(perceptron, labels, named):
    X, y = load_wine(return_X_y=True, as_frame=named)
    y = np.array(labels)[y]
    model = lab.Perceptron(margin=1, class_weight={y[0]: 2}).fit(X, y)
    lab.save(model, "model")
    loaded = lab.load("model")
    assert loaded.get_params() == model.get_params()
    assert_array_equal(loaded.coef_, model.coef_)
    assert_array_equal(loaded.predict(X), model.predict(X), strict=True)
    assert loaded.partial_fit(X, y).mistakes_.tolist() == [0]
    pd.DataFrame(X).assign(label=y).to_csv("wine.csv", index=False, header=named)
    assert perceptron.json("predict", "model", "wine.csv")["accuracy"] == 1


def test_a_version_1_file_opens(perceptron, file):
    rows = file("size,colour,picked,note", "1,red,2024-06-01,small and sweet", "9,green,,very big")
    assert perceptron("predict", Path(__file__).with_name("version-1.model"), rows).split() == [
        "prediction",
        "cherry",
        "melon",
    ]


@pytest.mark.parametrize("version", [1, 2])
def test_an_estimator_of_each_version_opens(perceptron, file, version):
    path = Path(__file__).with_name(f"version-{version}-estimator.model")
    frame = pd.DataFrame({"a": [0, 1], "b": [0, 0]})
    assert lab.load(path).feature_names_in_.tolist() == ["a", "b"]
    assert lab.load(path).predict(frame).tolist() == ["no", "yes"]
    assert perceptron("predict", path, file("b,a", "0,0", "0,1")).split()[1:] == ["no", "yes"]


def test_saving_a_pipeline_says_what_to_do(tmp_path):
    with pytest.raises(lab.InputError, match=r"not a Pipeline.*pickle"):
        lab.save(make_pipeline(lab.Perceptron()).fit([[0], [1]], [0, 1]), tmp_path / "model")


@pytest.mark.parametrize(
    ("training", "rows", "count"),
    [
        (FRUIT, ["size,colour", ",", "1,red", "", '"",""', "9,green", ",", ",", ""], 6),
        (FRUIT, [",", "1,red", ",", "9,green"], 4),
        (FRUIT, ["size\tcolour", "1\tred", "\t", "9\tgreen"], 3),
        (["x,label", "1,a", "9,b"], ["x", "1", '""', "", "9", ""], 4),
    ],
)
def test_a_row_with_every_cell_missing_is_a_row(predict, training, rows, count):
    assert len(predict(training, rows)) == count


def test_an_empty_row_of_a_sheet_is_a_row(perceptron, predict):
    predict(FRUIT, FRUIT)
    Path("sheet").write_bytes(workbook([["size", "colour"], [1, "red"], [], [9, "green"], [" "]]))
    assert perceptron.json("predict", "model", "sheet")["predictions"][::2] == ["cherry", "melon"]


def test_a_damaged_or_newer_model_is_refused(perceptron, predict):
    predict(FRUIT, FRUIT)
    whole = Path("model").read_bytes()
    original = lab.load("model").predictor.coef
    for size in range(0, len(whole), 7):
        for damaged in (whole[:size], whole[:size] + b"\xff" + whole[size + 1 :]):
            Path("other").write_bytes(damaged)
            try:
                assert_array_equal(lab.load("other").predictor.coef, original)
            except lab.InputError as error:
                if "truncated or damaged" not in str(error):
                    raise
    for change, message in [({"version": 4}, "newer"), ({"classes": list("abc")}, "damaged")]:
        with zipfile.ZipFile("model") as old, zipfile.ZipFile("other", "w") as new:
            new.writestr("model.json", json.dumps(json.loads(old.read("model.json")) | change))
            new.writestr("w", old.read("w"))
            new.writestr("b", old.read("b"))
        assert message in perceptron.error("predict", "other", "data.csv")


def test_a_closed_pipe_ends_quietly(perceptron):
    perceptron("train", "parity16", "--epochs", 1, "-o", "model")
    command = [sys.executable, "-m", "perceptron_lab", "predict", "model", "parity16"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 141


MESSAGES = [
    "spam\twin a free prize now",
    "ham\tsee you at lunch today",
    "spam\tclaim your free cash",
    "ham\tare you home yet",
]


@pytest.mark.parametrize("training", [MESSAGES, ["label\ttext", *MESSAGES]])
@pytest.mark.parametrize(
    "rows",
    [
        ["win a free prize"],
        ["#win a free prize", "claim free cash now"],
        ["win a free cash prize now, see you", "claim your free prize now, at home"],
        ["win a free prize, now, cash", "claim your free prize"],
    ],
)
def test_bare_messages_stay_whole(predict, training, rows):
    quoted = ["message", *(f'"{row}"' for row in rows)]
    expected = predict(["label\tmessage", *MESSAGES], quoted, "--scores")
    assert len(expected) == len(rows)
    assert predict(training, rows, "--scores") == expected


def test_a_first_row_of_categories_is_not_taken_for_a_header(perceptron, file):
    training = file("red,big,yes", "blue,small,no", "red,small,yes", "blue,big,no")
    perceptron("train", training, "--no-header", "--label", 3, "-o", "model")
    rows = file("red,big", "blue,small", "blue,small")
    assert perceptron.json("predict", "model", rows)["predictions"] == ["yes", "no", "no"]


def test_thousands_are_not_mistaken_for_decimals(perceptron, predict, file):
    training = ["price;label", "1.250;cheap", "950;cheap", "9.500;dear", "12.000,50;dear"]
    assert predict(training, ["id;price", "1;9.500"], "--decimal", ",") == ["dear"]
    assert predict(training, ["id;price", "1;9.500"]) == ["dear"]
    predict(["price;label", "1,5;cheap", "9,5;dear"], ["id;price", "1;9.5"])
    assert "--decimal" in perceptron.error("predict", "model", file("id;price", "1;9.500"))


def test_a_saved_estimator_reads_svmlight_once_told_the_base(perceptron, file):
    lab.save(lab.Perceptron().fit(np.eye(2), [0, 1]), "model")
    rows = file("0 1:1", "1 2:1")
    assert "--index-base" in perceptron.error("predict", "model", rows)
    assert perceptron.json("predict", "model", rows, "--index-base", 1)["accuracy"] == 1


def test_unused_svmlight_indices_cost_nothing(perceptron, predict):
    rows = ["1 1:1 60000000:1", "0 2:1", "1 60000000:2", "0 2:3"]
    assert predict(rows, [*rows, "0 2:9 77:5"]) == ["1", "0", "1", "0", "0"]
    assert lab.load("model").predictor.coef.shape == (1, 3)
    assert perceptron.json("prove", "training")["columns"][-1] == "index 60000000"
