"""Backpropagation over mini-batches, compiled from the NumPy in `gradients`.

Array expressions compile and run far slower than loops, so a formula on arrays is applied here to
one number at a time. Only the matrix products, softmax and tanh have bodies of their own.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import carray, njit, types

from perceptron_lab.compiled.jit import (
    ALLOCATING,
    INLINED,
    allocating_kernel,
    data_pointer,
    implements,
    inlined,
)
from perceptron_lab.compiled.products import first_rows, write_batch
from perceptron_lab.compiled.rows import Array, Matrix, shuffle
from perceptron_lab.compiled.scaling import Scaling
from perceptron_lab.gradients import activations, backpropagation, descent
from perceptron_lab.gradients.activations import (
    RELU,
    SIGMOID,
    SOFTMAX,
    TANH,
    activate,
    output_of,
    slope_at,
)
from perceptron_lab.gradients.backpropagation import (
    SQUARED,
    backward,
    forward,
    gradient,
    loss_of,
    weighted,
)
from perceptron_lab.gradients.descent import (
    ADAM,
    adam_rate,
    adam_step,
    as_layers,
    fading,
    momentum_step,
    penalised,
)
from perceptron_lab.rules.vectors import like

# Pasted into the kernel before typing, which spares compiling all that they call twice more.
_forward, _backward = map(njit(inline="always"), (forward, backward))
for _formula in (
    adam_rate,
    adam_step,
    fading,
    loss_of,
    momentum_step,
    output_of,
    penalised,
    slope_at,
):
    inlined(_formula)


class MLPParams(NamedTuple):
    """The settings, as numbers."""

    loss: int
    adam: bool
    rate: float
    momentum: float
    l1: float
    l2: float
    batch_size: int
    shuffle: bool
    seed: int
    fade_over: int  # the steps over which the rate fades, or 0 to hold it


class Targets(NamedTuple):
    """A batch's targets: the class and the weight of each of its rows."""

    labels: Array
    weights: Array  # empty if every row weighs 1
    rows: Array


@allocating_kernel
def run_batches(
    X: Matrix,
    labels: Array,
    row_weights: Array,
    scaling: Scaling,
    buffer: Array,
    order: Array,
    sizes: Array,
    kinds: Array,
    state: Array,
    params: MLPParams,
    steps_before: int,
    passes_before: int,
    first: int,
    last: int,
    losses: Array,
    mistakes: Array,
) -> None:
    """Take steps `first` up to `last`, through `order`, adding to each pass's loss and mistakes.

    The rows of `state` are the parameters, their gradient, and the optimiser's two averages.
    `buffer` holds the batch: an array, or a SparseBatch. `steps_before` and `passes_before`
    count what came before step 0.
    """
    weights, biases = as_layers(state[0], sizes)
    of_weights, of_biases = as_layers(state[1], sizes)
    n_weights = state.shape[1]
    for k in range(len(biases)):
        n_weights -= len(biases[k])
    per_pass = (len(order) - 1) // params.batch_size + 1
    for step in range(first, last):
        epoch, batch = step // per_pass, step % per_pass
        if batch == 0 and params.shuffle and per_pass > 1:
            shuffle(order, params.seed, passes_before + epoch)
        rows = order[batch * params.batch_size : (batch + 1) * params.batch_size]
        if per_pass > 1 or step == first:  # a batch of all the rows never changes
            write_batch(X, rows, scaling, buffer)
        inputs, targets = first_rows(buffer, len(rows)), Targets(labels, row_weights, rows)

        # The first layer goes apart, since its inputs may be sparse and a list has one type.
        hidden = activate(kinds[0], weighted(inputs, weights[0]), biases[0])
        outputs = _forward(weights, biases, kinds, hidden, 1)
        deltas = _backward(weights, kinds, outputs, targets, params.loss)
        gradient(deltas[0], inputs, of_weights[0], of_biases[0])
        for k in range(1, len(weights)):
            gradient(deltas[k], outputs[k], of_weights[k], of_biases[k])
        _descend(state, n_weights, len(rows), steps_before + step + 1, params)

        loss, wrong = _loss_and_mistakes(params.loss, kinds[-1], outputs[-1], targets)
        losses[epoch] += loss
        mistakes[epoch] += wrong


@inlined
def _descend(state: Array, n_weights: int, n_rows: int, step: int, params: MLPParams) -> None:
    w, total, mean, square = state[0], state[1], state[2], state[3]
    rate = params.rate * fading(step, params.fade_over)
    share, stride = like(w, 1 / n_rows), like(w, adam_rate(rate, step))
    constants = like(w, ADAM[0]), like(w, ADAM[1]), like(w, ADAM[2]), like(w, ADAM[3])
    if params.l1 or params.l2:
        for i in range(n_weights):  # biases go free
            total[i] = penalised(total[i], w[i], n_rows * params.l1, n_rows * params.l2)
    if params.adam:
        for i in range(len(w)):
            slope = total[i] * share
            w[i], mean[i], square[i] = adam_step(w[i], slope, mean[i], square[i], stride, constants)
    else:
        for i in range(len(w)):
            w[i], mean[i] = momentum_step(w[i], total[i] * share, mean[i], rate, params.momentum)


