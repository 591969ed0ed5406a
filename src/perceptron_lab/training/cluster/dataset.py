"""A dataset on Dask, and its task graphs. Dask reruns whatever a lost worker held."""

import logging
import time
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import cycle
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakSet

import dask
import numpy as np
from dask.base import get_scheduler
from numpy.typing import NDArray

from perceptron_lab.errors import InputError
from perceptron_lab.learners.dataset import Batch, DistributedDataset, Result, concatenate

Task: TypeAlias = Any  # a dask.delayed value
Addressed = tuple[Batch, NDArray[np.int32]]  # rows, and the partition that each is bound for

FAN = 16  # the most partitions that one task hears from
NO_WORKER_SECONDS = 20  # long enough for a worker that died to be restarted
_had_workers: WeakSet[Any] = WeakSet()


class PartitionStats(NamedTuple):
    """What the client needs to know of a partition."""

    n_rows: int
    n_features: int
    class_counts: NDArray[Any]
    storage: str


class DaskDataset(DistributedDataset):
    """Made of tasks that each give a Batch. They run again at each use, unless persisted."""

    def __init__(self, partitions: list[Task], n_classes: int) -> None:
        self.partitions, self.n_classes = partitions, n_classes

    @cached_property
    def stats(self) -> list[PartitionStats]:
        return self.gather(_stats, self.n_classes)

    @property
    def n_rows(self) -> int:
        return sum(part.n_rows for part in self.stats)

    @property
    def n_features(self) -> int:
        return self.stats[0].n_features

    @property
    def class_counts(self) -> NDArray[Any]:
        return np.asarray(np.sum([part.class_counts for part in self.stats], axis=0))

    def batches(self, epoch: int | None) -> Iterator[Batch]:
        """Brings each partition here, for a learner that cannot go to them."""
        return (compute([partition])[0] for partition in self.partitions)

    def map(self, function: Callable[..., Batch], *arguments: Any) -> "DaskDataset":
        return DaskDataset(self.tasks(function, *arguments), self.n_classes)

    def gather(self, function: Callable[..., Result], *arguments: Any) -> list[Result]:
        return compute(self.tasks(function, *arguments))

    def tasks(self, function: Callable[..., Any], *arguments: Any) -> list[Task]:
        sent = [shared(argument) for argument in arguments]
        return [task(function, partition, *sent) for partition in self.partitions]

    def persisted(self, shuffle_seed: int | None) -> "DaskDataset":
        """The rows in use, kept on the workers in partitions that are not empty."""
        partitions = self.tasks(Batch.compacted)
        if shuffle_seed is not None and len(partitions) > 1:
            partitions = reshuffled(partitions, shuffle_seed)
        data = DaskDataset(persist(partitions), self.n_classes)
        filled = [k for k, part in enumerate(data.stats) if part.n_rows]
        data.partitions = [data.partitions[k] for k in filled]
        data.stats = [data.stats[k] for k in filled]
        return data


def _stats(batch: Batch, n_classes: int) -> PartitionStats:
    X = batch.X
    return PartitionStats(
        n_rows=len(batch.codes if batch.rows is None else batch.rows),
        n_features=X.shape[1],
        class_counts=batch.class_counts(n_classes),
        storage=f"{'dense' if isinstance(X, np.ndarray) else 'sparse'} {X.dtype.name}",
    )


def task(function: Callable[..., Any], *arguments: Any) -> Task:
    """`function` must be importable: a lambda travels as bytecode, which differs by Python."""
    # A fresh key spares hashing the arguments, whatever Dask's own settings say.
    return dask.delayed(function, pure=False)(*arguments)


def shared(value: Any) -> Task:
    """A value that travels once, however many tasks read it."""
    return dask.delayed(value, pure=False, traverse=False)


def persist(tasks: list[Task]) -> list[Task]:
    """Start the tasks, and leave their results on the workers."""
    return list(dask.persist(*tasks, optimize_graph=False))


