"""Decide one two-class problem: cheap proposals first, the exact method when they fail."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import Any

import numpy as np

from perceptron_lab.machine import one_blas_thread
from perceptron_lab.proofs.algebra import independent_columns, matrix_of, product
from perceptron_lab.proofs.deadline import Deadline
from perceptron_lab.proofs.evidence import (
    Conflict,
    Line,
    conflict_among,
    enclosed_conflict,
    line_with,
    signed_row,
)
from perceptron_lab.proofs.float_search import (
    Conditioned,
    Proposal,
    conditioned,
    highest,
    nearest_point,
    sparse_conflict,
    squared_hinge,
)
from perceptron_lab.proofs.points import Floats, Indices, Integers, Mask, Matrix, Points
from perceptron_lab.proofs.simplex import solve_exactly
from perceptron_lab.rules.numbers import smallest_integers

_FEW_COLUMNS, _FEW_ROWS = 6, 32  # up to here, on whole numbers, the exact method is the quickest
_WIDE, _MANY_ROWS = 1000, 200  # past both, a basis is costly to hold, and L-BFGS goes first
_THREADED = 10_000  # with fewer values than this, BLAS has little to share among threads
# The sizes to try for the largest weight: every small one, then ever larger steps.
_SIZES = np.unique(np.r_[1:33, np.rint(32 * 1.3 ** np.arange(110))])
_NEAR_ROWS = 200
_MOST_VALUES = 2_000_000
_MOST_CHANGES = 8  # each brings out some 15 more digits
_NEGLIGIBLE = 1e-13  # beside coefficients that sum to 1, this is probably a rounded 0
_CLEAR = 1e-7  # a direction this thin, beside the widest, is plain to floats


def decide(points: Points, positive: Mask, deadline: Deadline) -> Line | Conflict:
    """Checked evidence, or an OutOfReach."""
    deadline.check()
    if np.count_nonzero(positive) in (0, len(positive)):
        return Line([0] * points.width, 1 if positive.all() else -1)
    # The playground's proofs are below this size, so they need nothing but NumPy.
    large = points.width > _FEW_COLUMNS and len(points) * points.width > _THREADED
    with one_blas_thread() if large else nullcontext():
        return _decide(points, positive, deadline)


def _decide(points: Points, positive: Mask, deadline: Deadline) -> Line | Conflict:
    known, small = None, points.width <= _FEW_COLUMNS and len(points) <= _FEW_ROWS
    if small and points.whole:
        known = solve_exactly(points, positive, deadline, range(len(points)))
        if isinstance(known, Conflict):
            return known

    # Even where a line is known, the float search finds a wider one, with smaller weights.
    data = conditioned(points)
    wide = len(data.columns) > _WIDE and len(points) > _MANY_ROWS
    if wide and (found := _decide_wide(points, positive, data, deadline)):
        return found
    if _is_very_sparse(data.Z) and (found := _decide_sparse(points, positive, data, deadline)):
        return found
    proposal = nearest_point(data.Z, positive, deadline, enough=0.99 if small else 0.3)
    rows, _, w = proposal
    found = None if w is None else exact_line(points, positive, data, w, deadline)
    if not found and points.width > _FEW_COLUMNS:  # else the exact method does without FLINT
        found = _checked_conflict(points, positive, proposal, deadline)
        found = found or decide_rebased(points, positive, rows, deadline)
    return found or known or solve_exactly(points, positive, deadline, rows)


def _checked_conflict(
    points: Points, positive: Mask, proposal: Proposal, deadline: Deadline
) -> Conflict | None:
    rows, coefficients, _ = proposal
    needed = np.compress(coefficients > _NEGLIGIBLE, rows).tolist()
    found = enclosed_conflict(points, positive, needed, deadline)
    return found or conflict_among(points, positive, rows, deadline)


def _is_very_sparse(Z: Matrix) -> bool:
    """Where a linear program was measured to beat the active set."""
    n, d = Z.shape
    if isinstance(Z, np.ndarray) or min(n, d) < 300:
        return False
    return bool(Z.nnz <= min(4 * n, 20 * d, 30_000))


def _decide_sparse(
    points: Points, positive: Mask, data: Conditioned, deadline: Deadline
) -> Line | Conflict | None:
    if proposal := sparse_conflict(data.Z, positive, deadline):
        return _checked_conflict(points, positive, proposal, deadline)
    w, _ = squared_hinge(data.Z, positive, deadline)
    return exact_line(points, positive, data, w, deadline)


def _decide_wide(
    points: Points, positive: Mask, data: Conditioned, deadline: Deadline
) -> Line | Conflict | None:
    w, margins = squared_hinge(data.Z, positive, deadline)
    if line := exact_line(points, positive, data, w, deadline):
        return line
    worst_first = np.argsort(margins)
    for size in (30, _MANY_ROWS, _WIDE):
        if size >= len(points):
            break
        rows = np.sort(worst_first[:size])
        found = decide(points.take(rows), positive[rows], deadline)
        if isinstance(found, Conflict):
            return found.renumbered(rows)
    return None


def exact_line(
    points: Points, positive: Mask, data: Conditioned, w: Floats, deadline: Deadline
) -> Line | None:
    """A checked line near the weights `w` on the conditioned data, if there is one."""
    if not (np.isfinite(w).all() and w.any()):
        return None
    for whole in _candidates(positive, data, w / np.abs(w).max()):
        if line := line_with(points, positive, whole, deadline):
            return line
    return None


def _candidates(positive: Mask, data: Conditioned, w: Floats) -> Iterator[list[int]]:
    scores = data.Z @ w
    # Screen the roundings on the rows nearest the line, where they would fail first.
    below = highest(scores, np.flatnonzero(~positive), _NEAR_ROWS)
    above = highest(-scores, np.flatnonzero(positive), _NEAR_ROWS)
    if not scores[below].max() < scores[above].min():
        return
    negatives, positives = data.Z[below], data.Z[above]
    with np.errstate(all="ignore"):
        units = data.units / data.units.max()
        direction = w / units
        direction /= np.abs(direction).max()
        tries = 0
        for sizes in np.array_split(_SIZES, 1 + len(w) // 5000):
            roundings = np.rint(np.outer(direction, sizes))
            on_z = roundings * units[:, None]
            widths = (positives @ on_z).min(axis=0) - (negatives @ on_z).max(axis=0)
            for k in np.flatnonzero(widths > 1e-14 * np.abs(on_z).sum(axis=0))[: 12 - tries]:
                whole = np.zeros(data.width, np.int64)
                whole[data.columns] = roundings[:, k]
                tries += 1
                yield whole.tolist()
    for digits in (3, 8, 17):  # columns of very different sizes need a power of ten each
        yield smallest_integers(data.weights(w, digits))


def decide_rebased(
    points: Points, positive: Mask, likely: list[int], deadline: Deadline
) -> Line | Conflict | None:
    """A second float search, for columns that depend on one another but for their last digits.

    A total that was computed in floats is such a column. Those digits decide the exact answer, and
    floats cannot see them until an exact change of basis has made them a column of their own.
    It works on the `likely` rows and ever more of the others. None if this does not help.
    """
    for rows in _samples(points, likely):
        signed = [signed_row(points, positive, i) for i in deadline.watch(rows.tolist(), every=16)]
        A, columns = matrix_of(signed)
        Z, to_weights = _rebased(A, deadline)
        found, _, v = nearest_point(Z, np.ones(len(Z), bool), deadline, bias_input=0)
        if v is None:
            return conflict_among(points, positive, rows[found].tolist(), deadline)
        w = np.zeros(points.width + 1, object)
        w[columns] = to_weights(v)
        if line := line_with(points, positive, w[:-1].tolist(), deadline):
            return line
        if min(A @ w[columns]) <= 0:  # the trouble is not in the columns
            break
    return None


def _samples(points: Points, likely: list[int]) -> Iterator[Indices]:
    size = 2 * points.width + 20
    while min(size, len(points)) * points.width <= _MOST_VALUES:
        spaced = np.linspace(0, len(points) - 1, min(size, len(points)))
        yield np.union1d(likely, np.rint(spaced)).astype(int)
        if size >= len(points):
            return
        size *= 8


def _rebased(A: Integers, deadline: Deadline) -> tuple[Floats, Callable[[Floats], Integers]]:
    """Unit rows with no thin direction, and a function from weights on them to weights on A."""
    kept = independent_columns(A)
    basis = np.identity(A.shape[1], object)[:, kept]
    biases = _powers_above(A[:, -1])  # a row's last entry is its denominator
    A = A[:, kept] * (biases.max() // biases)[:, None]
    for changes_left in range(_MOST_CHANGES, -1, -1):
        deadline.check()
        units = _powers_above(np.abs(A).max(axis=0))
        U, singular_values, Vt = np.linalg.svd(
            _unit_rows((A / units).astype(float)), full_matrices=False
        )
        undo_units = (units.max() // units)[:, None]
        if singular_values[-1] > _CLEAR * singular_values[0] or not changes_left:
            break
        change = undo_units * _whole(Vt.T)
        A, basis = product(A, change), product(basis, change)

    def to_weights(v: Floats) -> Any:
        return basis @ (undo_units[:, 0] * _whole(Vt.T @ (v / np.maximum(singular_values, 1e-30))))

    return _unit_rows(U), to_weights


def _powers_above(values: Integers) -> Integers:
    return np.array([1 << value.bit_length() for value in values], object)


def _unit_rows(Z: Matrix) -> Any:
    return Z / np.maximum(np.linalg.norm(Z, axis=1, keepdims=True), 1e-150)


def _whole(values: Floats) -> Any:
    return np.rint(values * (2.0**55 / (np.abs(values).max() or 1))).astype(np.int64).astype(object)
