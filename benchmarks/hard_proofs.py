"""Proofs of other things

The other questions that a proof answers. Our answers are proved and the peers' are not, except for
the loop of Fractions. The exact answer for 100 dense support rows holds numbers of thousands of
digits, and that is where a peer wins. Ours and `milp` may use both cores; the other peers have one
thread.

"Widest margin" times `proof.widest()`: the line in floats and its proven bounds, but not the proof
of separability before it. "Its exact fractions" times that and reading `w`. `SVC` stops at its
default tolerance of 0.001, and proves nothing.
"""

from fractions import Fraction
from functools import partial

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp
from sklearn.datasets import load_digits, load_iris
from sklearn.svm import SVC

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.measuring import header, race, row, seconds, times


def report(folder):
    yield header("Question", "Data", "Peer", "Ours", "Peer's", "Ratio")
    for question, peer, cases in [
        ("Widest margin", "`SVC(C=1e10)`", _margins(_in_floats)),
        ("Its exact fractions", "`SVC(C=1e10)`", _margins(_in_fractions)),
        ("Fewest to blame", "`milp`", _blames()),
        ("Verify", "Fractions", _checks()),
    ]:
        for name, *calls in cases:
            mine, theirs = race(*calls, turns=2)
            ratio = times(theirs / mine) if theirs > mine / 10 else f"{theirs / mine:.1g}×"
            yield row(question, name, peer, seconds(mine), seconds(theirs), ratio)


def _in_floats(proof):
    proof.question.points.release()  # or a second turn would find the exact rows ready
    return proof.widest()


def _in_fractions(proof):
    return _in_floats(proof).w


def _margins(find):
    X, digits = load_digits(return_X_y=True)
    cases = {"Digits, 0 against the rest": (X, digits == 0)}
    for n, d in [(2000, 20), (50_000, 10), (1000, 100), (100, 2000)]:
        X = np.random.default_rng(d).normal(size=(n, d))
        X = X[abs(X.sum(axis=1)) > 0.05 * d**0.5]
        cases[f"About {n:,} × {d:,}"] = X, X.sum(axis=1) > 0
    for name, data in cases.items():
        svm = SVC(kernel="linear", C=1e10)
        yield name, partial(find, lab.separability(*data)), partial(svm.fit, *data)


def _blames():
    def fewest_errors(X, y):
        """A 0/1 variable excuses each row. Weights are kept within ±1,000."""
        n, d = X.shape
        A = sparse.hstack([np.where(y, 1, -1)[:, None] * np.c_[X, np.ones(n)], 1e4 * sparse.eye(n)])
        excuses = np.r_[np.zeros(d + 1), np.ones(n)]
        bounds = Bounds(np.where(excuses, 0, -1e3), np.where(excuses, 1, 1e3))
        return milp(excuses, constraints=LinearConstraint(A, 1), integrality=excuses, bounds=bounds)

    X, species = load_iris(return_X_y=True)
    for name, data in {
        "Iris, versicolor and virginica": (X[50:], species[50:] == 2),
        "100 × 3, 5% flipped": datasets.dense(100, 3),
    }.items():
        yield name, lab.separability(*data).blame, partial(fewest_errors, *data)


def _checks():
    X, y = datasets.dense(5000, 20, noise=0)
    proof = lab.separability(X, y)

    def with_fractions():
        rows = (zip(proof.w, x, strict=True) for x in X.tolist())
        return [sum(w * Fraction(repr(v)) for w, v in pairs) + proof.b > 0 for pairs in rows]

    yield "5,000 × 20", partial(lab.verify, X, y, proof.certificate()), with_fractions
