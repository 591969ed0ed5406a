"""A layer's three matrix products, for a mini-batch of dense or sparse rows.

Compiled, each W is stored an input at a time, so that a sparse entry meets one run of memory.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types, uint32, uint64

from perceptron_lab.compiled.jit import ALLOCATING, implements, inlined, kernel
from perceptron_lab.compiled.rows import Array, Csr, Matrix, prefetch_row, row
from perceptron_lab.compiled.scaling import Scaling, write_scaled
from perceptron_lab.gradients import backpropagation
from perceptron_lab.rules.vectors import Row, add, like

_BLOCK_VALUES = 1 << 18


class SparseBatch(NamedTuple):
    """The rows times their factors, and the transpose of that. Centring would fill them in."""

    by_row: Csr
    by_column: Csr
    scaling: Scaling


def sparse_buffer(X: Csr, n_rows: int, scaling: Scaling, dtype: Any) -> SparseBatch:
    """A buffer for any `n_rows` of X."""
    size = int(np.sort(np.diff(X.starts))[-n_rows:].sum())
    by_row, by_column = (
        Csr(np.empty(size, dtype), np.empty(size, np.uint32), np.zeros(lines + 2, np.uint64))
        for lines in (n_rows, len(scaling.factor))
    )
    return SparseBatch(by_row, by_column, scaling)


@inlined
def fill(X: Csr, rows: Array, buffer: SparseBatch) -> None:
    by_row, by_column, factor = buffer.by_row, buffer.by_column, buffer.scaling.factor
    # A counting sort. Column j is counted in ends[j + 2], and placed by advancing ends[j + 1].
    ends = by_column.starts
    for j in range(len(ends)):
        ends[j] = 0
    for place in range(len(rows)):
        if place + 2 < len(rows):
            prefetch_row(X, rows[place + 1], rows[place + 2])
        x, start = row(X, rows[place]), by_row.starts[place]
        by_row.starts[place + 1] = start + uint32(len(x.values))
        copy = row(by_row, place)
        for entry in range(len(x.values)):
            j = copy.columns[entry] = uint32(x.columns[entry])
            copy.values[entry] = x.values[entry] * factor[j]
            ends[j + uint32(2)] += uint32(1)
    for j in range(2, len(ends)):
        ends[j] += ends[j - 1]
    for place in range(len(rows)):
        copy = row(by_row, place)
        for entry in range(len(copy.values)):
            next_column = copy.columns[entry] + uint32(1)
            to = ends[next_column]
            by_column.values[to], by_column.columns[to] = copy.values[entry], place
            ends[next_column] = to + uint32(1)


def add_product(A: Csr, B: Array, out: Array) -> None:
    """out += A @ B, four entries at a time, which halves the traffic to memory."""
    for i in range(len(out)):
        (values, columns), total = row(A, i), out[i]
        fours = len(values) // 4 * 4
        for e in range(0, fours, 4):
            p, q, r, s = values[e], values[e + 1], values[e + 2], values[e + 3]
            P, Q, R, S = B[columns[e]], B[columns[e + 1]], B[columns[e + 2]], B[columns[e + 3]]
            for k in range(len(total)):
                total[k] = total[k] + p * P[k] + q * Q[k] + r * R[k] + s * S[k]
        for e in range(fours, len(values)):
            p, P = values[e], B[columns[e]]
            for k in range(len(total)):
                total[k] += p * P[k]


inlined(add_product, fastmath={"contract"})


def write_batch(X: Matrix, rows: Array, scaling: Scaling, buffer: Any) -> None:
    """Put the rows in `buffer`, in scaled units."""
    raise TypeError("only kernels can call this")


@implements(write_batch)
def _write_batch(X: Any, rows: Any, scaling: Any, buffer: Any) -> Any:
    def dense(X: Matrix, rows: Array, scaling: Scaling, buffer: Array) -> None:
        for place in range(len(rows)):
            if place + 2 < len(rows):
                prefetch_row(X, rows[place + 1], rows[place + 2])
            write_scaled(row(X, rows[place]), scaling, buffer[place])

    if isinstance(X, types.Array):
        return dense
    return lambda X, rows, scaling, buffer: fill(X, rows, buffer)


def first_rows(buffer: Any, n_rows: int) -> Any:
    """The part of `buffer` that a batch fills, as the products take it."""
    raise TypeError("only kernels can call this")


@implements(first_rows, ALLOCATING)
def _first_rows(buffer: Any, n_rows: Any) -> Any:
    if isinstance(buffer, types.Array):
        return lambda buffer, n_rows: buffer[:n_rows]
    return lambda buffer, n_rows: (buffer, n_rows)


@implements(backpropagation.weighted, ALLOCATING)
def _weighted(inputs: Any, W: Any) -> Any:
    def dense(inputs: Array, W: Array) -> Array:
        sums = np.empty((len(inputs), W.shape[1]), W.dtype)
        np.dot(inputs, W, sums)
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


@implements(backpropagation.backpropagated, ALLOCATING)
def _backpropagated(delta: Any, W: Any) -> Any:
    def backpropagated(delta: Array, W: Array) -> Array:
        earlier = np.empty((len(delta), len(W)), W.dtype)
        np.dot(delta, W.T, earlier)
        return earlier

    return backpropagated


@implements(backpropagation.gradient, ALLOCATING)
def _gradient(delta: Any, inputs: Any, of_weights: Any, of_biases: Any) -> Any:
    def dense(delta: Array, inputs: Array, of_weights: Array, of_biases: Array) -> None:
        np.dot(inputs.T, delta, of_weights)
        _sum_rows(delta, of_biases)

    def sparse(delta: Array, inputs: Any, of_weights: Array, of_biases: Array) -> None:
        _, by_column, (centre, factor, centred) = inputs[0]
        _sum_rows(delta, of_biases)
        _clear(of_weights)
        for j in centred:
            add(of_weights[j], -centre[j] * factor[j], Row(of_biases, None))
        add_product(by_column, delta, of_weights)

    return dense if isinstance(inputs, types.Array) else sparse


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


def mostly_zeros(X: Array) -> bool:
    """Whether X is large and wide, and a sample at most a quarter full, as images often are."""
    if not (1 << 20 < X.size < 1 << 31 and X.shape[1] >= 100):
        return False
    sample = X[:: X.size // _BLOCK_VALUES]
    return bool(np.count_nonzero(sample != 0) <= sample.size / 4)


def compressed(X: Array) -> Any:
    """The same as `csr_array(X)`, several times sooner."""
    from scipy.sparse import csr_array

    step = _BLOCK_VALUES // X.shape[1] + 1
    firsts = range(0, len(X), step)
    size = 1 + sum(np.count_nonzero(X[i : i + step] != 0) for i in firsts)
    values, columns = np.empty(size, X.dtype), np.empty(size, np.int32)
    starts = np.zeros(len(X) + 1, np.int32)
    for i in firsts:
        _compress(X[i : i + step], Csr(values, columns, starts[i:]))
    return csr_array((values[:-1], columns[:-1], starts), X.shape)


@kernel
def _compress(X: Array, into: Csr) -> None:
    """Every value is written, and a zero overwritten: there is no branch to mispredict."""
    to = uint64(into.starts[0])
    for i in range(len(X)):
        for j in range(X.shape[1]):
            into.values[to], into.columns[to] = X[i, j], j
            to += uint64(X[i, j] != 0)
        into.starts[i + 1] = to
