"""From an svmlight file's indices to the matrix X."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from perceptron_lab.data.columns.values import LARGEST, too_large
from perceptron_lab.data.table import SparseTable
from perceptron_lab.errors import InputError

# Past this width, indices that no row uses are given no weight.
ALWAYS_AFFORDABLE = 10_000


def _where(table: SparseTable, entry: int) -> str:
    row = int(table.indptr.searchsorted(entry, "right")) - 1
    return f"{table.where(row)}, index {table.indices[entry]}"


@dataclass(frozen=True)
class IndexEncoding:
    """The base and the width are fixed at training, so a later file cannot shift the columns."""

    base: int
    width: int
    used: list[int] | None = None  # the indices that are columns, where nearly all go unused

    @classmethod
    def learn(cls, table: SparseTable) -> IndexEncoding:
        if len(table.indices) == 0:
            raise InputError(f"{table.source}: no row has a feature.")
        base = min(1, int(table.indices.min()))
        width = int(table.indices.max()) + 1 - base
        if width <= max(ALWAYS_AFFORDABLE, len(table.indices)):
            return cls(base, width)
        used = np.unique(table.indices).tolist()
        return cls(base, len(used), used)

    def names(self, columns: Sequence[int]) -> list[str]:
        return [f"index {self.used[j] if self.used else j + self.base}" for j in columns]

    def columns(self, indices: Any) -> Any:
        """Each index's column, or a number out of range if it has none."""
        if self.used is None:
            return indices - self.base
        places = self._used.searchsorted(indices).clip(0, self.width - 1).astype(np.int32)
        return np.where(self._used[places] == indices, places, np.int32(-1))

    @cached_property
    def _used(self) -> Any:
        return np.array(self.used)

    def matrix(self, table: SparseTable, any_size: bool = False) -> Any:
        """X as CSR, without the indices that training never reached."""
        from scipy.sparse import csr_array

        values, indptr = table.values, table.indptr
        largest = np.finfo(float).max if any_size else LARGEST
        if not max(values.max(initial=0), -values.min(initial=0)) <= largest:
            entry = int(np.argmin(np.abs(values) <= largest))
            raise too_large(_where(table, entry), float(values[entry]))
        indices = self.columns(table.indices)
        known = (indices >= 0) & (indices < self.width)
        if not known.all():
            values, indices = values[known], indices[known]
            indptr = indptr - np.flatnonzero(~known).searchsorted(indptr)
        if indptr[-1] < 2**31:  # SciPy would otherwise widen the indices to match.
            indptr = indptr.astype(np.int32)
        return csr_array((values, indices, indptr), shape=(len(table), self.width))
