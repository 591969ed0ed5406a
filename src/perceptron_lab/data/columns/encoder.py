"""From a table's columns to the matrix X, for training and for prediction alike."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.columns.categories import ABSENT, look_up
from perceptron_lab.data.columns.kinds import Input, Kind
from perceptron_lab.data.columns.tfidf import Documents, Ngrams, TfIdf, inverse_lengths
from perceptron_lab.data.columns.values import Terms, Values, read_text
from perceptron_lab.data.columns.words import HashedWords
from perceptron_lab.data.expansion import check_size
from perceptron_lab.data.formulas import Formula
from perceptron_lab.data.matrices import Features
from perceptron_lab.data.table import SparseColumn, Table
from perceptron_lab.machine import PARSING_THREADS, ahead
from perceptron_lab.rules.ngrams import bucket_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Dense rows are quicker until they are about this many times longer than sparse ones.
_DENSE_RATIO = 4
_BAND = 2048  # rows
_BLOCK_ENTRIES = 2**17

# The terms of one column: categories or words, hashed n-grams, or svmlight indices.
Vocabulary = list[str] | Ngrams | NDArray[np.int32]


class Chunk(NamedTuple):
    """Some rows of the input columns, parsed but not yet encoded. It needs no other chunk."""

    numbers: NDArray[np.float64]
    """The numeric and date columns, with NaN for a gap."""
    terms: csr_array | None
    """The other columns side by side, each as wide as its vocabulary."""
    vocabularies: Sequence[Vocabulary] = ()

    @classmethod
    def of(cls, columns: Sequence[Values], n_rows: int) -> Chunk:
        numbers = side_by_side([c for c in columns if isinstance(c, np.ndarray)], n_rows)
        others = [_term_matrix(c, n_rows) for c in columns if not isinstance(c, np.ndarray)]
        if not others:
            return cls(numbers, None)
        from scipy.sparse import hstack

        matrices, vocabularies = zip(*others, strict=True)
        return cls(numbers, hstack(matrices, "csr") if others[1:] else matrices[0], vocabularies)

    def take(self, rows: NDArray[np.integer]) -> Chunk:
        terms = None if self.terms is None else self.terms[rows]
        return Chunk(self.numbers[rows], terms, self.vocabularies)


class Feature(NamedTuple):
    """A numeric or date column gives a number. Any other gives a feature for each term or index."""

    column: Input
    fill: float | None = None
    """What a missing number becomes. None where the model has no such value."""
    terms: Sequence[str] | None = None
    indices: Sequence[int] | None = None
    """For svmlight: a range from the index base, or a list where nearly all go unused."""
    tfidf: TfIdf | None = None
    flags_gaps: bool = False
    """Whether the number is followed by a missing indicator, which is 1 where it was filled in."""

    @property
    def is_number(self) -> bool:
        return self.terms is None and self.indices is None and self.tfidf is None

    @property
    def width(self) -> int:
        if self.is_number:
            return 2 if self.flags_gaps else 1
        return len(self.tfidf.idf if self.tfidf else self.terms or self.indices or ())

    def places(self, vocabulary: Vocabulary) -> NDArray[np.int32]:
        """Where each of these terms is among the feature's own, or ABSENT."""
        if isinstance(vocabulary, np.ndarray):
            return _index_places(vocabulary, self.indices or ())
        if isinstance(vocabulary, Ngrams):
            assert self.tfidf
            return self.tfidf.place_of_bucket[vocabulary.buckets]
        if self.tfidf:
            return self.tfidf.place_of_bucket[[*map(bucket_of, vocabulary)]]
        if isinstance(self.terms, HashedWords):
            return self.terms.places(vocabulary)
        if self.column.kind is Kind.CATEGORICAL:
            return look_up(vocabulary, self.terms or (), self.column.codes)
        places = {word: place for place, word in enumerate(self.terms or ())}
        return np.array([places.get(word, ABSENT) for word in vocabulary], np.int32)


