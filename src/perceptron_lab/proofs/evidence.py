"""The two things that can settle the question. Gordan's theorem says exactly one exists.

A line is checked at nearly the price of one float product: each float score is within a known
bound of the true one, so exact arithmetic is needed only for the rows within that bound.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from perceptron_lab.proofs.algebra import dependence, matrix_of, solve_seconds
from perceptron_lab.proofs.deadline import Deadline
from perceptron_lab.proofs.points import Floats, Indices, Mask, Points
from perceptron_lab.rules.geometry import Boundary
from perceptron_lab.rules.numbers import smallest_integers

_UNIT_ROUNDOFF = 2.0**-53  # the relative error of one float64 operation
_TINY = 2.0**-1000  # more than the absolute error of one that underflows
_FEW = 200  # with this few numbers, exact arithmetic is quicker than setting floats up


class Gap(NamedTuple):
    """The highest w·x among negative rows and the lowest among positive ones."""

    low: int | Fraction
    high: int | Fraction
    low_row: int
    high_row: int

    @property
    def separates(self) -> bool:
        return self.low < self.high


def gap(points: Points, positive: Mask, w: Sequence[int], deadline: Deadline) -> Gap:
    """Exact, for whole weights and rows of both classes."""
    if len(points) * points.width <= _FEW:
        candidates = [np.flatnonzero(~positive), np.flatnonzero(positive)]
    else:
        least, most = score_ranges(points, w)
        candidates = [
            _may_be_highest(least, most, ~positive),
            _may_be_highest(-most, -least, positive),
        ]
    (low, low_row), (high, high_row) = (
        best((points.row(i).score(w), i) for i in deadline.watch(rows.tolist()))
        for best, rows in zip((max, min), candidates, strict=True)
    )
    return Gap(low, high, low_row, high_row)


def _relative_error(n_terms: int, rounding: "np.finfo[Any]") -> float:
    """Of a float64 dot product whose inputs were rounded once, as a share of its terms' sizes."""
    return (n_terms + 4) * _UNIT_ROUNDOFF + float(rounding.eps)


def score_ranges(points: Points, w: Sequence[int]) -> tuple[Floats, Floats]:
    """Floats below and above each row's true w·x, all divided by one positive number.

    The bound is the standard one for a sum of d products in any order (Higham, Accuracy and
    Stability of Numerical Algorithms, section 3.1), plus the rounding of x and w to floats. It is
    doubled, which more than covers the rounding in working it out.
    """
    excess = _excess_bits(w)
    weights = np.array([value / (1 << excess) for value in w] if excess else w, np.float64)
    sizes, rounding = np.abs(weights), points.rounding
    with np.errstate(over="ignore", invalid="ignore"):
        scores = points.floats @ weights
        magnitude = points.peaks @ sizes
        if points.whole and not excess and magnitude < 2**52:
            return scores, scores  # whole numbers this small add up with no rounding at all
        relative = _relative_error(points.width, rounding)
        underflow = max(float(rounding.smallest_subnormal), _TINY) * sizes.sum()
        underflow += _TINY * (points.peaks.sum() + points.width)
        # One bound serves all rows, unless an outlier has made it useless for the rest.
        if not relative * magnitude < 1e-3 * np.abs(scores[:1000]).min(initial=np.inf):
            magnitude = abs(points.floats) @ sizes
        error = 2 * (relative * magnitude + underflow)
        known = np.isfinite(scores) & np.isfinite(error)
        return np.where(known, scores - error, -np.inf), np.where(known, scores + error, np.inf)


def _excess_bits(w: Sequence[int]) -> int:
    return max(max(max(w), -min(w)).bit_length() - 53, 0)


def _may_be_highest(least: Floats, most: Floats, among: Mask) -> Indices:
    rows = np.flatnonzero(among & (most >= least[among].max()))
    return rows[:1] if (least[rows] == most[rows]).all() else rows


def longest_row(points: Points, deadline: Deadline) -> Fraction:
    """The greatest |x|², exactly."""
    X = points.floats
    with np.errstate(over="ignore"):
        squares = np.einsum("ij,ij->i", X, X) if points.dense else np.ravel(X.power(2).sum(axis=1))
    slack = 4 * _relative_error(points.width, points.rounding)
    trusted = float(points.rounding.tiny) ** 0.5 < squares.max() < 1e300
    rows = np.flatnonzero(squares >= (squares.max() * (1 - slack) if trusted else 0))
    exact_rows = map(points.row, deadline.watch(rows.tolist()))
    return max(Fraction(sum(v * v for v in x.numerators), x.denominator**2) for x in exact_rows)


