"""A perceptron's weights while it learns, and their conversion from and to the user's units."""

import math
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.compiled.perceptron import (
    COUNTERS,
    PerceptronParams,
    PerceptronState,
    read_out,
    step_argmax,
    step_binary,
    step_ovr,
)
from perceptron_lab.compiled.rows import CACHE_LINE
from perceptron_lab.data.matrices import overflow
from perceptron_lab.learners.examples import Examples
from perceptron_lab.learners.scaler import Scaler
from perceptron_lab.learners.settings import Settings, check_weight_count, seed_of
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.rules.classes import unit_count
from perceptron_lab.rules.stopping import margin_epochs
from perceptron_lab.rules.update import TIES

RANDOM_START_DEVIATION = 0.01
AUTO_MARGIN = 4  # in updates: a right answer must be about this many clear of the boundary
_EPOCHS_AN_UPDATE = 5
# Of a row's squared length. Beside rows of length 1, a full step of the bias would move every
# other row's score as far as the weights move this one's.
_BIAS_SHARE = 1 / 30
# While averaging with a margin the last digits do not matter, so argmax takes float32 weights.
_MANY_VALUES = 4_000_000
_NARROW = 16  # columns: too few for their place in memory to matter


class PerceptronWeights:
    """In scaled units. It holds no row, so an estimator can keep it for `partial_fit`."""

    def __init__(
        self, scaler: Scaler, n_classes: int, settings: Settings, start: LinearModel | None
    ) -> None:
        centre, factor, _ = scaler.scaling
        n_units, width, dtype = unit_count(n_classes), len(factor), factor.dtype
        check_weight_count(n_classes, width)
        self.scaler, self.settings, self.seed = scaler, settings, seed_of(settings)
        argmax = settings.argmax
        self.step = step_binary if n_units == 1 else step_argmax if argmax else step_ovr
        averaging = settings.auto_margin and start is None and self.step is step_argmax
        if (
            averaging
            and scaler.dense
            and scaler.enabled
            and scaler.rows_seen * width >= _MANY_VALUES
        ):
            dtype = np.dtype(np.float32)
        zeros = aligned_zeros if width > _NARROW else np.zeros
        order: Any = "F" if self.step is step_argmax and not scaler.dense else "C"
        self.state = PerceptronState(
            zeros((n_units, width), dtype, order),
            np.zeros(n_units),
            zeros((n_units, width), dtype, order),
            np.zeros(n_units),
            np.zeros(1 if argmax else n_units, COUNTERS),
            np.empty(n_units, dtype),
        )
        if start is not None:
            self.state.W[:] = start.coef / factor
            self.state.b[:] = start.intercept + start.coef @ centre
        elif settings.init == "random":
            draws = np.random.default_rng(self.seed).normal(size=(n_units, width + 1))
            self.state.W[:] = RANDOM_START_DEVIATION * draws[:, :-1]
            if settings.fit_intercept:
                self.state.b[:] = RANDOM_START_DEVIATION * draws[:, -1]

    def params(
        self, mean_weight: float, stop: str, n_rows: int = 0, finishing: bool = False
    ) -> PerceptronParams:
        """The settings as the compiled loop takes them, for `n_rows` of this mean weight."""
        settings = self.settings
        auto = settings.auto_margin and not finishing
        margin = 0.0 if settings.margin == "auto" else float(settings.margin)
        bias_rate = 1.0 if settings.fit_intercept else 0.0
        if auto:
            updates: float = AUTO_MARGIN
            if n_rows and self.scaler.has_rare_features:  # which must be able to reach it in time
                updates = min(updates, margin_epochs(n_rows, True) / _EPOCHS_AN_UPDATE)
                if not self.scaler.enabled:
                    bias_rate *= min(1, self.scaler.mean_step / mean_weight * _BIAS_SHARE)
            margin = updates * float(settings.eta0) * self.scaler.mean_step
        if settings.scale and settings.tie == "mistake":
            # Scaling rounds, so a true tie can come out a hair to either side of zero.
            margin = max(margin, 1e-9 * settings.eta0 * mean_weight)
        return PerceptronParams(
            rate=float(settings.eta0),
            bias_rate=bias_rate,
            tie=TIES["mistake" if margin else settings.tie],
            margin=margin,
            average=settings.keep in ("auto", "average") and not finishing,
            shuffle=bool(settings.shuffle),
            seed=self.seed,
            block=1,  # a `Run` may raise it, once it has seen its rows
            stop_when_clean=stop != "never",
            stop_when_stalled=stop == "auto" and not auto,
        )

    def from_average(self) -> "PerceptronWeights":
        """A copy that goes on from the averaged weights, as if they had been held all along."""
        W, b, W_weighted_sum, b_weighted_sum, counters, products = self.state
        share = np.where(counters["latest"] > 0, 1 / counters["shown"], 0)
        dtype, order = self.scaler.scaling.factor.dtype, "F" if np.isfortran(W) else "C"
        average = aligned_zeros(W.shape, dtype, order)
        np.multiply(W_weighted_sum, -share.astype(dtype)[:, None], out=average)
        average += W
        fresh = np.zeros_like(counters)
        fresh["shown"] = counters["shown"]
        other = copy(self)
        other.state = PerceptronState(
            W=average,
            b=b - share * b_weighted_sum,
            W_weighted_sum=aligned_zeros(W.shape, dtype, order),
            b_weighted_sum=np.zeros_like(b),
            counters=fresh,
            products=products.astype(dtype),
        )
        return other

    def update_scaling(self, examples: Examples) -> None:
        """Take in new rows, and match their width of float."""
        state, dtype = self.state, examples.dtype
        if dtype != state.W.dtype:
            self.state = state._replace(
                W=state.W.astype(dtype),
                W_weighted_sum=state.W_weighted_sum.astype(dtype),
                products=state.products.astype(dtype),
            )
        self.scaler.update(examples)

    def model(self, averaged: bool, clean_keeps_last: bool = False) -> LinearModel:
        """The average or the last weights, in the user's units."""
        W = self.state.W
        coef, intercept = np.empty_like(W, np.float64), np.empty(len(W))
        scaling = self.scaler.scaling
        if not read_out(self.state, averaged, clean_keeps_last, scaling, coef, intercept):
            raise overflow(scaling.centre[None], "The weights")
        return LinearModel(coef, intercept, self.settings.tie)


def aligned_zeros(shape: tuple[int, ...], dtype: Any, order: Any = "C") -> NDArray[Any]:
    """On cache lines of their own. A SIMD load that straddles two lines costs double."""
    size = math.prod(shape) * dtype.itemsize
    buffer = np.zeros(size + 2 * CACHE_LINE, np.uint8)
    start = -buffer.ctypes.data % CACHE_LINE
    return np.ndarray(shape, dtype, buffer, start, order=order)
