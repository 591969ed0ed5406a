"""On a Dask cluster

Two worker processes of one thread, on the same two cores as the client and the scheduler. Data is
generated, with 5% of its labels flipped unless separable. "One process" may take two threads. An
epoch's figures are medians, after the first. Bytes are all that crossed the loopback interface,
Dask's own messages included.
"""

import time
import warnings
from functools import partial

import dask.array as da
import numpy as np
import psutil
from distributed import Client, LocalCluster

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.measuring import header, race, row, seconds
from perceptron_lab.learners.dataset import Batch
from perceptron_lab.learners.settings import Settings
from perceptron_lab.training.cluster.dataset import DaskDataset, persist, task
from perceptron_lab.training.driver import fit

EPOCHS = 9
ESTIMATED_ROWS = 100_000_000


def report(folder):
    warnings.filterwarnings("ignore", "Sending large graph")
    local = {"host": "127.0.0.1", "dashboard_address": None}
    silent = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, scheduler_kwargs=silent, **local)
    with cluster, Client(cluster):
        yield from _accuracy()
        yield from _costs()


def _accuracy():
    yield header("200,000 × 20; 200,000 more held out", "Partitions", "Cluster", "One process")
    X, y = datasets.dense(400_000, 20, np.float64)
    unseen, X, y = (X[200_000:], y[200_000:]), X[:200_000], y[:200_000]
    alone = lab.Perceptron().fit(X, y).score(*unseen)
    for name, rows in (("Noisy", slice(None)), ("Noisy, sorted by label", np.argsort(y))):
        for parts in (2, 20):
            mixed = _mixed(X[rows], y[rows], parts).score(*unseen)
            yield row(name, parts, f"{mixed:.2%}", f"{alone:.2%}")
    score = X @ np.full(20, 20**-0.5)
    X, y = X[abs(score) > 0.02], score[abs(score) > 0.02] > 0
    for parts in (2, 20):
        models = _mixed(X, y, parts), lab.Perceptron().fit(X, y)
        ends = (f"{model.stop_reason_}, {model.n_iter_} epochs" for model in models)
        yield row("Separable", parts, *ends)


def _mixed(X, y, parts):
    return lab.Perceptron().fit(da.from_array(X, (-(-len(X) // parts), -1)), y)


def _costs():
    columns = "Size", "Epoch, one process", "Epoch, two workers", "Moved an epoch", "Moved to start"
    yield "\n" + header("Data, in two partitions", *columns)
    measured = []
    for n, width in ((2_000_000, 20), (40_000, 1000)):
        X, y = datasets.dense(n, width, np.float64)
        fits = (lab.Perceptron(max_iter=epochs, stop="never").fit for epochs in (1, 6))
        short, long = race(*(partial(fit, X, y) for fit in fits), turns=2)
        alone, (taken, moved, setup) = (long - short) / 5, _epoch(X, y, 2)
        name, size = datasets.shape_name(X), _size(X.nbytes)
        yield row(name, size, seconds(alone), seconds(taken), _size(moved), _size(setup))
        measured.append((width, alone / n, moved))

    yield (
        f"\n**An estimate, not a measurement**, for {ESTIMATED_ROWS:,} rows and one partition a "
        "worker. An epoch is\none process's time a row, shared out, plus Dask's overhead, which "
        "is measured here on that many\ntiny partitions. Bytes grow with the workers. It leaves "
        "out network delay and slow workers.\n"
    )
    yield header("Workers", "Columns", "Overhead, measured", "Epoch, estimate", "Moved, estimate")
    for workers in (10, 100):
        for width, per_row, moved in measured:
            overhead = _epoch(*datasets.dense(10 * workers, width, np.float64), workers, False)[0]
            epoch = ESTIMATED_ROWS * per_row / workers + overhead
            yield row(
                workers, f"{width:,}", seconds(overhead), seconds(epoch), _size(moved * workers / 2)
            )


def _epoch(X, y, parts, shuffle=True):
    """An epoch's seconds and bytes, and the bytes to the end of the first, given placed rows."""
    pieces = zip(np.array_split(X, parts), np.array_split(np.int32(y > 0), parts), strict=True)
    data = DaskDataset(persist([task(Batch, *piece) for piece in pieces]), 2)
    assert data.n_rows == len(y)  # waits for the rows to arrive
    marks = []

    def mark(*_):
        counters = psutil.net_io_counters(pernic=True)
        marks.append((time.perf_counter(), (counters.get("lo") or counters["lo0"]).bytes_sent))

    mark()
    fit(data, Settings(max_iter=EPOCHS, stop="never", shuffle=shuffle), progress=mark)
    first, *others = np.diff(marks, axis=0)
    return *np.median(others, axis=0), first[1]


def _size(n_bytes):
    return f"{n_bytes / 1e6:.3g} MB" if n_bytes >= 999_500 else f"{n_bytes / 1e3:.3g} kB"
