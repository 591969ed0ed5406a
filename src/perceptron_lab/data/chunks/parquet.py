"""A Parquet file as tables of some of its rows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import polars as pl

from perceptron_lab.data.chunks.text import Chunk, SparseParser
from perceptron_lab.data.readers.assembly import Grid, assemble, check_width
from perceptron_lab.data.readers.frames import grid_of
from perceptron_lab.data.readers.parquet import parquet_errors
from perceptron_lab.data.table import ReadOptions, Table

_HEAD_ROWS = 1000


class ParquetFile:
    def __init__(self, path: str, options: ReadOptions) -> None:
        self._path, self._options = path, options
        with parquet_errors(path):
            self._scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
            check_width(len(self._scan.collect_schema()), path)
            self._rows: int = self._scan.select(pl.len()).collect().item()
            self._head = self._scan.head(_HEAD_ROWS).collect()
        self._row_bytes = int(self._head.estimated_size()) // max(self._head.height, 1) + 8

    def head(self) -> Table:
        return assemble(grid_of(self._head, self._options, ["Read as Parquet."]), self._path)

    def chunks(self, size: int, parse_sparse: SparseParser) -> Iterator[Chunk]:
        # A row group is decoded whole for each slice of it, so slices are long.
        step = 4 * size // self._row_bytes + 1
        for start in range(0, self._rows, step):
            yield partial(self._table, start, step)

    def samples(self, count: int, size: int) -> Iterator[Grid]:
        length = size // self._row_bytes + 1
        for start in range(0, self._rows, max(self._rows // count + 1, length)):
            yield self._grid(start, length)

    def _table(self, start: int, length: int) -> Table:
        return assemble(self._grid(start, length), self._path)

    def _grid(self, start: int, length: int) -> Grid:
        with parquet_errors(self._path):
            grid = grid_of(self._scan.slice(start, length).collect(), self._options, [])
        return replace(grid, lines=grid.lines + start)
