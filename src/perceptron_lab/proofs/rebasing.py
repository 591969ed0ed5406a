"""A second float search, for columns that depend on one another but for their last digits.

A total that was computed in floats is such a column. Those digits decide the exact answer, and
floats cannot see them until an exact change of basis has made them a column of their own.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from perceptron_lab.proofs.algebra import independent_columns, matrix_of, product
from perceptron_lab.proofs.deadline import Deadline
from perceptron_lab.proofs.evidence import Conflict, Line, conflict_among, line_through, signed_row
from perceptron_lab.proofs.nearest import nearest_point
from perceptron_lab.proofs.points import Points
from perceptron_lab.proofs.scoring import gap

_MOST_VALUES = 2_000_000
_MOST_CHANGES = 8  # each brings out some 15 more digits
_CLEAR = 1e-7  # a direction this thin, beside the widest, is plain to floats


def decide_rebased(
    points: Points, positive: Any, likely: list[int], deadline: Deadline
) -> Line | Conflict | None:
    """Work on the `likely` rows and ever more of the others. None if this does not help."""
    for rows in _samples(points, likely):
        signed = [signed_row(points, positive, i) for i in deadline.watch(rows.tolist(), every=16)]
        A, columns = matrix_of(signed)
        Z, back = _rebased(A, deadline)
        found, _, v = nearest_point(Z, np.ones(len(Z), bool), deadline, bias_input=0)
        if v is None:
            return conflict_among(points, positive, rows[found].tolist(), deadline)
        w = np.zeros(points.width + 1, object)
        w[columns] = back(v)
        if (between := gap(points, positive, w[:-1].tolist(), deadline)).separates:
            return line_through(w[:-1].tolist(), between)
        if min(A @ w[columns]) <= 0:  # the trouble is not in the columns
            break
    return None


def _samples(points: Points, likely: list[int]) -> Iterator[Any]:
    size = 2 * points.width + 20
    while min(size, len(points)) * points.width <= _MOST_VALUES:
        spaced = np.linspace(0, len(points) - 1, min(size, len(points)))
        yield np.union1d(likely, np.rint(spaced)).astype(int)
        if size >= len(points):
            return
        size *= 8


def _rebased(A: Any, deadline: Deadline) -> tuple[Any, Any]:
    """Unit rows with no thin direction, and a function from weights on them to weights on A."""
    kept = independent_columns(A)
    basis = np.identity(A.shape[1], object)[:, kept]
    biases = _powers_above(A[:, -1])  # a row's last entry is its denominator
    A = A[:, kept] * (biases.max() // biases)[:, None]
    for changes_left in range(_MOST_CHANGES, -1, -1):
        deadline.check()
        units = _powers_above(np.abs(A).max(axis=0))
        U, spreads, Vt = np.linalg.svd(_unit_rows((A / units).astype(float)), full_matrices=False)
        undo_units = (units.max() // units)[:, None]
        if spreads[-1] > _CLEAR * spreads[0] or not changes_left:
            break
        change = undo_units * _whole(Vt.T)
        A, basis = product(A, change), product(basis, change)

    def back(v: Any) -> Any:
        return basis @ (undo_units[:, 0] * _whole(Vt.T @ (v / np.maximum(spreads, 1e-30))))

    return _unit_rows(U), back


def _powers_above(values: Any) -> Any:
    return np.array([1 << value.bit_length() for value in values], object)


def _unit_rows(Z: Any) -> Any:
    return Z / np.maximum(np.linalg.norm(Z, axis=1, keepdims=True), 1e-150)


def _whole(values: Any) -> Any:
    return np.rint(values * (2.0**55 / (np.abs(values).max() or 1))).astype(np.int64).astype(object)
