"""A trained linear classifier. Predicting needs only NumPy."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.matrices import Features, by_blocks, ordered_product, overflow
from perceptron_lab.models.predictor import Arrays, highest
from perceptron_lab.rules.update import TIES

_BLOCK_VALUES = 200_000  # few enough for the cache, and for BLAS to start no threads
_SPARSE_SCORES = 2**23  # slicing sparse rows copies them, so their blocks are large
_FEW_PRODUCTS = 2000
_EPSILON = 2.0**-52
_Scored = tuple[NDArray[np.float64], NDArray[np.intp]]


class LinearModel(NamedTuple):
    """Weights in the user's units: one row for two classes, otherwise one row a class.

    A row's class is the one that w·x + b gives when summed from left to right. BLAS adds in an
    order that depends on the batch, so a row within its rounding error of a tie is scored again.
    """

    coef: NDArray[np.float64]
    intercept: NDArray[np.float64]
    tie: str = "mistake"

    @property
    def threshold(self) -> float:
        return 0.0

    def scores(self, X: Features) -> NDArray[np.float64]:
        """w·x + b in float64, with a column for each row of weights."""
        return self._evaluate(X, lambda scored: scored[0])

    def predict(self, X: Features) -> NDArray[np.intp]:
        return self._evaluate(X, lambda scored: scored[1])

    def choose(self, scores: NDArray[np.float64]) -> NDArray[np.intp]:
        return highest(scores, later_wins=self.tie == "positive")

    def to_arrays(self) -> tuple[dict[str, Any], Arrays]:
        return {"kind": "linear", "tie": self.tie}, {"w": self.coef, "b": self.intercept}

    @classmethod
    def from_arrays(
        cls, settings: dict[str, Any], arrays: Arrays, n_units: int, width: int
    ) -> "LinearModel":
        if settings["tie"] not in TIES:
            raise ValueError("unknown tie rule")
        w, b = arrays["w"].reshape(n_units, width), arrays["b"].reshape(n_units)
        return cls(w, b, settings["tie"])

    @np.errstate(over="ignore", invalid="ignore")
    def _evaluate(self, X: Features, keep: Callable[[_Scored], NDArray[Any]]) -> NDArray[Any]:
        """Neither X in float64 nor all its scores need exist at once."""
        n_units, width = self.coef.shape
        dense = isinstance(X, np.ndarray)
        if X.size * n_units <= _FEW_PRODUCTS or (not dense and X.nnz < width // 8):
            return keep(self._in_order(X, X, range(X.shape[0])))
        if dense:
            # Many units need some rows at a time, to be worth reading their weights for.
            step = max(_BLOCK_VALUES // (n_units + width), min(n_units, 256))
            W, n_terms = self.coef.T, width
        else:
            step = max(_SPARSE_SCORES // n_units, 1)
            W, n_terms = np.ascontiguousarray(self.coef.T), int(np.diff(X.indptr).max(initial=0))
        weight_norm, largest_bias = _norm(self.coef), np.abs(self.intercept).max()

        def evaluate(block: Features, start: int) -> NDArray[Any]:
            if dense:
                block = block.astype(np.float64, copy=False)
            scores = np.asarray(block @ W)
            scores += self.intercept
            codes = self.choose(scores)
            # By Cauchy-Schwarz, no row's terms add up to more than this.
            size = _norm(block if dense else block.data) * weight_norm + largest_bias
            rows = _near_ties(scores, codes, error=2 * size * (n_terms + 2) * _EPSILON)
            if len(rows):
                scores[rows], codes[rows] = self._in_order(block[rows], X, start + rows)
            return keep((scores, codes))

        return by_blocks(X, step, evaluate)

    def _in_order(self, rows: Features, X: Features, places: range | NDArray[np.intp]) -> _Scored:
        """Score some rows, which are at these places in X, from left to right."""
        scores = ordered_product(rows, self.coef)
        scores += self.intercept
        finite = np.isfinite(scores)
        if np.count_nonzero(finite) < finite.size:
            raise overflow(X, f"The score of row {places[int(np.argmin(finite.all(axis=1)))]}")
        return scores, self.choose(scores)


def _norm(values: NDArray[Any]) -> float:
    flat = values.ravel("K")
    return math.sqrt(flat @ flat)


def _near_ties(
    scores: NDArray[np.float64], codes: NDArray[np.intp], error: float
) -> NDArray[np.intp]:
    """The rows whose class could change if each score moved by `error`."""
    if not math.isfinite(error):
        return np.arange(len(scores))
    if scores.shape[1] == 1:
        return np.flatnonzero(np.abs(scores) <= error)
    best = scores.take(codes + np.arange(0, scores.size, scores.shape[1]))
    close = scores >= (best - 2 * error)[:, None]
    if np.count_nonzero(close) == len(scores):
        return np.empty(0, np.intp)
    return np.flatnonzero(close.sum(axis=1) > 1)