@inlined
def _loss_and_mistakes(loss: int, kind: int, outputs: Array, targets: Targets) -> tuple[float, int]:
    """A batch's total loss, and its mistakes."""
    total, wrong = 0.0, 0
    for i in range(len(outputs)):
        winner = 0
        weight = targets.weights[targets.rows[i]] if len(targets.weights) else 1.0
        for k in range(outputs.shape[1]):
            output, wanted = outputs[i, k] * 1.0, target(targets, outputs, i, k)
            if loss == SQUARED:
                total += weight * loss_of(loss, kind, output, wanted)
            elif wanted or kind != SOFTMAX:  # with a target of 0 or 1, one logarithm is enough
                total += weight * loss_of(loss, SOFTMAX, output if wanted else 1.0 - output, 1.0)
            winner = k if outputs[i, k] > outputs[i, winner] else winner
        chosen = outputs.shape[1] > 1 or outputs[i, 0] >= 0.5
        wrong += chosen != (target(targets, outputs, i, winner) == 1)
    return total, wrong


@inlined
def target(targets: Targets, outputs: Array, i: int, k: int) -> float:
    """What output k should be for the batch's row i. A lone output stands for class 1."""
    return 1.0 if targets.labels[targets.rows[i]] == k + (outputs.shape[1] == 1) else 0.0


@implements(backpropagation.error, ALLOCATING)
def _error(outputs: Any, targets: Any) -> Any:
    if not isinstance(outputs, types.Array):
        return backpropagation.error

    def error(outputs: Array, targets: Targets) -> Array:
        errors = np.empty(outputs.shape, outputs.dtype)
        for i in range(len(outputs)):
            weight = targets.weights[targets.rows[i]] if len(targets.weights) else 1.0
            for k in range(outputs.shape[1]):
                wanted = target(targets, outputs, i, k)
                errors[i, k] = weight * backpropagation.error(outputs[i, k], wanted)
        return errors

    return error


@implements(descent.as_layers, ALLOCATING)
def _as_layers(flat: Any, sizes: Any) -> Any:
    def as_layers(flat: Array, sizes: Array) -> tuple[list[Array], list[Array]]:
        """With each W transposed, as the compiled products take it."""
        weights, biases, start = [], [], 0
        for k in range(1, len(sizes)):
            weights.append(carray(data_pointer(flat[start:]), (sizes[k - 1], sizes[k])))
            start += sizes[k] * sizes[k - 1]
        for k in range(1, len(sizes)):
            biases.append(flat[start : start + sizes[k]])
            start += sizes[k]
        return weights, biases

    return as_layers


@implements(activations.activate, ALLOCATING)
def _activate(kind: Any, sums: Any, biases: Any) -> Any:
    def activate(kind: int, sums: Array, biases: Array) -> Array:
        if len(biases) < 16:  # the inner loop should be the long one
            for k in range(len(biases)):
                for i in range(len(sums)):
                    sums[i, k] += biases[k]
        else:
            for i in range(len(sums)):
                for k in range(len(biases)):
                    sums[i, k] += biases[k]
        # With the kind a constant in each branch, each loop can run in SIMD.
        if kind == TANH:
            _apply(TANH, sums)
        elif kind == SIGMOID:
            _apply(SIGMOID, sums)
        elif kind == RELU:
            _apply(RELU, sums)
        else:
            _softmax(sums)
        return sums

    return activate


@implements(activations.times_slope, ALLOCATING)
def _times_slope(kind: Any, outputs: Any, delta: Any) -> Any:
    if not isinstance(outputs, types.Array):
        return activations.times_slope

    def times_slope(kind: int, outputs: Array, delta: Array) -> Array:
        values, deltas = outputs.flat, delta.flat
        for i in range(delta.size):
            deltas[i] = activations.times_slope(kind, values[i], deltas[i])
        return delta

    return times_slope


@implements(activations.tanh, INLINED | {"fastmath": {"contract"}})
def _tanh(z: Any) -> Any:
    narrow = z == types.float32
    real = np.float32 if narrow else np.float64
    doublings, limit = (5, real(9)) if narrow else (8, real(20))
    shrink, one, two = real(2 / 2**doublings), real(1), real(2)
    c2, c3, c4, c5, c6, c7, c8 = (real(1 / math.factorial(k)) for k in range(2, 9))

    def tanh(z: Array) -> Array:
        """m / (m + 2) for m = exp(2z) - 1, to 7 or 14 digits. C's tanh cannot run in SIMD."""
        y = (limit if z > limit else -limit if z < -limit else z) * shrink
        m = y * (one + y * (c2 + y * (c3 + y * (c4 + y * (c5 + y * (c6 + y * (c7 + y * c8)))))))
        for _ in range(doublings):
            m *= m + two  # doubles the exponent
        return m / (m + two)

    return tanh


@inlined
def _apply(kind: int, scores: Array) -> None:
    values = scores.flat
    for i in range(scores.size):
        values[i] = output_of(kind, values[i])


@inlined
def _softmax(scores: Array) -> None:
    for row in scores:
        highest, total = row[0], 0.0
        for score in row:
            highest = score if score > highest else highest
        for k in range(len(row)):
            row[k] = math.exp(row[k] - highest)
            total += row[k]
        for k in range(len(row)):
            row[k] /= total
