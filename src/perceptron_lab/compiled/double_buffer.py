"""Double buffering for one perceptron: while one core learns a block, the other fetches.

The rule cannot be shared out, since each row needs the weights that the last one left. Waiting
for memory can. Only the weights pass between the cores, and they end as on one core.
"""

from typing import NamedTuple

from numba import int64, uint64

from perceptron_lab.compiled.jit import atomic_load, compare_and_swap, inlined, kernel
from perceptron_lab.compiled.perceptron import (
    PerceptronParams,
    PerceptronState,
    RowSource,
    look_ahead,
    row_loop,
    step_binary,
)
from perceptron_lab.compiled.rows import Array, row
from perceptron_lab.compiled.scaling import write_scaled

# The counters that the threads share, a cache line apart: the next block to be taken, the next
# to be learned, and one more than a row whose score was not finite.
TAKEN, TURN, FAILED, N_ATOMICS = 0, 16, 32, 48
_MAX_SPINS = 1 << 20  # reads of a counter: some ten blocks' time

_learn_rows = row_loop(step_binary)


class Buffer(NamedTuple):
    """One thread's copy of a block: scaled, in order, and small enough for its core's cache."""

    X: Array
    source: RowSource  # reads `X`
    rows: Array  # 0, 1, 2, ...


@kernel
def learn_in_turns(
    source: RowSource,
    rows: Array,
    state: PerceptronState,
    params: PerceptronParams,
    buffer: Buffer,
    atomics: Array,
) -> None:
    """Train the one unit on `rows`, with any other thread that has the same `atomics`."""
    size = len(buffer.rows)
    while True:
        block = _take(atomics)
        mine = rows[block * size : (block + 1) * size]
        if not len(mine):
            return
        where, which = source, mine
        if atomic_load(atomics, TURN) != block:
            _fetch(source, mine, buffer)
            where, which = buffer.source, buffer.rows[: len(mine)]
            if not _wait(atomics, block):
                return
        if not atomics[FAILED]:
            done, finite, _ = _learn_rows(where, which, state, 1, params, size)
            if not finite:
                atomics[FAILED] = int64(mine[done]) + 1
        compare_and_swap(atomics, TURN, block, block + 1)


@inlined
def _take(atomics: Array) -> int:
    while True:
        block: int = atomic_load(atomics, TAKEN)
        if compare_and_swap(atomics, TAKEN, block, block + 1):
            return block


@inlined
def _fetch(source: RowSource, rows: Array, buffer: Buffer) -> None:
    for place, i in enumerate(rows):
        look_ahead(source, rows, place)
        x, copy = row(source.X, i), buffer.X[uint64(place)]
        if source.scale:
            write_scaled(x, source.scaling, copy)
        else:
            for j in range(len(copy)):
                copy[j] = x.values[j]
        buffer.source.labels[uint64(place)] = source.labels[i]
        if len(source.weights):
            buffer.source.weights[uint64(place)] = source.weights[i]


@inlined
def _wait(atomics: Array, block: int) -> bool:
    """Wait for the block's turn. If that takes long the other thread has no core, so give the
    block back and free this one. That fails only if the other has moved on, and the turn has come.
    """
    spins = 0
    while atomic_load(atomics, TURN) != block:
        spins += 1
        if spins > _MAX_SPINS and compare_and_swap(atomics, TAKEN, block + 1, block):
            return False
    return True
