"""Change the columns' units for the floating-point search. No verdict depends on units."""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from perceptron_lab.proofs.active_set import Floats
from perceptron_lab.proofs.points import Points

_HUGE = 1e304


class Conditioned(NamedTuple):
    """Z[:, k] is column `columns[k]`, shifted and then divided by `units[k]`."""

    Z: Any
    columns: Any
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
    """Rows about 1 long, without the columns that never change."""
    X, (low, high) = points.floats, points.limits
    if points.peaks.max() > _HUGE:
        low, high = low.clip(-_HUGE, _HUGE), high.clip(-_HUGE, _HUGE)
        X = X.clip(-_HUGE, _HUGE) if points.dense else X.minimum(_HUGE).maximum(-_HUGE)
    columns = np.flatnonzero(low < high)
    if points.dense:
        units = np.maximum(high - low, 1 / _HUGE)[columns]
        sample = X[:: len(X) // 500 + 1, columns]
        centre = sample.mean(axis=0)
        Z = X - centre if len(columns) == points.width else X.take(columns, axis=1) - centre
        length = np.sqrt(np.square((sample - centre) / units).sum() / len(sample))
        Z *= 1 / (units * max(length, 1e-3))
    else:
        units = np.maximum(np.maximum(high, -low), 1 / _HUGE)[columns]
        Z = X[:, columns]
        Z.data /= units[Z.indices]
        Z.data /= np.sqrt(Z.data @ Z.data / len(points)) or 1
    return Conditioned(Z, columns, units, points.width)
