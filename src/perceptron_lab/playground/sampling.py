"""Choosing the rows to plot, so that a line separates them only if one separates all the rows."""

import numpy as np

from perceptron_lab.errors import InputError
from perceptron_lab.playground.state import MAX_POINTS
from perceptron_lab.proofs.deadline import TIME_LIMIT, Deadline, OutOfReach
from perceptron_lab.proofs.deciding import decide
from perceptron_lab.proofs.evidence import Conflict
from perceptron_lab.proofs.points import Floats, Indices, Mask, Points
from perceptron_lab.rules.geometry import hull_corners
from perceptron_lab.rules.numbers import exact

_MAX_CANDIDATES = 10_000  # for a hull's corners; exact arithmetic on more would take seconds


def sample(points: Points, positive: Mask) -> tuple[Indices, bool]:
    """The rows in order, and whether they include every corner of each class's convex hull.

    Where the corners are too many, the rows include a conflict, if there is one.
    """
    if len(points) <= MAX_POINTS:
        return np.arange(len(points)), True
    corners = _corners(points, positive)
    is_kept = np.zeros(len(points), bool)
    is_kept[_conflict(points, positive) if corners is None else corners] = True
    shuffled = np.random.RandomState(0).permutation(np.flatnonzero(~is_kept))
    is_kept[shuffled[: MAX_POINTS - is_kept.sum()]] = True
    return np.flatnonzero(is_kept), corners is not None


def _conflict(points: Points, positive: Mask) -> list[int]:
    try:
        evidence = decide(points, positive, Deadline(TIME_LIMIT))
    except OutOfReach as obstacle:
        raise InputError(f"The rows are too many to plot, and undecided: {obstacle}.") from None
    return list(evidence.rows) if isinstance(evidence, Conflict) else []


def _corners(points: Points, positive: Mask) -> list[int] | None:
    """The rows at the corners of both classes' hulls, found exactly. None if they are too many."""
    corners = []
    for side in np.unique(positive):
        rows = np.flatnonzero(positive == side)
        # The second, finer pass is over the few rows that the first one leaves.
        for directions in (8, 64):
            rows = rows[~_surely_inside(points.floats[rows], directions)]
        written = {tuple(cell for _, cell in points.written(i)): i for i in rows.tolist()}
        if len(written) > _MAX_CANDIDATES:
            return None
        row_at = {tuple(map(exact, cells)): i for cells, i in written.items()}
        corners += [row_at[corner] for corner in hull_corners(row_at)]
    return corners if len(corners) <= MAX_POINTS else None


def _surely_inside(X: Floats, directions: int) -> Mask:
    """The rows inside a polygon of outermost rows, by far more than rounding could explain.

    This is Akl and Toussaint's (1978) heuristic.
    """
    x, y = np.ascontiguousarray(X.T)
    width, height = np.ptp(x), np.ptp(y)
    angles = np.linspace(0, 2 * np.pi, directions, endpoint=False)
    polygon = X[[np.argmax(height * np.cos(a) * x + width * np.sin(a) * y) for a in angles]]
    rounding = 1e-13 * (np.abs(x).max() * height + np.abs(y).max() * width) + 1e-300
    edges = np.hstack([polygon, np.roll(polygon, -1, axis=0)])
    edges = edges[(edges[:, :2] != edges[:, 2:]).any(axis=1)]
    inside = np.full(len(X), len(edges) > 2)
    for x0, y0, x1, y1 in edges:
        inside &= (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0) > rounding
    return inside
