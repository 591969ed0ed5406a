"""The automatic margin and argmax, the finishing phase, and the layouts that make them quick."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits, make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

import perceptron_lab as lab

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(("n_classes", "levels_each"), [(5, 1), (8, 1), (4, 3)])
def test_classes_in_order_along_one_column(n_classes, levels_each):
    X = np.tile(np.arange(n_classes * levels_each), 20)[:, None]
    y = X[:, 0] // levels_each
    for seed in range(5):
        model = lab.Perceptron(random_state=seed).fit(X, y)
        assert (model.converged_, model.score(X, y)) == (True, 1)


def test_the_margin_is_four_mean_squared_lengths_times_the_rate_and_weight():
    X, y = load_digits(return_X_y=True)
    X, y = X[:500], y[:500]
    shared = {"scale": False, "stop": "never", "max_iter": 3, "eta0": 0.5}
    margin = 4 * (X**2).sum(axis=1).mean() * 0.5 * 2
    by_hand = lab.Perceptron(margin=margin, multiclass="argmax", keep="average", **shared)
    automatic = lab.Perceptron(**shared).fit(X, y, sample_weight=2)
    assert_allclose(automatic.coef_, by_hand.fit(X, y, sample_weight=2).coef_)


@pytest.mark.parametrize("keep", ["last", "average", "pocket"])
def test_a_named_algorithm_has_no_margin_and_one_unit_a_class(keep):
    X, y = (part[:200] for part in load_digits(return_X_y=True))
    shared = {"keep": keep, "max_iter": 2, "stop": "never"}
    plain = lab.Perceptron(margin=0, multiclass="ovr", **shared).fit(X, y)
    assert_array_equal(lab.Perceptron(**shared).fit(X, y).coef_, plain.coef_)


def test_finishing_that_fails_leaves_the_averaged_weights():
    X, y = make_classification(300, flip_y=0.2, random_state=0)
    model = lab.Perceptron().fit(X, y)
    averaged = lab.Perceptron(stop="never", max_iter=100).fit(X, y)
    assert (model.stop_reason_, model.converged_) == ("plateau", False)
    assert model.n_iter_ > 100
    assert_array_equal(model.coef_, averaged.coef_)
    assert_array_equal(model.partial_fit(X, y).coef_, averaged.partial_fit(X, y).coef_)


@pytest.mark.parametrize("settings", [{"max_iter": 6}, {"stop": "converged"}])
def test_running_out_of_epochs_still_warns(settings):
    X, y = make_classification(100, 4, flip_y=0.3, random_state=0)
    with pytest.warns(ConvergenceWarning, match="limit"):
        model = lab.Perceptron(**settings).fit(X, y)
    assert model.n_iter_ == model.max_iter


def test_sparse_rows_of_many_classes_give_the_dense_weights():
    X, y = load_digits(return_X_y=True)
    dense, compressed = (lab.Perceptron(scale=False).fit(A, y) for A in (X, sparse.csr_array(X)))
    assert_array_equal(dense.mistakes_[:100], compressed.mistakes_[:100])
    assert_allclose(dense.coef_, compressed.coef_, atol=1e-6)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_large_noisy_data_sorted_by_label_matches_logistic_regression_in_two_epochs(n_classes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(130_003, 36))
    y = np.argmax(X @ rng.normal(size=(36, n_classes)) + rng.gumbel(size=(len(X), n_classes)), 1)
    train, test = np.argsort(y[:120_003]), slice(120_003, None)
    model = lab.Perceptron().fit(X[train], y[train])
    peer = LogisticRegression().fit(X[:30_000], y[:30_000])
    assert model.n_iter_ == 2
    assert model.score(X[test], y[test]) > peer.score(X[test], y[test]) - 0.005


def test_large_separable_data_converges():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150_000, 5))
    X = X[np.abs(X.sum(axis=1) - 1) > 0.01]
    assert lab.Perceptron().fit(X, X.sum(axis=1) > 1).converged_
