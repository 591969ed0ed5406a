"""The shapes of the task graphs. Dask runs them, and reruns whatever a lost worker held."""

from collections.abc import Callable
from itertools import cycle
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
    size, stride, hints = len(shards), 1, _placement_hints()
    shards = [task(addressed, shard, here, size, seed) for here, shard in enumerate(shards)]
    while stride < size:
        arriving: list[list[Any]] = [[] for _ in shards]
        for here, shard in enumerate(shards):
            for hops, way in enumerate(range(0, min(size, FAN * stride), stride)):
                piece = task(leaving, shard, here, size, stride, FAN, hops)
                arriving[(here + way) % size].append(piece)
        shards, stride = [], stride * FAN
        for pieces, hint in zip(arriving, cycle(hints)):
            with dask.annotate(**hint):
                shards.append(task(joined, *pieces))
    return shards


def _placement_hints() -> list[dict[str, Any]]:
    """A preference for each worker's thread, which Dask drops if that worker is lost.

    Dask cannot know that many epochs will follow, and may gather every partition on one worker.
    """
    try:
        from distributed import default_client

        threads = default_client().nthreads()
    except (ImportError, ValueError):  # no cluster
        threads = {}
    turns = sorted((turn, worker) for worker, count in threads.items() for turn in range(count))
    return [{"workers": [worker], "allow_other_workers": True} for _, worker in turns] or [{}]
