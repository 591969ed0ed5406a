"""From floating-point weights to exact ones, as small as they can be made."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from perceptron_lab.proofs.active_set import Floats
from perceptron_lab.proofs.conditioning import Conditioned
from perceptron_lab.proofs.deadline import Deadline
from perceptron_lab.proofs.evidence import Line, line_through
from perceptron_lab.proofs.points import Points
from perceptron_lab.proofs.scoring import gap
from perceptron_lab.rules.numbers import smallest_integers

# The sizes to try for the largest weight: every small one, then ever larger steps.
_SIZES = np.unique(np.r_[1:33, np.rint(32 * 1.3 ** np.arange(110))])
_NEAR_ROWS = 200


def exact_line(
    points: Points, positive: Any, data: Conditioned, w: Floats, deadline: Deadline
) -> Line | None:
    """A checked line near the weights `w` on the conditioned data, if there is one."""
    if not (np.isfinite(w).all() and w.any()):
        return None
    for whole in _candidates(positive, data, w / np.abs(w).max()):
        found = gap(points, positive, whole, deadline)
        if found.separates:
            return line_through(whole, found)
    return None


def _candidates(positive: Any, data: Conditioned, w: Floats) -> Iterator[list[int]]:
    scores = data.Z @ w
    if not scores[~positive].max() < scores[positive].min():
        return
    # Screen the roundings on the rows nearest the line, where they would fail first.
    negatives, positives = (
        data.Z[rows[np.argsort(sign * scores[rows])[:_NEAR_ROWS]]]
        for sign, rows in [(-1, np.flatnonzero(~positive)), (1, np.flatnonzero(positive))]
    )
    with np.errstate(all="ignore"):
        units = data.units / data.units.max()
        direction = w / units
        direction /= np.abs(direction).max()
        tries = 0
        for sizes in np.array_split(_SIZES, 1 + len(w) // 5000):
            roundings = np.rint(np.outer(direction, sizes))
            on_z = roundings * units[:, None]
            widths = (positives @ on_z).min(axis=0) - (negatives @ on_z).max(axis=0)
            for k in np.flatnonzero(widths > 1e-14 * np.abs(on_z).sum(axis=0))[: 12 - tries]:
                whole = np.zeros(data.width, np.int64)
                whole[data.columns] = roundings[:, k]
                tries += 1
                yield whole.tolist()
    for digits in (3, 8, 17):  # columns of very different sizes need a power of ten each
        yield smallest_integers(data.weights(w, digits))
