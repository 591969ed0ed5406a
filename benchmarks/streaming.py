"""Streaming

Wall time and peak resident memory of a new process, run once, with the files in the page cache. The
CSV has 20 Gaussian columns and 5% of its labels flipped; `train` has default settings, and each run
holds out a fifth of its own.

The sparse file is svmlight: a million rows of about 30 word-like indices out of 2¹⁸. The prose is a
CSV of a million texts of 24 generated words out of 200,000, with capitals and punctuation. Both
have 5% of labels flipped. Each program saves a model, and is scored on 100,000 other rows. `train`
has `--stream --holdout 0`. Vowpal Wabbit, if installed, makes five passes with hinge loss, builds
its cache in the first, and is given the prose already split into words. scikit-learn's
averaged `SGDClassifier`, with hinge loss, makes five passes of `partial_fit` in 16 MB chunks, which
it too parses once and keeps on disk. A run of under 10 s is the best of two. Ours has two threads,
Vowpal Wabbit one to parse and one to learn, and scikit-learn one.
"""

import json
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.measuring import header, measured, row, seconds, times

BLOCK_ROWS, BLOCKS, SPARSE_ROWS, TEST_ROWS = 160_000, 100, 1_000_000, 100_000
VOWPAL_WABBIT = """
import sys
from vowpalwabbit import Workspace
workspace = Workspace(arg_list=["--quiet", *sys.argv[1:]])
workspace.run_parser()
workspace.finish()
"""
SCIKIT_LEARN = """
import io, pickle, sys, tempfile
import numpy as np
from sklearn.datasets import load_svmlight_file
from sklearn.linear_model import SGDClassifier
model = SGDClassifier(alpha=1e-7, average=True, learning_rate="constant", eta0=0.1)
with open(sys.argv[1], "rb") as file, tempfile.TemporaryFile() as cache:
    while chunk := file.read(2**24) + file.readline():
        X, y = load_svmlight_file(io.BytesIO(chunk), n_features=2**18, zero_based=True)
        X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
        pickle.dump((X, y), cache)
    end = cache.tell()
    for _ in range(5):
        cache.seek(0)
        while cache.tell() < end:
            model.partial_fit(*pickle.load(cache), classes=[-1, 1])
np.save(sys.argv[2], np.append(model.coef_, model.intercept_))
"""


def write_csv(path, blocks):
    """Adds the blocks to the file."""
    plane = np.random.default_rng(0).standard_normal(20)
    with path.open("ab") as file:
        for block in blocks:
            rng = np.random.default_rng([1, block])
            X = rng.standard_normal((BLOCK_ROWS, 20))
            y = ((X @ plane > 0) ^ (rng.random(BLOCK_ROWS) < 0.05)).astype(int)
            frame = pl.DataFrame(X).with_columns(label=y)
            frame.write_csv(file, include_header=not block, float_precision=6)


def sort_by_label(path):
    lines = pl.scan_csv(path, separator="|")
    by_label = pl.concat(lines.filter(pl.first().str.ends_with(label)) for label in "01")
    by_label.sink_csv(draft := path.with_suffix(".sorted"), quote_style="never")
    draft.replace(path)


