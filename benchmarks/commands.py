"""Whole commands

Wall time of a new process. `perceptron train` is set against a script that does the same job
with pandas and scikit-learn: read, hold out a fifth, fit, score, and fit again on every row.
`perceptron trace or` is set against `python -c "import numpy"`.
"""

import compileall
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import polars as pl
from sklearn.datasets import load_iris

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.measuring import header, race, row, seconds, times

SCRIPT = """
import sys
import pandas
from sklearn.linear_model import Perceptron
from sklearn.model_selection import train_test_split
X = pandas.read_csv(sys.argv[1])
y = X.pop("label")
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.2, random_state=0)
print(Perceptron().fit(X_train, y_train).score(X_test, y_test))
Perceptron().fit(X, y)
"""


def python(*arguments, stdin=None):
    command = [sys.executable, *map(str, arguments)]
    return partial(subprocess.run, command, input=stdin, check=True, capture_output=True)


def report(folder):
    compileall.compile_dir(Path(lab.__file__).parent, quiet=1)  # as an install does
    yield header("Command", "Ours", "Peer", "Ratio")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "data.csv")
        for name, (X, y) in [
            ("Iris", load_iris(return_X_y=True)),
            ("a 100 MB CSV, 525,000 × 20", datasets.dense(525_000, 20)),
        ]:
            pl.DataFrame(X).with_columns(label=y).write_csv(path, float_precision=6)
            ours = python("-m", "perceptron_lab", "train", path)
            mine, theirs = race(ours, python("-c", SCRIPT, path), turns=4)
            yield row(f"`train` on {name}", seconds(mine), seconds(theirs), times(theirs / mine))
    mine, theirs = race(
        python("-m", "perceptron_lab", "trace", "or"), python("-c", "import numpy"), turns=9
    )
    yield row("`trace or`", seconds(mine), seconds(theirs), f"{times(mine / theirs)} as long")
