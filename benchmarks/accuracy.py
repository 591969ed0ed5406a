"""Accuracy, defaults against defaults

Held-out error on public tables: the mean of six stratified 70/30 splits, or two from 5,000 rows.
Categories are one-hot, and gaps are filled with the median. Ours gets the raw columns; each of
scikit-learn's linear models has a `StandardScaler` before it.
"""

import numpy as np
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.measuring import header, row

PEERS = LogisticRegression, LinearSVC, Perceptron


def report(folder):
    yield header("Data", "Ours", *(f"`{peer.__name__}`" for peer in PEERS))
    models = [lab.Perceptron(), *(make_pipeline(StandardScaler(), peer()) for peer in PEERS)]
    errors = []
    for name, X, y in datasets.tables(folder):
        splits = StratifiedShuffleSplit(6 if len(y) < 5000 else 2, test_size=0.3, random_state=0)
        errors.append([1 - cross_val_score(model, X, y, cv=splits).mean() for model in models])
        yield row(name, *(f"{error:.1%}" for error in errors[-1]))
    yield row("**Mean**", *(f"**{error:.2%}**" for error in np.mean(errors, axis=0)))
    worst = 100 * max(ours - logistic for ours, logistic, *_ in errors)
    yield f"\nOn its worst table, ours is {worst:.1f} points behind `LogisticRegression`."
