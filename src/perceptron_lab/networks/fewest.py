"""The fewest hidden units for a function of up to four inputs, by trying them all.

A function is held as the bits of one number, so that whole arrays of them combine at once.
"""

from functools import cache, reduce
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.builtin import all_inputs

MAX_INPUTS = 4
Layers = list[tuple[Any, Any]]


class Catalogue(NamedTuple):
    """Every function that one unit can compute, with its smallest weights; simplest first."""

    bits: NDArray[np.uint16]
    units: NDArray[np.int64]  # rows of (w1, ..., wn, b)


@cache
def catalogue(n: int) -> Catalogue:
    # Up to four inputs, weights within ±3 reach every one: the counts match OEIS A000609.
    units = np.array(list(product(*[range(-3, 4)] * n, range(-9, 9))))
    units = units[np.lexsort([np.abs(units[:, -1]), np.abs(units[:, :-1]).sum(axis=1)])]
    bits = _as_bits(units[:, :-1] @ all_inputs(n).T + units[:, -1:] >= 0)
    firsts = np.sort(np.unique(bits, return_index=True)[1])
    return Catalogue(bits[firsts], units[firsts])


def smallest_network(table: NDArray[Any]) -> Layers | None:
    """One unit if that will do, and otherwise the fewest hidden units that will.

    None if three will not do, which is so only for the parity of four inputs.
    """
    n, target = len(table).bit_length() - 1, _as_bits(table)
    bits, units = catalogue(n)
    if target in bits:
        chosen = units[bits == target]
        return [(chosen[:, :-1], chosen[:, -1])]
    # fitting[s] is the simplest unit that differs from the target only within the set s.
    everything, absent = 2 ** len(table) - 1, len(bits)
    fitting = np.full(everything + 1, absent, np.uint16)
    fitting[bits ^ target] = np.arange(len(bits))
    for place in range(len(table)):
        halves = fitting.reshape(-1, 2, 1 << place)
        np.minimum(halves[:, 1], halves[:, 0], out=halves[:, 1])

    every = np.arange(len(bits))
    for first in ([every], [every[:, None], every]):  # every choice of all the units but the last
        known = [bits[choice] for choice in first]
        for output in _outputs(len(first) + 1):
            # The last hidden unit is free wherever the others already settle the output.
            off, on = (_fires(output[:-2], -output[-1] - lift, known) for lift in (0, output[-2]))
            possible = np.flatnonzero(((off & ~target) | (target & ~on)) == 0)
            last = fitting[((off | ~on) & everything).ravel()[possible]]
            if (last < absent).any():
                others = [np.broadcast_to(choice, off.shape).flat[possible] for choice in first]
                best = np.argmin(np.where(last < absent, sum(others) + last, np.inf))
                hidden = units[[choice[best] for choice in (*others, last)]]
                return [(hidden[:, :-1], hidden[:, -1]), (output[None, :-1], output[-1:])]
    return None


def _outputs(size: int) -> NDArray[np.int64]:
    """Output units, up to order and sign: a hidden unit can always be moved or negated."""
    units = catalogue(size).units
    return units[(units[:, -2] > 0) & (np.diff(units[:, :-1]) <= 0).all(axis=1)]


def _fires(weights: Any, threshold: int, inputs: list[Any]) -> Any:
    """Where the weighted sum of some functions reaches a threshold."""
    result = np.zeros(np.broadcast_shapes(*map(np.shape, inputs)), np.uint16)
    for size in range(len(inputs) + 1):
        for chosen in combinations(range(len(inputs)), size):
            parts = weights[list(chosen)]
            if threshold <= parts.sum() < threshold + parts.min(initial=99):
                result |= reduce(np.bitwise_and, (inputs[k] for k in chosen), np.uint16(0xFFFF))
    return result


def _as_bits(table: NDArray[Any]) -> Any:
    return (table @ (1 << np.arange(table.shape[-1]))).astype(np.uint16)
