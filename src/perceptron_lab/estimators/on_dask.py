"""Dask arrays and frames as an estimator's input. Each partition is checked where it lies."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from operator import getitem
from typing import Any

import dask.array as da
import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from perceptron_lab.data.matrices import check_finite
from perceptron_lab.errors import InputError
from perceptron_lab.estimators.inputs import (
    as_features,
    as_labels,
    class_numbers,
    find_classes,
    is_dask,
)
from perceptron_lab.learners.dataset import Batch, sample_weights
from perceptron_lab.learners.settings import Settings
from perceptron_lab.training.cluster.dataset import DaskDataset, compute, persist, shared, task
from perceptron_lab.training.cluster.mixing import check_for_cluster


def prepare(
    estimator: Any, X: Any, y: Any, sample_weight: Any, warm: bool
) -> tuple[NDArray[Any], DaskDataset]:
    """The classes, and the rows with their class numbers."""
    check_for_cluster(Settings._make(getattr(estimator, name) for name in Settings._fields))
    reader = clone(estimator)
    for each in (estimator, reader):
        as_features(each, _outline(X), reset=each is reader or not warm)
    sent = shared(reader)
    parts = persist([task(_read, sent, *part) for part in _partitions(X, y, sample_weight)])
    labels = compute([task(_labels_in, part, number) for number, part in enumerate(parts)])
    if not (filled := [number for number, found in enumerate(labels) if len(found)]):
        raise InputError("X has no rows.")
    found = np.concatenate([labels[number] for number in filled])
    classes = estimator.classes_ if warm else find_classes(found)
    return classes, DaskDataset([task(_coded, parts[k], classes) for k in filled], len(classes))


def lazily(estimator: Any, method: str, X: Any) -> Any:
    """`predict` or `decision_function` as a Dask array, with a chunk for each partition."""
    sent, empty = _sendable(estimator, X), getattr(estimator, method)(_outline(X))[:0]
    blocks = _blocks(X if isinstance(X, da.Array) else X.simplify())
    lengths = X.chunks[0] if isinstance(X, da.Array) else [np.nan] * len(blocks)
    chunks = [
        da.from_delayed(
            task(_answer, sent, method, block, number, empty), (n, *empty.shape[1:]), meta=empty
        )
        for number, (block, n) in enumerate(zip(blocks, lengths, strict=True))
    ]
    return da.concatenate(chunks)


def accuracy(estimator: Any, X: Any, y: Any, sample_weight: Any) -> float:
    sent = _sendable(estimator, X)
    tallies = compute([task(_tally, sent, *part) for part in _partitions(X, y, sample_weight)])
    right, total = np.sum(tallies, axis=0)
    if not total:
        raise InputError("No row has a weight above zero, so there is nothing to score.")
    return float(right / total)


def _sendable(estimator: Any, X: Any) -> Any:
    """The model as it is now, without what only training needs, once it is known to fit X."""
    estimator.predict(_outline(X))
    light = copy(estimator)
    light.__dict__.pop("_online", None)
    return shared(light)


def _outline(X: Any) -> Any:
    """A row of zeros with X's columns, to check them without computing anything."""
    if getattr(X, "ndim", None) != 2:
        raise InputError("X must be a Dask array of two dimensions, or a Dask frame.")
    if not isinstance(X, da.Array):
        import pandas

        return pandas.DataFrame(0.0, [0], X.columns)
    if np.isnan(X.shape[1]):
        raise InputError("The width of X is unknown. Call X.compute_chunk_sizes() first.")
    return np.zeros((1, X.shape[1]))


def _blocks(data: Any) -> list[Any]:
    """A task for each run of whole rows. Optimising could fuse X's and y's differently."""
    if not isinstance(data, da.Array):
        return list(data.to_delayed(optimize_graph=False))
    if data.ndim == 2 and data.numblocks[1] > 1:
        data = data.rechunk({1: -1})
    return list(data.to_delayed(optimize_graph=False).ravel())


def _partitions(X: Any, y: Any, sample_weight: Any) -> Iterator[tuple[Any, ...]]:
    """Each partition's features, labels, weights and number."""
    blocks = _blocks(X)
    size = len(blocks)
    labels, weights = _beside(X, size, y, "y"), _beside(X, size, sample_weight, "sample_weight")
    if _is_frame(X) and _is_frame(y) and (_is_frame(sample_weight) or np.ndim(sample_weight) == 0):
        # Simplifying drops the columns that go unused before they are read. It must see all three
        # at once: apart, each would get a shuffle or a merge of its own, in another order.
        together = X.map_partitions(
            _together,
            y,
            sample_weight,
            meta=(None, object),
            align_dataframes=False,
            enforce_metadata=False,
        )
        parts = _blocks(together.simplify())
        blocks, labels, weights = ([task(getitem, part, k) for part in parts] for k in range(3))
    return zip(blocks, labels, weights, range(len(blocks)), strict=True)


def _is_frame(data: Any) -> bool:
    return is_dask(data) and not isinstance(data, da.Array)


def _together(*parts: Any) -> tuple[Any, ...]:
    return parts


def _beside(X: Any, size: int, values: Any, name: str) -> list[Any]:
    """One value a row, cut where X is."""
    if values is None or np.isscalar(values):
        return [values] * size
    if isinstance(X, da.Array) and not np.isnan(X.shape[0]):
        if not is_dask(values):
            flat = as_labels(values, len(values))
            values = da.from_array(flat, flat.shape, name=False)
        if isinstance(values, da.Array) and not np.isnan(values.shape[0]):
            if len(values) != len(X):
                raise InputError(
                    f"Inconsistent numbers of samples: X has {len(X)} and {name} has {len(values)}."
                )
            values = values.rechunk({0: X.chunks[0]})
    if not is_dask(values) or len(blocks := _blocks(values)) != size:
        raise InputError(
            f"{name} must be a Dask array or series with the same {size} partitions as X, "
            "such as a column of the same frame."
        )
    return blocks


@contextmanager
def _in_partition(number: int) -> Iterator[None]:
    """Rows are counted within a partition, so an error must name it."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"In partition {number}: {error}") from None


def _read(reader: Any, X: Any, y: Any, sample_weight: Any, number: int) -> Batch:
    """A batch that holds labels in place of class numbers."""
    with _in_partition(number):
        y = as_labels(y, X.shape[0])
        if len(y):
            check_finite(X := as_features(reader, X, reset=False))
        return Batch(X, y, sample_weights(sample_weight, len(y)))


def _labels_in(part: Batch, number: int) -> NDArray[Any]:
    with _in_partition(number):
        return find_classes(part.codes, fewest=0)


def _coded(part: Batch, classes: NDArray[Any]) -> Batch:
    return part._replace(codes=class_numbers(part.codes, classes))


def _answer(estimator: Any, method: str, X: Any, number: int, empty: Any) -> Any:
    with _in_partition(number):
        return getattr(estimator, method)(X) if X.shape[0] else empty


def _tally(estimator: Any, X: Any, y: Any, sample_weight: Any, number: int) -> tuple[float, float]:
    """The weight of the rows predicted right, and of all."""
    with _in_partition(number):
        y = as_labels(y, X.shape[0])
        weights = sample_weights(sample_weight, len(y))
        total = len(y) if weights is None else weights.sum()
        return (total * estimator.score(X, y, weights) if total else 0), total
