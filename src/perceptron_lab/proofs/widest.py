"""The widest margin, and the convergence theorem's bound. Both are exact.

Each is the shortest vector in a convex hull, found by Wolfe's algorithm (1976) in whole numbers.
Floating point suggests the rows to start from, so one exact solve usually confirms the optimum.
"""

import math
from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from perceptron_lab.proofs.algebra import matrix_of, solve
from perceptron_lab.proofs.deadline import Deadline
from perceptron_lab.proofs.evidence import signed_row
from perceptron_lab.proofs.nearest import nearest_point
from perceptron_lab.proofs.points import Points
from perceptron_lab.proofs.scoring import gap, longest_row
from perceptron_lab.rules.numbers import common_denominator, smallest_integers


@dataclass(frozen=True)
class Widest:
    """The line furthest from every row. The nearest rows score exactly +1 and -1."""

    w: tuple[Fraction, ...]
    b: Fraction
    support: tuple[int, ...]  # rows on the margin that alone fix the line

    @property
    def margin_squared(self) -> Fraction:
        return 1 / sum((weight**2 for weight in self.w), Fraction(0))

    @property
    def margin(self) -> float:
        """The distance from the line to the nearest row."""
        return float(root(self.margin_squared))


@dataclass(frozen=True)
class MistakeBound:
    """Novikoff's theorem, for inputs extended by the bias's 1 and a start at zero."""

    radius_squared: Fraction  # R², of the longest extended input
    margin_squared: Fraction  # γ², of the widest margin through the origin among them

    @property
    def updates(self) -> int:
        """(R/γ)², rounded down: no order and no rate can take more updates."""
        return math.floor(self.radius_squared / self.margin_squared)


def root(square: Fraction) -> Decimal:
    """To 17 digits, even far outside the range of a float."""
    context = Context(prec=17)
    return context.sqrt(context.divide(square.numerator, square.denominator))


def widest_line(points: Points, positive: Any, deadline: Deadline) -> Widest:
    support, z = _shortest(points, positive, deadline, extended=False)
    ends = {bool(positive[i]): points.row(i).score(z) for i in support}
    half = Fraction(ends[True] - ends[False]) / 2
    w = tuple(value / half for value in z[:-1])
    return Widest(w, -(ends[True] + ends[False]) / (2 * half), tuple(sorted(support)))


def mistake_bound(points: Points, positive: Any, deadline: Deadline) -> MistakeBound:
    _, z = _shortest(points, positive, deadline, extended=True)
    squared = sum((value**2 for value in z), Fraction(0))
    return MistakeBound(longest_row(points, deadline) + 1, squared)


def _shortest(
    points: Points, positive: Any, deadline: Deadline, extended: bool
) -> tuple[list[int], list[Fraction]]:
    """The shortest Σ λ·y·(x, 1), and the rows with λ > 0.

    If `extended` the λ sum to 1. Otherwise they sum to 1 in each class, so the last coordinate
    is 0 and the result joins the nearest points of the two classes' hulls.
    """
    groups = np.zeros(len(points), int) if extended else positive.astype(int)
    firsts = np.unique(groups, return_index=True)[1].tolist()
    rows = _guess(points, positive, deadline, extended)
    best = (
        _best_amounts(points, positive, groups, rows) if set(groups[rows]) == set(groups) else None
    )
    if best is None:
        rows, best = firsts, [Fraction(1)] * len(firsts)
    amounts = [Fraction(1, list(groups[rows]).count(groups[i])) for i in rows]
    while True:
        deadline.check()
        assert best is not None  # Wolfe's rows stay affinely independent
        if min(best) > 0:
            amounts, z = best, _combination(points, positive, rows, best)
            entering = _violator(points, positive, groups, rows, z, deadline)
            if entering is None:
                return rows, z
            rows, amounts = [*rows, entering], [*amounts, Fraction(0)]
        else:  # go towards the best amounts until one of them is used up
            pairs = list(zip(amounts, best, strict=True))
            share = min(old / (old - new) for old, new in pairs if new <= 0)
            moved = [old + share * (new - old) for old, new in pairs]
            rows = [i for i, amount in zip(rows, moved, strict=True) if amount]
            amounts = list(filter(None, moved))
        best = _best_amounts(points, positive, groups, rows)


def _guess(points: Points, positive: Any, deadline: Deadline, extended: bool) -> list[int]:
    X = points.floats
    with np.errstate(all="ignore"):
        if not extended and points.dense:
            X = X - X.mean(axis=0)
        size = math.sqrt(
            ((X * X).sum() if points.dense else X.data @ X.data) / len(points) + extended
        )
    if not 1e-150 < size < 1e150:
        return []
    # A huge constant input makes the bias all but free.
    bias_input = 1 / size if extended else 1e3
    return nearest_point(X / size, positive, deadline, bias_input, enough=1 - 1e-9).rows


def _best_amounts(
    points: Points, positive: Any, groups: Any, rows: list[int]
) -> list[Fraction] | None:
    """The λ, of any sign, that make these rows' combination shortest."""
    signed = matrix_of([signed_row(points, positive, i) for i in rows])
    scales = [points.row(i).denominator for i in rows]
    sums = [
        [scale * int(groups[i] == group) for i, scale in zip(rows, scales, strict=True)]
        for group in range(groups.max() + 1)
    ]
    gram = (signed * signed.transpose()).tolist()
    system = [[*row, *border] for row, *border in zip(gram, *sums, strict=True)]
    system += [row + [0] * len(sums) for row in sums]
    solution = solve(system, [0] * len(rows) + [1] * len(sums))
    return solution and [value * scale for value, scale in zip(solution, scales, strict=False)]


def _combination(
    points: Points, positive: Any, rows: list[int], amounts: list[Fraction]
) -> list[Fraction]:
    shares = [amount / points.row(i).denominator for i, amount in zip(rows, amounts, strict=True)]
    under, total = common_denominator(shares), [0] * (points.width + 1)
    for i, share in zip(rows, shares, strict=True):
        whole = share.numerator * (under // share.denominator)
        for j, value in signed_row(points, positive, i).items():
            total[j] += whole * value
    return [Fraction(value, under) for value in total]


def _violator(
    points: Points,
    positive: Any,
    groups: Any,
    rows: list[int],
    z: list[Fraction],
    deadline: Deadline,
) -> int | None:
    """A row that scores lower along z than the active rows of its group, if there is one."""
    *w, b = smallest_integers(z)

    def margin(i: int) -> Any:
        return (points.row(i).score(w) + b) * (1 if positive[i] else -1)

    levels = {group: margin(i) for group, i in dict(zip(groups[rows], rows, strict=True)).items()}
    found = gap(points, positive, w, deadline)
    shortfall, row = max(
        (levels[groups[i]] - margin(i), i) for i in (found.low_row, found.high_row)
    )
    return row if shortfall > 0 else None
