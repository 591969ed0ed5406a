"""Bad input is refused with its place and cause, and costs nothing already learned."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import perceptron_lab as lab

Q = np.array([[-2.0, -1], [-1, -2], [1, 2], [2, 1]])
HALVES = [0, 0, 1, 1]


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_bad_numbers_are_located(storage, scale, bad):
    X = Q.copy()
    X[2, 1] = bad
    model = lab.Perceptron(scale=scale).fit(Q, HALVES)
    model.coef_ = np.array([[1.0, 0.0]])  # a zero weight must not hide the bad number
    for call in (model.fit, model.partial_fit, model.score):
        with pytest.raises(lab.InputError, match="row 2, column 1"):
            call(storage(X), HALVES)
    assert model.coef_.tolist() == [[1, 0]]


def test_overflow_is_an_error_not_a_model():
    with pytest.raises(lab.InputError, match="overflowed"):
        lab.Perceptron(scale=False).fit(Q * 1e200, HALVES)


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
def test_bad_sample_weights_are_located(weight):
    with pytest.raises(lab.InputError, match="sample_weight at row 3"):
        lab.Perceptron().fit(Q, HALVES, sample_weight=[1, 1, 1, weight])


@pytest.mark.parametrize(
    ("part", "value"), [("indices", 2), ("indices", -1), ("indices", 10**9), ("indptr", 99)]
)
@pytest.mark.parametrize("storage", [sparse.csr_array, sparse.csc_array, sparse.csr_matrix])
def test_a_broken_sparse_matrix_is_refused(part, value, storage):
    X = storage(Q)
    getattr(X, part)[1] = 4 if value == 2 and X.format == "csc" else value
    model = lab.Perceptron().fit(Q, HALVES)
    for call in (model.fit, model.partial_fit, model.score):
        with pytest.raises(lab.InputError, match="broken"):
            call(X, HALVES)


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        ([0.1, 0.5, 0.7, 0.9], "looks continuous"),
        ([1, 1, 1, 1], "one class"),
        ([0, 1, np.nan, 1], "NaN at row 2"),
        (["a", None, "b", "b"], "no label at row 1"),
        (["a", "a", np.nan, "b"], "no label at row 2"),
        ([0, 1], "X has 4 and y has 2"),
    ],
)
def test_bad_labels(y, cause):
    with pytest.raises(lab.InputError, match=cause):
        lab.Perceptron().fit(Q, y)


@pytest.mark.parametrize(
    "setting",
    [
        {"keep": "best"},
        {"max_iter": 0},
        {"eta0": -1},
        {"margin": np.nan},
        {"scale": "no"},
        {"n_jobs": 0},
        {"random_state": "x"},
        {"class_weight": {"typo": 2}},
        {"class_weight": {0: -1}},
    ],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(lab.InputError, match=next(iter(setting))):
        lab.Perceptron(**setting).fit(Q, HALVES)


def test_a_failed_fit_leaves_the_model_usable():
    model = lab.Perceptron().fit(Q, HALVES)
    with pytest.raises(lab.InputError):
        model.fit(np.full((4, 7), np.nan), list("aabb"))
    assert_array_equal(model.predict(Q), HALVES)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_column_of_text_is_named(frame):
    X = frame({"mass": [1.0, 2.0], "island": ["Dream", "Biscoe"]})
    with pytest.raises(lab.InputError, match=r"Column 'island' .*Dream.*OneHotEncoder"):
        lab.Perceptron().fit(X, [0, 1])
