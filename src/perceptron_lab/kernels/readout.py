"""From the units' state to weights in the user's units."""

import math

from perceptron_lab.kernels.compiler import kernel
from perceptron_lab.kernels.epochs import Units
from perceptron_lab.kernels.rows import Array
from perceptron_lab.kernels.scaling import Scaling


@kernel
def read_out(
    units: Units, averaged: Array, argmax: bool, scaling: Scaling, coef: Array, intercept: Array
) -> bool:
    """Fill in `coef` and `intercept`. Returns whether all of them are finite."""
    W, b, W_lag, b_lag, progress = units
    for k in range(len(W)):
        shown = progress[0 if argmax else k].shown
        lag_share = 1 / shown if averaged[k] else 0.0
        bias = b[k] - lag_share * b_lag[k]
        for j in range(W.shape[1]):
            coef[k, j] = (W[k, j] - lag_share * W_lag[k, j]) * scaling.factor[j]
            bias -= coef[k, j] * scaling.centre[j]  # even a zero centre passes on an overflow
        intercept[k] = bias
        if not abs(bias) < math.inf:
            return False
    return True
