"""A layer's formulas, applied by loops in place. Array expressions compile and run far slower."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import carray, types
from numba.extending import intrinsic, overload

from perceptron_lab.compiled.jit import INLINED, inlined
from perceptron_lab.compiled.products import ALLOCATING
from perceptron_lab.compiled.rows import Array
from perceptron_lab.gradients import activations, backpropagation, descent
from perceptron_lab.gradients.activations import RELU, SIGMOID, TANH, output_of, slope_at

inlined(output_of)
inlined(slope_at)


class Classes(NamedTuple):
    """A batch's targets: the class of each of its rows."""

    labels: Array
    rows: Array


@inlined
def target(classes: Classes, outputs: Array, i: int, k: int) -> float:
    """What output k should be for the batch's row i. A lone output stands for class 1."""
    return 1.0 if classes.labels[classes.rows[i]] == k + (outputs.shape[1] == 1) else 0.0


@overload(backpropagation.error, jit_options=ALLOCATING, strict=False)  # type: ignore[untyped-decorator]
def _error(outputs: Any, targets: Any) -> Any:
    def error(outputs: Array, targets: Classes) -> Array:
        errors = np.empty(outputs.shape, outputs.dtype)
        copies, values = errors.flat, outputs.flat
        for entry in range(outputs.size):
            copies[entry] = values[entry]
        for i in range(len(outputs)):
            label = targets.labels[targets.rows[i]]
            if outputs.shape[1] == 1:
                errors[i, 0] -= label
            else:
                errors[i, label] -= 1
        return errors

    return error


@overload(descent.as_layers, jit_options=ALLOCATING, strict=False)  # type: ignore[untyped-decorator]
def _as_layers(flat: Any, sizes: Any) -> Any:
    def as_layers(flat: Array, sizes: Array) -> tuple[list[Array], list[Array]]:
        """With each W transposed, as the compiled products take it."""
        weights, biases, start = [], [], 0
        for k in range(1, len(sizes)):
            weights.append(carray(_address(flat[start:]), (sizes[k - 1], sizes[k])))
            start += sizes[k] * sizes[k - 1]
        for k in range(1, len(sizes)):
            biases.append(flat[start : start + sizes[k]])
            start += sizes[k]
        return weights, biases

    return as_layers


@overload(activations.activate, jit_options=ALLOCATING, strict=False)  # type: ignore[untyped-decorator]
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


@overload(activations.times_slope, jit_options=ALLOCATING, strict=False)  # type: ignore[untyped-decorator]
def _times_slope(kind: Any, outputs: Any, blame: Any) -> Any:
    def times_slope(kind: int, outputs: Array, blame: Array) -> Array:
        values, blames = outputs.flat, blame.flat
        for i in range(blame.size):
            blames[i] *= slope_at(kind, values[i])
        return blame

    return times_slope


@overload(activations.tanh, jit_options=INLINED | {"fastmath": {"contract"}}, strict=False)  # type: ignore[untyped-decorator]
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


@intrinsic  # type: ignore[untyped-decorator]
def _address(typing_context: Any, array: Any) -> Any:
    """Where an array's data begins. Views made from that compile far sooner than `reshape`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return types.CPointer(array.dtype)(array), generate
