"""A trained linear classifier. Predicting needs only NumPy."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.matrices import Features, overflow

_BLOCK_VALUES = 1 << 16  # float32 rows are widened a cache-sized block at a time


class LinearModel(NamedTuple):
    """Weights in the user's units: one row for two classes, otherwise one row a class."""

    coef: NDArray[np.float64]
    intercept: NDArray[np.float64]
    tie: str = "mistake"

    def scores(self, X: Features) -> NDArray[np.float64]:
        """w·x + b in float64, with a column for each row of weights."""
        with np.errstate(over="ignore", invalid="ignore"):
            scores = _product(X, self.coef.T)
            scores += self.intercept
        finite = np.isfinite(scores)
        if np.count_nonzero(finite) < finite.size:
            raise overflow(X, f"The score of row {np.argmin(finite.all(axis=1))}")
        return scores

    def predict(self, X: Features) -> NDArray[np.intp]:
        """Each row's class number."""
        return self.choose(self.scores(X))

    def choose(self, scores: NDArray[np.float64]) -> NDArray[np.intp]:
        return highest(scores, later_wins=self.tie == "positive")


def highest(scores: NDArray[np.float64], later_wins: bool = False) -> NDArray[np.intp]:
    """The class with the highest score. One column scores class 1 against class 0's zero."""
    if scores.shape[1] == 1:
        return (scores[:, 0] >= 0 if later_wins else scores[:, 0] > 0).astype(np.intp)
    if later_wins:
        return np.asarray(scores.shape[1] - 1 - scores[:, ::-1].argmax(axis=1))
    return np.asarray(scores.argmax(axis=1))


def _product(X: Features, columns: NDArray[np.float64]) -> NDArray[Any]:
    if not isinstance(X, np.ndarray) or X.dtype == np.float64 or X.size <= _BLOCK_VALUES:
        return np.asarray(X @ columns)
    product = np.empty((len(X), columns.shape[1]))
    step = max(_BLOCK_VALUES // X.shape[1], 1)
    for start in range(0, len(X), step):
        block = slice(start, start + step)
        np.matmul(X[block].astype(np.float64), columns, out=product[block])
    return product
