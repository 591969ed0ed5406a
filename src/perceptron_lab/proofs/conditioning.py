"""Change the columns' units for the floating-point search. No verdict depends on units."""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from perceptron_lab.proofs.active_set import Floats
from perceptron_lab.proofs.points import Points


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
    X = points.floats
    if points.dense:
        if not np.isfinite(points.peaks).all():
            X = np.nan_to_num(X)
        low, high = X.min(axis=0), X.max(axis=0)
        columns = np.flatnonzero(low < high)
        units = np.maximum(high / 2 - low / 2, 1e-305)[columns]
        Z = X.take(columns, axis=1)
        Z -= (low / 2 + high / 2)[columns]
        Z /= units
        Z -= Z.mean(axis=0)
        squares = np.einsum("ij,ij->", Z, Z)
    else:
        columns = np.unique(X.indices[X.data != 0])
        units = np.clip(points.peaks[columns], 1e-305, 1e305)
        Z = X[:, columns]
        Z.data = np.nan_to_num(Z.data) / units[Z.indices]
        squares = Z.data @ Z.data
    length = np.sqrt(squares / len(points)) or 1
    Z /= length
    return Conditioned(Z, columns, units, points.width)
