"""A feature matrix, dense or sparse: its blocks of rows, and checks that say where a fault is."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.errors import InputError

Features: TypeAlias = Any  # a 2-D float32 or float64 array, or a SciPy CSR matrix of those

_PRODUCTS_AT_ONCE = 2**17


def append_columns(X: Features, more: NDArray[np.float64]) -> Features:
    """Dense columns added to a dense or sparse matrix."""
    if isinstance(X, np.ndarray):
        return np.hstack([X, more])
    from scipy.sparse import csr_array, hstack

    return hstack([X, csr_array(more)], "csr")


def by_blocks(
    X: Features, step: int, function: Callable[[Features, int], NDArray[Any]]
) -> NDArray[Any]:
    """`function(block, its first row)` on `step` rows at a time, with the results stacked."""
    n_rows = X.shape[0]
    if n_rows <= step:
        return function(X, 0)
    first = function(X[:step], 0)
    whole = np.empty((n_rows, *first.shape[1:]), first.dtype)
    whole[:step] = first
    for start in range(step, n_rows, step):
        whole[start : start + step] = function(X[start : start + step], start)
    return whole


def ordered_product(X: Features, W: NDArray[Any]) -> NDArray[np.float64]:
    """X @ W.T summed from left to right, so a row rounds alike in any batch, dense or sparse."""
    if isinstance(X, np.ndarray):
        step = max(_PRODUCTS_AT_ONCE // W.size, 1)
        if len(X) > step:
            return by_blocks(X, step, lambda block, _: ordered_product(block, W))
        products = np.multiply(X[:, None], W, dtype=np.float64)
        return np.add.accumulate(products, axis=2)[:, :, -1].copy()
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    n_rows, n_entries = X.shape[0], X.indptr[-1]
    rows = np.repeat(np.arange(n_rows), np.diff(X.indptr))
    values, indices = X.data[:n_entries].astype(np.float64), X.indices[:n_entries]
    scores = np.empty((n_rows, len(W)))
    for unit, w in enumerate(W):
        scores[:, unit] = np.bincount(rows, values * w[indices], n_rows)
    return scores


def unsigned(indices: Any) -> Any:
    """The same memory read as unsigned, which turns a negative index into a huge one."""
    return indices.view(np.uint32 if indices.itemsize == 4 else np.uint64)


def check_structure(X: Any) -> None:
    """Refuse a compressed sparse matrix that would send compiled code out of bounds."""
    by_column = X.format == "csc"
    n_lines, width = X.shape[::-1] if by_column else X.shape
    starts, indices = X.indptr, X.indices
    if not (
        len(starts) == n_lines + 1
        and starts.dtype.char in "ilq"
        and indices.dtype.char in "ilq"
        and starts[0] == 0
        and starts[-1] <= min(len(indices), len(X.data))
        and (starts[1:] >= starts[:-1]).all()
    ):
        raise InputError("The sparse matrix is broken: its indptr does not fit its data.")
    used = unsigned(indices[: starts[-1]])
    if len(used) and used.max() >= width:
        entry = np.argmax(used >= width)
        line = np.searchsorted(starts, entry, side="right") - 1
        raise InputError(
            f"The sparse matrix is broken: {'column' if by_column else 'row'} {line} has the "
            f"index {indices[entry]}, out of range for a size of {width}."
        )


def check_finite(X: Features) -> None:
    """Name the first NaN or infinity, counting rows and columns from 0."""
    dense = isinstance(X, np.ndarray)
    finite = np.isfinite(X if dense else X.data[: X.indptr[-1]])
    if np.count_nonzero(finite) == finite.size:
        return
    entry = int(np.argmin(finite))
    if dense:
        (i, j), value = divmod(entry, X.shape[1]), X.flat[entry]
    else:
        i = int(np.searchsorted(X.indptr, entry, side="right")) - 1
        j, value = X.indices[entry], X.data[entry]
    what = "NaN" if np.isnan(value) else f"infinity ({value})"
    raise InputError(f"X contains {what} at row {i}, column {j}. Fill it in or drop the row.")


def overflow(X: Features, what: str) -> InputError:
    """The error for a result that is not finite, unless X itself is to blame and raises first."""
    check_finite(X)
    return InputError(
        f"{what} overflowed {X.dtype}: the numbers are too extreme. Change the columns' units."
    )
