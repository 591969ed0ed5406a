"""Time to equal accuracy

Ours is the whole of `Perceptron().fit` on raw float64 columns, with no options. Each peer follows a
`StandardScaler`, and is stopped at the first of 1, 2, 3, 4, 6, 8, 12, … iterations that brings its
error within 0.1 points of ours; finding that number is not in its time. The peers are
`LogisticRegression` and averaged `SGDClassifier`, which has the better of the hinge and logistic
losses and of two rates. One that does not get there is shown at its lowest error, with no ratio.

Error is on 50,000 further rows, a public table's held-out 30%, or MNIST's test set. Generated
labels follow a logistic model. With independent columns the first gradient points almost at the
answer, which suits the peers; correlated columns share five factors. Ours takes up to two
threads, `LogisticRegression` has BLAS's, and `SGDClassifier` one for two classes and two for more.
"""

from functools import partial
from itertools import product

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.measuring import header, race, row, seconds, times

SHAPES = (500_000, 25, 2), (50_000, 150, 2), (50_000, 40, 8), (5_000, 30, 3)
TABLES = "spambase", "letter-recognition", "dry_bean_dataset"
TEST_ROWS, TOLERANCE = 50_000, 0.001


def report(folder):
    yield header("Data", "Classes", "Model", "Iterations", "Error", "Time", "Ratio")
    for name, train, test in _cases(folder):
        ours = lab.Perceptron()
        (mine,) = race(partial(ours.fit, *train))
        error = 1 - ours.score(*test)
        yield row(name, len(ours.classes_), "Ours", ours.n_iter_, f"{error:.2%}", seconds(mine), "")
        scaler = StandardScaler().fit(train[0])
        scaled = [(scaler.transform(X), y) for X, y in (train, test)]
        for candidates in (_logistic(), _averaged()):
            peer, reached = _first_to_reach(error + TOLERANCE, candidates, *scaled)
            (theirs,) = race(partial(make_pipeline(StandardScaler(), peer).fit, *train), turns=2)
            ratio = times(theirs / mine) if reached <= error + TOLERANCE else ""
            cells = peer.max_iter, f"{reached:.2%}", seconds(theirs), ratio
            yield row("", "", f"`{type(peer).__name__}`", *cells)


def _logistic():
    return [LogisticRegression(max_iter=k) for k in (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)]


def _averaged():
    same = {"average": True, "learning_rate": "constant", "tol": None, "n_jobs": 2}
    return [
        SGDClassifier(loss, eta0=rate, max_iter=epochs, random_state=0, **same)
        for epochs, loss, rate in product((1, 2, 4), ("hinge", "log_loss"), (0.01, 0.001))
    ]


def _first_to_reach(target, candidates, train, test):
    """That model and its error, or else the most accurate."""
    errors = {}
    for model in candidates:
        errors[model] = 1 - clone(model).fit(*train).score(*test)
        if errors[model] <= target:
            break
    return min(errors.items(), key=lambda item: item[1])


def _cases(folder):
    for n, d, n_classes in SHAPES:
        X, y = datasets.overlapping(n + TEST_ROWS, d, n_classes)
        mixing = np.random.default_rng(d).standard_normal((5, d))
        standard = X / X.std(axis=0)
        for kind, rows in [("independent", X), ("correlated", standard + standard[:, :5] @ mixing)]:
            yield f"{n:,} × {d}, {kind}", (rows[:n], y[:n]), (rows[n:], y[n:])
    for name, X, y in datasets.tables(folder):
        if name in TABLES:
            X, X_test, y, y_test = train_test_split(X, y, test_size=0.3, random_state=0)
            yield f"{name}, {len(y):,} × {X.shape[1]}", (X, y), (X_test, y_test)
    if folder:
        (X, y), (X_test, y_test) = datasets.mnist(folder), datasets.mnist(folder, "t10k")
        first = X[:20_000].astype(float), y[:20_000]
        yield "MNIST, 20,000 images", first, (X_test.astype(float), y_test)
