"""Free text as hashed n-grams, each weighted by its inverse document frequency."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.columns.categories import ABSENT
from perceptron_lab.machine import PARSING_THREADS, ahead
from perceptron_lab.rules.ngrams import BUCKETS, FIRST_PAIR, bucket_of, terms_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_BLOCK_BYTES = 2**18
_WORTH_COMPILING = 100_000  # bytes: less is split in Python before Numba could load
_WORTH_EVERY_BUCKET = 2**19  # entries: a column for each bucket then costs less than a sort
_IDF_STEP = 1 / 16  # squares of such numbers add up exactly, in any order
_PAIR_WEIGHT = 0.7  # beside a word's 1: a pair mostly repeats what its words say
_LONGEST_NAME = 64  # characters


class Ngrams(NamedTuple):
    """Rising buckets, with the names of those in little text. Much text has millions."""

    buckets: NDArray[np.int32]
    names: dict[int, str]


class Documents(NamedTuple):
    """A column of zeros and ones for each of `ngrams`."""

    matrix: csr_array
    ngrams: Ngrams


@dataclass(frozen=True, eq=False)
class TfIdf:
    """A term counts once in a text. The text's weights are then scaled to a length of 1."""

    buckets: NDArray[np.int32]
    idf: NDArray[np.float32]
    names: dict[int, str] = field(default_factory=dict, repr=False)  # by bucket; not saved

    @classmethod
    def fitted(cls, ngrams: Ngrams, frequencies: NDArray[np.int64], n_rows: int) -> TfIdf:
        idf = 1 + np.log((1 + n_rows) / (1 + frequencies))
        idf[ngrams.buckets >= FIRST_PAIR] *= _PAIR_WEIGHT
        return cls(ngrams.buckets, (np.rint(idf / _IDF_STEP) * _IDF_STEP).astype("f"), ngrams.names)

    @cached_property
    def place_of_bucket(self) -> NDArray[np.int32]:
        places = np.full(BUCKETS, ABSENT, np.int32)
        places[self.buckets] = np.arange(len(self.buckets))
        return places

    def name(self, place: int) -> str:
        bucket = self.buckets.item(place)
        if (term := self.names.get(bucket)) is None:
            return f"term {bucket}"
        return f'"{term}"' if len(term) <= _LONGEST_NAME else f'"{term[:_LONGEST_NAME]}…"'

    def unnamed(self, places: Collection[int]) -> set[int]:
        return {
            bucket for place in places if (bucket := self.buckets.item(place)) not in self.names
        }

    def find_names(self, places: Collection[int], cells: pl.Series) -> None:
        """Name each of these after the first term in its bucket, if the cells have one."""
        wanted, cells = self.unnamed(places), cells.fill_null("")
        for first, ends, buckets in _scanned_blocks(cells):
            entries = np.flatnonzero(np.isin(buckets, [*wanted]))
            _, earliest = np.unique(buckets[entries], return_index=True)
            for row in np.unique(ends.searchsorted(entries[earliest], "right")).tolist():
                for term in terms_of(cells[first + row]):
                    if (bucket := bucket_of(term)) in wanted:
                        self.names[bucket] = term
                        wanted.remove(bucket)
            if not wanted:
                return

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

    cells, names = cells.fill_null(""), dict[int, str]()
    indptr, buckets = np.zeros(len(cells) + 1, np.int64), np.empty(0, np.int32)
    for first, ends, found in _scanned_blocks(cells, names):
        indptr[first + 1 : first + 1 + len(ends)] = len(buckets) + ends
        buckets.resize(len(buckets) + len(found), refcheck=False)  # in place, as it may be large
        buckets[indptr[first] :] = found
    if len(buckets) >= _WORTH_EVERY_BUCKET:
        used, indices = np.arange(BUCKETS, dtype=np.int32), buckets
    else:
        used, places = np.unique(buckets, return_inverse=True)
        indices = places.astype(np.int32)
    # SciPy would widen the indices to match a wide indptr.
    starts = indptr.astype(np.int32) if len(indices) < 2**31 else indptr
    parts = np.broadcast_to(np.int8(1), len(indices)), indices, starts
    return Documents(csr_array(parts, shape=(len(cells), len(used))), Ngrams(used, names))


class _Block(NamedTuple):
    """The distinct buckets of each cell from number `first` on."""

    first: int
    ends: NDArray[np.int64]
    buckets: NDArray[np.int32]


def _scanned_blocks(cells: pl.Series, names: dict[int, str] | None = None) -> Iterator[_Block]:
    """Little text is split in Python, which gives `names` for nothing."""
    ends = cells.str.len_bytes().cast(pl.Int64).cum_sum().to_numpy()
    if not len(cells) or ends[-1] < _WORTH_COMPILING:
        return iter([_scan_in_python(cells, {} if names is None else names)])
    cuts = np.unique([0, *ends.searchsorted(range(0, ends[-1], _BLOCK_BYTES)), len(cells)])
    blocks = (partial(_scan_compiled, cells, *span) for span in pairwise(cuts.tolist()))
    return ahead(blocks, PARSING_THREADS)


def _scan_in_python(cells: pl.Series, names: dict[int, str]) -> _Block:
    ends, buckets = list[int](), list[int]()
    for text in cells.to_list():
        own = []
        for term in terms_of(text):
            own.append(bucket := bucket_of(term))
            names.setdefault(bucket, term)
        buckets += dict.fromkeys(own)
        ends.append(len(buckets))
    return _Block(0, np.array(ends, np.int64), np.array(buckets, np.int32))


def _scan_compiled(cells: pl.Series, first: int, end: int) -> _Block:
    from perceptron_lab.compiled.ngrams import find_buckets

    block = cells[first:end]
    if len(not_ascii := (block.str.len_bytes() > block.str.len_chars()).arg_true()):
        block = block.scatter(not_ascii, block.gather(not_ascii).str.normalize("NFKC"))
    block = block.str.to_lowercase()
    text = np.frombuffer(block.str.join().cast(pl.Binary).item(), np.uint8)
    edges = np.append(0, block.str.len_bytes().cast(pl.Int64).cum_sum())
    return _Block(first, *find_buckets(text, edges))
