"""Calibrated probabilities, from Python and from `predict`."""

import csv
import io

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn.metrics import log_loss

import perceptron_lab as lab
from perceptron_lab.errors import InputError
from perceptron_lab.models.calibration import Fold, calibrate
from perceptron_lab.models.linear import LinearModel

LINE = LinearModel(np.ones((1, 1)), np.zeros(1), "positive")


def drawn(n, n_classes, seed=0):
    """Rows whose true probabilities are known."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, 3))
    truth = softmax(1.5 * X[:, :n_classes], axis=1)
    y = (truth.cumsum(axis=1) < random.random((n, 1))).sum(axis=1)
    return pl.DataFrame(X, list("abc")).with_columns(label=y), truth


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "options", [{}, {"holdout": 0}, {"rate": 1000}, {"model": "mlp"}, {"model": "kernel"}], ids=str
)
def test_log_loss_is_near_the_least_possible(n_classes, options):
    model = lab.train(drawn(800, n_classes)[0], **options)
    new, truth = drawn(2000, n_classes, seed=1)
    found = model.predict_proba(new)
    assert log_loss(new["label"], found) < 1.15 * log_loss(new["label"], truth)
    assert_allclose(found.sum(axis=1), 1)
    assert_array_equal(model.classes_[found.argmax(axis=1)], model.predict(new))
    assert_allclose(model.predict_proba(new.row(0, named=True)), found[:1])


def test_a_calibration_carries_over_to_scores_of_another_scale():
    random = np.random.default_rng(0)
    scores = random.normal(size=(20_000, 1))
    codes = (random.random(len(scores)) < expit(2 * scores[:, 0])).astype(int)
    calibration = calibrate(LINE, 50 * scores, [Fold(scores / 3, scores / 3, codes)])
    found = calibration.probabilities(LINE, 50 * scores, LINE.choose(scores))
    assert_allclose(found[:, 1], expit(2 * scores[:, 0]), atol=0.05)
    tie = np.zeros((1, 1))
    assert calibration.probabilities(LINE, tie, LINE.choose(tie)).argmax() == 1


@pytest.mark.parametrize("holdout", [0, 0.2])
def test_a_model_that_remembers_noise_is_not_sure_of_it(holdout):
    random = np.random.default_rng(0)
    texts = [" ".join(map("".join, random.choice(list("abcdefgh"), (8, 4)))) for _ in range(900)]
    frame = pl.DataFrame({"text": texts[:600], "label": random.integers(2, size=600)})
    model = lab.train(frame, holdout=holdout)
    assert model.report["train_accuracy"] > 0.95
    assert model.predict_proba(texts[600:]).max(axis=1).mean() < 0.6


@pytest.mark.parametrize("n", [4, 12, 40])
def test_a_perfect_few_rows_give_no_certainty(n):
    frame = pl.DataFrame(
        {"x": np.resize([-5, 5], n) + np.arange(n) / n, "label": [0, 1] * (n // 2)}
    )
    surest = lab.train(frame).predict_proba(frame).max(axis=1)
    assert 0.7 < surest.min() <= surest.max() < 1 - 0.2 / n


def test_a_truth_table_is_calibrated_on_itself():
    assert lab.train("xor", model="mlp").predict_proba("xor").max(axis=1).min() > 0.7


@pytest.mark.parametrize("class_weight", ["balanced", {"1": 9}])
def test_class_weights_count_as_in_training(class_weight):
    random = np.random.default_rng(0)
    y = (random.random(5000) < 0.1).astype(int)
    frame = pl.DataFrame({"x": random.normal(size=len(y)) + 2 * y - 1, "label": y})
    found = lab.train(frame, class_weight=class_weight).predict_proba(frame)
    assert np.abs(found[:, 1] - expit(2 * frame["x"].to_numpy())).mean() < 0.06


def test_predict_gives_probabilities_and_the_top_classes(perceptron):
    frame, _ = drawn(200, 3)
    frame.write_csv("a.csv")
    pl.concat([frame[:5], frame.clear(1)]).write_csv("new.csv")
    perceptron("train", "a.csv", "-o", "m")
    expected = lab.train(frame).predict_proba(frame[:5])
    command = "predict", "m", "new.csv", "--probabilities", "--top", 2
    header, *rows, empty = csv.reader(io.StringIO(perceptron(*command)))
    assert header[1:6] == [*(f"probability {k}" for k in range(3)), "top 1", "top 1 probability"]
    numbers = np.array(rows, float)
    assert_allclose(numbers[:, 1:4], expected)
    assert_array_equal(numbers[:, [4, 6]], np.argsort(-expected)[:, :2])
    assert_allclose(numbers[:, [5, 7]], -np.sort(-expected)[:, :2])
    assert empty == [""] * 8
    found = perceptron.json(*command)
    assert_allclose(found["probabilities"][:5], expected)
    assert [next(iter(top)) for top in found["top"][:5]] == found["predictions"][:5]
    assert found["top"][5] is found["probabilities"][5] is None
    assert len(perceptron.json("predict", "m", "new.csv", "--top", 9)["top"][0]) == 3


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_threshold_moves_the_line_or_abstains(perceptron, n_classes):
    frame, _ = drawn(200, n_classes)
    frame.write_csv("a.csv")
    lab.save(model := lab.train(frame), "m")
    p = model.predict_proba(frame)
    expected = np.where(p.max(axis=1) >= 0.7, p.argmax(axis=1), None)
    if n_classes == 2:
        expected = (p[:, 1] >= 0.7).astype(int)
    assert (expected != model.predict(frame)).any()
    assert_array_equal(model.predict(frame, threshold=0.7), expected)
    found = perceptron.json("predict", "m", "a.csv", "--threshold", 0.7)
    assert found["predictions"] == [None if c is None else str(c) for c in expected]
    assert found["accuracy"] == np.mean(expected == frame["label"].to_numpy())
    for option, value in [("--threshold", 70), ("--threshold", "nan"), ("--top", 0)]:
        assert "must be" in perceptron.error("predict", "m", "a.csv", option, value)


def test_a_model_with_no_calibration_says_so(perceptron, file):
    lab.save(lab.Perceptron().fit([[0.0], [1.0]], [0, 1]), "m")
    for options in (["--probabilities"], ["--top", 1], ["--threshold", 0.5]):
        assert "no probabilities" in perceptron.error("predict", "m", file("0.5"), *options)
    model = lab.train("iris")
    model.calibration = None
    with pytest.raises(InputError, match="Train it again"):
        model.predict_proba("iris")
