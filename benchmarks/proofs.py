"""Proofs

`lab.separability`, exact check included, against SciPy's `linprog` (HiGHS) asked for any w and b
with y·(w·x + b) ≥ 1. A `linprog` that runs out of time is counted at its cap of 30 s.
"""

import time
from functools import partial
from itertools import product
from statistics import geometric_mean

import numpy as np
from scipy import sparse
from scipy.optimize import linprog
from sklearn.datasets import load_breast_cancer, load_digits

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.measuring import header, race, row, seconds, times

CAP = 30


def linear_program(X, y):
    ones, signs = np.ones(len(y)), np.where(y == y[0], -1, 1)[:, None]
    A = signs * (sparse.hstack([X, ones[:, None]]) if sparse.issparse(X) else np.c_[X, ones])
    limits = {"bounds": (None, None), "options": {"time_limit": CAP}}
    return linprog(np.zeros(A.shape[1]), A, -ones, **limits)


def report(folder):
    yield header("Data", "Separable", "Ours", "`linprog`", "Ratio")
    ratios = []
    for name, (X, y) in _cases(folder):
        separable = lab.separability(X, y).separable
        (mine,) = race(partial(lab.separability, X, y))
        (theirs,) = race(partial(linear_program, X, y), turns=3 if X.size < 10**6 else 1)
        ratios.append(min(theirs, CAP) / mine)
        verdict = {True: "yes", False: "no", None: "undecided"}[separable]
        yield row(name, verdict, seconds(mine), seconds(min(theirs, CAP)), times(ratios[-1]))
    yield f"\nGeometric mean {times(geometric_mean(ratios))}; lowest {times(min(ratios))}.\n"

    X, start = list(product([0, 1], repeat=4)), time.perf_counter()
    count = sum(lab.separability(X, y).separable for y in product([0, 1], repeat=16))
    taken = seconds(time.perf_counter() - start)
    yield f"All 65,536 Boolean functions of four inputs take {taken}; {count:,} are separable."


def _cases(folder):
    yield "WDBC", load_breast_cancer(return_X_y=True)
    if folder:
        yield "Sonar", datasets.table(folder / "sonar.all-data")
    X, digits = load_digits(return_X_y=True)
    for digit in (0, 1, 8):
        yield f"Digits, {digit} against the rest", (X, digits == digit)
    for (n, d), noise in product([(100_000, 20), (20_000, 100)], [0, 0.05]):
        yield f"{n:,} × {d}, {noise:.0%} flipped", datasets.dense(n, d, noise=noise)
