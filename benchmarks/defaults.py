"""Training, defaults against defaults

The whole of `fit` on raw float64 columns, beside a `StandardScaler` with `LogisticRegression`.
Generated labels follow a logistic model, which favours the peer. Error is on 50,000 further rows,
or MNIST's test set, where the peer is timed once. Both may use every core: ours takes two threads
for two classes and one for more, and the peer as many as BLAS has.

The second table is what shuffling costs: a default epoch, beside one with `shuffle=False`. It is
the mean of the first two, with the choice of a block and without the pass that measures the
columns. The third is the default's error on 300,000 × 10 with three classes, one of them rare, as
the same rows come in different orders. A block of 1 is a full shuffle.
"""

import time
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_info

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.measuring import header, race, row, seconds, times
from perceptron_lab.learners.dataset import MemoryDataset
from perceptron_lab.learners.examples import Examples
from perceptron_lab.learners.perceptron import MemoryLearner
from perceptron_lab.learners.settings import Settings

SHAPES = (1_000_000, 30, 2), (200_000, 200, 2), (300_000, 50, 10)
TEST_ROWS = 50_000


def report(folder):
    yield from _beside_logistic_regression(folder)
    yield ""
    yield from _cost_of_shuffling()
    yield ""
    yield from _error_by_order()


def _beside_logistic_regression(folder):
    yield header("Data", "Classes", "Ours", "Logistic regression", "Ratio", "Epochs", "Error")
    for name, turns, (X, y), test in _cases(folder):
        ours, peer = lab.Perceptron(), make_pipeline(StandardScaler(), LogisticRegression())
        # One after the other: BLAS's threads spin for a while after a fit, and would take a core.
        (mine,) = race(partial(ours.fit, X, y), turns=4)
        (theirs,) = race(partial(peer.fit, X, y), turns=turns)
        yield row(
            name,
            len(ours.classes_),
            seconds(mine),
            seconds(theirs),
            times(theirs / mine),
            ours.n_iter_,
            f"{1 - ours.score(*test):.2%} v {1 - peer.score(*test):.2%}",
        )
    threads = max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")
    yield f"\nBLAS threads: {threads}."


def _cases(folder):
    for n, d, n_classes in SHAPES:
        X, y = datasets.overlapping(n + TEST_ROWS, d, n_classes)
        yield f"{n:,} × {d}", 3, (X[:n], y[:n]), (X[n:], y[n:])
    if folder:
        (X, y), (X_test, y_test) = datasets.mnist(folder), datasets.mnist(folder, "t10k")
        yield "MNIST", 1, (X.astype(float), y), (X_test.astype(float), y_test)


def _cost_of_shuffling():
    yield header("Data", "Classes", "Block", "Shuffled", "File order", "Ratio")
    for name, X, y in _epoch_cases():
        data = MemoryDataset(X, y, int(y.max()) + 1)
        turns = [[_epoch_seconds(data, shuffle) for shuffle in (True, False)] for _ in range(5)]
        shuffled, in_order = np.min(turns, axis=0)
        timings = seconds(shuffled), seconds(in_order), f"{shuffled / in_order:.2f}×"
        yield row(name, data.n_classes, Examples(data.batch).block, *timings)


def _epoch_seconds(data, shuffle):
    learner = MemoryLearner(data, Settings(shuffle=shuffle), None)
    start = time.perf_counter()
    learner.advance(2, None)
    return (time.perf_counter() - start) / 2


def _epoch_cases():
    for n, d, n_classes in (2_000_000, 2, 2), (1_000_000, 20, 2), (300_000, 20, 10):
        X, y = datasets.overlapping(n, d, n_classes)
        for A in X, X.astype(np.float32):
            yield datasets.shape_name(A), A, y
    X, y = datasets.overlapping(200_000, 100, 2)
    yield datasets.shape_name(X), X, y
    X, y = datasets.overlapping(1_000_000, 20, 2)
    X[:, 0] = np.arange(len(X))
    yield f"{datasets.shape_name(X)}, one column sorted", X, y
    X, y = datasets.wide_sparse(like_words=True)
    yield datasets.shape_name(X), X, y
    scores = X @ np.random.default_rng(0).standard_normal((X.shape[1], 5))
    yield datasets.shape_name(X), X, scores.argmax(axis=1)


def _error_by_order(n=300_000):
    rng = np.random.default_rng(0)
    y = rng.choice(3, 2 * n, p=[0.5, 0.497, 0.003])
    X = rng.standard_normal((2 * n, 10)) + np.diag([1, 1, 4])[y] @ np.eye(3, 10)
    (X, X_test), (y, y_test) = np.split(X, 2), np.split(y, 2)
    orders = {"Random": np.arange(n), "By label": np.argsort(y), "By a column": np.argsort(X[:, 2])}
    yield header("Order", "Block", "Error", "Error on the rare class")
    for name, rows in orders.items():
        wrong = lab.Perceptron().fit(X[rows], y[rows]).predict(X_test) != y_test
        block = Examples(MemoryDataset(X[rows], y[rows], 3).batch).block
        yield row(name, block, f"{wrong.mean():.2%}", f"{wrong[y_test == 2].mean():.1%}")
