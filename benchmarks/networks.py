"""Networks, kernels and solve

`lab.MLP` against `MLPClassifier` with the same layers, activation, Adam, batches of 200 and
epochs. `lab.KernelPerceptron(max_iter=5)` against `SVC` with the same kernel, which is timed once.
MNIST is float32 from 0 to 1, and its accuracy is on the 10,000 test images.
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
    cases = [("500 two-moons points, 8 units, 200 epochs", 8, 200, moons, moons)]
    if folder:
        parts = (datasets.mnist(folder, part) for part in ("train", "t10k"))
        train, test = ((X.astype(np.float32) / 255, y) for X, y in parts)
        cases.append(("MNIST 784-128-10, 10 epochs", 128, 10, train, test))
    for name, units, epochs, fitted, scored in cases:
        for activation in ("tanh", "relu"):
            same = {"activation": activation, "max_iter": epochs}
            ours = lab.MLP((units,), stop="never", **same).fit(fitted[0][:99], fitted[1][:99])
            peer = MLPClassifier((units,), n_iter_no_change=epochs, random_state=0, **same)
            mine, theirs = race(partial(ours.fit, *fitted), partial(peer.fit, *fitted))
            accuracy = f"{ours.score(*scored):.2%} v {peer.score(*scored):.2%}"
            yield row(
                f"{name}, {activation}",
                seconds(mine),
                seconds(theirs),
                times(theirs / mine),
                accuracy,
            )
    if folder:
        ours = lab.KernelPerceptron(max_iter=5)
        (mine,) = race(partial(ours.fit, *train), turns=2)
        kernel = ours.model_.kernel
        scaled, unseen = (kernel.prepared(X).rows for X, _ in (train, test))
        peer = SVC(kernel="poly", degree=4, gamma=kernel.gamma, coef0=kernel.coef0)
        (theirs,) = race(partial(peer.fit, scaled, train[1]), turns=1)
        accuracy = f"{ours.score(*test):.2%} v {peer.score(unseen, test[1]):.2%}"
        yield row(
            "MNIST, kernel of degree 4",
            seconds(mine),
            seconds(theirs),
            times(theirs / mine),
            accuracy,
        )

    names = ("blobs", "circles", "exponential", "moons", "spirals")
    taken = race(
        *(partial(lab.solve, (data := builtin.load(name)).X, data.y) for name in names), turns=2
    )
    yield f"\n`lab.solve` takes at most {seconds(max(taken))} on each built-in 2-D set."
