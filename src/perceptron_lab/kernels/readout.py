"""From the units' state to weights in the user's units."""

import math

from perceptron_lab.kernels.compiler import kernel
from perceptron_lab.kernels.rows import Array
from perceptron_lab.kernels.state import Units


@kernel
def read_out(
    units: Units,
    averaged: bool,
    clean_keeps_last: bool,
    centre: Array,
    factor: Array,
    coef: Array,
    intercept: Array,
) -> bool:
    """Fill in `coef` and `intercept`. Returns whether all of them are finite."""
    W, b, W_lag, b_lag, progress = units
    for k in range(len(W)):
        learner = progress[min(k, len(progress) - 1)]
        last = not averaged or (clean_keeps_last and learner.latest == 0)
        lag_share = 0.0 if last else 1 / learner.shown
        bias = b[k] - lag_share * b_lag[k]
        for j in range(W.shape[1]):
            coef[k, j] = (W[k, j] - lag_share * W_lag[k, j]) * factor[j]
            bias -= coef[k, j] * centre[j]  # even a zero centre passes on an overflow
        intercept[k] = bias
        if not abs(bias) < math.inf:
            return False
    return True
