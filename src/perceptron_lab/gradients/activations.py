"""What a unit does with its score, and the slope of that. The formulas take numbers or arrays."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any  # floats of either width; without slopes, also Fractions

ACTIVATIONS = ("step", "sigmoid", "tanh", "relu", "identity", "softmax")
STEP, SIGMOID, TANH, RELU, IDENTITY, SOFTMAX = range(len(ACTIVATIONS))
NO_SLOPE = (
    "Step units cannot be trained by backpropagation: a step is flat wherever it has a slope at "
    "all, so no gradient passes through it. The perceptron rule cannot train them either, since it "
    "needs each unit's right answer and a hidden unit has none. Use sigmoid, a smooth step; or "
    "tanh or relu. For step units from a truth table, use `perceptron gate` (lab.synthesize)."
)


def tanh(z: Array) -> Array:
    if np.size(z) < 4096:
        return np.tanh(z)
    with np.errstate(over="ignore"):  # 1 - 2 / (1 + exp(2z)), in half the time of NumPy's
        result = z * 2.0
        np.exp(result, out=result)
    result += 1
    np.divide(-2, result, out=result)
    result += 1
    return result


def output_of(kind: int, z: Array) -> Array:
    """A unit's output for a score z."""
    if kind == STEP:
        return (z >= 0) + 0 * z
    if kind == SIGMOID:  # 1 / (1 + exp(-z)), in a form that cannot overflow
        return (1 + tanh(z / 2)) / 2
    if kind == TANH:
        return tanh(z)
    if kind == RELU:
        return z * (z > 0)
    return z


def slope_at(kind: int, output: Array) -> Array:
    """How fast that output grows with the score. The step has no slope to use."""
    if kind == SIGMOID:
        return output * (1 - output)
    if kind == TANH:
        return 1 - output * output
    if kind == RELU:
        return (output > 0) * 1.0
    return 1.0


def activate(kind: int, sums: Array, biases: Array) -> Array:
    """A layer's outputs from its weighted sums, with a row for each example."""
    scores = sums + biases
    if kind != SOFTMAX:
        return output_of(kind, scores)
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(scores, out=scores)
    scores /= scores.sum(axis=1, keepdims=True)
    return scores


def times_slope(kind: int, outputs: Array, delta: Array) -> Array:
    """The chain rule: from the loss's slope for each unit's output to that for its score."""
    return delta * slope_at(kind, outputs)
