"""A model's prediction at each spot of a fine grid, asking it only where the class changes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.ndimage import maximum_filter, minimum_filter

_COARSE = 64  # samples along a side, to begin with


def classes_on_grid(predict: Callable[[Any], Any], xs: Any, ys: Any, places: Any) -> Any:
    """A row for each of `ys`. Every region that holds one of `places` or a sample is found."""
    stride = max(len(xs) // _COARSE, 1)
    down, across = _nearest_samples(len(ys), stride), _nearest_samples(len(xs), stride)
    codes, asked = np.zeros((len(ys), len(xs)), np.int16), np.zeros((len(ys), len(xs)), bool)

    def ask(wanted: Any) -> None:
        i, j = np.nonzero(wanted)
        codes[i, j], asked[i, j] = predict(np.column_stack([xs[j], ys[i]])), True

    def unsure(width: int) -> Any:
        return ~asked & (maximum_filter(codes, width) > minimum_filter(codes, width))

    first = np.zeros_like(asked)
    first[np.ix_(down, across)] = True
    first[_nearest(ys, places[:, 1]), _nearest(xs, places[:, 0])] = True
    ask(first)
    codes[:] = np.where(asked, codes, codes[np.ix_(down, across)])
    # The band widens each time, so that even a long thin region is followed in a few rounds.
    width = 3
    while unsure(3).any():
        ask(unsure(width))
        width = 2 * width - 1
    return codes


def unshaded(codes: Any, xs: Any, ys: Any, places: Any, predicted: Any) -> int:
    """How many places have no spot of their predicted class beside them."""
    spots = zip(_nearest(ys, places[:, 1]), _nearest(xs, places[:, 0]), predicted, strict=True)
    return sum(k not in codes[max(i - 1, 0) : i + 2, max(j - 1, 0) : j + 2] for i, j, k in spots)


def _nearest_samples(size: int, stride: int) -> Any:
    samples = np.rint(np.linspace(0, size - 1, -(-size // stride) + 1)).astype(int)
    return samples[_nearest(samples, np.arange(size))]


def _nearest(rising: Any, values: Any) -> Any:
    return np.searchsorted((rising[1:] + rising[:-1]) / 2, values)
