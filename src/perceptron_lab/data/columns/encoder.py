"""From column values to the matrix X. Everything learned on the way is held in `Encoder`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.columns.categories import ABSENT, look_up
from perceptron_lab.data.columns.hashing import HashedWords
from perceptron_lab.data.columns.kinds import Input, Kind
from perceptron_lab.data.columns.values import Terms, Values
from perceptron_lab.data.expansion import check_size
from perceptron_lab.data.formulas import Formula

# Dense rows are quicker until they are about this many times longer than sparse ones.
_DENSE_RATIO = 4
_BAND = 2048


class Feature(NamedTuple):
    """A numeric or date column gives one feature. Any other gives one for each term."""

    column: Input
    fill: float | None = None
    """What a missing number becomes. None where the model has no such value."""
    terms: Sequence[str] | None = None

    @property
    def width(self) -> int:
        return 1 if self.terms is None else len(self.terms)


@dataclass(frozen=True)
class Encoder:
    features: Sequence[Feature]
    formulas: Sequence[Formula] = ()  # new features, which follow the others

    @classmethod
    def learn(
        cls,
        inputs: Sequence[Input],
        values: Sequence[Values],
        chosen: NDArray[np.bool_],
        formulas: Sequence[Formula] = (),
    ) -> Encoder:
        """Take fill values, categories and words from the chosen rows, and from no other."""
        return cls(
            [_learn(*column, chosen) for column in zip(inputs, values, strict=True)], formulas
        )

    @property
    def width(self) -> int:
        return sum(feature.width for feature in self.features) + len(self.formulas)

    @property
    def numeric(self) -> dict[str, int]:
        """Where each numeric column is in X."""
        starts = accumulate((feature.width for feature in self.features), initial=0)
        placed = zip(self.features, starts, strict=False)
        return {f.column.name: start for f, start in placed if f.column.kind is Kind.NUMERIC}

    def names(self, indices: Sequence[int]) -> list[str]:
        """What to call these columns of X: `age`, `colour = red`, or a quoted word."""
        starts = np.cumsum([0] + [feature.width for feature in self.features])
        alone = len(self.features) == 1
        names = []
        for index, owner in zip(indices, starts.searchsorted(indices, "right") - 1, strict=True):
            if index >= starts[-1]:
                names.append(self.formulas[index - starts[-1]].term)
                continue
            column, _, terms = self.features[owner]
            if terms is None:
                names.append(column.name)
            elif column.kind is Kind.CATEGORICAL:
                names.append(f"{column.name} = {terms[index - starts[owner]]}")
            else:
                word = f'"{terms[index - starts[owner]]}"'
                names.append(word if alone else f"{word} in {column.name}")
        return names

    def matrix(self, values: Sequence[Values], n_rows: int) -> Any:
        """X as a C-contiguous array, or as CSR if mostly zero. An unknown term adds nothing."""
        numbers: dict[int, NDArray[np.float64]] = {}
        ones: list[tuple[NDArray[np.int32], NDArray[np.int32]]] = []
        start = 0
        for feature, column in zip(self.features, values, strict=True):
            if isinstance(column, Terms):
                places = places_of(column, feature)[column.codes]
                known = places != ABSENT
                ones.append((column.rows[known], places[known] + start))
            else:
                missing = np.isnan(column)
                fill = feature.fill or 0.0
                numbers[start] = np.where(missing, fill, column) if missing.any() else column
            start += feature.width
        check_size(n_rows, len(self.formulas))
        columns = {name: numbers[place] for name, place in self.numeric.items()}
        numbers |= {start + k: formula.values(columns) for k, formula in enumerate(self.formulas)}
        if not ones:
            return side_by_side(list(numbers.values()))
        rows, places = (np.concatenate(part) for part in zip(*ones, strict=True))
        if self.width * n_rows > _DENSE_RATIO * (len(rows) + len(numbers) * n_rows):
            return sparse_matrix(numbers, rows, places, (n_rows, self.width))
        X = np.zeros((n_rows, self.width))
        X[rows, places] = 1
        return _fill(X, numbers)


def places_of(found: Terms, feature: Feature) -> NDArray[np.int32]:
    """Where each term found is among the feature's own, or ABSENT."""
    known = feature.terms or ()
    if isinstance(known, HashedWords):
        return known.places(found.names)
    if feature.column.kind is Kind.CATEGORICAL:
        return look_up(found.names, known)
    places = {word: place for place, word in enumerate(known)}
    return np.array([places.get(word, ABSENT) for word in found.names], np.int32)


def _learn(column: Input, values: Values, chosen: NDArray[np.bool_]) -> Feature:
    if isinstance(values, Terms):
        counts = np.bincount(values.codes[chosen[values.rows]], minlength=len(values.names))
        return Feature(column, terms=[values.names[code] for code in np.flatnonzero(counts)])
    present = values[chosen & ~np.isnan(values)]
    return Feature(column, fill=float(present.sum()) / max(len(present), 1))


def side_by_side(columns: list[NDArray[np.float64]]) -> NDArray[np.float64]:
    return _fill(np.empty((len(columns[0]), len(columns))), dict(enumerate(columns)))


def _fill(X: NDArray[np.float64], columns: dict[int, NDArray[np.float64]]) -> NDArray[np.float64]:
    """A band of rows at a time, which stays in the cache from one column to the next."""
    for start in range(0, len(X), _BAND):
        band = slice(start, start + _BAND)
        for place, column in columns.items():
            X[band, place] = column[band]
    return X


def sparse_matrix(
    numbers: dict[int, NDArray[np.float64]],
    rows: NDArray[np.int32],
    places: NDArray[np.int32],
    shape: tuple[int, int],
) -> Any:
    from scipy.sparse import csr_array

    parts = [(np.ones(len(rows)), rows, places)]
    for place, column in numbers.items():
        filled = np.flatnonzero(column).astype(np.int32)
        parts.append((column[filled], filled, np.full(len(filled), place, np.int32)))
    data, *coordinates = (np.concatenate(part) for part in zip(*parts, strict=True))
    return csr_array((data, tuple(coordinates)), shape=shape)
