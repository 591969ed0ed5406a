"""Reads a whole Parquet file."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

import polars as pl

from perceptron_lab.data.readers.assembly import Grid, check_width
from perceptron_lab.data.readers.frames import grid_of
from perceptron_lab.data.readers.source import MAX_BYTES, check_unpacked_size
from perceptron_lab.data.table import ReadOptions
from perceptron_lab.errors import InputError

MAX_PARQUET_CELLS = MAX_BYTES // 4
_REDIRECTING = Lock()


def read_parquet(data: bytes, options: ReadOptions, source: str) -> Grid:
    with _panics_unprinted(), parquet_errors(source):
        scan = pl.scan_parquet(io.BytesIO(data))
        width = len(scan.collect_schema())
        check_width(width, source)
        cells = width * scan.select(pl.len()).collect().item()
        if cells > MAX_PARQUET_CELLS:
            raise InputError(
                f"{source} has {cells:,} cells, over the limit of {MAX_PARQUET_CELLS:,}."
            )
        # A run of equal cells takes almost no room in the file; as CSV, each takes two bytes.
        check_unpacked_size(2 * cells, len(data), source)
        frame = scan.collect()
    lengths = frame.select(
        pl.col(pl.String).str.len_bytes(), pl.col(pl.Categorical, pl.Enum).cat.len_bytes()
    )
    sizes = lengths.cast(pl.Int64).sum().to_numpy()
    check_unpacked_size(int(sizes.sum()), len(data), source)
    return grid_of(frame, options, ["Read as Parquet."])


@contextmanager
def _panics_unprinted() -> Iterator[None]:
    """On some damage polars prints a Rust backtrace itself, before it raises."""
    with _REDIRECTING, open(os.dup(2)) as kept, open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(kept.fileno(), 2)


@contextmanager
def parquet_errors(source: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{source} is a truncated or damaged Parquet file ({cause}).") from None
