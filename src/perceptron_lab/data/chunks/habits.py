"""What a reader decides from a whole column, taken from a sample so that all chunks agree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import polars as pl

from perceptron_lab.data.readers.assembly import Grid, assemble
from perceptron_lab.data.readers.column import CellColumn
from perceptron_lab.data.readers.number_formats import shown_decimal
from perceptron_lab.data.table import Table


@dataclass(frozen=True)
class Habits:
    """For each column, what marks a gap, and its decimal mark if the sample proves one."""

    names: Sequence[str] = ()
    columns: Mapping[str, tuple[frozenset[str], str | None]] = field(default_factory=dict)

    @classmethod
    def of(cls, sample: Table, plain: set[int]) -> "Habits":
        """The `plain` columns hold numbers as programs write them, which leaves no doubt."""
        columns = {}
        for index, (name, column) in enumerate(sample.columns.items()):
            if index not in plain and isinstance(column, CellColumn) and column.text().count():
                columns[name] = column.markers, _decimal_of(column.text())
        return cls(sample.names, columns)

    def table(self, grid: Grid, source: str) -> Table:
        table = assemble(grid, source, self.names)
        columns, bare, n_rows = dict(table.columns), replace(table, columns={}), len(table)

        def cells(index: int) -> pl.Series:
            return grid.cells(index)[:n_rows]  # without a row of totals

        for index, name in enumerate(table.names):
            if name in self.columns:
                markers, decimal = self.columns[name]
                spelling = replace(grid.spelling, decimal=grid.spelling.decimal or decimal)
                parsed = grid.parsed[index][:n_rows] if index in grid.parsed else None
                place = partial(bare.where, name=name)
                column = columns[name] = CellColumn(partial(cells, index), spelling, place, parsed)
                column.markers = markers
        return replace(table, columns=columns)


def _decimal_of(cells: pl.Series) -> str | None:
    # Three digits after the only mark prove nothing.
    marked = cells.str.contains(r"^\P{L}*[.,]\P{L}*$") & ~cells.str.contains(
        r"^\D*\d+[.,]\d{3}\D*$"
    )
    telling = cells.filter(marked)
    return shown_decimal(telling.gather_every(len(telling) // 500 + 1))
