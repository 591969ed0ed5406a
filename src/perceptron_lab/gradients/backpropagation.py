"""The forward pass, and the backward pass that finds each unit's delta (Rumelhart et al., 1986).

A network is a list of weight matrices W[unit][input], a list of biases, and each layer's kind.
"""

import numpy as np

from perceptron_lab.gradients.activations import SOFTMAX, Array, activate, times_slope

LOSSES = ("cross-entropy", "squared")
CROSS_ENTROPY, SQUARED = range(len(LOSSES))


def forward(
    weights: list[Array], biases: list[Array], kinds: Array, X: Array, start: int = 0
) -> list[Array]:
    """The inputs, then each layer's outputs. X enters at the layer `start`."""
    outputs = [X] * (len(weights) + 1)
    for k in range(start, len(weights)):
        outputs[k + 1] = activate(kinds[k], weighted(outputs[k], weights[k]), biases[k])
    return outputs


def backward(
    weights: list[Array], kinds: Array, outputs: list[Array], targets: Array, loss: int
) -> list[Array]:
    """Each layer's delta: how fast each example's loss grows with each unit's score."""
    # Under cross-entropy the slope of a sigmoid or softmax cancels, which leaves the error itself.
    deltas = [error(outputs[-1], targets)] * len(weights)
    if loss == SQUARED:
        deltas[-1] = times_slope(kinds[-1], outputs[-1], deltas[-1])
    for k in range(len(weights) - 1, 0, -1):
        deltas[k - 1] = times_slope(kinds[k - 1], outputs[k], backpropagated(deltas[k], weights[k]))
    return deltas


def fill_gradients(
    layers: tuple[list[Array], list[Array]],
    gradients: tuple[list[Array], list[Array]],
    kinds: Array,
    X: Array,
    targets: Array,
    loss: int,
    row_weights: Array = 1.0,
) -> Array:
    """Both passes over a batch, for the weights and biases in `layers`. Returns the outputs."""
    outputs = forward(*layers, kinds, X)
    deltas = backward(layers[0], kinds, outputs, targets, loss)
    for delta, inputs, of_weights, of_biases in zip(deltas, outputs, *gradients, strict=False):
        gradient(delta * row_weights, inputs, of_weights, of_biases)
    return outputs[-1]


def weighted(inputs: Array, W: Array) -> Array:
    """Each unit's weighted sum, with a row for each example."""
    return inputs @ W.T


def error(outputs: Array, targets: Array) -> Array:
    return outputs - targets


def backpropagated(delta: Array, W: Array) -> Array:
    """The loss's slope for each input: the deltas of the units it feeds, times their weights."""
    return delta @ W


def gradient(delta: Array, inputs: Array, of_weights: Array, of_biases: Array) -> None:
    """Fill in a layer's gradient, summed over the examples: a weight's is delta × input."""
    np.dot(delta.T, inputs, of_weights)
    np.dot(np.ones(len(delta), delta.dtype), delta, of_biases)


def loss_of(loss: int, kind: int, output: Array, target: Array) -> Array:
    """Each output's part of the loss, for numbers or arrays. `kind` is the last layer's."""
    if loss == SQUARED:
        return (output - target) ** 2 / 2
    if kind == SOFTMAX:
        return -target * np.log(output + 1e-30)
    return -target * np.log(output + 1e-30) - (1 - target) * np.log(1 - output + 1e-30)
