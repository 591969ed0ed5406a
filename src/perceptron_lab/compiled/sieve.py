"""Skip the rows that cannot be mistakes, without reading them.

Count the bias as a weight on an input of 1, and let h = w / |w| and z = y·x / |x|. A row is
right when h·z > 0. Two tests can show that, the second only where the first fails:

1. h·z ≥ u·z - |h - u| for a fixed reference u. The clearance u·z is one stored number a row.
2. A sketch of z in 16-bit integers gives h·z to within a known error.

Every other row goes to the rule, so the weights are those of a run that reads them all.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import float64, int64, uint64
from numba.cpython.unsafe.numbers import trailing_zeros

from perceptron_lab.compiled.jit import inlined, kernel
from perceptron_lab.compiled.passes import Source, row_loop
from perceptron_lab.compiled.rows import Array, prefetch_row, row
from perceptron_lab.compiled.scaling import scaled
from perceptron_lab.compiled.showing import show_one
from perceptron_lab.compiled.state import Plan, Units
from perceptron_lab.rules.vectors import dot

ONE = 32_000  # in a sketch
_SLACK = 1.15  # lets the weights drift a little further before the rows must be picked again
_UNDERFLOW = 1e-30  # a score below this might be rounded to zero

_show_rows = row_loop(show_one)


class Mesh(NamedTuple):
    """Sketches, heading and reference end with the bias, then zeros up to a SIMD width."""

    sketches: Array
    error: float  # at least the sketch's error in h·z, and that of the rule's own rounding
    heading: Array  # h
    reference: Array  # u
    clearance: Array
    picked: Array  # room for the rows that fail the first test
    places: Array  # and for where each comes in the order
    lookahead: int


@kernel
def draw_sketches(source: Source, rows: Array, mesh: Mesh) -> None:
    for i in rows:
        x = scaled(row(source.X, i), source.scale, source.scaling, source.scratch)
        y = +1 if source.labels[i] == 1 else -1
        sketch, factor = mesh.sketches[i], y * ONE / math.sqrt(dot(x.values, x) + 1)
        for j in range(len(x.values)):
            sketch[j] = np.rint(x.values[j] * factor)
        sketch[len(x.values)] = np.rint(factor)


@kernel
def measure_clearance(rows: Array, mesh: Mesh) -> None:
    for i in rows:
        mesh.clearance[i] = dot(mesh.reference, row(mesh.sketches, i)) / ONE


@kernel
def sift(source: Source, rows: Array, units: Units, plan: Plan, mesh: Mesh) -> tuple[int, int, int]:
    """Show the one unit those of `rows` that are in doubt.

    Returns how many failed each test, and -1 or else a row whose score was not finite.
    """
    learner = units.progress[0]
    shown, place, n_picked, n_read = learner.shown, 0, 0, 0
    bar, drift = _take_heading(units, plan, mesh)
    while place < len(rows):
        limit = _SLACK * (bar + drift)
        picked, place = _pick(rows, place, limit, mesh)
        for k, i in enumerate(picked):
            soon = picked[min(k + mesh.lookahead, len(picked) - 1)]
            prefetch_row(mesh.sketches, soon, soon)
            n_picked += 1
            if dot(mesh.heading, row(mesh.sketches, i)) > bar * ONE:
                continue
            n_read += 1
            learner.shown = shown + mesh.places[k]  # the average counts skipped rows too
            _, finite, updated = _show_rows(source, picked[k : k + 1], units, 1, plan, 1)
            if not finite:
                return n_picked, n_read, int64(i)
            if updated:
                bar, drift = _take_heading(units, plan, mesh)
                if not bar + drift <= limit:
                    place = mesh.places[k] + 1
                    break
    learner.shown = shown + len(rows)
    return n_picked, n_read, -1


@inlined
def _pick(rows: Array, place: int, limit: float, mesh: Mesh) -> tuple[Array, int]:
    """The next rows with no more clearance than `limit`, and the place after the last look."""
    count = 0
    while count + 64 <= len(mesh.picked) and place < len(rows):
        # A bit a row: with no branch and no store, the processor looks many of them up at once.
        part, doubts = rows[place : place + 64], uint64(0)
        for k in range(len(part)):
            doubts |= uint64(not mesh.clearance[part[k]] > limit) << uint64(k)
        while doubts:
            k = trailing_zeros(doubts)
            mesh.picked[count], mesh.places[count] = part[k], place + int64(k)
            count, doubts = count + 1, doubts & (doubts - uint64(1))
        place += len(part)
    return mesh.picked[:count], place


def _take_heading(units: Units, plan: Plan, mesh: Mesh) -> tuple[float, float]:
    """Bring h up to date. Returns the h·z above which a row beats the margin, and |h - u|."""
    w, b, heading = units.W[0], units.b[0], mesh.heading
    squares = b * b
    for j in range(len(w)):
        squares += float64(w[j]) * float64(w[j])
    inverse = 1 / math.sqrt(squares)
    for j in range(len(w)):
        heading[j] = w[j] * inverse
    heading[len(w)], drift = b * inverse, 0.0
    for j in range(len(heading)):
        drift += (heading[j] - mesh.reference[j]) ** 2
    # |x| is at least 1, and a sketch may be a little longer than that.
    return mesh.error + (plan.margin + _UNDERFLOW) * inverse, 1.01 * math.sqrt(drift)


inlined(_take_heading, fastmath={"reassoc", "contract"})
