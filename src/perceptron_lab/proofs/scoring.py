"""Exact answers about every row's score, at nearly the price of one float product.

Each float score is within a known bound of the true one, so exact arithmetic is needed only
for the rows that the bound leaves in doubt.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.proofs.deadline import Deadline
from perceptron_lab.proofs.points import Points

_UNIT = 2.0**-53  # the relative error of one float64 operation
_TINY = 2.0**-1000  # more than the absolute error of one that underflows
_FEW = 200  # with this few numbers, exact arithmetic is quicker than setting floats up


class Gap(NamedTuple):
    """The highest w·x among negative rows and the lowest among positive ones."""

    low: Any
    high: Any
    low_row: int
    high_row: int

    @property
    def separates(self) -> bool:
        return bool(self.low < self.high)


def gap(points: Points, positive: NDArray[np.bool_], w: Sequence[int], deadline: Deadline) -> Gap:
    """Exact, for whole weights and rows of both classes."""
    if len(points) * points.width <= _FEW:
        doubtful = [np.flatnonzero(~positive), np.flatnonzero(positive)]
    else:
        least, most = score_ranges(points, w)
        doubtful = [
            _may_be_highest(least, most, ~positive),
            _may_be_highest(-most, -least, positive),
        ]
    (low, low_row), (high, high_row) = (
        best((points.row(i).score(w), i) for i in deadline.watch(rows.tolist()))
        for best, rows in zip((max, min), doubtful, strict=True)
    )
    return Gap(low, high, low_row, high_row)


def score_ranges(points: Points, w: Sequence[int]) -> tuple[Any, Any]:
    """Floats below and above each row's true w·x, all divided by one positive number.

    The bound is the standard one for a sum of d products in any order (Higham, Accuracy and
    Stability of Numerical Algorithms, section 3.1), plus the rounding of x and w to floats. It is
    doubled, which more than covers the rounding in working it out.
    """
    excess = max(max(map(abs, w)).bit_length() - 53, 0)
    weights = np.array([value / (1 << excess) for value in w] if excess else w, np.float64)
    sizes, rounding = np.abs(weights), points.rounding
    with np.errstate(over="ignore", invalid="ignore"):
        scores = points.floats @ weights
        reach = points.peaks @ sizes
        if points.whole and not excess and reach < 2**52:
            return scores, scores  # whole numbers this small add up with no rounding at all
        relative = (points.width + 4) * _UNIT + float(rounding.eps)
        underflow = max(float(rounding.smallest_subnormal), _TINY) * sizes.sum()
        underflow += _TINY * (points.peaks.sum() + points.width)
        # One bound serves all rows, unless an outlier has made it useless for the rest.
        if not relative * reach < 1e-3 * np.abs(scores[:1000]).min(initial=np.inf):
            reach = abs(points.floats) @ sizes
        error = 2 * (relative * reach + underflow)
        known = np.isfinite(scores) & np.isfinite(error)
        return np.where(known, scores - error, -np.inf), np.where(known, scores + error, np.inf)


def _may_be_highest(least: Any, most: Any, among: NDArray[np.bool_]) -> NDArray[np.intp]:
    rows = np.flatnonzero(among & (most >= least[among].max()))
    return rows[:1] if (least[rows] == most[rows]).all() else rows


def longest_row(points: Points, deadline: Deadline) -> Fraction:
    """The greatest |x|², exactly."""
    X = points.floats
    with np.errstate(over="ignore"):
        squares = np.einsum("ij,ij->i", X, X) if points.dense else np.ravel(X.power(2).sum(axis=1))
    slack = 4 * ((points.width + 4) * _UNIT + float(points.rounding.eps))
    trusted = float(points.rounding.tiny) ** 0.5 < squares.max() < 1e300
    rows = np.flatnonzero(squares >= (squares.max() * (1 - slack) if trusted else 0))
    exact_rows = map(points.row, deadline.watch(rows.tolist()))
    return max(Fraction(sum(v * v for v in x.numerators), x.denominator**2) for x in exact_rows)


def simplest_between(low: Any, high: Any) -> Fraction:
    """The fraction with the smallest terms that lies strictly between two others."""
    if low < 0 < high:
        return Fraction(0)
    if high <= 0:
        return -simplest_between(-high, -low)
    # Follow the two continued fractions until they part.
    (a, b), (c, d) = low.as_integer_ratio(), high.as_integer_ratio()
    top, bottom, earlier_top, earlier_bottom = 1, 0, 0, 1
    while True:
        whole = a // b
        if (whole + 1) * d < c:
            return Fraction((whole + 1) * top + earlier_top, (whole + 1) * bottom + earlier_bottom)
        top, earlier_top = whole * top + earlier_top, top
        bottom, earlier_bottom = whole * bottom + earlier_bottom, bottom
        a, b, c, d = d, c - whole * d, b, a - whole * b
