"""A trained linear classifier. Predicting needs only NumPy."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.matrices import Features, overflow

_BLOCK_VALUES = 200_000  # few enough for the cache, and for BLAS to start no threads


class LinearModel(NamedTuple):
    """Weights in the user's units: one row for two classes, otherwise one row a class."""

    coef: NDArray[np.float64]
    intercept: NDArray[np.float64]
    tie: str = "mistake"

    def scores(self, X: Features) -> NDArray[np.float64]:
        """w·x + b in float64, with a column for each row of weights."""
        return self._by_blocks(X, lambda scores: scores)

    def predict(self, X: Features) -> NDArray[np.intp]:
        """Each row's class number."""
        return self._by_blocks(X, self.choose)

    def _by_blocks(self, X: Features, use: Callable[[Any], NDArray[Any]]) -> NDArray[Any]:
        """Neither X in float64 nor all its scores need exist at once: a block stays in cache."""
        if not isinstance(X, np.ndarray) or X.size * len(self.coef) <= _BLOCK_VALUES:
            return use(self._score(X, X, 0))
        n_units, (n, width) = len(self.coef), X.shape
        widened = X.dtype != np.float64
        # Many units need some rows at a time, to be worth reading their weights for.
        step = max(_BLOCK_VALUES // (n_units + width * widened), min(n_units, 256))
        room = np.empty_like(X[: step * widened], np.float64)
        for start in range(0, n, step):
            block = X[start : start + step]
            if widened:
                room[: len(block)] = block
            part = use(self._score(room[: len(block)] if widened else block, X, start))
            if start == 0:
                whole = np.empty((n, *part.shape[1:]), part.dtype)
            whole[start : start + step] = part
        return whole

    @np.errstate(over="ignore", invalid="ignore")
    def _score(self, block: Features, X: Features, start: int) -> NDArray[np.float64]:
        scores = np.asarray(block @ self.coef.T)
        scores += self.intercept
        finite = np.isfinite(scores)
        if np.count_nonzero(finite) < finite.size:
            raise overflow(X, f"The score of row {start + np.argmin(finite.all(axis=1))}")
        return scores

    def choose(self, scores: NDArray[np.float64]) -> NDArray[np.intp]:
        return highest(scores, later_wins=self.tie == "positive")


def highest(scores: NDArray[np.float64], later_wins: bool = False) -> NDArray[np.intp]:
    """The class with the highest score. One column scores class 1 against class 0's zero."""
    if scores.shape[1] == 1:
        return (scores[:, 0] >= 0 if later_wins else scores[:, 0] > 0).astype(np.intp)
    if later_wins:
        return np.asarray(scores.shape[1] - 1 - scores[:, ::-1].argmax(axis=1))
    return np.asarray(scores.argmax(axis=1))
