"""Fewer hidden units: train many tanh networks at once, until one is right as step units."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.gradients.descent import adam_rate, adam_step
from perceptron_lab.proofs.deadline import Deadline

Layers = list[tuple[Any, Any]]
_STEPS, _RATE = 300, 0.2
_BATCH_VALUES, _MOST_STARTS = 40_000, 128  # a batch's hidden layers stay in the cache
_LARGEST_WEIGHTS = (*range(1, 17), 24, 32, 48, 64, 128, 256, 1024)


def trained(
    X: NDArray[Any],
    table: NDArray[np.bool_],
    size: int,
    random: np.random.Generator,
    deadline: Deadline,
    larger: Layers | None = None,
) -> Layers | None:
    """A network of `size` hidden units, from random weights or from the units of a larger one."""
    inputs = np.c_[2 * X - 1, np.ones(len(X))].astype(np.float32)
    signs = np.where(table, 1, -1).astype(np.float32)
    starts = min(_BATCH_VALUES // (size * len(X)) + 1, _MOST_STARTS)
    shapes = (starts, size, inputs.shape[1]), (starts, 1, size), (starts, 1, 1)
    weights = [random.normal(0, 0.5, shape).astype(np.float32) for shape in shapes]
    if larger:
        kept = np.array([random.permutation(len(larger[0][1]))[:size] for _ in range(starts)])
        weights[0] = weights[0] / 4 + _centred(*larger[0])[kept]
        weights[1] = np.copysign(weights[1], larger[1][0][0, kept][:, None], dtype=np.float32)
    averages = [(np.zeros_like(part), np.zeros_like(part)) for part in weights]
    for step in range(1, _STEPS + 1):
        if deadline.remaining <= 0:
            break
        W, v, c = weights
        hidden = np.tanh(W @ inputs.T)
        if step % 10 == 0:
            right = ((v @ np.sign(hidden) + c) * signs > 0).all(axis=(1, 2))
            for k in np.flatnonzero(right).tolist():
                if found := _in_whole_numbers(X, table, W[k], v[k, 0], c[k, 0, 0]):
                    return found
        slopes = 1 - hidden * hidden
        # The logistic loss, with a growing charge for each unit that is not yet like a step.
        charge = step / _STEPS
        errors = 1 - np.tanh((signs * (v @ hidden + c) - charge * (np.abs(v) @ slopes)) / 2)
        deltas = -signs * errors
        back = v.mT * deltas - 2 * charge * np.abs(v).mT * errors * hidden
        gradients = (
            (back * slopes) @ inputs,
            deltas @ hidden.mT + charge * np.sign(v) * (errors @ slopes.mT),
            deltas.sum(axis=2, keepdims=True),
        )
        for k, gradient in enumerate(gradients):
            weights[k], mean, square = adam_step(
                weights[k], gradient, *averages[k], adam_rate(_RATE, step)
            )
            averages[k] = mean, square
    return None


def _centred(W: NDArray[Any], b: NDArray[Any]) -> NDArray[np.float32]:
    """Step units as tanh units of inputs ±1, soft enough to be trained."""
    units = np.c_[W, 2 * b + 1 + W.sum(axis=1)]
    return (4 * units / np.linalg.norm(units, axis=1, keepdims=True)).astype(np.float32)  # type: ignore[no-any-return]


def _in_whole_numbers(
    X: NDArray[Any], table: NDArray[np.bool_], W: NDArray[Any], v: NDArray[Any], c: float
) -> Layers | None:
    """Round one unit at a time. Each is free on the rows where the others settle the output."""
    fired = W[:, :-1] @ (2 * X.T - 1) + W[:, -1:] > 0
    total = v @ (2 * fired - 1) + c
    units = []
    for k, w in enumerate(W[:, :-1]):
        others = total - v[k] * (2 * fired[k] - 1)
        matters = (others + v[k] > 0) != (others - v[k] > 0)
        if not (unit := _rounded_unit(X[matters], fired[k, matters], w)):
            return None
        units.append(unit)
        fired[k] = X @ unit[0] + unit[1] >= 0
        total = others + v[k] * (2 * fired[k] - 1)
    if not (output := _rounded_unit(fired.T, table, v)):
        return None
    whole_W, b = map(np.array, zip(*units, strict=True))
    used = output[0] != 0
    return [(whole_W[used], b[used]), (output[0][None, used], np.array([output[1]]))]


def _rounded_unit(
    X: NDArray[Any], fires: NDArray[np.bool_], w: NDArray[Any]
) -> tuple[NDArray[np.int64], int] | None:
    """The coarsest rounding of w that a bias can make fire on just these rows, and that bias."""
    if fires.all() or not fires.any():
        return np.zeros(len(w), np.int64), int(fires.any()) - 1
    for largest in _LARGEST_WEIGHTS:
        whole = np.rint(largest * w / np.abs(w).max()).astype(np.int64)
        sums = X @ whole
        if sums[fires].min() > sums[~fires].max():
            return whole, -int(sums[fires].min())
    return None
