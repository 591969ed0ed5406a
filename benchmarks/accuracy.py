"""Accuracy, defaults against defaults

Held-out error on raw columns: the mean of six stratified 70/30 splits.
"""

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.linear_model import Perceptron
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.measuring import header, row


def report(folder):
    yield header("Data", "Ours", "scikit-learn")
    splits = StratifiedShuffleSplit(6, test_size=0.3, random_state=0)
    errors = []
    for name, (X, y) in _cases(folder):
        models = lab.Perceptron(), Perceptron()
        errors.append([1 - cross_val_score(model, X, y, cv=splits).mean() for model in models])
        yield row(name, *(f"{error:.1%}" for error in errors[-1]))
    yield row("**Mean**", *(f"**{error:.1%}**" for error in np.mean(errors, axis=0)))


def _cases(folder):
    yield "WDBC", load_breast_cancer(return_X_y=True)
    yield "Wine", load_wine(return_X_y=True)
    yield "Iris", load_iris(return_X_y=True)
    yield "Digits", load_digits(return_X_y=True)
    if folder:
        yield "Sonar", datasets.table(folder / "sonar.all-data")
        yield "Ionosphere", datasets.table(folder / "ionosphere.csv")
        yield "Spambase", datasets.table(folder / "spambase.data")
        yield "Banknote", datasets.table(folder / "data_banknote_authentication.txt")
        yield "Pima", datasets.table(folder / "pima-indians-diabetes.csv")
        yield "Letter", datasets.table(folder / "letter-recognition.data", label=0)
        yield "SMS word counts", datasets.sms_counts(folder)
