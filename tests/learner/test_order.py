"""The default shuffle moves blocks of rows, but only where that costs no accuracy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import perceptron_lab as lab
from perceptron_lab.learners import order
from perceptron_lab.learners.order import shuffle_block

ROWS = 260_003


def blobs(counts, seed=0):
    """Overlapping classes of these sizes, in a random order."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(range(len(counts)), counts))
    return rng.normal(size=(len(y), 2)) + np.array([[0, 0], [1, 1], [-3, 4]])[y], y


def block_of(labels, rows=None):
    X = np.random.default_rng(1).normal(size=(len(labels), 1))
    return shuffle_block(X, labels, np.arange(len(labels)) if rows is None else rows)


def in_turns(X, y):
    """Sorted by a feature, with nothing in the labels to show it."""
    by_feature = np.argsort(X[:, 0])
    return np.column_stack([by_feature[y[by_feature] == label] for label in (0, 1)]).ravel()


EVEN, RARE = [130_000, 130_000], [130_000, 130_000, 300]
ORDERS = {
    "random": (RARE, lambda X, y: np.arange(len(y))),
    "by label": (RARE, lambda X, y: np.argsort(y)),
    "by a feature": (RARE, lambda X, y: np.argsort(X[:, 1])),
    "by label, then a feature": (EVEN, lambda X, y: np.lexsort((X[:, 0], y))),
    "the classes in turn": (EVEN, in_turns),
    "runs of near-duplicates": (RARE, lambda X, y: np.arange(len(y)) // 20),
}


@pytest.mark.parametrize("name", ORDERS)
def test_every_class_is_learned_as_well_as_under_a_full_shuffle(monkeypatch, name):
    counts, arrange = ORDERS[name]
    X, y = blobs(counts)
    rows = arrange(X, y)
    X, y = X[rows] + np.random.default_rng(1).normal(0, 0.01, X.shape), y[rows]
    test = blobs([10_000] * len(counts), seed=2)
    default = lab.Perceptron().fit(X, y).score(*test)
    monkeypatch.setattr(order, "_FEWEST_ROWS", np.inf)
    assert default > lab.Perceptron().fit(X, y).score(*test) - 0.005


@pytest.mark.parametrize(("n", "block"), [(63_999, 1), (64_000, 256), (ROWS, 1024)])
def test_a_random_order_gets_the_largest_block_of_which_there_are_enough(n, block):
    labels = np.random.default_rng(0).choice([0, 1, 3], n, p=[0.7, 0.299, 0.001])
    assert block_of(labels) == block


@pytest.mark.parametrize("run", [slice(0, 3), slice(5000, 5200, 4), slice(-3, None)])
def test_a_rare_class_that_lies_together_is_noticed_unless_it_is_left_out(run):
    labels = np.random.default_rng(0).integers(2, size=ROWS)
    labels[run] = 2
    assert block_of(labels) == 1
    assert block_of(labels, np.flatnonzero(labels < 2)) == 1024


@pytest.mark.parametrize("container", [np.array, sparse.csr_array, sparse.csr_matrix])
def test_one_sorted_column_among_many_is_noticed(container):
    rng, rows = np.random.default_rng(0), np.arange(64_000)
    X, labels = rng.poisson(0.5, (len(rows), 10)).astype(float), rng.integers(2, size=len(rows))
    assert shuffle_block(container(X), labels, rows) == 256
    X[:, 7].sort()
    assert shuffle_block(container(X), labels, rows) == 1


def test_a_slow_drift_gets_smaller_blocks():
    labels = np.random.default_rng(0).random(ROWS) < np.linspace(0.455, 0.545, ROWS)
    assert block_of(labels.astype(int)) == 64


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_blocks_show_each_row_once_an_epoch(container):
    """From so low a bias, every positive row is a mistake and no other is, in any order."""
    X, y = blobs([33_000, 33_003])
    X, start = np.round(X), {"coef_init": [[0, 0]], "intercept_init": [-1e9]}
    model = lab.Perceptron(scale=False, stop="never", max_iter=3)
    assert_array_equal(model.fit(container(X), y, **start).mistakes_, [y.sum()] * 3)


@pytest.mark.parametrize("settings", [{"keep": "last"}, {"keep": "average"}, {"margin": 1}])
def test_textbook_settings_shuffle_single_rows(monkeypatch, settings):
    X, y = blobs([33_000, 33_000])
    model = lab.Perceptron(max_iter=2, stop="never", **settings)
    coef = model.fit(X, y).coef_
    monkeypatch.setattr(order, "_FEWEST_ROWS", np.inf)
    assert_array_equal(model.fit(X, y).coef_, coef)
