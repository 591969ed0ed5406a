"""The widest margin, and the convergence theorem's bound: floats at once, fractions on request."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import Generic, TypeVar

import numpy as np

from perceptron_lab.proofs.deadline import TIME_LIMIT, Deadline, OutOfReach
from perceptron_lab.proofs.evidence import Line
from perceptron_lab.proofs.exact_margin import (
    ExactBound,
    SupportedLine,
    exact_bound,
    exact_widest,
    root,
)
from perceptron_lab.proofs.float_margin import Bounds, estimate, radius, rounded
from perceptron_lab.proofs.points import Floats, Mask, Points
from perceptron_lab.rules.numbers import nearest_float, smallest_integers

Exact = TypeVar("Exact")
_FEW_VALUES = 1000  # in the support rows, so that fractions take a few milliseconds
_EXACT_WIDTH = 3  # lessons keep every digit: a margin of ½ is 0.5


class _Lazy(Generic[Exact]):
    """An exact answer, worked out once."""

    def __init__(self, solve: Callable[[Deadline], Exact], values: int) -> None:
        self._solve, self._values = solve, values
        self._answer: Exact | None = None

    def get(self, deadline: Deadline | None = None) -> Exact:
        if self._answer is None:
            self._answer = self._solve(deadline or Deadline(None))
        return self._answer

    def within(self, seconds: float | None) -> Exact | None:
        with suppress(OutOfReach):
            self.get(Deadline(seconds))
        return self._answer

    def if_quick(self) -> Exact | None:
        return self.within(1) if self._values <= _FEW_VALUES else self._answer


@dataclass(frozen=True, eq=False)
class Widest:
    """The line furthest from every row. The nearest rows score +1 and -1.

    The fields are floats. `w`, `b`, `support` and `margin_squared` are exact, and the first one
    to be read takes as long as it needs; `exact` does that work within a time limit.
    """

    margin: float  # the distance from the line to the nearest row, to at least nine digits
    margin_bounds: Bounds  # proven
    coef: Floats
    intercept: float
    _rows: tuple[int, ...] = field(repr=False)
    _exact: _Lazy[SupportedLine] = field(repr=False)

    def exact(self, time_limit: float | None = TIME_LIMIT) -> SupportedLine | None:
        """An object with `w`, `b`, `support` and `margin_squared`, or None if time runs out."""
        return self._exact.within(time_limit)

    def to_show(self) -> tuple[SupportedLine, bool]:
        """The exact line if that is quick, or else that of the floats; and whether it is exact."""
        if found := self._exact.if_quick():
            return found, True
        *w, b, level = smallest_integers(list(map(Fraction, [*self.coef, self.intercept, 1])))
        return SupportedLine(Line(w, b), level, self._rows), False

    @property
    def w(self) -> tuple[Fraction, ...]:
        return self._exact.get().w

    @property
    def b(self) -> Fraction:
        return self._exact.get().b

    @property
    def support(self) -> tuple[int, ...]:
        """Rows of X on the margin that alone fix the line."""
        return self._exact.get().support

    @property
    def margin_squared(self) -> Fraction:
        return self._exact.get().margin_squared


@dataclass(frozen=True, eq=False)
class MistakeBound:
    """Novikoff's theorem, for a start at zero and inputs extended by the bias's 1, if there is one.

    The bounds are proven. The rest is exact, and worked out when first read, as in `Widest`.
    """

    radius_bounds: Bounds  # R, the length of the longest input
    margin_bounds: Bounds  # γ, the widest margin through the origin among them
    updates_bounds: tuple[int, int]
    _exact: _Lazy[ExactBound] = field(repr=False)

    def exact(self, time_limit: float | None = TIME_LIMIT) -> ExactBound | None:
        """An object with `radius_squared`, `margin_squared` and `updates`, or None if too slow."""
        return self._exact.within(time_limit)

    def exact_if_quick(self) -> ExactBound | None:
        return self._exact.if_quick()

    @property
    def radius_squared(self) -> Fraction:
        return self._exact.get().radius_squared

    @property
    def margin_squared(self) -> Fraction:
        return self._exact.get().margin_squared

    @property
    def updates(self) -> int:
        """(R/γ)², rounded down: no order and no rate can take more updates."""
        least, most = self.updates_bounds
        return least if least == most else self._exact.get().updates


def widest_line(
    points: Points, positive: Mask, deadline: Deadline, fit_intercept: bool = True
) -> Widest:
    """Without `fit_intercept` the line goes through the origin, and one class will do."""
    rows, found = estimate(rounded(points, deadline), positive, fit_intercept, deadline)
    solve = partial(exact_widest, points, positive, fit_intercept, rows)
    lazy = _Lazy(solve, len(rows) * points.width)
    if found and points.width > _EXACT_WIDTH:
        support = tuple(sorted(points.source_rows[rows].tolist()))
        return Widest(found.margin.middle, found.margin, found.w, found.b, support, lazy)
    exact = lazy.get(deadline)
    coef, intercept = np.array(list(map(nearest_float, exact.w))), nearest_float(exact.b)
    bounds = _root_bounds(exact.margin_squared)
    return Widest(exact.margin, bounds, coef, intercept, exact.support, lazy)


def mistake_bound(
    points: Points, positive: Mask, deadline: Deadline, fit_intercept: bool = True
) -> MistakeBound:
    """Without `fit_intercept` the inputs are not extended."""
    data = rounded(points, deadline, extended=fit_intercept)
    rows, found = estimate(data, positive, False, deadline)
    solve = partial(exact_bound, points, positive, fit_intercept, rows)
    lazy = _Lazy(solve, len(rows) * points.width)
    if found:
        R, margin = radius(data), found.margin
        least = Fraction(R.lower) ** 2 // Fraction(margin.upper) ** 2
        most = Fraction(R.upper) ** 2 // Fraction(margin.lower) ** 2
        return MistakeBound(R, margin, (least, most), lazy)
    exact = lazy.get(deadline)
    R, margin = map(_root_bounds, exact)
    return MistakeBound(R, margin, (exact.updates, exact.updates), lazy)


def _root_bounds(square: Fraction) -> Bounds:
    """Two floats each way cover both roundings: to 17 digits, and to a float."""
    lower = upper = float(root(square))
    for _ in range(2):
        lower, upper = math.nextafter(lower, 0), math.nextafter(upper, math.inf)
    return Bounds(lower, upper)
