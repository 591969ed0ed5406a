"""The shapes of the task graphs. Dask runs them, and reruns whatever a lost worker held."""

from collections.abc import Callable
from typing import Any

import dask

from perceptron_lab.training.cluster.shards import addressed, joined, leaving

FAN = 16  # the most partitions that one task hears from


def task(function: Callable[..., Any], *arguments: Any) -> Any:
    # A fresh key spares hashing the arguments, whatever Dask's own settings say.
    return dask.delayed(function, pure=False)(*arguments)


def shared(value: Any) -> Any:
    """A value that travels once, however many tasks read it."""
    return dask.delayed(value, pure=False, traverse=False)


def held(tasks: list[Any]) -> list[Any]:
    """Start the tasks, and leave their results on the workers."""
    return list(dask.persist(*tasks, optimize_graph=False))


def fetched(tasks: list[Any]) -> list[Any]:
    return list(dask.compute(*tasks, optimize_graph=False))


def reduced(combine: Callable[..., Any], parts: list[Any]) -> Any:
    """Combine in a tree of fixed shape, so that rounding does not depend on who finishes first."""
    while len(parts) > 1:
        parts = [task(combine, *parts[first : first + FAN]) for first in range(0, len(parts), FAN)]
    return parts[0]


def reshuffled(shards: list[Any], seed: int) -> list[Any]:
    """Each partition as a fair sample of all, in rounds so that tasks do not grow as the square.

    Dask's own shuffles take no sparse rows, or leave the order to whichever piece arrives first.
    """
    size, stride = len(shards), 1
    shards = [task(addressed, shard, here, size, seed) for here, shard in enumerate(shards)]
    while stride < size:
        arriving: list[list[Any]] = [[] for _ in shards]
        for here, shard in enumerate(shards):
            for hops, way in enumerate(range(0, min(size, FAN * stride), stride)):
                piece = task(leaving, shard, here, size, stride, FAN, hops)
                arriving[(here + way) % size].append(piece)
        shards, stride = [task(joined, *pieces) for pieces in arriving], stride * FAN
    return shards
