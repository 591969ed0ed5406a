"""A partition's rows, and the pure tasks that deal them out afresh."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from perceptron_lab.data.matrices import Features
from perceptron_lab.training.examples import Examples, row_weights


class Shard(NamedTuple):
    X: Features
    codes: NDArray[Any]
    weights: NDArray[np.float64] | None = None
    homes: NDArray[Any] | None = None  # during the reshuffle, the partition each row is bound for

    def take(self, rows: NDArray[Any]) -> "Shard":
        return Shard(*(None if part is None else part[rows] for part in self))  # type: ignore[arg-type]

    def examples(self) -> Examples:
        return Examples(self.X, self.codes, self.weights)


def class_totals(shard: Shard, n_classes: int) -> NDArray[Any]:
    return np.bincount(shard.codes, shard.weights, n_classes)


def weighted(shard: Shard, n_classes: int, class_weight: Mapping[int, float] | None) -> Shard:
    """With the class weights applied, and without the rows of weight zero."""
    weights = row_weights(shard.codes, n_classes, shard.weights, class_weight)
    shard = shard._replace(weights=weights)
    return shard if weights is None or weights.all() else shard.take(np.flatnonzero(weights))


def addressed(shard: Shard, here: int, n_shards: int, seed: int) -> Shard:
    """Bind an equal share of the rows, chosen at random, for each partition."""
    places = np.random.default_rng([seed, here]).permutation(len(shard.codes))
    return shard._replace(homes=((places + here) % n_shards).astype(np.int32))


def leaving(shard: Shard, here: int, n_shards: int, stride: int, fan: int, hops: int) -> Shard:
    """The rows that go `hops` strides on: that digit, in base `fan`, of the way they have left."""
    assert shard.homes is not None
    return shard.take(np.flatnonzero((shard.homes - here) % n_shards // stride % fan == hops))


def joined(*pieces: Shard) -> Shard:
    if len(pieces) == 1:
        return pieces[0]
    matrices, *others = zip(*pieces, strict=True)
    dense = all(isinstance(X, np.ndarray) for X in matrices)
    X = np.concatenate(matrices) if dense else sparse.vstack(matrices, "csr")
    return Shard(X, *(None if part[0] is None else np.concatenate(part) for part in others))  # type: ignore[arg-type]


class Census(NamedTuple):
    """What the client needs to know of a partition."""

    rows: int
    weight: float
    width: int
    dense: bool
    dtype: str


def census(shard: Shard) -> Census:
    X, rows = shard.X, len(shard.codes)
    weight = rows if shard.weights is None else shard.weights.sum()
    return Census(rows, float(weight), X.shape[1], isinstance(X, np.ndarray), X.dtype.name)
