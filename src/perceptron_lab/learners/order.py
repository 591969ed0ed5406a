"""How many neighbouring rows a shuffle may keep together, for memory to deliver them faster."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_BLOCKS = 256, 128, 64, 32  # rows
_FEWEST_BLOCKS = 1000  # with which chance moves a design effect by about 0.05
_MAX_DESIGN_EFFECT = 1.25


def shuffle_block(labels: NDArray[Any], rows: NDArray[Any]) -> int:
    """The largest block of `rows` over which every class is spread as if at random, or else 1.

    A run of one class teaches little more than its first row, which mends the mistake for the rest.
    So on sorted data, blocks would cost a rare class most of its updates.
    """
    sizes = [size for size in _BLOCKS if size * _FEWEST_BLOCKS <= len(rows)]
    if not sizes:
        return 1
    if len(rows) < len(labels):
        labels = labels.take(rows)
    for label in range(labels.max() + 1):
        members = labels == label
        while _is_clustered(members, sizes[0]):
            del sizes[0]
            if not sizes:
                return 1
    return sizes[0]


def _is_clustered(members: NDArray[np.bool_], size: int) -> bool:
    """By the design effect: the variance of the blocks' counts, over that in a random order."""
    starts = np.arange(0, len(members), size)
    counts = np.add.reduceat(members, starts, dtype=np.uint16)
    share = counts.sum() / len(members)
    excess = counts - share * size
    excess[-1] = counts[-1] - share * (len(members) - starts[-1])
    return bool(np.square(excess).sum() > _MAX_DESIGN_EFFECT * len(members) * share * (1 - share))
