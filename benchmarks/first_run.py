"""First run

Wall time of a new process: once with an empty `NUMBA_CACHE_DIR`, as in a new hosted notebook, and
then the better of two runs with the cache that it left. Python's bytecode is already compiled.
The peer is a script that reads the same CSV with pandas and does the same job in scikit-learn,
which has nothing to compile. For `solve` it cross-validates a line, one with squares and
products, six networks and three RBF kernels, and fits the best. Each side may use a thread for
every core, though compiling uses one.
"""

import os
import tempfile
from pathlib import Path
from unittest.mock import patch

import polars as pl

from benchmarks.commands import compile_sources, python
from benchmarks.measuring import header, race, row, seconds, times
from perceptron_lab.data import builtin

MESSAGES = Path(__file__).parents[1] / "examples" / "messages.csv"
READ = """
import sys
import pandas
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
X = pandas.read_csv(sys.argv[1])
y = X.pop("label")
"""
VALIDATE = """
from sklearn.model_selection import train_test_split
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.2, random_state=0)
print(model.fit(X_train, y_train).score(X_test, y_test))
model.fit(X, y)
"""
LINE = """
from sklearn.linear_model import Perceptron
model = make_pipeline(StandardScaler(), Perceptron())
"""
TEXT = """
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Perceptron
X, model = X.squeeze(), make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), Perceptron())
"""
NETWORK = """
from sklearn.neural_network import MLPClassifier
model = make_pipeline(StandardScaler(), MLPClassifier(64, learning_rate_init=0.02, random_state=0))
print(model.fit(X, y).score(X, y))
"""
SEARCH = """
from sklearn.linear_model import Perceptron
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.svm import SVC
models = [Perceptron(), make_pipeline(PolynomialFeatures(), Perceptron())]
for units in (2, 4, 8, 16, 32, 64):
    models.append(MLPClassifier(units, "tanh", solver="lbfgs", random_state=0))
models += [SVC(gamma=gamma) for gamma in (0.5, 1.5, 4.5)]
pipeline = Pipeline([("scale", StandardScaler()), ("model", models[0])])
folds = StratifiedKFold(shuffle=True, random_state=0)
print(GridSearchCV(pipeline, {"model": models}, cv=folds).fit(X, y).best_score_)
"""


def report(folder):
    compile_sources()
    yield header(
        "Command", "First run", "Later runs", "scikit-learn", "Ratio, first", "Ratio, later"
    )
    for command, name, options, script in [
        ("train", "wine", [], LINE + VALIDATE),
        ("train", "messages.csv", [], TEXT + VALIDATE),
        ("train", "xor", ["--model", "mlp"], NETWORK),
        ("solve", "spirals", [], SEARCH),
    ]:
        with (
            tempfile.TemporaryDirectory() as scratch,
            patch.dict(os.environ, NUMBA_CACHE_DIR=scratch),
        ):
            path = MESSAGES if name == MESSAGES.name else as_csv(name, scratch)
            ours = python("-m", "perceptron_lab", command, path, *options)
            (first,) = race(ours, turns=1)
            later, theirs = race(ours, python("-c", READ + script, path), turns=2)
        yield row(
            f"`{' '.join([command, name, *options])}`",
            *map(seconds, (first, later, theirs)),
            times(theirs / first),
            times(theirs / later),
        )


def as_csv(name, folder):
    data, path = builtin.load(name), Path(folder, f"{name}.csv")
    pl.DataFrame(data.X).with_columns(label=pl.Series(data.y)).write_csv(path)
    return path
