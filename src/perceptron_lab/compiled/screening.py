"""Safe screening: skip the rows that cannot be mistakes, without reading them.

Count the bias as a weight on an input of 1, and let h = w / |w| and z = y·x / |x|. A row is
right when h·z > 0. Two tests can show that, the second only where the first fails:

1. h·z ≥ u·z - |h - u| for a fixed reference u. The margin u·z is one stored number a row.
2. A copy of z quantised to 16-bit integers gives h·z to within a known error.

Every other row goes to the rule, so the weights are those of a run that reads them all.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import float64, int64, uint64

from perceptron_lab.compiled.jit import inlined, kernel, trailing_zeros
from perceptron_lab.compiled.perceptron import (
    PerceptronParams,
    PerceptronState,
    RowSource,
    row_loop,
    step_binary,
)
from perceptron_lab.compiled.rows import Array, prefetch_row, row
from perceptron_lab.compiled.scaling import scaled
from perceptron_lab.rules.vectors import dot

ONE = 32_000  # in a quantised row
_SLACK = 1.15  # lets the weights drift a little further before the rows must be picked again
_UNDERFLOW = 1e-30  # a score below this might be rounded to zero

_learn_rows = row_loop(step_binary)


class ScreenState(NamedTuple):
    """Quantised rows, direction and reference end with the bias, then zeros up to a SIMD width."""

    quantised: Array
    error: float  # at least the quantisation error in h·z, and that of the rule's own rounding
    direction: Array  # h
    reference: Array  # u
    margins: Array
    picked: Array  # a buffer for the rows that fail the first test
    places: Array  # and for where each comes in the order
    lookahead: int


@kernel
def quantise_rows(source: RowSource, rows: Array, screen: ScreenState) -> None:
    for i in rows:
        x = scaled(row(source.X, i), source.scale, source.scaling, source.scratch)
        y = +1 if source.labels[i] == 1 else -1
        copy, factor = screen.quantised[i], y * ONE / math.sqrt(dot(x.values, x) + 1)
        for j in range(len(x.values)):
            copy[j] = np.rint(x.values[j] * factor)
        copy[len(x.values)] = np.rint(factor)


@kernel
def measure_margins(rows: Array, screen: ScreenState) -> None:
    for i in rows:
        screen.margins[i] = dot(screen.reference, row(screen.quantised, i)) / ONE


@kernel
def learn_screened(
    source: RowSource,
    rows: Array,
    state: PerceptronState,
    params: PerceptronParams,
    screen: ScreenState,
) -> tuple[int, int, int]:
    """Train the one unit on those of `rows` that fail both tests.

    Returns how many failed each test, and -1 or else a row whose score was not finite.
    """
    unit = state.counters[0]
    shown, place, n_picked, n_read = unit.shown, 0, 0, 0
    threshold, drift = _update_direction(state, params, screen)
    while place < len(rows):
        limit = _SLACK * (threshold + drift)
        picked, place = _pick(rows, place, limit, screen)
        for k, i in enumerate(picked):
            soon = picked[min(k + screen.lookahead, len(picked) - 1)]
            prefetch_row(screen.quantised, soon, soon)
            n_picked += 1
            if dot(screen.direction, row(screen.quantised, i)) > threshold * ONE:
                continue
            n_read += 1
            unit.shown = shown + screen.places[k]  # the average counts skipped rows too
            _, finite, updated = _learn_rows(source, picked[k : k + 1], state, 1, params, 1)
            if not finite:
                return n_picked, n_read, int64(i)
            if updated:
                threshold, drift = _update_direction(state, params, screen)
                if not threshold + drift <= limit:
                    place = screen.places[k] + 1
                    break
    unit.shown = shown + len(rows)
    return n_picked, n_read, -1


@inlined
def _pick(rows: Array, place: int, limit: float, screen: ScreenState) -> tuple[Array, int]:
    """The next rows with a margin of at most `limit`, and the place after the last look."""
    count = 0
    while count + 64 <= len(screen.picked) and place < len(rows):
        # A bit a row: with no branch and no store, the processor looks many of them up at once.
        part, failed = rows[place : place + 64], uint64(0)
        for k in range(len(part)):
            failed |= uint64(not screen.margins[part[k]] > limit) << uint64(k)
        while failed:
            k = trailing_zeros(failed)
            screen.picked[count], screen.places[count] = part[k], place + int64(k)
            count, failed = count + 1, failed & (failed - uint64(1))
        place += len(part)
    return screen.picked[:count], place


def _update_direction(
    state: PerceptronState, params: PerceptronParams, screen: ScreenState
) -> tuple[float, float]:
    """Bring h up to date. Returns the h·z above which a row beats the margin, and |h - u|."""
    w, b, direction = state.W[0], state.b[0], screen.direction
    squares = b * b
    for j in range(len(w)):
        squares += float64(w[j]) * float64(w[j])
    inverse = 1 / math.sqrt(squares)
    for j in range(len(w)):
        direction[j] = w[j] * inverse
    direction[len(w)], drift = b * inverse, 0.0
    for j in range(len(direction)):
        drift += (direction[j] - screen.reference[j]) ** 2
    # |x| is at least 1, and a quantised row may be a little longer than that.
    return screen.error + (params.margin + _UNDERFLOW) * inverse, 1.01 * math.sqrt(drift)


inlined(_update_direction, fastmath={"reassoc", "contract"})
