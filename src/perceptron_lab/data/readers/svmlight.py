"""Reads svmlight (LIBSVM) text: on each line a label, then index:value pairs."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.readers.column import CellColumn
from perceptron_lab.data.readers.number_formats import Spelling
from perceptron_lab.data.readers.records import join_lines, split_lines
from perceptron_lab.data.table import SparseColumn, Table
from perceptron_lab.errors import InputError

MAX_INDEX = 100_000_000
_LABEL = r"[^\s:,;]+"
_PAIR = r"[0-9]+:[^\s:]+"
_LINE = re.compile(rf"(?:{_LABEL}\s+)?(?:qid:\S+\s+)?(?:[0-9]+:[^\s:,;]+(?:\s+|$))++")
_PAIR_PER_LINE = bytes.maketrans(b" \t", b"\n\n")


def looks_like_svmlight(sample: list[str]) -> bool:
    """Most lines must fit, not all, so that a broken one is reported as such."""
    lines = [line.partition("#")[0].strip() for line in sample]
    lines = [line for line in lines if ":" in line or len(line.split(maxsplit=1)) > 1]
    if not lines or ":" not in lines[0]:  # A header above a column of times.
        return False
    return 2 * sum(bool(_LINE.fullmatch(line)) for line in lines) >= len(lines)


def parse_svmlight(text: bytes, source: str, skip: int = 0, first_line: int = 1) -> Table:
    """The rows below the first `skip` lines of `text`, whose own first line is `first_line`."""
    rows = _split_rows(text, skip, first_line)
    lines = rows["line"].to_numpy().astype(np.int64)

    def refuse(row: int, cause: str) -> InputError:
        return InputError(f"{source}, line {lines[row]}: {cause}")

    if rows.is_empty():
        raise InputError(f"{source} has no rows.")
    _check_rows(rows, refuse)
    indptr = np.concatenate([[0], np.cumsum(rows["count"].to_numpy(), dtype=np.int64)])
    pairs_text = join_lines(rows["pairs"]).translate(_PAIR_PER_LINE)
    # Floats hold every allowed index exactly, and an index of any length without overflow.
    pairs = _parse_pairs(pairs_text, pl.Float64())
    indices, values = pairs["index"].to_numpy(), pairs["value"].to_numpy(writable=True)

    def refuse_first(faulty: NDArray[np.bool_], cause: str) -> None:
        if faulty.any():
            at = int(faulty.argmax())
            row = int(np.searchsorted(indptr, at, side="right")) - 1
            pair = rows["pairs"][row].split()[at - indptr[row]]
            raise refuse(row, f"in {pair[:60]!r}, {cause}")

    refuse_first(indices > MAX_INDEX, f"the index is over the limit of {MAX_INDEX:,}.")
    refuse_first(~np.isfinite(values), "the value is not a finite number.")
    indices = indices.astype(np.int32)
    order = _order_within_rows(indices, indptr)
    if order is not None:
        repeated = np.zeros(len(order), dtype=bool)
        repeated[order[1:]] = _follows_in_row(indptr) & (np.diff(indices[order]) == 0)
        refuse_first(repeated, "the index appears a second time on the line.")
        indices, values = indices[order], values[order]

    def exact_values() -> list[str]:
        written = _parse_pairs(pairs_text, pl.String())["value"]
        return (written if order is None else written.gather(order)).to_list()

    labels = rows["label"] if rows["label"].count() else None
    notes = ["Read as svmlight: a label, then index:value pairs."]
    if labels is None:
        notes = ["Read as svmlight, with no labels."]
    return sparse_table(
        source, lines, notes, labels, SparseColumn(indptr, indices, values, exact_values)
    )


def sparse_table(
    source: str,
    lines: NDArray[np.int64],
    notes: list[str],
    labels: pl.Series | None,
    pairs: SparseColumn,
) -> Table:
    table = Table(source, {}, True, lines, notes, sparse=pairs)
    if labels is None:
        return table
    return replace(table, columns={"label": CellColumn(lambda: labels, Spelling())})


def _split_rows(text: bytes, skip: int, first_line: int) -> pl.DataFrame:
    content = pl.col("content")
    cleaned = content.str.replace("#.*", "") if b"#" in text else content
    if b"qid:" in text:
        cleaned = cleaned.str.replace(r"(^|\s)qid:\S+", "")
    label = content.str.extract(r"^([^\s:]+)(?:\s|$)")
    pairs = content.str.strip_prefix(pl.col("label").fill_null("")).str.strip_chars_start()
    return (
        split_lines(text)
        .to_frame("content")
        .lazy()
        .with_row_index("line", first_line)
        .slice(skip)
        .with_columns(cleaned.str.strip_chars())
        .filter(content != "")
        .with_columns(label=label)
        .with_columns(pairs=pairs)
        .with_columns(
            count=pl.col("pairs").str.count_matches(":", literal=True),
            sound=pl.col("pairs").str.contains(rf"^(?:{_PAIR}(?:[ \t]+|$))*$"),
        )
        .collect()
    )


def _check_rows(rows: pl.DataFrame, refuse: Callable[[int, str], InputError]) -> None:
    if len(unsound := (~rows["sound"]).arg_true()):
        words = re.split(r"[ \t]+", rows["pairs"][unsound[0]])
        word = next((word for word in words if not re.fullmatch(_PAIR, word)), words[0])
        raise refuse(unsound[0], f"{word[:60]!r} is not an index:value pair such as 3:0.5.")
    labels = rows["label"]
    if 0 < labels.null_count() < len(labels):
        raise refuse(labels.is_null().arg_true()[0], "this row has no label, but others do.")
    if len(several := labels.str.contains(",", literal=True).arg_true()):
        raise refuse(several[0], "this row has several labels. Give each row one.")


def _parse_pairs(text: bytes, value_type: pl.DataType) -> pl.DataFrame:
    """One pair a line makes a CSV of two columns. Repeated spaces leave empty lines in it."""
    pairs = pl.scan_csv(
        text,
        has_header=False,
        separator=":",
        quote_char=None,
        schema={"index": pl.Float64(), "value": value_type},
        ignore_errors=True,
        missing_columns="insert",
        raise_if_empty=False,
    )
    return pairs.drop_nulls("index").collect()


def _follows_in_row(indptr: NDArray[np.int64]) -> NDArray[np.bool_]:
    """For each pair but the first, whether it is in the same row as the one before."""
    follows = np.ones(indptr[-1] + 1, dtype=bool)
    follows[indptr] = False
    return follows[1:-1]


def _order_within_rows(
    indices: NDArray[np.int32], indptr: NDArray[np.int64]
) -> NDArray[np.intp] | None:
    """The order that sorts each row, or None if every row rises already."""
    if not (_follows_in_row(indptr) & (indices[1:] <= indices[:-1])).any():
        return None
    rows = np.repeat(np.arange(len(indptr) - 1), np.diff(indptr))
    return np.argsort(rows * (MAX_INDEX + 1) + indices, kind="stable")