def dense_rows(scratch):
    def result(name, *options):
        taken, peak, output = measured("-m", "perceptron_lab", "train", path, "--json", *options)
        report = json.loads(output[0])
        case = f"{path.stat().st_size / 1e9:.2f} GB, {report['rows']:,} rows, {name}"
        accuracy = f"{report['validation_accuracy']:.2%}"
        return row(case, seconds(taken), peak, report["epochs"], accuracy)

    yield header("CSV", "Time", "Peak memory", "Epochs", "Held out")
    write_csv(path := scratch / "data.csv", range(BLOCKS // 10))
    result("to compile", "--stream")
    yield result("`--stream`", "--stream")
    write_csv(path, range(BLOCKS // 10, BLOCKS))
    yield result("streamed")
    yield result("`--no-stream`", "--no-stream")
    sort_by_label(path)
    yield result("sorted by label, streamed")
    path.unlink()


def sparse_examples():
    """Each row's label and its pairs as text, and X."""
    X, y = datasets.wide_sparse(SPARSE_ROWS + TEST_ROWS, per_row=32, like_words=True)
    X.data = X.data.round(3).clip(0.001)
    owners = np.repeat(np.arange(len(y)), np.diff(X.indptr))
    pairs = pl.LazyFrame({"row": owners, "index": X.indices, "value": X.data}).set_sorted("row")
    pairs = pairs.select("row", words=pl.format("{}:{}", "index", "value"))
    rows = pairs.group_by("row", maintain_order=True).agg("words").collect()
    return rows.select(label=pl.Series(2 * y - 1), words=pl.col("words")), X


def write_lines(path, examples, after_label):
    lines = examples.select(
        pl.format(f"{{}}{after_label}{{}}", "label", pl.col("words").list.join(" "))
    )
    lines.write_csv(path, include_header=False, quote_style="never")


class Contest:
    """Programs that learn from the same examples, and are scored on the last of them."""

    def __init__(self, scratch, examples):
        self.train, self.test = examples[:SPARSE_ROWS], examples[SPARSE_ROWS:]
        self.data, self.unseen = scratch / "train", scratch / "test"
        self.model, self._scores, self._ours = scratch / "model.npy", scratch / "scores", None

    def best(self, *arguments):
        first = measured(*arguments)
        return (min(first, measured(*arguments)) if first[0] < 10 else first)[:2]

    def result(self, name, run, scores):
        self._ours = self._ours or run[0]
        accuracy = np.mean((scores > 0) == (self.test["label"].to_numpy() > 0))
        return row(name, seconds(run[0]), run[1], f"{accuracy:.2%}", times(run[0] / self._ours))

    def ours(self, kind):
        size = f"{kind}, {self.data.stat().st_size / 1e6:.0f} MB"
        yield header(size, "Time", "Peak memory", "Accuracy", "Ratio")
        model = self.model.with_name("ours.model")  # train will not replace a peer's file
        train = "-m", "perceptron_lab", "train", self.data, "-o", model
        run = self.best(*train, "--stream", "--holdout", 0)
        yield self.result("`perceptron train`", run, lab.load(model).predict(self.unseen))

    def vowpal_wabbit(self, bits):
        if not find_spec("vowpalwabbit"):
            return
        write_lines(self.data, self.train, " | ")
        write_lines(self.unseen, self.test, " | ")
        options = "--loss_function", "hinge", "--passes", 5, "--holdout_off", "-c", "-k", "-b", bits
        run = self.best("-c", VOWPAL_WABBIT, "-d", self.data, "-f", self.model, *options)
        measured("-c", VOWPAL_WABBIT, "-d", self.unseen, "-i", self.model, "-t", "-p", self._scores)
        yield self.result("Vowpal Wabbit", run, np.loadtxt(self._scores))


def sparse_rows(scratch):
    examples, X = sparse_examples()
    contest = Contest(scratch, examples)
    write_lines(contest.data, contest.train, " ")
    write_lines(contest.unseen, contest.test, " ")
    yield from contest.ours("Sparse")
    run = contest.best("-c", SCIKIT_LEARN, contest.data, contest.model)
    weights = np.load(contest.model)
    yield contest.result("scikit-learn", run, X[SPARSE_ROWS:] @ weights[:-1] + weights[-1])
    yield from contest.vowpal_wabbit(18)


def prose_rows(scratch):
    contest = Contest(scratch, datasets.prose(SPARSE_ROWS + TEST_ROWS))
    contest.train.drop("words").write_csv(contest.data)
    contest.test.drop("words").write_csv(contest.unseen)
    yield from contest.ours("Prose")
    yield from contest.vowpal_wabbit(21)


def report(folder):
    with tempfile.TemporaryDirectory() as scratch:
        yield from dense_rows(Path(scratch))
        for rows in (sparse_rows, prose_rows):
            yield ""
            yield from rows(Path(scratch))
