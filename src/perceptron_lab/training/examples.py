"""Training rows, labels and weights, laid out as the kernels need them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.compiled.rows import Csr, Matrix
from perceptron_lab.data.matrices import Features, check_structure, unsigned
from perceptron_lab.errors import InputError
from perceptron_lab.rules.vectors import Row

_UNWEIGHTED = np.empty(0)
_FEW_ROWS = 16
_BYTES_AHEAD = 2048
_SLICE_WORK = 1 << 25  # multiply-adds in one kernel call: hundredths of a second, for Ctrl-C


class Examples:
    """A view of the rows to learn from. A row of weight zero is not one of them."""

    def __init__(
        self,
        X: Features,
        codes: NDArray[Any],
        weights: NDArray[np.float64] | None = None,
        rows: NDArray[Any] | None = None,
    ) -> None:
        self.X = X
        self.labels = np.array(
            codes, np.int32, order="C", copy=None if codes.flags.writeable else True
        )
        self.dense = isinstance(X, np.ndarray)
        if self.dense:
            self.matrix: Matrix = frozen(X)
            self.dtype = X.dtype
            self.row_size = X.shape[1]
        else:
            check_structure(X)
            starts = X.indptr.astype(X.indices.dtype, copy=False)
            self.matrix = Csr(*map(frozen, (X.data, unsigned(X.indices), unsigned(starts))))
            self.dtype = np.dtype(np.float64)  # sparse rows gain no SIMD from narrow weights
            self.row_size = int(starts[-1]) // X.shape[0] + 1
        self.row_bytes: int = self.row_size * self.dtype.itemsize

        if rows is None:
            self.rows = np.arange(X.shape[0], dtype=np.uint32)
        else:
            self.rows = np.array(rows, np.uint32)
        self.weights, self.typical_weight = _UNWEIGHTED, 1.0
        if weights is not None:
            self.weights, self.rows = weights, self.rows[weights[self.rows] > 0]
            if not len(self.rows):
                raise InputError("Every row has a weight of zero, so there is nothing to learn.")
            self.typical_weight = float(weights[self.rows].mean())

    def refill(self, X: Features, codes: NDArray[Any]) -> bool:
        """Write another dense batch over this one, if it has the same shape and type."""
        if not (isinstance(X, np.ndarray) and X.shape == self.X.shape and X.dtype == self.dtype):
            return False
        self.X[...], self.labels[...] = X, codes
        return True

    def work(self, n_units: int) -> int:
        """Roughly the multiply-adds that one row costs."""
        return n_units * (self.row_size * (1 if self.dense else 4) + 16)  # type: ignore[no-any-return]

    def slice_rows(self, n_units: int) -> int:
        """How many rows one kernel call may take."""
        return _SLICE_WORK // self.work(n_units) + 1

    def slices(self, rows: NDArray[Any]) -> list[NDArray[Any]]:
        """`rows`, cut into one unit's kernel calls."""
        if len(rows) <= _FEW_ROWS:
            return [rows]
        size = self.slice_rows(1)
        return [rows[start : start + size] for start in range(0, len(rows), size)]

    def scratch(self, n_centred: int) -> Row:
        """Room for any one row in scaled units."""
        if self.dense:
            return Row(np.empty(self.row_size, self.dtype))
        size = int(np.diff(self.matrix.starts).max()) + n_centred
        return Row(np.empty(size, self.X.dtype), np.empty(size, self.matrix.columns.dtype))

    def errors(self, predicted: NDArray[Any]) -> float:
        """The total weight of the training rows that these predictions for all of X get wrong."""
        wrong = predicted != self.labels
        if len(self.weights):
            return float(self.weights[self.rows] @ wrong[self.rows])
        return int(np.count_nonzero(wrong if len(self.rows) == len(wrong) else wrong[self.rows]))


def lookahead(row_bytes: int) -> int:
    """How many rows ahead to prefetch, when they are read out of order."""
    return _BYTES_AHEAD // (row_bytes + 64) + 2


def row_weights(
    codes: NDArray[Any],
    n_classes: int,
    sample_weight: Any,
    class_weight: str | Mapping[int, float] | None,
    rows: NDArray[Any] | None = None,
) -> NDArray[np.float64] | None:
    """Each row's sample weight times its class's weight, or None if neither is given."""
    if sample_weight is None and class_weight is None:
        return None
    weights = np.array(1 if sample_weight is None else sample_weight, np.float64)
    if weights.ndim == 0:
        weights = np.full(len(codes), weights)
    if weights.shape != codes.shape:
        raise InputError(f"sample_weight has shape {weights.shape}; expected {codes.shape}.")
    _check_weights(weights, "sample_weight at row")
    if isinstance(class_weight, str):
        used = slice(None) if rows is None else rows
        totals = np.bincount(codes[used], weights[used], n_classes)
        fair_share = totals.sum() / max(np.count_nonzero(totals), 1)
        weights *= (fair_share / np.where(totals > 0, totals, 1))[codes]
    elif class_weight is not None:
        by_class = np.array([class_weight.get(code, 1) for code in range(n_classes)], np.float64)
        _check_weights(by_class, "class_weight for class number")
        weights *= by_class[codes]
    return weights


def _check_weights(weights: NDArray[np.float64], place: str) -> None:
    good = (weights >= 0) & (weights < np.inf)
    if not good.all():
        bad = np.argmin(good)
        raise InputError(f"{place} {bad} is {weights[bad]}; it must be finite and not negative.")


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """A read-only view, so that writable and read-only inputs share one compiled kernel."""
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return view
