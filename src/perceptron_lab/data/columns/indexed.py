"""From an svmlight file's indices to the matrix X."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from perceptron_lab.data.columns.values import LARGEST, too_large
from perceptron_lab.data.table import SparseTable
from perceptron_lab.errors import InputError

# Every index up to the highest costs several numbers of memory, used or not.
HIGHEST_INDEX = 2**26


def _where(table: SparseTable, entry: int) -> str:
    row = int(table.indptr.searchsorted(entry, "right")) - 1
    return f"{table.where(row)}, index {table.indices[entry]}"


@dataclass(frozen=True)
class IndexEncoding:
    """The base and the width are fixed at training, so a later file cannot shift the columns."""

    base: int
    width: int

    @classmethod
    def learn(cls, table: SparseTable) -> IndexEncoding:
        if len(table.indices) == 0:
            raise InputError(f"{table.source}: no row has a feature.")
        highest = int(table.indices.argmax())
        if table.indices[highest] > HIGHEST_INDEX:
            raise InputError(
                f"{_where(table, highest)}: the highest index allowed is {HIGHEST_INDEX:,}, since "
                "each takes a weight. Renumber the features, or hash them into a smaller range."
            )
        base = min(1, int(table.indices.min()))
        return cls(base, int(table.indices[highest]) + 1 - base)

    def names(self, indices: Sequence[int]) -> list[str]:
        return [f"index {index + self.base}" for index in indices]

    def matrix(self, table: SparseTable, any_size: bool = False) -> Any:
        """X as CSR, without the indices that training never reached."""
        from scipy.sparse import csr_array

        values, indptr = table.values, table.indptr
        largest = np.finfo(float).max if any_size else LARGEST
        if not max(values.max(initial=0), -values.min(initial=0)) <= largest:
            entry = int(np.argmin(np.abs(values) <= largest))
            raise too_large(_where(table, entry), float(values[entry]))
        indices = table.indices - self.base
        known = (indices >= 0) & (indices < self.width)
        if not known.all():
            values, indices = values[known], indices[known]
            indptr = indptr - np.flatnonzero(~known).searchsorted(indptr)
        if indptr[-1] < 2**31:  # SciPy would otherwise widen the indices to match.
            indptr = indptr.astype(np.int32)
        return csr_array((values, indices, indptr), shape=(len(table), self.width))
