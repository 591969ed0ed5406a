"""Several files as one table: a sample to decide from, and then all of it in chunks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from perceptron_lab.data.chunks.files import signature
from perceptron_lab.data.chunks.parquet import ParquetFile
from perceptron_lab.data.chunks.text import Chunk, Cutting, SparseParser, TextFile
from perceptron_lab.data.columns.names import listing
from perceptron_lab.data.columns.schema import ColumnOptions, Schema, infer_schema
from perceptron_lab.data.readers import checked_options, format_of
from perceptron_lab.data.readers.assembly import Grid, assemble
from perceptron_lab.data.readers.svmlight import parse_svmlight
from perceptron_lab.data.table import ReadOptions, Table
from perceptron_lab.errors import InputError

CHUNK_BYTES = 8 * 2**20
_SAMPLE_PLACES, _SAMPLE_BYTES = 32, 2**17


@dataclass(frozen=True)
class Overview:
    """What a report needs of a table that was never whole."""

    source: str
    rows: int
    notes: list[str]

    def __len__(self) -> int:
        return self.rows


class Source:
    """Every file must have the columns of the first."""

    def __init__(self, name: str, paths: Sequence[str], options: ReadOptions) -> None:
        self.name, self.paths, options = name, paths, checked_options(options)
        # Exports by day or by partition have some files with only a header.
        for first in paths:
            if (file := _open(first, options)).has_rows:
                break
        self.head = head = file.head()
        if not head.sparse:
            options = replace(options, expected_names=head.names, header=head.has_header)
        self.open = partial(_open_like_first, options, first, _columns(head))
        """Takes one of the paths. It can be sent to another machine."""

    def chunks(self, parse_sparse: SparseParser = parse_svmlight) -> Iterator[Chunk]:
        cutting = self.cutting(parse_sparse)
        for path in self.paths:
            yield from self.open(path).chunks(cutting)

    def cutting(self, parse_sparse: SparseParser) -> Cutting:
        return Cutting(CHUNK_BYTES, self.head.names, parse_sparse)

    @cached_property
    def sample(self) -> Table:
        """Rows from all over the data, since the start of a sorted file shows one class."""
        if self.head.sparse:
            return self.head
        grids = self._runs
        n_rows = sum(len(grid.lines) for grid in grids)
        if n_rows <= len(self.head):
            return self.head
        joined = Grid(
            grids[0].header,
            len(self.head.names),
            lambda index: pl.concat([grid.cells(index) for grid in grids]),
            {},
            np.arange(1, n_rows + 1),
            grids[0].spelling,
            [],
            "sampled row",
        )
        return assemble(joined, self.name, self.head.names)

    @cached_property
    def _runs(self) -> list[Grid]:
        paths = self.paths[:: -(-len(self.paths) // _SAMPLE_PLACES)]
        count = _SAMPLE_PLACES // len(paths)
        return [grid for path in paths for grid in self.open(path).samples(count, _SAMPLE_BYTES)]

    def schema(self, overrides: ColumnOptions) -> Schema:
        """The schema's classes are only those of the sample."""
        return infer_schema(self.sample, overrides, head=self.head)


def _open(path: str, options: ReadOptions) -> TextFile | ParquetFile:
    format = format_of(signature(path), options)
    if format == "xlsx":
        raise InputError(f"{path} is a workbook, which cannot be streamed. Save it as CSV.")
    return (ParquetFile if format == "parquet" else TextFile)(path, options)


def _open_like_first(
    options: ReadOptions, first: str, columns: list[str], path: str
) -> TextFile | ParquetFile:
    file = _open(path, options)
    if path != first and file.has_rows and (own := _columns(file.head())) != columns:
        raise InputError(
            f"{path} has {listing(own)}, but {first} has {listing(columns)}. "
            "Every file needs the same columns, in one order."
        )
    return file


def _columns(table: Table) -> list[str]:
    return ["svmlight pairs"] if table.sparse else table.names
