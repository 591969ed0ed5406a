"""Small calls

Default settings, where the cost is all in the call itself. In the last row that is a pass over a
million weights; ours also rescales and averages them. Each side has one thread.
"""

import numpy as np
from sklearn.linear_model import Perceptron

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.measuring import header, race, row, seconds, times

X = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
y = np.array([0, 1, 1, 1])


def calls(estimator):
    model, x, label = estimator().fit(X, y), X[:1], y[:1]
    words, topic = datasets.wide_sparse(100, 2**20, 30)
    stream = estimator().fit(words, topic)
    return {
        "Fit OR": lambda: estimator().fit(X, y),
        "Predict one row": lambda: model.predict(x),
        "`partial_fit` one row": lambda: model.partial_fit(x, label),
        "`partial_fit` 100 × 2²⁰ sparse": lambda: stream.partial_fit(words, topic),
    }


def report(folder):
    yield header("Call", "Ours", "scikit-learn", "Ratio")
    ours, peer = calls(lab.Perceptron), calls(Perceptron)
    for name in ours:
        mine, theirs = race(ours[name], peer[name], turns=9, repeat=100)
        yield row(name, seconds(mine), seconds(theirs), times(theirs / mine))
