"""The cluster behind a scheduler's address."""

import os
import socket
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

import numpy as np
from distributed import Client, KilledWorker, Security
from distributed.comm import get_address_host_port

from perceptron_lab import __version__
from perceptron_lab.data.matrices import check_finite
from perceptron_lab.errors import InputError
from perceptron_lab.learners.dataset import Batch, MemoryDataset
from perceptron_lab.learners.settings import AnySettings
from perceptron_lab.training.cluster.dataset import DaskDataset, task
from perceptron_lab.training.cluster.mixing import check_for_cluster

_FEWEST_ROWS = 1000  # in a partition: smaller ones only add epochs
_PATIENCE = 3  # seconds for the scheduler's machine to answer
_NO_TLS = (
    "it needs TLS settings. Set ca-file, client.cert and client.key under distributed.comm.tls "
    "in Dask's configuration."
)


@contextmanager
def connected(address: str, settings: AnySettings) -> Iterator["Cluster"]:
    check_for_cluster(settings)
    if not address.strip():
        raise InputError("--scheduler needs an address, such as tcp://HOST:8786.")
    try:
        if address.startswith(("tls://", "wss://")) and not Security().tls_ca_file:
            raise ValueError(_NO_TLS)
        # Dask retries for 30 s. A shorter timeout there would also give up on a busy scheduler.
        socket.create_connection(get_address_host_port(address), _PATIENCE).close()
        client = Client(address)
    except (OSError, ValueError, OverflowError, RuntimeError, TypeError, ImportError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client, warnings.catch_warnings():
        # Rows go in the graph on purpose: scattered ones would die with their worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            yield Cluster(client, address)
        except (KilledWorker, CancelledError) as error:
            raise InputError(f"The cluster at {address} gave up: {error}") from None


class Cluster:
    def __init__(self, client: Any, address: str) -> None:
        found = client.get_versions(packages=["perceptron_lab"])
        for name, versions in {address: found["scheduler"], **found["workers"]}.items():
            if versions["packages"]["perceptron_lab"] != __version__:
                raise InputError(f"Install Perceptron Lab {__version__} where {name} runs.")
        self._client, self._threads = client, int(sum(client.nthreads().values()))
        if not self._threads:
            raise InputError(f"The scheduler has no workers. Start one with: dask worker {address}")

    def n_partitions(self, n_rows: int) -> int:
        return max(1, min(self._threads, n_rows // _FEWEST_ROWS))

    def check_files(self, paths: Sequence[str]) -> None:
        ours = _sizes(paths)
        for worker, theirs in self._client.run(_sizes, paths).items():
            if unlike := [path for path in paths if theirs[path] != ours[path]]:
                raise InputError(
                    f"The workers read streamed data themselves, but {worker} has no {unlike[0]}, "
                    "or one of another size. Share its folder under the same path on every machine."
                )

    def scatter(self, data: MemoryDataset) -> DaskDataset:
        """The same rows, to be sent from here."""
        batch = data.batch
        check_finite(batch.X)  # here, where a row still has its own number
        rows = np.arange(data.n_rows) if batch.rows is None else batch.rows
        parts = np.array_split(rows, self.n_partitions(len(rows)))
        return DaskDataset([task(Batch, *batch.take(part)) for part in parts], data.n_classes)


def _sizes(paths: Sequence[str]) -> dict[str, int | None]:
    return {path: os.path.getsize(path) if os.path.isfile(path) else None for path in paths}
