import gzip
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_wine

import perceptron_lab as lab
from perceptron_lab.data import builtin
from perceptron_lab.data.columns.encoder import Chunk
from perceptron_lab.training.split import hold_out

PUBLIC = {
    "iris.data": (150, "column 5"),
    "sonar.all-data": (208, "column 61"),
    "sonar-with-preamble.txt": (208, "column 61"),
    "wdbc.data": (569, "column 2"),
    "breast-cancer-wisconsin.data": (699, "column 11"),
    "wine.data": (178, "column 1"),
    "data_banknote_authentication.txt": (1372, "column 5"),
    "ionosphere.csv": (351, "column 35"),
    "spambase.data": (4601, "column 58"),
    "pima-indians-diabetes.csv": (768, "column 9"),
    "letter-recognition.data": (20000, "column 1"),
    "seeds_dataset.txt": (210, "column 8"),
    "mushrooms.csv": (8124, "type"),
    "penguins.csv": (344, "species"),
    "titanic.csv": (891, "Survived"),
    "Dry_Bean_Dataset.csv": (13611, "Class"),
    "Raisin_Dataset.xlsx": (900, "Class"),
    "SMSSpamCollection": (5574, "column 1"),
    "spam.csv": (5572, "v1"),
    "heart_scale": (270, None),
    "a1a": (1605, None),
    "a1a.t": (30956, None),
}
IDS = {
    "wdbc.data": "column 1",
    "breast-cancer-wisconsin.data": "column 1",
    "titanic.csv": "PassengerId",
    "Dry_Bean_Dataset.csv": "Bean ID",
}


@pytest.mark.parametrize("name", PUBLIC)
def test_public_data_trains_with_no_option(perceptron, public_data, name):
    report = perceptron.json("train", public_data / name, "-o", "model")
    assert (report["rows"], report["label"]) == PUBLIC[name]
    if name != "spam.csv":  # which has three stray columns
        assert list(report["left_out"]) == ([IDS[name]] if name in IDS else [])
    predicted = perceptron.json("predict", "model", public_data / name)
    assert (predicted["rows"], predicted["accuracy"]) == (report["rows"], report["train_accuracy"])


@pytest.mark.parametrize("name", ["SMSSpamCollection", "spam.csv"])
@pytest.mark.parametrize("seed", range(3))
def test_a_spam_filter_is_one_command(perceptron, public_data, name, seed):
    report = perceptron.json("train", public_data / name, "--seed", seed)
    assert report["validation_accuracy"] >= 0.98


def test_a1a_predicts_its_wider_test_file(perceptron, public_data):
    perceptron("train", public_data / "a1a", "-o", "model")
    predicted = perceptron.json("predict", "model", public_data / "a1a.t")
    assert predicted["rows"] == 30956
    assert predicted["accuracy"] > 0.82


@pytest.mark.parametrize("name", builtin.NAMES)
def test_built_in_data(perceptron, monkeypatch, name):
    monkeypatch.setattr("perceptron_lab.proofs.diagnosis.SECONDS", 60)  # for a busy machine
    separable = name in ("and", "or", "not", "nand", "nor", "majority", "blobs", "wine")
    assert perceptron.json("train", name)["converged"] or not separable
    report = perceptron.json("train", name, "--margin", 0, "--multiclass", "ovr")
    assert report["converged"] == separable
    assert report["separable"] == (separable or name == "breast-cancer")


def test_the_saved_model_is_the_estimator_on_all_rows(perceptron):
    perceptron("train", "wine", "-o", "model", "--margin", 2, "--class-weight", "CLASS_1=3")
    expected = lab.Perceptron(margin=2, class_weight={1: 3}).fit(*load_wine(return_X_y=True))
    assert lab.load("model").predictor.coef == pytest.approx(expected.coef_)


def test_every_format_gives_the_same_report(perceptron):
    X, y = load_wine(return_X_y=True)
    frame = pl.DataFrame(X).with_columns(target=y)
    frame.write_csv("a.csv")
    frame.write_csv("a.tsv", separator="\t")
    frame.write_csv("a.txt", separator=" ")
    frame.write_parquet("a.parquet")
    Path("a.csv.gz").write_bytes(gzip.compress(Path("a.csv").read_bytes()))
    first, *others = (perceptron("train", path) for path in sorted(Path().iterdir()))
    assert others == [first] * 4
    command = [sys.executable, "-m", "perceptron_lab", "train", "-"]
    piped = subprocess.run(command, input=Path("a.csv").read_bytes(), capture_output=True)
    assert piped.stdout.decode() == first


def test_nothing_is_learned_from_held_out_rows(perceptron, file):
    # Training rows alone give a mean above the boundary; held-out ones would drag it below.
    codes = np.arange(100) % 2
    held = hold_out(Chunk(np.arange(100.0)[:, None], None), codes, 0.2, 0)
    assert np.bincount(codes[held]).tolist() == [10, 10]
    x = np.where(codes, "1", "0").astype(object)
    x[np.flatnonzero(~held & (codes == 1))[:5]] = "1000"
    x[held] = np.where(codes[held], "", "-1000000")
    data = file("x,label", *(f"{value},{code}" for value, code in zip(x, codes, strict=True)))
    assert perceptron.json("train", data)["validation_accuracy"] == 1


