"""The baseline, the metrics of each class, and columns that give the label away."""

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as peer

import perceptron_lab as lab
from perceptron_lab.models.metrics import Metrics


def noisy(n=600, n_classes=2, seed=0):
    random = np.random.default_rng(seed)
    y = random.choice(n_classes, n, p=np.arange(1, n_classes + 1) / sum(range(n_classes + 1)))
    X = random.normal(size=(n, 3)) + np.eye(3)[y % 3]
    return pl.DataFrame(X.round(4), list("abc")).with_columns(label=y)


def assert_as_scikit_learn(found, truth, predicted, scores=None):
    classes = sorted(set(truth))
    expected = peer.precision_recall_fscore_support(truth, predicted, zero_division=0)
    for key, values in zip(["precision", "recall", "f1", "rows"], expected, strict=True):
        assert [found["per_class"][str(c)][key] for c in classes] == pytest.approx(values)
    assert found["macro_f1"] == pytest.approx(peer.f1_score(truth, predicted, average="macro"))
    assert found["baseline_accuracy"] == np.bincount(truth).max() / len(truth)
    assert found["auc"] == (
        None if scores is None else pytest.approx(peer.roc_auc_score(truth, scores))
    )


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("stream", ["--stream", "--no-stream"])
def test_train_and_predict_measure_as_scikit_learn_does(perceptron, n_classes, stream):
    frame = noisy(n_classes=n_classes)
    frame.write_csv("a.csv")
    report = perceptron.json("train", "a.csv", "--holdout", 0, stream, "-o", "m")
    found = perceptron.json("predict", "m", "a.csv", "--scores", stream)
    scores = np.ravel(found["scores"]) if n_classes == 2 else None
    for measured in (report, found):
        assert_as_scikit_learn(measured, frame["label"], np.int64(found["predictions"]), scores)
    perceptron("predict", "m", "a.csv")
    assert f"Macro-F1 is {found['macro_f1']:.3f}" in perceptron.err


def test_the_metrics_are_of_the_held_out_rows():
    report = lab.train(noisy(n_classes=3)).report
    matrix = np.array(report["confusion_matrix"])
    assert matrix.sum() == report["validation_rows"] < 130
    truth, predicted = np.divmod(np.repeat(np.arange(9), matrix.ravel()), 3)
    assert_as_scikit_learn(report, truth, predicted)


@pytest.mark.parametrize(("digits", "error"), [(1, 1e-12), (15, 1e-5)])
def test_auc_adds_up_over_parts_in_bounded_memory(digits, error):
    random = np.random.default_rng(0)
    truth = random.integers(2, size=400_000)
    scores = (random.normal(size=len(truth)) + truth).round(digits)
    total = Metrics(2)
    for rows in np.split(np.arange(len(truth)), [10, 200_000, 200_100, 300_000]):
        part = Metrics(2)
        part.add_scores(truth[rows], scores[rows])
        total.merge(part)
    assert total.auc == pytest.approx(peer.roc_auc_score(truth, scores), abs=error)
    assert total._ranks.nbytes <= 2**20


def test_unseen_labels_and_empty_rows_count_as_wrong(perceptron, file):
    perceptron("train", file("x,label", "1,a", "2,a", "8,b", "9,b"), "-o", "m")
    new = file("x,label", "1,a", ",a", "9,b", "9,c", "9,", name="new.csv")
    found = perceptron.json("predict", "m", new)
    assert (found["accuracy"], found["auc"]) == (0.5, 1)
    assert found["per_class"]["a"] == {"precision": 1, "recall": 0.5, "f1": 2 / 3, "rows": 2}
    assert found["per_class"]["b"] == {"precision": 0.5, "recall": 1, "f1": 2 / 3, "rows": 1}
    assert perceptron.json("predict", "m", file("x", "1", name="bare.csv"))["per_class"] is None


