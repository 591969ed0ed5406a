"""Other perceptrons

Five shuffled epochs on float32 data, as ratios, for the peers that are installed
(`pip install ".[peers]"`). mlpack cannot shuffle and works in float64, so it gets a float64 copy
in file order. river and Vowpal Wabbit (hinge loss) take one row at a time from Python: they are
timed on 2,000 rows, prepared beforehand, and scaled up. Ours takes up to two threads, and the peers
run as they come, with no limit on theirs.
"""

from functools import partial
from importlib.util import find_spec

import numpy as np

from benchmarks import datasets
from benchmarks.measuring import header, race, row, seconds, times
from benchmarks.training import EPOCHS, textbook

SAMPLE = 2000


def mantissa(X, y):
    from mantissa_perceptron import Perceptron

    return partial(Perceptron(epochs=EPOCHS, shuffle=True).fit, X, y), 1


def mlpack(X, y):
    from mlpack import perceptron

    wide = X.astype(np.float64)
    return partial(perceptron, training=wide, labels=y, max_iterations=EPOCHS), 1


def river(X, y):
    from river.linear_model import Perceptron

    rows = [dict(enumerate(x)) for x in X[:SAMPLE].tolist()]
    learn = Perceptron().learn_one
    return lambda: list(map(learn, rows, y.tolist()[:SAMPLE])), EPOCHS * len(X) / SAMPLE


def vowpal_wabbit(X, y):
    from vowpalwabbit import Workspace

    workspace = Workspace(loss_function="hinge", quiet=True)
    rows = [
        workspace.example(f"{2 * label - 1} | " + " ".join(f"{j}:{v}" for j, v in enumerate(x)))
        for x, label in zip(X[:SAMPLE], y, strict=False)
    ]
    return lambda: list(map(workspace.learn, rows)), EPOCHS * len(X) / SAMPLE


PEERS = {
    "mantissa_perceptron": mantissa,
    "mlpack": mlpack,
    "river": river,
    "vowpalwabbit": vowpal_wabbit,
}


def report(folder):
    installed = [name for name in PEERS if find_spec(name)]
    yield header("Data", "Ours", *installed)
    for n, d in datasets.DENSE_SHAPES:
        X, y = datasets.dense(n, d, np.float32)
        ours = textbook(shuffle=True).fit(X[:99], y[:99])
        prepared = [PEERS[name](X, y) for name in installed]
        mine, *others = race(partial(ours.fit, X, y), *(call for call, _ in prepared))
        ratios = [taken * scale / mine for taken, (_, scale) in zip(others, prepared, strict=True)]
        yield row(datasets.shape_name(X), seconds(mine), *map(times, ratios))
