"""Skip the rows that cannot be mistakes, without reading them.

Count the bias as a weight, on an input of 1. A row's clearance is the sine of the angle by which
it is on the right side of a fixed reference direction u. Split w into c·u and a rest r. Then

    y·w·x ≥ |x|·(c·clearance - |r|),

so while w stays near u, a row with a clearance above |r| / c is right, and the rule would leave
the weights alone. Late in a run on separable data that is nearly every row.
"""

import math
from typing import NamedTuple

from numba import float64, int64, uint64
from numba.cpython.unsafe.numbers import trailing_zeros

from perceptron_lab.kernels.compiler import inlined, kernel
from perceptron_lab.kernels.passes import Source, look_ahead, row_loop
from perceptron_lab.kernels.rows import Array, row
from perceptron_lab.kernels.scaling import scaled
from perceptron_lab.kernels.showing import show_one
from perceptron_lab.kernels.state import Plan, Units
from perceptron_lab.rules.vectors import Row, dot

_SLACK = 1.15  # lets the weights drift a little further before the rows must be picked again
_UNDERFLOW = 1e-30  # a score below this might be rounded to zero

_show_rows = row_loop(show_one)


class Mesh(NamedTuple):
    """The reference, and each row's clearance."""

    direction: Array  # u: the weights, then the bias
    clearance: Array
    rounding: float  # at least the error of a computed score, as a share of |w|·|x|
    picked: Array  # room for the rows in doubt
    places: Array  # and for where each comes in the order


@kernel
def measure_clearance(source: Source, rows: Array, mesh: Mesh) -> None:
    for i in rows:
        x = scaled(row(source.X, i), source.scale, source.scaling, source.scratch)
        y = +1 if source.labels[i] == 1 else -1
        score = dot(mesh.direction, x) + mesh.direction[-1]
        mesh.clearance[i] = y * score / math.sqrt(dot(x.values, x) + 1)


@kernel
def sift(source: Source, rows: Array, units: Units, plan: Plan, mesh: Mesh) -> tuple[int, int]:
    """Show the one unit those of `rows` that are in doubt.

    Returns how many were read, and -1 or else a row whose score was not finite.
    """
    learner = units.progress[0]
    shown, place, read = learner.shown, 0, 0
    while place < len(rows):
        limit = _SLACK * _safe_clearance(units, plan, mesh)
        picked, place = _pick(rows, place, limit, mesh)
        for k in range(len(picked)):
            look_ahead(source, picked, k)
            learner.shown = shown + mesh.places[k]  # the average counts skipped rows too
            _, finite, updated = _show_rows(source, picked[k : k + 1], units, 1, plan, 1)
            read += 1
            if not finite:
                return read, int64(picked[k])
            if updated and _safe_clearance(units, plan, mesh) > limit:
                place = mesh.places[k] + 1
                break
    learner.shown = shown + len(rows)
    return read, -1


@inlined
def _pick(rows: Array, place: int, limit: float, mesh: Mesh) -> tuple[Array, int]:
    """The next rows in doubt, as many as there is room for, and the place after the last look."""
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


@inlined
def _safe_clearance(units: Units, plan: Plan, mesh: Mesh) -> float:
    """A row with more clearance than this beats the margin, since |x| is at least 1."""
    w, b = units.W[0], units.b[0]
    along = dot(mesh.direction, Row(w, None)) + mesh.direction[-1] * b
    squares = b * b + _squares(w)
    rest = math.sqrt(abs(squares - along * along))
    safe = (rest + mesh.rounding * math.sqrt(squares) + plan.margin + _UNDERFLOW) / along
    return safe if safe > 0 else math.inf


def _squares(w: Array) -> float:
    """|w|² in float64, whatever the weights' width."""
    total = 0.0
    for j in range(len(w)):
        total += float64(w[j]) * float64(w[j])
    return total


inlined(_squares, fastmath={"reassoc", "contract"})
