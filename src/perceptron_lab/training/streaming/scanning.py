"""svmlight through the compiled scanner, where the text is plain enough for it."""

import numpy as np
import polars as pl

from perceptron_lab.data.readers.delimited import count_characters
from perceptron_lab.data.readers.svmlight import MAX_INDEX, parse_svmlight
from perceptron_lab.data.table import SparseTable
from perceptron_lab.kernels.svmlight import LABEL_BYTES, scan_pairs


def scan_svmlight(text: bytes, source: str, skip: int, first_line: int) -> SparseTable:
    """The same table as `parse_svmlight` gives, and the same errors."""

    def in_full() -> SparseTable:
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
    return SparseTable(
        source, lines, [], names[which], indptr, indices, values, lambda: in_full().exact_values()
    )
