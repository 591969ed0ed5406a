"""Guess, in floating point, at lines that get few rows wrong."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from perceptron_lab.proofs.active_set import Floats
from perceptron_lab.proofs.deadline import Deadline


def forgiving_lines(Z: Any, positive: Any, steps: int, deadline: Deadline) -> Iterator[Floats]:
    """Weights from ever sharper sigmoid losses, which give up on rows that are far out."""
    signs = np.where(positive, 1.0, -1.0)
    v = np.zeros(Z.shape[1] + 1)
    mean, square = v.copy(), v.copy()
    for stage in range(12):
        for step in range(steps):
            if deadline.remaining <= 0:
                return
            wrongness = (1 - np.tanh(signs * (Z @ v[:-1] + v[-1]) / 2)) / 2
            # The logistic loss finds the neighbourhood; the sigmoid then counts errors.
            pull = signs * (wrongness if stage < 2 else wrongness * (1 - wrongness))
            slope = np.append(Z.T @ pull, pull.sum())
            # Adam, with a step in proportion to the weights.
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            pace = 0.02 * (1 + np.abs(v).mean()) * (1 - step / steps)
            v += pace * mean / (np.sqrt(square) + 1e-12)
        yield v[:-1].copy()
        v *= 1.5


def best_cut(scores: Floats, positive: Any) -> Any:
    """Which rows the best threshold on these scores gets right. Near-ties are never parted."""
    order = np.argsort(scores)
    ranked, rising = scores[order], np.where(positive[order], 1, -1)
    errors = np.append(0, np.cumsum(rising))  # up to a constant, with the cut before each row
    apart = np.diff(ranked, prepend=-np.inf, append=np.inf) > 1e-7 * np.abs(ranked).mean()
    cut = np.flatnonzero(apart)[errors[apart].argmin()]
    above = np.zeros(len(scores), bool)
    above[order[cut:]] = True
    return above == positive
