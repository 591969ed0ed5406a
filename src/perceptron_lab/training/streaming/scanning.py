"""Text through the compiled scanners: svmlight that is plain enough, and words to hash."""

import zlib

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from perceptron_lab.compiled.svmlight import LABEL_BYTES, scan_pairs
from perceptron_lab.compiled.words import hash_words
from perceptron_lab.data.columns import words
from perceptron_lab.data.columns.words import BUCKETS, Hashed
from perceptron_lab.data.matrices import Features
from perceptron_lab.data.readers.delimited import count_characters
from perceptron_lab.data.readers.svmlight import MAX_INDEX, parse_svmlight, sparse_table
from perceptron_lab.data.table import SparseColumn, Table

# What each byte does to a register of zeros. zlib inverts the register before and after.
_CRC_TABLE = ~np.array([zlib.crc32(bytes([byte]), 2**32 - 1) for byte in range(256)], np.uint32)


def scan_words(cells: pl.Series) -> tuple[Features, Hashed]:
    """A column of zeros and ones for each bucket that the words of `words.split` fall in."""
    cells = words.spaced(cells)
    text = np.frombuffer(cells.str.join().item().encode(), np.uint8)
    edges = np.append(0, cells.str.len_bytes().cast(pl.Int64).cum_sum())
    seen, indptr = np.zeros((BUCKETS, 2), np.int32), np.zeros(len(edges), np.int32)
    # Room for a word a byte. What is never written takes no memory.
    numbers, buckets = np.empty((2, len(text)), np.int32)
    spelled = np.empty(2 * len(text), np.uint8)
    width, length = hash_words(text, edges, _CRC_TABLE, seen, indptr, numbers, buckets, spelled)
    X = csr_array((np.ones(indptr[-1]), numbers[: indptr[-1]], indptr), shape=(len(cells), width))
    return X, Hashed(buckets[:width].copy(), spelled[:length].tobytes().decode())


def scan_svmlight(text: bytes, source: str, skip: int, first_line: int) -> Table:
    """The same table as `parse_svmlight` gives, and the same errors."""

    def in_full() -> Table:
        return parse_svmlight(text, source, skip, first_line)

    n_rows, n_pairs = count_characters(text, 0, "\n:")
    labels, indptr = np.zeros((n_rows, LABEL_BYTES), np.uint8), np.zeros(n_rows + 1, np.int64)
    indices, values = np.empty(n_pairs, np.int32), np.empty(n_pairs)
    codes = np.frombuffer(text, np.uint8)
    if skip or not scan_pairs(codes, MAX_INDEX, labels, indptr[1:], indices, values):
        return in_full()
    packed, which = np.unique(labels.view(np.uint64).ravel(), return_inverse=True)
    names = pl.Series(packed.view(f"S{LABEL_BYTES}").astype(str).tolist())
    lines = first_line + np.arange(n_rows)
    pairs = SparseColumn(indptr, indices, values, lambda: in_full().sparse.exact_values())  # type: ignore[union-attr]
    return sparse_table(source, lines, [], names[which], pairs)
