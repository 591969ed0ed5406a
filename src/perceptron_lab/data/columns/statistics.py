"""Column statistics that merge across chunks, and the encoder that they give.

Each is kept twice, for every row and for the training rows alone, so that one pass over the data
also fits an encoder that has seen no held-out row.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.columns.categories import ABSENT, Categories, categories_of
from perceptron_lab.data.columns.encoder import Chunk, Encoder, Feature, Vocabulary
from perceptron_lab.data.columns.kinds import Input, Kind
from perceptron_lab.data.columns.tfidf import Ngrams, TfIdf
from perceptron_lab.data.formulas import Formula
from perceptron_lab.data.matrices import Features
from perceptron_lab.errors import InputError
from perceptron_lab.rules.ngrams import BUCKETS, FIRST_PAIR

ALL, TRAINING = 0, 1  # the first axis of every statistic
MAX_CATEGORIES = 2**21
MOST_NGRAMS = 2**19  # in a column: the commonest are kept
_CLEAR_OF_COLLISIONS = 4  # times the rows of the median bucket
_MOST_NARROW_ROWS = 2**32 - 1  # whose counts fit in 32 bits
# Unused svmlight indices get a weight too, up to this width, or up to the number of entries.
_ALWAYS_AFFORDABLE, _MOST_AFFORDABLE = 10_000, 2**21


class ChunkStats(NamedTuple):
    """What one chunk adds. It holds no row, so it is cheap to send."""

    rows: NDArray[np.int64]
    sums: NDArray[np.float64]  # of each numeric column
    filled: NDArray[np.int64]  # the cells in those sums
    vocabularies: Sequence[Vocabulary]
    frequencies: NDArray[np.uint32]  # the rows that have each term

    @classmethod
    def of(cls, chunk: Chunk, training: NDArray[np.bool_]) -> ChunkStats:
        numbers, terms, vocabularies = chunk
        chosen = np.array([np.ones_like(training), training])
        filled = chosen.sum(axis=1, keepdims=True).repeat(numbers.shape[1], axis=1)
        if np.isnan(numbers.max(initial=0)):
            gaps = np.isnan(numbers)
            numbers = np.where(gaps, 0, numbers)
            filled -= [gaps[rows].sum(axis=0) for rows in chosen]
        # A matrix product's last bits would depend on the number of threads.
        sums = np.einsum("ki,ij->kj", chosen.astype(float), numbers)
        counts = np.zeros(0 if terms is None else terms.shape[1], np.uint32)
        frequencies = np.broadcast_to(counts, (2, len(counts)))
        if terms is not None:
            np.add.at(counts, terms.indices, np.uint32(1))
            if not training.all():
                frequencies, held_out = frequencies.copy(), terms[np.flatnonzero(~training)].indices
                np.subtract.at(frequencies[TRAINING], held_out, np.uint32(1))
        return cls(chosen.sum(axis=1), sums, filled, vocabularies, frequencies)


class ColumnStats:
    """The sum of many chunks' statistics. Each term gets a global id when it first appears."""

    def __init__(self, inputs: Sequence[Input]) -> None:
        self._inputs = inputs
        self._numeric = [c.name for c in inputs if c.kind in (Kind.NUMERIC, Kind.DATE)]
        self._ids = {c.name: TermIds() for c in inputs if c.kind not in (Kind.NUMERIC, Kind.DATE)}
        self._rows, self.n_terms = np.zeros(2, np.int64), 0
        self._sums, self._filled = np.zeros((2, 2, len(self._numeric)))
        self._frequencies = np.zeros((2, 0), np.uint32)

    @property
    def gaps(self) -> dict[str, int]:
        """For each numeric column that has any, how many cells get filled in."""
        missing = zip(self._numeric, self._rows[ALL] - self._filled[ALL], strict=True)
        return {name: int(rows) for name, rows in missing if rows}

    def add(self, chunk: ChunkStats) -> None:
        self._rows += chunk.rows
        self._sums += chunk.sums
        self._filled += chunk.filled
        for (name, ids), vocabulary in zip(self._ids.items(), chunk.vocabularies, strict=True):
            self.n_terms += ids.add(vocabulary, self.n_terms)
            if len(ids.of_name) > MAX_CATEGORIES:
                raise InputError(
                    f"{name!r} has over {MAX_CATEGORIES:,} categories. Give it to --ignore."
                )
        if (size := self._frequencies.shape[1]) < self.n_terms:
            self._frequencies = np.pad(self._frequencies, [(0, 0), (0, max(size, self.n_terms))])
        if self._rows[ALL] >= _MOST_NARROW_ROWS:
            self._frequencies = self._frequencies.astype(np.uint64, copy=False)
        global_ids = self._ids_of(chunk.vocabularies)
        if global_ids is None:
            self._frequencies[:, : chunk.frequencies.shape[1]] += chunk.frequencies
        else:
            for part in ALL, TRAINING:
                np.add.at(self._frequencies[part], global_ids, chunk.frequencies[part])

    def with_global_ids(self, chunk: Chunk) -> Chunk:
        """A chunk that was added, with a column of terms for each global id."""
        if (terms := chunk.terms) is None:
            return chunk
        global_ids = self._ids_of(chunk.vocabularies)
        ids = terms.indices if global_ids is None else global_ids.take(terms.indices)
        shape = terms.shape[0], self.n_terms
        return Chunk(chunk.numbers, type(terms)((terms.data, ids, terms.indptr), shape=shape))

    def _ids_of(self, vocabularies: Sequence[Vocabulary]) -> NDArray[np.int32] | None:
        """None if the chunk's own numbers are the global ids, as with much text or svmlight."""
        found = [ids.find(own) for ids, own in zip(self._ids.values(), vocabularies, strict=True)]
        ids = found[0] if len(found) == 1 else np.concatenate([np.empty(0, np.int32), *found])
        is_identity = not len(ids) or (ids[-1] == len(ids) - 1 and (ids[:-1] < ids[1:]).all())
        return None if is_identity else ids

    def encoder(
        self, part: int, formulas: Sequence[Formula] = (), most_ngrams: int = MOST_NGRAMS
    ) -> tuple[Encoder, NDArray[np.int32]]:
        """The encoder of ALL or of the TRAINING rows, and each global id's column of X."""
        means = self._sums[part] / np.maximum(self._filled[part], 1)
        fills = dict(zip(self._numeric, means.tolist(), strict=True))
        has_gaps = dict(zip(self._numeric, self._filled[part] < self._rows[part], strict=True))
        places = np.full(self.n_terms, ABSENT, np.int32)
        features, start = [], 0
        for column in self._inputs:
            if column.name in fills:
                feature = Feature(
                    column, fill=fills[column.name], flags_gaps=bool(has_gaps[column.name])
                )
            else:
                feature, ids, offsets = self._term_feature(column, part, most_ngrams)
                places[ids] = start + offsets
            features.append(feature)
            start += feature.width
        return Encoder(features, formulas), places

    def _term_feature(
        self, column: Input, part: int, most_ngrams: int
    ) -> tuple[Feature, NDArray[np.int32], NDArray[np.integer]]:
        """The feature, the ids of the terms that some row has, and their places in it."""
        known, frequencies = self._ids[column.name], self._frequencies[part]
        if column.kind is Kind.CATEGORICAL:
            ids, levels = known.levels(frequencies, column.match_case, column.codes)
            return Feature(column, terms=levels.names), ids, levels.codes
        if known.term_names is not None:
            buckets = np.arange(len(known.of_key), dtype=np.int32)[known.of_key > 0]
            counts = frequencies[known.find(buckets)]
            kept = _commonest(_without_collisions(buckets, counts), most_ngrams)
            ngrams = Ngrams(buckets[kept], known.term_names)
            tfidf = TfIdf.fitted(ngrams, counts[kept], self._rows[part])
            return (
                Feature(column, tfidf=tfidf),
                known.find(ngrams),
                np.arange(len(tfidf.idf), dtype=np.int32),
            )
        if column.kind is Kind.TEXT:
            words = [word for word, k in known.of_name.items() if frequencies[k]]
            return Feature(column, terms=words), known.find(words), np.arange(len(words))
        used = np.flatnonzero(known.of_key).astype(np.int32)
        used = used[frequencies[known.find(used)] > 0]
        ids = known.find(used)
        indices = range(int(used.min(initial=1)), int(used.max(initial=0)) + 1)
        if len(indices) <= max(_ALWAYS_AFFORDABLE, min(frequencies[ids].sum(), _MOST_AFFORDABLE)):
            every = np.arange(indices.start, indices.stop, dtype=np.int32)
            every = every[known.find(every) != ABSENT]
            return Feature(column, indices=indices), known.find(every), every - indices.start
        return Feature(column, indices=used.tolist()), ids, np.arange(len(used))


