"""A trained kernel perceptron: the rows it made mistakes on, and how much each counts."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.matrices import Features, overflow
from perceptron_lab.training.linear import highest

BLOCK_ROWS = 500
_TILE_ROWS = 4000  # kernel values are held for a block against this many rows at most


class Kernel(NamedTuple):
    """(γ·x·z + coef0)^degree, or exp(−γ·|x − z|²), on (x − centre)·factor."""

    name: str
    degree: int
    gamma: float
    coef0: float
    centre: NDArray[Any]
    factor: NDArray[Any]

    def prepared(self, X: Features) -> "Prepared":
        dtype = self.factor.dtype
        with np.errstate(all="ignore"):
            if isinstance(X, np.ndarray):
                Z = (X - self.centre).astype(dtype, copy=False)
                Z *= self.factor
                return Prepared(Z, np.einsum("ij,ij->i", Z, Z))
            from scipy.sparse import csr_array

            # Only columns that were mostly full are centred, so the rows stay sparse.
            shift = csr_array(np.ones((X.shape[0], 1))) @ csr_array(self.centre[None])
            Z = (csr_array(X) - shift).astype(dtype)
            Z.data *= self.factor[Z.indices]
            return Prepared(Z, Z.power(2).sum(axis=1))

    def between(self, A: "Prepared", B: "Prepared") -> NDArray[Any]:
        products = A.rows @ B.rows.T
        K: NDArray[Any] = products if isinstance(products, np.ndarray) else products.toarray()
        with np.errstate(all="ignore"):
            if self.name == "rbf":
                K *= 2
                K -= A.squares[:, None] + B.squares
                K *= self.gamma
                return np.exp(K.clip(-80, 0, out=K), out=K)  # type: ignore[no-any-return]
            K *= self.gamma
            K += self.coef0
            base = K.copy() if self.degree & (self.degree - 1) else K
            for bit in bin(self.degree)[3:]:  # by squaring: far quicker than NumPy's power
                K *= K
                if bit == "1":
                    K *= base
            return K


class Prepared(NamedTuple):
    """Scaled rows, dense or sparse, with their squared lengths."""

    rows: Any
    squares: NDArray[Any]

    def take(self, which: Any) -> "Prepared":
        return Prepared(self.rows[which], self.squares[which])


def tiles(size: int) -> Iterator[slice]:
    return (slice(start, start + _TILE_ROWS) for start in range(0, size, _TILE_ROWS))


class KernelModel(NamedTuple):
    """Score = Σ weights[i]·K(x, support[i]).

    For a vote, `support` is every mistake in order, `weights` its ±1 for each unit, and `terms`
    how many examples were shown before the next.
    """

    kernel: Kernel
    support: Prepared
    weights: NDArray[Any]
    terms: NDArray[Any] | None = None

    def scores(self, X: Features) -> NDArray[np.float64]:
        scores = np.zeros((X.shape[0], self.weights.shape[1]))
        for start in range(0, X.shape[0], BLOCK_ROWS):
            block = self.kernel.prepared(X[start : start + BLOCK_ROWS])
            scores[start : start + BLOCK_ROWS] = self._block_scores(block)
        if not np.isfinite(scores).all():
            raise overflow(X, "The kernel")
        return scores

    def choose(self, scores: NDArray[np.float64]) -> NDArray[np.intp]:
        return highest(scores)

    def predict(self, X: Features) -> NDArray[np.intp]:
        return highest(self.scores(X))

    def _block_scores(self, block: Prepared) -> NDArray[np.float64]:
        running = np.zeros((len(block.squares), self.weights.shape[1]))
        votes = running.copy()
        for tile in tiles(len(self.weights)):
            K, weights = self.kernel.between(block, self.support.take(tile)), self.weights[tile]
            with np.errstate(all="ignore"):
                if self.terms is None:
                    running += K @ weights.astype(K.dtype)
                    continue
                for unit, signs in enumerate(weights.T):
                    own = np.flatnonzero(signs)
                    history = np.c_[running[:, unit], K[:, own] * signs[own]].cumsum(axis=1)
                    served = np.append(0, self.terms[tile].cumsum())[[0, *own, len(signs)]]
                    votes[:, unit] += np.sign(history) @ np.diff(served)
                    running[:, unit] = history[:, -1]
        # A score that is not finite shows through the votes.
        finite = np.where(np.isfinite(block.squares), 0, np.nan)[:, None]
        return finite + (running if self.terms is None else votes / self.terms.sum() + 0 * running)
