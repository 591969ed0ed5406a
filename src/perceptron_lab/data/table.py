"""What the readers take and return. Importing this loads neither polars nor a reader."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

if TYPE_CHECKING:
    import numpy as np
    import polars as pl
    from numpy.typing import NDArray

    from perceptron_lab.data.readers.number_formats import CellOptions, NumberFormat

Declared = Literal["numeric", "date", "categorical", "text", "file name", "list"]


@dataclass(frozen=True)
class ReadOptions:
    """An override for each decision that a reader makes. None or empty means: decide."""

    format: str | None = None
    separator: str | None = None
    header: bool | None = None
    skip: int | None = None
    """The number of lines above the table."""
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    """A sheet's name, or its number from 1."""
    missing: Sequence[str] = ()
    """Markers of a missing value, besides the usual ones."""
    expected_names: Sequence[str] = ()
    """A model's column names, which settle the header of a file too small to show it."""
    keep_empty_rows: bool = False
    """Whether every row is wanted, as for predictions: even an empty one, or one like totals."""
    bare_lines: bool = False
    """Whether each line is one cell, unless the file's format names its columns."""


class Numbers(NamedTuple):
    values: NDArray[np.float64]
    """NaN where a cell is missing or not a number. May be read-only."""
    bad_rows: NDArray[np.intp]
    """The rows whose cell is neither missing nor a number."""


class Column(Protocol):
    """See `readers.column.CellColumn`."""

    cell_options: CellOptions

    @property
    def has_text(self) -> bool: ...
    @property
    def markers(self) -> frozenset[str]: ...
    @property
    def number_format(self) -> NumberFormat: ...
    def with_cells(self, cells: pl.Series) -> Column: ...
    def decimal_marks(self, format: NumberFormat) -> set[str]: ...
    def text(self, markers: frozenset[str] | None = None) -> pl.Series: ...
    def numbers(self, format: NumberFormat | None = None) -> Numbers: ...
    def exact(self, format: NumberFormat | None = None) -> list[str | None]: ...


@dataclass(frozen=True, eq=False)
class SparseColumn:
    """The index:value pairs of svmlight in CSR form, with indices as written and sorted by row."""

    indptr: NDArray[np.int64]
    indices: NDArray[np.int32]
    values: NDArray[np.float64]
    exact_values: Callable[[], list[str]]
    """Gives `values` as text for `Fraction`, with every digit."""


@dataclass(frozen=True, eq=False, kw_only=True)
class RawTable:
    """What a format's parser gives: cells as written, in columns that are known by position."""

    header: Sequence[str] | None
    width: int
    cells: Callable[[int], pl.Series]
    parsed: Mapping[int, pl.Series]
    """Floats for the columns that the parser has read as numbers already."""
    lines: NDArray[np.int64]
    cell_options: CellOptions
    notes: list[str]
    line_word: str = "line"
    sparse: SparseColumn | None = None
    files: Sequence[tuple[int, str]] = ()
    """If the rows come from several files, the first row of each and its name."""
    declared: Mapping[str, Declared] = field(default_factory=dict)
    """What the format itself says that a column holds, by the column's name."""
    label: str | None = None
    """The column in which the format puts the label."""
    sheet: str | None = None
    """The sheet of a workbook that was read."""


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns, each readable as text or as numbers, and where every row came from."""

    source: str
    columns: Mapping[str, Column] = field(repr=False)
    raw: RawTable = field(repr=False)
    """The same columns in the same order, as they were written."""

    @cached_property
    def names(self) -> list[str]:
        return list(self.columns)

    @property
    def has_header(self) -> bool:
        return self.raw.header is not None

    @property
    def lines(self) -> NDArray[np.int64]:
        """The line or sheet row, from 1, on which each row starts in the user's file."""
        return self.raw.lines

    @property
    def line_word(self) -> str:
        return self.raw.line_word

    @property
    def notes(self) -> list[str]:
        return self.raw.notes

    @property
    def sparse(self) -> SparseColumn | None:
        """For svmlight, whose only named column is "label", if its rows have one."""
        return self.raw.sparse

    @property
    def file_columns(self) -> list[str]:
        """Where each row is a file, the column that names it."""
        return [name for name, kind in self.raw.declared.items() if kind == "file name"]

    def __len__(self) -> int:
        return len(self.lines)

    def text(self, name: str) -> pl.Series:
        """The cells as written, trimmed, and null where missing. A model uses `read_text`."""
        return self.columns[name].text().alias(name)

    def numbers(self, name: str) -> Numbers:
        return self.columns[name].numbers()

    def exact(self, name: str) -> list[str | None]:
        """Each number as text for `Fraction`, with every digit; None for any other cell."""
        return self.columns[name].exact()

    def where(self, row: int, name: str | None = None) -> str:
        started = [file for first_row, file in self.raw.files if first_row <= row]
        place = f"{started[-1] if started else self.source}, {self.line_word} {self.lines[row]}"
        if name is None:
            return place
        unnamed = name.removeprefix("column ").isdigit() and name.startswith("column ")
        return f"{place}, {name}" if unnamed else f"{place}, column {name!r}"


Chunk = Callable[[], Table | None]
"""Parses some rows when it is called. Gives None if they turn out to hold no data."""
FileSplit = Callable[[], Iterable[Chunk]]
"""A part of a file. It holds none of the rows, so it can be sent to another machine."""


class FileReader(ABC):
    """One file in one format. A format that can only be read whole is a single chunk."""

    @property
    @abstractmethod
    def has_rows(self) -> bool: ...

    @abstractmethod
    def read(self) -> Table: ...

    def head(self) -> Table:
        return self.read()

    def chunks(self, size: int) -> Iterator[Chunk]:
        """All the rows in order, about `size` bytes at a time."""
        yield self.read

    @abstractmethod
    def splits(self, size: int) -> list[FileSplit]:
        """The same chunks, in groups that can be read apart."""

    def samples(self, count: int, size: int) -> Iterator[Table]:
        """Up to `count` runs of rows of about `size` bytes, evenly spaced and not overlapping."""
        yield self.read()


class TrainingColumns(NamedTuple):
    """All the columns of the training table, used or not, by which new data is matched."""

    names: Sequence[str]
    has_header: bool
    label: str | None
    knows_decimal_marks: bool = True
    """False for a model first saved as version 1 or 2, where each file shows its own."""

    @classmethod
    def of(cls, table: Table, label: str) -> TrainingColumns | None:
        """None for svmlight, which has no columns."""
        return None if table.sparse else cls(table.names, table.has_header, label)
