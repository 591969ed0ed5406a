"""Decide one two-class problem: cheap proposals first, the exact method when they fail."""

from typing import Any

import numpy as np

from perceptron_lab.proofs.conditioning import Conditioned, conditioned
from perceptron_lab.proofs.deadline import Deadline
from perceptron_lab.proofs.evidence import Conflict, Line, conflict_among
from perceptron_lab.proofs.nearest import nearest_point
from perceptron_lab.proofs.points import Points
from perceptron_lab.proofs.rebasing import decide_rebased
from perceptron_lab.proofs.rounding import exact_line
from perceptron_lab.proofs.simplex import solve_exactly
from perceptron_lab.proofs.wide import squared_hinge

_FEW_COLUMNS, _FEW_ROWS = 6, 32  # up to here, on whole numbers, the exact method is the quickest
_WIDE = 1000


def decide(points: Points, positive: Any, deadline: Deadline) -> Line | Conflict:
    """Checked evidence, or an OutOfReach."""
    deadline.check()
    if np.count_nonzero(positive) in (0, len(positive)):
        return Line([0] * points.width, 1 if positive.all() else -1)
    known, small = None, points.width <= _FEW_COLUMNS and len(points) <= _FEW_ROWS
    if small and points.whole:
        known = solve_exactly(points, positive, deadline, range(len(points)))
        if isinstance(known, Conflict):
            return known

    # Even where a line is known, the float search finds a wider one, with smaller weights.
    data = conditioned(points)
    wide = min(len(data.columns), len(points)) > _WIDE
    if wide and (found := _decide_wide(points, positive, data, deadline)):
        return found
    rows, _, w = nearest_point(data.Z, positive, deadline, enough=0.99 if small else 0.3)
    found = None if w is None else exact_line(points, positive, data, w, deadline)
    if not found and points.width > _FEW_COLUMNS:  # else the exact method does without FLINT
        found = conflict_among(points, positive, rows, deadline)
        found = found or decide_rebased(points, positive, rows, deadline)
    return found or known or solve_exactly(points, positive, deadline, rows)


def _decide_wide(
    points: Points, positive: Any, data: Conditioned, deadline: Deadline
) -> Line | Conflict | None:
    w, margins = squared_hinge(data.Z, positive, deadline)
    if line := exact_line(points, positive, data, w, deadline):
        return line
    worst_first = np.argsort(margins)
    for size in (30, 200, _WIDE):
        rows = np.sort(worst_first[:size])
        found = decide(points.take(rows), positive[rows], deadline)
        if isinstance(found, Conflict):
            return Conflict(rows[found.rows].tolist(), found.multipliers)
    return None
