"""The widest margin and the convergence theorem's bound, in fractions.

Each is the shortest vector in a convex hull, found by Wolfe's algorithm (1976) in whole numbers.
Floating point suggests the rows to `start` from, so one exact solve usually confirms the optimum.
"""

import math
from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from perceptron_lab.proofs.algebra import dependence, matrix_of, product
from perceptron_lab.proofs.deadline import Deadline
from perceptron_lab.proofs.evidence import Line, gap, longest_row, signed_row
from perceptron_lab.proofs.points import Indices, Mask, Points
from perceptron_lab.rules.numbers import smallest_integers


@dataclass(frozen=True)
class SupportedLine:
    """A line in whole numbers, under which the nearest rows score ±`level`."""

    line: Line
    level: int
    support: tuple[int, ...]  # rows of X on the margin that alone fix the line

    @cached_property
    def w(self) -> tuple[Fraction, ...]:
        return tuple(Fraction(weight, self.level) for weight in self.line.w)

    @property
    def b(self) -> Fraction:
        return Fraction(self.line.b, self.level)

    @cached_property
    def margin_squared(self) -> Fraction:
        return Fraction(self.level**2, _squared_length(self.line.w))

    @property
    def margin(self) -> float:
        return float(root(self.margin_squared))


class ExactBound(NamedTuple):
    radius_squared: Fraction
    margin_squared: Fraction

    @property
    def updates(self) -> int:
        return self.radius_squared // self.margin_squared


def root(square: Fraction) -> Decimal:
    """To 17 digits, even far outside the range of a float."""
    context = Context(prec=17)
    return context.sqrt(context.divide(square.numerator, square.denominator))


def exact_widest(
    points: Points, positive: Mask, fit_intercept: bool, start: list[int], deadline: Deadline
) -> SupportedLine:
    support, z, _ = _shortest(points, positive, start, deadline, None if fit_intercept else 0)
    if fit_intercept:
        low, high = (
            points.row(next(i for i in support if positive[i] == side)).score(z) for side in (0, 1)
        )
    else:
        high = points.row(support[0]).score(z) * (1 if positive[support[0]] else -1)
        low = -high
    times = 2 * math.lcm(low.denominator, high.denominator)
    halves = [times // 2 * end for end in (-high - low, high - low)]
    *w, b, level = smallest_integers([*(times * value for value in z[:-1]), *halves])
    return SupportedLine(Line(w, b), level, tuple(sorted(points.source_rows[support].tolist())))


def exact_bound(
    points: Points, positive: Mask, fit_intercept: bool, start: list[int], deadline: Deadline
) -> ExactBound:
    _, z, denominator = _shortest(points, positive, start, deadline, int(fit_intercept))
    return ExactBound(
        longest_row(points, deadline) + fit_intercept, Fraction(_squared_length(z), denominator**2)
    )


def _squared_length(vector: list[int]) -> int:
    row = np.array([vector], object)
    return int(product(row, row.T)[0, 0])


def _shortest(
    points: Points, positive: Mask, start: list[int], deadline: Deadline, bias_input: int | None
) -> tuple[list[int], list[int], int]:
    """The rows with λ > 0, and the shortest Σ λ·y·(x, bias_input), times a denominator.

    The λ sum to 1. With a free bias (None) they sum to 1 in each class, so the last coordinate
    is 0 and the result joins the nearest points of the two classes' hulls.
    """
    groups = positive.astype(int) if bias_input is None else np.zeros(len(points), int)
    solve = partial(_affine_minimiser, points, positive, groups, bias_input != 0, deadline)
    rows = start
    best = solve(rows) if set(groups[rows]) == set(groups) else None
    if best is None:
        best = solve(rows := np.unique(groups, return_index=True)[1].tolist())
    sizes = np.bincount(groups[rows]).tolist()
    # Only the λ's proportions matter here, so they too are whole.
    coefficients = [math.prod(sizes) // sizes[groups[i]] for i in rows]
    while True:
        deadline.check()
        assert best is not None  # Wolfe's rows stay affinely independent
        if min(best.coefficients) > 0:
            entering = _violator(points, positive, groups, rows, best.z, deadline)
            if entering is None:
                return rows, best.z, best.denominator
            rows, coefficients = [*rows, entering], [*best.coefficients, 0]
        else:  # go towards the best coefficients until one of them is used up
            pairs = list(zip(coefficients, best.coefficients, strict=True))
            first, fall = min(((a, -b) for a, b in pairs if b <= 0), key=_step_length)
            moved = [fall * old + first * new for old, new in pairs]
            rows = [i for i, coefficient in zip(rows, moved, strict=True) if coefficient]
            coefficients = list(filter(None, moved))
        best = solve(rows)


def _step_length(coefficient_and_fall: tuple[int, int]) -> Fraction:
    return Fraction(coefficient_and_fall[0], sum(coefficient_and_fall))


class _Combination(NamedTuple):
    """The λ and Σ λ·y·(x, 1), both times the denominator."""

    coefficients: list[int]
    z: list[int]
    denominator: int


def _affine_minimiser(
    points: Points,
    positive: Mask,
    groups: Indices,
    extended: bool,
    deadline: Deadline,
    rows: list[int],
) -> _Combination | None:
    """The λ, of any sign, that make these rows' combination shortest."""
    signed, columns = matrix_of([signed_row(points, positive, i) for i in deadline.watch(rows)])
    scales, k = np.abs(signed[:, -1]), groups.max() + 1
    signed[:, -1] *= extended
    sums = scales[:, None] * (groups[rows][:, None] == np.arange(k)).astype(object)
    # The unknowns are λ/scale, a Lagrange multiplier for each group, and the denominator.
    system = np.zeros((len(rows) + k, len(rows) + k + 1), object)
    system[:-k, :-1] = np.hstack([product(signed, signed.T), sums])
    system[-k:, : len(rows)], system[-k:, -1] = sums.T, -1
    solution = dependence(system, deadline)
    if solution is None or not solution[-1]:
        return None
    shares = np.array([solution[: len(rows)]], object) * (1 if solution[-1] > 0 else -1)
    z = np.zeros(points.width + 1, object)
    z[columns] = product(shares, signed)[0]
    return _Combination((shares[0] * scales).tolist(), z.tolist(), abs(solution[-1]))


def _violator(
    points: Points,
    positive: Mask,
    groups: Indices,
    rows: list[int],
    z: list[int],
    deadline: Deadline,
) -> int | None:
    """A row that scores lower along z than the active rows of its group, if there is one."""
    *w, b = z

    def margin(i: int) -> int | Fraction:
        return (points.row(i).score(w) + b) * (1 if positive[i] else -1)

    levels = {group: margin(i) for group, i in dict(zip(groups[rows], rows, strict=True)).items()}
    # The active rows of a class all score alike, so one of each will do.
    spare = set(rows) - set(dict(zip(positive[rows], rows, strict=True)).values())
    others = np.delete(np.arange(len(points)), list(spare))
    sides = positive[others]
    if sides.all() or not sides.any():  # `gap` needs two classes, so the rows serve as both
        others, sides = np.tile(others, 2), np.append(sides, ~sides)
    found = gap(points.take(others), sides, w, deadline)
    worst = others[[found.low_row, found.high_row]].tolist()
    violation, row = max((levels[groups[i]] - margin(i), i) for i in worst)
    return row if violation > 0 else None
