"""Separation in logistic regression

`lab.separation`, until it has the verdict, the perfect rows and the infinite columns, all checked
exactly. The peer is the usual linear program in HiGHS: maximise Σ y·score, with every y·score at
least 0 and every coefficient within ±1. It gives a verdict in float64, and need not find every
row. "In words" adds the cause and each coefficient's sign. Only 20 rows have the rare dummy, and
the labels follow a logistic model. HiGHS has one thread, and ours BLAS's.
"""

import numpy as np
from scipy.optimize import linprog

import perceptron_lab as lab
from benchmarks.measuring import header, race, row, seconds, times


def logistic(X, rng):
    score = X @ rng.normal(size=X.shape[1]) / np.sqrt(X.shape[1])
    return (score + rng.logistic(size=len(X)) > 0).astype(int)


def cases():
    rng = np.random.default_rng(0)
    for n, d in [(50_000, 30), (200, 5), (200_000, 10)]:
        X, rare = rng.normal(size=(n, d)), rng.choice(n, 20, replace=False)
        X[:, -1] = np.isin(np.arange(n), rare)
        y = logistic(X, rng)
        yield f"{n:,} × {d}, a rare dummy", X, y
        yield f"{n:,} × {d}, the dummy's rows all positive", X, y | (X[:, -1] == 1)
    levels = np.minimum(rng.geometric(0.05, 20_000), 150) - 1
    X = np.c_[np.eye(150)[levels][:, 1:], rng.integers(0, 2, 20_000)]
    yield "20,000 rows of 150 categories", X, logistic(X, rng)
    X = rng.normal(size=(20_000, 30))
    yield "20,000 × 30, labelled by a plane", X, (X @ rng.normal(size=30) > 0).astype(int)


def is_separated(X, y):
    A = np.c_[X, np.ones(len(X))] * (2 * y - 1)[:, None]
    return linprog(-A.sum(axis=0), -A, np.zeros(len(A)), bounds=(-1, 1)).fun < -1e-6


def report(folder):
    yield header("Data", "Separation", "Ours", "HiGHS", "Ratio", "In words")
    for name, X, y in cases():
        found, peers = [], []
        ours, peer = race(
            lambda X=X, y=y, found=found: found.append(lab.separation(X, y)),
            lambda X=X, y=y, peers=peers: peers.append(is_separated(X, y)),
            turns=2 if len(X) <= 50_000 else 1,
        )
        assert peers[0] == (found[0].kind != "none")
        [words] = race(found[0].explain, turns=1)
        cells = seconds(ours), seconds(peer), times(peer / ours), seconds(ours + words)
        yield row(name, found[0].kind, *cells)
