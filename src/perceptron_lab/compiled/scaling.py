"""Column scaling, measured in one pass and applied to a row at a time, so X is never copied."""

import math
from typing import Any, NamedTuple

from numba import types

from perceptron_lab.compiled.jit import implements, inlined, kernel
from perceptron_lab.compiled.rows import Array, Matrix, row
from perceptron_lab.rules.vectors import Row, column, dot

# The rows of `stats`, which describe each column's non-zero values. Distances are taken
# from an origin near those values, so that timestamps keep their digits.
COUNT, ORIGIN, SUM, SQUARES, SIZES = range(N_STATS := 5)
# A standard deviation of this many epsilons of the mean is rounding error, as in a sum of shares.
# One that is not also tiny may be meant: large timestamps differ in their last digits alone.
_ROUNDING_EPSILONS, _TINY = 8, 0.01


class Scaling(NamedTuple):
    """Scaled value = (value - centre) · factor."""

    centre: Array
    factor: Array
    centred: Array  # the columns whose centre is not zero


@kernel
def add_column_stats(X: Matrix, rows: Array, skipped: Array, stats: Array, first: bool) -> int:
    """Add the given rows to the stats. The first row ever gives the origins.

    Unless it is empty, `skipped` marks the columns to leave out. Returns how many values of the
    others were not zero.
    """
    counts, origins, sums = stats[COUNT], stats[ORIGIN], stats[SUM]
    squares, sizes = stats[SQUARES], stats[SIZES]
    if first:
        x = row(X, rows[0])
        for entry in range(len(x.values)):
            origins[column(x.columns, entry)] = x.values[entry]
    non_zeros = 0
    for i in rows:
        x = row(X, i)
        for entry in range(len(x.values)):
            j, value = column(x.columns, entry), x.values[entry]
            if len(skipped) and skipped[j]:
                continue
            present = 1.0 if value != 0 else 0.0
            distance = (value - origins[j]) * present
            counts[j] += present
            sums[j] += distance
            squares[j] += distance * distance
            sizes[j] += abs(distance)
            non_zeros += value != 0
    return non_zeros


@kernel
def sum_of_squares(X: Matrix, rows: Array, step: int) -> float:
    """Of the values in `rows`, estimated from one row in every `step`."""
    total, sample = 0.0, rows[::step]
    for i in sample:
        values = row(X, i).values
        total += dot(values, Row(values, None))
    return total * len(rows) / len(sample)


@kernel
def choose_scaling(
    stats: Array,
    n_rows: int,
    may_centre: bool,
    epsilon: float,
    only: Array,
    skipped: Array,
    centre: Array,
    factor: Array,
    centred: Array,
) -> int:
    """Fill in a Scaling's arrays. Returns how many columns are centred, or -1 on an overflow.

    A column that is mostly non-zero is standardised. Any other keeps its zeros and is divided
    by the RMS of the rest, which treats dense and sparse alike and does not inflate rare words.
    Unless it is empty, `only` lists the columns to revisit, in order, perhaps with repeats.
    `epsilon` is that of the data's floats.
    """
    n_centred = 0
    for place in range(len(only) or len(centre)):
        j = only[place] if len(only) else place
        if (len(only) and place and j == only[place - 1]) or (len(skipped) and skipped[j]):
            continue
        count = max(stats[COUNT, j], 1)
        shift, mean_square = stats[SUM, j] / count, stats[SQUARES, j] / count
        mean = stats[ORIGIN, j] + shift
        if 1e-290 < mean_square < math.inf:
            deviation = math.sqrt(max(mean_square - shift * shift, 0))
            # Move the origin to the mean, so that a pickled model holds no training row.
            stats[ORIGIN, j], stats[SUM, j], stats[SQUARES, j] = mean, 0, count * deviation**2
            stats[SIZES, j] = count * deviation
        else:  # the squares left the range of a float
            deviation = stats[SIZES, j] / count
        share = min(stats[COUNT, j] / n_rows, 1)
        # Hysteresis, or a half-full column would switch back and forth in a stream.
        if may_centre and share > (0.25 if centre[j] else 0.5):
            centre[j] = share * mean
            spread = math.sqrt(share) * math.hypot(deviation, math.sqrt(1 - share) * mean)
            if 0 < spread <= min(_ROUNDING_EPSILONS * epsilon * abs(mean), _TINY):
                spread = max(abs(mean), 1.0)  # a constant, whose noise must not become a feature
            centred[n_centred] = j
            n_centred += 1
        else:
            centre[j], spread = 0.0, math.hypot(deviation, mean)
        factor[j] = 1 / spread if spread else 1
        if not (spread < math.inf and factor[j] < math.inf):
            return -1
    return n_centred


@inlined
def write_scaled(x: Row, scaling: Scaling, buffer: Array) -> None:
    """A dense row in scaled units."""
    for j in range(len(x.values)):
        buffer[j] = (x.values[j] - scaling.centre[j]) * scaling.factor[j]


def scaled(x: Row, wanted: bool, scaling: Scaling, scratch: Row) -> Row:
    """The row in scaled units, written into `scratch`, if that is wanted; else the row itself."""
    raise TypeError("only kernels can call this")


@implements(scaled)
def _scaled(x: Any, wanted: Any, scaling: Any, scratch: Any) -> Any:
    def dense(x: Row, wanted: bool, scaling: Scaling, scratch: Row) -> Row:
        values = x.values
        if wanted:
            write_scaled(x, scaling, scratch.values)
            values = scratch.values
        return Row(values, None)

    def narrowed(x: Row, wanted: bool, scaling: Scaling, scratch: Row) -> Row:
        write_scaled(x, scaling, scratch.values)
        return Row(scratch.values, None)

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

    if x.types[1] != types.none:
        return sparse
    return dense if x.types[0].dtype == scratch.types[0].dtype else narrowed