class TermIds:
    """One column's global ids: by name, or by a whole-number key such as a hash or an index."""

    def __init__(self) -> None:
        self.of_name: dict[str, int] = {}
        self.of_key = np.zeros(0, np.int32)  # the id plus one, so that unused pages cost nothing
        self.term_names: dict[int, str] | None = None  # for n-grams, from the first chunk
        self._growths = 0

    def add(self, vocabulary: Vocabulary, next_id: int) -> int:
        """Give ids from `next_id` to the terms that have none. Returns how many there were."""
        if isinstance(vocabulary, list):
            names = [name for name in vocabulary if name not in self.of_name]
            ids = range(next_id, next_id + len(names))
            self.of_name.update(zip(names, ids, strict=True))
        else:
            keys = _keys(vocabulary)
            if (size := int(keys.max(initial=-1)) + 1) > len(self.of_key):
                self.of_key, earlier = np.zeros(size, np.int32), self.of_key
                self.of_key[earlier.nonzero()] = earlier[earlier.nonzero()]
            own = self.of_key[_as_index(keys)]
            ids = range(next_id, next_id + len(own) - int(np.count_nonzero(own)))
            if ids:
                own[own == 0] = np.arange(ids.start + 1, ids.stop + 1, dtype=np.int32)
                self.of_key[_as_index(keys)] = own
            if isinstance(vocabulary, Ngrams) and self.term_names is None:
                self.term_names = vocabulary.names
        if ids:
            self._growths += 1
        return len(ids)

    def find(self, vocabulary: Vocabulary) -> NDArray[np.int32]:
        if isinstance(vocabulary, list):
            return np.array([self.of_name[name] for name in vocabulary], np.int32)
        return self.of_key[_as_index(_keys(vocabulary))] - np.int32(1)

    def levels(
        self, frequencies: NDArray[np.int64], match_case: bool, are_codes: bool = False
    ) -> tuple[NDArray[np.int32], Categories]:
        """The ids in use, and the category that each is: chunks may spell one differently."""
        uses = {name: frequencies[k] for name, k in self.of_name.items() if frequencies[k]}
        ids = self.find(list(uses))
        if self._growths == 1:  # one chunk's names are merged and sorted already
            return ids, Categories(list(uses), np.arange(len(uses), dtype=np.int32), [])
        names, codes, _ = categories_of(
            pl.Series(list(uses), dtype=pl.String), match_case, are_codes
        )
        coded = list(zip(uses, codes.tolist(), strict=True))
        for spelling, code in coded:
            if uses[spelling] > uses[names[code]]:
                names[code] = spelling
        respelled = [(text, names[code]) for text, code in coded if text != names[code]]
        return ids, Categories(names, codes, respelled)