def simplest_between(low: int | Fraction, high: int | Fraction) -> Fraction:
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


class Line(NamedTuple):
    """Whole weights that put every row strictly on its side."""

    w: list[int]
    b: int


class Conflict:
    """Rows with positive whole multipliers, under which both classes have the same sum and mean.

    Multipliers that are proved to exist may be given as a function, to be called on first use.
    """

    def __init__(self, rows: list[int], multipliers: list[int] | Callable[[], list[int]]) -> None:
        self.rows, self._multipliers = rows, multipliers

    @property
    def multipliers(self) -> list[int]:
        if callable(self._multipliers):
            self._multipliers = self._multipliers()
        return self._multipliers

    def __iter__(self) -> Iterator[list[int]]:
        return iter((self.rows, self.multipliers))

    def renumbered(self, rows: Indices) -> "Conflict":
        """A conflict found in `points.take(rows)`, as one in `points`."""
        return Conflict(rows[self.rows].tolist(), self._multipliers)


def line_with(points: Points, positive: Mask, w: list[int], deadline: Deadline) -> Line | None:
    """These weights and a bias, if they separate. Only a close call needs any exact row."""
    least, most = score_ranges(points, w)
    low, high = np.where(positive, -np.inf, most).max(), np.where(positive, least, np.inf).min()
    if low < high:
        scale = 1 << _excess_bits(w)
        return _line_between(w, Fraction(low) * scale, Fraction(high) * scale)
    if least[~positive].max() >= most[positive].min():
        return None
    found = gap(points, positive, w, deadline)
    return line_through(w, found) if found.separates else None


def line_through(w: list[int], gap: Gap) -> Line:
    """Complete weights that separate with the simplest bias that fits their gap."""
    return _line_between(w, gap.low, gap.high)


