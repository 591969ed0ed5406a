"""Turn what a user passes into features, with a short cut for plain arrays."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import validate_data

from perceptron_lab.data.matrices import Features, check_structure
from perceptron_lab.errors import InputError

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


def is_dask(X: Any) -> bool:
    """Whether X is a Dask collection, told without importing Dask."""
    return type(X) is not np.ndarray and type(X).__module__.startswith("dask.")


def as_features(estimator: Any, X: Any, *, reset: bool, widen: bool = True) -> Features:
    """A float array or CSR matrix, uncopied where it is one already.

    With `reset` the estimator takes its width and column names from X; otherwise X must match
    them. NaN and infinity pass here: they show up in the scores, which spares a pass over X.
    An array of integers stays one unless `widen`.
    """
    known = estimator.__dict__
    if type(X) is np.ndarray and X.ndim == 2 and X.size and "feature_names_in_" not in known:
        if reset:
            estimator.n_features_in_ = X.shape[1]
        if X.shape[1] == known.get("n_features_in_"):
            if X.dtype in _FLOATS:
                return X
            if X.dtype.kind in "biu":
                return X.astype(np.float64, "C") if widen else X

    if issparse(X) and X.ndim == 2 and X.format in ("csr", "csc"):
        check_structure(X)
    if not reset:
        _check_column_order(X, known.get("feature_names_in_"))
    try:
        return validate_data(
            estimator, X, reset=reset, accept_sparse="csr", dtype=_FLOATS, ensure_all_finite=False
        )
    except (ValueError, TypeError):
        _check_numeric_columns(X)
        raise


def _check_numeric_columns(X: Any) -> None:
    """scikit-learn refuses a frame's column of text too, but does not name it."""
    for name in getattr(X, "columns", ()):
        try:
            np.asarray(X[name], np.float64)
        except (ValueError, TypeError) as cause:
            raise InputError(
                f"Column {name!r} is not all numbers ({cause}). Drop it, encode it with "
                "scikit-learn's OneHotEncoder, or give the file to `perceptron train`, which does."
            ) from None


def _check_column_order(X: Any, expected: Any) -> None:
    """scikit-learn refuses reordered columns too, but does not name them."""
    if expected is None or not hasattr(X, "columns"):
        return
    given, expected = list(X.columns), list(expected)
    if given != expected and len(given) == len(expected) and set(given) == set(expected):
        moved = [(a, b) for a, b in zip(given, expected, strict=True) if a != b]
        raise InputError(
            "The feature names should match those that were passed during fit.\n"
            "Feature names must be in the same order as they were in fit.\n"
            + "".join(f"- found {a!r} where {b!r} was\n" for a, b in moved[:10])
            + "Select them in order: X[list(model.feature_names_in_)]"
        )
