"""Networks, kernels and features on other inputs

`lab.MLP` against `MLPClassifier`, with 16 tanh units for three epochs. `lab.KernelPerceptron`
against `SVC`, each with an RBF kernel and its own stopping rule. `lab.Features` against
`PolynomialFeatures`. `lab.Network` against the bare NumPy expression, which checks nothing and
lets rounding decide a tie. Labels are a noisy linear function of the rows, but for the moons.
Ours takes up to two threads, `MLPClassifier` and NumPy have BLAS's, and the other peers one.
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import make_moons
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import PolynomialFeatures
from sklearn.svm import SVC

import perceptron_lab as lab
from benchmarks.measuring import header, race, row, seconds, times


def report(folder):
    rng = np.random.default_rng(0)
    yield header("Input", "Fit", "v peer", "Predict", "v peer", "One row", "v peer")
    for name, X, y in inputs(rng, 10_000):
        ours = lab.MLP((16,), l2=0, max_iter=3, stop="never")
        peer = MLPClassifier((16,), "tanh", max_iter=3, random_state=0)
        yield classifiers(f"MLP, {name}", ours, peer, X, y, X)
    for name, X, y in inputs(rng, 2000):
        yield classifiers(f"Kernel, {name}", lab.KernelPerceptron("rbf"), SVC(), X, y, X[:100])
    for n, noise in ((500, 0.3), (10_000, 0.3), (40_000, 0.12)):
        X, y = make_moons(n, noise=noise, random_state=0)
        name = f"Kernel, {n:,} moons with noise {noise}"
        yield classifiers(name, lab.KernelPerceptron("rbf"), SVC(), X, y, X[:100])

    yield "\n" + header("Task", "Ours", "v peer")
    for shape in ((1, 50), (200, 300), (1_000_000, 2)):
        X, both = rng.normal(size=shape), (lab.Features(), PolynomialFeatures(include_bias=False))
        calls = (partial(each.fit_transform, X) for each in both)
        yield row(f"Squares and products, {shape[0]:,} × {shape[1]}", *raced(*calls))
    network, X = lab.Network.named("xor-thresholds"), rng.normal(size=(1_000_000, 2))
    (W, b), (V, c) = network.layers
    calls = partial(network.predict, X), lambda: (X @ W.T + b >= 0) @ V.T + c >= 0
    yield row("The XOR step network, a million rows", *raced(*calls))


def inputs(rng, n):
    def labelled(name, X, n_classes=2):
        scores = X @ rng.normal(size=(X.shape[1], n_classes))
        scores += 0.1 * scores.std() * rng.normal(size=scores.shape) - scores.mean(axis=0)
        return f"{X.shape[0]:,} × {X.shape[1]:,}{name}", X, scores.argmax(axis=1)

    X = rng.normal(size=(n, 50))
    yield labelled(" float32", X.astype(np.float32))
    yield labelled(" Fortran booleans", np.asfortranarray(X > 0))
    name, _, y = labelled(" frame, text labels", X)
    yield name, pd.DataFrame(X).add_prefix("x"), np.array(["no", "yes"], object)[y]
    yield labelled(", 100 classes", X, 100)
    yield labelled("", rng.normal(size=(n // 50, 100_000)))
    for width, density in ((300, 0.05), (100_000, 0.0005)):
        X = sparse.random_array((n // 2, width), density=density, format="csr", rng=rng)
        yield labelled(" sparse", X)


def classifiers(name, ours, peer, X, y, asked):
    return row(
        name,
        *raced(*(partial(model.fit, X, y) for model in (ours, peer))),
        *raced(*(partial(model.predict, asked) for model in (ours, peer))),
        *raced(*(partial(model.predict, X[:1]) for model in (ours, peer)), repeat=10),
    )


def raced(ours, peer, repeat=1):
    mine, theirs = race(ours, peer, repeat=repeat)
    return seconds(mine), times(theirs / mine)
