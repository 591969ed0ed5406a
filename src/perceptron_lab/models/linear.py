"""A trained linear classifier. Predicting needs only NumPy."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.matrices import Features, by_blocks, ordered_product, overflow
from perceptron_lab.models.predictor import Arrays, highest, leaders
from perceptron_lab.rules.update import TIES

_BLOCK_VALUES = 200_000  # few enough for the cache, and for BLAS to start no threads
_SPARSE_SCORES = 2**23  # slicing sparse rows copies them, so their blocks are large
_FEW_PRODUCTS = 2000
_EPSILON = 2.0**-52
_SAMPLE, _HEADROOM = 32, 2**10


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
        return self._evaluate(X, classify=False)

    def predict(self, X: Features) -> NDArray[np.intp]:
        return self._evaluate(X, classify=True)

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
    def _evaluate(self, X: Features, classify: bool) -> NDArray[Any]:
        """Neither X in float64 nor all its scores need exist at once."""
        n_units, width = self.coef.shape
        dense = isinstance(X, np.ndarray)
        if X.size * n_units <= _FEW_PRODUCTS or (not dense and X.nnz < width // 8):
            scores = self._with_bias(ordered_product(X, self.coef), X, 0)
            return self.choose(scores) if classify else scores
        if dense:
            # Many units need some rows at a time, to be worth reading their weights for.
            values_a_row = n_units if X.dtype == np.float64 else n_units + width
            step = max(_BLOCK_VALUES // values_a_row, min(n_units, 256))
        else:
            step, W = max(_SPARSE_SCORES // n_units, 1), np.ascontiguousarray(self.coef.T)
            if X.dtype != np.float64:  # SciPy widens a copy of each block
                step = min(step, _BLOCK_VALUES * X.shape[0] // X.nnz + 1)
        error = self._rounding_error(X)

        def evaluate(block: Features, start: int) -> NDArray[Any]:
            # With each unit's scores side by side, comparing the units is quick.
            if dense:
                products = (self.coef @ block.astype(np.float64, copy=False).T).T
            else:
                products = np.asfortranarray(block @ W)
            scores = self._with_bias(products, X, start)
            codes, near_ties = leaders(scores, error)
            if len(near_ties):
                scores[near_ties] = ordered_product(block[near_ties], self.coef) + self.intercept
                codes[near_ties] = self.choose(scores[near_ties])
            return codes if classify else scores

        return by_blocks(X, step, evaluate)

    def _with_bias(self, scores: NDArray[np.float64], X: Features, start: int) -> NDArray[Any]:
        """For the rows of X from `start`."""
        scores += self.intercept
        finite = np.isfinite(scores)
        if np.count_nonzero(finite) < finite.size:
            raise overflow(X, f"The score of row {start + np.argmin(finite.all(axis=1))}")
        return scores

    def _rounding_error(self, X: Features) -> float:
        """How far the order of adding can move a score.

        A pass over a large X would add a third to the time, so its terms are sampled, and others
        may be `_HEADROOM` times larger.
        """
        share: float = (X.size / X.shape[0] + 2) * _EPSILON  # of the sum of a row's terms
        if isinstance(X, np.ndarray) and X.size <= _BLOCK_VALUES:
            return (_norm(X) * _norm(self.coef) + _norm(self.intercept)) * share
        if isinstance(X, np.ndarray):
            size = np.abs(X[:: len(X) // _SAMPLE + 1]) @ np.abs(self.coef.T)
        else:
            entries = slice(0, X.nnz, X.nnz // _SAMPLE**2 + 1)
            terms = X.data[entries] * self.coef[:, X.indices[entries]]
            size = np.abs(terms.T) * (X.nnz / X.shape[0] + 1)
        size += np.abs(self.intercept)
        return float(size.max()) * share * _HEADROOM


def _norm(values: NDArray[Any]) -> float:
    return math.sqrt(np.vdot(values, values))
