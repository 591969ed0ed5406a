"""The MLP as a learner: mini-batch gradient descent, restarted from new weights if it sticks."""

import time
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.compiled.mlp import MLPParams, run_batches
from perceptron_lab.compiled.products import compressed, mostly_zeros, sparse_buffer
from perceptron_lab.data.matrices import check_finite
from perceptron_lab.errors import InputError
from perceptron_lab.gradients.activations import ACTIVATIONS
from perceptron_lab.gradients.backpropagation import LOSSES
from perceptron_lab.gradients.descent import as_layers, starting_weights
from perceptron_lab.learners.dataset import Dataset, MemoryDataset
from perceptron_lab.learners.examples import Examples, examples_in
from perceptron_lab.learners.full_batch import FullBatch
from perceptron_lab.learners.learner import Arrays, FitResult, Learner, Progress, Status
from perceptron_lab.learners.scaler import Scaler, Scan, scan
from perceptron_lab.learners.settings import MAX_WEIGHTS, TINY_ROWS, NetworkSettings, seed_of
from perceptron_lab.networks.network import Network
from perceptron_lab.rules.classes import unit_count
from perceptron_lab.rules.stopping import Stop, loss_has_stalled

TINY_WEIGHTS, TINY_RESTARTS = 500, 30
# A job within all of these takes NumPy a few hundredths of a second, and seconds to compile.
_NUMPY_ROWS, _NUMPY_WEIGHTS, _NUMPY_STEPS = 16, 2000, 1000
_SLICE_WORK = 1 << 28  # multiply-adds in one kernel call
_SLICE_SECONDS = 0.03
_SPARSE_UNITS = 64  # from this first layer up, skipping zeros beats BLAS
_RELU_UNITS = 32  # a narrower layer cannot spare the ReLU units that die
_LEVELLED = 0.9  # of the loss ten epochs before
_CONFIDENT = 0.01  # a mean loss this low, with no mistake, is not worth lowering


