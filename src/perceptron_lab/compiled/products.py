"""A layer's three matrix products, for a batch of dense or sparse rows.

Compiled, each W is stored an input at a time, so that a sparse entry meets one run of memory.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload
from numba.np.linalg import _BLAS

from perceptron_lab.compiled.jit import INLINED, inlined
from perceptron_lab.compiled.rows import Array, Matrix, prefetch_row, row
from perceptron_lab.compiled.scaling import Scaling, write_scaled
from perceptron_lab.compiled.sparse_batches import SparseBatch, add_product, fill
from perceptron_lab.gradients import backpropagation
from perceptron_lab.rules.vectors import Row, add, like

# For code that returns an array. It counts references, so it must not call `row`.
ALLOCATING = {"error_model": "numpy", "no_cfunc_wrapper": True}
_AS_IS, _TRANSPOSED = map(ord, "nt")


def write_batch(X: Matrix, rows: Array, scaling: Scaling, room: Any) -> None:
    """Put the rows in `room`, in scaled units."""
    raise TypeError("only kernels can call this")


@overload(write_batch, jit_options=INLINED, strict=False)  # type: ignore[untyped-decorator]
def _write_batch(X: Any, rows: Any, scaling: Any, room: Any) -> Any:
    def dense(X: Matrix, rows: Array, scaling: Scaling, room: Array) -> None:
        for place in range(len(rows)):
            if place + 2 < len(rows):
                prefetch_row(X, rows[place + 1], rows[place + 2])
            write_scaled(row(X, rows[place]), scaling, room[place])

    if isinstance(X, types.Array):
        return dense
    return lambda X, rows, scaling, room: fill(X, rows, room)


def first_rows(room: Any, n_rows: int) -> Any:
    """The part of `room` that a batch fills, as the products take it."""
    raise TypeError("only kernels can call this")


@overload(first_rows, jit_options=ALLOCATING, strict=False)  # type: ignore[untyped-decorator]
def _first_rows(room: Any, n_rows: Any) -> Any:
    if isinstance(room, types.Array):
        return lambda room, n_rows: room[:n_rows]
    return lambda room, n_rows: (room, n_rows)


@overload(backpropagation.weighted, jit_options=ALLOCATING, strict=False)  # type: ignore[untyped-decorator]
def _weighted(inputs: Any, W: Any) -> Any:
    def dense(inputs: Array, W: Array) -> Array:
        sums = np.empty((len(inputs), W.shape[1]), W.dtype)
        _multiply(inputs, _AS_IS, W, _AS_IS, sums)
        return sums

    def sparse(inputs: tuple[SparseBatch, int], W: Array) -> Array:
        (by_row, _, (centre, factor, centred)), n_rows = inputs
        sums = np.empty((n_rows, W.shape[1]), W.dtype)
        _clear(sums)
        for j in centred:  # every row has the same share of the centres
            add(sums[0], -centre[j] * factor[j], Row(W[j], None))
        for place in range(1, n_rows):
            add(sums[place], 1.0, Row(sums[0], None))
        add_product(by_row, W, sums)
        return sums

    return dense if isinstance(inputs, types.Array) else sparse


@overload(backpropagation.passed_back, jit_options=ALLOCATING, strict=False)  # type: ignore[untyped-decorator]
def _passed_back(blame: Any, W: Any) -> Any:
    def passed_back(blame: Array, W: Array) -> Array:
        earlier = np.empty((len(blame), len(W)), W.dtype)
        _multiply(blame, _AS_IS, W, _TRANSPOSED, earlier)
        return earlier

    return passed_back


@overload(backpropagation.gradient, jit_options=INLINED, strict=False)  # type: ignore[untyped-decorator]
def _gradient(blame: Any, inputs: Any, of_weights: Any, of_biases: Any) -> Any:
    def dense(blame: Array, inputs: Array, of_weights: Array, of_biases: Array) -> None:
        _multiply(inputs, _TRANSPOSED, blame, _AS_IS, of_weights)
        _sum_rows(blame, of_biases)

    def sparse(blame: Array, inputs: Any, of_weights: Array, of_biases: Array) -> None:
        _, by_column, (centre, factor, centred) = inputs[0]
        _sum_rows(blame, of_biases)
        _clear(of_weights)
        for j in centred:
            add(of_weights[j], -centre[j] * factor[j], Row(of_biases, None))
        add_product(by_column, blame, of_weights)

    return dense if isinstance(inputs, types.Array) else sparse


def _multiply(A: Array, a_is: int, B: Array, b_is: int, out: Array) -> None:
    """out = A @ B, with either transposed. Numba's own `@` takes seconds longer to compile."""
    raise TypeError("only kernels can call this")


@overload(_multiply, jit_options=INLINED, strict=False)  # type: ignore[untyped-decorator]
def _gemm(A: Any, a_is: Any, B: Any, b_is: Any, out: Any) -> Any:
    gemm, kind = _BLAS().numba_xxgemm(A.dtype), ord("s" if A.dtype == types.float32 else "d")
    values, size = types.CPointer(A.dtype), types.intp
    gemv = types.ExternalFunction(
        "numba_xxgemv",
        types.intc(types.char, types.char, size, size, values, values, size, *[values] * 3),
    )
    one, zero = np.ones(1, A.dtype.name), np.zeros(1, A.dtype.name)

    def multiply(A: Array, a_is: int, B: Array, b_is: int, out: Array) -> None:
        m, n = out.shape
        # BLAS reads by columns, so it is asked for the transpose: Bᵀ @ Aᵀ.
        if n == 1:
            gemv(
                kind, _TRANSPOSED if a_is == _AS_IS else _AS_IS, A.shape[1], len(A),
                one.ctypes, A.ctypes, A.shape[1], B.ctypes, zero.ctypes, out.ctypes,
            )  # fmt: skip
            return
        gemm(
            kind, b_is, a_is, n, m, A.size // m,
            one.ctypes, B.ctypes, B.shape[1], A.ctypes, A.shape[1],
            zero.ctypes, out.ctypes, n,
        )  # fmt: skip

    return multiply


@inlined
def _clear(matrix: Array) -> None:
    for entry in range(matrix.size):
        matrix.flat[entry] = 0


def _sum_rows(matrix: Array, totals: Array) -> None:
    narrow = len(totals) < 16  # the inner loop should be the long one
    for k in range(len(totals)):
        total = like(totals, 0)
        for i in range(len(matrix) if narrow else 0):
            total += matrix[i, k]
        totals[k] = total
    for i in range(0 if narrow else len(matrix)):
        for k in range(len(totals)):
            totals[k] += matrix[i, k]


inlined(_sum_rows, fastmath={"reassoc"})
