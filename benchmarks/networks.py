"""Networks, kernels and solve

`lab.MLP` against `MLPClassifier` with the same layers, activation, Adam, rate, penalty, batches
of 200 and epochs, on the same unscaled rows. The accuracy on the moons is the median of five
seeds. The textbook kernel perceptron, for five epochs, against `SVC` with the same kernel, which is
timed once, on a sixth of the images because all of them take it minutes. MNIST is float32 from 0 to
1, and its accuracy is on the 10,000 test images. On MNIST ours and `MLPClassifier` have two
threads; `SVC` has one, as does everything on the moons.
"""

from functools import partial

import numpy as np
from sklearn.datasets import make_moons
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.measuring import compared, header, race, row, seconds, times
from perceptron_lab.data import builtin


def report(folder):
    yield header("Task", "Ours", "scikit-learn", "Ratio", "Accuracy")
    moons = make_moons(500, noise=0.2, random_state=0)
    for activation in ("tanh", "relu"):
        name, models = (
            "500 two-moons points, 8 units, 200 epochs",
            networks(8, activation, 200, 0.02),
        )
        cells = compared(*(partial(model.fit, *moons) for model in models))
        yield row(f"{name}, {activation}", *cells, _versus(_median(m, moons) for m in models))
    if folder:
        parts = (datasets.mnist(folder, part) for part in ("train", "t10k"))
        train, test = ((X.astype(np.float32) / 255, y) for X, y in parts)
        models = networks(128, "tanh", 10, 0.001)
        cells = compared(*(partial(model.fit, *train) for model in models), turns=2)
        accuracy = _versus(model.score(*test) for model in models)
        yield row("MNIST 784-128-10, 10 epochs, tanh", *cells, accuracy)
        yield from kernels(train, test)

    names = ("blobs", "circles", "exponential", "moons", "spirals")
    taken = race(
        *(partial(lab.solve, (data := builtin.load(name)).X, data.y) for name in names), turns=2
    )
    yield f"\n`lab.solve` takes at most {seconds(max(taken))} on each built-in 2-D set."


def networks(units, activation, epochs, rate):
    same = {"activation": activation, "max_iter": epochs, "random_state": 0}
    return (
        lab.MLP((units,), learning_rate=rate, l2=0, scale=False, stop="never", **same),
        MLPClassifier((units,), alpha=0, learning_rate_init=rate, n_iter_no_change=epochs, **same),
    )


def _median(model, data):
    return np.median([model.set_params(random_state=k).fit(*data).score(*data) for k in range(5)])


def _versus(accuracies):
    return " v ".join(f"{accuracy:.2%}" for accuracy in accuracies)


def kernels(train, test):
    ours, (X, y) = (
        lab.KernelPerceptron(max_iter=5, keep="average"),
        (part[:10_000] for part in train),
    )
    (mine,) = race(partial(ours.fit, X, y), turns=2)
    kernel = ours.model_.kernel
    scaled, unseen = (kernel.prepared(images).rows for images in (X, test[0]))
    peer = SVC(kernel="poly", degree=4, gamma=kernel.gamma, coef0=kernel.coef0)
    (theirs,) = race(partial(peer.fit, scaled, y), turns=1)
    accuracy = _versus([ours.score(*test), peer.score(unseen, test[1])])
    cells = seconds(mine), seconds(theirs), times(theirs / mine)
    yield row("10,000 MNIST images, kernel of degree 4", *cells, accuracy)
    (mine,) = race(partial(ours.fit, *train), turns=1)
    yield row("All 60,000", seconds(mine), "", "", f"{ours.score(*test):.2%}")
