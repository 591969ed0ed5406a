"""Probabilities

Log loss on unseen rows, where lower is better, of `lab.train` with no options and with `holdout=0`.
The peer is `LogisticRegression`, after `StandardScaler` for a table and after TF-IDF of words (in
Chinese, characters) and pairs for a text. A table has the mean of three stratified 70/30 splits,
and a text one fixed split. Here the ratio is ours, with no options, over the peer's.
"""

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.measuring import header, row


def report(folder):
    yield header("Data", "Ours", "`holdout=0`", "Logistic regression", "Ratio")
    for kind, cases in [("tables", _tables(folder)), ("texts", _texts(folder))]:
        found = []
        for name, losses in cases:
            found.append(losses)
            yield row(name, *_cells(losses))
        if found:
            yield row(f"**Mean of {kind}**", *(f"**{c}**" for c in _cells(np.mean(found, axis=0))))


def _cells(losses):
    return [*(f"{loss:.3f}" for loss in losses), f"{losses[0] / losses[-1]:.2f}"]


def _tables(folder):
    peer = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    for name, X, y in datasets.tables(folder):
        frame, losses = pl.DataFrame(X).with_columns(label=y), []
        for train, test in StratifiedShuffleSplit(3, test_size=0.3, random_state=0).split(X, y):
            peer.fit(X[train], y[train])
            theirs = log_loss(y[test], peer.predict_proba(X[test]), labels=peer.classes_)
            losses.append([*_ours(frame[train], frame[test], numeric=frame.columns[:-1]), theirs])
        yield name, np.mean(losses, axis=0)


def _texts(folder):
    for name, (train, test) in datasets.texts(folder) if folder else ():
        terms = {"analyzer": "char"} if name == "waimai" else {}  # Chinese has no spaces
        peer = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), **terms), LogisticRegression())
        peer.fit(train["text"], train["label"])
        theirs = log_loss(test["label"], peer.predict_proba(test["text"]), labels=peer.classes_)
        yield name, [*_ours(train, test, text="text"), theirs]


def _ours(train, test, **options):
    for holdout in ({}, {"holdout": 0}):
        model = lab.train(train, "label", **options, **holdout)
        codes = [model.classes.index(str(label)) for label in test["label"]]
        yield log_loss(codes, model.predict_proba(test), labels=range(len(model.classes)))