@dataclass(frozen=True)
class Encoder:
    """All that was learned about the columns. `ColumnStats` fits one."""

    features: Sequence[Feature]
    formulas: Sequence[Formula] = ()  # new features, which follow the others

    @property
    def width(self) -> int:
        return self.starts[-1] + len(self.formulas)

    @cached_property
    def starts(self) -> list[int]:
        """Where each input begins in X, and then where the formulas do."""
        return list(accumulate((feature.width for feature in self.features), initial=0))

    @property
    def numeric(self) -> dict[str, int]:
        """Where each numeric column is in X."""
        placed = zip(self.features, self.starts, strict=False)
        return {f.column.name: start for f, start in placed if f.column.kind is Kind.NUMERIC}

    @cached_property
    def tfidf_blocks(self) -> tuple[range, ...]:
        """The columns of X for each text, within which a row has a length of 1."""
        placed = zip(self.features, self.starts, strict=False)
        return tuple(range(start, start + f.width) for f, start in placed if f.tfidf)

    @cached_property
    def is_dense(self) -> bool:
        """Whether X is an array, and not CSR. It does not depend on the rows."""
        if any(f.column.kind in (Kind.TEXT, Kind.SPARSE) for f in self.features):
            return False
        return self.width <= _DENSE_RATIO * (len(self.features) + len(self.formulas))

    @cached_property
    def reads_one_text(self) -> bool:
        return [feature.column.kind for feature in self.features] == [Kind.TEXT]

    def names(self, indices: Sequence[int]) -> list[str]:
        """What to call these columns of X: `age`, `colour = red`, or a quoted word."""
        owners = np.searchsorted(self.starts, indices, "right") - 1
        return [
            self._name(owner, index - self.starts[owner])
            for index, owner in zip(indices, owners.tolist(), strict=True)
        ]

    def find_names(self, indices: Sequence[int], tables: Iterable[Table]) -> None:
        """Read `tables` until `names` has a term for each of these that is a hash."""
        texts = [(f.column, f.tfidf) for f in self.features if f.tfidf]
        wanted = [
            (column, tfidf, [j - block.start for j in indices if j in block])
            for (column, tfidf), block in zip(texts, self.tfidf_blocks, strict=True)
        ]
        for table in tables:
            for column, tfidf, places in wanted:
                if tfidf.unnamed(places):
                    tfidf.find_names(places, read_text(table, column))
            if not any(tfidf.unnamed(places) for _, tfidf, places in wanted):
                return

    def places(self, vocabularies: Sequence[Vocabulary]) -> NDArray[np.int32]:
        """For each term of a chunk, its column of X, or ABSENT if training never saw it."""
        placed = zip(self.features, self.starts, strict=False)
        features = [(feature, start) for feature, start in placed if not feature.is_number]
        places = [np.empty(0, np.int32)]
        for (feature, start), vocabulary in zip(features, vocabularies, strict=True):
            own = feature.places(vocabulary)
            places.append(np.where(own == ABSENT, own, own + np.int32(start)))
        return np.concatenate(places)

    def transform(
        self, chunk: Chunk, places: NDArray[np.int32] | None = None, overwrite: bool = False
    ) -> Features:
        """X, which may share the chunk's memory, or `overwrite` its terms.

        Give the terms' `places` if they are known.
        """
        numbers, number_places = self._numbers(chunk.numbers)
        if chunk.terms is None:
            return numbers
        if places is None:
            places = self.places(chunk.vocabularies)
        if not self.is_dense:
            return self._sparse(
                numbers, np.array(number_places, np.int32), chunk.terms, places, overwrite
            )
        X = np.zeros((len(numbers), self.width))
        for start in range(0, len(X), _BAND):  # which stays in the cache
            band, indptr = X[start : start + _BAND], chunk.terms.indptr[start : start + _BAND + 1]
            band[:, number_places] = numbers[start : start + _BAND]
            rows = np.repeat(np.arange(len(band)), np.diff(indptr))
            columns = places.take(chunk.terms.indices[indptr[0] : indptr[-1]])
            band[rows[columns != ABSENT], columns[columns != ABSENT]] = 1
        return X

    def _sparse(
        self,
        numbers: NDArray[np.float64],
        number_places: NDArray[np.int32],
        terms: csr_array,
        places: NDArray[np.int32],
        overwrite: bool,
    ) -> csr_array:
        """A block of rows at a time, so that the steps on the way stay in the cache."""
        from scipy.sparse import csr_array, hstack

        if len(number_places):
            terms = hstack([_as_csr(numbers), terms], "csr")
            places = np.concatenate([number_places, places])
        shape = len(numbers), self.width
        if (
            not self.tfidf_blocks
            and (columns := places.take(terms.indices)).min(initial=0) != ABSENT
        ):
            return csr_array(
                (terms.data.astype(np.float64, copy=False), columns, terms.indptr), shape=shape
            )
        values = np.empty(terms.nnz, self._dtype)
        indices = terms.indices if overwrite else np.empty_like(terms.indices)
        indptr = np.zeros_like(terms.indptr)
        cuts = terms.indptr.searchsorted(range(0, terms.nnz, _BLOCK_ENTRIES)).tolist()
        spans = list(pairwise([*cuts, len(numbers)]))
        blocks = (partial(self._encode_rows, terms, places, *span) for span in spans)
        for (first, end), block in zip(spans, ahead(blocks, PARSING_THREADS), strict=True):
            data, columns, starts = block
            indptr[first : end + 1] = indptr[first] + starts
            written = slice(indptr[first], indptr[end])
            indices[written], values[written] = columns, data
        return csr_array((values[: indptr[-1]], indices[: indptr[-1]], indptr), shape=shape)

    @cached_property
    def _dtype(self) -> type[np.floating]:
        return np.float32 if all(feature.tfidf for feature in self.features) else np.float64

    def _encode_rows(
        self, terms: csr_array, places: NDArray[np.int32], first: int, end: int
    ) -> tuple[NDArray[np.floating], NDArray[np.int32], NDArray[np.integer]]:
        """Their values, columns and indptr, without the terms that training never saw."""
        entries = slice(terms.indptr[first], terms.indptr[end])
        columns = places.take(terms.indices[entries], mode="clip")
        known = np.flatnonzero(columns != ABSENT)
        starts = known.searchsorted(terms.indptr[first : end + 1] - entries.start)
        values, columns = terms.data[entries].take(known).astype(self._dtype), columns.take(known)
        self._weigh_texts(values, columns, starts)
        return values, columns, starts

    def _weigh_texts(
        self, values: NDArray[np.floating], columns: NDArray[np.int32], starts: NDArray[np.integer]
    ) -> None:
        """Put TF-IDF weights in place of the ones."""
        texts = [feature.tfidf for feature in self.features if feature.tfidf]
        for tfidf, block in zip(texts, self.tfidf_blocks, strict=True):
            own: slice | NDArray[np.intp] = slice(None)
            own_starts = starts
            if len(block) < self.width:
                own = np.flatnonzero((columns >= block.start) & (columns < block.stop))
                own_starts = own.searchsorted(starts)
            idf, counts = tfidf.idf.take(columns[own] - block.start), np.diff(own_starts)
            filled = np.flatnonzero(counts)
            squares = np.add.reduceat(np.square(idf), own_starts[filled], dtype=np.float64)
            values[own] = idf * inverse_lengths(squares).repeat(counts[filled])

    def _numbers(self, numbers: NDArray[np.float64]) -> tuple[NDArray[np.float64], list[int]]:
        """The numbers filled in, with indicators and formulas, and the column of X for each."""
        placed = zip(self.features, self.starts, strict=False)
        features = {start: feature for feature, start in placed if feature.is_number}
        flagged = [j for j, feature in enumerate(features.values()) if feature.flags_gaps]
        gaps = np.isnan(numbers[:, flagged])
        if np.isnan(numbers.max(initial=0)):
            fills = [feature.fill or 0.0 for feature in features.values()]
            numbers = np.where(np.isnan(numbers), fills, numbers)
        new = []
        if self.formulas:
            check_size(len(numbers), len(self.formulas))
            names = [feature.column.name for feature in features.values()]
            columns = dict(zip(names, np.ascontiguousarray(numbers.T), strict=True))
            new = [formula.values(columns) for formula in self.formulas]
        if flagged:
            numbers = np.insert(numbers, np.add(flagged, 1), gaps, axis=1)
        if new:
            numbers = side_by_side([*numbers.T, *new], len(numbers))
        places = [start + k for start, feature in features.items() for k in range(feature.width)]
        return numbers, [*places, *range(self.starts[-1], self.width)]

    def _name(self, owner: int, offset: int) -> str:
        if owner == len(self.features):
            return self.formulas[offset].term
        feature = self.features[owner]
        column = feature.column
        if feature.indices is not None:
            return f"index {feature.indices[offset]}"
        if feature.is_number:
            return f"{column.name} is missing" if offset else column.name
        if column.kind is Kind.CATEGORICAL:
            return f"{column.name} = {(feature.terms or ())[offset]}"
        term = feature.tfidf.name(offset) if feature.tfidf else f'"{(feature.terms or ())[offset]}"'
        return term if len(self.features) == 1 else f"{term} in {column.name}"


