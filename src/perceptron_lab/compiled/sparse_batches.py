"""A batch of sparse rows, laid out for its two products with a dense matrix."""

from typing import Any, NamedTuple

import numpy as np
from numba import uint32

from perceptron_lab.compiled.jit import inlined
from perceptron_lab.compiled.rows import Array, Csr, prefetch_row, row
from perceptron_lab.compiled.scaling import Scaling


class SparseBatch(NamedTuple):
    """The rows times their factors, and the transpose of that. Centring would fill them in."""

    by_row: Csr
    by_column: Csr
    scaling: Scaling


def sparse_room(X: Csr, n_rows: int, scaling: Scaling, dtype: Any) -> SparseBatch:
    """Room for any `n_rows` of X."""
    size = int(np.sort(np.diff(X.starts))[-n_rows:].sum())
    by_row, by_column = (
        Csr(np.empty(size, dtype), np.empty(size, np.uint32), np.zeros(lines + 2, np.uint64))
        for lines in (n_rows, len(scaling.factor))
    )
    return SparseBatch(by_row, by_column, scaling)


@inlined
def fill(X: Csr, rows: Array, room: SparseBatch) -> None:
    by_row, by_column, factor = room.by_row, room.by_column, room.scaling.factor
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
