"""From the units' state to weights in the user's units."""

import math

from perceptron_lab.compiled.jit import kernel
from perceptron_lab.compiled.rows import Array
from perceptron_lab.compiled.scaling import Scaling
from perceptron_lab.compiled.state import Units


@kernel
def read_out(
    units: Units,
    averaged: bool,
    clean_keeps_last: bool,
    scaling: Scaling,
    coef: Array,
    intercept: Array,
) -> bool:
    """Fill in `coef` and `intercept`. Returns whether all of them are finite."""
    W, b, W_lag, b_lag, progress = units
    finite = True
    for k in range(len(W)):
        learner = progress[min(k, len(progress) - 1)]
        last = not averaged or (clean_keeps_last and learner.latest == 0)
        lag_share = 0.0 if last else 1 / learner.shown
        for j in range(W.shape[1]):
            weight = W[k, j] if last else W[k, j] - lag_share * W_lag[k, j]
            coef[k, j] = weight * scaling.factor[j]
            finite &= abs(coef[k, j]) < math.inf
        intercept[k] = b[k] - lag_share * b_lag[k]
        for j in scaling.centred:
            intercept[k] -= coef[k, j] * scaling.centre[j]
        finite &= abs(intercept[k]) < math.inf
    return finite
