"""Frames, and one row at a time

Generated orders have four numbers with 5% gaps, three categories, a date and, where the row says
so, a note of 12 words. `lab.train` gets the frame and the label's name. The peer is a scikit-learn
Pipeline that is told each column's kind: it fills and scales numbers and dates, one-hot encodes
categories, takes TF-IDF of words and pairs, and fits an averaged `SGDClassifier` for five epochs.
Both hold out a fifth, score it, and fit again on every row. Accuracy is on 5,000 further rows.

The second table uses models of 20,000 rows. The peer must make a pandas frame of a dict, and that
is in its time. fastText is given the string already split into words. Ours takes up to two threads
to train or to predict a frame, and one for a row; the peers take one.
"""

import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.measuring import compared, header, race, row, seconds, times

TEST_ROWS = 5000


def report(folder):
    yield header("`lab.train` on", "Ours", "Pipeline", "Ratio", "Accuracy")
    for n, has_text in [(300, True), (20_000, True), (300, False), (200_000, False)]:
        orders = datasets.orders(n + TEST_ROWS).drop([] if has_text else "note")
        for library, frame in [("pandas", orders.to_pandas()), ("polars", orders)]:
            train, test, peer = frame[:n], frame[n:], _pipeline(has_text)
            ours = lab.train(train, "label")
            cells = compared(
                partial(lab.train, train, "label"), partial(_fit, peer, train), turns=2
            )
            accuracy = f"{ours.score(test):.1%} v {peer.score(test, test['label']):.1%}"
            yield row(f"{n:,} rows{' with text' * has_text}, {library}", *cells, accuracy)
    yield ""
    yield header("Input", "Peer", "`predict`", "Peer's", "Ratio", "`predict_proba`", "Its ratio")
    yield from _orders()
    yield from _notes()


def _classifier():
    rate = {"learning_rate": "constant", "eta0": 0.05}
    return SGDClassifier("log_loss", average=True, max_iter=5, tol=None, random_state=0, **rate)


def _days(dates):
    return np.asarray(dates, "datetime64[D]").astype(float)


def _pipeline(has_text):
    parts = [
        (make_pipeline(SimpleImputer(), StandardScaler()), ["price", "weight", "age", "visits"]),
        (OneHotEncoder(handle_unknown="ignore"), ["channel", "country", "product"]),
        (make_pipeline(FunctionTransformer(_days), StandardScaler()), ["placed"]),
    ]
    if has_text:
        parts.append((TfidfVectorizer(ngram_range=(1, 2)), "note"))
    return make_pipeline(make_column_transformer(*parts), _classifier())


def _fit(pipeline, frame):
    """The rows are in no order, so the last fifth is a fair one to hold out."""
    train, held_out = frame[: len(frame) * 4 // 5], frame[len(frame) * 4 // 5 :]
    pipeline.fit(train, train["label"]).score(held_out, held_out["label"])
    pipeline.fit(frame, frame["label"])


def _orders():
    orders = datasets.orders(20_000)
    for kind, frame in [("with text", orders), ("without text", orders.drop("note"))]:
        ours, peer = lab.train(frame, "label"), _pipeline("note" in frame)
        peer.fit(table := frame.to_pandas(), table["label"])
        dicts = frame.drop("label")[:100].to_dicts()
        framed = make_pipeline(FunctionTransformer(lambda one: pd.DataFrame([one])), peer)
        yield _predictions(f"One dict, {kind}", "Pipeline", ours, _methods(framed), dicts)
        for n in (100, 20_000):
            name = f"{n:,} rows of pandas, {kind}"
            yield _predictions(name, "Pipeline", ours, _methods(peer), [table[:n]])


def _notes():
    notes = datasets.orders(20_000).select("label", text="note")
    ours, strings = lab.train(notes, "label"), notes["text"][:100].to_list()
    peer = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), _classifier())
    peer.fit(notes["text"], notes["label"])
    yield _predictions("One string", "Pipeline", ours, _methods(peer), [[s] for s in strings])
    if find_spec("fasttext"):
        import fasttext

        with tempfile.TemporaryDirectory() as scratch:
            datasets.write_fasttext(notes, path := Path(scratch, "notes.txt"))
            peer = fasttext.train_supervised(str(path), wordNgrams=2, dim=10, thread=1, verbose=0)
        methods = peer.predict, partial(peer.predict, k=-1)
        yield _predictions("One string", "fastText", ours, methods, strings)


def _methods(model):
    return model.predict, model.predict_proba


def _predictions(name, peer_name, ours, peer_methods, inputs):
    def call_on_each(method):
        return [method(one) for one in inputs]

    calls = (partial(call_on_each, method) for method in (*_methods(ours), *peer_methods))
    mine, my_proba, theirs, their_proba = (taken / len(inputs) for taken in race(*calls))
    classes = seconds(mine), seconds(theirs), times(theirs / mine)
    return row(name, peer_name, *classes, seconds(my_proba), times(their_proba / my_proba))
