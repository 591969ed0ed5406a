"""Choose the few squares, products and logs that would most help a line."""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.expansion import family
from perceptron_lab.data.formulas import Formula
from perceptron_lab.proofs.points import Floats
from perceptron_lab.proofs.proof import separability

MOST_FEATURES = 4
_MOST_COLUMNS, _MOST_ROWS = 30, 2000
_EVERY_SET, _PROOFS = 100, 12


def forward_selection(
    columns: dict[str, Floats], codes: NDArray[Any], rows: NDArray[Any]
) -> Iterator[tuple[Formula, ...]]:
    """The best one feature, the best two, and so on, judged on `rows` alone."""
    if len(rows) > _MOST_ROWS:
        rows = np.random.default_rng(0).choice(rows, _MOST_ROWS, replace=False)
    formulas = _candidates(columns, codes, rows)
    if not formulas:
        return
    sample, labels = {name: values[rows] for name, values in columns.items()}, codes[rows]
    old = np.column_stack(list(sample.values()))
    new = np.column_stack([formula.values(sample) for formula in formulas])
    # What the old columns cannot explain, of the classes and of each candidate.
    residuals = np.c_[_standardised(labels[:, None] == np.unique(labels)), _standardised(new)]
    basis = _standardised(old)
    residuals -= basis @ np.linalg.lstsq(basis, residuals)[0]
    targets, new_residuals = np.split(residuals, [-len(formulas)], axis=1)
    gram, covariances = new_residuals.T @ new_residuals, new_residuals.T @ targets

    def gain(chosen: Sequence[int]) -> float:
        own = gram[np.ix_(chosen, chosen)] + 1e-12 * np.eye(len(chosen))
        return float(
            (covariances[list(chosen)] * np.linalg.solve(own, covariances[list(chosen)])).sum()
        )

    def separates(chosen: Sequence[int]) -> bool:
        return bool(separability(np.c_[old, new[:, chosen]], labels, time_limit=0.2).separable)

    best: tuple[int, ...] = ()
    for size in range(1, min(MOST_FEATURES, len(formulas)) + 1):
        sets = [(*best, k) for k in range(len(formulas)) if k not in best]
        if comb(len(formulas), size) <= _EVERY_SET:
            sets = list(combinations(range(len(formulas)), size))
        sets.sort(key=gain, reverse=True)
        quick_to_prove = old.shape[1] <= 6 and labels.max() <= 2
        best = next(filter(separates, sets[: _PROOFS * quick_to_prove]), sets[0])
        yield tuple(formulas[k] for k in sorted(best))


def _candidates(
    columns: dict[str, Floats], codes: NDArray[Any], rows: NDArray[Any]
) -> list[Formula]:
    """Squares, products and logs that have a value on every row and are not a column again."""
    names = list(columns)
    if len(names) > _MOST_COLUMNS:  # keep those whose mean or spread differs most between classes
        Z = _standardised(np.column_stack([columns[name][rows] for name in names]))
        targets = _standardised(codes[rows, None] == np.unique(codes[rows]))
        strength = sum(
            np.square(part.T @ targets).sum(axis=1) for part in (Z, _standardised(Z * Z))
        )
        names = [names[j] for j in np.sort(np.argsort(strength)[-_MOST_COLUMNS:])]
    names = [name for name in names if np.abs(columns[name]).max() < 1e70 and np.ptp(columns[name])]
    varied = [name for name in names if len(np.unique(columns[name][rows])) > 2]
    positive = [name for name in varied if columns[name].min() > 0]
    return list(chain(family("square", varied), family("product", names), family("log", positive)))


def _standardised(X: NDArray[Any]) -> NDArray[np.float64]:
    """Each column centred, and 1 long."""
    X = X - X.mean(axis=0)
    X /= np.abs(X).max(axis=0) + 1e-300
    return X / (np.linalg.norm(X, axis=0) + 1e-300)  # type: ignore[no-any-return]
