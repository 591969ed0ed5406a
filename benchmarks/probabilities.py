"""Probabilities

Log loss on unseen rows, where lower is better, of `lab.train` with no options and with `holdout=0`.
The peer is `LogisticRegression` with a tuned C. For a table it follows a `StandardScaler`, and C is
chosen from 0.01 to 100 by three-fold cross-validation. For a text it follows the TF-IDF above, and
C is chosen from 10, 100 and 1,000 on a held-out fifth. A table has the mean of three stratified
70/30 splits, and a text one fixed split. Here the ratio is ours, with no options, over the peer's.
"""

import numpy as np
import polars as pl
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.accuracy import tuned_logistic
from benchmarks.measuring import header, on_every_core, row
from benchmarks.text import tfidf


def report(folder):
    yield header("Data", "Ours", "`holdout=0`", "Logistic regression", "Ratio")
    for kind, losses_on, cases in [
        ("tables", _table, datasets.tables(folder)),
        ("texts", _text, datasets.texts(folder) if folder else ()),
    ]:
        found = []
        for name, losses in on_every_core(losses_on, cases):
            found.append(losses)
            yield row(name, *_cells(losses))
        if found:
            yield row(f"**Mean of {kind}**", *(f"**{c}**" for c in _cells(np.mean(found, axis=0))))


def _cells(losses):
    return [*(f"{loss:.3f}" for loss in losses), f"{losses[0] / losses[-1]:.2f}"]


def _table(name, X, y):
    peer = make_pipeline(StandardScaler(), tuned_logistic())
    frame, losses = pl.DataFrame(X).with_columns(label=y), []
    for train, test in StratifiedShuffleSplit(3, test_size=0.3, random_state=0).split(X, y):
        peer.fit(X[train], y[train])
        theirs = log_loss(y[test], peer.predict_proba(X[test]), labels=peer.classes_)
        losses.append([*_ours(frame[train], frame[test], numeric=frame.columns[:-1]), theirs])
    return name, np.mean(losses, axis=0)


def _text(name, parts):
    train, test = parts
    fifth = StratifiedShuffleSplit(1, test_size=0.2, random_state=0)
    peer = make_pipeline(tfidf(), tuned_logistic((10, 100, 1000), fifth))
    peer.fit(train["text"], train["label"])
    theirs = log_loss(test["label"], peer.predict_proba(test["text"]), labels=peer.classes_)
    return name, [*_ours(train, test, text="text"), theirs]


def _ours(train, test, **options):
    for holdout in ({}, {"holdout": 0}):
        model = lab.train(train, "label", **options, **holdout)
        codes = [model.classes.index(str(label)) for label in test["label"]]
        yield log_loss(codes, model.predict_proba(test), labels=range(len(model.classes)))
