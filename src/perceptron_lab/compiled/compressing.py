"""A dense matrix that is mostly zeros, as images often are, turned into a sparse one."""

from typing import Any

import numpy as np
from numba import uint64

from perceptron_lab.compiled.jit import kernel
from perceptron_lab.compiled.rows import Array, Csr

_BLOCK_VALUES = 1 << 18


def mostly_zeros(X: Array) -> bool:
    """Whether X is large and wide, and a sample of it no more than a quarter full."""
    if not (1 << 20 < X.size < 1 << 31 and X.shape[1] >= 100):
        return False
    sample = X[:: X.size // _BLOCK_VALUES]
    return bool(np.count_nonzero(sample != 0) <= sample.size / 4)


def compressed(X: Array) -> Any:
    """The same as `csr_array(X)`, several times sooner."""
    from scipy.sparse import csr_array

    step = _BLOCK_VALUES // X.shape[1] + 1
    firsts = range(0, len(X), step)
    room = 1 + sum(np.count_nonzero(X[i : i + step] != 0) for i in firsts)
    values, columns = np.empty(room, X.dtype), np.empty(room, np.int32)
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
