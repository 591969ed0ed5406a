"""Rows in scratch files, read back as shards that are each a fair sample of the whole.

A chunk is shuffled as it is written, and a shard takes one slice of every chunk. So the order
of the input does not matter, and the number of shards can wait until its size is known.
"""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from perceptron_lab.data.matrices import Features
from perceptron_lab.errors import InputError

SHARD_BYTES = 16 * 2**20


class _Spool:
    """An array that grows on disk. Its file has no name, so even a killed run leaves nothing."""

    def __init__(self, file: Any) -> None:
        self._file, self._like = file, np.empty(0)
        self.length = self.bytes = 0

    def append(self, array: NDArray[Any]) -> None:
        self._like = np.empty((0, *array.shape[1:]), array.dtype)
        rest = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        while len(rest):
            rest = rest[self._file.write(rest) :]
        self.length, self.bytes = self.length + len(array), self.bytes + array.nbytes

    def read(self, starts: NDArray[Any], ends: NDArray[Any]) -> NDArray[Any]:
        array = np.empty((int((ends - starts).sum()), *self._like.shape[1:]), self._like.dtype)
        room, step = array.reshape(-1).view(np.uint8).data, self.bytes // max(self.length, 1)
        for start, size in zip(starts.tolist(), ((ends - starts) * step).tolist(), strict=True):
            self._file.seek(start * step)
            if self._file.readinto(room[:size]) != size:
                raise OSError(None, "it was cut short")
            room = room[size:]
        return array


class Store(ExitStack):
    """Dense or CSR rows, each with a whole number as its mark. For one thread at a time."""

    def __init__(self, folder: Path | None, seed: int) -> None:
        super().__init__()
        self._folder = folder or tempfile.gettempdir()
        self._random = np.random.default_rng(seed)
        self._edges, self._phases = [0], list[float]()
        with self._disk_errors():
            self._marks, self._spans, self._indices, self._values = (
                _Spool(self.enter_context(tempfile.TemporaryFile(buffering=0, dir=folder)))  # noqa: SIM115
                for _ in range(4)
            )

    @property
    def n_shards(self) -> int:
        spools = self._marks, self._spans, self._indices, self._values
        return min(sum(spool.bytes for spool in spools) // SHARD_BYTES + 1, self._marks.length)

    def add(self, X: Features, marks: NDArray[Any], kept: NDArray[np.bool_]) -> None:
        order = self._random.permutation(np.flatnonzero(kept))
        X = X[order]
        with self._disk_errors():
            self._marks.append(marks[order].astype(np.int32))
            if isinstance(X, np.ndarray):
                self._values.append(X)
            else:
                edges = X.indptr.astype(np.int64) + self._values.length
                self._spans.append(np.column_stack([edges[:-1], edges[1:]]))
                self._indices.append(X.indices.astype(np.int32, copy=False))
                self._values.append(X.data)
        self._edges.append(self._marks.length)
        self._phases.append(self._random.random())

    def shard(self, number: int, width: int) -> tuple[Features, NDArray[np.int32]]:
        edges, n_shards = np.array(self._edges), self.n_shards
        # Without a phase of its own, each short chunk would round into the same few shards.
        phases = (np.array(self._phases) * n_shards).astype(np.int64)
        starts, ends = (
            edges[:-1] + (np.diff(edges) * k + phases) // n_shards for k in (number, number + 1)
        )
        starts, ends = starts[starts < ends], ends[starts < ends]
        with self._disk_errors():
            marks = self._marks.read(starts, ends)
            if not self._spans.length:
                return self._values.read(starts, ends), marks
            spans, last = self._spans.read(starts, ends), np.cumsum(ends - starts)
            entries = spans[last - (ends - starts), 0], spans[last - 1, 1]
            values, indices = self._values.read(*entries), self._indices.read(*entries)
        indptr = np.append(0, np.cumsum(spans[:, 1] - spans[:, 0])).astype(np.int32)
        return csr_array((values, indices, indptr), shape=(len(marks), width)), marks

    @contextmanager
    def _disk_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"Cannot keep scratch files in {self._folder}: {error.strerror}. They take about "
                "as much room as the data. Free some, or name another folder with --scratch."
            ) from None
