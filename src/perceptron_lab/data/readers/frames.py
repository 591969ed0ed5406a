"""Reads data whose columns come with names and types: Parquet, frames and the built-in sets."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from perceptron_lab.data.builtin import Dataset
from perceptron_lab.data.readers.assembly import Grid
from perceptron_lab.data.readers.number_formats import Spelling, own_markers
from perceptron_lab.data.table import ReadOptions


def read_dataset(dataset: Dataset, options: ReadOptions) -> Grid:
    columns = dict(zip(dataset.columns, dataset.X.T, strict=True)) | {dataset.label: dataset.y}
    return read_columns(columns, options)


def read_columns(columns: Mapping[str, Any], options: ReadOptions) -> Grid:
    def series(name: str, values: Any) -> pl.Series:
        if values.dtype == object:  # its missing values print as nan, <NA>, NaT or None
            texts = [None if cell is None else str(cell) for cell in values]
            return pl.Series(name, texts, pl.String).replace(["nan", "<NA>", "NaT"], None)
        return pl.Series(name, values)

    return grid_of(pl.DataFrame([series(*column) for column in columns.items()]), options, [])


def _as_float64(column: pl.Series) -> pl.Series:
    """A narrow float means the decimal that it prints as, just as it would in a CSV."""
    plain = column.dtype == pl.Float64 or column.dtype.is_integer()
    return (column if plain else column.cast(pl.String)).cast(pl.Float64).fill_null(np.nan)


def grid_of(frame: pl.DataFrame, options: ReadOptions, notes: list[str]) -> Grid:
    columns = frame.get_columns()
    for index, column in enumerate(columns):
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object):
            notes.append(f"Column {column.name!r} holds {column.dtype}, so it is read as empty.")
            columns[index] = pl.repeat(None, len(column), dtype=pl.String, eager=True)

    def cells(index: int) -> pl.Series:
        column = columns[index]
        if column.dtype == pl.Duration:
            return column.dt.to_string()
        return column.cast(pl.String)

    parsed = {i: _as_float64(c) for i, c in enumerate(columns) if c.dtype.is_numeric()}
    spelling = Spelling(options.decimal, own_markers(options.missing), typed=True)
    lines = np.arange(1, frame.height + 1, dtype=np.int64)
    return Grid(frame.columns, frame.width, cells, parsed, lines, spelling, notes, "row")
