"""In textbook settings the compiled learner is the plain algorithm."""

import naive
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import linear_model
from sklearn.datasets import load_digits

import perceptron_lab as lab

TIES = ["mistake", "positive", "negative"]


def textbook(epochs, **changes):
    plain = {"scale": False, "keep": "last", "shuffle": False, "stop": "never"}
    return lab.Perceptron(max_iter=epochs, **plain | changes)


def weights(model):
    return np.c_[model.coef_, model.intercept_]


def small_problem(seed, n_classes=2):
    rng = np.random.default_rng(seed)
    n, d = rng.integers(n_classes, 25), rng.integers(1, 40)
    X = rng.integers(-2, 3, (n, d)) * (rng.random((n, d)) < 0.5)
    return X, rng.permutation(np.arange(n) % n_classes)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64, np.uint8])
@pytest.mark.parametrize("n_classes", [2, 10])
def test_weights_equal_scikit_learns(dtype, n_classes):
    X, y = load_digits(return_X_y=True)
    X, y = X.astype(dtype), y % n_classes
    peer = linear_model.Perceptron(shuffle=False, tol=None, max_iter=7).fit(X, y)
    ours = textbook(7).fit(X, y)
    assert_array_equal(weights(ours), weights(peer))
    assert_array_equal(ours.predict(X), peer.predict(X))


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
@pytest.mark.parametrize("tie", TIES)
@pytest.mark.parametrize("margin", [0, 3])
def test_last_and_averaged_weights_match_a_naive_learner(storage, tie, margin):
    for seed in range(25):
        X, y = small_problem(seed)
        history, mistakes = naive.binary(X, 2 * y - 1, 6, tie, margin)
        last = textbook(6, tie=tie, margin=margin).fit(storage(X), y)
        average = textbook(6, tie=tie, margin=margin, keep="average").fit(storage(X), y)
        assert_array_equal(weights(last)[0], history[-1])
        assert last.mistakes_.tolist() == mistakes
        assert_allclose(weights(average)[0], history.mean(axis=0), atol=1e-12)


@pytest.mark.parametrize("tie", TIES)
def test_argmax_matches_a_naive_learner(tie):
    for seed in range(25):
        X, y = small_problem(seed, n_classes=4)
        history = naive.argmax(X, y, 5, tie)
        last = textbook(5, tie=tie, multiclass="argmax").fit(X, y)
        average = textbook(5, tie=tie, multiclass="argmax", keep="average").fit(X, y)
        assert_array_equal(weights(last), history[-1])
        assert_allclose(weights(average), history.mean(axis=0), atol=1e-12)


def test_pocket_is_the_first_best_of_all_weights_passed_through():
    for seed in range(25):
        X, y = small_problem(seed)
        X = X[:, :2]
        history, _ = naive.binary(X, 2 * y - 1, 6)
        history = np.r_[0 * history[:1], history]
        errors = ((np.c_[X, np.ones(len(X))] @ history.T > 0) != y[:, None]).sum(axis=0)
        pocket = textbook(6, keep="pocket").fit(X, y)
        assert_array_equal(weights(pocket)[0], history[errors.argmin()])


def test_sample_and_class_weights_multiply_the_step():
    X, y = small_problem(3)
    given = np.arange(len(y)) % 3 + 1
    history, _ = naive.binary(X, 2 * y - 1, 4, rates=given * np.where(y, 2, 1) / 4)
    model = textbook(4, eta0=0.25, class_weight={"yes": 2})
    model.fit(X, np.where(y, "yes", "no"), sample_weight=given)
    assert_array_equal(weights(model)[0], history[-1])


def test_balanced_weights_are_scikit_learns():
    X, y = load_digits(return_X_y=True)
    y = y == 3
    peer = linear_model.Perceptron(shuffle=False, tol=None, max_iter=2, class_weight="balanced")
    ours = textbook(2, class_weight="balanced")
    assert_allclose(weights(ours.fit(X, y)), weights(peer.fit(X, y)), atol=1e-8)


def test_a_shuffled_epoch_shows_each_row_once_in_any_order():
    # With a huge margin every row is an update, and the average tells when it came.
    orders = set()
    for seed in range(200):
        model = textbook(1, shuffle=True, margin=1e9, keep="average", random_state=seed)
        stayed = np.abs(model.fit(np.eye(4), [0, 1, 0, 1]).coef_[0]) * 4
        assert sorted(stayed) == [1, 2, 3, 4]
        orders.add(tuple(stayed))
    assert len(orders) == 24


def test_sonar_has_its_first_clean_epoch_where_it_was_measured(public_data):
    cells = np.loadtxt(public_data / "sonar.all-data", str, delimiter=",")
    model = textbook(400_000, stop="converged").fit(cells[:, :-1].astype(float), cells[:, -1])
    assert model.converged_
    assert model.n_iter_ == pytest.approx(275_227, rel=0.1)  # rounding differs by processor
