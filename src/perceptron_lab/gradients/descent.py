"""From a gradient to new weights. Each function takes single numbers or whole arrays alike."""

import numpy as np

from perceptron_lab.gradients.activations import Array

SOLVERS = ("adam", "sgd")
# 1 - β₁, 1 - β₂, epsilon, and a floor that keeps idle averages off subnormals.
ADAM = (0.1, 0.001, 1e-8, 1e-30)


def penalised(slope: Array, w: Array, l1: float, l2: float) -> Array:
    """The slope once l1·|w| + l2·w²/2 is added to the loss."""
    return slope + l1 * ((w > 0) * 1.0 - (w < 0)) + l2 * w


def momentum_step(
    w: Array, slope: Array, velocity: Array, rate: float, momentum: float
) -> tuple[Array, Array]:
    velocity = momentum * velocity - rate * slope
    return w + velocity, velocity


def adam_rate(rate: float, step: int) -> float:
    """Adam's rate at a step from 1, corrected for averages that began at zero."""
    return rate * (1 - (1 - ADAM[1]) ** step) ** 0.5 / (1 - (1 - ADAM[0]) ** step)  # type: ignore[no-any-return]


def adam_step(
    w: Array, slope: Array, mean: Array, square: Array, rate: float, constants: Array = ADAM
) -> tuple[Array, Array, Array]:
    """Kingma and Ba (2015). `constants` is ADAM, in the weights' own width."""
    mean_decay, square_decay, epsilon, floor = constants
    mean = mean + mean_decay * (slope - mean) + floor
    square = square + square_decay * (slope * slope - square) + floor
    return w - rate * mean / (np.sqrt(square) + epsilon), mean, square


def fading(step: int, n_steps: int) -> float:
    """A share of the rate that falls towards 0 over the last third, so that the weights settle.

    With no `n_steps`, the rate holds.
    """
    left = 3 * (n_steps - step + 1)
    return left / n_steps if n_steps and left < n_steps else 1.0


def starting_weights(sizes: list[int], random: np.random.Generator) -> Array:
    """All the weights, then all the biases, uniform within Glorot and Bengio's (2010) bounds."""
    shapes = list(zip(sizes[1:], sizes, strict=False))
    bounds = [(6 / sum(shape)) ** 0.5 for shape in shapes]
    counts = [units * inputs for units, inputs in shapes] + sizes[1:]
    return random.uniform(-1, 1, sum(counts)) * np.repeat(bounds * 2, counts)


def as_layers(flat: Array, sizes: Array) -> tuple[list[Array], list[Array]]:
    """Views of one flat array as each layer's weights and biases."""
    weights, biases, start = [], [], 0
    for k in range(1, len(sizes)):
        weights.append(
            flat[start : start + sizes[k] * sizes[k - 1]].reshape(sizes[k], sizes[k - 1])
        )
        start += sizes[k] * sizes[k - 1]
    for k in range(1, len(sizes)):
        biases.append(flat[start : start + sizes[k]])
        start += sizes[k]
    return weights, biases