def fit_transform(
    inputs: Sequence[Input],
    chunk: Chunk,
    training: NDArray[np.bool_],
    formulas: Sequence[Formula] = (),
) -> tuple[Encoder, Features]:
    """For data that is one chunk: the encoder of the `training` rows, and X for every row."""
    stats = ColumnStats(inputs)
    stats.add(ChunkStats.of(chunk, training))
    encoder, places = stats.encoder(TRAINING, formulas)
    return encoder, encoder.transform(chunk, places)


def _without_collisions(buckets: NDArray[np.int32], counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """In much text, rare pairs fall into every bucket. One with little else gets a count of 0."""
    is_pair = buckets >= FIRST_PAIR
    pairs = counts[is_pair]
    middle = len(pairs) - (BUCKETS - FIRST_PAIR) // 2  # of all their buckets, used or not
    if middle < 0:
        return counts
    pairs.partition(middle)
    return np.where(is_pair & (counts <= _CLEAR_OF_COLLISIONS * pairs[middle]), 0, counts)


def _commonest(frequencies: NDArray[np.int64], most: int) -> NDArray[np.bool_]:
    """Flags up to `most` terms that occur. Among equals the earlier are kept."""
    if np.count_nonzero(frequencies) <= most:
        return frequencies > 0
    least = np.partition(frequencies, -most)[-most]
    kept: NDArray[np.bool_] = frequencies > least
    kept[np.flatnonzero(frequencies == least)[: most - np.count_nonzero(kept)]] = True
    return kept


def _as_index(keys: NDArray[np.int32]) -> NDArray[np.int32] | slice:
    """Keys rise, and often take every value from 0, for which a slice is much quicker."""
    return slice(len(keys)) if len(keys) and keys[-1] == len(keys) - 1 else keys


def _keys(vocabulary: Ngrams | NDArray[np.int32]) -> NDArray[np.int32]:
    return vocabulary.buckets if isinstance(vocabulary, Ngrams) else vocabulary
