"""Long runs on separable data

The whole of `fit` in textbook settings, on float64 rows labelled by a plane: 100 epochs, or up to
the first clean one. scikit-learn runs as many on its one thread, and is timed once. Ours may use
two threads.
"""

from functools import partial

from sklearn.linear_model import Perceptron

from benchmarks import datasets
from benchmarks.measuring import header, race, row, seconds, times
from benchmarks.training import textbook

SHAPES = (300_000, 20), (100_000, 100), (10_000, 1000)


def report(folder):
    yield header("Data", "Order", "Epochs", "Ours", "scikit-learn", "Ratio")
    for n, d in SHAPES:
        X, y = datasets.dense(n, d, noise=0)
        for shuffle in (False, True):
            ours = textbook(shuffle).set_params(max_iter=100, stop="converged")
            (mine,) = race(partial(ours.fit, X, y), turns=2)
            peer = Perceptron(max_iter=ours.n_iter_, tol=None, shuffle=shuffle)
            (theirs,) = race(partial(peer.fit, X, y), turns=1)
            timings = seconds(mine), seconds(theirs), times(theirs / mine)
            order = "shuffled" if shuffle else "file"
            yield row(datasets.shape_name(X), order, ours.n_iter_, *timings)
