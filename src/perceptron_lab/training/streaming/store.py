"""Rows in scratch files, read back as shards that are each a fair sample of the whole.

A chunk is shuffled as it is written. The whole is then taken as equal stretches, or strata, and a
shard has one slice of each. So the order of the input does not matter, a shard costs the same reads
whatever the size of the data, and the number of shards can wait until that size is known.
"""

import tempfile
from array import array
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
STRATA, STRATA_PER_CLASS = 256, 4


class _Spool:
    """An array that grows on disk. Its file has no name, so even a killed run leaves nothing."""

    def __init__(self, file: Any) -> None:
        self._file, self._like = file, np.empty(0)
        self.length = self.bytes = 0

    def append(self, rows: NDArray[Any]) -> None:
        self._like = np.empty((0, *rows.shape[1:]), rows.dtype)
        rest = np.ascontiguousarray(rows).reshape(-1).view(np.uint8)
        while len(rest):
            rest = rest[self._file.write(rest) :]
        self.length, self.bytes = self.length + len(rows), self.bytes + rows.nbytes

    def read(self, starts: NDArray[Any], ends: NDArray[Any]) -> NDArray[Any]:
        rows = np.empty((int((ends - starts).sum()), *self._like.shape[1:]), self._like.dtype)
        room, step = rows.reshape(-1).view(np.uint8).data, self.bytes // max(self.length, 1)
        for start, size in zip(starts.tolist(), ((ends - starts) * step).tolist(), strict=True):
            self._file.seek(start * step)
            if self._file.readinto(room[:size]) != size:
                raise OSError(None, "it was cut short")
            room = room[size:]
        return rows


class Store(ExitStack):
    """Dense or CSR rows, each with a whole number as its mark. For one thread at a time.

    With no seed the rows keep their order. Each will gain `more_columns` once it is read.
    """

    def __init__(self, folder: Path | None, seed: int | None, more_columns: int = 0) -> None:
        super().__init__()
        self._folder, self._more_bytes = folder or tempfile.gettempdir(), 8 * more_columns
        self._random = None if seed is None else np.random.default_rng(seed)
        self._phases = np.zeros(1)  # one for each stratum
        self._rows, self._bytes = array("d", [0]), array("d", [0])  # up to each chunk's end
        with self._disk_errors():
            self._marks, self._spans, self._indices, self._values = (
                _Spool(self.enter_context(tempfile.TemporaryFile(buffering=0, dir=folder)))  # noqa: SIM115
                for _ in range(4)
            )

    @property
    def n_shards(self) -> int:
        return min(int(self._bytes[-1]) // SHARD_BYTES + 1, self._marks.length)

    def add(self, X: Features, marks: NDArray[Any]) -> None:
        if not len(marks):
            return
        if self._random:
            order = self._random.permutation(len(marks))
            X, marks = X[order], marks[order]
        with self._disk_errors():
            self._marks.append(marks.astype(np.int32))
            if isinstance(X, np.ndarray):
                self._values.append(X)
            else:
                edges = X.indptr.astype(np.int64) + self._values.length
                self._spans.append(np.column_stack([edges[:-1], edges[1:]]))
                self._indices.append(X.indices.astype(np.int32, copy=False))
                self._values.append(X.data)
        written = sum(s.bytes for s in (self._marks, self._spans, self._indices, self._values))
        self._rows.append(self._marks.length)
        self._bytes.append(written + self._more_bytes * self._marks.length)

    def stratify(self, n_classes: int) -> None:
        """Until this, shards follow the order of the data."""
        if self._random:
            self._phases = self._random.random(max(STRATA, STRATA_PER_CLASS * n_classes))

    def shard(self, number: int, width: int) -> tuple[Features, NDArray[np.int32]]:
        n_shards, n_strata = self.n_shards, len(self._phases)
        # Without a phase for each stratum, data that repeats in step with them would fill a shard
        # with one class.
        turns = (number + (self._phases * n_shards).astype(np.int64)) % n_shards
        slices = np.arange(n_strata) * n_shards + turns
        # Slices are equal in bytes, so that a stretch of long rows cannot swell a shard.
        places = np.array([slices, slices + 1]) / (n_strata * n_shards) * self._bytes[-1]
        starts, ends = np.interp(places, self._bytes, self._rows).astype(np.int64)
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
