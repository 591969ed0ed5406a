"""Traces and figures

A trace is set against the loop that one would write with Fractions, and its table against that loop
writing the same columns with `csv`. Ours also keeps every step, and writes decimals. The loop for a
random mistake draws its own rows, and makes as many steps.
A figure of a fitted model, as a PNG, is set against scikit-learn's `DecisionBoundaryDisplay`
with the points and a legend; its grid is 100 × 100 and ours 320 × 320, and ours shows at most
2,000 points. A GIF is set against matplotlib's `FuncAnimation` moving a line and its title.
Everything here has one thread.
"""

import csv
import io
import random
from fractions import Fraction
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from matplotlib.animation import FuncAnimation, PillowWriter
from matplotlib.figure import Figure
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.linear_model import Perceptron
from sklearn.svm import SVC

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.measuring import compared, header, row

RATE = Fraction(1, 10)


def report(folder):
    yield header("What", "Ours", "Peer", "Ratio")
    with TemporaryDirectory() as scratch:
        for name, *calls in [*_traces(), *_figures(Path(scratch))]:
            yield row(name, *compared(*calls, turns=2))


def _fractions(X, y):
    return [[*map(Fraction, map(repr, x)), 1] for x in X.tolist()], (2 * y - 1).tolist()


def _dot(w, x):
    return sum(a * b for a, b in zip(w, x, strict=True))


def _plus(w, change):
    return [a + b for a, b in zip(w, change, strict=True)]


def fraction_loop(X, y, epochs, writer=None, rule="signed", margin=0, batch=False):
    rows, labels = _fractions(X, y)
    w = pending = [0] * len(rows[0])
    for step in range(epochs * len(rows)):
        epoch, i = divmod(step, len(rows))
        x, change = rows[i], [0] * len(w)
        score = _dot(w, x)
        guess = 1 if score >= margin else -1 if score < -margin else 0
        if rule == "delta" or guess != labels[i]:
            size = RATE * (labels[i] - score if rule == "delta" else labels[i])
            change = [size * value for value in x]
            pending = _plus(pending, change)
        if not batch or i == len(rows) - 1:
            w = pending
        if writer:
            errors = [error := labels[i] - score, error * error] if rule == "delta" else []
            writer.writerow(
                [step, epoch, i, *x[:-1], labels[i], score, guess, *errors, *change, *w]
            )


def mistake_loop(X, y, steps):
    examples, draw = list(zip(*_fractions(X, y), strict=True)), random.Random(0)
    w = [0] * (X.shape[1] + 1)
    for _ in range(steps):
        x, label = draw.choice([(x, t) for x, t in examples if (_dot(w, x) >= 0) != (t > 0)])
        w = _plus(w, [RATE * label * value for value in x])


def _traces():
    for name, n, d, epochs, settings in [
        ("Trace", 200, 2, 100, {}),
        ("Trace", 500, 30, 10, {}),
        ("Trace", 20_000, 3, 1, {}),
        ("With a margin,", 300, 4, 20, {"margin": 1}),
        ("In batches,", 300, 4, 20, {"batch": True}),
        ("The delta rule,", 40, 4, 3, {"rule": "delta"}),
        ("The delta rule in batches,", 40, 4, 25, {"rule": "delta", "batch": True}),
    ]:
        X, y = datasets.dense(n, d, noise=0.1)
        trace = partial(lab.trace, X.round(2), y, epochs=epochs, stop=False, **settings)
        loop = partial(fraction_loop, X.round(2), y, epochs, **settings)
        yield f"{name} {n:,} × {d}, {n * epochs:,} steps", trace, loop
        yield (
            "… and its table as CSV",
            lambda trace=trace: trace().table("csv"),
            lambda loop=loop: loop(csv.writer(io.StringIO())),
        )
    X, y = datasets.dense(100, 4, noise=0.1)
    trace = partial(lab.trace, X.round(2), y, epochs=3, order="mistake")
    steps = len(trace().steps)
    loop = partial(mistake_loop, X.round(2), y, steps)
    yield f"A random mistake, 100 × 4, {steps} steps", trace, loop


def _figures(folder):
    for name, model, n in [
        ("a perceptron", Perceptron(), 200),
        ("a perceptron", Perceptron(), 100_000),
        ("an RBF `SVC`", SVC(), 2000),
        ("a forest", RandomForestClassifier(30, random_state=0), 2000),
    ]:
        X, y = datasets.dense(n, 2, noise=0.1)
        given = model.fit(X, y), X, y, folder / "regions.png"
        yield f"Regions of {name}, {n:,} points", partial(_ours, *given), partial(_display, *given)
    X, y = datasets.dense(200, 2, noise=0.1)
    run, path = lab.trace(X.round(2), y), folder / "run.gif"
    yield "A GIF of 60 frames", partial(lab.plot.animate, run, path), partial(_movie, run, y, path)


def _axes():
    return Figure((6, 6.9), layout="constrained").add_subplot()


def _ours(model, X, y, path):
    lab.plot.save(lab.plot.boundary(model, X, y, ax=_axes()), path)


def _display(model, X, y, path):
    ax = DecisionBoundaryDisplay.from_estimator(model, X, response_method="predict", ax=_axes()).ax_
    ax.legend(*ax.scatter(*X.T, c=y).legend_elements())
    ax.set(title="Regions", xlabel="x1", ylabel="x2")
    ax.figure.savefig(path, dpi=150, bbox_inches="tight")


def _movie(run, y, path):
    ax, updates = Figure((6.4, 6.95)).add_subplot(), list(run.updates())
    ax.legend(*ax.scatter(*np.array(run.problem.X, float).T, c=y).legend_elements())
    ax.set(xlim=(-4, 4), ylim=(-4, 4), xlabel="x1", ylabel="x2")
    (line,), ends = ax.plot([], []), np.array([-4, 4])

    def draw(k):
        w1, w2, b = map(float, (*updates[k].w, updates[k].b))
        line.set_data(ends, -(w1 * ends + b) / (w2 or 1e-9))
        ax.set_title(f"Update {k}")

    FuncAnimation(ax.figure, draw, 60).save(path, PillowWriter(), dpi=100)
