"""Traces and figures

A trace is set against the loop that one would write with Fractions, and its table against that loop
writing the same columns with `csv`. Ours also proves whether a line exists, and writes decimals.
A figure of a fitted model, as a PNG, is set against scikit-learn's `DecisionBoundaryDisplay`
with the points and a legend; its grid is 100 × 100 and ours 320 × 320, and ours shows at most
2,000 points. A GIF is set against matplotlib's `FuncAnimation` moving a line and its title.
A class is timed as whole commands, once each, with every format written; it has no peer.
"""

import csv
import io
import subprocess
import sys
from fractions import Fraction
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import polars as pl
from matplotlib.animation import FuncAnimation, PillowWriter
from matplotlib.figure import Figure
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.linear_model import Perceptron
from sklearn.svm import SVC

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.measuring import header, race, row, seconds, times
from perceptron_lab.tracing.quiz.assigning import read_class


def report(folder):
    yield header("What", "Ours", "Peer", "Ratio")
    with TemporaryDirectory() as scratch:
        for name, *calls in [*_traces(), *_figures(Path(scratch))]:
            mine, theirs = race(*calls, turns=2)
            yield row(name, seconds(mine), seconds(theirs), times(theirs / mine))
        for name, elapsed in _class(Path(scratch)):
            yield row(name, seconds(elapsed), "", "")


def _class(folder):
    roster, work, returns = folder / "roster.txt", folder / "hw", folder / "returns"
    roster.write_text("".join(f"Student {1000 + i}\n" for i in range(120)))
    yield "Set work for 120", _command("assign", roster, "--secret", "benchmark", "-o", work)
    returns.mkdir()
    for i, each in enumerate(read_class(work)):
        key = each.quiz.key("csv")
        if i % 2:
            (returns / f"{each.file}.csv").write_text(key, "utf-8")
        else:
            pl.read_csv(key.encode()).write_excel(returns / f"{each.file}.xlsx")
    yield "Mark 120 returns, half of them xlsx", _command("grade", work, returns)


def _command(*arguments):
    start = perf_counter()
    command = [sys.executable, "-m", "perceptron_lab", *arguments]
    subprocess.run(command, check=True, capture_output=True)
    return perf_counter() - start


def fraction_loop(X, y, epochs, writer=None):
    rows = [[*map(Fraction, map(repr, x)), 1] for x in X.tolist()]
    labels, w, rate = (2 * y - 1).tolist(), [0] * len(rows[0]), Fraction(1, 10)
    for step in range(epochs * len(rows)):
        epoch, i = divmod(step, len(rows))
        x, change = rows[i], [0] * len(w)
        score = sum(a * b for a, b in zip(w, x, strict=True))
        if (guess := 1 if score >= 0 else -1) != labels[i]:
            change = [rate * labels[i] * value for value in x]
            w = [a + b for a, b in zip(w, change, strict=True)]
        if writer:
            writer.writerow([step, epoch, i, *x[:-1], labels[i], score, guess, *change, *w])


def _traces():
    for n, d, epochs in [(200, 2, 100), (500, 30, 10), (20_000, 3, 1)]:
        X, y = datasets.dense(n, d, noise=0.1)
        trace = partial(lab.trace, X.round(2), y, epochs=epochs, stop=False)
        loop = partial(fraction_loop, X.round(2), y, epochs)
        yield f"Trace {n:,} × {d}, {n * epochs:,} steps", trace, loop
        yield (
            "… and its table as CSV",
            lambda trace=trace: trace().table("csv"),
            lambda loop=loop: loop(csv.writer(io.StringIO())),
        )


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
