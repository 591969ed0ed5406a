"""Rows of dense and CSR matrices: all that a kernel knows about storage and order.

A function that only raises is a name for kernels to call. The one that `implements` it picks
the body from the argument types when the kernel is compiled.
"""

from typing import Any, NamedTuple, TypeAlias

from numba import types, uint64

from perceptron_lab.compiled.jit import INLINED, implements, inlined, kernel, prefetch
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


@implements(vectors.column)
def _column(columns: Any, entry: Any) -> Any:
    if columns == types.none:
        return lambda columns, entry: uint64(entry)
    return lambda columns, entry: columns[entry]


@implements(vectors.like)
def _like(w: Any, number: Any) -> Any:
    width = w.dtype
    return lambda w, number: width(number)


@implements(vectors.dots, {**INLINED, "fastmath": {"reassoc", "contract"}})
def _dots(W: Any, x: Any, products: Any) -> Any:
    def by_feature(W: Array, x: Row, products: Array) -> None:
        for k in range(len(products)):
            products[k] = 0
        for entry in range(len(x.values)):
            weights = W.T[vectors.column(x.columns, entry)]
            vectors.add(products, x.values[entry], Row(weights, None))

    def by_class(W: Array, x: Row, products: Array) -> None:
        # Four sums at once share each load of x, and do not wait for each other.
        blocked = len(W) // 4 * 4
        for k in range(0, blocked, 4):
            w0, w1, w2, w3 = W[k], W[k + 1], W[k + 2], W[k + 3]
            s0 = s1 = s2 = s3 = vectors.like(W, 0)
            for entry in range(len(x.values)):
                j, value = vectors.column(x.columns, entry), x.values[entry]
                s0 += w0[j] * value
                s1 += w1[j] * value
                s2 += w2[j] * value
                s3 += w3[j] * value
            products[k], products[k + 1], products[k + 2], products[k + 3] = s0, s1, s2, s3
        for k in range(blocked, len(W)):
            products[k] = vectors.dot(W[k], x)

    return by_feature if W.layout == "F" else by_class


def row(X: Matrix, i: int) -> Row:
    """Row `i`, as a view."""
    raise TypeError("only kernels can call this")


@implements(row)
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


@implements(prefetch_row)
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


@implements(prefetch_lines)
def _prefetch_lines(array: Any, first: Any, count: Any) -> Any:
    step = CACHE_LINE * 8 // array.dtype.bitwidth

    def body(array: Array, first: int, count: int) -> None:
        entry, end = first * step, min((first + count) * step, len(array))
        while entry < end:
            prefetch(array, entry)
            entry += step
        prefetch(array, end - 1)  # a row seldom starts where a line does

    return body


@inlined
def shuffle(order: Array, seed: int, epoch: int, block: int = 1) -> None:
    """Fisher-Yates, in place, drawing from SplitMix64 (Steele, Lea and Flood, 2014).

    Each `block` of neighbours moves as one.
    """
    state = _mix(_mix(uint64(seed)) + uint64(epoch))
    for size in range(len(order) // block, 1, -1):
        state += uint64(0x9E3779B97F4A7C15)
        pick = ((_mix(state) >> uint64(32)) * uint64(size)) >> uint64(32)
        for offset in range(block):
            here = uint64((size - 1) * block + offset)
            there = pick * uint64(block) + uint64(offset)
            order[here], order[there] = order[there], order[here]


@kernel
def shuffle_kernel(order: Array, seed: int, epoch: int, block: int = 1) -> None:
    """The same shuffle, for Python to call."""
    shuffle(order, seed, epoch, block)


@inlined
def _mix(bits: int) -> int:
    bits = (bits ^ (bits >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> uint64(27))) * uint64(0x94D049BB133111EB)
    return bits ^ (bits >> uint64(31))  # type: ignore[no-any-return]
