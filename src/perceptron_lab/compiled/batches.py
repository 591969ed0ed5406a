"""Backpropagation over mini-batches, compiled from the NumPy in `gradients`."""

from typing import NamedTuple

from numba import njit

from perceptron_lab.compiled.jit import allocating_kernel, inlined
from perceptron_lab.compiled.layers import Classes, target
from perceptron_lab.compiled.products import first_rows, write_batch
from perceptron_lab.compiled.rows import Array, Matrix
from perceptron_lab.compiled.scaling import Scaling
from perceptron_lab.compiled.shuffle import shuffle
from perceptron_lab.gradients.activations import SOFTMAX, activate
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
for _formula in (adam_rate, adam_step, fading, loss_of, momentum_step, penalised):
    inlined(_formula)


class Descent(NamedTuple):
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


@allocating_kernel
def run_batches(
    X: Matrix,
    labels: Array,
    order: Array,
    scaling: Scaling,
    room: Array,
    sizes: Array,
    kinds: Array,
    state: Array,
    plan: Descent,
    first: int,
    last: int,
    losses: Array,
    mistakes: Array,
) -> None:
    """Take steps `first` up to `last`, adding to each epoch's loss and mistakes.

    The rows of `state` are the parameters, their gradient, and the optimiser's two averages.
    `room` holds the batch: an array, or a SparseBatch.
    """
    weights, biases = as_layers(state[0], sizes)
    of_weights, of_biases = as_layers(state[1], sizes)
    n_weights = state.shape[1]
    for k in range(len(biases)):
        n_weights -= len(biases[k])
    per_epoch = (len(order) - 1) // plan.batch_size + 1
    for step in range(first, last):
        epoch, batch = step // per_epoch, step % per_epoch
        if batch == 0 and plan.shuffle and per_epoch > 1:
            shuffle(order, plan.seed, epoch)
        rows = order[batch * plan.batch_size : (batch + 1) * plan.batch_size]
        if per_epoch > 1 or step == 0:  # a batch of all the rows never changes
            write_batch(X, rows, scaling, room)
        inputs = first_rows(room, len(rows))

        # The first layer goes apart, since its inputs may be sparse and a list has one type.
        hidden = activate(kinds[0], weighted(inputs, weights[0]), biases[0])
        outputs = _forward(weights, biases, kinds, hidden, 1)
        blames = _backward(weights, kinds, outputs, Classes(labels, rows), plan.loss)
        gradient(blames[0], inputs, of_weights[0], of_biases[0])
        for k in range(1, len(weights)):
            gradient(blames[k], outputs[k], of_weights[k], of_biases[k])
        _descend(state, n_weights, len(rows), step + 1, plan)

        loss, wrong = _judge(plan.loss, kinds[-1], outputs[-1], Classes(labels, rows))
        losses[epoch - first // per_epoch] += loss
        mistakes[epoch - first // per_epoch] += wrong


@inlined
def _descend(state: Array, n_weights: int, n_rows: int, step: int, plan: Descent) -> None:
    w, total, mean, square = state[0], state[1], state[2], state[3]
    rate = plan.rate * fading(step, plan.fade_over) if plan.fade_over else plan.rate
    share, stride = like(w, 1 / n_rows), like(w, adam_rate(rate, step))
    constants = like(w, ADAM[0]), like(w, ADAM[1]), like(w, ADAM[2]), like(w, ADAM[3])
    if plan.l1 or plan.l2:
        for i in range(n_weights):  # biases go free
            total[i] = penalised(total[i], w[i], n_rows * plan.l1, n_rows * plan.l2)
    if plan.adam:
        for i in range(len(w)):
            slope = total[i] * share
            w[i], mean[i], square[i] = adam_step(w[i], slope, mean[i], square[i], stride, constants)
    else:
        for i in range(len(w)):
            w[i], mean[i] = momentum_step(w[i], total[i] * share, mean[i], rate, plan.momentum)


@inlined
def _judge(loss: int, kind: int, outputs: Array, classes: Classes) -> tuple[float, int]:
    """A batch's total loss, and its mistakes."""
    total, wrong = 0.0, 0
    for i in range(len(outputs)):
        winner = 0
        for k in range(outputs.shape[1]):
            output, wanted = outputs[i, k] * 1.0, target(classes, outputs, i, k)
            if loss == SQUARED:
                total += loss_of(loss, kind, output, wanted)
            elif wanted or kind != SOFTMAX:  # with a target of 0 or 1, one logarithm is enough
                total += loss_of(loss, SOFTMAX, output if wanted else 1.0 - output, 1.0)
            winner = k if outputs[i, k] > outputs[i, winner] else winner
        chosen = outputs.shape[1] > 1 or outputs[i, 0] >= 0.5
        wrong += chosen != (target(classes, outputs, i, winner) == 1)
    return total, wrong
