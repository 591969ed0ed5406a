"""What the kernels are told, and what they remember."""

from typing import NamedTuple

import numpy as np

from perceptron_lab.compiled.rows import Array

RUNNING, CLEAN, STALLED = range(3)

# One record a unit, or a single one under argmax, where the units learn as one.
# Mistakes are counted for this epoch, the latest whole one, and the best one, `waited` epochs ago.
PROGRESS = np.dtype(
    [(name, np.int64) for name in ("status", "shown", "mistakes", "latest", "fewest", "waited")]
)
CURSOR = np.dtype([("epoch", np.int64), ("position", np.int64)])


class Units(NamedTuple):
    """Perceptrons that learn side by side, one a row, in scaled units.

    An update made after t examples is missing from t of the weights being averaged, so the
    lags sum t·update, and the average is W - W_lag / shown at no cost on a right answer.
    """

    W: Array
    b: Array
    W_lag: Array
    b_lag: Array
    progress: Array


class Plan(NamedTuple):
    """The settings, as numbers."""

    rate: float
    learn_bias: bool
    tie: int
    margin: float
    average: bool
    shuffle: bool
    seed: int
    max_epochs: int
    stop_when_clean: bool
    stop_when_stalled: bool
