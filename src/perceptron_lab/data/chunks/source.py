"""Several files as one table: a sample to decide from, and then all of it in chunks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from perceptron_lab.data.chunks.files import PARQUET, WORKBOOKS, signature
from perceptron_lab.data.chunks.parquet import ParquetFile
from perceptron_lab.data.chunks.text import Chunk, SparseParser, TextFile
from perceptron_lab.data.columns.identifiers import why_identifier
from perceptron_lab.data.columns.names import find_all, listing
from perceptron_lab.data.columns.plan import Overrides, Plan, make_plan
from perceptron_lab.data.readers import checked_options
from perceptron_lab.data.readers.assembly import Grid, assemble
from perceptron_lab.data.readers.svmlight import parse_svmlight
from perceptron_lab.data.table import ReadOptions, SparseTable, Table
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
        self.name, self.paths, self._options = name, paths, checked_options(options)
        self.head = self._open(paths[0]).head()
        if isinstance(self.head, Table):
            names, header = self.head.names, self.head.has_header
            self._options = replace(self._options, expected_names=names, header=header)

    def chunks(self, parse_sparse: SparseParser = parse_svmlight) -> Iterator[Chunk]:
        for path in self.paths:
            yield from self._open_like_first(path).chunks(CHUNK_BYTES, parse_sparse)

    def sample(self) -> Table | SparseTable:
        """Rows from all over the data, since the start of a sorted file shows one class."""
        if not isinstance(self.head, Table):
            return self.head
        paths = self.paths[:: -(-len(self.paths) // _SAMPLE_PLACES)]
        grids = [
            grid
            for path in paths
            for grid in self._open_like_first(path).samples(
                _SAMPLE_PLACES // len(paths), _SAMPLE_BYTES
            )
        ]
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

    def plan(self, overrides: Overrides) -> Plan:
        """The plan's classes are only those of the sample."""
        plan, head = make_plan(self.sample(), overrides), self.head
        if not isinstance(head, Table):
            return plan
        # Only unbroken rows show that a column counts them.
        given = [*overrides.numeric, *overrides.categorical, *overrides.text]
        first, others = plan.inputs[0].name, plan.inputs[1:]
        why = why_identifier(head, first)
        if why == "the row number" and others and first not in find_all(head, given, "--numeric"):
            return replace(plan, inputs=others, left_out=plan.left_out | {first: why})
        return plan

    def _open(self, path: str) -> TextFile | ParquetFile:
        start, format = signature(path), self._options.format
        if format == "xlsx" or (not format and start in WORKBOOKS):
            raise InputError(f"{path} is a workbook, which cannot be streamed. Save it as CSV.")
        is_parquet = format == "parquet" or (not format and start == PARQUET)
        return (ParquetFile if is_parquet else TextFile)(path, self._options)

    def _open_like_first(self, path: str) -> TextFile | ParquetFile:
        file = self._open(path)
        if path != self.paths[0] and _columns(head := file.head()) != _columns(self.head):
            raise InputError(
                f"{path} has {listing(_columns(head))}, but {self.paths[0]} has "
                f"{listing(_columns(self.head))}. Every file needs the same columns, in one order."
            )
        return file


def _columns(table: Table | SparseTable) -> list[str]:
    return table.names if isinstance(table, Table) else ["svmlight pairs"]
