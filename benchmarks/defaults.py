"""Training, defaults against defaults

The whole of `fit` on raw float64 columns, beside a `StandardScaler` with `LogisticRegression`.
Generated labels follow a logistic model, which favours the peer. Error is on 50,000 further rows,
or MNIST's test set, where the peer is timed once. Both may use every core: ours takes two threads
for two classes and one for more, and the peer as many as BLAS has.
"""

from functools import partial

from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_info

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.measuring import header, race, row, seconds, times

SHAPES = (1_000_000, 30, 2), (200_000, 200, 2), (300_000, 50, 10)
TEST_ROWS = 50_000


def report(folder):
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
