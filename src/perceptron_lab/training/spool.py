"""Rows in scratch files, read back as shards that are each a fair sample of the whole.

A chunk is shuffled as it is written. The whole is then taken as equal stretches, or strata, and a
shard has one slice of each. So the order of the input does not matter, a shard costs the same reads
whatever the size of the data, and the number of shards can wait until that size is known.
"""

import os
import pickle
import tempfile
from array import array
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from io import FileIO
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from perceptron_lab.data.columns.encoder import Chunk
from perceptron_lab.data.readers.source import Source
from perceptron_lab.data.table import Table
from perceptron_lab.errors import InputError
from perceptron_lab.learners.dataset import Batch
from perceptron_lab.machine import PARSING_THREADS, ahead
from perceptron_lab.training.chunks import (
    LabelledRows,
    ParsedChunk,
    ParseOptions,
    TableStats,
    Transform,
    parse,
)

SHARD_BYTES = 16 * 2**20
STRATA, STRATA_PER_CLASS = 256, 4


class DiskStore:
    """Parses the data once, on two threads, into a spool."""

    def __init__(
        self, source: Source, options: ParseOptions, spool: "Spool", show: Callable[[str], None]
    ) -> None:
        self.stats, self._spool = TableStats(options, source.name), spool

        def parsed(read: Callable[[], Table | None]) -> ParsedChunk | None:
            return None if (table := read()) is None else parse(table, options)

        for chunk in ahead((partial(parsed, read) for read in source.chunks()), PARSING_THREADS):
            if chunk:
                self.stats.add(chunk.summary)
                spool.add(self.stats.with_global_ids(chunk))
                show(f"Reading: {self.stats.rows:,} rows")
        spool.stratify(len(self.stats.classes.names))

    def dataset(self, transform: Transform) -> "DiskDataset":
        return DiskDataset(self._spool, transform)


class DiskDataset:
    """A batch for each shard, encoded while the one before it is in use."""

    def __init__(self, spool: "Spool", transform: Transform) -> None:
        self._spool, self._transform = spool, transform
        self.class_counts = transform.class_counts
        self.n_classes, self.n_rows = len(self.class_counts), int(self.class_counts.sum())
        self.n_features = transform.encoder.width
        # Encoding sparse rows takes longer than learning from them, so it is done once.
        # svmlight's are only renumbered, which is quicker than writing them again.
        encoder = transform.encoder
        is_quick = encoder.is_dense or encoder.features[0].indices is not None
        self._keeps_batches = spool.n_shards > 1 and not is_quick
        self._encoded: dict[int, int] = {}  # where the spool keeps each shard's batch
        self._only = self._load(0) if spool.n_shards == 1 else None

    def batches(self, epoch: int | None) -> Iterator[Batch]:
        if self._only:
            return iter([self._only])
        order, seed = np.arange(self._spool.n_shards), self._spool.seed
        if epoch is not None and seed is not None:
            order = np.random.default_rng([seed, epoch]).permutation(len(order))
        return ahead((partial(self._load, number) for number in order.tolist()), PARSING_THREADS)

    def _load(self, number: int) -> Batch:
        if number in self._encoded:
            return self._spool.kept(self._encoded[number])
        batch = self._transform(self._spool.shard(number), overwrite=True)
        if self._keeps_batches:
            self._encoded[number] = self._spool.keep(batch)
        return batch


class _DiskArray:
    """An array that grows on disk. Its file has no name, so even a killed run leaves nothing."""

    def __init__(self, file: FileIO) -> None:
        self._file, self._like = file, np.empty(0)
        self.length = self.bytes = 0

    def append(self, rows: NDArray[Any]) -> None:
        self._like = np.empty((0, *rows.shape[1:]), rows.dtype)
        rest = np.ascontiguousarray(rows).reshape(-1).view(np.uint8)
        while len(rest):
            rest = rest[self._file.write(rest.data) :]
        self.length, self.bytes = self.length + len(rows), self.bytes + rows.nbytes

    def read(self, starts: NDArray[Any], ends: NDArray[Any]) -> NDArray[Any]:
        rows = np.empty((int((ends - starts).sum()), *self._like.shape[1:]), self._like.dtype)
        buffer, step = rows.reshape(-1).view(np.uint8).data, self.bytes // max(self.length, 1)
        if not step:
            return rows
        for start, size in zip(starts.tolist(), ((ends - starts) * step).tolist(), strict=True):
            self._file.seek(start * step)
            if self._file.readinto(buffer[:size]) != size:
                raise OSError(None, "it was cut short")
            buffer = buffer[size:]
        return rows


