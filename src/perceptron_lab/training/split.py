"""Which rows to hold out: a share of each class, with the copies of a record kept together.

A held-out row whose copy was trained on measures memory, not learning. Rows that repeat only
because there are few possible values are not copies, and split at random.
"""

import os
import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.columns.encoder import Chunk, Vocabulary
from perceptron_lab.data.columns.tfidf import Ngrams
from perceptron_lab.data.table import Table
from perceptron_lab.errors import InputError

FEWEST_ROWS_TO_HOLD_OUT = 20
_UNLIKELY = 0.1  # a row is a record of its own if chance would repeat it fewer times than this
_COMMON = 0.1  # a row that is over this share of the data is a common value, however long
_SAMPLE_ROWS = 1000
_ODD = np.uint64(0x9E3779B97F4A7C15)


def check_share(share: float) -> None:
    if not (isinstance(share, int | float) and 0 <= share < 1):
        raise InputError(f"The share to hold out must be at least 0 and below 1, not {share!r}.")


def hold_out(chunk: Chunk, codes: NDArray[np.int32], share: float, seed: int) -> NDArray[np.bool_]:
    """For data that is one chunk. Each class keeps a row to learn from."""
    held = np.zeros(len(codes), bool)
    if not share or len(codes) < FEWEST_ROWS_TO_HOLD_OUT:
        return held
    random, original = np.random.default_rng(seed), originals(chunk)
    records = np.flatnonzero(original == np.arange(len(codes)))
    by_class = records[np.argsort(codes[records], kind="stable")]
    for rows in np.split(by_class, np.cumsum(np.bincount(codes[records]))[:-1]):
        if len(rows):
            held[random.choice(rows, min(round(share * len(rows)), len(rows) - 1), False)] = True
    return held[original]


def hold_out_of_stream(
    chunk: Chunk, codes: NDArray[np.int32], share: float, seed: int, position: Sequence[int]
) -> NDArray[np.bool_]:
    """For one chunk of many. A record goes by its hash, since its copies may be in any other."""
    held = np.zeros(len(codes), bool)
    if not share or not len(codes):
        return held
    # A class's share is rounded up or down by chance, or small chunks would skip rare classes.
    random = np.random.default_rng([seed, *position])
    order = random.permutation(len(codes))
    order = order[np.argsort(codes[order].astype(np.uint16), kind="stable")]
    held[order] = np.diff(np.floor(np.arange(len(codes) + 1) * share + random.random())) > 0
    hashes = _row_hashes(chunk, seed)
    return np.where(_are_records(chunk, hashes), hashes < share * 2.0**64, held)


def position_of(table: Table) -> tuple[int, int]:
    """Where a chunk is in the data, whichever machine reads it and in whatever order."""
    return zlib.crc32(os.fsencode(os.path.basename(table.source))), int(table.lines[0])


def originals(chunk: Chunk) -> NDArray[np.intp]:
    """For each row, the first row that it is a copy of, which is usually itself."""
    hashes = _row_hashes(chunk, 0)
    rows = np.arange(len(hashes))
    if np.diff(np.sort(hashes)).all():
        return rows
    _, first, group = np.unique(hashes, return_index=True, return_inverse=True)
    return np.where(_are_records(chunk, hashes), first[group], rows)


def _are_records(chunk: Chunk, hashes: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """Whether each row would hardly turn up twice if the columns were drawn independently."""
    n_rows = len(hashes)
    sample = np.random.default_rng(0).permutation(n_rows)[:_SAMPLE_ROWS]
    log_repeats = np.full(n_rows, np.log(n_rows) + _log_agreement(chunk.numbers[sample]))
    if chunk.terms is not None:
        present = chunk.terms.astype(bool)
        log_repeats += present @ np.log(present.sum(axis=0).clip(1) / n_rows)
        if chunk.terms.nnz:  # svmlight's values count too
            values = chunk.terms.data[:: chunk.terms.nnz // _SAMPLE_ROWS + 1, None]
            log_repeats += np.diff(chunk.terms.indptr) * _log_agreement(values)
    distinct, counts = np.unique(hashes[sample], return_counts=True)
    is_common = np.isin(hashes, distinct[counts > max(_COMMON * len(sample), 2)])
    return np.asarray((log_repeats < np.log(_UNLIKELY)) & ~is_common)


def _log_agreement(numbers: NDArray[np.float64]) -> float:
    """The log of the chance that two rows agree in every one of these columns."""
    ordered = np.sort(np.nan_to_num(numbers, nan=np.inf), axis=0)
    rank = np.arange(len(ordered))[:, None]
    is_new = np.vstack([np.ones_like(ordered[:1], bool), ordered[1:] != ordered[:-1]])
    equal_above = rank - np.maximum.accumulate(rank * is_new, axis=0)
    return float(np.log((2 * equal_above + 1).sum(axis=0) / len(ordered) ** 2).sum())


def _row_hashes(chunk: Chunk, seed: int) -> NDArray[np.uint64]:
    """Equal for equal rows, in any chunk and on any machine."""
    halves = np.ascontiguousarray(chunk.numbers).view(np.uint32)
    multipliers = _mixed(np.arange(1, halves.shape[1] + 1, dtype=np.uint64))
    hashes = np.einsum("ij,j->i", halves, multipliers, dtype=np.uint64)
    if chunk.terms is not None:
        keys = [_keys(terms) + np.uint64(j << 32) for j, terms in enumerate(chunk.vocabularies, 1)]
        # Whole numbers this small add up exactly, in any order.
        weights = (_mixed(np.concatenate(keys)) >> 24).astype(np.float64)
        hashes += _mixed((chunk.terms @ weights).view(np.uint64))
    return _mixed(hashes + np.uint64(seed))


def _keys(vocabulary: Vocabulary) -> NDArray[np.uint64]:
    if isinstance(vocabulary, list):
        return np.array([zlib.crc32(name.lower().encode()) for name in vocabulary], np.uint64)
    return (vocabulary.buckets if isinstance(vocabulary, Ngrams) else vocabulary).astype(np.uint64)


def _mixed(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Every bit of a key reaches every bit of the result."""
    for _ in range(2):
        keys = (keys ^ (keys >> 32)) * _ODD
    return np.asarray(keys ^ (keys >> 32))
