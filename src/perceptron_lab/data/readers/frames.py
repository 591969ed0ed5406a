"""Reads columns that come with names and types: frames, dicts, and what polars has parsed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from numbers import Number
from typing import TYPE_CHECKING, Protocol, runtime_checkable

import numpy as np
import polars as pl

from perceptron_lab.data.readers.number_formats import CellOptions, own_markers
from perceptron_lab.data.table import Declared, RawTable, ReadOptions
from perceptron_lab.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


@runtime_checkable
class NamedColumns(Protocol):
    """A pandas frame or a dict. Neither needs pandas to be imported."""

    def items(self) -> Iterable[tuple[object, object]]: ...


Frame = pl.DataFrame | pl.LazyFrame | NamedColumns | Sequence[Mapping[str, object]]
_GAPS = frozenset({"None", "nan", "<NA>", "NaT"})  # as Python, NumPy and pandas print them


def from_python(frame: Frame, options: ReadOptions) -> RawTable:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        frame = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
        names, columns = frame.columns, frame.get_columns()
    else:
        named = _named_columns(frame)
        names, columns = [str(name) for name, _ in named], [_series(c) for _, c in named]
    if not columns:
        raise InputError("The frame has no columns.")
    for name, column in zip(names, columns, strict=True):
        if len(column) != len(columns[0]):
            raise InputError(
                f"Column {name!r} has {len(column):,} values, but {names[0]!r} has "
                f"{len(columns[0]):,}."
            )
    return from_polars(names, columns, options, floats_as_printed=False)


def _named_columns(frame: object) -> list[tuple[object, object]]:
    if isinstance(frame, Mapping) or (
        isinstance(frame, NamedColumns) and hasattr(frame, "columns")
    ):
        # A dict of single values is one row.
        return [(name, cells if _is_column(cells) else [cells]) for name, cells in frame.items()]
    if isinstance(frame, Sequence) and all(isinstance(row, Mapping) for row in frame):
        names = dict.fromkeys(name for row in frame for name in row)
        return [(name, [row.get(name) for row in frame]) for name in names]
    raise InputError(
        "The data must be a path, a pandas or polars frame, a dict or a list of dicts, not "
        f"{type(frame).__name__}."
    )


def _is_column(cells: object) -> bool:
    return isinstance(cells, Iterable) and not isinstance(cells, str | bytes | Mapping)


def _series(cells: object) -> pl.Series:
    if isinstance(cells, pl.Series):
        return cells
    if hasattr(cells, "iloc"):
        return _from_pandas(cells)
    if isinstance(cells, np.ndarray) and cells.ndim == 1:
        if cells.dtype.kind in "mM":  # polars knows only some of NumPy's units.
            return pl.Series(cells.astype(f"{cells.dtype.kind}8[us]"))
        if cells.dtype.kind in "biuf":
            return pl.Series(cells)
        cells = cells.tolist()
    assert isinstance(cells, Iterable)
    values = list(cells)
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {str}:
        return pl.Series(values, dtype=pl.String)
    if kinds == {float}:
        return pl.Series(values, dtype=pl.Float64)
    if kinds == {int}:
        with suppress(TypeError, OverflowError):  # Some are too large.
            return pl.Series(values, dtype=pl.Int64)
    return pl.Series(values, dtype=pl.Object)


def _text_and_numbers(column: pl.Series) -> tuple[pl.Series, pl.Series | None]:
    """Objects are read one by one, so that 1 does not become 1.0 because of another row."""
    cells = column.to_list()
    text = pl.Series([_as_text(cell) for cell in cells], dtype=pl.String)
    kinds = {kind for kind in set(map(type, cells)) if issubclass(kind, Number)}
    is_number = pl.Series([type(cell) in kinds for cell in cells], dtype=pl.Boolean)
    numbers = text.set(~is_number, None).cast(pl.Float64, strict=False)
    return text, numbers if numbers.count() else None


def _as_text(cell: object) -> str | None:
    if isinstance(cell, str):
        return str(cell)
    return None if (text := str(cell)) in _GAPS else text


def _from_pandas(column: pd.Series) -> pl.Series:
    """polars' own conversion needs pyarrow for all but the plainest types."""
    dtype = column.dtype
    if isinstance(dtype, np.dtype):
        return _series(column.to_numpy())
    gaps = pl.Series(column.isna().to_numpy())
    if dtype.name == "category":
        codes = pl.Series(column.cat.codes.to_numpy()).cast(pl.Int64).set(gaps, None)
        return _series(dtype.categories.to_series()).gather(codes)
    if getattr(dtype, "storage", None) == "pyarrow":
        return pl.Series(column.array.__arrow_array__())
    if getattr(dtype, "tz", None):
        return _series(column.dt.tz_convert(None).to_numpy()).dt.replace_time_zone("UTC")
    if dtype.name.startswith("period"):  # as its number, which is what Parquet holds
        return pl.Series(column.array.asi8).set(gaps, None)
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        return pl.Series(column.to_numpy(dtype.numpy_dtype, na_value=0)).set(gaps, None)
    return _series(column.to_numpy(object, na_value=None))


def from_polars(
    names: Sequence[str],
    columns: Sequence[pl.Series],
    options: ReadOptions,
    floats_as_printed: bool = True,
) -> RawTable:
    """With `floats_as_printed`, a float32 means the decimal that it would be in a CSV."""
    columns, notes = [_with_plain_type(column) for column in columns], []
    parsed: dict[int, pl.Series] = {}
    declared: dict[str, Declared] = {}
    for index, column in enumerate(columns):
        if column.dtype.is_numeric():
            parsed[index] = _floats(column, floats_as_printed)
        elif column.dtype == pl.Object:
            columns[index], numbers = _text_and_numbers(column)
            if numbers is not None:
                parsed[index] = numbers
        elif column.dtype.is_nested() or column.dtype == pl.Binary:
            notes.append(f"Column {names[index]!r} holds {column.dtype}, so it is read as empty.")
            if isinstance(column.dtype, pl.List | pl.Array):
                declared[names[index]] = "list"
            columns[index] = pl.repeat(None, len(column), dtype=pl.String, eager=True)

    def cells(index: int) -> pl.Series:
        column = columns[index]
        if column.dtype == pl.Duration:
            return column.dt.to_string()
        return column.cast(pl.String)

    return RawTable(
        header=names,
        width=len(columns),
        cells=cells,
        parsed=parsed,
        lines=np.arange(1, len(columns[0]) + 1 if columns else 1, dtype=np.int64),
        cell_options=CellOptions(options.decimal, own_markers(options.missing), typed=True),
        notes=notes,
        line_word="row",
        declared=declared,
    )


def _floats(column: pl.Series, as_printed: bool) -> pl.Series:
    is_narrow = column.dtype.is_float() and column.dtype != pl.Float64
    if column.dtype.is_decimal() or (is_narrow and as_printed):
        column = column.cast(pl.String)
    if column.dtype != pl.Float64:
        column = column.cast(pl.Float64)
    return column.fill_null(np.nan) if column.has_nulls() else column


def _with_plain_type(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if isinstance(dtype, pl.BaseExtension):  # such as pandas' periods, which are numbered
        return column.ext.storage()
    if isinstance(dtype, pl.Datetime) and (dtype.time_zone or "").startswith(("+", "-")):
        return column.dt.convert_time_zone("UTC")  # polars cannot print such a zone.
    return column