class Spool(ExitStack):
    """With no seed the rows keep their order. Each will gain `more_columns` once it is read."""

    def __init__(self, folder: Path | None, seed: int | None, more_columns: int = 0) -> None:
        super().__init__()
        self.seed = seed
        self._folder, self._more_bytes = folder or tempfile.gettempdir(), 8 * more_columns
        self._random = None if seed is None else np.random.default_rng(seed)
        self._phases = np.zeros(1)  # one for each stratum
        self._rows, self._bytes = array("d", [0]), array("d", [0])  # up to each chunk's end
        self._n_terms, self._lock = 0, Lock()
        with self._disk_errors():
            self._arrays = [
                _DiskArray(self.enter_context(tempfile.TemporaryFile(buffering=0, dir=folder)))  # noqa: SIM115
                for _ in range(5)
            ]
            self._batches = self.enter_context(tempfile.TemporaryFile(dir=folder))  # noqa: SIM115
        # A mark is twice the row's label, plus one if it is held out.
        self._marks, self._numbers, self._spans, self._indices, self._values = self._arrays

    @property
    def n_shards(self) -> int:
        return min(int(self._bytes[-1]) // SHARD_BYTES + 1, self._marks.length)

    def add(self, rows: LabelledRows) -> None:
        columns, marks = rows.columns, 2 * rows.labels + rows.held_out
        if not len(marks):
            return
        if self._random:
            order = self._random.permutation(len(marks))
            columns, marks = columns.take(order), marks[order]
        with self._disk_errors():
            self._marks.append(marks.astype(np.int32))
            self._numbers.append(columns.numbers)
            if (terms := columns.terms) is not None:
                edges = terms.indptr.astype(np.int64) + self._values.length
                self._spans.append(np.column_stack([edges[:-1], edges[1:]]))
                self._indices.append(terms.indices.astype(np.int32, copy=False))
                self._values.append(terms.data)
                self._n_terms = terms.shape[1]
        written = sum(part.bytes for part in self._arrays)
        self._rows.append(self._marks.length)
        self._bytes.append(written + self._more_bytes * self._marks.length)

    def stratify(self, n_classes: int) -> None:
        """Until this, shards follow the order of the data."""
        if self._random:
            self._phases = self._random.random(max(STRATA, STRATA_PER_CLASS * n_classes))

    def shard(self, number: int) -> LabelledRows:
        n_shards, n_strata = self.n_shards, len(self._phases)
        # Without a phase for each stratum, data that repeats in step with them would fill a shard
        # with one class.
        turns = (number + (self._phases * n_shards).astype(np.int64)) % n_shards
        slices = np.arange(n_strata) * n_shards + turns
        # Slices are equal in bytes, so that a stretch of long rows cannot swell a shard.
        places = np.array([slices, slices + 1]) / (n_strata * n_shards) * self._bytes[-1]
        starts, ends = np.interp(places, self._bytes, self._rows).astype(np.int64)
        starts, ends = starts[starts < ends], ends[starts < ends]
        with self._lock, self._disk_errors():
            marks = self._marks.read(starts, ends)
            columns = Chunk(self._numbers.read(starts, ends), self._read_terms(starts, ends))
        return LabelledRows(columns, marks >> 1, (marks & 1).astype(bool))

    def keep(self, batch: Batch) -> int:
        """Returns the place to give to `kept`."""
        with self._lock, self._disk_errors():
            place = self._batches.seek(0, os.SEEK_END)
            pickle.dump(batch, self._batches, pickle.HIGHEST_PROTOCOL)
            self._batches.flush()
        return place

    def kept(self, place: int) -> Batch:
        with self._lock, self._disk_errors():
            self._batches.seek(place)
            batch: Batch = pickle.load(self._batches)
        return batch

    def _read_terms(self, starts: NDArray[np.int64], ends: NDArray[np.int64]) -> csr_array | None:
        if not self._spans.length:
            return None
        spans, last = self._spans.read(starts, ends), np.cumsum(ends - starts)
        entries = spans[last - (ends - starts), 0], spans[last - 1, 1]
        values, indices = self._values.read(*entries), self._indices.read(*entries)
        indptr = np.append(0, np.cumsum(spans[:, 1] - spans[:, 0])).astype(np.int32)
        return csr_array((values, indices, indptr), shape=(len(spans), self._n_terms))

    @contextmanager
    def _disk_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"Cannot keep scratch files in {self._folder}: {error.strerror}. They can take "
                "several times the data's room. Free some, or name another folder with --scratch."
            ) from None
