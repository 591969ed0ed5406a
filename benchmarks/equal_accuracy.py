"""Time to equal accuracy

Ours is the whole of `Perceptron().fit` on raw float64 columns, with no options. Each peer follows a
`StandardScaler`, and is stopped as soon as its error is within 0.1 points of ours; finding when is
not in its time. `LogisticRegression` has up to 64 iterations. Averaged `SGDClassifier` has 1, 2 or
4 epochs, with the better of the hinge and logistic losses and of two rates. A peer that does not
get there is shown at the lowest error seen, with no ratio.

Error is on 50,000 further rows, a public table's held-out 30%, or MNIST's test set. Generated
labels follow a logistic model. With independent columns the first gradient points almost at the
answer, which suits the peers; correlated columns share five factors. Ours takes up to two
threads, `LogisticRegression` has BLAS's, and `SGDClassifier` one for two classes and two for more.
"""

from bisect import bisect_left
from functools import cache, partial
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
        for search in (_logistic, _averaged):
            peer, reached = search(error + TOLERANCE, cache(partial(_error, *scaled)))
            (theirs,) = race(partial(make_pipeline(StandardScaler(), peer).fit, *train), turns=2)
            ratio = times(theirs / mine) if reached <= error + TOLERANCE else ""
            cells = peer.max_iter, f"{reached:.2%}", seconds(theirs), ratio
            yield row("", "", f"`{type(peer).__name__}`", *cells)


def _error(train, test, model):
    return 1 - clone(model).fit(*train).score(*test)


def _logistic(target, error):
    """The error jumps about at first, so the first iterations are tried one by one."""
    models = [LogisticRegression(max_iter=k) for k in range(65)]
    model, reached = _first_to_reach(target, error, [*models[1:9], *models[16::16]])
    if reached <= target and model.max_iter > 8:
        span = max(model.max_iter - 15, 9), model.max_iter
        model = models[bisect_left(models, True, *span, key=lambda each: error(each) <= target)]
    return model, error(model)


def _averaged(target, error):
    same = {"average": True, "learning_rate": "constant", "tol": None, "n_jobs": 2}
    models = (
        SGDClassifier(loss, eta0=rate, max_iter=epochs, random_state=0, **same)
        for epochs, loss, rate in product((1, 2, 4), ("hinge", "log_loss"), (0.01, 0.001))
    )
    return _first_to_reach(target, error, models)


def _first_to_reach(target, error, models):
    """That model and its error, or else the most accurate."""
    tried = []
    for model in models:
        tried.append(model)
        if error(model) <= target:
            break
    best = min(tried, key=error)
    return best, error(best)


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
        first = X[:10_000].astype(float), y[:10_000]
        yield "MNIST, 10,000 images", first, (X_test.astype(float), y_test)
