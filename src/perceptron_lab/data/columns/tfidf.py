"""Free text as hashed n-grams, each weighted by its inverse document frequency."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.columns.categories import ABSENT
from perceptron_lab.machine import PARSING_THREADS, ahead
from perceptron_lab.rules.ngrams import BUCKETS, bucket_of, terms_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_NEWLINE = ord("\n")
_BLOCK_BYTES = 2**19
_WORTH_COMPILING = 100_000  # bytes: less is split in Python before Numba could load
_IDF_STEP = 1 / 16  # squares of such numbers add up exactly, in any order


class Ngrams(NamedTuple):
    """Buckets, and the first term seen in each. There may be millions, so they are not strings."""

    buckets: NDArray[np.int32]
    names: NDArray[np.uint8]  # UTF-8, with a line for each

    @classmethod
    def joined(cls, parts: Sequence[Ngrams]) -> Ngrams:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def where(self, chosen: NDArray[np.bool_]) -> Ngrams:
        if chosen.all():
            return self
        lengths = np.diff(np.flatnonzero(self.names == _NEWLINE), prepend=-1)
        return Ngrams(self.buckets[chosen], self.names[chosen.repeat(lengths)])


class Documents(NamedTuple):
    """A column of zeros and ones for each of `ngrams`."""

    matrix: csr_array
    ngrams: Ngrams


@dataclass(frozen=True, eq=False)
class TfIdf:
    """A term counts once in a text. The text's weights are then scaled to a length of 1."""

    buckets: NDArray[np.int32]
    idf: NDArray[np.float32]
    names: NDArray[np.uint8] | None = field(default=None, repr=False)  # which are not saved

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
        if self.names is None:
            return f"term {self.buckets[place]}"
        start, end = self._line_ends[place : place + 2]
        return f'"{self.names[start + 1 : end].tobytes().decode()}"'

    @cached_property
    def _line_ends(self) -> NDArray[np.intp]:
        return np.append(-1, np.flatnonzero(self.names == _NEWLINE))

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
    from scipy.sparse import csr_array

    cells = cells.fill_null("")
    ends = cells.str.len_bytes().cast(pl.Int64).cum_sum().to_numpy()
    if not len(cells) or ends[-1] < _WORTH_COMPILING:
        indptr, indices, ngrams = _scan_in_python(cells)
    else:
        indptr, indices, ngrams = _scan_compiled(cells, ends)
    parts = np.ones(len(indices), np.int8), indices, indptr
    return Documents(csr_array(parts, shape=(len(cells), len(ngrams.buckets))), ngrams)


_Scanned = tuple[NDArray[np.int32], NDArray[np.int32], Ngrams]  # indptr, indices and vocabulary


def _scan_in_python(cells: pl.Series) -> _Scanned:
    numbers: dict[int, int] = {}
    names, indices, indptr = list[str](), list[int](), [0]
    for text in cells.to_list():
        buckets = {}
        for term in terms_of(text):
            if (bucket := bucket_of(term)) not in numbers:
                numbers[bucket] = len(names)
                names.append(f"{term}\n")
            buckets[bucket] = numbers[bucket]
        indices += buckets.values()
        indptr.append(len(indices))
    ngrams = Ngrams(
        np.array([*numbers], np.int32), np.frombuffer("".join(names).encode(), np.uint8)
    )
    return np.array(indptr, np.int32), np.array(indices, np.int32), ngrams


def _scan_compiled(cells: pl.Series, ends: NDArray[np.int64]) -> _Scanned:
    """Other threads find the terms of the next blocks, while this one numbers them."""
    from perceptron_lab.compiled.ngrams import Numbering, Terms, find_terms

    def terms_in(first: int, end: int) -> Terms:
        block = cells[first:end]
        if len(not_ascii := (block.str.len_bytes() > block.str.len_chars()).arg_true()):
            block = block.scatter(not_ascii, block.gather(not_ascii).str.normalize("NFKC"))
        block = block.str.to_lowercase()
        text = np.frombuffer(block.str.join().cast(pl.Binary).item(), np.uint8)
        return find_terms(text, np.append(0, block.str.len_bytes().cast(pl.Int64).cum_sum()))

    cuts = np.unique([0, *ends.searchsorted(range(0, ends[-1], _BLOCK_BYTES)), len(cells)])
    numbering = Numbering(len(cells))
    blocks = (partial(terms_in, *span) for span in pairwise(cuts.tolist()))
    for terms in ahead(blocks, PARSING_THREADS):
        numbering.add(terms)
    indptr, indices, buckets, names = numbering.finish()
    if len(indices) < 2**31:  # SciPy would otherwise widen the indices to match
        indptr = indptr.astype(np.int32)
    return indptr, indices, Ngrams(buckets, names)
