"""A line through the origin: weights with y·(w·x) > 0 on every row, and no bias.

Such weights are the normal of a line between the signed rows y·x and the origin, so the search for
a line with a bias decides this too. If there is none, the origin is in the signed rows' hull.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial

import numpy as np

from perceptron_lab.proofs.deadline import Deadline
from perceptron_lab.proofs.deciding import decide
from perceptron_lab.proofs.evidence import Conflict, Line
from perceptron_lab.proofs.points import Mask, Points
from perceptron_lab.rules.numbers import smallest_integers


def decide_through_origin(points: Points, positive: Mask, deadline: Deadline) -> Line | Conflict:
    """A line whose bias is 0, or at most d + 1 rows with Σ multiplier·y·x = 0."""
    n = len(points)
    if not n:
        return Line([0] * points.width, 0)
    found = decide(with_origin(points, ~positive), np.arange(n + 1) < n, deadline)
    if isinstance(found, Line):
        return Line(smallest_integers(found.w), 0)
    # The origin is the only negative row, so it is in every conflict, and comes last.
    return Conflict(found.rows[:-1], partial(_without_origin, found))


def _without_origin(conflict: Conflict) -> list[int]:
    return smallest_integers(conflict.multipliers[:-1])


def with_origin(points: Points, negated: Mask) -> Points:
    """The rows, some of them negated, and then a row of zeros."""
    n, X = len(points), points.floats
    signs = np.where(negated, -1.0, 1.0)
    if points.dense:
        floats = np.zeros((n + 1, points.width))
        np.multiply(X, signs[:, None], out=floats[:n])
    else:
        values = X.data * np.repeat(signs, np.diff(X.indptr))
        starts = np.append(X.indptr, X.indptr[-1])
        floats = type(X)((values, X.indices, starts), shape=(n + 1, points.width))

    def written(i: int) -> Iterator[tuple[int, int | Fraction]]:
        return exact_entries(points, i, int(signs[i])) if i < n else iter(())

    return Points(floats, written, points.whole, points.rounding.dtype)


def exact_entries(points: Points, i: int, sign: int = 1) -> Iterator[tuple[int, int | Fraction]]:
    """Each column where a row is not 0, with its value times `sign`."""
    columns, numerators, denominator = points.row(i)
    for j, value in zip(columns, numerators, strict=True):
        yield j, sign * value if denominator == 1 else Fraction(sign * value, denominator)
