"""The widest margin in floats, between proven bounds.

Any line's own margin is a lower bound. Any weighted mean of the signed rows y·x gives an upper
bound, by duality. The search is not trusted: only `_lower_bound` and `_upper_bound` must be right,
and they allow for all rounding, that of the user's numbers to floats included.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from perceptron_lab.data.matrices import append_columns
from perceptron_lab.machine import one_blas_thread
from perceptron_lab.proofs.deadline import Deadline
from perceptron_lab.proofs.float_search import MAX_VALUES, nearest_point
from perceptron_lab.proofs.points import Floats, Mask, Matrix, Points

_TOLERANCE = 1e-9  # between the bounds, as a share of the margin
_EPS = 2.0**-52
_SLACK = 8 * _EPS  # covers the few operations that turn sums into a bound
_FREE_BIAS = 1e4  # a constant input this large makes the bias all but free


class Bounds(NamedTuple):
    lower: float
    upper: float

    @property
    def middle(self) -> float:
        return (self.lower + self.upper) / 2


class Estimate(NamedTuple):
    """The nearest rows score about ±1."""

    w: Floats
    b: float
    margin: Bounds


class Rounded(NamedTuple):
    """Each true number is within `eps`·|x| + `tiny` of its x in X."""

    X: Matrix
    eps: float
    tiny: float


def rounded(points: Points, deadline: Deadline, extended: bool = False) -> Rounded:
    """If `extended`, with a last column of ones."""
    X = points.floats
    rounding = np.finfo(np.float64) if points.whole else points.rounding
    # Narrow floats leave the bounds loose. With few columns, fractions are the quicker cure.
    if rounding.bits < 64 and len(points) < points.width**2:
        X, rounding = _in_float64(points, deadline), np.finfo(np.float64)
    if extended:
        X = append_columns(X, np.ones((len(points), 1)))
    return Rounded(X, float(rounding.eps), float(rounding.tiny))


def estimate(
    data: Rounded, positive: Mask, free_bias: bool, deadline: Deadline
) -> tuple[list[int], Estimate | None]:
    """The rows that seem to be the support; and the line, if its bounds are tight."""
    X = data.X
    rows: list[int] = []
    with np.errstate(all="ignore"), one_blas_thread():
        if free_bias and isinstance(X, np.ndarray):
            X = X - X.mean(axis=0)
        size = math.sqrt(_squared_lengths(X).mean())
        if not 1e-140 < size < 1e140:
            return rows, None
        for Z in _coordinates(X, size):
            rows = nearest_point(Z, positive, deadline, free_bias * _FREE_BIAS, 1 - 1e-10).rows
            if len(rows) <= free_bias:
                continue
            signs = np.where(positive[rows], 1.0, -1.0)
            w, multipliers = _supported_by(X[rows], Z[rows] * size, signs, free_bias)
            lower, b = _lower_bound(data, positive, w, free_bias)
            upper = _upper_bound(data._replace(X=data.X[rows]), signs, multipliers, free_bias)
            if lower > 1e-140 and upper <= lower * (1 + _TOLERANCE):
                return rows, Estimate(w, b, Bounds(lower, upper))
    return rows, None


def radius(data: Rounded) -> Bounds:
    """The length of the longest row, of data that `estimate` found to be within range."""
    longest = math.sqrt(_squared_lengths(data.X).max())
    error = _relative_error(data.X, data.eps) + _SLACK
    return Bounds(longest * (1 - error), longest * (1 + error))


def _in_float64(points: Points, deadline: Deadline) -> Matrix:
    """Each narrow float's shortest decimal, which is the number judged, rounded afresh."""
    rows = map(points.written, deadline.watch(points.source_rows.tolist()))
    cells = (str(v) if isinstance(v, np.floating) else v for row in rows for _, v in row)
    values = np.fromiter(map(float, cells), np.float64)
    if points.dense:
        return values.reshape(len(points), -1)
    X = points.floats.copy()
    X.data = values
    return X