def test_memorised_words_do_not_flatter_the_held_out_accuracy(perceptron, file):
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefgh"), 9)) for _ in range(1200)]
    rows = [f"{' '.join(words[4 * i : 4 * i + 4])},{i % 2}" for i in range(300)]
    report = perceptron.json("train", file("message,label", *rows))
    assert (report["columns"], report["train_accuracy"]) == ({"message": "text"}, 1)
    assert report["validation_accuracy"] == pytest.approx(0.5, abs=0.1)


def test_decisions_are_printed_and_each_can_be_overridden(perceptron, file):
    rows = [
        f"{i},{i % 3},{'ab'[i % 2]},2024-01-{i % 28 + 1:02},{i % 7 or ''},{i % 2}"
        for i in range(40)
    ]
    data = file("id,grade,colour,day,size,Class", *rows, "41,1,a,2024-01-01,1,")
    report = perceptron.json("train", data)
    kinds = {"grade": "numeric", "colour": "categorical", "day": "date", "size": "numeric"}
    assert (report["columns"], report["left_out"]) == (kinds, {"id": "an ID"})
    assert (report["filled"], report["rows"], report["rows_without_label"]) == ({"size": 6}, 40, 1)
    assert all(option in perceptron.err for option in ("--label", "--ignore", "--categorical"))
    options = (
        "--label",
        "3",
        "--numeric",
        "ID",
        "--categorical",
        "grade",
        "--ignore",
        "day,size,class",
    )
    report = perceptron.json("train", data, *options)
    assert (report["label"], report["columns"]) == (
        "colour",
        {"id": "numeric", "grade": "categorical"},
    )


@pytest.mark.parametrize("first", [1, 2019, 1_700_000_000])
def test_a_counting_feature_is_not_taken_for_an_id(perceptron, file, first):
    rows = [f"{first + i},{i % 2 / 2},{'no' if i < 2 else 'yes'}" for i in range(4)]
    report = perceptron.json("train", file(*rows))
    assert (report["left_out"], report["train_accuracy"]) == ({}, 1)
    assert report["validation_accuracy"] is None


def test_spellings_of_one_class_are_merged(perceptron, file):
    data = file("x,y", "1,no", "2,No ", "2.5,no", "3,yes", "4,YES", "5,yes")
    assert perceptron.json("train", data)["classes"] == ["no", "yes"]


def test_the_report_says_why_there_was_no_convergence(perceptron):
    assert "no line separates the classes" in perceptron("train", "xor")
    assert "more epochs are needed" in perceptron("train", "breast-cancer", "--epochs", 1)
    assert "virginica from class versicolor" in perceptron(
        "train", "iris", "--multiclass", "argmax"
    )


GOOD = [f"{i}.5,{i % 4}.25,{i % 2}" for i in range(12)]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "data.csv is empty"),
        (["a,b,label"], "no rows"),
        (["a,label", "1,x", "2,x"], "only one class"),
        (["a,b,label", *GOOD, "1,2", *GOOD], "data.csv, line 14"),
        (["a,b,label", *GOOD, "1,oops,0"], "line 14, column 'b': 'oops' is not a number"),
        (["a,b,label", *GOOD, "inf,1,0"], "line 14, column 'a': 'inf' is infinite"),
        (["a,b,label", *GOOD, "1,1e999,0"], "line 14, column 'b'"),
        (["a,label", "1,0.1", "2,0.5", "3,0.7", "4,0.9"], "looks continuous"),
        (["p,n,q", *(f"{'ab'[i % 2]},{i / 3},{'cd'[i % 3 % 2]}" for i in range(9))], "'p' or 'q'"),
        (["1 1:1", "0 1000000000000:1"], "line 2"),
    ],
)
def test_bad_input_gets_one_message_and_spares_the_old_model(perceptron, file, lines, message):
    perceptron("train", "or", "-o", "model")
    old = Path("model").read_bytes()
    assert message in perceptron.error("train", file(*lines), "-o", "model")
    assert Path("model").read_bytes() == old


def test_bad_destinations_and_options(perceptron, file):
    data = file("a,b,label", *GOOD)
    assert "it is an input" in perceptron.error("train", data, "-o", "data.csv")
    assert "no folder" in perceptron.error("train", data, "-o", "nowhere/model")
    assert "Did you mean 'label'" in perceptron.error("train", data, "--label", "lable")
    assert "best" in perceptron.error("train", data, "--keep", "best")
    assert "--class-weight" in perceptron.error("train", data, "--class-weight", "7=1")


def test_a_failed_save_leaves_the_old_file_and_no_litter(perceptron, file, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    perceptron("train", "and", "-o", "model")
    old = Path("model").read_bytes()
    monkeypatch.setattr(os, "fsync", full_disk)
    assert "No space left" in perceptron.error("train", "or", "-o", "model")
    assert (Path("model").read_bytes(), os.listdir()) == (old, ["model"])


def test_terminal_codes_in_a_file_stay_text(perceptron, file):
    data = file("[red]x,label", "1,\x1b[2Ja", "2,\x1b[2Ja", "3,b", "4,b")
    assert "[red]x" in perceptron("train", data)
    assert "\x1b" not in perceptron.out + perceptron.err
