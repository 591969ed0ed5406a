"""Rows of dense and CSR matrices: all that a kernel knows about storage.

Each plain function here is a name for kernels to call. Its `overload` picks the body
from the argument types when the kernel is compiled.
"""

from typing import Any, NamedTuple, TypeAlias

from numba import types, uint64
from numba.extending import overload

from perceptron_lab.compiled.jit import INLINED, inlined
from perceptron_lab.compiled.processor import prefetch
from perceptron_lab.rules import vectors
from perceptron_lab.rules.vectors import Row

Array: TypeAlias = Any  # a NumPy array, as Numba sees it
CACHE_LINE = 64


class Csr(NamedTuple):
    """A CSR matrix. Its indices are unsigned, which spares a test for negative ones."""

    values: Array
    columns: Array
    starts: Array


Matrix: TypeAlias = Any  # a C-contiguous 2-D array, or a Csr

# Reassociation allows SIMD sums. Full fastmath would also delete the checks for NaN.
inlined(vectors.dot, fastmath={"reassoc", "contract"})
inlined(vectors.add, fastmath={"contract"})


@overload(vectors.column, jit_options=INLINED, strict=False)  # type: ignore[untyped-decorator]
def _column(columns: Any, entry: Any) -> Any:
    if columns == types.none:
        return lambda columns, entry: uint64(entry)
    return lambda columns, entry: columns[entry]


@overload(vectors.like, jit_options=INLINED, strict=False)  # type: ignore[untyped-decorator]
def _like(w: Any, number: Any) -> Any:
    width = w.dtype
    return lambda w, number: width(number)


def row(X: Matrix, i: int) -> Row:
    """Row `i`, as a view."""
    raise TypeError("only kernels can call this")


@overload(row, jit_options=INLINED, strict=False)  # type: ignore[untyped-decorator]
def _row(X: Any, i: Any) -> Any:
    if isinstance(X, types.Array):
        return lambda X, i: Row(X[i], None)

    def sparse(X: Csr, i: int) -> Row:
        start, end = X.starts[i], X.starts[i + 1]
        return Row(X.values[start:end], X.columns[start:end])

    return sparse


def prefetch_row(X: Matrix, soon: int, later: int) -> None:
    """Start fetching row `soon`, and what is needed to find row `later`."""
    raise TypeError("only kernels can call this")


@overload(prefetch_row, jit_options=INLINED, strict=False)  # type: ignore[untyped-decorator]
def _prefetch_row(X: Any, soon: Any, later: Any) -> Any:
    if isinstance(X, types.Array):
        return lambda X, soon, later: _prefetch_head(X[soon])

    def sparse(X: Csr, soon: int, later: int) -> None:
        prefetch(X.starts, later)
        x = row(X, soon)
        _prefetch_head(x.values)
        _prefetch_head(x.columns)

    return sparse


@inlined
def _prefetch_head(array: Array) -> None:
    # The processor streams in a long row by itself, and does it better with less help.
    prefetch_lines(array, 0, 16 if array.nbytes <= 16 * CACHE_LINE else 4)


def prefetch_lines(array: Array, first: int, count: int) -> None:
    """Start fetching up to `count` of the array's cache lines, from line `first` on."""
    raise TypeError("only kernels can call this")


@overload(prefetch_lines, jit_options=INLINED, strict=False)  # type: ignore[untyped-decorator]
def _prefetch_lines(array: Any, first: Any, count: Any) -> Any:
    step = CACHE_LINE * 8 // array.dtype.bitwidth

    def body(array: Array, first: int, count: int) -> None:
        entry, end = first * step, min((first + count) * step, len(array))
        while entry < end:
            prefetch(array, entry)
            entry += step
        prefetch(array, end - 1)  # a row seldom starts where a line does

    return body