def compute(tasks: list[Task]) -> list[Any]:
    client = _client()
    if client is None:
        return list(dask.compute(*tasks, optimize_graph=False))
    futures = client.compute(tasks, optimize_graph=False)
    _wait(client, futures)
    return list(client.gather(futures))


def _client() -> Any:
    """The `distributed.Client` that Dask would use; None for its local schedulers."""
    return getattr(get_scheduler(), "__self__", None)


def _wait(client: Any, futures: list[Any]) -> None:
    """Dask alone would wait for ever, in silence, once the last worker has died."""
    from distributed import wait

    if client not in _had_workers and client.nthreads():
        _had_workers.add(client)
    alone_since = None
    while True:
        try:
            wait(futures, timeout=1)
            return
        except TimeoutError:
            pass
        if client.nthreads():
            alone_since = None
        elif alone_since is None:
            alone_since = time.monotonic()
            logging.getLogger("perceptron_lab").warning("The cluster has no workers. Waiting.")
        elif client in _had_workers and time.monotonic() - alone_since > NO_WORKER_SECONDS:
            client.cancel(futures)
            raise InputError(
                f"The cluster lost its last worker, and none came in {NO_WORKER_SECONDS} s. "
                "Its log may say why: often it ran out of memory."
            )


def tree_reduce(combine: Callable[..., Any], parts: list[Task]) -> Task:
    """Combine in a tree of fixed shape, so that rounding does not depend on who finishes first."""
    while len(parts) > 1:
        parts = [task(combine, *parts[first : first + FAN]) for first in range(0, len(parts), FAN)]
    return parts[0]


def reshuffled(partitions: list[Task], seed: int) -> list[Task]:
    """Each partition as a fair sample of all, in rounds so that tasks do not grow as the square.

    Dask's own shuffles take no sparse rows, or leave the order to whichever piece arrives first.
    """
    size, stride, hints = len(partitions), 1, _placement_hints()
    parts = [task(_addressed, part, here, size, seed) for here, part in enumerate(partitions)]
    while stride < size:
        arriving: list[list[Task]] = [[] for _ in parts]
        for here, part in enumerate(parts):
            for hops, way in enumerate(range(0, min(size, FAN * stride), stride)):
                piece = task(_leaving, part, here, size, stride, FAN, hops)
                arriving[(here + way) % size].append(piece)
        parts, stride = [], stride * FAN
        for pieces, hint in zip(arriving, cycle(hints)):
            with dask.annotate(**hint):
                parts.append(task(_joined if stride < size else _arrived, *pieces))
    return parts


def _addressed(batch: Batch, here: int, size: int, seed: int) -> Addressed:
    """Bind an equal share of the rows, chosen at random, for each partition."""
    places = np.random.default_rng([seed, here]).permutation(len(batch.codes))
    return batch, ((places + here) % size).astype(np.int32)


def _leaving(part: Addressed, here: int, size: int, stride: int, fan: int, hops: int) -> Addressed:
    """The rows that go `hops` strides on: that digit, in base `fan`, of the way they have left."""
    batch, destinations = part
    rows = np.flatnonzero((destinations - here) % size // stride % fan == hops)
    return batch.take(rows), destinations[rows]


def _joined(*pieces: Addressed) -> Addressed:
    return _arrived(*pieces), np.concatenate([destinations for _, destinations in pieces])


def _arrived(*pieces: Addressed) -> Batch:
    return concatenate(*(batch for batch, _ in pieces))


def _placement_hints() -> list[dict[str, Any]]:
    """A preference for each worker's thread, which Dask drops if that worker is lost.

    Dask cannot know that many epochs will follow, and may gather every partition on one worker.
    """
    client = _client()
    threads = client.nthreads() if client else {}
    turns = sorted((turn, worker) for worker, count in threads.items() for turn in range(count))
    return [{"workers": [worker], "allow_other_workers": True} for _, worker in turns] or [{}]
