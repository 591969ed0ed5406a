"""The weights being learned, and their translation between scaled units and the user's."""

import math
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.compiled.readout import read_out
from perceptron_lab.compiled.rows import CACHE_LINE
from perceptron_lab.compiled.showing import show_each, show_one, show_together
from perceptron_lab.compiled.state import PROGRESS, RUNNING, Units
from perceptron_lab.data.matrices import overflow
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.rules.stopping import Stop
from perceptron_lab.rules.units import unit_count
from perceptron_lab.training.examples import Examples
from perceptron_lab.training.scaler import Scaler
from perceptron_lab.training.settings import Settings, seed_of

RANDOM_START_DEVIATION = 0.01
_NARROW = 16  # columns: too few for their place in memory to matter


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """On cache lines of their own. A SIMD load that straddles two lines costs double."""
    size = math.prod(shape) * dtype.itemsize
    room = np.zeros(size + 2 * CACHE_LINE, np.uint8)
    start = -room.ctypes.data % CACHE_LINE
    return np.ndarray(shape, dtype, room, start)


class Learner:
    """Everything that training remembers, which is what lets a stream carry on."""

    def __init__(
        self,
        examples: Examples,
        n_classes: int,
        settings: Settings,
        start: LinearModel | None,
        scaler: Scaler | None = None,
    ) -> None:
        n_units, width = unit_count(n_classes), examples.X.shape[1]
        dtype = examples.dtype
        self.settings = settings
        self.seed = seed_of(settings)
        argmax = settings.multiclass == "argmax"
        self.show = show_one if n_units == 1 else show_together if argmax else show_each
        # Without a bias nothing is centred, since a centre would act as one.
        self.scaler = scaler or Scaler(examples, settings.scale, may_centre=settings.fit_intercept)
        zeros = aligned_zeros if width > _NARROW else np.zeros
        self.units = Units(
            zeros((n_units, width), dtype),
            np.zeros(n_units),
            zeros((n_units, width), dtype),
            np.zeros(n_units),
            np.zeros(1 if argmax else n_units, PROGRESS),
        )
        if start is not None:
            self.units.W[:] = start.coef / self.scaler.scaling.factor
            self.units.b[:] = start.intercept + start.coef @ self.scaler.scaling.centre
        elif settings.init == "random":
            draws = np.random.default_rng(self.seed).normal(size=(n_units, width + 1))
            self.units.W[:] = RANDOM_START_DEVIATION * draws[:, :-1]
            self.units.b[:] = RANDOM_START_DEVIATION * draws[:, -1] * settings.fit_intercept

    def measure(self, examples: Examples) -> None:
        """Take in new rows: match their arithmetic, and bring the scaling up to date."""
        if (dtype := examples.dtype) != self.units.W.dtype:
            W, b, W_lag, b_lag, progress = self.units
            self.units = Units(W.astype(dtype), b, W_lag.astype(dtype), b_lag, progress)
        self.scaler.measure(examples)

    def why_erring(self) -> Stop | None:
        """Why a finished run's last epoch still had mistakes; None if it had none."""
        standing = self.units.progress
        if not any(latest := standing["latest"].tolist()):
            return None
        erring = compress(standing["status"].tolist(), latest)
        return Stop.LIMIT if RUNNING in erring else Stop.PLATEAU

    def final_model(self) -> LinearModel:
        """The weights that `keep` asks for after whole epochs. A pocket holds its own."""
        keep = self.settings.keep
        return self.model(keep != "last", clean_keeps_last=keep == "auto")

    def model(self, averaged: bool, clean_keeps_last: bool = False) -> LinearModel:
        """The average or the last weights, in the user's units."""
        W = self.units.W
        coef, intercept = np.empty(W.shape), np.empty(len(W))
        scaling = self.scaler.scaling
        if not read_out(self.units, averaged, clean_keeps_last, scaling, coef, intercept):
            raise overflow(scaling.centre[None], "The weights")
        return LinearModel(coef, intercept, self.settings.tie)
