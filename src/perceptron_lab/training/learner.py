"""The weights being learned, and their translation between scaled units and the user's."""

from typing import Any

import numpy as np

from perceptron_lab.data.matrices import overflow
from perceptron_lab.kernels.readout import read_out
from perceptron_lab.kernels.scaling import TALLY_ROWS, Scaling, choose_scaling, tally_columns
from perceptron_lab.kernels.showing import show_each, show_one, show_together
from perceptron_lab.kernels.state import PROGRESS, Units
from perceptron_lab.training.examples import Examples
from perceptron_lab.training.linear import LinearModel
from perceptron_lab.training.settings import Settings

RANDOM_START_DEVIATION = 0.01


class Learner:
    """Everything that training remembers, which is what lets a stream carry on."""

    def __init__(
        self, examples: Examples, n_classes: int, settings: Settings, start: LinearModel | None
    ) -> None:
        n_units, width = (1 if n_classes == 2 else n_classes), examples.X.shape[1]
        dtype = examples.dtype
        self.settings = settings
        self.seed = settings.seed()
        argmax = settings.multiclass == "argmax"
        self.show = show_one if n_units == 1 else show_together if argmax else show_each
        self.rows_seen = 0
        # The tally is laid out for SIMD across a dense row, or for one cache line a sparse entry.
        self._tally = np.zeros(
            (TALLY_ROWS, width if settings.scale else 0), order="C" if examples.dense else "F"
        )
        self._centred = np.empty(width, np.uint64)
        self.scaling = Scaling(np.zeros(width, dtype), np.empty(width, dtype), self._centred[:0])
        self.scaling.factor.fill(1)
        self.units = Units(
            np.zeros((n_units, width), dtype),
            np.zeros(n_units),
            np.zeros((n_units, width), dtype),
            np.zeros(n_units),
            np.zeros(1 if argmax else n_units, PROGRESS),
        )
        self.measure(examples)
        if start is not None:
            self.units.W[:] = start.coef / self.scaling.factor
            self.units.b[:] = start.intercept + start.coef @ self.scaling.centre
        elif settings.init == "random":
            draws = np.random.default_rng(self.seed).normal(size=(n_units, width + 1))
            self.units.W[:] = RANDOM_START_DEVIATION * draws[:, :-1]
            self.units.b[:] = RANDOM_START_DEVIATION * draws[:, -1] * settings.fit_intercept

    def measure(self, examples: Examples) -> None:
        """Take in new rows: match their arithmetic, and bring the scaling up to date."""
        if examples.dtype != self.units.W.dtype:
            self._convert(examples.dtype)
        rows, fresh = examples.rows, self.rows_seen == 0
        self.rows_seen += len(rows)
        if not self.settings.scale:
            return
        step = examples.slice_rows(1)
        for start in range(0, len(rows), step):
            part = rows[start : start + step]
            tally_columns(examples.matrix, part, self._tally, fresh and start == 0)
        may_centre = bool(self.settings.fit_intercept)  # a centre would act as a bias
        centre, factor, centred = self.scaling
        n_centred = choose_scaling(
            self._tally, self.rows_seen, may_centre, centre, factor, self._centred
        )
        if n_centred < 0:
            raise overflow(examples.X, "Scaling")
        if n_centred != len(centred):
            self.scaling = Scaling(centre, factor, self._centred[:n_centred])

    def model(self, averaged: bool, clean_keeps_last: bool = False) -> LinearModel:
        """The average or the last weights, in the user's units."""
        W = self.units.W
        coef, intercept = np.empty(W.shape), np.empty(len(W))
        centre, factor, _ = self.scaling
        if not read_out(self.units, averaged, clean_keeps_last, centre, factor, coef, intercept):
            raise overflow(self.scaling.centre[None], "The weights")
        return LinearModel(coef, intercept, self.settings.tie)

    def _convert(self, dtype: np.dtype[Any]) -> None:
        W, b, W_lag, b_lag, progress = self.units
        centre, factor, centred = self.scaling
        self.units = Units(W.astype(dtype), b, W_lag.astype(dtype), b_lag, progress)
        self.scaling = Scaling(centre.astype(dtype), factor.astype(dtype), centred)
