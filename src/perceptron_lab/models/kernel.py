"""A trained kernel perceptron: the rows it made mistakes on, and how much each counts."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.matrices import Features, by_blocks, check_structure, overflow
from perceptron_lab.models.predictor import Arrays, highest, leaders

BLOCK_ROWS = 500
_TILE_ROWS = 500  # kernel values are made for a block against this many rows at a time
_ROUNDINGS = 8  # how many may pile up in a sum of terms that cancel
_DENSE_VALUES = 1 << 24  # the most that sparse rows are written out to


class Kernel(NamedTuple):
    """(γ·x·z + coef0)^degree, or exp(−γ·|x − z|²) + bias, on (x − centre)·factor."""

    name: str
    degree: int
    gamma: float
    coef0: float
    centre: NDArray[Any]
    factor: NDArray[Any]
    bias: float = 0.0

    def prepared(self, X: Features) -> "Prepared":
        dtype = self.factor.dtype
        with np.errstate(all="ignore"):
            if isinstance(X, np.ndarray):
                Z = (X - self.centre).astype(dtype, copy=False)
                Z *= self.factor
                return Prepared(Z, np.einsum("ij,ij->i", Z, Z))
            from scipy.sparse import csr_array

            Z = csr_array(X)
            if self.centre.any():  # only columns that were mostly full, so the rows stay sparse
                Z = Z - csr_array(np.ones((X.shape[0], 1))) @ csr_array(self.centre[None])
            values = (Z.data * self.factor[Z.indices]).astype(dtype, copy=False)
            Z = csr_array((values, Z.indices.copy(), Z.indptr.copy()), Z.shape)
            Z.sum_duplicates()
            owners = np.repeat(np.arange(Z.shape[0]), np.diff(Z.indptr))
            return Prepared(Z, np.bincount(owners, Z.data**2, Z.shape[0]).astype(dtype))

    def against(self, A: "Prepared") -> Callable[["Prepared"], NDArray[Any]]:
        """A function from rows B to K[b][a]. A is laid out once, for the quickest product."""
        columns, (n, width) = A.rows.T, A.rows.shape
        if not isinstance(columns, np.ndarray):
            # A sparse product pays only where most pairs of rows have no column in common.
            overlapping = 4 * (columns.nnz / n) ** 2 > width and n * width <= _DENSE_VALUES
            columns = columns.toarray("C") if overlapping or n == 1 else columns.tocsr()

        def values(B: Prepared) -> NDArray[Any]:
            rows = B.rows
            if not isinstance(rows, np.ndarray) and isinstance(columns, np.ndarray):
                full = n > 32 and 10 * rows.nnz > rows.shape[0] * width  # enough for BLAS to win
                rows = rows.toarray() if full else rows
            products = rows @ columns
            K = products if isinstance(products, np.ndarray) else products.toarray()
            return self._from_products(K, B.squares[:, None], A.squares)

        return values

    def median_diagonal(self, A: "Prepared") -> float:
        """The median of K(a, a)."""
        squares = A.squares.astype(np.float64)
        with np.errstate(all="ignore"):  # training reports an overflow
            return float(np.median(self._from_products(squares.copy(), squares, squares)))

    def _from_products(self, K: NDArray[Any], b_squares: Any, a_squares: Any) -> NDArray[Any]:
        if self.name == "rbf":
            K *= 2 * self.gamma
            K -= self.gamma * b_squares
            K -= self.gamma * a_squares
            np.exp(K.clip(-80, 0, out=K), out=K)
            if self.bias:
                K += self.bias
            return K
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
        if isinstance(which, slice) and which.start == 0 and which.stop >= len(self.squares):
            return self  # SciPy would copy
        return Prepared(self.rows[which], self.squares[which])


def tiles(size: int, against: int = BLOCK_ROWS) -> Iterator[slice]:
    step = _TILE_ROWS * BLOCK_ROWS // against
    return (slice(start, start + step) for start in range(0, size, step))


class KernelModel(NamedTuple):
    """Score = Σ weights[i]·K(x, support[i]).

    For a vote, `support` is every mistake in order, `weights` its ±1 for each unit, and `terms`
    how many examples were shown before the next.
    """

    kernel: Kernel
    support: Prepared
    weights: NDArray[Any]
    terms: NDArray[Any] | None = None

    @property
    def threshold(self) -> float:
        return 0.0

    @np.errstate(all="ignore")
    def scores(self, X: Features) -> NDArray[np.float64]:
        scores = by_blocks(
            X, BLOCK_ROWS, lambda block, _: self._block_scores(self.kernel.prepared(block))
        )
        if not np.isfinite(scores).all():
            raise overflow(X, "The kernel")
        return scores

    def choose(self, scores: NDArray[np.float64]) -> NDArray[np.intp]:
        return highest(scores)

    def predict(self, X: Features) -> NDArray[np.intp]:
        return highest(self.scores(X))

    def to_arrays(self) -> tuple[dict[str, Any], Arrays]:
        settings: dict[str, Any] = {"kind": "kernel"} | self.kernel._asdict()
        arrays = {name: settings.pop(name) for name in ("centre", "factor")}
        rows, squares = self.support
        arrays |= {"weights": self.weights, "squares": squares}
        if isinstance(rows, np.ndarray):
            arrays["rows"] = rows
        else:
            arrays |= {"values": rows.data, "indices": rows.indices, "starts": rows.indptr}
        if self.terms is not None:
            arrays["terms"] = self.terms
        return settings, arrays

    @classmethod
    def from_arrays(
        cls, settings: dict[str, Any], arrays: Arrays, n_units: int, width: int
    ) -> "KernelModel":
        size = len(arrays["squares"])
        if "rows" in arrays:
            rows = arrays["rows"].reshape(size, width)
        else:
            from scipy.sparse import csr_array

            rows = csr_array((arrays["values"], arrays["indices"], arrays["starts"]), (size, width))
            check_structure(rows)
        kernel = Kernel(
            name=settings["name"],
            degree=int(settings["degree"]),
            gamma=float(settings["gamma"]),
            coef0=float(settings["coef0"]),
            centre=arrays["centre"].reshape(width),
            factor=arrays["factor"].reshape(width),
            bias=float(settings.get("bias", 0)),
        )
        if kernel.name not in ("poly", "rbf") or kernel.degree < 1:
            raise ValueError("unknown kernel")
        if kernel.factor.dtype.kind != "f":
            raise ValueError("the scaling is not in floats")
        support = Prepared(rows, arrays["squares"].reshape(size))
        terms = arrays["terms"].reshape(size) if "terms" in arrays else None
        return cls(kernel, support, arrays["weights"].reshape(size, n_units), terms)

    def _block_scores(self, block: Prepared) -> NDArray[np.float64]:
        running = np.zeros((len(block.squares), self.weights.shape[1]))
        votes, sizes = running.copy(), np.zeros((len(running), 1))
        against = self.kernel.against(block)
        for tile in tiles(len(self.weights), max(len(running), 1)):
            K, weights = against(self.support.take(tile)).T, self.weights[tile]
            if self.terms is None:
                running += K @ weights.astype(K.dtype, copy=False)
                if len(running) > 1:
                    largest = np.abs(weights).max(axis=1, keepdims=True).astype(K.dtype)
                    sizes += (K if self.kernel.name == "rbf" else np.abs(K, out=K)) @ largest
                continue
            for unit, signs in enumerate(weights.T):
                own = np.flatnonzero(signs)
                history = np.c_[running[:, unit], K[:, own] * signs[own]].cumsum(axis=1)
                served = np.append(0, self.terms[tile].cumsum())[[0, *own, len(signs)]]
                votes[:, unit] += np.sign(history) @ np.diff(served)
                running[:, unit] = history[:, -1]
        if sizes.any():
            # The order of adding depends on the batch, so a row near a tie is scored alone.
            error = sizes * _ROUNDINGS * np.finfo(self.kernel.factor.dtype).eps
            for row in leaders(running, error)[1]:
                running[row] = self._block_scores(block.take([row]))
        # A score that is not finite shows through the votes.
        finite = np.where(np.isfinite(block.squares), 0, np.nan)[:, None]
        return finite + (running if self.terms is None else votes / self.terms.sum() + 0 * running)
