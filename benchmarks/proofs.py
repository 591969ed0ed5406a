"""Proofs

`lab.separability`, exact check included, against SciPy's `linprog` (HiGHS) asked for any w and b
with y·(w·x + b) ≥ 1. A `linprog` that runs out of time is counted at its cap of 10 s. It has one
thread, and ours at most two.

Our time is for the verdict, proved, with its line or its conflicting rows. Where error bounds prove
a conflict, its exact multipliers are worked out only when asked for, so they are not in that time.
The last two columns add `certificate()`, which holds them. `linprog` proves nothing in either.
"""

import time
from functools import partial
from itertools import chain, product
from statistics import geometric_mean

import numpy as np
from scipy import sparse
from scipy.optimize import linprog
from sklearn.datasets import load_breast_cancer, load_digits

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.measuring import header, race, row, seconds, times

CAP = 10


def linear_program(X, y):
    ones, signs = np.ones(len(y)), np.where(y == y[0], -1, 1)[:, None]
    A = signs * (sparse.hstack([X, ones[:, None]]) if sparse.issparse(X) else np.c_[X, ones])
    limits = {"bounds": (None, None), "options": {"time_limit": CAP}}
    return linprog(np.zeros(A.shape[1]), A, -ones, **limits)


def report(folder):
    yield header("Data", "Separable", "Ours", "`linprog`", "Ratio", "With certificate", "Its ratio")
    ratios, certified_ratios = [], []
    for name, (X, y) in chain(_cases(folder), _other_shapes()):
        separable = lab.separability(X, y).separable
        mine, certified = race(partial(lab.separability, X, y), partial(_certificate, X, y))
        (theirs,) = race(_peer(X, y), turns=3 if X.size < 10**6 else 1)
        theirs = min(theirs, CAP)
        ratios.append(theirs / mine)
        certified_ratios.append(theirs / certified)
        verdict = {True: "yes", False: "no", None: "undecided"}[separable]
        with_certificate = seconds(certified), _times(certified_ratios[-1])
        yield row(
            name, verdict, seconds(mine), seconds(theirs), _times(ratios[-1]), *with_certificate
        )
    yield f"\nGeometric mean {_summary(ratios)}. With certificates, {_summary(certified_ratios)}.\n"

    X, start = list(product([0, 1], repeat=4)), time.perf_counter()
    count = sum(lab.separability(X, y).separable for y in product([0, 1], repeat=16))
    taken = seconds(time.perf_counter() - start)
    yield f"All 65,536 Boolean functions of four inputs take {taken}; {count:,} are separable."


def _certificate(X, y):
    return lab.separability(X, y).certificate()


def _peer(X, y):
    classes = np.unique(y)
    if len(classes) == 2:
        return partial(linear_program, X, y)
    return lambda: [linear_program(X, y == k) for k in classes]


def _times(ratio):
    return times(ratio) if ratio >= 1 else f"{ratio:.2f}×"


def _summary(ratios):
    return f"{times(geometric_mean(ratios))}; lowest {_times(min(ratios))}"


def _cases(folder):
    yield "WDBC", load_breast_cancer(return_X_y=True)
    if folder:
        yield "Sonar", datasets.table(folder / "sonar.all-data")
    X, digits = load_digits(return_X_y=True)
    for digit in (0, 1, 8):
        yield f"Digits, {digit} against the rest", (X, digits == digit)
    for (n, d), noise in product([(100_000, 20), (20_000, 100)], [0, 0.05]):
        yield f"{n:,} × {d}, {noise:.0%} flipped", datasets.dense(n, d, noise=noise)


def _other_shapes():
    rng = np.random.default_rng(0)
    X, y = datasets.dense(2000, 40)
    levels = np.eye(10)[rng.integers(10, size=(5000, 15))].reshape(5000, -1)
    counts = rng.integers(10, size=(20_000, 30))
    yield "30 × 5", datasets.dense(30, 5, noise=0)
    yield "Tall, 100,000 × 2", datasets.dense(100_000, 2, noise=0)
    yield "Wide, 100 × 5,000", datasets.dense(100, 5000)
    yield "Integers, 20,000 × 30", (counts, counts @ rng.normal(size=30) > 0)
    yield "One-hot, 5,000 × 150", (levels, levels @ rng.normal(size=150) > 0)
    yield "2,000 × 40 and their float total", (np.c_[X, X.sum(axis=1)], y)
    yield "Random labels, 400 × 150", datasets.dense(400, 150, noise=0.5)
    yield "Sparse, 2,000 × 50,000", datasets.wide_sparse(2000, 50_000, 20)
    yield "Random labels, 1,500 × 600, 3 a row", datasets.wide_sparse(1500, 600, 3, noise=0.5)
    yield "30 classes, 3,000 × 20", (rng.normal(size=(3000, 20)), rng.integers(30, size=3000))
