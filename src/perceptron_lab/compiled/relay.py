"""Two cores for one perceptron. They take turns: while one learns a block, the other fetches.

The rule cannot be shared out, since each row needs the weights that the last one left. Waiting
for memory can. Only the weights pass between the cores, and they end as on one core.
"""

from typing import NamedTuple

from numba import int64, uint64

from perceptron_lab.compiled.jit import inlined, kernel
from perceptron_lab.compiled.passes import Source, look_ahead, row_loop
from perceptron_lab.compiled.processor import peek, swap_if
from perceptron_lab.compiled.rows import Array, row
from perceptron_lab.compiled.scaling import write_scaled
from perceptron_lab.compiled.showing import show_one
from perceptron_lab.compiled.state import Plan, Units

# The counters that the threads share, a cache line apart: the next block to be taken, the next
# to be learned, and one more than a row whose score was not finite.
TAKEN, TURN, FAILED, COUNTERS = 0, 16, 32, 48
_PATIENCE = 1 << 20  # looks at a counter: some ten blocks' time

_show_rows = row_loop(show_one)


class Tray(NamedTuple):
    """One thread's copy of a block: scaled, in order, and small enough for its core's cache."""

    room: Array
    source: Source  # reads `room`
    rows: Array  # 0, 1, 2, ...


@kernel
def relay(
    source: Source, rows: Array, units: Units, plan: Plan, tray: Tray, counters: Array
) -> None:
    """Show `rows` to the one unit, with any other thread that has the same `counters`."""
    size = len(tray.rows)
    while True:
        block = _take(counters)
        mine = rows[block * size : (block + 1) * size]
        if not len(mine):
            return
        where, which = source, mine
        if peek(counters, TURN) != block:
            _fetch(source, mine, tray)
            where, which = tray.source, tray.rows[: len(mine)]
            if not _wait(counters, block):
                return
        if not counters[FAILED]:
            done, finite, _ = _show_rows(where, which, units, 1, plan, size)
            if not finite:
                counters[FAILED] = int64(mine[done]) + 1
        swap_if(counters, TURN, block, block + 1)


@inlined
def _take(counters: Array) -> int:
    while True:
        block: int = peek(counters, TAKEN)
        if swap_if(counters, TAKEN, block, block + 1):
            return block


@inlined
def _fetch(source: Source, rows: Array, tray: Tray) -> None:
    for place, i in enumerate(rows):
        look_ahead(source, rows, place)
        x, copy = row(source.X, i), tray.room[uint64(place)]
        if source.scale:
            write_scaled(x, source.scaling, copy)
        else:
            for j in range(len(copy)):
                copy[j] = x.values[j]
        tray.source.labels[uint64(place)] = source.labels[i]
        if len(source.weights):
            tray.source.weights[uint64(place)] = source.weights[i]


@inlined
def _wait(counters: Array, block: int) -> bool:
    """Wait for the block's turn. If that takes long the other thread has no core, so give the
    block back and free this one. That fails only if the other has moved on, and the turn has come.
    """
    looks = 0
    while peek(counters, TURN) != block:
        looks += 1
        if looks > _PATIENCE and swap_if(counters, TAKEN, block + 1, block):
            return False
    return True
