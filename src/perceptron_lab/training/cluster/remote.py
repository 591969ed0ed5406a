"""Train on a scheduler's workers, with rows that this process has read."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from distributed import Client, KilledWorker
from distributed.client import FutureCancelledError
from numpy.typing import NDArray

from perceptron_lab import __version__
from perceptron_lab.data.matrices import Features, check_finite
from perceptron_lab.errors import InputError
from perceptron_lab.training.cluster.graphs import task
from perceptron_lab.training.cluster.mixing import check_for_cluster, fit_shards
from perceptron_lab.training.cluster.shards import Shard
from perceptron_lab.training.learners import check_weight_count
from perceptron_lab.training.outcome import Fit, Progress
from perceptron_lab.training.settings import AnySettings, Settings

_FEWEST_ROWS = 1000  # in a partition: smaller ones only add epochs


@contextmanager
def connected(address: str, settings: AnySettings) -> Iterator[Callable[..., Fit]]:
    """A stand-in for `fit_any` that trains on the cluster at this address."""
    check_for_cluster(settings)
    if not address.strip():
        raise InputError("--scheduler needs an address, such as tcp://HOST:8786.")
    try:
        client = Client(address)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client, warnings.catch_warnings():
        # The rows go in the graph on purpose: scattered ones would die with their worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            yield partial(_fit_rows, _count_threads(client, address))
        except (KilledWorker, FutureCancelledError) as error:
            raise InputError(f"The cluster at {address} gave up: {error}") from None


def _count_threads(client: Any, address: str) -> int:
    found = client.get_versions(packages=["perceptron_lab"])
    for name, versions in {address: found["scheduler"], **found["workers"]}.items():
        if versions["packages"]["perceptron_lab"] != __version__:
            raise InputError(f"Install Perceptron Lab {__version__} where {name} runs.")
    if not (threads := sum(client.nthreads().values())):
        raise InputError(f"The scheduler has no workers. Start one with: dask worker {address}")
    return int(threads)


def _fit_rows(
    threads: int,
    X: Features,
    codes: NDArray[Any],
    n_classes: int,
    settings: Settings,
    rows: NDArray[Any],
    progress: Progress | None = None,
) -> Fit:
    check_weight_count(n_classes, X.shape[1])
    check_finite(X)  # here, where a row still has its own number
    parts = np.array_split(rows, max(1, min(threads, len(rows) // _FEWEST_ROWS)))
    shards = [task(Shard, X[part], codes[part]) for part in parts]
    return fit_shards(shards, n_classes, settings, progress=progress)
