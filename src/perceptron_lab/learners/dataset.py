"""The rows to learn from, as batches: whether they are in memory, on disk or on a cluster."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.matrices import Features
from perceptron_lab.errors import InputError
from perceptron_lab.machine import machine_memory
from perceptron_lab.models.predictor import Predictor

Codes = NDArray[np.integer[Any]]  # class numbers
Weights = NDArray[np.float64]
Result = TypeVar("Result")

_BLOCK_VALUES = 1 << 22  # scores, and copied features, that prediction holds at once


class Batch(NamedTuple):
    """Rows with their class numbers. Only `rows` of them count, if that is given.

    Each `prescaled` range is a block of columns whose rows have unit length, as TF-IDF's do.
    Scaling leaves those alone.
    """

    X: Features
    codes: Codes
    weights: Weights | None = None
    rows: NDArray[np.integer[Any]] | None = None
    prescaled: tuple[range, ...] = ()

    def take(self, rows: NDArray[Any]) -> "Batch":
        weights = None if self.weights is None else self.weights[rows]
        return Batch(self.X[rows], self.codes[rows], weights, prescaled=self.prescaled)

    def used_rows(self) -> NDArray[np.integer[Any]] | None:
        """The rows that count and weigh more than zero. None stands for all."""
        if self.weights is None:
            return self.rows
        if self.rows is not None:
            return np.compress(self.weights[self.rows] > 0, self.rows)
        return None if self.weights.all() else np.flatnonzero(self.weights)

    def compacted(self) -> "Batch":
        rows = self.used_rows()
        return self if rows is None else self.take(rows)

    def weighted(self, class_weights: Weights) -> "Batch":
        weights = class_weights[self.codes]
        return self._replace(weights=weights if self.weights is None else self.weights * weights)

    def class_counts(self, n_classes: int) -> NDArray[Any]:
        used = slice(None) if self.rows is None else self.rows
        weights = None if self.weights is None else self.weights[used]
        return np.bincount(self.codes[used], weights, n_classes)


class Dataset(Protocol):
    @property
    def n_classes(self) -> int: ...

    @property
    def n_rows(self) -> int: ...

    @property
    def n_features(self) -> int: ...

    @property
    def class_counts(self) -> NDArray[Any]:
        """The rows of each class, each counted by its weight if it has one."""

    def batches(self, epoch: int | None) -> Iterator[Batch]:
        """The same batches each time: in that epoch's order, or for None in the stored one."""


class MemoryDataset:
    """One batch, never copied. A code outside `rows` may be -1."""

    def __init__(
        self,
        X: Features,
        codes: Codes,
        n_classes: int,
        rows: NDArray[np.integer[Any]] | None = None,
        weights: Weights | None = None,
        prescaled: tuple[range, ...] = (),
    ) -> None:
        self.batch, self.n_classes = Batch(X, codes, weights, rows, prescaled), n_classes
        self.n_rows = len(codes if rows is None else rows)
        self.n_features: int = X.shape[1]

    @property
    def class_counts(self) -> NDArray[Any]:
        return self.batch.class_counts(self.n_classes)

    def batches(self, epoch: int | None) -> Iterator[Batch]:
        yield self.batch


class DistributedDataset(ABC):
    """Batches on other machines, so work is sent to them. Send only module-level functions."""

    @abstractmethod
    def map(self, function: Callable[..., Batch], *arguments: Any) -> Dataset:
        """The dataset of `function(batch, *arguments)`."""

    @abstractmethod
    def gather(self, function: Callable[..., Result], *arguments: Any) -> list[Result]:
        """Each `function(batch, *arguments)`, brought here."""


def concatenate(*batches: Batch) -> Batch:
    """Batches that have no `rows`, as one."""
    if len(batches) == 1:
        return batches[0]
    matrices, codes, weights, _, prescaled = zip(*batches, strict=True)
    if all(isinstance(X, np.ndarray) for X in matrices):
        X = np.concatenate(matrices)
    else:
        from scipy.sparse import vstack

        X = vstack(matrices, "csr")
    joined_weights = None if weights[0] is None else np.concatenate(weights)
    return Batch(X, np.concatenate(codes), joined_weights, prescaled=prescaled[0])


