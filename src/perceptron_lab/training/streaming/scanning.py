"""Text through the compiled scanners: words to hash."""

import zlib

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from perceptron_lab.compiled.words import hash_words
from perceptron_lab.data.columns import words
from perceptron_lab.data.columns.words import BUCKETS, Hashed
from perceptron_lab.data.matrices import Features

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
