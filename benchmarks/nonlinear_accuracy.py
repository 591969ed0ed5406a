"""Accuracy past one line

Held-out error in percent, with no options on either side: the mean of two stratified 70/30 splits,
or one from 1,000 rows, of at most 2,000 rows. `SVC` and `MLPClassifier` follow a `StandardScaler`;
the forest is `RandomForestClassifier`, and boosting is `HistGradientBoostingClassifier`. Both of
`solve`'s choices come from one search, with no time limit, so that the machine's speed has no say.
As `solve` searches, "Tuned" is `SVC` with the best of four values of C and three of gamma, by
three-fold cross-validation.
"""

from dataclasses import replace

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import GridSearchCV, StratifiedShuffleSplit
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.measuring import header, on_every_core, row

MOST_ROWS = 2000


def report(folder):
    yield header("Data", *_models(1), "`solve`", "`solve --best`")
    errors = []
    for name, found in on_every_core(_mean_errors, datasets.tables(folder)):
        errors.append(found)
        yield row(name, *(f"{error:.1f}" for error in found))
    yield row("**Mean**", *(f"**{error:.2f}**" for error in np.mean(errors, axis=0)))


def _models(width):
    grid = {"C": [0.3, 1, 10, 100], "gamma": [0.1 / width, 1 / width, 3 / width]}
    return {
        "Kernel": lab.KernelPerceptron(),
        "`SVC`": make_pipeline(StandardScaler(), SVC()),
        "MLP": lab.MLP(),
        "`MLPClassifier`": make_pipeline(StandardScaler(), MLPClassifier(random_state=0)),
        "Forest": RandomForestClassifier(random_state=0),
        "Boosting": HistGradientBoostingClassifier(random_state=0),
        "Tuned": make_pipeline(StandardScaler(), GridSearchCV(SVC(), grid, cv=3)),
    }


def _mean_errors(name, X, y):
    models = _models(X.shape[1]).values()
    return name, np.mean([_errors(models, *split) for split in splits(X, y)], axis=0)


def splits(X, y):
    sample = np.random.default_rng(0).permutation(len(y))[:MOST_ROWS]
    X, y = X[sample], y[sample]
    splitter = StratifiedShuffleSplit(2 if len(y) < 1000 else 1, test_size=0.3, random_state=0)
    for train, test in splitter.split(X, y):
        yield (X[train], y[train]), (X[test], y[test])


def _errors(models, train, test):
    fitted = [model.fit(*train) for model in models]
    solution = lab.solve(*train, time_limit=None)
    fitted += [solution, replace(solution, chosen=solution.most_accurate)]
    return [100 * (1 - model.score(*test)) for model in fitted]