def _coordinates(X: Matrix, size: float) -> Iterator[Matrix]:
    """Rows about 1 long, with the same angles as those of X. The quickest to search come first."""
    n, d = X.shape
    if n < d and 4 * n * n < MAX_VALUES:
        # The Gram matrix's factor has only n columns, but half the digits.
        gram = _dense(X @ X.T) / size**2
        gram[np.diag_indices(n)] += 4 * _EPS * (gram.trace() + d)  # or it might be singular
        with suppress(np.linalg.LinAlgError):
            yield np.linalg.cholesky(gram)
    yield X / size


def _supported_by(X: Matrix, Z: Matrix, signs: Floats, free_bias: bool) -> tuple[Floats, Floats]:
    """The shortest w under which these rows score their signs, and its λ in w = Σ λ·y·x.

    Z is nearly X in other coordinates, so it serves to solve; iterative refinement does the rest.
    """

    def equations(values: Floats) -> Floats:
        return values[1:] - values[0] if free_bias else values  # subtraction removes the bias

    factor = np.asarray(np.linalg.qr(equations(_dense(Z)).T, mode="r"))
    w, total = np.zeros(X.shape[1]), np.zeros(len(signs))
    if len(factor) < factor.shape[1] or not factor.diagonal().all():
        return w, total  # dependent rows, whose bounds will be useless
    inverse = _triangular_inverse(factor)
    for _ in range(3):
        step = inverse @ (equations(signs - X @ w) @ inverse)
        if free_bias:
            step = np.append(-step.sum(), step)
        w += X.T @ step
        total += step
    return w, total * signs


def _triangular_inverse(R: Floats) -> Floats:
    """By halves, since NumPy's `inv` ignores the zeros and SciPy is slow to import."""
    half = len(R) // 2
    if half < 16:
        return np.asarray(np.linalg.inv(R), np.float64)
    first, last = _triangular_inverse(R[:half, :half]), _triangular_inverse(R[half:, half:])
    return np.block([[first, -first @ R[:half, half:] @ last], [R[half:, :half], last]])


def _lower_bound(data: Rounded, positive: Mask, w: Floats, free_bias: bool) -> tuple[float, float]:
    """No more than the margin of w with its best bias; and that bias."""
    scores, error = _product(data, w)
    high = (scores - error)[positive].min(initial=np.inf)
    low = (scores + error)[~positive].max(initial=-np.inf)
    level, b = ((high - low) / 2, -(high + low) / 2) if free_bias else (np.minimum(high, -low), 0)
    return float(level / math.hypot(*w.tolist()) * (1 - _SLACK)), float(b)


def _upper_bound(data: Rounded, signs: Floats, multipliers: Floats, free_bias: bool) -> float:
    """No less than |Σ λ·y·x|, for λ ≥ 0 that sum to 1, or with a free bias to ½ in each class."""
    shares = np.maximum(multipliers, 0)
    groups = [signs > 0, signs < 0] if free_bias else [signs != 0]
    for group in groups:
        total = math.fsum(shares[group])
        if not 0 < total < math.inf:
            return math.inf
        shares[group] /= total * len(groups)
    mean, error = _product(data._replace(X=data.X.T), shares * signs)
    return math.hypot(*(np.abs(mean) + error).tolist()) * (1 + _SLACK)


def _product(data: Rounded, v: Floats) -> tuple[Floats, Floats]:
    """X·v, and how far each entry may be from that of the true numbers."""
    X, sizes = data.X, np.abs(v)
    underflow = 2 * data.tiny * (sizes.sum() + len(v))
    return X @ v, _relative_error(X, data.eps) * (abs(X) @ sizes) + underflow


def _relative_error(X: Matrix, eps: float) -> float:
    """For a row's sum of products, as in `score_ranges`. Only a sparse row's entries count."""
    terms = X.shape[1] if isinstance(X, np.ndarray) else np.diff(X.tocsr().indptr).max()
    return float((terms + 4) * _EPS + 2 * eps)


def _squared_lengths(X: Matrix) -> Floats:
    if isinstance(X, np.ndarray):
        return np.einsum("ij,ij->i", X, X)  # type: ignore[no-any-return]
    return np.ravel(X.power(2).sum(axis=1))


def _dense(X: Matrix) -> Floats:
    return X if isinstance(X, np.ndarray) else X.toarray()
