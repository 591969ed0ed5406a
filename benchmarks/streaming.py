"""Streaming

Wall time and peak resident memory of a new process, run once, with the files in the page cache.
The CSV has 20 Gaussian columns and 5% of its labels flipped; `train` has default settings, and
each run holds out a fifth of its own.

The sparse file is svmlight: a million rows of about 30 word-like indices out of 2¹⁸, with 5% of
labels flipped. Each program makes five passes and saves a model, and is scored on 100,000 other
rows; times are the best of two. `train` has `--stream --epochs 5 --stop never --holdout 0`;
the margin was picked from 1, 10 and 30 on rows held out of the training file.
Vowpal Wabbit, if installed, has hinge loss and builds its cache in the first pass. scikit-learn's
`Perceptron.partial_fit` takes 16 MB chunks, parsed again in each pass.
"""

import json
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.measuring import header, row, seconds, times

BLOCK_ROWS, BLOCKS, SPARSE_ROWS, TEST_ROWS = 160_000, 100, 1_000_000, 100_000
# A child's peak starts at its parent's size, so a small process stands between.
WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
VOWPAL_WABBIT = """
import sys
from vowpalwabbit import Workspace
workspace = Workspace(arg_list=["--quiet", *sys.argv[1:]])
workspace.run_parser()
workspace.finish()
"""
SCIKIT_LEARN = """
import io, sys
import numpy as np
from sklearn.datasets import load_svmlight_file
from sklearn.linear_model import Perceptron
model = Perceptron()
for _ in range(5):
    with open(sys.argv[1], "rb") as file:
        while chunk := file.read(2**24) + file.readline():
            X, y = load_svmlight_file(io.BytesIO(chunk), n_features=2**18, zero_based=True)
            X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
            model.partial_fit(X, y, classes=[-1, 1])
np.save(sys.argv[2], np.append(model.coef_, model.intercept_))
"""


def measured(*arguments):
    """Seconds, peak memory in words, and standard output."""
    command = [sys.executable, "-c", WATCHER, *map(str, arguments)]
    *output, last = subprocess.run(command, check=True, capture_output=True).stdout.splitlines()
    taken, peak = map(float, last.split())
    return taken, f"{peak * (1 if sys.platform == 'darwin' else 1024) / 1e6:,.0f} MB", output


def write_csv(path, blocks, by_label):
    plane = np.random.default_rng(0).standard_normal(20)
    with path.open("wb") as file:
        for wanted in ([0], [1]) if by_label else ([0, 1],):
            for block in range(blocks):
                rng = np.random.default_rng([1, block])
                X = rng.standard_normal((BLOCK_ROWS, 20))
                y = ((X @ plane > 0) ^ (rng.random(BLOCK_ROWS) < 0.05)).astype(int)
                frame = pl.DataFrame(X).with_columns(label=y).filter(np.isin(y, wanted))
                frame.write_csv(file, include_header=not file.tell(), float_precision=6)


def write_sparse(path, X, y, after_label):
    owners = np.repeat(np.arange(len(y)), np.diff(X.indptr))
    pairs = pl.DataFrame({"row": owners, "index": X.indices, "value": X.data})
    lines = pairs.group_by("row", maintain_order=True).agg(
        pair=pl.format("{}:{}", "index", "value")
    )
    lines = lines.select(
        pl.format("{}" + after_label + "{}", pl.Series(y), pl.col("pair").list.join(" "))
    )
    lines.write_csv(path, include_header=False, quote_style="never")


def dense_rows(scratch):
    yield header("CSV", "Time", "Peak memory", "Epochs", "Held out")
    path = scratch / "data.csv"
    for blocks, by_label, runs in [
        (1, False, {None: ["--stream"]}),  # compiles
        (BLOCKS // 10, False, {"`--stream`": ["--stream"]}),
        (BLOCKS, False, {"streamed": [], "`--no-stream`": ["--no-stream"]}),
        (BLOCKS, True, {"sorted by label, streamed": []}),
    ]:
        write_csv(path, blocks, by_label)
        for name, options in runs.items():
            taken, peak, output = measured(
                "-m", "perceptron_lab", "train", path, "--json", *options
            )
            result = json.loads(output[0])
            case = f"{path.stat().st_size / 1e9:.2f} GB, {result['rows']:,} rows, {name}"
            if name:
                accuracy = f"{result['validation_accuracy']:.2%}"
                yield row(case, seconds(taken), peak, result["epochs"], accuracy)
    path.unlink()


def sparse_rows(scratch):
    X, y = datasets.wide_sparse(SPARSE_ROWS + TEST_ROWS, per_row=32, like_words=True)
    X.data, y = X.data.round(3).clip(0.001), 2 * y - 1
    train, test = (X[:SPARSE_ROWS], y[:SPARSE_ROWS]), (X[SPARSE_ROWS:], y[SPARSE_ROWS:])
    data, unseen, model = scratch / "train", scratch / "test", scratch / "model.npy"

    def best(*arguments):
        return min(measured(*arguments) for _ in range(2))[:2]

    def result(name, run, positive):
        accuracy = f"{np.mean(positive == (test[1] > 0)):.2%}"
        return row(name, seconds(run[0]), run[1], accuracy, times(run[0] / ours[0]))

    write_sparse(data, *train, " ")
    write_sparse(unseen, *test, " ")
    yield header(
        f"Sparse, {data.stat().st_size / 1e6:.0f} MB", "Time", "Peak memory", "Accuracy", "Ratio"
    )
    options = "--stream", "--epochs", 5, "--stop", "never", "--holdout", 0
    ours = best("-m", "perceptron_lab", "train", data, "-o", model, *options)
    yield result("`perceptron train`", ours, lab.load(model).predict(unseen) > 0)
    run = best("-m", "perceptron_lab", "train", data, "-o", model, *options, "--margin", 10)
    yield result("with `--margin 10`", run, lab.load(model).predict(unseen) > 0)
    run, weights = best("-c", SCIKIT_LEARN, data, model), np.load(model)
    yield result("scikit-learn", run, test[0] @ weights[:-1] + weights[-1] > 0)
    if find_spec("vowpalwabbit"):
        write_sparse(data, *train, " | ")
        write_sparse(unseen, *test, " | ")
        options = "--loss_function", "hinge", "--passes", 5, "--holdout_off", "-c", "-k"
        run = best("-c", VOWPAL_WABBIT, "-d", data, "-f", model, *options)
        measured("-c", VOWPAL_WABBIT, "-d", unseen, "-i", model, "-t", "-p", scratch / "scores")
        yield result("Vowpal Wabbit", run, np.loadtxt(scratch / "scores") > 0)


def report(folder):
    with tempfile.TemporaryDirectory() as scratch:
        yield from dense_rows(Path(scratch))
        yield ""
        yield from sparse_rows(Path(scratch))
