"""The points on show, and the box around them."""

from typing import Any, NamedTuple

import numpy as np

from perceptron_lab.data import builtin
from perceptron_lab.errors import InputError
from perceptron_lab.playground.state import State


class Scene(NamedTuple):
    X: Any
    y: Any
    box: list[float]  # left, right, bottom, top

    @property
    def points(self) -> list[list[float]]:
        return [[*x, label] for x, label in zip(self.X.tolist(), self.y.tolist(), strict=True)]

    def require_points(self) -> None:
        if not len(self.y):
            raise InputError("Draw some points first.")


def scene_of(state: State) -> Scene:
    if state.points is not None:
        cells = np.array(state.points, np.float64).reshape(-1, 3)
        X, y = cells[:, :2], cells[:, 2].astype(int)
    else:
        data = builtin.load(state.data)
        X, y = data.X.astype(np.float64), data.y
        if state.noise:
            if data.complete:  # a noisy gate is a cloud at each corner
                X, y = np.tile(X, (25, 1)), np.tile(y, 25)
            scatter = np.random.RandomState(state.seed).normal(size=X.shape)
            X = (X + state.noise * X.std(axis=0) * scatter).round(3)
    return Scene(X, y, list(state.box or box_around(X)))


def box_around(X: Any) -> list[float]:
    """Padded in proportion, and square unless the two columns are of unlike sizes."""
    if not len(X):
        return [-3, 3, -3, 3]
    low, high = X.min(axis=0), X.max(axis=0)
    middle, span = (low + high) / 2, high - low
    span = np.where(span > 0, span, span.max() or max(np.abs(middle).max(), 1))
    span = np.maximum(span, 1e-9 * np.abs(middle))
    if span.max() < 3 * span.min():
        span[:] = span.max()
    reach = span * (0.9 if len(X) <= 8 else 0.58)
    return np.column_stack([middle - reach, middle + reach]).ravel().tolist()  # type: ignore[no-any-return]
