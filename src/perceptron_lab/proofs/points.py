"""Rows held twice over: as floats to search with, and exactly to judge by."""

import copy
import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import chain
from operator import mul
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from perceptron_lab.data import given
from perceptron_lab.data.given import RowGetter
from perceptron_lab.data.matrices import check_finite, check_structure
from perceptron_lab.errors import InputError
from perceptron_lab.rules.numbers import exact, nearest_float

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]
Integers = NDArray[np.object_]  # Python's, of any size
Matrix = Any  # an array or a CSR matrix; SciPy has no type stubs


class ExactRow(NamedTuple):
    """The non-zero inputs of a row, as whole numbers over one denominator."""

    columns: list[int]
    numerators: list[int]
    denominator: int

    def whole_score(self, w: Sequence[int]) -> int:
        """w·x times the denominator."""
        return sum(map(mul, map(w.__getitem__, self.columns), self.numerators))

    def score(self, w: Sequence[int]) -> int | Fraction:
        total = self.whole_score(w)
        return total if self.denominator == 1 else Fraction(total, self.denominator)


class Points:
    """`floats`, dense or CSR, holds each number rounded once to the type `rounding`.

    `whole` promises that every number is an integer. Exact rows are made only when asked for.
    """

    def __init__(
        self,
        floats: Matrix,
        written: RowGetter,
        whole: bool = False,
        rounding: DTypeLike = np.float64,
        user_arrays: Sequence[Matrix] = (),
    ) -> None:
        self.written, self.whole = written, whole
        self._all_floats, self._floats = floats, floats
        self._rounded_to: Any = rounding
        self.dense = isinstance(floats, np.ndarray)
        self.source_rows = np.arange(floats.shape[0])  # where each row was before any `take`
        self.width: int = floats.shape[1]
        self._user_arrays = user_arrays  # those that `written` reads, which are not copies
        self._exact: dict[int, ExactRow] = {}
        self._limits: tuple[Floats, Floats] | None = None

    def __len__(self) -> int:
        return len(self.source_rows)

    @property
    def rounding(self) -> "np.finfo[Any]":
        return np.finfo(self._rounded_to)

    def take(self, rows: Indices | slice) -> "Points":
        """Some of the rows, sharing what has been worked out."""
        part = copy.copy(self)
        part._floats, part._limits, part.source_rows = None, None, self.source_rows[rows]
        return part

    def copy_of(self, rows: list[int]) -> "Points":
        """Some of the rows, safe from later changes to the user's data."""
        sources = self.source_rows[rows]
        if self._user_arrays:  # a tenth of the memory that the cells would take one by one
            parts = [array[sources] for array in self._user_arrays]
            return _rounded(parts) if self.dense else _from_sparse(parts[0])
        cells = [[(j, v) for j, v in self.written(i) if v] for i in sources.tolist()]
        return Points(self._all_floats[sources], cells.__getitem__, self.whole, self._rounded_to)

    def used_columns(self) -> Indices:
        """Those that are not exactly zero in every row."""
        used = self.peaks > 0
        if not (self.whole or used.all()):  # a tiny number may have been rounded to zero
            for i in self.source_rows.tolist():
                used[[j for j, v in self.written(i) if v and not used[j] and _ratio(v)[0]]] = True
        return np.flatnonzero(used)

    @property
    def floats(self) -> Matrix:
        if self._floats is None:
            self._floats = self._all_floats[self.source_rows]
        return self._floats

    def release(self) -> None:
        """Free what can be made again, so that a proof for each pair does not hold a copy each."""
        self._exact.clear()
        if self._floats is not self._all_floats:
            self._floats = None

    def row(self, i: int) -> ExactRow:
        source = int(self.source_rows[i])
        if source not in self._exact:
            ratios = {j: ratio for j, v in self.written(source) if v and (ratio := _ratio(v))[0]}
            denominator = math.lcm(*{bottom for _, bottom in ratios.values()})
            whole = [top * (denominator // bottom) for top, bottom in ratios.values()]
            self._exact[source] = ExactRow(list(ratios), whole, denominator)
        return self._exact[source]

    @property
    def limits(self) -> tuple[Floats, Floats]:
        """For each column, its least and greatest float."""
        if self._limits is None:
            X = self.floats
            if self.dense:
                # NumPy reduces long rows far faster than short ones, so join rows up first.
                joined = 2000 // self.width + 1
                if len(X) > joined > 1:
                    blocks, rest = np.split(X, [len(X) // joined * joined])
                    blocks = blocks.reshape(-1, joined * self.width)
                    ends = [blocks.min(axis=0), blocks.max(axis=0)]
                    X = np.vstack([rest, np.reshape(ends, (-1, self.width))])
                self._limits = X.min(axis=0), X.max(axis=0)
            else:
                self._limits = X.min(axis=0).toarray().ravel(), X.max(axis=0).toarray().ravel()
        return self._limits

    @property
    def peaks(self) -> Floats:
        """For each column, a size that none of its floats exceeds."""
        low, high = self.limits
        return np.maximum(high, -low)


def _ratio(value: Any) -> tuple[int, int]:
    """The same as `exact`, without the cost of a Fraction for the commonest types."""
    if type(value) is float:
        return Decimal(repr(value)).as_integer_ratio()
    return (value, 1) if type(value) is int else exact(value).as_integer_ratio()


def as_points(X: Any) -> Points:
    """From a list, array, frame or sparse matrix, keeping every number as it was given."""
    if isinstance(X, Points):
        return X
    n, width = given.shape_of(X)
    if hasattr(X, "tocsr"):
        return _from_sparse(X)
    if isinstance(X, np.ndarray) and _is_plain(X):
        return _rounded([np.asarray(X).reshape(n, width)])
    if hasattr(X, "columns") and all(map(_is_plain, columns := given.frame_columns(X))):
        return _rounded(columns)

    rows = given.cells(X)
    kinds = set(map(type, chain.from_iterable(rows)))
    if not kinds <= {int, float}:
        rows = [given.exact_row(row, i) for i, row in enumerate(rows)]
    try:
        floats = np.array(rows, np.float64)
    except OverflowError:
        floats = np.array([[nearest_float(value) for value in row] for row in rows])
    if float in kinds and not np.isfinite(floats).all():
        rows = [given.exact_row(row, i) for i, row in enumerate(rows)]  # names any NaN
    return Points(floats, partial(_listed_row, rows), whole=kinds == {int})


def _is_plain(array: Any) -> bool:
    return array.dtype.kind in "biuf" and array.itemsize <= 8


def _cells(values: NDArray[Any]) -> Iterable[Any]:
    # A narrow float must stay narrow, or its shortest decimal would change.
    return values if values.dtype.char in "ef" else values.tolist()


# These four are named functions, not closures, so that a proof can be pickled.
def _array_row(array: NDArray[Any], i: int) -> Iterable[tuple[int, Any]]:
    return enumerate(_cells(array[i]))


def _frame_row(columns: list[NDArray[Any]], i: int) -> Iterable[tuple[int, Any]]:
    return enumerate(column[i] for column in columns)


def _listed_row(rows: Sequence[Sequence[Any]], i: int) -> Iterable[tuple[int, Any]]:
    return enumerate(rows[i])


def _sparse_row(X: Matrix, i: int) -> Iterable[tuple[int, Any]]:
    entries = slice(X.indptr[i], X.indptr[i + 1])
    return zip(X.indices[entries].tolist(), _cells(X.data[entries]), strict=True)


def _rounded(parts: list[NDArray[Any]]) -> Points:
    """From one matrix, or from columns."""
    if parts[0].ndim == 2:
        floats, written = np.asarray(parts[0], np.float64), partial(_array_row, parts[0])
    else:
        floats, written = np.asarray(np.column_stack(parts), np.float64), partial(_frame_row, parts)
    return _checked(floats, floats, parts, written)


def _from_sparse(X: Matrix) -> Points:
    if X.ndim != 2 or not _is_plain(np.empty(0, X.dtype)):
        raise InputError(f"A sparse X must be a matrix of real numbers, not {X!r}.")
    if X.format in ("csr", "csc"):
        check_structure(X)
    X = X.tocsr()
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()

    floats = X.astype(np.float64, copy=False)
    return _checked(floats, floats.data, [X], partial(_sparse_row, X))


def _checked(
    floats: Matrix, values: NDArray[Any], parts: list[Matrix], written: RowGetter
) -> Points:
    inexact = [part.dtype for part in parts if part.dtype.kind == "f"]
    if not inexact:
        return Points(floats, written, whole=True, user_arrays=parts)
    check_finite(floats)
    rounding = min(inexact, key=lambda dtype: dtype.itemsize)
    # Past this size a float's shortest decimal is no longer its value.
    largest_exact = 2.0 ** np.finfo(rounding).nmant
    whole = all(
        (part == np.rint(part)).all() and np.abs(part).max(initial=0) <= largest_exact
        for part in (values[:8], values)
    )
    return Points(floats, written, whole, rounding, parts)