def side_by_side(columns: Sequence[NDArray[np.float64]], n_rows: int) -> NDArray[np.float64]:
    """A band of rows at a time, which stays in the cache from one column to the next."""
    X = np.empty((n_rows, len(columns)))
    for start in range(0, n_rows, _BAND):
        band = slice(start, start + _BAND)
        for place, column in enumerate(columns):
            X[band, place] = column[band]
    return X


def _as_csr(numbers: NDArray[np.float64]) -> csr_array:
    """SciPy's own conversion goes through coordinates, which takes several times as long."""
    from scipy.sparse import csr_array

    n_rows, width = numbers.shape
    indices = np.tile(np.arange(width, dtype=np.int32), n_rows)
    indptr = np.arange(n_rows + 1, dtype=np.int32) * np.int32(width)
    X = csr_array((numbers.flatten(), indices, indptr), shape=numbers.shape)
    X.eliminate_zeros()
    return X


def _term_matrix(
    column: Terms | SparseColumn | Documents, n_rows: int
) -> tuple[csr_array, Vocabulary]:
    from scipy.sparse import csr_array

    if isinstance(column, Terms):
        indptr = np.zeros(n_rows + 1, np.int32)
        np.cumsum(np.bincount(column.rows, minlength=n_rows), out=indptr[1:])
        ones = np.ones(len(column.codes), np.int8), column.codes, indptr
        return csr_array(ones, shape=(n_rows, len(column.names))), column.names
    if isinstance(column, Documents):
        return column
    width = int(column.indices.max(initial=-1)) + 1
    if width <= len(column.indices):  # no sort is needed
        used, codes = np.arange(width, dtype=np.int32), column.indices
    else:
        used = np.unique(column.indices)
        codes = used.searchsorted(column.indices).astype(np.int32)
    # SciPy would widen the indices to match a wide indptr.
    index_type = np.int32 if len(codes) < 2**31 else np.int64
    parts = column.values, codes, column.indptr.astype(index_type)
    return csr_array(parts, shape=(n_rows, len(used))), used


def _index_places(found: NDArray[np.int32], known: Sequence[int]) -> NDArray[np.int32]:
    if isinstance(known, range):
        places, is_known = found - known.start, (found >= known.start) & (found < known.stop)
    else:
        used = np.array(known)
        places = used.searchsorted(found).clip(0, len(used) - 1)
        is_known = used[places] == found
    return np.where(is_known, places, ABSENT).astype(np.int32)
