"""Column scaling, measured in one pass and applied to a row at a time, so X is never copied."""

import math
from typing import Any, NamedTuple

from numba import types
from numba.extending import overload

from perceptron_lab.compiled.jit import INLINED, inlined, kernel
from perceptron_lab.compiled.rows import Array, Matrix, row
from perceptron_lab.rules.vectors import Row, column

# The rows of a tally, which describes each column's non-zero values. Distances are taken
# from an origin near those values, so that timestamps keep their digits.
COUNT, ORIGIN, SUM, SQUARES, SIZES = range(TALLY_ROWS := 5)


class Scaling(NamedTuple):
    """Scaled value = (value - centre) · factor."""

    centre: Array
    factor: Array
    centred: Array  # the columns whose centre is not zero


@kernel
def tally_columns(X: Matrix, rows: Array, tally: Array, first: bool) -> None:
    """Add the given rows to the tally. The first row ever gives the origins."""
    counts, origins, sums = tally[COUNT], tally[ORIGIN], tally[SUM]
    squares, sizes = tally[SQUARES], tally[SIZES]
    if first:
        x = row(X, rows[0])
        for entry in range(len(x.values)):
            origins[column(x.columns, entry)] = x.values[entry]
    for i in rows:
        x = row(X, i)
        for entry in range(len(x.values)):
            j, value = column(x.columns, entry), x.values[entry]
            present = 1.0 if value != 0 else 0.0
            distance = (value - origins[j]) * present
            counts[j] += present
            sums[j] += distance
            squares[j] += distance * distance
            sizes[j] += abs(distance)


@kernel
def choose_scaling(
    tally: Array,
    n_rows: int,
    may_centre: bool,
    only: Array,
    centre: Array,
    factor: Array,
    centred: Array,
) -> int:
    """Fill in a Scaling's arrays. Returns how many columns are centred, or -1 on an overflow.

    A column that is mostly non-zero is standardised. Any other keeps its zeros and is divided
    by the RMS of the rest, which treats dense and sparse alike and does not inflate rare words.
    Unless it is empty, `only` lists the columns to revisit, in order, perhaps with repeats.
    """
    n_centred = 0
    for place in range(len(only) or len(centre)):
        j = only[place] if len(only) else place
        if len(only) and place and j == only[place - 1]:
            continue
        count = max(tally[COUNT, j], 1)
        shift, mean_square = tally[SUM, j] / count, tally[SQUARES, j] / count
        mean = tally[ORIGIN, j] + shift
        if 1e-290 < mean_square < math.inf:
            deviation = math.sqrt(max(mean_square - shift * shift, 0))
            # Move the origin to the mean, so that a pickled model holds no training row.
            tally[ORIGIN, j], tally[SUM, j], tally[SQUARES, j] = mean, 0, count * deviation**2
            tally[SIZES, j] = count * deviation
        else:  # the squares left the range of a float
            deviation = tally[SIZES, j] / count
        share = min(tally[COUNT, j] / n_rows, 1)
        # The lower bar keeps a half-full column from switching back and forth in a stream.
        if may_centre and share > (0.25 if centre[j] else 0.5):
            centre[j] = share * mean
            spread = math.sqrt(share) * math.hypot(deviation, math.sqrt(1 - share) * mean)
            centred[n_centred] = j
            n_centred += 1
        else:
            centre[j], spread = 0.0, math.hypot(deviation, mean)
        factor[j] = 1 / spread if spread else 1
        if not (spread < math.inf and factor[j] < math.inf):
            return -1
    return n_centred


@inlined
def write_scaled(x: Row, scaling: Scaling, room: Array) -> None:
    """A dense row in scaled units."""
    for j in range(len(x.values)):
        room[j] = (x.values[j] - scaling.centre[j]) * scaling.factor[j]


def scaled(x: Row, wanted: bool, scaling: Scaling, scratch: Row) -> Row:
    """The row in scaled units, written into `scratch`, if that is wanted; else the row itself."""
    raise TypeError("only kernels can call this")


@overload(scaled, jit_options=INLINED, strict=False)  # type: ignore[untyped-decorator]
def _scaled(x: Any, wanted: Any, scaling: Any, scratch: Any) -> Any:
    def dense(x: Row, wanted: bool, scaling: Scaling, scratch: Row) -> Row:
        values = x.values
        if wanted:
            write_scaled(x, scaling, scratch.values)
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
