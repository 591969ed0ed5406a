"""Training, defaults against defaults

`Perceptron().fit` on both sides, on generated data with 10% of its labels flipped, so the best
possible accuracy is about 90%. Ours also scales and averages. Accuracy is on the training rows.
"""

from functools import partial

import numpy as np
from sklearn.linear_model import Perceptron

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.measuring import header, race, row, seconds, times


def report(folder):
    yield header("Data", "Ours", "scikit-learn", "Ratio", "Epochs", "Accuracy")
    for n, d in datasets.DENSE_SHAPES:
        for dtype in (np.float64, np.float32):
            X, y = datasets.dense(n, d, dtype, noise=0.1)
            ours, peer = lab.Perceptron().fit(X[:99], y[:99]), Perceptron()
            mine, theirs = race(partial(ours.fit, X, y), partial(peer.fit, X, y))
            yield row(
                datasets.shape_name(X),
                seconds(mine),
                seconds(theirs),
                times(theirs / mine),
                f"{ours.n_iter_} v {peer.n_iter_}",
                f"{ours.score(X, y):.1%} v {peer.score(X, y):.1%}",
            )
