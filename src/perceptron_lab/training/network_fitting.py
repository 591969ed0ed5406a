"""Train a network by backpropagation: choose the rate, run the epochs, restart if stuck."""

import time
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.compiled.batches import Descent, run_batches
from perceptron_lab.compiled.compressing import compressed, mostly_zeros
from perceptron_lab.compiled.sparse_batches import sparse_room
from perceptron_lab.data.matrices import Features, check_finite
from perceptron_lab.errors import InputError
from perceptron_lab.gradients.activations import ACTIVATIONS
from perceptron_lab.gradients.backpropagation import LOSSES
from perceptron_lab.gradients.descent import as_layers, starting_weights
from perceptron_lab.networks.network import Network
from perceptron_lab.rules.stopping import Stop
from perceptron_lab.rules.units import unit_count
from perceptron_lab.training.examples import Examples
from perceptron_lab.training.outcome import Fit, Progress, describe
from perceptron_lab.training.scaler import Scaler
from perceptron_lab.training.settings import NetworkSettings, check, seed_of
from perceptron_lab.writing.document import count

MAX_VALUES = 200_000_000  # of the weights, and of one batch in one layer
TINY_ROWS, TINY_WEIGHTS, TINY_RESTARTS = 64, 500, 30
_SLICE_WORK = 1 << 28  # multiply-adds in one kernel call
_SLICE_SECONDS = 0.03
_SPARSE_UNITS = 64  # from this first layer up, skipping zeros beats BLAS
_CONFIDENT = 0.01  # a mean loss this low, with no mistake, is not worth lowering


class Attempt(NamedTuple):
    """One run from one random start."""

    network: Network
    reason: Stop
    losses: list[float]
    mistakes: list[int]
    restarts: int = 0


def fit_network(
    X: Features,
    codes: NDArray[Any],
    n_classes: int,
    settings: NetworkSettings,
    *,
    rows: NDArray[Any] | None = None,
    progress: Progress | None = None,
) -> Fit:
    check(settings)
    trainer = _Trainer(Examples(X, codes, rows=rows), n_classes, settings, progress)
    restarts = settings.restarts
    if isinstance(restarts, str):
        tiny = len(trainer.examples.rows) <= TINY_ROWS and trainer.size <= TINY_WEIGHTS
        restarts = TINY_RESTARTS * (tiny and len(trainer.sizes) > 2 and settings.stop != "never")
    best, made = trainer.attempt(), 0
    while best.reason is not Stop.CONVERGED and made < restarts:
        made += 1
        best = min(
            best, trainer.attempt(), key=lambda a: (a.reason is not Stop.CONVERGED, a.losses[-1])
        )

    ending = describe(best.reason, best.mistakes, watched="the loss")
    if made:
        ending += (
            f" It stuck in a local minimum and restarted {count(made, 'time')} from new weights."
        )
    cause = " More hidden units or more epochs may help." * (best.reason is not Stop.CONVERGED)
    return Fit(
        best.network, best.reason, ending, best.mistakes, cause, best._replace(restarts=made)
    )


