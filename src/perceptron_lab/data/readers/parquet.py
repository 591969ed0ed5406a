"""Reads Parquet, whole or in slices of rows."""

import io
import json
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from threading import Lock

import polars as pl

from perceptron_lab.data.readers.assembly import assemble, check_width
from perceptron_lab.data.readers.files import MAX_BYTES, File, check_unpacked_size
from perceptron_lab.data.readers.frames import from_polars
from perceptron_lab.data.table import Chunk, FileReader, FileSplit, ReadOptions, Table
from perceptron_lab.errors import InputError

MAX_PARQUET_CELLS = MAX_BYTES // 4
_HEAD_ROWS = 1000
# These names outlive pandas' metadata when another program saves the file again.
_UNNAMED_INDEX = re.compile(r"__index_level_[0-9]+__|__null_dask_index__")
_REDIRECTING = Lock()
# Arrow allows a time zone such as +05:30. This is the only way to have polars open such a file.
os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")


class ParquetReader(FileReader):
    def __init__(self, file: File, options: ReadOptions) -> None:
        self._file, self._options = file.loaded() if file.is_gzip else file, options
        with _explained(file.name):
            names = self._scan().collect_schema().names()
            check_width(len(names), file.name)
            self._n_rows: int = self._scan().select(pl.len()).collect().item()
            index = _index_columns(pl.read_parquet_metadata(self._stored()), names, options)
        self._names = [name for name in names if name not in index] or names
        self._notes = ["Read as Parquet."]
        if index:
            self._notes.append(f"Left out the saved index ({', '.join(map(repr, index))}).")

    @property
    def has_rows(self) -> bool:
        return self._n_rows > 0

    def read(self) -> Table:
        name, data = self._file.name, self._file.data
        size = os.path.getsize(name) if data is None else len(data)
        if (cells := len(self._names) * self._n_rows) > MAX_PARQUET_CELLS:
            raise InputError(
                f"{name} has {cells:,} cells, over the limit of {MAX_PARQUET_CELLS:,}."
            )
        # A run of equal cells takes almost no room in the file; as CSV, each takes two bytes.
        check_unpacked_size(2 * cells, size, name)
        frame = self._rows(0, self._n_rows)
        lengths = frame.select(
            pl.col(pl.String).str.len_bytes(), pl.col(pl.Categorical, pl.Enum).cat.len_bytes()
        )
        check_unpacked_size(sum(int(column.sum()) for column in lengths.cast(pl.Int64)), size, name)
        return self._table(frame, 0)

    def head(self) -> Table:
        return self._slice(0, _HEAD_ROWS)

    def chunks(self, size: int) -> Iterator[Chunk]:
        # A row group is decoded whole for each slice of it, so slices are long.
        count = -(-self._n_rows // self._rows_in(4 * size))
        length = -(-self._n_rows // max(count, 1))
        for start in range(0, self._n_rows, max(length, 1)):
            yield partial(self._slice, start, length)

    def splits(self, size: int) -> list[FileSplit]:
        return [partial(list, [chunk]) for chunk in self.chunks(size)]

    def samples(self, count: int, size: int) -> Iterator[Table]:
        length = self._rows_in(size)
        for start in range(0, self._n_rows, max(self._n_rows // count + 1, length)):
            yield self._slice(start, length)

    def _rows_in(self, size: int) -> int:
        head = self._rows(0, _HEAD_ROWS)
        return size // (int(head.estimated_size()) // max(head.height, 1) + 8) + 1

    def _slice(self, start: int, length: int) -> Table:
        return self._table(self._rows(start, length), start)

    def _table(self, frame: pl.DataFrame, start: int) -> Table:
        raw = from_polars(frame.columns, frame.get_columns(), self._options)
        raw = replace(raw, lines=raw.lines + start, notes=self._notes + raw.notes)
        is_last = start + frame.height == self._n_rows
        return assemble(raw, self._file.name, self._options, start == 0, is_last)

    def _rows(self, start: int, length: int) -> pl.DataFrame:
        with _explained(self._file.name):
            return self._scan().slice(start, length).collect()[self._names]

    def _scan(self) -> pl.LazyFrame:
        return pl.scan_parquet(self._stored(), glob=False, hive_partitioning=False)

    def _stored(self) -> str | io.BytesIO:
        return self._file.name if self._file.data is None else io.BytesIO(self._file.data)


def _index_columns(metadata: dict[str, str], names: list[str], options: ReadOptions) -> list[str]:
    """The columns in which pandas or Dask saved an index, unless a model may want them."""
    try:
        listed = list(json.loads(metadata.get("pandas", "{}")).get("index_columns", []))
    except (ValueError, AttributeError, TypeError):
        listed = []
    if options.keep_empty_rows and options.expected_names:
        listed = []  # Columns are then found by name, and a named index is there to be copied.
    return [
        name
        for name in names
        if (name in listed or _UNNAMED_INDEX.fullmatch(name)) and name not in options.expected_names
    ]


@contextmanager
def _explained(source: str) -> Iterator[None]:
    """On some damage polars prints a Rust panic before it raises, so stderr is held back."""
    with _REDIRECTING, open(os.dup(2), "wb") as stderr, tempfile.TemporaryFile() as held:
        os.dup2(held.fileno(), 2)
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            first_line = str(error).partition("\n")[0]
            cause = "" if "panic" in repr(error).lower() else f" ({first_line})"
            raise InputError(f"{source} is a truncated or damaged Parquet file{cause}.") from None
        finally:
            os.dup2(stderr.fileno(), 2)
        held.seek(0)
        stderr.write(held.read())  # what other threads wrote meanwhile
