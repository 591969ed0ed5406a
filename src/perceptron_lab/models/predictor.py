"""What every kind of trained classifier offers, once its rows are numbers."""

from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.matrices import Features

Arrays = dict[str, NDArray[Any]]


class Predictor(Protocol):
    """A `LinearModel`, a `KernelModel` or a `Network`."""

    @property
    def threshold(self) -> float:
        """With one unit, the score at which the two classes tie."""

    def scores(self, X: Features) -> NDArray[np.float64]:
        """Rows × units: one unit for two classes, and otherwise one a class."""

    def choose(self, scores: NDArray[np.float64], /) -> NDArray[np.intp]:
        """The class number that each row of scores stands for."""

    def predict(self, X: Features) -> NDArray[np.intp]:
        """Each row's class number."""

    def to_arrays(self) -> tuple[dict[str, Any], Arrays]:
        """Settings for JSON, with the `kind` among them, and named arrays."""

    @classmethod
    def from_arrays(
        cls, settings: dict[str, Any], arrays: Arrays, n_units: int, width: int
    ) -> Self:
        """Raises a LookupError, TypeError or ValueError if the parts do not fit."""


def highest(scores: NDArray[np.float64], later_wins: bool = False) -> NDArray[np.intp]:
    """The class with the highest score. One column scores class 1 against class 0's zero."""
    if scores.shape[1] == 1:
        return (scores[:, 0] >= 0 if later_wins else scores[:, 0] > 0).astype(np.intp)
    if later_wins:
        return np.asarray(scores.shape[1] - 1 - scores[:, ::-1].argmax(axis=1))
    return np.asarray(scores.argmax(axis=1))


def leaders(
    scores: NDArray[np.float64], error: float | NDArray[np.float64]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The class of each clear row, and the rows where `error` in each score could change it."""
    if scores.shape[1] == 1:
        return highest(scores), (np.abs(scores) <= error).ravel().nonzero()[0]
    close = scores >= scores.max(axis=1, keepdims=True) - 2 * error
    if np.count_nonzero(close) == len(scores):
        return close.argmax(axis=1), np.empty(0, np.intp)
    return close.argmax(axis=1), np.flatnonzero(close.sum(axis=1) != 1)
