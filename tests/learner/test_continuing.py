"""partial_fit, warm starts and given starting weights."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.preprocessing import StandardScaler

import perceptron_lab as lab

Q = np.array([[-2.0, -1], [-1, -2], [1, 2], [2, 1]])
HALVES = [0, 0, 1, 1]


def feed(model, X, y, size):
    for start in range(0, len(y), size):
        model.partial_fit(X[start : start + size], y[start : start + size], classes=np.unique(y))
    return model


@pytest.mark.parametrize("keep", ["last", "average"])
@pytest.mark.parametrize("size", [1, 7, 150])
def test_batches_add_up_to_an_epoch(keep, size):
    X, y = (part[:400] for part in load_digits(return_X_y=True))
    settings = {"scale": False, "shuffle": False, "keep": keep}
    whole = lab.Perceptron(max_iter=1, stop="never", **settings).fit(X, y)
    streamed = feed(lab.Perceptron(**settings), X, y, size)
    assert_allclose(streamed.coef_, whole.coef_)
    assert_allclose(streamed.intercept_, whole.intercept_)


@pytest.mark.parametrize("size", [1, 50])
def test_a_raw_stream_is_scaled_as_it_goes(size):
    X, y = load_breast_cancer(return_X_y=True)
    scaler, behind = StandardScaler(), lab.Perceptron(scale=False, margin=1e-9)
    for start in range(0, len(y), size):
        batch = slice(start, start + size)
        behind.partial_fit(scaler.partial_fit(X[batch]).transform(X[batch]), y[batch], [0, 1])
    scores = feed(lab.Perceptron(margin=0), X, y, size).decision_function(X)
    assert_allclose(scores, behind.decision_function(scaler.transform(X)), atol=1e-8)


@pytest.mark.parametrize("keep", ["auto", "last", "pocket"])
def test_repeated_passes_separate_wine(keep):
    X, y = load_wine(return_X_y=True)
    model = lab.Perceptron(keep=keep)
    for _ in range(60):
        model.partial_fit(X, y)
    assert (model.score(X, y), model.mistakes_.tolist(), model.converged_) == (1, [0], False)


def test_batches_may_change_type():
    model = lab.Perceptron()
    for X in [Q.astype(np.float32), Q, sparse.csr_array(Q), Q.astype(int), Q.astype(np.float32)]:
        model.partial_fit(X, HALVES, classes=[0, 1])
    assert model.predict(Q).tolist() == HALVES


def test_a_pickled_stream_carries_on_alike_and_holds_no_row():
    X, y = load_breast_cancer(return_X_y=True)
    X = X + np.random.default_rng(0).random(X.shape)
    model = feed(lab.Perceptron(), X[:100], y[:100], 10)
    saved = pickle.dumps(model)
    assert not any(value.tobytes() in saved for value in X[:100].flat)
    assert_array_equal(feed(pickle.loads(saved), X, y, 10).coef_, feed(model, X, y, 10).coef_)


def test_a_bad_batch_leaves_the_stream_as_it_was():
    X, y = load_breast_cancer(return_X_y=True)
    troubled, calm = (feed(lab.Perceptron(), X, y, 10) for _ in range(2))
    with pytest.raises(lab.InputError, match="label 5"):
        troubled.partial_fit(X[:2], [1, 5])
    with pytest.raises(lab.InputError, match="NaN"):
        troubled.partial_fit(np.r_[X[:8], X[:1] * np.nan], y[:9])
    assert_array_equal(feed(troubled, X, y, 10).coef_, feed(calm, X, y, 10).coef_)


def test_a_stream_follows_new_weights_and_a_new_rate():
    model = lab.Perceptron(scale=False, keep="last").fit(Q, HALVES)
    model.coef_, model.intercept_ = np.array([[-9.0, 0.0]]), np.zeros(1)
    assert model.partial_fit([[1, 0]], [1]).coef_.tolist() == [[-8, 0]]
    assert model.set_params(eta0=0.5).partial_fit([[1, 0]], [1]).coef_.tolist() == [[-7.5, 0]]


def test_earlier_weights_and_starting_weights_are_left_alone():
    start, bias = np.array([[-1.0, -1.0]]), np.array([3.0])
    model = lab.Perceptron(warm_start=True).fit(Q, HALVES, coef_init=start, intercept_init=bias)
    fetched, copy = model.coef_, model.coef_.copy()
    model.partial_fit(-Q, HALVES).fit(-Q, HALVES)
    assert_array_equal(fetched, copy)
    assert (start.tolist(), bias.tolist()) == ([[-1, -1]], [3])


def test_a_warm_start_is_in_the_users_units():
    X, y = load_wine(return_X_y=True)
    model = lab.Perceptron(warm_start=True).fit(X, y)
    before = model.coef_
    model.fit(X[::3], y[::3])
    assert model.mistakes_.tolist() == [0]
    assert_allclose(model.coef_, before)


def test_a_column_of_ones_and_zeros_keeps_its_scale_from_batch_to_batch():
    X, y = np.eye(6), np.arange(6) % 2
    settings = {"keep": "last", "shuffle": False, "fit_intercept": False, "margin": 5}
    scaled, plain = lab.Perceptron(**settings), lab.Perceptron(scale=False, **settings)
    for _ in range(3):
        assert np.allclose(scaled.partial_fit(X, y).coef_, plain.partial_fit(X, y).coef_)


def test_small_batches_of_wide_sparse_data_give_the_dense_model():
    rng = np.random.default_rng(0)
    X = rng.normal(3, 1, (120, 400)) * (rng.random((120, 400)) < 0.02)
    X[:30, 0], X[30:, 1] = rng.normal(9, 1, 30), rng.normal(-9, 1, 90)  # one centred, then another
    y = rng.integers(2, size=120)
    dense, thin = lab.Perceptron(), lab.Perceptron()
    for batch in np.split(np.arange(120), 20):
        dense.partial_fit(X[batch], y[batch], classes=[0, 1])
        thin.partial_fit(sparse.csr_array(X[batch]), y[batch], classes=[0, 1])
        thin = pickle.loads(pickle.dumps(thin))
    assert np.allclose(thin.decision_function(X), dense.decision_function(X))