def _line_between(w: list[int], low: int | Fraction, high: int | Fraction) -> Line:
    top, bottom = simplest_between(low, high).as_integer_ratio()
    divisor = math.gcd(top, *w) or 1
    return Line([value // divisor * bottom for value in w], -top // divisor)


def signed_row(points: Points, positive: Mask, i: int) -> dict[int, int]:
    """y·(x, 1) times the row's denominator, by column. The bias is column `points.width`."""
    columns, numerators, denominator = points.row(i)
    sign = 1 if positive[i] else -1
    signed = {j: sign * value for j, value in zip(columns, numerators, strict=True)}
    signed[points.width] = sign * denominator
    return signed


def conflict_among(
    points: Points, positive: Mask, rows: list[int], deadline: Deadline
) -> Conflict | None:
    """The conflict among these rows, if their exact multipliers are all of one sign."""
    signed, _ = matrix_of([signed_row(points, positive, i) for i in deadline.watch(rows)])
    coefficients = dependence(signed.T, deadline)
    if coefficients is None or min(coefficients) < 0 < max(coefficients):
        return None
    return conflict_from(points, zip(rows, map(abs, coefficients), strict=True))


def enclosed_conflict(
    points: Points, positive: Mask, rows: list[int], deadline: Deadline
) -> Conflict | None:
    """The conflict among these rows, if error bounds prove that it has positive multipliers.

    Their digits cost far more than that proof, so they wait until they are asked for. Nothing can
    time them then, so a solve that would outlast the time limit is not put off.
    """
    rows = sorted(rows)
    part, sides = points.take(np.array(rows, np.intp)), positive[rows]
    columns = part.used_columns()
    if len(rows) != len(columns) + 2:  # an equation for each column, the bias and the sum
        return None
    first = part.row(0)
    bits = max([first.denominator, *map(abs, first.numerators)]).bit_length()
    if solve_seconds(len(rows), len(rows), bits) > deadline.remaining:
        return None
    X = part.floats[:, columns] if part.dense else part.floats[:, columns].toarray()
    signs = np.where(sides, 1.0, -1.0)
    equations = np.vstack([X.T * signs, signs, np.ones(len(rows))])
    if not _has_positive_solution(equations, points.rounding):
        return None
    return Conflict(rows, partial(_multipliers, points.copy_of(rows), sides))


def _has_positive_solution(A: Floats, rounding: "np.finfo[Any]") -> bool:
    """True only if Ax = (0, ..., 0, 1) has one solution, all positive, for any A that rounds so.

    For any R and guess g, the error e = x − g obeys e = R(b − Ag) + (I − RA)e. So if g > 0 and
    |R||b − Ag| + |I − RA|g < g, then A is invertible and |e| < g (Rump, Verification methods, Acta
    Numerica 19, section 10). Rounding is bounded, and the bound doubled, as in `score_ranges`.
    """
    size = len(A)
    with np.errstate(all="ignore"):
        try:
            R = np.linalg.inv(A)
        except np.linalg.LinAlgError:
            return False
        guess, identity = R[:, -1].copy(), np.identity(size)
        relative = _relative_error(size, rounding)
        underflow = max(float(rounding.smallest_subnormal), _TINY) * (1 + guess.sum())
        # Counted twice: once for the product Ag, and once for RA.
        rounded = 2 * (relative * (np.abs(A) @ guess) + underflow)
        residual = np.abs(identity[-1] - A @ guess)
        error = np.abs(R) @ (residual + rounded) + np.abs(identity - R @ A) @ guess + underflow
        return bool((guess > 0).all() and (2 * error < guess).all())


def _multipliers(points: Points, positive: Mask) -> list[int]:
    found = conflict_among(points, positive, list(range(len(points))), Deadline(None))
    assert found is not None
    return found.multipliers


def conflict_from(points: Points, coefficients: Iterable[tuple[int, int | Fraction]]) -> Conflict:
    """From the coefficients of signed rows that add up to zero."""
    used = sorted(
        (i, coefficient * points.row(i).denominator)
        for i, coefficient in coefficients
        if coefficient
    )
    return Conflict(
        [i for i, _ in used], smallest_integers([coefficient for _, coefficient in used])
    )


class Question(NamedTuple):
    """Can a line put the rows of class `positive_class` apart from the others here?"""

    points: Points  # their `source_rows` are positions in the user's X
    positive: Mask  # a flag for each of those rows
    positive_class: Any
    negative_class: Any  # None for all the rest
    labels: Sequence[Any]  # of every row of X
    names: Sequence[str]
    lines: Sequence[int] | None = None  # where each row of X is in the user's file
    line_word: str = "row"
    scope: str = ""  # what the rows and features are, if not the user's own numbers
    fit_intercept: bool = True  # if not, the line must go through the origin

    @property
    def trivial(self) -> bool:
        """Whether a bias alone gets every row right."""
        return self.fit_intercept and np.count_nonzero(self.positive) in (0, len(self.positive))


@dataclass(frozen=True, eq=False, repr=False)
class Verdict:
    """A question with its evidence: what reports and certificates are written from."""

    question: Question
    evidence: Line | Conflict | None
    obstacle: str = ""  # why it is undecided

    @property
    def separable(self) -> bool | None:
        """True or False, each with checked evidence; or None if undecided."""
        return None if self.evidence is None else isinstance(self.evidence, Line)

    @property
    def w(self) -> tuple[int, ...] | None:
        """Whole weights that put every row strictly on its side."""
        return tuple(self.evidence.w) if isinstance(self.evidence, Line) else None

    @property
    def b(self) -> int | None:
        return self.evidence.b if isinstance(self.evidence, Line) else None

    @property
    def boundary(self) -> Boundary | None:
        return Boundary(self.w, self.b) if self.separable else None

    @property
    def rows(self) -> tuple[int, ...] | None:
        """At most d + 2 rows of X, from 0, that already conflict."""
        if not isinstance(self.evidence, Conflict):
            return None
        return self._in_x(self.evidence.rows)

    @property
    def multipliers(self) -> tuple[Fraction, ...] | None:
        """One for each of `rows`. They sum to 1 in each class, and give both the same mean.

        With no bias they sum to 1 in all, and make the mean of y·x the origin.
        """
        if not isinstance(self.evidence, Conflict):
            return None
        total, wanted = sum(self.evidence.multipliers), 2 if self.question.fit_intercept else 1
        return tuple(Fraction(wanted * share, total) for share in self.evidence.multipliers)

    def _in_x(self, rows: Sequence[int]) -> tuple[int, ...]:
        return tuple(int(self.question.points.source_rows[i]) for i in rows)
