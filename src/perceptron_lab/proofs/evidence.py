"""The two things that can settle the question. Gordan's theorem says exactly one exists."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any, NamedTuple

from perceptron_lab.proofs.algebra import dependence, matrix_of
from perceptron_lab.proofs.deadline import Deadline
from perceptron_lab.proofs.points import Points
from perceptron_lab.proofs.scoring import Gap, simplest_between
from perceptron_lab.rules.numbers import smallest_integers


class Line(NamedTuple):
    """Whole weights that put every row strictly on its side."""

    w: list[int]
    b: int


class Conflict(NamedTuple):
    """Rows with positive whole multipliers, under which both classes have the same sum and mean."""

    rows: list[int]
    multipliers: list[int]


def line_through(w: list[int], gap: Gap) -> Line:
    """Complete weights that separate with the simplest bias that fits their gap."""
    *whole, b = smallest_integers([*w, -simplest_between(gap.low, gap.high)])
    return Line(whole, b)


def signed_row(points: Points, positive: Any, i: int) -> dict[int, int]:
    """y·(x, 1) times the row's denominator, by column. The bias is column `points.width`."""
    columns, numerators, denominator = points.row(i)
    sign = 1 if positive[i] else -1
    signed = {j: sign * value for j, value in zip(columns, numerators, strict=True)}
    signed[points.width] = sign * denominator
    return signed


def conflict_among(
    points: Points, positive: Any, rows: list[int], deadline: Deadline
) -> Conflict | None:
    """The conflict among these rows, if their exact multipliers are all of one sign."""
    signed, _ = matrix_of([signed_row(points, positive, i) for i in deadline.watch(rows)])
    amounts = dependence(signed.T, deadline)
    if amounts is None or min(amounts) < 0 < max(amounts):
        return None
    return conflict_from(points, zip(rows, map(abs, amounts), strict=True))


def conflict_from(points: Points, amounts: Iterable[tuple[int, int | Fraction]]) -> Conflict:
    """From the amounts of signed rows that add up to zero."""
    used = sorted((i, amount * points.row(i).denominator) for i, amount in amounts if amount)
    return Conflict([i for i, _ in used], smallest_integers([amount for _, amount in used]))
