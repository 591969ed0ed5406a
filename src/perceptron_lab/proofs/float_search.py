"""The floating-point search: the point nearest the origin in the hull of the signed rows.

If that point is the origin, the rows that make it conflict. If not, it is the normal of a line.
Nothing here is trusted; it only proposes.
"""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from perceptron_lab.machine import one_blas_thread
from perceptron_lab.proofs.deadline import Deadline, OutOfReach
from perceptron_lab.proofs.points import Floats, Indices, Mask, Matrix, Points

_HUGE = 1e304
_AT_ORIGIN = 1e-13
MAX_VALUES = 250_000_000  # 2 GB
_LONGEST_LP = 1.0  # seconds, since HiGHS does not heed Ctrl-C
_CLASS_TOTAL = 1e4  # lifts the smallest coefficients clear of HiGHS's absolute tolerance
_BLOCK_VALUES = 20_000  # what stays in the cache


class Conditioned(NamedTuple):
    """Z[:, k] is column `columns[k]`, shifted and then divided by `units[k]`."""

    Z: Matrix
    columns: Indices
    units: Floats
    width: int

    def weights(self, w: Floats, digits: int) -> list[Fraction]:
        """Weights on Z as exact weights on the data, to so many significant digits."""
        exact = [Fraction(0)] * self.width
        for j, weight, unit in zip(self.columns.tolist(), w, self.units, strict=True):
            mantissa, power = f"{unit:.17e}".split("e")
            exact[j] = Fraction(f"{weight / float(mantissa):.{digits}g}") / Fraction(10) ** int(
                power
            )
        return exact


def conditioned(points: Points) -> Conditioned:
    """Rescale to rows about 1 long, without the constant columns. No verdict depends on units."""
    X, (low, high) = points.floats, points.limits
    if points.peaks.max() > _HUGE:
        low, high = low.clip(-_HUGE, _HUGE), high.clip(-_HUGE, _HUGE)
        X = X.clip(-_HUGE, _HUGE) if points.dense else X.minimum(_HUGE).maximum(-_HUGE)
    columns = np.flatnonzero(low < high)
    if points.dense:
        units = np.maximum(high - low, 1 / _HUGE)[columns]
        step = len(X) // 500 + 1
        centre = X[::step].mean(axis=0)
        if len(columns) == points.width:
            Z = X - centre
        else:
            Z = X.take(columns, axis=1)
            Z -= centre[columns]
        sample = Z[::step] / units
        length = np.sqrt(np.einsum("ij,ij->", sample, sample) / len(sample))
        Z *= 1 / (units * max(length, 1e-3))
    else:
        units = np.maximum(np.maximum(high, -low), 1 / _HUGE)[columns]
        Z = X[:, columns]
        Z.data /= units[Z.indices]
        Z.data /= np.sqrt(Z.data @ Z.data / len(points)) or 1
    return Conditioned(Z, columns, units, points.width)


class Proposal(NamedTuple):
    rows: list[int]  # those that make the nearest point
    coefficients: Floats
    w: Floats | None  # None if that point seems to be the origin


