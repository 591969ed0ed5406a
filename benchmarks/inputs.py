"""Other inputs and settings

The whole of each call, beside scikit-learn's `Perceptron`, or its `SGDClassifier` with the
perceptron loss where weights are averaged. A fit is five shuffled epochs in textbook settings,
with `n_jobs=2` for many classes. Unless a row says otherwise the data is 300,000 × 40 float64 in
C order, with two classes and 5% of the labels flipped. scikit-learn has no pocket, so that row
is set beside its plain fit, which does less. Ours may use two threads to fit, and the peer has one
for two classes. Both predict with the same BLAS and its threads.
"""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from sklearn.linear_model import Perceptron, SGDClassifier

from benchmarks import datasets
from benchmarks.measuring import header, race, row, seconds, times
from benchmarks.training import EPOCHS, textbook


def report(folder):
    yield header("Input", "`fit`", "scikit-learn", "Ratio", "`predict`", "scikit-learn", "Ratio")
    for name, X, y, settings, arguments in _cases():
        ours, peer = textbook(True).set_params(**settings), _peer(y, settings)
        fits = [partial(model.fit, X, y, **arguments) for model in (ours, peer)]
        fits[0]()
        cells = []
        for calls in fits, [partial(model.predict, X) for model in (ours, peer)]:
            mine, theirs = race(*calls, turns=2 if calls is fits else 5)
            cells += [seconds(mine), seconds(theirs), times(theirs / mine)]
        yield row(name, *cells)


def _peer(y, settings):
    shared = {"max_iter": EPOCHS, "tol": None, "n_jobs": 2 if len(set(y[:999])) > 2 else None}
    if settings.get("keep") == "average":
        rule = {"loss": "perceptron", "learning_rate": "constant", "eta0": 1, "penalty": None}
        return SGDClassifier(average=True, **rule, **shared)
    return Perceptron(class_weight=settings.get("class_weight"), **shared)


def _cases():
    def case(name, X, y, settings=None, **arguments):
        return name, X, y, settings or {}, arguments

    rng = np.random.default_rng(0)
    X, y = datasets.dense(300_000, 40)
    words, names = np.array(["ham", "spam"])[y], [f"x{j}" for j in range(40)]
    yield case("C order", X, y)
    yield case("float32", X.astype(np.float32), y)
    yield case("Fortran order", np.asfortranarray(X), y)
    yield case("Every other column of a wider array", np.repeat(X, 2, axis=1)[:, ::2], y)
    yield case("int64", (10 * X).astype(np.int64), y)
    yield case("uint8", (10 * X + 100).astype(np.uint8), y)
    yield case("bool", X > 0, y)
    yield case("pandas frame, text labels", pd.DataFrame(X, columns=names), pd.Series(words))
    yield case("polars frame, text labels", pl.DataFrame(X, names), pl.Series(words))
    yield case("NumPy text labels", X, words)
    yield case("Lists, 30,000 rows", X[:30_000].tolist(), y[:30_000].tolist())
    yield case("Averaged", X, y, {"keep": "average"})
    yield case("Pocket", X, y, {"keep": "pocket"})
    yield case("Sample weights", X, y, sample_weight=rng.random(len(y)))
    yield case("Balanced classes", X, y, {"class_weight": "balanced"})
    yield case("3,000 × 40", X[:3000], y[:3000])
    yield case("2,000,000 × 2", *datasets.dense(2_000_000, 2))
    yield case("400 × 100,000", *datasets.dense(400, 100_000))
    few = X[:30_000]
    hundred = (few @ rng.standard_normal((40, 100))).argmax(axis=1)
    yield case("30,000 × 40, 100 classes", few, hundred)
    yield case("The same, under argmax", few, hundred, {"multiclass": "argmax"})
    X, y = datasets.wide_sparse(100_000, 50_000, 80, like_words=True)
    twenty = (X @ rng.standard_normal((50_000, 20))).argmax(axis=1)
    yield case("100,000 × 50,000 CSR", X, y)
    yield case("The same, as CSC", sparse.csc_array(X), y)
    yield case("The same, with 20 classes", X, twenty)
