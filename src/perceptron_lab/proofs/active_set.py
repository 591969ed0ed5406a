"""Non-negative least squares, with a factorisation that is updated as rows come and go."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.proofs.deadline import OutOfReach

MAX_VALUES = 250_000_000  # 2 GB
_BLOCK_VALUES = 20_000  # what stays in the cache

Floats = NDArray[np.float64]


class ActiveSet:
    """Positive amounts of some rows, whose sum is as near as can be to (0, ..., 0, 1).

    Each row of `_factors` is a unit vector, at right angles to the others, followed by the amounts
    of the active rows that make it. Adding or dropping a row costs one pass over that array.
    """

    def __init__(self, size: int) -> None:
        self.rows: list[int] = []
        self.amounts: Floats = np.empty(0)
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
        length = start = math.sqrt(row @ row)
        for _ in range(2):  # a second pass restores the right angle after heavy cancellation
            new -= (factors[:, :size] @ new[:size]) @ factors
            before, length = length, math.sqrt(new[:size] @ new[:size])
            if length > 0.1 * before:
                break
        if not length > 1e-13 * start:
            return False
        new /= length
        along = new[:size] @ self.residual
        if not along > 0:
            return False
        self.rows.append(index)
        self.residual -= along * new[:size]
        amounts = np.zeros(k + 1)
        amounts[:k] = self.amounts
        best = amounts + along * new[size : size + k + 1]
        # Lawson and Hanson's inner loop: walk towards the best amounts until one reaches zero.
        while len(best) and best[best.argmin()] <= 0:
            falling = (best <= 0).nonzero()[0]
            shares = amounts[falling] / np.maximum(amounts[falling] - best[falling], 1e-300)
            first = shares.argmin()
            place = falling[first]
            amounts += shares[first] * (best - amounts)
            self._drop(place, best)
            amounts[place], best[place] = amounts[-1], best[-1]
            amounts, best = amounts[:-1], best[:-1]
        self.amounts = best
        return True

    def refine(self) -> None:
        """Clear the rounding that has built up, so that even a tiny residual points true."""
        basis = self._factors[: len(self.rows), : self._size]
        self.residual -= (basis @ self.residual) @ basis

    def _drop(self, place: int, best: Floats) -> None:
        """Reflect the basis so that only its last vector uses this row, then remove both."""
        k, size = len(self.rows), self._size
        factors = self._factors[:k]
        mirror = factors[:, size + place].copy()
        mirror[-1] += math.copysign(math.sqrt(mirror @ mirror), mirror[-1])
        _subtract_outer(factors, mirror * (2 / (mirror @ mirror)), mirror @ factors)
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
        room = k + max(32, k // 8)
        if room * (self._size + room) > MAX_VALUES:
            raise OutOfReach(f"the search would need over {8 * MAX_VALUES / 1e9:g} GB")
        self._factors = np.pad(self._factors, [(0, room - k), (0, room - k)])


def _subtract_outer(matrix: Any, column: Floats, row: Floats) -> None:
    # SciPy's BLAS has this in one call, but its threads and NumPy's fight, at six times the cost.
    step = _BLOCK_VALUES // len(row) + 1
    for start in range(0, len(column), step):
        matrix[start : start + step] -= column[start : start + step, None] * row
