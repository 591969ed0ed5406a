"""Networks, kernels and solve

`lab.MLP` against `MLPClassifier` with the same layers, activation, Adam, rate, penalty, batches
of 200 and epochs, on the same unscaled rows. The textbook kernel perceptron, for five epochs,
against `SVC` with the same kernel, which is timed once, on a third of the images because all of
them take it minutes. MNIST is float32 from 0 to 1, and its accuracy is on the 10,000 test images.
"""

from functools import partial

import numpy as np
from sklearn.datasets import make_moons
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.measuring import header, race, row, seconds, times
from perceptron_lab.data import builtin


def report(folder):
    yield header("Task", "Ours", "scikit-learn", "Ratio", "Accuracy")
    moons = make_moons(500, noise=0.2, random_state=0)
    yield from networks("500 two-moons points, 8 units, 200 epochs", 8, 200, 0.02, moons, moons)
    if folder:
        parts = (datasets.mnist(folder, part) for part in ("train", "t10k"))
        train, test = ((X.astype(np.float32) / 255, y) for X, y in parts)
        yield from networks("MNIST 784-128-10, 10 epochs", 128, 10, 0.001, train, test)
        yield from kernels(train, test)

    names = ("blobs", "circles", "exponential", "moons", "spirals")
    taken = race(
        *(partial(lab.solve, (data := builtin.load(name)).X, data.y) for name in names), turns=2
    )
    yield f"\n`lab.solve` takes at most {seconds(max(taken))} on each built-in 2-D set."


def networks(name, units, epochs, rate, fitted, scored):
    for activation in ("tanh", "relu"):
        same = {"activation": activation, "max_iter": epochs}
        ours = lab.MLP((units,), learning_rate=rate, l2=0, scale=False, stop="never", **same)
        peer = MLPClassifier(
            (units,),
            alpha=0,
            learning_rate_init=rate,
            n_iter_no_change=epochs,
            random_state=0,
            **same,
        )
        mine, theirs = race(partial(ours.fit, *fitted), partial(peer.fit, *fitted))
        accuracy = f"{ours.score(*scored):.2%} v {peer.score(*scored):.2%}"
        yield compared(f"{name}, {activation}", mine, theirs, accuracy)


def kernels(train, test):
    ours, (X, y) = (
        lab.KernelPerceptron(max_iter=5, keep="average"),
        (part[:20_000] for part in train),
    )
    (mine,) = race(partial(ours.fit, X, y), turns=2)
    kernel = ours.model_.kernel
    scaled, unseen = (kernel.prepared(images).rows for images in (X, test[0]))
    peer = SVC(kernel="poly", degree=4, gamma=kernel.gamma, coef0=kernel.coef0)
    (theirs,) = race(partial(peer.fit, scaled, y), turns=1)
    accuracy = f"{ours.score(*test):.2%} v {peer.score(unseen, test[1]):.2%}"
    yield compared("20,000 MNIST images, kernel of degree 4", mine, theirs, accuracy)
    (mine,) = race(partial(ours.fit, *train), turns=1)
    yield row("All 60,000", seconds(mine), "", "", f"{ours.score(*test):.2%}")


def compared(name, mine, theirs, *more):
    return row(name, seconds(mine), seconds(theirs), times(theirs / mine), *more)
