"""Keep rounding from deciding a step: a score of exactly zero must fire."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.gradients.activations import STEP
from perceptron_lab.proofs.points import Points
from perceptron_lab.rules.numbers import common_denominator

Layer = tuple[NDArray[Any], NDArray[Any]]
_EXACT = 2**53  # floats hold every whole number below this


def in_whole_numbers(exact: Layer, rounded: Layer) -> Layer:
    """The same step units with their denominators cleared, if floats can hold that."""
    units = np.column_stack(exact)
    for unit in units:
        unit *= common_denominator(unit)
        if np.abs(unit).max() >= _EXACT:
            return rounded
    whole = units.astype(np.int64)
    return whole[:, :-1], whole[:, -1]


def doubtful_rows(
    points: Points, layers: list[Layer], kinds: list[int], outputs: list[Any]
) -> list[int]:
    """The rows in which a step's score is within rounding of zero."""
    doubtful = np.zeros(len(points), bool)
    # `sizes` bounds a layer's inputs and every term that went into them.
    whole, sizes = points.whole, abs(outputs[0])
    for k, ((W, b), kind) in enumerate(zip(layers, kinds, strict=True)):
        spread, offset = np.abs(W, dtype=np.float64), np.abs(b, dtype=np.float64)
        whole = whole and W.dtype.kind == b.dtype.kind == "i"
        whole = whole and sizes.max() * spread.sum(axis=1).max() + offset.max() < _EXACT
        if kind != STEP or not whole:
            sizes = sizes @ spread.T + offset
        if kind == STEP:
            if not whole:
                near = np.abs(outputs[k] @ W.T + b) < 1e4 * points.rounding.eps * sizes
                doubtful[np.flatnonzero(near) // len(b)] = True
            whole, sizes = True, outputs[k + 1]
    return np.flatnonzero(doubtful).tolist()
