"""The exact method: the simplex algorithm in whole numbers. It always ends with an answer.

It looks for λ ≥ 0, summing to 1, under which the signed rows add up to zero. While there are none,
its dual solution is a candidate line, and a row which that line gets wrong comes in next.
"""

from collections.abc import Sequence

from perceptron_lab.proofs.deadline import Deadline, OutOfReach
from perceptron_lab.proofs.evidence import (
    Conflict,
    Line,
    conflict_from,
    gap,
    line_through,
    signed_row,
)
from perceptron_lab.proofs.points import Mask, Points

MAX_COLUMNS = 3000  # the inverse of the basis is held whole


def solve_exactly(
    points: Points, positive: Mask, deadline: Deadline, likely: Sequence[int] = ()
) -> Line | Conflict:
    """`likely` rows are tried before the others."""
    if points.width > MAX_COLUMNS:
        raise OutOfReach(
            f"floats could not settle it, and the exact method stops at {MAX_COLUMNS:,} columns"
        )
    size = points.width + 2  # an equation for each input, for the bias, and for Σλ = 1
    # The inverse of the basis and the dual solution, each times the basis's determinant.
    inverse = [[int(i == j) for j in range(size)] for i in range(size)]
    dual, determinant = [1] * size, 1
    basis: list[int | None] = [None] * size
    while dual[-1]:
        deadline.check()
        w, b = [-value for value in dual[:-2]], -dual[-2]
        entering = _worst(points, positive, w, b, likely)
        if entering is None:
            found = gap(points, positive, w, deadline)
            if found.separates:
                return line_through(w, found)
            entering = found.low_row if found.low + b >= -(found.high + b) else found.high_row
        column = [*signed_row(points, positive, entering).items(), (size - 1, 1)]
        effects = [sum([row[j] * value for j, value in column]) for row in (*inverse, dual)]
        leaving = _leaving(inverse, effects)
        pivot, pivot_row = effects[leaving], inverse[leaving]
        # Each division is exact (Bareiss, 1968), which keeps the numbers as small as they can be.
        *inverse, dual = (
            row
            if row is pivot_row
            else [
                (a * pivot - effect * p) // determinant for a, p in zip(row, pivot_row, strict=True)
            ]
            for row, effect in zip(deadline.watch([*inverse, dual], every=8), effects, strict=True)
        )
        determinant, basis[leaving] = pivot, entering
    coefficients = zip(basis, (row[-1] for row in inverse), strict=True)
    return conflict_from(
        points, [(i, coefficient) for i, coefficient in coefficients if i is not None]
    )


def _worst(points: Points, positive: Mask, w: list[int], b: int, rows: Sequence[int]) -> int | None:
    """The one of these rows that is furthest on the wrong side, if any is."""
    worst, least, denominator = None, 0, 1
    for i in rows:  # in whole numbers, since Fractions would take most of a small proof's time
        x = points.row(i)
        margin = (x.whole_score(w) + b * x.denominator) * (1 if positive[i] else -1)
        if margin * denominator < least * x.denominator or (worst is None and margin == 0):
            worst, least, denominator = i, margin, x.denominator
    return worst


def _leaving(inverse: list[list[int]], effects: list[int]) -> int:
    """The lexicographic ratio test, which cannot cycle however degenerate the data."""
    best, *others = (i for i in range(len(inverse)) if effects[i] > 0)
    for i in others:
        for mine, theirs in zip(reversed(inverse[i]), reversed(inverse[best]), strict=True):
            if difference := mine * effects[best] - theirs * effects[i]:
                best = i if difference < 0 else best
                break
    return best
