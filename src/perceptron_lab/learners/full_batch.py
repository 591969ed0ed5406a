"""The MLP's epochs on one small batch, in NumPy: `compiled/mlp.py` without the wait to compile."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.compiled.mlp import MLPParams
from perceptron_lab.compiled.scaling import Scaling
from perceptron_lab.gradients.backpropagation import fill_gradients, loss_of
from perceptron_lab.gradients.descent import (
    adam_rate,
    adam_step,
    as_layers,
    fading,
    momentum_step,
    penalised,
)
from perceptron_lab.learners.examples import Examples


class FullBatch:
    """All the rows, scaled, so that an epoch is one step."""

    def __init__(
        self, examples: Examples, scaling: Scaling, sizes: NDArray[Any], kinds: NDArray[Any]
    ) -> None:
        rows, self._sizes, self._kinds = examples.rows, sizes.tolist(), kinds.tolist()
        X = examples.X[rows] if examples.dense else examples.X[rows].toarray()
        self._X = (X.astype(np.float64) - scaling.centre) * scaling.factor
        self._labels = examples.labels[rows]
        units = np.arange(sizes[-1]) if sizes[-1] > 1 else 1  # a lone output stands for class 1
        self._targets = (self._labels[:, None] == units) * 1.0
        weights = examples.weights[rows] if len(examples.weights) else np.ones(len(rows))
        self._row_weights = weights[:, None] / examples.mean_weight

    @np.errstate(all="ignore")  # the learner reports an overflow
    def run_epochs(
        self,
        state: NDArray[Any],
        params: MLPParams,
        epochs_before: int,
        losses: NDArray[np.float64],
        mistakes: NDArray[np.int64],
    ) -> None:
        """Fill in each epoch's total loss and mistakes. `state` is as `run_batches` keeps it."""
        places = self._places(state.shape[1])
        w, slope, mean, square = np.array(state[:, places], np.float64, order="C")
        layers, gradients = as_layers(w, self._sizes), as_layers(slope, self._sizes)
        of_weights = slice(-sum(self._sizes[1:]))
        batch = self._X, self._targets, params.loss, self._row_weights
        for epoch in range(len(losses)):
            outputs = fill_gradients(layers, gradients, self._kinds, *batch)
            each = loss_of(params.loss, self._kinds[-1], outputs, self._targets)
            chosen = outputs.argmax(axis=1) if outputs.shape[1] > 1 else outputs[:, 0] >= 0.5
            losses[epoch] = (each * self._row_weights).sum()
            mistakes[epoch] = np.count_nonzero(chosen != self._labels)

            step = epochs_before + epoch + 1
            rate = params.rate * fading(step, params.fade_over)
            slope /= len(outputs)
            if params.l1 or params.l2:
                slope[of_weights] = penalised(
                    slope[of_weights], w[of_weights], params.l1, params.l2
                )
            if params.adam:
                w[:], mean, square = adam_step(w, slope, mean, square, adam_rate(rate, step))
            else:
                w[:], mean = momentum_step(w, slope, mean, rate, params.momentum)
        state[:, places] = w, slope, mean, square

    def _places(self, size: int) -> NDArray[np.intp]:
        """Where each weight lies in a row of `state`, which holds each W transposed."""
        weights, biases = as_layers(np.arange(size), self._sizes)
        return np.concatenate([*(W.reshape(W.shape[::-1]).T.ravel() for W in weights), *biases])
