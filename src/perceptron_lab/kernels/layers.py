"""A layer's formulas, applied by loops in place. Array expressions compile and run far slower."""

import math
from typing import Any

from numba.extending import overload

from perceptron_lab.gradients import activations
from perceptron_lab.gradients.activations import RELU, SIGMOID, TANH, output_of, slope_at
from perceptron_lab.kernels.compiler import INLINED, inlined
from perceptron_lab.kernels.rows import Array
from perceptron_lab.rules.vectors import Row, add

inlined(output_of)
inlined(slope_at)
_OPTIONS = {"error_model": "numpy"}


@overload(activations.activate, jit_options=_OPTIONS, strict=False)  # type: ignore[untyped-decorator]
def _activate(kind: Any, sums: Any, biases: Any) -> Any:
    def activate(kind: int, sums: Array, biases: Array) -> Array:
        if len(biases) < 16:  # the inner loop should be the long one
            for k in range(len(biases)):
                for i in range(len(sums)):
                    sums[i, k] += biases[k]
        else:
            for row in sums:
                add(row, 1, Row(biases, None))
        # With the kind a constant in each branch, each loop can run in SIMD.
        if kind == TANH:
            _apply(TANH, sums.ravel())
        elif kind == SIGMOID:
            _apply(SIGMOID, sums.ravel())
        elif kind == RELU:
            _apply(RELU, sums.ravel())
        else:
            _softmax(sums)
        return sums

    return activate


@overload(activations.times_slope, jit_options=_OPTIONS, strict=False)  # type: ignore[untyped-decorator]
def _times_slope(kind: Any, outputs: Any, blame: Any) -> Any:
    def times_slope(kind: int, outputs: Array, blame: Array) -> Array:
        values, blames = outputs.ravel(), blame.ravel()
        for i in range(len(values)):
            blames[i] *= slope_at(kind, values[i])
        return blame

    return times_slope


@overload(activations.tanh, jit_options=INLINED | {"fastmath": {"contract"}}, strict=False)  # type: ignore[untyped-decorator]
def _tanh(z: Any) -> Any:
    def tanh(z: float) -> float:
        """m / (m + 2) for m = exp(2z) - 1, to 14 digits. The C library's cannot run in SIMD."""
        y = (20.0 if z > 20 else -20.0 if z < -20 else z) / 128
        m = 1 + y * (1 / 6 + y * (1 / 42 + y * (1 / 336)))
        m = y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120) * m))))
        for _ in range(8):
            m *= m + 2  # doubles the exponent
        return m / (m + 2)

    return tanh


@inlined
def _apply(kind: int, scores: Array) -> None:
    for i in range(len(scores)):
        scores[i] = output_of(kind, scores[i])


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
