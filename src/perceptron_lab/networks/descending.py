"""Backpropagation in plain NumPy, an epoch at a time, for where Numba is not to be had."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from perceptron_lab.errors import InputError
from perceptron_lab.gradients.activations import NO_SLOPE, SIGMOID, STEP
from perceptron_lab.gradients.backpropagation import CROSS_ENTROPY, backward, forward, gradient
from perceptron_lab.gradients.descent import adam_rate, adam_step, as_layers, penalised
from perceptron_lab.networks.network import Network


def flat_weights(network: Network) -> Any:
    """All the weights, then all the biases."""
    parts = [W.ravel() for W, _ in network.layers] + [b for _, b in network.layers]
    return np.concatenate(parts, dtype=np.float64)


def with_weights(network: Network, flat: Any) -> Network:
    layers = list(zip(*as_layers(flat, network.sizes), strict=True))
    return Network(layers, network.activations, network.names)


def descend(
    network: Network,
    X: Any,
    y: Any,
    rate: float = 0.03,
    batch_size: int = 30,
    l1: float = 0,
    l2: float = 0,
    seed: int = 0,
) -> Iterator[Any]:
    """The flat weights at the start, and then after each epoch, without end."""
    flat, kinds = flat_weights(network), network.kinds
    yield flat.copy()
    if STEP in kinds:
        raise InputError(NO_SLOPE)
    if (kinds[-1], network.sizes[-1]) != (SIGMOID, 1) or not set(y.tolist()) <= {0, 1}:
        raise InputError("This takes a network that ends in one sigmoid, and labels of 0 and 1.")
    slope, mean, square = np.zeros((3, len(flat)))
    weights, biases = as_layers(flat, network.sizes)
    of_weights, of_biases = as_layers(slope, network.sizes)
    n_weights, random, step = sum(W.size for W in weights), np.random.RandomState(seed), 0
    while True:
        order = random.permutation(len(X))
        for start in range(0, len(X), batch_size):
            rows, step = order[start : start + batch_size], step + 1
            outputs = forward(weights, biases, kinds, X[rows])
            blames = backward(weights, kinds, outputs, y[rows, None], CROSS_ENTROPY)
            for parts in zip(blames, outputs, of_weights, of_biases, strict=False):
                gradient(*parts)
            slope /= len(rows)
            if l1 or l2:
                slope[:n_weights] = penalised(slope[:n_weights], flat[:n_weights], l1, l2)
            flat[:], mean, square = adam_step(flat, slope, mean, square, adam_rate(rate, step))
        yield flat.copy()
