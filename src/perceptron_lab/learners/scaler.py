"""The scaling of the columns, from statistics that can be added to and merged."""

from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.compiled.scaling import (
    COUNT,
    N_STATS,
    ORIGIN,
    SIZES,
    SQUARES,
    SUM,
    Scaling,
    add_column_stats,
    choose_scaling,
    sum_of_squares,
)
from perceptron_lab.data.matrices import Features, overflow
from perceptron_lab.errors import InputError
from perceptron_lab.learners.dataset import Dataset
from perceptron_lab.learners.examples import NOTHING_TO_LEARN, Examples, examples_in

_ALL = np.empty(0, np.int64)
_SAMPLE = 1024  # rows of a batch, to measure their length
_EPSILON = {4: 2.0**-23, 8: 2.0**-52}  # by a float's bytes


class Scaler:
    """Unless `enabled`, the centres stay 0 and the factors 1, as those of prescaled columns do.

    A perceptron without a bias may not centre, since a centre would act as one.
    """

    def __init__(self, examples: Examples, enabled: bool, may_centre: bool = True) -> None:
        width, dtype = examples.X.shape[1], examples.dtype
        self.rows_seen, self._weight, self._squares = 0, 0.0, 0.0
        self.enabled = enabled = bool(enabled) and sum(map(len, examples.prescaled)) < width
        self._may_centre = bool(may_centre)
        self._skipped = np.zeros(width if enabled and examples.prescaled else 0, np.bool_)
        for block in examples.prescaled:
            self._skipped[block.start : block.stop] = True
        # Laid out for SIMD across a dense row, or for one cache line a sparse entry.
        layout: Any = "C" if examples.dense else "F"
        self._stats = np.zeros((N_STATS, width if enabled else 0), order=layout)
        self._centred = np.empty(width, np.uint64)
        self.scaling = Scaling(np.zeros(width, dtype), np.empty(width, dtype), self._centred[:0])
        self.scaling.factor.fill(1)
        self.update(examples)

    def update(self, examples: Examples) -> None:
        """Take in more rows, match their width of float, and bring the scaling up to date."""
        centre, factor, centred = self.scaling
        if examples.dtype != centre.dtype:
            centre, factor = centre.astype(examples.dtype), factor.astype(examples.dtype)
            self.scaling = Scaling(centre, factor, centred)
        only, X = _ALL, examples.X
        self.dense, self.data_type = examples.dense, X.dtype
        if self.enabled and not examples.dense and self.rows_seen and X.nnz < len(centre):
            # A small batch of wide data changes few columns: its own, and the centred ones.
            only = np.sort(np.concatenate([X.indices[: X.nnz], centred.view(np.int64)]))
        self.add(examples)
        self._choose(only, X)

    def add(self, examples: Examples) -> None:
        """Take in more rows. They count from the next `update` or `choose_afresh`."""
        rows, first = examples.rows, self.rows_seen == 0
        self.rows_seen += len(rows)
        self._weight += examples.mean_weight * len(rows)
        if not self.enabled:
            self._squares += sum_of_squares(examples.matrix, rows, len(rows) // _SAMPLE + 1)
            return
        # A scaled value that was not zero has a mean square of about 1, as has a prescaled block.
        self._squares += len(examples.prescaled) * len(rows)
        for part in examples.slices(rows):
            self._squares += add_column_stats(
                examples.matrix, part, self._skipped, self._stats, first
            )
            first = False

    @property
    def mean_step(self) -> float:
        """About how far an update at rate 1 moves its own row's score: weight · |x|², scaled."""
        return self._weight / self.rows_seen * self._squares / self.rows_seen

    @property
    def has_rare_features(self) -> bool:
        """Whether a row uses under a hundredth of the columns, going by its scaled length."""
        return bool(100 * self._squares < self.rows_seen * len(self.scaling.factor))

    def merged(self, *others: "Scaler") -> "Scaler":
        """A new scaler that has seen the rows of all of these."""
        whole = deepcopy(self)
        for other in others:
            ours, theirs = whole._stats, other._stats
            whole.rows_seen += other.rows_seen
            whole._weight += other._weight
            whole._squares += other._squares
            ours[ORIGIN] = np.where(ours[COUNT] > 0, ours[ORIGIN], theirs[ORIGIN])
            # Their distances are moved to our origin. Choosing the scaling copes with an overflow.
            with np.errstate(over="ignore", invalid="ignore"):
                gap = theirs[ORIGIN] - ours[ORIGIN]
                moved = theirs[COUNT] * gap
                ours[SQUARES] += theirs[SQUARES] + gap * (2 * theirs[SUM] + moved)
                ours[SUM] += theirs[SUM] + moved
                ours[SIZES] += theirs[SIZES] + np.abs(moved)
            ours[COUNT] += theirs[COUNT]
        whole.choose_afresh()
        return whole

    def choose_afresh(self) -> None:
        """The scaling of all the rows, whichever columns the first of them had centred."""
        self.scaling.centre.fill(0)
        self._choose(_ALL, self.scaling.centre[None, :0])

    def _choose(self, only: NDArray[np.int64], latest: Features) -> None:
        if not self.enabled:
            return
        centre, factor, centred = self.scaling
        epsilon = _EPSILON[self.data_type.itemsize]
        n_centred = choose_scaling(
            self._stats,
            self.rows_seen,
            self._may_centre,
            epsilon,
            only,
            self._skipped,
            centre,
            factor,
            self._centred,
        )
        if n_centred < 0:
            raise overflow(latest, "Scaling")
        if n_centred != len(centred) or centred.base is not self._centred:  # as after a pickle
            self.scaling = Scaling(centre, factor, self._centred[:n_centred])

    def unscaled(self, W: NDArray[Any], b: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """A layer that reads scaled columns, as one that reads them raw."""
        W = W.astype(np.float64) * self.scaling.factor
        return W, b - W @ self.scaling.centre


class Scan(NamedTuple):
    """What one pass over a dataset finds, before the first epoch."""

    scaler: Scaler
    batch_rows: list[int]  # how many rows each batch has to learn from
    mean_weight: float


def scan(data: Dataset, scale: bool, may_centre: bool = True) -> Scan:
    scaler, batch_rows, weight = None, [], 0.0
    for examples in examples_in(data, None):
        batch_rows.append(len(examples.rows) if examples else 0)
        if examples is None:
            continue
        weight += examples.mean_weight * len(examples.rows)
        if scaler is None:
            scaler = Scaler(examples, scale, may_centre)
        else:
            scaler.add(examples)
    if scaler is None:
        raise InputError(NOTHING_TO_LEARN)
    scaler.choose_afresh()
    return Scan(scaler, batch_rows, weight / sum(batch_rows))
