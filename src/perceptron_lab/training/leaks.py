"""Finds the columns that give the label away by themselves, as a copy of it would."""

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.columns.encoder import Encoder
from perceptron_lab.data.columns.kinds import Kind
from perceptron_lab.learners.dataset import Batch, Codes
from perceptron_lab.training import split
from perceptron_lab.training.evaluation import as_chunk

_MOST_ERRORS = 0.02  # as a share of those made by guessing the commonest class
_FEWEST_RARER_ROWS = 10  # with fewer outside the commonest class, chance could do it
_ROWS_A_GROUP = 4  # a rule with a case for every row or two only remembers them


def find_leaks(sample: Batch, encoder: Encoder) -> dict[str, float]:
    """Each such numeric, date or categorical column, with the share of rows that it gets right."""
    if len(encoder.features) < 2:
        return {}
    # Copies of a record agree in every column, so each counts once.
    original = split.originals(as_chunk(sample))
    records = np.flatnonzero(original == np.arange(len(original)))
    rows = sample.take(np.random.default_rng(0).permutation(records))
    X, codes = rows.X, rows.codes
    n_rarer = len(codes) - np.bincount(codes).max()
    if n_rarer < _FEWEST_RARER_ROWS:
        return {}
    numeric, errors = {}, {}
    for feature, start in zip(encoder.features, encoder.starts, strict=False):
        if feature.column.kind in (Kind.NUMERIC, Kind.DATE):
            numeric[feature.column.name] = start
        elif feature.column.kind is Kind.CATEGORICAL:
            groups = X[:, start : start + feature.width] @ np.arange(1, feature.width + 1)
            errors[feature.column.name] = _errors_by_category(groups, codes)
    numbers = X[:, list(numeric.values())]
    columns = np.ascontiguousarray((numbers if isinstance(X, np.ndarray) else numbers.toarray()).T)
    # In the order of a column that gives the label away, the class seldom changes.
    changes = np.count_nonzero(np.diff(codes[columns.argsort(axis=1)]), axis=1)
    for name, column, n_changes in zip(numeric, columns, changes, strict=True):
        if n_changes < 0.75 * n_rarer:
            errors[name] = _errors_by_interval(column, codes)
    return {name: 1 - n / len(codes) for name, n in errors.items() if n <= _MOST_ERRORS * n_rarer}


def _errors_by_category(values: NDArray[np.float64], codes: Codes) -> int:
    groups, classes = _commonest_classes(values, codes)
    if len(classes) * _ROWS_A_GROUP > len(codes):
        return len(codes)
    return int(np.count_nonzero(classes[groups] != codes))


def _errors_by_interval(values: NDArray[np.float64], codes: Codes) -> int:
    """An interval is a run of values with one commonest class. A short one gets the overall one."""
    groups, classes = _commonest_classes(values, codes)
    intervals = np.cumsum(np.diff(classes, prepend=classes[0]) != 0)[groups]
    is_long = np.bincount(intervals)[intervals] >= _ROWS_A_GROUP
    predicted = np.where(is_long, classes[groups], np.bincount(codes).argmax())
    return int(np.count_nonzero(predicted != codes))


def _commonest_classes(values: NDArray[np.float64], codes: Codes) -> tuple[Codes, Codes]:
    """Each row's place among the distinct values, and the commonest class at each place."""
    distinct, groups = np.unique(values, return_inverse=True)
    n_classes = int(codes.max()) + 1
    counts = np.bincount(groups * n_classes + codes, minlength=len(distinct) * n_classes)
    return groups, counts.reshape(-1, n_classes).argmax(axis=1)
