"""The scaling of the columns, as measured on the rows seen so far."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.compiled.scaling import TALLY_ROWS, Scaling, choose_scaling, tally_columns
from perceptron_lab.data.matrices import Features, overflow
from perceptron_lab.training.examples import Examples

_ALL = np.empty(0, np.int64)


class Scaler:
    """Unless `enabled`, the centres stay 0 and the factors 1."""

    def __init__(self, examples: Examples, enabled: bool, may_centre: bool = True) -> None:
        width, dtype = examples.X.shape[1], examples.dtype
        self.rows_seen = 0
        self._enabled, self._may_centre = bool(enabled), bool(may_centre)
        # The tally is laid out for SIMD across a dense row, or for one cache line a sparse entry.
        layout: Any = "C" if examples.dense else "F"
        self._tally = np.zeros((TALLY_ROWS, width if enabled else 0), order=layout)
        self._centred = np.empty(width, np.uint64)
        self.scaling = Scaling(np.zeros(width, dtype), np.empty(width, dtype), self._centred[:0])
        self.scaling.factor.fill(1)
        self.measure(examples)

    def measure(self, examples: Examples) -> None:
        """Take in more rows, match their arithmetic, and bring the scaling up to date."""
        centre, factor, centred = self.scaling
        if examples.dtype != centre.dtype:
            centre, factor = centre.astype(examples.dtype), factor.astype(examples.dtype)
            self.scaling = Scaling(centre, factor, centred)
        only, X = _ALL, examples.X
        if not examples.dense and self.rows_seen and X.nnz < len(centre):
            # A small batch of wide data changes few columns: its own, and the centred ones.
            only = np.sort(np.concatenate([X.indices[: X.nnz], centred.view(np.int64)]))
        self.tally(examples)
        self._choose(only, X)

    def tally(self, examples: Examples) -> None:
        """Take in more rows. They count from the next `measure` or `choose_afresh`."""
        rows, fresh = examples.rows, self.rows_seen == 0
        self.rows_seen += len(rows)
        for part in examples.slices(rows) if self._enabled else ():
            tally_columns(examples.matrix, part, self._tally, fresh)
            fresh = False

    def choose_afresh(self) -> None:
        """The scaling of all the rows, whichever columns the first of them had centred."""
        self.scaling.centre.fill(0)
        self._choose(_ALL, self.scaling.centre[None, :0])

    def _choose(self, only: NDArray[np.int64], latest: Features) -> None:
        if not self._enabled:
            return
        centre, factor, centred = self.scaling
        n_centred = choose_scaling(
            self._tally, self.rows_seen, self._may_centre, only, centre, factor, self._centred
        )
        if n_centred < 0:
            raise overflow(latest, "Scaling")
        if n_centred != len(centred) or centred.base is not self._centred:  # as after a pickle
            self.scaling = Scaling(centre, factor, self._centred[:n_centred])

    def in_users_units(self, W: NDArray[Any], b: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """A layer that reads scaled columns, as one that reads them raw."""
        W = W.astype(np.float64) * self.scaling.factor
        return W, b - W @ self.scaling.centre
