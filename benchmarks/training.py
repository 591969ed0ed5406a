"""Training, on the same work

The whole of `fit`, five epochs, in textbook settings, against scikit-learn's
`Perceptron(tol=None)` (with `n_jobs=2` on MNIST). Generated data has 5% of its labels flipped.
Ours may use two threads; the peer's loop for two classes has one.
The floor is reading the data once an epoch on one core: `X.max()`, or SciPy's `X @ w` if sparse.
"""

from functools import partial
from statistics import geometric_mean

import numpy as np
from sklearn.linear_model import Perceptron

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.measuring import header, race, row, seconds, times

EPOCHS = 5


def textbook(shuffle):
    return lab.Perceptron(max_iter=EPOCHS, scale=False, keep="last", stop="never", shuffle=shuffle)


def report(folder):
    yield header("Data", "Order", "Ours", "scikit-learn", "Ratio", "Floor")
    ratios = []
    for name, X, y in _cases(folder):
        for shuffle in (False, True):
            ours = textbook(shuffle).fit(X, y)
            n_jobs = 2 if len(ours.classes_) > 2 else None
            peer = Perceptron(max_iter=EPOCHS, tol=None, shuffle=shuffle, n_jobs=n_jobs)
            calls = partial(ours.fit, X, y), partial(peer.fit, X, y), partial(_read, X)
            mine, theirs, floor = race(*calls)
            ratios.append(theirs / mine)
            order = "shuffled" if shuffle else "file"
            yield row(
                name, order, seconds(mine), seconds(theirs), times(ratios[-1]), seconds(floor)
            )
    yield f"\nGeometric mean {times(geometric_mean(ratios))}; lowest {times(min(ratios))}."


def _cases(folder):
    for n, d in datasets.DENSE_SHAPES:
        for dtype in (np.float64, np.float32):
            X, y = datasets.dense(n, d, dtype)
            yield datasets.shape_name(X), X, y
    if folder:
        pixels, digits = datasets.mnist(folder)
        for dtype in (np.float64, np.float32):
            yield f"MNIST, 10 classes, {np.dtype(dtype)}", pixels.astype(dtype), digits
    for usage in ("evenly", "like words"):
        X, y = datasets.wide_sparse(like_words=usage == "like words")
        yield f"{datasets.shape_name(X)}, columns used {usage}", X, y


def _read(X):
    for _ in range(EPOCHS):
        X.max() if isinstance(X, np.ndarray) else X @ np.ones(X.shape[1])