class MLPLearner(Learner):
    """Each of the dataset's batches is cut into mini-batches, and each of those is a step."""

    _losses: list[float]  # the mean, in each epoch

    def __init__(self, data: Dataset, settings: NetworkSettings) -> None:
        self.data, self.max_epochs, self._settings = data, int(settings.max_iter), settings
        hidden = np.ravel(settings.hidden).astype(int).tolist()
        self._sizes = [data.n_features, *hidden, unit_count(data.n_classes)]
        self._size = sum((inputs + 1) * units for inputs, units in pairwise(self._sizes))
        softmax = self._sizes[-1] > 1 and settings.loss == "cross-entropy"
        if (activation := settings.activation) == "auto":
            activation = "relu" if min(hidden, default=0) >= _RELU_UNITS else "tanh"
        self._activations = [activation] * len(hidden)
        self._activations.append("softmax" if softmax else "sigmoid")
        kinds = [ACTIVATIONS.index(name) for name in self._activations]
        self._layers = np.array(self._sizes), np.array(kinds)

        examples = self._in_memory(data) if isinstance(data, MemoryDataset) else None
        if examples:
            found = Scan(
                Scaler(examples, settings.scale), [len(examples.rows)], examples.mean_weight
            )
        else:
            found = scan(data, settings.scale)
        self._scaler, batch_rows, self._mean_weight = found
        self._n_rows, self._n_batches = sum(batch_rows), len(batch_rows)
        batch_size = int(min(settings.batch_size, max(batch_rows)))
        widest = max(self._sizes if self._scaler.dense else self._sizes[1:])
        if max(self._size, batch_size * widest) > MAX_WEIGHTS:
            raise InputError(
                f"Layers of {self._sizes} in batches of {batch_size:,} are past the limit of "
                f"{MAX_WEIGHTS:,} numbers. Use fewer units or smaller batches."
            )
        self._per_epoch = sum(-(-rows // batch_size) for rows in batch_rows)
        self._params = self._make_params(batch_size)
        self._random = np.random.default_rng(self._params.seed)

        # Sparse rows are centred after their product, where a far centre would cost digits.
        centre, factor, _ = self._scaler.scaling
        own_width = self._scaler.dense or np.abs(centre * factor).max() < 16
        self._dtype = self._scaler.data_type if own_width else np.dtype(np.float64)
        self._rows = examples.rows if examples else np.empty(0, np.uint32)
        self._whole = self._laid_out(examples) if examples else None
        # Size alone decides this, never what is cached, since the last digits of a result differ.
        self._full_batch = None
        if examples and self._n_rows == batch_size <= _NUMPY_ROWS and self._size <= _NUMPY_WEIGHTS:
            self._full_batch = FullBatch(examples, self._scaler.scaling, *self._layers)

        # Short epochs run several between two looks at the loss. A long one runs in slices.
        self._max_slice = _SLICE_WORK // ((batch_size + 20) * self._size) + 1
        steps_per_look = min(150 if settings.stop == "never" else 30, self._max_slice)
        self._epochs_per_look = max(steps_per_look // self._per_epoch, 1)
        self._slice, self._restarts = self._max_slice // 64 + 1, 0
        self._start()

    def advance(self, last_epoch: int, progress: Progress | None) -> None:
        epoch, per_epoch = len(self.mistakes), self._per_epoch
        if self._whole:
            n_epochs = min(
                self._epochs_per_look - epoch % self._epochs_per_look, last_epoch - epoch
            )
            losses, mistakes = np.zeros(n_epochs), np.zeros(n_epochs, np.int64)
            if self._full_batch and (self._restarts + 1) * self.max_epochs <= _NUMPY_STEPS:
                self._full_batch.run_epochs(self._state, self._params, epoch, losses, mistakes)
                if progress:
                    progress(epoch + n_epochs, int(mistakes[-1]))
            else:
                self._descend(
                    self._whole, self._order, epoch * per_epoch, epoch, losses, mistakes, progress
                )
        else:
            losses, mistakes, step = np.zeros(1), np.zeros(1, np.int64), epoch * per_epoch
            for k, examples in enumerate(examples_in(self.data, epoch)):
                if examples:
                    number = epoch * self._n_batches + k  # gives each pass a shuffle of its own
                    inputs = self._laid_out(examples)
                    step += self._descend(
                        inputs, examples.rows, step, number, losses, mistakes, progress
                    )
        self._losses += (losses / self._n_rows).tolist()
        self.mistakes += mistakes.tolist()
        if not (np.isfinite(self._losses[-1]) and np.isfinite(self._state[0]).all()):
            raise InputError("The weights overflowed. Lower the learning rate, or scale the data.")

    def status(self) -> Status:
        wanted, losses, stop = self._settings.stop, self._losses, None
        if len(losses) >= self.max_epochs:
            # As the rate fades the loss may creep down to the last, and that is a normal end.
            levelled = len(losses) > 20 and losses[-1] > _LEVELLED * losses[-11]
            stop = Stop.PLATEAU if levelled and wanted == "auto" else Stop.LIMIT
        elif len(losses) % self._epochs_per_look:
            return Status(None, False)
        elif wanted == "auto" and loss_has_stalled(losses, self._per_epoch):
            stop = Stop.PLATEAU
        if stop:  # the epoch's own updates may have mended its last few mistakes
            return Status(stop, self.mistakes[-1] <= 1 + self._n_rows // 1000)
        enough = wanted == "converged" or (wanted == "auto" and losses[-1] < _CONFIDENT)
        return Status(None, enough and not self.mistakes[-1])

    def result(self, reason: Stop) -> FitResult:
        weights, biases = as_layers(self._state[0].astype(np.float64, copy=False), self._sizes)
        weights = [W.reshape(W.shape[::-1]).T for W in weights]  # the kernel's are transposed
        weights[0], biases[0] = self._scaler.unscaled(weights[0], biases[0])
        return FitResult(
            predictor=Network(list(zip(weights, biases, strict=True)), self._activations),
            reason=reason,
            mistakes=self.mistakes,
            last_mistakes=self.mistakes[-1],
            factors=self._scaler.scaling.factor,
            advice="More hidden units or epochs fit the training rows more closely.",
            losses=self._losses,
        )

    def next_phase(self, reason: Stop) -> bool:
        allowed = self._settings.restarts
        if isinstance(allowed, str):
            tiny = self._n_rows <= TINY_ROWS and self._size <= TINY_WEIGHTS
            may_stick = len(self._sizes) > 2 and self._settings.stop != "never"
            allowed = TINY_RESTARTS if tiny and may_stick else 0
        if self._restarts >= allowed:
            return False
        self._restarts += 1
        self._start()
        return True

    def better(self, earlier: FitResult, later: FitResult) -> FitResult:
        best = later if later.converged or later.losses[-1] < earlier.losses[-1] else earlier
        return best._replace(restarts=self._restarts)

    def to_arrays(self) -> Arrays:
        return {
            "state": self._state,
            "order": self._order,
            "losses": np.array(self._losses),
            "mistakes": np.array(self.mistakes, np.int64),
        }

    def restore(self, arrays: Arrays) -> None:
        self._state[:], self._order[:] = arrays["state"], arrays["order"]
        self._losses, self.mistakes = arrays["losses"].tolist(), arrays["mistakes"].tolist()

    def _in_memory(self, data: MemoryDataset) -> Examples:
        examples = Examples(data.batch)
        if not self._settings.scale:
            check_finite(examples.X)
        if examples.dense and self._sizes[1] >= _SPARSE_UNITS and mostly_zeros(examples.X):
            return Examples(data.batch._replace(X=compressed(examples.matrix)))
        return examples

    def _make_params(self, batch_size: int) -> MLPParams:
        settings, per_epoch, fade_over = self._settings, self._per_epoch, 0
        if not isinstance(settings.learning_rate, str):
            rate = float(settings.learning_rate)
        else:
            fade_over = min(self.max_epochs * per_epoch, 2**60)
            # Few weights can take long steps; many weights, or many noisy steps, need short ones.
            if settings.solver == "sgd":
                rate = 0.3 if per_epoch == 1 else 0.05
            else:
                rate = min(max(0.3 / (self._size * max(per_epoch / 10, 1)) ** 0.5, 0.002), 0.1)
        if isinstance(l2 := settings.l2, str):  # on a few rows, 1 / rows would outweigh the data
            l2 = 1 / self._n_rows if self._n_rows > TINY_ROWS else 0.0
        return MLPParams(
            loss=LOSSES.index(settings.loss),
            adam=settings.solver == "adam",
            rate=rate,
            momentum=float(settings.momentum),
            l1=float(settings.l1),
            l2=float(l2),
            batch_size=batch_size,
            shuffle=bool(settings.shuffle),
            seed=seed_of(settings),
            fade_over=fade_over,
        )

    def _start(self) -> None:
        """From new random weights."""
        self._state = np.zeros((4, self._size), self._dtype)
        weights, biases = as_layers(starting_weights(self._sizes, self._random), self._sizes)
        np.concatenate([*(W.T.ravel() for W in weights), *biases], out=self._state[0])
        self._order = self._rows.copy()  # in memory, each epoch shuffles the last one's order
        self._losses, self.mistakes = [], []

    def _laid_out(self, examples: Examples) -> tuple[Any, ...]:
        """The first arguments of `run_batches`. Weights have a mean of 1, to suit the rate."""
        scaling, batch_size = self._scaler.scaling, self._params.batch_size
        if examples.dense:
            buffer: Any = np.empty((batch_size, self._sizes[0]), self._dtype)
        else:
            buffer = sparse_buffer(examples.matrix, batch_size, scaling, self._dtype)
        weights = examples.weights / self._mean_weight
        return examples.matrix, examples.labels, weights, scaling, buffer

    def _descend(
        self,
        inputs: tuple[Any, ...],
        order: NDArray[np.uint32],
        steps_before: int,
        passes_before: int,
        losses: NDArray[np.float64],
        mistakes: NDArray[np.int64],
        progress: Progress | None,
    ) -> int:
        """Make a pass for each entry of `losses`, in slices for Ctrl-C. Returns the steps."""
        fixed: list[Any] = [*inputs, order, *self._layers, self._state, self._params]
        step, end = 0, len(losses) * -(-len(order) // self._params.batch_size)
        while step < end:
            began, stop = time.perf_counter(), min(step + self._slice, end)
            part: list[Any] = [steps_before, passes_before, step, stop, losses, mistakes]
            run_batches(*fixed + part)
            # On a busy machine BLAS's threads can make a step a hundred times slower.
            quick = time.perf_counter() - began < _SLICE_SECONDS
            self._slice = min(2 * self._slice, self._max_slice) if quick else self._slice // 4 + 1
            step = stop
            if progress:
                latest = self.mistakes[-1] if self.mistakes else None
                progress((steps_before + step) / self._per_epoch, latest)
        return end
