"""A Parquet file as tables of some of its rows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import polars as pl

from perceptron_lab.data.chunks.text import Chunk, Cutting, Part
from perceptron_lab.data.readers.assembly import Grid, assemble, check_width
from perceptron_lab.data.readers.frames import grid_of
from perceptron_lab.data.readers.parquet import parquet_errors
from perceptron_lab.data.table import ReadOptions, Table

_HEAD_ROWS = 1000


class ParquetFile:
    def __init__(self, path: str, options: ReadOptions) -> None:
        self._path, self._options = path, options
        with parquet_errors(path):
            scan = self._scan()
            check_width(len(scan.collect_schema()), path)
            self._rows: int = scan.select(pl.len()).collect().item()
            head = scan.head(_HEAD_ROWS).collect()
        self.has_rows = self._rows > 0
        self._row_bytes = int(head.estimated_size()) // max(head.height, 1) + 8

    def head(self) -> Table:
        return assemble(self._grid(0, _HEAD_ROWS, "Read as Parquet."), self._path)

    def chunks(self, cutting: Cutting) -> Iterator[Chunk]:
        # A row group is decoded whole for each slice of it, so slices are long.
        step = 4 * cutting.size // self._row_bytes + 1
        for start in range(0, self._rows, step):
            yield partial(self._table, start, step, cutting.names)

    def parts(self, cutting: Cutting) -> list[Part]:
        return [partial(list, [chunk]) for chunk in self.chunks(cutting)]

    def samples(self, count: int, size: int) -> Iterator[Grid]:
        length = size // self._row_bytes + 1
        for start in range(0, self._rows, max(self._rows // count + 1, length)):
            yield self._grid(start, length)

    def _table(self, start: int, length: int, names: list[str]) -> Table:
        grid = self._grid(start, length)
        if start + length >= self._rows:
            before = (self._table(at, length, names) for at in range(0, start, length))
            grid = replace(grid, earlier=lambda: before)
        return assemble(grid, self._path, names)

    def _grid(self, start: int, length: int, *notes: str) -> Grid:
        with parquet_errors(self._path):
            grid = grid_of(self._scan().slice(start, length).collect(), self._options, [*notes])
        return replace(grid, lines=grid.lines + start)

    def _scan(self) -> pl.LazyFrame:
        return pl.scan_parquet(self._path, glob=False, hive_partitioning=False)
