"""Turns a file, standard input or a built-in name into a table."""

import csv
import io
import sys
from pathlib import Path

import numpy as np
import polars as pl

from perceptron_lab.data import builtin
from perceptron_lab.data.table import Numbers, ReadOptions, SparseTable, Table
from perceptron_lab.errors import InputError


class _Column:
    def __init__(self, cells: list[str]) -> None:
        missing = {"", "na", "n/a", "nan", "null", "?"}
        kept = [None if cell.strip().lower() in missing else cell.strip() for cell in cells]
        self.cells = pl.Series(kept, dtype=pl.String)

    def text(self) -> pl.Series:
        return self.cells

    def numbers(self) -> Numbers:
        values = self.cells.cast(pl.Float64, strict=False)
        strays = values.is_null() & self.cells.is_not_null()
        return Numbers(values.to_numpy(), np.flatnonzero(strays.to_numpy()))

    def exact(self) -> list[str | None]:
        return self.cells.to_list()


def read(source: str | Path, options: ReadOptions = ReadOptions()) -> Table | SparseTable:  # noqa: B008
    """Read a path, "-" for standard input, or a built-in name."""
    name = str(source)
    if name == "-" or Path(name).exists():
        data = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
        text = data.decode(errors="replace")
        separator = options.separator or max(",;\t", key=text.partition("\n")[0].count)
        rows = [row for row in csv.reader(io.StringIO(text), delimiter=separator) if row]
    else:
        dataset = builtin.load(name)
        rows = [[*dataset.columns, dataset.label]]
        rows += [[*map(str, x), str(y)] for x, y in zip(dataset.X, dataset.y, strict=True)]
    if not rows:
        raise InputError(f"{name} is empty.")
    header = options.header
    if header is None:
        header = bool(np.isnan(_Column(rows[0]).numbers().values).all())
    names = [(header and cell) or f"column {i}" for i, cell in enumerate(rows[0], 1)]
    columns = {key: _Column([row[i] for row in rows[header:]]) for i, key in enumerate(names)}
    return Table(name, columns, header, np.arange(header, len(rows)) + 1, [])