class _Trainer:
    def __init__(
        self,
        examples: Examples,
        n_classes: int,
        settings: NetworkSettings,
        progress: Progress | None,
    ) -> None:
        self.examples, self._settings, self._progress = examples, settings, progress
        hidden = np.ravel(settings.hidden).astype(int).tolist()
        self.sizes = [examples.X.shape[1], *hidden, unit_count(n_classes)]
        self.size = sum((inputs + 1) * units for inputs, units in pairwise(self.sizes))
        batch_size = int(min(settings.batch_size, len(examples.rows)))
        widest = max(self.sizes if examples.dense else self.sizes[1:])
        if max(self.size, batch_size * widest) > MAX_VALUES:
            raise InputError(
                f"Layers of {self.sizes} in batches of {batch_size:,} are past the limit of "
                f"{MAX_VALUES:,} numbers. Use fewer units or smaller batches."
            )
        if not settings.scale:
            check_finite(examples.X)
        self._lay_out(batch_size)
        shared = self.sizes[-1] > 1 and settings.loss == "cross-entropy"
        self._activations = [settings.activation] * len(hidden) + [
            "softmax" if shared else "sigmoid"
        ]
        self._per_epoch = -(-len(examples.rows) // batch_size)
        self._random = np.random.default_rng(seed := seed_of(settings))
        self._plan = Descent(
            LOSSES.index(settings.loss),
            settings.solver == "adam",
            self._rate(),
            float(settings.momentum),
            float(settings.l1),
            float(settings.l2),
            batch_size,
            bool(settings.shuffle),
            seed,
            min(int(settings.max_iter) * self._per_epoch, 2**60)
            * (settings.learning_rate == "auto"),
        )

    def _lay_out(self, batch_size: int) -> None:
        """Choose dense or sparse products and their width of float, and make room for a batch."""
        examples = self.examples
        if examples.dense and self.sizes[1] >= _SPARSE_UNITS and mostly_zeros(examples.X):
            sparse = compressed(examples.matrix)
            examples = self.examples = Examples(sparse, examples.labels, rows=examples.rows)
        self._scaler = Scaler(examples, self._settings.scale)
        centre, factor, _ = scaling = self._scaler.scaling
        # Sparse rows are centred after their product, where a far centre would cost digits.
        own_width = examples.dense or np.abs(centre * factor).max() < 16
        self._dtype = examples.X.dtype if own_width else np.float64
        self._room = (
            np.empty((batch_size, self.sizes[0]), self._dtype)
            if examples.dense
            else sparse_room(examples.matrix, batch_size, scaling, self._dtype)
        )

    def _rate(self) -> float:
        """Few weights can take long strides; many weights, or many noisy steps, need short ones."""
        if not isinstance(self._settings.learning_rate, str):
            return float(self._settings.learning_rate)
        if self._settings.solver == "sgd":
            return 0.3 if self._per_epoch == 1 else 0.05
        return min(max(0.3 / (self.size * max(self._per_epoch / 10, 1)) ** 0.5, 0.002), 0.1)

    def attempt(self) -> Attempt:
        examples, settings, per_epoch = self.examples, self._settings, self._per_epoch
        scaling, n = self._scaler.scaling, len(examples.rows)
        state = np.zeros((4, self.size), self._dtype)
        weights, biases = as_layers(starting_weights(self.sizes, self._random), self.sizes)
        np.concatenate([*(W.T.ravel() for W in weights), *biases], out=state[0])
        kinds = np.array([ACTIVATIONS.index(name) for name in self._activations])
        fixed = examples.matrix, examples.labels, examples.rows.copy(), scaling, self._room
        shape = np.array(self.sizes), kinds, state, self._plan
        # Short epochs run several to a round; a long one runs in slices, for Ctrl-C.
        per_call = _SLICE_WORK // ((self._plan.batch_size + 20) * self.size) + 1
        per_round = max(min(150 if settings.stop == "never" else 30, per_call) // per_epoch, 1)
        losses: list[float] = []
        mistakes: list[int] = []
        reason, stride = None, per_call // 64 + 1
        while reason is None:
            epochs = min(per_round, settings.max_iter - len(losses))
            summed, wrong = np.zeros(epochs), np.zeros(epochs, np.int64)
            done = len(losses)
            start, end = done * per_epoch, (done + epochs) * per_epoch
            while start < end:
                began, stop = time.perf_counter(), min(start + stride, end)
                log = summed[start // per_epoch - done :], wrong[start // per_epoch - done :]
                run_batches(*fixed, *shape, start, stop, *log)
                # On a busy machine BLAS's threads can make a step a hundred times slower.
                quick = time.perf_counter() - began < _SLICE_SECONDS
                start, stride = stop, min(2 * stride, per_call) if quick else stride // 4 + 1
                if self._progress:
                    self._progress(start / per_epoch, mistakes[-1] if mistakes else None)
            losses += (summed / n).tolist()
            mistakes += wrong.tolist()
            if not (np.isfinite(losses[-1]) and np.isfinite(state[0]).all()):
                raise InputError(
                    "The weights overflowed. Lower the learning rate, or scale the data."
                )
            reason = self._reason(losses, mistakes, state)
        return Attempt(self._network(state), reason, losses, mistakes)

    def _reason(self, losses: list[float], mistakes: list[int], state: NDArray[Any]) -> Stop | None:
        stop, reason = self._settings.stop, None
        # Wait ten epochs, and at least 200 steps, for the loss to fall by a hundredth.
        wait = max(10, 200 // self._per_epoch)
        if len(losses) >= self._settings.max_iter:
            reason = Stop.LIMIT
        elif (
            stop == "auto"
            and len(losses) > wait
            and min(losses[-wait:]) > 0.99 * min(losses[:-wait])
        ):
            reason = Stop.PLATEAU
        enough = stop == "converged" or (stop == "auto" and losses[-1] < _CONFIDENT)
        near = mistakes[-1] <= (1 + len(self.examples.rows) // 1000 if reason else 0)
        return Stop.CONVERGED if near and (reason or enough) and self._all_right(state) else reason

    def _all_right(self, state: NDArray[Any]) -> bool:
        network, examples = self._network(state), self.examples
        step = min(2000, (1 << 22) // examples.row_size + 1)
        blocks = (examples.rows[i : i + step] for i in range(0, len(examples.rows), step))
        return all((network.predict(examples.X[b]) == examples.labels[b]).all() for b in blocks)

    def _network(self, state: NDArray[Any]) -> Network:
        weights, biases = as_layers(state[0].astype(np.float64, copy=False), self.sizes)
        weights = [W.reshape(W.shape[::-1]).T for W in weights]  # the kernel's are transposed
        weights[0], biases[0] = self._scaler.in_users_units(weights[0], biases[0])
        return Network(list(zip(weights, biases, strict=True)), self._activations)