def in_memory(data: Dataset, learner: str) -> MemoryDataset:
    """All the rows as one batch, for a `learner` that cannot do with less."""
    if isinstance(data, MemoryDataset):
        return data
    batches, n_rows, n_bytes, memory = [], 0, 0, machine_memory()
    for batch in map(Batch.compacted, data.batches(None)):
        batches.append(batch)
        X = batch.X
        n_rows += len(batch.codes)
        n_bytes += X.nbytes if isinstance(X, np.ndarray) else X.data.nbytes + X.indices.nbytes
        needed = 2 * n_bytes * data.n_rows / max(n_rows, 1)  # joining them makes a copy
        if needed > memory:
            raise InputError(
                f"{learner} needs all {data.n_rows:,} rows in memory, and they do not fit: about "
                f"{needed / 1e9:.3g} GB, of {memory / 1e9:.3g} GB. The MLP and the plain "
                "perceptron take data of any size."
            )
    X, codes, weights, rows, prescaled = concatenate(*batches)
    return MemoryDataset(X, codes, data.n_classes, rows, weights, prescaled)


def sample_weights(given: Any, n_rows: int) -> Weights | None:
    """The user's `sample_weight`, checked."""
    if given is None:
        return None
    weights = np.array(given, np.float64)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise InputError(f"sample_weight has shape {weights.shape}; expected {(n_rows,)}.")
    return _checked(weights, "sample_weight at row")


def class_weights(given: Mapping[int, float], n_classes: int) -> Weights:
    weights = np.array([given.get(code, 1) for code in range(n_classes)], np.float64)
    return _checked(weights, "class_weight for class number")


def _checked(weights: Weights, place: str) -> Weights:
    good = (weights >= 0) & (weights < np.inf)
    if not good.all():
        bad = np.argmin(good)
        raise InputError(f"{place} {bad} is {weights[bad]}; it must be finite and not negative.")
    return weights


def with_class_weights(data: Dataset, class_weight: str | Mapping[int, float]) -> Dataset:
    """Each row's weight times its class's. "balanced" gives every class the same total."""
    if isinstance(class_weight, str):
        totals = data.class_counts
        weights = totals.sum() / max(np.count_nonzero(totals), 1) / np.where(totals > 0, totals, 1)
    else:
        weights = class_weights(class_weight, data.n_classes)
    if isinstance(data, MemoryDataset):
        X, codes, weights, rows, prescaled = data.batch.weighted(weights)
        return MemoryDataset(X, codes, data.n_classes, rows, weights, prescaled)
    if isinstance(data, DistributedDataset):
        return data.map(Batch.weighted, weights)
    return _WeightedDataset(data, weights)


class _WeightedDataset:
    def __init__(self, data: Dataset, weights: Weights) -> None:
        self._data, self._weights = data, weights
        self.n_classes, self.n_rows, self.n_features = data.n_classes, data.n_rows, data.n_features
        self.class_counts = data.class_counts * weights

    def batches(self, epoch: int | None) -> Iterator[Batch]:
        return (batch.weighted(self._weights) for batch in self._data.batches(epoch))


def makes_errors(predictor: Predictor, data: Dataset) -> bool:
    """Rows of weight zero do not count. This stops at the first error."""
    return any(for_each_batch(data, _any_error, predictor, data.n_classes))


def for_each_batch(
    data: Dataset, function: Callable[..., Result], *arguments: Any
) -> Iterable[Result]:
    """Each `function(batch, *arguments)`, run where the batch lies."""
    if isinstance(data, MemoryDataset):
        return [function(data.batch, *arguments)]
    if isinstance(data, DistributedDataset):
        return data.gather(function, *arguments)
    return (function(batch, *arguments) for batch in data.batches(None))


def _any_error(batch: Batch, predictor: Predictor, n_classes: int) -> bool:
    for X, codes in blocks(batch, n_classes):
        if np.count_nonzero(predictor.predict(X) != codes):
            return True
    return False


def blocks(batch: Batch, n_classes: int) -> Iterable[tuple[Features, Codes]]:
    """The rows in use, few enough at a time to hold their scores."""
    X, codes, rows = batch.X, batch.codes, batch.used_rows()
    if rows is not None and len(rows) < len(codes):
        step = _BLOCK_VALUES // (n_classes + X.size // len(codes)) + 1
        parts = (rows[start : start + step] for start in range(0, len(rows), step))
        return ((X[part], codes[part]) for part in parts)
    step = _BLOCK_VALUES // n_classes + 1
    if 0 < len(codes) <= step:  # SciPy would copy even a slice of everything
        return [(X, codes)]
    return ((X[i : i + step], codes[i : i + step]) for i in range(0, len(codes), step))
