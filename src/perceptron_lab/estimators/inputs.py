"""From what a user passes to features and class numbers, with short cuts for plain arrays."""

from collections.abc import Mapping
from itertools import count
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.utils.validation import column_or_1d, validate_data

from perceptron_lab.data.matrices import Features, check_structure
from perceptron_lab.errors import InputError

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_SMALL = 64  # up to this many labels, a Python set and dict beat any NumPy call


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


def as_labels(y: Any, n_rows: int) -> NDArray[Any]:
    """One label a row, as a flat array."""
    if y is None:
        raise InputError("Training requires y to be passed, but the target y is None.")
    if not (type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind != "c"):
        labels = np.asarray(y)
        if labels.dtype.kind == "U" and isinstance(y, list | tuple):
            _sorted_labels(np.asarray(y, object).ravel())  # NumPy would spell a NaN as a word
        y = column_or_1d(labels, warn=True)
    if len(y) != n_rows:
        raise InputError(f"Inconsistent numbers of samples: X has {n_rows} and y has {len(y)}.")
    return y  # type: ignore[no-any-return]


def find_classes(y: NDArray[Any], fewest: int = 2) -> NDArray[Any]:
    """The distinct labels, sorted. There must be enough, and they must look like classes."""
    if y.dtype.kind == "O" or (len(y) <= _SMALL and y.dtype.kind in "biuU"):
        classes = np.array(_sorted_labels(y), y.dtype)
    else:
        # Nearly always a sample holds every class, and checking that is cheaper than a sort.
        classes = np.unique(y[:: len(y) // 1024 + 1])
        if len(y) >= 1024 and not (known := _is_known(y, classes)).all():
            classes = np.union1d(classes, y[~known])
    if y.dtype.kind in "fO":
        _check_discrete(y, classes)
    if len(classes) < fewest:
        raise InputError(f"y has only one class, {classes.tolist()}; training needs two or more.")
    return classes


def stream_classes(y: NDArray[Any], classes: Any) -> NDArray[Any]:
    """A stream's classes: those declared, or else those of its first batch."""
    if classes is None and len(set(y.tolist())) < 2:
        raise InputError("classes must be passed on the first call to partial_fit.")
    return find_classes(y if classes is None else np.asarray(classes))


def class_numbers(y: NDArray[Any], classes: NDArray[Any], found: bool = False) -> NDArray[Any]:
    """Each label's position among `classes`, which need no check if they were `found` in y."""
    if len(y) <= _SMALL or y.dtype.kind == "O" or y.dtype.kind != classes.dtype.kind:
        number = dict(zip(classes.tolist(), count()))
        try:
            return np.fromiter(map(number.__getitem__, y.tolist()), np.int32, len(y))
        except KeyError as unknown:
            raise _unknown_label(unknown.args[0], classes) from None
    if not found and not (known := _is_known(y, classes)).all():
        raise _unknown_label(y[~known].tolist()[0], classes)
    return np.asarray(y == classes[1] if len(classes) == 2 else classes.searchsorted(y), np.int32)


def check_comparable(y: NDArray[Any], classes: NDArray[Any]) -> None:
    """Refuse labels to score against that no prediction could equal, such as "1" beside 1."""
    found = find_classes(y, fewest=0)
    if y.dtype.kind in "Mm" and np.isnat(found).any():
        raise InputError(f"y has no label at row {np.argmax(np.isnat(y))}: it is NaT.")
    if len(found) and _label_type(found[0]) != _label_type(classes[0]):
        raise InputError(
            f"y holds {_label_type(found[0])}, but the classes are {_label_type(classes[0])}: "
            f"{classes.tolist()[:5]}. Give y the type of the training labels."
        )


def _label_type(label: Any) -> str:
    if isinstance(label, str):
        return "text"
    if isinstance(label, bytes):
        return "bytes"
    return "numbers" if isinstance(label, Number | np.bool_) else "dates or other objects"


def weights_by_number(class_weight: Any, classes: NDArray[Any]) -> Any:
    """A dict of class weights keyed by class number. Anything else passes through."""
    if not isinstance(class_weight, Mapping):
        return class_weight
    labels = classes.tolist()
    unknown = [label for label in class_weight if label not in labels]
    # A fold may lack a class; an unknown name beside a class with no weight is a misspelling.
    if unknown and len(class_weight) - len(unknown) < len(labels):
        raise InputError(f"class_weight names {unknown}, but the classes are {labels}.")
    return {code: class_weight.get(label, 1) for code, label in enumerate(labels)}


def _is_known(y: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.bool_]:
    if len(classes) == 2:
        return (y == classes[0]) | (y == classes[1])  # type: ignore[no-any-return]
    return np.isin(y, classes)


def _sorted_labels(y: NDArray[Any]) -> list[Any]:
    labels = y.tolist()
    try:
        return sorted(set(labels))
    except TypeError:
        for row, label in enumerate(labels):
            if label is None or str(label) in ("nan", "<NA>", "NaT"):
                raise InputError(f"y has no label at row {row}: it is {label}.") from None
        kinds = sorted({type(label).__name__ for label in labels})
        raise InputError(f"Unknown label type: y mixes {' and '.join(kinds)}.") from None


def _check_discrete(y: NDArray[Any], classes: NDArray[Any]) -> None:
    numbers = np.array([label for label in classes.tolist() if isinstance(label, float)])
    if not np.isfinite(numbers).all():
        row = np.argmin(np.isfinite(y.astype(np.float64)))
        raise InputError(f"y contains {'NaN' if y[row] != y[row] else 'infinity'} at row {row}.")
    # Two values, such as -0.5 and 0.5, are two classes.
    if len(classes) > 2 and (fractional := numbers[numbers % 1 != 0]).size:
        raise InputError(
            f"Unknown label type: the target looks continuous, with {len(classes):,} values such "
            f"as {fractional[0]:g}. A perceptron learns classes: split the target into ranges, or "
            "pass the values as strings if each is a class."
        )


def _unknown_label(label: Any, classes: NDArray[Any]) -> InputError:
    return InputError(f"y has the label {label!r}, which is not in classes {classes.tolist()}.")
