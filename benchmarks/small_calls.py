"""Small calls

Default settings on plain arrays, where the cost is all in the call itself.
"""

import numpy as np
from sklearn.linear_model import Perceptron

import perceptron_lab as lab
from benchmarks.measuring import header, race, row, seconds, times

X = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
y = np.array([0, 1, 1, 1])


def calls(estimator):
    model, x, label = estimator().fit(X, y), X[:1], y[:1]
    return {
        "Fit OR": lambda: estimator().fit(X, y),
        "Predict one row": lambda: model.predict(x),
        "`partial_fit` one row": lambda: model.partial_fit(x, label),
    }


def report(folder):
    yield header("Call", "Ours", "scikit-learn", "Ratio")
    ours, peer = calls(lab.Perceptron), calls(Perceptron)
    for name in ours:
        mine, theirs = race(ours[name], peer[name], turns=9, repeat=200)
        yield row(name, seconds(mine), seconds(theirs), times(theirs / mine))
