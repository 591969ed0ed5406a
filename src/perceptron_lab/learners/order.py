"""How many neighbouring rows a shuffle may keep together, for memory to deliver them faster.

Blocks are safe only where the rows are already in no order. A run of like rows teaches little more
than its first, which mends the mistake for the rest: sorted, a rare class would be all but lost.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.matrices import Features

_BLOCKS = 1024, 512, 256, 128, 64  # rows
_FEWEST_ROWS = 64_000  # below this, the tests cost what blocks would save
_FEWEST_BLOCKS = 250  # with which chance moves a design effect by about 0.09
_MAX_DESIGN_EFFECT = 1.25
_PAIRS, _MAX_LEAD = 256, 80  # five standard deviations of the sign test


def shuffle_block(X: Features, labels: NDArray[Any], rows: NDArray[Any]) -> int:
    """The largest block of `rows` whose members are no more alike than any others, or else 1."""
    if len(rows) < _FEWEST_ROWS or _neighbours_are_alike(X, rows):
        return 1
    sizes = [size for size in _BLOCKS if size * _FEWEST_BLOCKS <= len(rows)]
    if len(rows) < len(labels):
        labels = labels.take(rows)
    for label in range(labels.max() + 1):
        members = labels == label
        while _is_clustered(members, sizes[0]):
            del sizes[0]
            if not sizes:
                return 1
    return sizes[0]


@np.errstate(over="ignore", invalid="ignore")  # training names a value that is not finite
def _neighbours_are_alike(X: Features, rows: NDArray[Any]) -> bool:
    """By a sign test on each column: is a row nearer to a neighbour than to a distant row?"""
    places = np.linspace(0, len(rows) - _BLOCKS[-1], _PAIRS, dtype=np.intp)
    neighbours = places + 1 + np.arange(_PAIRS) % (_BLOCKS[-1] - 1)
    sample = X[rows[np.append(places, neighbours)]]
    if not isinstance(sample, np.ndarray):  # only a column that is often used can take the lead
        columns, counts = np.unique(sample.indices, return_counts=True)
        sample = sample[:, columns[counts > _MAX_LEAD]].toarray()
    own, near = sample[:_PAIRS], sample[_PAIRS:]
    far = np.roll(near, _PAIRS // 3, axis=0)
    leads = np.sign(abs(own - far) - abs(own - near)).sum(axis=0)
    return bool((leads > _MAX_LEAD).any())


def _is_clustered(members: NDArray[np.bool_], size: int) -> bool:
    """By the design effect: the variance of the blocks' counts, over that in a random order."""
    starts = np.arange(0, len(members), size)
    counts = np.add.reduceat(members, starts, dtype=np.uint16)
    share = counts.sum() / len(members)
    excess = counts - share * np.diff(starts, append=len(members))
    return bool(np.square(excess).sum() > _MAX_DESIGN_EFFECT * len(members) * share * (1 - share))