@pytest.mark.parametrize("classes", [["ok"] * 19 + ["fault"], ["ok"] * 18 + ["low", "high"]])
def test_doing_no_better_than_guessing_is_said(classes):
    X = np.random.default_rng(0).normal(size=(200, 30))
    report = lab.train(pl.DataFrame(X).with_columns(label=np.array(classes * 10))).report
    assert report["baseline_accuracy"] == classes.count("ok") / 20 >= report["validation_accuracy"]
    assert "Always guessing 'ok'" in str(report)
    assert "does worse than" in str(report) or "does no better than" in str(report)
    assert report["per_class"][classes[-1]]["recall"] <= 0.5
    assert "The model does" not in str(lab.train("iris").report)


def test_oil_spills_have_a_baseline_and_a_recall(public_data):
    report = lab.train(public_data / "oil-spill.csv").report
    assert report["baseline_accuracy"] == pytest.approx(896 / 937, abs=0.003)
    assert report["per_class"]["1"]["rows"] == 8
    assert "recall" in str(report)
    is_said = "The model does" in str(report)
    assert is_said == (report["validation_accuracy"] <= report["baseline_accuracy"])


def test_many_classes_keep_the_report_short():
    report = lab.train(noisy(3000, 77), epochs=2).report
    assert len(report["per_class"]) == 77
    assert len(str(report).splitlines()) < 60


@pytest.mark.parametrize("stream", ["--stream", "--no-stream"])
def test_a_finer_copy_of_the_label_is_named(perceptron, file, stream):
    random, words = np.random.default_rng(0), ["cat", "dog", "red", "blue", "lamp", "tree"]
    kinds = ["OK\tcalm", "BAD\trude", "OK\tcalm", "BAD\tcrude"] * 30
    path = file(*(f"{' '.join(random.choice(words, 7))}\t{k}" for k in kinds), name="leak.tsv")
    assert "'column 3' gives the label away" in perceptron("train", path, "--label", 2, stream)
    assert perceptron.json("train", path, "--label", 2, "--ignore", 3)["leaks"] == {}


LEAKS = {
    "an amount that the label was cut from": lambda y, noise: y * 10 + noise,
    "a finer code": lambda y, noise: (noise * 5).astype(int) * 3 + y,
    "an amount that only one class has": lambda y, noise: np.where(y == 0, 1 + noise, 0) - (y == 1),
    "a copy with slips": lambda y, noise: np.where(noise < 0.005, 2 - y, y),
    "a date": lambda y, noise: (y * 400 + noise * 300).astype(int).astype("datetime64[D]"),
}


@pytest.mark.parametrize("n", [300, 20_000])
@pytest.mark.parametrize("kind", LEAKS)
def test_numbers_that_give_the_label_away_are_named(kind, n):
    frame = noisy(n, 3)
    leak = LEAKS[kind](frame["label"].to_numpy(), np.random.default_rng(1).random(n))
    leaks = lab.train(frame.with_columns(later=leak), "label", epochs=1).report["leaks"]
    assert leaks == {"later": pytest.approx(1, abs=0.01)}


def test_a_leak_of_a_rare_class_is_named():
    y = np.arange(50_000) % 2500 == 0
    frame = noisy(len(y)).with_columns(label=y, refund=y * np.arange(1, len(y) + 1) / 7)
    assert list(lab.train(frame, "label", epochs=1).report["leaks"]) == ["refund"]


def test_good_columns_rare_classes_and_copied_rows_raise_no_alarm():
    frame = noisy(400)
    named = frame.with_columns(name=pl.format("n{}", pl.int_range(400) // 2))
    rare = frame.with_columns(label=np.arange(400) % 40 == 0)
    for data in ("iris", "wine", "xor"):
        assert lab.train(data).report["leaks"] == {}
    for data in (named, rare, pl.concat([frame] * 6)):
        assert lab.train(data, "label", epochs=2).report["leaks"] == {}
