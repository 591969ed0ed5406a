"""Accuracy, defaults against defaults

Held-out error on public tables: the mean of six stratified 70/30 splits, or two from 5,000 rows.
Categories are one-hot, and gaps are filled with the median. Ours gets the raw columns; each of
scikit-learn's linear models has a `StandardScaler` before it. "Tuned" is `LogisticRegression` with
C chosen from 0.01 to 100 by three-fold cross-validation; the others have no options.
"""

import numpy as np
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, Perceptron
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.measuring import header, on_every_core, row

PEERS = LogisticRegression, LinearSVC, Perceptron


def tuned_logistic(Cs=(0.01, 0.1, 1, 10, 100), cv=3):
    return LogisticRegressionCV(Cs=list(Cs), cv=cv, scoring="neg_log_loss", max_iter=300)


def report(folder):
    yield header("Data", "Ours", "Tuned", *(f"`{peer.__name__}`" for peer in PEERS))
    errors = []
    for name, found in on_every_core(_errors, datasets.tables(folder)):
        errors.append(found)
        yield row(name, *(f"{error:.1%}" for error in found))
    yield row("**Mean**", *(f"**{error:.2%}**" for error in np.mean(errors, axis=0)))
    worst = 100 * max(ours - min(peers) for ours, *peers in errors)
    yield f"\nOn its worst table, ours is {worst:.1f} points behind the best of the peers."


def _errors(name, X, y):
    peers = tuned_logistic(), *(peer() for peer in PEERS)
    models = [lab.Perceptron(), *(make_pipeline(StandardScaler(), peer) for peer in peers)]
    splits = StratifiedShuffleSplit(6 if len(y) < 5000 else 2, test_size=0.3, random_state=0)
    scores = (cross_val_score(model, X, y, cv=splits, scoring="accuracy") for model in models)
    return name, [1 - each.mean() for each in scores]
