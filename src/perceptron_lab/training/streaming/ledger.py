"""The summaries of all the chunks, added up into classes, categories, words and fill values."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from perceptron_lab.data.columns.encoder import Encoder, Feature
from perceptron_lab.data.columns.kinds import SPARSE_INPUT, Kind
from perceptron_lab.data.columns.label import in_class_order
from perceptron_lab.data.columns.words import BUCKETS
from perceptron_lab.data.matrices import Features
from perceptron_lab.errors import InputError
from perceptron_lab.training.material import require_two_classes
from perceptron_lab.training.settings import check_weight_count
from perceptron_lab.training.streaming.pieces import (
    ColumnsFound,
    IndicesFound,
    Piece,
    Recipe,
    Summary,
)
from perceptron_lab.training.streaming.settled import STORED_WIDTH, Settled
from perceptron_lab.training.streaming.vocabulary import Counter, Spellings, Words
from perceptron_lab.training.table_training import FEWEST_ROWS_TO_HOLD_OUT

MAX_CLASSES = 1000
Indices = Callable[[], Iterable[NDArray[np.int32]]]  # all those in use, a batch at a time


class Ledger:
    """Takes summaries in the order of the data, and gives each label and term a lasting number."""

    def __init__(self, recipe: Recipe, source: str) -> None:
        self.rows, self.notes, self._source = 0, list[str](), source
        self.columns = _Indices() if recipe.schema.inputs == [SPARSE_INPUT] else _Columns(recipe)
        excess = f"{source} has over {MAX_CLASSES:,} classes, the limit for streaming."
        self._labels = Spellings(Counter(), recipe.schema.match_case, MAX_CLASSES, excess)
        self._counts = np.zeros((MAX_CLASSES, 2), np.int64)
        self._positive = recipe.schema.positive

    def add(self, summary: Summary) -> None:
        self._labels.add(summary.labels)
        rows = np.array(list(summary.labels.values()), np.int64)
        numbers = self._labels.numbers(summary.labels)
        self._counts[numbers] += np.column_stack([rows - summary.held, summary.held])
        self.columns.add(summary.found, int(rows.sum()))
        self.rows += summary.rows
        if len(self.notes) < 10:
            self.notes += [note for note in summary.notes if note not in self.notes]

    def renumbered(self, piece: Piece) -> tuple[Features, NDArray[np.int32]]:
        """An added piece's X, and its marks: twice the label's number, plus one if held out."""
        marks = 2 * self._labels.numbers(piece.summary.labels)[piece.codes] + piece.held
        return self.columns.renumbered(piece.X, piece.summary.found), marks

    def settled(self, indices: Indices) -> Settled:
        _, classes = self._labels.settled()
        require_two_classes(classes.names, self._source)
        classes = in_class_order(classes, self._positive)
        counts = np.zeros((len(classes.names), 2), np.int64)
        np.add.at(counts, classes.codes, self._counts[: len(classes.codes)])
        if counts.sum() < FEWEST_ROWS_TO_HOLD_OUT or not counts[:, 0].any():
            counts[:, 0], counts[:, 1] = counts.sum(axis=1), 0
        settled = Settled(classes, counts, *self.columns.settled(indices))
        if not settled.encoder.width:
            raise InputError(f"{self._source}: no row has a feature.")
        check_weight_count(len(counts), settled.encoder.width)
        return settled


class _Columns:
    """The numeric columns are numbered first, and then terms in order of appearance."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe, self._numeric = recipe, recipe.numeric
        self._counter = Counter(len(self._numeric))
        self._terms = {
            name: Words(self._counter)
            if kind is Kind.TEXT
            else Spellings(self._counter, recipe.schema.match_case, BUCKETS, _too_many(name))
            for name, kind, *_ in recipe.schema.inputs
            if kind in (Kind.TEXT, Kind.CATEGORICAL)
        }
        self._sums, self._counts = np.zeros((2, 2, len(self._numeric)))
        self._rows, self.decimal_comma = 0, False

    @property
    def gaps(self) -> dict[str, int]:
        missing = zip(self._numeric, self._rows - self._counts[0], strict=True)
        return {name: int(rows) for name, rows in missing if rows}

    def add(self, found: ColumnsFound, rows: int) -> None:
        self._rows += rows
        self._sums += found.sums
        self._counts += found.counts
        self.decimal_comma |= found.decimal_comma
        for name, terms in self._terms.items():
            terms.add(found.terms[name])

    def renumbered(self, X: Features, found: ColumnsFound) -> Features:
        if not self._terms:
            return X
        numbers = [terms.numbers(found.terms[name]) for name, terms in self._terms.items()]
        lasting = np.concatenate([np.arange(len(self._numeric), dtype=np.int32), *numbers])
        return csr_array((X.data, lasting[X.indices], X.indptr), shape=(X.shape[0], STORED_WIDTH))

    def settled(self, indices: Indices) -> tuple[Encoder, Any, Any]:
        means = self._sums / np.maximum(self._counts, 1)
        places = np.zeros(self._counter.next, np.int32)
        features: list[Feature] = []
        start = numeric = 0
        for column in self._recipe.schema.inputs:
            if column.name in self._terms:
                numbers, levels = self._terms[column.name].settled()
                places[numbers] = start + levels.codes
                features.append(Feature(column, terms=levels.names))
            else:
                features.append(Feature(column, fill=float(means[0, numeric])))
                places[numeric], numeric = start, numeric + 1
            start += features[-1].width
        fills = np.zeros((2, start))
        fills[:, places[:numeric]] = means
        return Encoder(features, self._recipe.formulas), places, fills if self.gaps else None


class _Indices:
    """svmlight indices are their own lasting numbers."""

    decimal_comma = False

    def __init__(self) -> None:
        self._lowest, self._highest, self._entries = 1, -1, 0
        self.gaps: dict[str, int] = {}

    def add(self, found: IndicesFound, rows: int) -> None:
        self._lowest = min(self._lowest, found.lowest)
        self._highest = max(self._highest, found.highest)
        self._entries += found.entries

    def renumbered(self, X: Features, found: IndicesFound) -> Features:
        return X

    def settled(self, indices: Indices) -> tuple[Encoder, Any, Any]:
        width = max(self._highest + 1 - self._lowest, 0)
        if width <= max(10_000, min(self._entries, BUCKETS)):
            return (
                Encoder([Feature(SPARSE_INPUT, indices=range(self._lowest, self._lowest + width))]),
                None,
                None,
            )
        seen = np.zeros(self._highest + 1, bool)
        for batch in indices():
            seen[batch] = True
        used, places = np.flatnonzero(seen), np.zeros(len(seen), np.int32)
        places[used] = np.arange(len(used))
        return Encoder([Feature(SPARSE_INPUT, indices=used.tolist())]), places, None


def _too_many(name: str) -> str:
    return f"{name!r} has over {BUCKETS:,} categories. Give it to --ignore, or --text to hash it."
