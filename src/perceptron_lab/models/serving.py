"""Predict a few dicts or strings in plain Python, since making a table takes milliseconds."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.columns import words
from perceptron_lab.data.columns.categories import ABSENT, meaning
from perceptron_lab.data.columns.encoder import Encoder, Feature
from perceptron_lab.data.columns.kinds import Kind
from perceptron_lab.data.columns.values import cell_number, cell_text
from perceptron_lab.data.matrices import ordered_product
from perceptron_lab.errors import InputError
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.models.predicting import Predictions
from perceptron_lab.models.predictor import Predictor
from perceptron_lab.rules.classes import unit_count

_MOST_ROWS = 50  # beyond which a table is quicker
_CONTAINERS = frozenset({list, tuple, dict, set, np.ndarray})


class RowScorer:
    """Gives the classes that `TableScorer` would, and leaves to it every row that has a fault."""

    def __init__(
        self, predictor: Predictor, n_classes: int, encoder: Encoder, has_names: bool
    ) -> None:
        self._predictor, self._n_units = predictor, unit_count(n_classes)
        self._encoder, self._has_names = encoder, has_names
        self._names = [feature.column.name for feature in encoder.features]
        self._terms = [None if f.terms is None else _TermIndex(f) for f in encoder.features]

    def predict(self, rows: Sequence[object]) -> Predictions | None:
        """None if these rows need a table."""
        if len(rows) > _MOST_ROWS:
            return None
        scores, empty = np.empty((len(rows), self._n_units)), []
        for i, row in enumerate(rows):
            if (cells := self._cells(row)) is None:
                return None
            try:
                entries = self._encode(cells)
            except InputError:
                return None
            if entries is None:
                empty.append(i)
                scores[i] = np.nan
                continue
            scores[i] = self._score(entries)
            if not math.isfinite(scores[i].sum()):
                return None
        codes = self._predictor.choose(scores)
        if empty:
            codes[empty] = ABSENT
        return Predictions(codes, scores)

    def _cells(self, row: object) -> list[object] | None:
        if isinstance(row, str):
            return [row] if self._encoder.reads_one_text else None
        if self._has_names and isinstance(row, Mapping) and all(n in row for n in self._names):
            cells = [row[name] for name in self._names]
            return None if _CONTAINERS.intersection(map(type, cells)) else cells
        return None

    def _encode(self, cells: list[object]) -> dict[int, float] | None:
        """The row of X as values by column, in order. None if every cell is a gap."""
        encoder, entries, gaps, unfilled = self._encoder, {}, 0, False
        placed = zip(encoder.features, encoder.starts, self._terms, cells, strict=False)
        for feature, start, terms, cell in placed:
            if feature.is_number:
                value = cell_number(cell, feature.column)
                if is_gap := math.isnan(value):
                    gaps, unfilled = gaps + 1, unfilled or feature.fill is None
                    value = feature.fill or 0.0
                entries[start] = value
                if feature.flags_gaps:
                    entries[start + 1] = float(is_gap)
            elif (text := cell_text(cell, feature.column)) is None:
                gaps += 1
            elif feature.tfidf:
                places, weights = feature.tfidf.of_cell(text)
                entries.update(zip((places + start).tolist(), weights.tolist(), strict=True))
            elif terms:
                for place in terms.places(text):
                    entries[start + place] = 1.0
        if gaps == len(cells):
            return None
        if unfilled:
            raise InputError("The model cannot fill in a gap.")
        if encoder.formulas:
            numbers = {name: np.array([entries[j]]) for name, j in encoder.numeric.items()}
            for place, formula in enumerate(encoder.formulas, encoder.starts[-1]):
                entries[place] = formula.values(numbers)[0]
        return entries

    @np.errstate(over="ignore", invalid="ignore")
    def _score(self, entries: dict[int, float]) -> NDArray[np.float64]:
        predictor, width = self._predictor, self._encoder.width
        places, values = np.array([*entries], np.intp), np.array([[*entries.values()]], float)
        if isinstance(predictor, LinearModel):
            if not entries:
                return predictor.intercept
            return (
                ordered_product(values, predictor.coef.take(places, axis=1)) + predictor.intercept
            )
        if self._encoder.is_dense:
            X = np.zeros((1, width))
            X[:, places] = values
            return predictor.scores(X)
        from scipy.sparse import csr_array

        return predictor.scores(csr_array((values[0], places, [0, len(places)]), (1, width)))


class _TermIndex:
    """`Feature.places` for one cell, with its dictionaries kept."""

    def __init__(self, feature: Feature) -> None:
        self._column, self._terms = feature.column, feature.terms or ()
        self._by_text = {term: place for place, term in enumerate(self._terms)}
        categories = self._terms if self._column.kind is Kind.CATEGORICAL else ()
        self._by_meaning = {
            meaning(term, codes=self._column.codes): place for place, term in enumerate(categories)
        }

    def places(self, text: str) -> list[int]:
        """In order, and without the terms that training never saw."""
        if self._column.kind is Kind.CATEGORICAL:
            place = self._by_text.get(text)
            if place is None:
                place = self._by_meaning.get(meaning(text, codes=self._column.codes))
            return [] if place is None else [place]
        if isinstance(self._terms, words.HashedWords):
            found = set(self._terms.places(words.of_cell(text)).tolist())
        else:
            found = {self._by_text.get(word, ABSENT) for word in words.of_cell(text)}
        return sorted(found - {ABSENT})
