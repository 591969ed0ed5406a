"""A batch, laid out as the compiled loops need it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.compiled.rows import Csr, Matrix
from perceptron_lab.data.matrices import Features, check_structure, unsigned
from perceptron_lab.errors import InputError
from perceptron_lab.learners.dataset import Batch, Dataset
from perceptron_lab.learners.order import shuffle_block
from perceptron_lab.rules.vectors import Row

NOTHING_TO_LEARN = "Every row has a weight of zero, so there is nothing to learn."
_UNWEIGHTED = np.empty(0)
_FEW_ROWS = 16
_BYTES_AHEAD = 2048
_SLICE_WORK = 1 << 25  # multiply-adds in one kernel call: hundredths of a second, for Ctrl-C


class Examples:
    """A view of the rows to learn from. A row of weight zero is not one of them."""

    def __init__(self, batch: Batch) -> None:
        X, codes, weights, _, self.prescaled = batch
        self.X, self._block = X, 0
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
            # Centring a sparse row cancels large terms, which takes the digits of a float64.
            unscaled = sum(map(len, self.prescaled)) == X.shape[1]
            self.dtype = X.dtype if unscaled else np.dtype(np.float64)
            self.row_size = int(starts[-1]) // X.shape[0] + 1
        self.row_bytes: int = self.row_size * self.dtype.itemsize

        rows = batch.used_rows()
        self.rows = (
            np.arange(len(codes), dtype=np.uint32) if rows is None else np.array(rows, np.uint32)
        )
        if not len(self.rows):
            raise InputError(NOTHING_TO_LEARN)
        self.weights, self.mean_weight = _UNWEIGHTED, 1.0
        if weights is not None:
            self.weights = np.require(weights, np.float64, ["C", "W"])
            self.mean_weight = float(weights[self.rows].mean())

    @property
    def block(self) -> int:
        """How many neighbours the default shuffle keeps together."""
        self._block = self._block or shuffle_block(self.X, self.labels, self.rows)
        return self._block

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

    def scratch(self, n_centred: int, dtype: Any = None) -> Row:
        """A buffer for any one row in scaled units; if dense, of this `dtype` or else the row's."""
        if self.dense:
            return Row(np.empty(self.row_size, self.dtype if dtype is None else dtype))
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


def examples_in(data: Dataset, epoch: int | None) -> Iterator[Examples | None]:
    """One for each batch; None if it has no row to learn from."""
    for batch in data.batches(epoch):
        rows = batch.used_rows()
        yield Examples(batch) if len(batch.codes if rows is None else rows) else None


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """A read-only view, so that writable and read-only inputs share one compiled kernel."""
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return view
