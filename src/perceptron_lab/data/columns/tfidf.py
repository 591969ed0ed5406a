"""Free text as hashed n-grams, each weighted by its inverse document frequency."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.columns.categories import ABSENT
from perceptron_lab.machine import PARSING_THREADS, ahead
from perceptron_lab.rules.ngrams import BUCKETS, bucket_of, terms_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_BLOCK_BYTES = 12 * 2**20
_WORTH_COMPILING = 100_000  # bytes: less is split in Python before Numba could load
_IDF_STEP = 1 / 16  # squares of such numbers add up exactly, in any order


class Ngrams(NamedTuple):
    """Buckets, and the first term seen in each."""

    buckets: NDArray[np.int32]
    names: pl.Series


class Documents(NamedTuple):
    """A column of zeros and ones for each of `ngrams`."""

    matrix: csr_array
    ngrams: Ngrams


@dataclass(frozen=True, eq=False)
class TfIdf:
    """A term counts once in a text. The text's weights are then scaled to a length of 1."""

    buckets: NDArray[np.int32]
    idf: NDArray[np.float32]
    names: pl.Series | None = field(default=None, repr=False)  # which are not saved

    @classmethod
    def fitted(cls, ngrams: Ngrams, frequencies: NDArray[np.int64], n_rows: int) -> TfIdf:
        idf = 1 + np.log((1 + n_rows) / (1 + frequencies))
        return cls(ngrams.buckets, (np.rint(idf / _IDF_STEP) * _IDF_STEP).astype("f"), ngrams.names)

    @cached_property
    def place_of_bucket(self) -> NDArray[np.int32]:
        places = np.full(BUCKETS, ABSENT, np.int32)
        places[self.buckets] = np.arange(len(self.buckets))
        return places

    def name(self, place: int) -> str:
        return f"term {self.buckets[place]}" if self.names is None else f'"{self.names[place]}"'

    def of_cell(self, text: str) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """The places of the terms that training saw, in order, and their weights."""
        places = self.place_of_bucket.take([*set(map(bucket_of, terms_of(text)))])
        places = places[places != ABSENT]
        places.sort()
        idf = self.idf.take(places)
        return places, idf * inverse_lengths(np.square(idf).sum(dtype=np.float64) or 1)


def inverse_lengths(squares: NDArray[np.float64] | float) -> NDArray[np.float32]:
    return np.asarray(1 / np.sqrt(squares), np.float32)


def scan(cells: pl.Series) -> Documents:
    """A long column is scanned a block at a time, on two threads."""
    from scipy.sparse import csr_array

    cells = cells.fill_null("")
    ends = cells.str.len_bytes().cast(pl.Int64).cum_sum().to_numpy()
    if not len(cells) or ends[-1] < _WORTH_COMPILING:
        indptr, indices, ngrams = _scan_in_python(cells)
    elif ends[-1] < _BLOCK_BYTES:
        indptr, indices, ngrams = _scan_block(cells)
    else:
        n_blocks = PARSING_THREADS * (ends[-1] // (PARSING_THREADS * _BLOCK_BYTES) + 1)
        cuts = np.unique([0, *ends.searchsorted(np.linspace(0, ends[-1], n_blocks + 1)[1:-1])])
        blocks = map(slice, cuts.tolist(), [*cuts[1:].tolist(), len(cells)])
        indptr, indices, ngrams = _scan_blocks([cells[block] for block in blocks])
    parts = np.ones(len(indices), np.int8), indices, indptr
    return Documents(csr_array(parts, shape=(len(cells), len(ngrams.buckets))), ngrams)


_Scanned = tuple[NDArray[np.int32], NDArray[np.int32], Ngrams]  # indptr, indices and vocabulary


def _scan_in_python(cells: pl.Series) -> _Scanned:
    numbers: dict[int, int] = {}
    names, indices, indptr = [], list[int](), [0]
    for text in cells.to_list():
        buckets = {}
        for term in terms_of(text):
            if (bucket := bucket_of(term)) not in numbers:
                numbers[bucket] = len(names)
                names.append(term)
            buckets[bucket] = numbers[bucket]
        indices += buckets.values()
        indptr.append(len(indices))
    ngrams = Ngrams(np.array([*numbers], np.int32), pl.Series(names, dtype=pl.String))
    return np.array(indptr, np.int32), np.array(indices, np.int32), ngrams


def _scan_block(cells: pl.Series) -> _Scanned:
    from perceptron_lab.compiled import ngrams

    if len(not_ascii := (cells.str.len_bytes() > cells.str.len_chars()).arg_true()):
        cells = cells.clone().scatter(not_ascii, cells.gather(not_ascii).str.normalize("NFKC"))
    cells = cells.str.to_lowercase()
    edges = np.append(0, cells.str.len_bytes().cast(pl.Int64).cum_sum())
    found = ngrams.scan(np.frombuffer(cells.str.join().cast(pl.Binary).item(), np.uint8), edges)
    names = pl.read_lines(found.names.tobytes()).to_series()
    return found.indptr, found.indices, Ngrams(found.buckets.copy(), names)


def _scan_blocks(blocks: list[pl.Series]) -> _Scanned:
    """Each block numbers its own terms, so they are numbered again as they are joined."""
    number_of, n_terms = np.full(BUCKETS, ABSENT, np.int32), 0
    indices, indptrs, buckets, names = np.empty(0, np.int32), [np.zeros(1, np.int64)], [], []
    for indptr, own, ngrams in ahead((partial(_scan_block, b) for b in blocks), PARSING_THREADS):
        new = np.flatnonzero(number_of[ngrams.buckets] == ABSENT)
        number_of[ngrams.buckets[new]] = np.arange(n_terms, n_terms := n_terms + len(new))
        buckets.append(ngrams.buckets[new])
        names.append(ngrams.names.gather(new))
        indptrs.append(indptr[1:].astype(np.int64) + len(indices))
        indices.resize(len(indices) + len(own), refcheck=False)  # in place, as it may be large
        number_of[ngrams.buckets].take(own, out=indices[len(indices) - len(own) :], mode="clip")
    indptr = np.concatenate(indptrs).astype(np.int32 if len(indices) < 2**31 else np.int64)
    return indptr, indices, Ngrams(np.concatenate(buckets), pl.concat(names))
