"""Column scaling, measured in one pass and applied to a row at a time, so X is never copied."""

import math
from typing import Any, NamedTuple

from numba import types
from numba.extending import overload

from perceptron_lab.kernels.compiler import INLINED, kernel
from perceptron_lab.kernels.rows import Array, Matrix, row
from perceptron_lab.rules.vectors import Row, column

# The rows of a tally, which describes each column's non-zero values. Distances are taken
# from the first such value, so that timestamps keep their digits.
COUNT, ORIGIN, SUM, SQUARES, SIZES = range(TALLY_ROWS := 5)


class Scaling(NamedTuple):
    """Scaled value = (value - centre) · factor."""

    centre: Array
    factor: Array
    centred: Array  # the columns whose centre is not zero


@kernel
def tally_columns(X: Matrix, rows: Array, tally: Array) -> None:
    """Add the given rows to the tally."""
    for i in rows:
        x = row(X, i)
        for entry in range(len(x.values)):
            j, value = column(x.columns, entry), float(x.values[entry])
            origin = tally[ORIGIN, j] if tally[COUNT, j] else value
            distance = value - origin if value else 0.0
            tally[COUNT, j] += value != 0
            tally[ORIGIN, j] = origin
            tally[SUM, j] += distance
            tally[SQUARES, j] += distance * distance
            tally[SIZES, j] += abs(distance)


@kernel
def choose_scaling(tally: Array, n_rows: int, may_centre: bool, scaling: Scaling) -> int:
    """Fill in `scaling`. Returns how many columns are centred, or -1 if a number is not finite.

    A column that is mostly non-zero is standardised. Any other keeps its zeros and is divided
    by the RMS of the rest, which treats dense and sparse alike and does not inflate rare words.
    """
    n_centred = 0
    for j in range(len(scaling.centre)):
        count = max(tally[COUNT, j], 1)
        shift, mean_square = tally[SUM, j] / count, tally[SQUARES, j] / count
        mean = tally[ORIGIN, j] + shift
        if 1e-290 < mean_square < math.inf:
            deviation = math.sqrt(max(mean_square - shift * shift, 0))
        else:  # the squares left the range of a float
            deviation = tally[SIZES, j] / count
        share = min(tally[COUNT, j] / n_rows, 1)
        # The lower bar keeps a half-full column from switching back and forth in a stream.
        if may_centre and share > (0.25 if scaling.centre[j] else 0.5):
            centre = share * mean
            spread = math.sqrt(share) * math.hypot(deviation, math.sqrt(1 - share) * mean)
            scaling.centred[n_centred] = j
            n_centred += 1
        else:
            centre, spread = 0.0, math.hypot(deviation, mean)
        scaling.centre[j] = centre
        scaling.factor[j] = 1 / spread if spread else 1
        if not (spread < math.inf and scaling.factor[j] < math.inf):
            return -1
    return n_centred


def scaled(x: Row, wanted: bool, scaling: Scaling, scratch: Row) -> Row:
    """The row in scaled units, written into `scratch`, if that is wanted; else the row itself."""
    raise TypeError("only kernels can call this")


@overload(scaled, jit_options=INLINED, strict=False)  # type: ignore[untyped-decorator]
def _scaled(x: Any, wanted: Any, scaling: Any, scratch: Any) -> Any:
    def dense(x: Row, wanted: bool, scaling: Scaling, scratch: Row) -> Row:
        values = x.values
        if wanted:
            for j in range(len(x.values)):
                scratch.values[j] = (x.values[j] - scaling.centre[j]) * scaling.factor[j]
            values = scratch.values
        return Row(values, None)

    def sparse(x: Row, wanted: bool, scaling: Scaling, scratch: Row) -> Row:
        values, columns = x
        if wanted:
            size = len(x.values)
            for entry in range(size):
                j = scratch.columns[entry] = x.columns[entry]
                scratch.values[entry] = x.values[entry] * scaling.factor[j]
            # Centres follow as extra entries: few of a sparse matrix's columns are mostly full.
            for j in scaling.centred:
                scratch.columns[size] = j
                scratch.values[size] = -scaling.centre[j] * scaling.factor[j]
                size += 1
            values, columns = scratch.values[:size], scratch.columns[:size]
        return Row(values, columns)

    return dense if x.types[1] == types.none else sparse