def nearest_point(
    Z: Matrix, positive: Mask, deadline: Deadline, bias_input: float = 1.0, enough: float = 0.2
) -> Proposal:
    """Stop once every row's margin is `enough` of the active rows' margin. Rows are about 1 long.

    Each round takes the worst rows of all into a pool, and then works within the pool.
    """
    n, d = Z.shape
    signs = np.where(positive, 1.0, -1.0)
    classes = np.flatnonzero(positive), np.flatnonzero(~positive)
    active = ActiveSet(d + 2)
    pool_size, shortest, idle_rounds = min(n, max(200, min(d, 1000))), np.inf, 0
    while idle_rounds < 3:
        active.refine()
        residual = active.residual
        length = float(np.sqrt(residual @ residual))
        if length < _AT_ORIGIN:
            return Proposal(active.rows, active.coefficients, None)
        # A row's violation is 0 on the active rows' margin, and length² on the line itself.
        violations = Z @ residual[:d]
        violations += bias_input * residual[d]
        violations *= signs
        violations += residual[-1]
        violations[active.rows] = 0
        tolerated = (1 - enough) * length**2
        if violations.max() <= tolerated:
            break
        idle_rounds = 0 if length < shortest else idle_rounds + 1
        shortest = min(length, shortest)

        pool = _worst_of_each_class(violations, classes, pool_size)
        rows = np.ones((len(pool), d + 2))
        rows[:, :d] = Z[pool] if isinstance(Z, np.ndarray) else Z[pool].toarray()
        rows[:, d] = bias_input
        rows[:, :-1] *= signs[pool, None]
        usable = violations[pool] != 0  # which leaves out the active rows
        for _ in range(pool_size if len(pool) == n else pool_size // 4):
            deadline.check()
            violations = rows.dot(active.residual) * usable
            worst = violations.argmax()
            squared = active.residual.dot(active.residual)
            if violations[worst] <= (1 - enough) * squared or squared < _AT_ORIGIN**2:
                break
            usable[worst] = False
            active.add(int(pool[worst]), rows[worst])
    return Proposal(active.rows, active.coefficients, -active.residual[:d])


def _worst_of_each_class(violations: Floats, classes: Iterable[Indices], size: int) -> Indices:
    if size >= len(violations):
        return np.arange(len(violations))
    return np.concatenate([highest(violations, rows, (size + 1) // 2) for rows in classes])


def highest(values: Floats, rows: Indices, count: int) -> Indices:
    """So many of these rows, with the highest values, in no order."""
    return rows if len(rows) <= count else rows[np.argpartition(values[rows], -count)[-count:]]


class ActiveSet:
    """Non-negative least squares: the combination of rows that is nearest to (0, ..., 0, 1).

    Each row of `_factors` is a unit vector, at right angles to the others, followed by its
    coefficients on the active rows. Adding or dropping a row costs one pass over that array.
    On arrays this small, `dot` is quicker than `@`.
    """

    def __init__(self, size: int) -> None:
        self.rows: list[int] = []
        self.coefficients: Floats = np.empty(0)
        self.residual: Floats = np.zeros(size)
        self.residual[-1] = 1
        self._size = size
        self._factors = np.zeros((0, size))

    def add(self, index: int, row: Floats) -> bool:
        """Bring a row in, dropping those it makes needless. False if rounding forbids it."""
        k, size = len(self.rows), self._size
        if k == len(self._factors):
            self._grow()
        factors = self._factors[:k]
        new = self._factors[k]
        new[:size], new[size:], new[size + k] = row, 0, 1
        direction = new[:size]
        length = start = math.sqrt(row.dot(row))
        for _ in range(2):  # a second pass restores the right angle after heavy cancellation
            new -= (factors[:, :size] @ direction).dot(factors)
            before, length = length, math.sqrt(direction.dot(direction))
            if length > 0.1 * before:
                break
        if not length > 1e-13 * start:
            return False
        new /= length
        along = direction.dot(self.residual)
        if not along > 0:
            return False
        self.rows.append(index)
        self.residual -= along * direction
        coefficients = np.zeros(k + 1)
        coefficients[:k] = self.coefficients
        best = coefficients + along * new[size : size + k + 1]
        # Lawson and Hanson's inner loop: step towards the optimum until a coefficient is zero.
        while len(best) and best[best.argmin()] <= 0:
            falling = (best <= 0).nonzero()[0]
            shares = coefficients[falling] / np.maximum(
                coefficients[falling] - best[falling], 1e-300
            )
            first = shares.argmin()
            place = falling[first]
            coefficients += shares[first] * (best - coefficients)
            self._drop(place, best)
            coefficients[place], best[place] = coefficients[-1], best[-1]
            coefficients, best = coefficients[:-1], best[:-1]
        self.coefficients = best
        return True

    def refine(self) -> None:
        """Clear the rounding that has built up, so that even a tiny residual points true."""
        basis = self._factors[: len(self.rows), : self._size]
        self.residual -= (basis @ self.residual) @ basis

    def _drop(self, place: int, best: Floats) -> None:
        """A Householder reflection leaves this row in the last basis vector alone; both go."""
        k, size = len(self.rows), self._size
        factors = self._factors[:k]
        reflector = factors[:, size + place].copy()
        reflector[-1] += math.copysign(math.sqrt(reflector.dot(reflector)), reflector[-1])
        _subtract_outer(factors, reflector * (2 / reflector.dot(reflector)), reflector.dot(factors))
        lost = factors[-1]
        along = best[place] / lost[size + place]
        self.residual += along * lost[:size]
        best -= along * lost[size : size + k]
        factors[:, size + place] = factors[:, size + k - 1]
        factors[:, size + k - 1] = 0
        self.rows[place] = self.rows[-1]
        self.rows.pop()

    def _grow(self) -> None:
        k = len(self._factors)
        capacity = k + max(32, k // 8)
        if capacity * (self._size + capacity) > MAX_VALUES:
            raise OutOfReach(f"the search would need over {8 * MAX_VALUES / 1e9:g} GB")
        grown = np.zeros((capacity, self._size + capacity))
        grown[:k, : self._size + k] = self._factors
        self._factors = grown


def _subtract_outer(matrix: Floats, column: Floats, row: Floats) -> None:
    # SciPy's BLAS has this in one call, but its threads and NumPy's fight, at six times the cost.
    step = _BLOCK_VALUES // len(row) + 1
    for start in range(0, len(column), step):
        matrix[start : start + step] -= np.dot(column[start : start + step, None], row[None])


def sparse_conflict(Z: Matrix, positive: Mask, deadline: Deadline) -> Proposal | None:
    """A vertex of the linear program for a conflict, or None if HiGHS finds none.

    This is for rows so sparse that its factors stay sparse, where the active set's fill up.
    """
    from scipy import sparse
    from scipy.optimize import linprog

    signed = sparse.diags_array(np.where(positive, 1.0, -1.0)) @ Z
    rows = _able_to_cancel(signed)
    if not len(rows):
        return None
    classes = sparse.csr_array(np.array([positive[rows], ~positive[rows]], float))
    found = linprog(
        np.zeros(len(rows)),
        A_eq=sparse.vstack([signed[rows].T, classes]),
        b_eq=np.r_[np.zeros(Z.shape[1]), _CLASS_TOTAL, _CLASS_TOTAL],
        method="highs-ds",
        options={"presolve": False, "time_limit": np.clip(deadline.remaining, 0, _LONGEST_LP)},
    )
    if not found.success:
        return None
    used = found.x > 0
    return Proposal(rows[used].tolist(), found.x[used] / (2 * _CLASS_TOTAL), None)


def _able_to_cancel(signed: Matrix) -> Indices:
    """The rows left after dropping, again and again, those that use a column of one sign."""
    above, below, sizes = (signed > 0).T, (signed < 0).T, abs(signed)
    kept = np.ones(signed.shape[0], bool)
    while (one_signed := (above @ kept) != (below @ kept)).any():
        kept &= sizes @ one_signed == 0
    return np.flatnonzero(kept)


def squared_hinge(Z: Matrix, positive: Mask, deadline: Deadline) -> tuple[Floats, Floats]:
    """Weights that leave little of Σ max(0, 1 − y·score)², and each row's y·score.

    This goes first for thousands of columns, where holding a basis would be costly. The weights
    separate the rows if that is easy. If not, the lowest rows are the likeliest to conflict.
    """
    from scipy.optimize import minimize

    signs = np.where(positive, 1.0, -1.0)

    def margins(v: Floats) -> Floats:
        return signs * (Z @ v[:-1] + v[-1])  # type: ignore[no-any-return]

    def loss(v: Floats) -> tuple[float, Floats]:
        deadline.check()
        violations = np.maximum(1 - margins(v), 0)
        slopes = -signs * violations
        return violations @ violations / 2, np.append(Z.T @ slopes, slopes.sum())

    def stop_when_clear(intermediate_result: Any) -> None:
        if intermediate_result.fun < 0.1:  # so no row falls short by half
            raise StopIteration

    start, options = np.zeros(Z.shape[1] + 1), {"maxiter": 1000}
    with one_blas_thread():  # SciPy has a BLAS of its own, which may only now have loaded
        v = minimize(
            loss, start, jac=True, method="L-BFGS-B", callback=stop_when_clear, options=options
        ).x
    return v[:-1], margins(v)
