"""Chunks as rows to store, before it is known what columns X will have.

`read` runs on any thread, `rows` takes its results in order, and `settle` follows the last.
"""

from collections.abc import Iterable
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from perceptron_lab.data.columns.encoding import Encoding, Feature, side_by_side, sparse_matrix
from perceptron_lab.data.columns.hashing import BUCKETS
from perceptron_lab.data.columns.indexed import ALWAYS_AFFORDABLE, IndexEncoding
from perceptron_lab.data.columns.kinds import Kind
from perceptron_lab.data.columns.plan import Plan
from perceptron_lab.data.columns.reading import check_thousands
from perceptron_lab.data.columns.values import read_values
from perceptron_lab.data.matrices import Features
from perceptron_lab.data.readers.svmlight import MAX_INDEX
from perceptron_lab.training.streaming.vocabulary import Spellings, Words

STORED_WIDTH = 2**31 - 1


class Settled(NamedTuple):
    encoding: Encoding | IndexEncoding
    places: NDArray[np.int32] | None = None  # each stored index's column, unless base gives it
    # By column of X, if there are gaps: the means of all rows, and of those not held out.
    fills: NDArray[np.float64] | None = None

    def placed(self, X: Features) -> Features:
        if isinstance(X, np.ndarray):
            return X
        if self.places is not None:
            X.indices = self.places[X.indices]
        elif isinstance(self.encoding, IndexEncoding):
            X.indices -= self.encoding.base
        return csr_array((X.data, X.indices, X.indptr), shape=(X.shape[0], self.encoding.width))

    def filled(self, X: Features, blind: bool) -> Features:
        if self.fills is None:
            return X
        fills = self.fills[int(blind)]
        if isinstance(X, np.ndarray):
            return np.where(np.isnan(X), fills, X)
        values = np.where(np.isnan(X.data), fills[X.indices], X.data)
        return csr_array((values, X.indices, X.indptr), shape=X.shape)


class ColumnCoder:
    """Numbers are stored first, with NaN for a gap, and then terms in order of appearance."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._numeric = [c.name for c in plan.inputs if c.kind in (Kind.NUMERIC, Kind.DATE)]
        self._counter = count(len(self._numeric))
        self._terms = {
            name: Words(self._counter)
            if kind is Kind.TEXT
            else Spellings(self._counter, plan.match_case, BUCKETS, _too_many(name))
            for name, kind, _ in plan.inputs
            if kind in (Kind.TEXT, Kind.CATEGORICAL)
        }
        self._sums, self._counts = np.zeros((2, 2, len(self._numeric)))
        self._labelled, self._commas = 0, set[str]()

    @property
    def decimal_comma(self) -> bool:
        return bool(self._commas)

    @property
    def gaps(self) -> dict[str, int]:
        missing = zip(self._numeric, self._labelled - self._counts[0], strict=True)
        return {name: int(rows) for name, rows in missing if rows}

    def read(self, table: Any) -> Any:
        plan = self._plan
        values: Any = {
            c.name: read_values(table, c, match_case=plan.match_case) for c in plan.inputs
        }
        numbers = [values.pop(name) for name in self._numeric]
        return side_by_side(numbers) if numbers else np.empty((len(table), 0)), values

    def rows(self, table: Any, read: Any, chosen: NDArray[np.bool_]) -> Features:
        """`chosen` flags the rows with a label, and then those of them not held out."""
        numbers, terms = read
        for name in self._numeric:
            if table.columns[name].decimal_comma:
                self._commas.add(name)
            elif name in self._commas:
                check_thousands(table, name)
        self._tally(numbers, chosen)
        if not terms:
            return numbers
        rows = np.concatenate([found.rows for found in terms.values()])
        places = np.concatenate([self._terms[n].number(t.names, t.codes) for n, t in terms.items()])
        return sparse_matrix(dict(enumerate(numbers.T)), rows, places, (len(table), STORED_WIDTH))

    def _tally(self, numbers: NDArray[np.float64], chosen: NDArray[np.bool_]) -> None:
        self._labelled += int(chosen[0].sum())
        self._counts += chosen.sum(axis=1, keepdims=True)
        if (gaps := np.isnan(numbers)).any():
            numbers = np.where(gaps, 0, numbers)
            self._counts -= [gaps[rows].sum(axis=0) for rows in chosen]
        # A matrix product's last bits would depend on the number of threads.
        self._sums += np.einsum("ki,ij->kj", chosen.astype(float), numbers)

    def settle(self, stored: Iterable[Features]) -> Settled:
        means = self._sums / np.maximum(self._counts, 1)
        places = np.zeros(next(self._counter), np.int32)
        features: list[Feature] = []
        start = numeric = 0
        for column in self._plan.inputs:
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
        return Settled(Encoding(features), places, fills if self.gaps else None)


class IndexCoder:
    """svmlight indices are stored as written."""

    decimal_comma = False

    def __init__(self) -> None:
        self._lowest, self._highest, self._entries = 1, -1, 0
        self.gaps: dict[str, int] = {}

    def read(self, table: Any) -> Any:
        return IndexEncoding(0, MAX_INDEX + 1).matrix(table)

    def rows(self, table: Any, read: Any, chosen: NDArray[np.bool_]) -> Features:
        self._lowest = int(table.indices.min(initial=self._lowest))
        self._highest = int(table.indices.max(initial=self._highest))
        self._entries += len(table.indices)
        return read

    def settle(self, stored: Iterable[Features]) -> Settled:
        width = max(self._highest + 1 - self._lowest, 0)
        if width <= max(ALWAYS_AFFORDABLE, min(self._entries, BUCKETS)):
            return Settled(IndexEncoding(self._lowest, width))
        seen = np.zeros(self._highest + 1, bool)
        for X in stored:
            seen[X.indices] = True
        used, places = np.flatnonzero(seen), np.zeros(len(seen), np.int32)
        places[used] = np.arange(len(used))
        return Settled(IndexEncoding(self._lowest, len(used), used.tolist()), places)


def _too_many(name: str) -> str:
    return f"{name!r} has over {BUCKETS:,} categories. Give it to --ignore, or --text to hash it."


def coder_for(plan: Plan) -> ColumnCoder | IndexCoder:
    return ColumnCoder(plan) if plan.inputs else IndexCoder()
