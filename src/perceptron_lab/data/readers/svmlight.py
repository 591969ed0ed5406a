"""Reads svmlight (LIBSVM) text: on each line a label, then index:value pairs."""

import re
from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.readers.number_formats import CellOptions
from perceptron_lab.data.readers.text import count_characters, join_lines, scan_rows, split_lines
from perceptron_lab.data.table import RawTable, ReadOptions, SparseColumn
from perceptron_lab.errors import InputError

MAX_INDEX = 100_000_000
SCANNED_FROM = 8 * 2**20  # bytes; a small file is parsed sooner than Numba is loaded
_LABEL = r"(?:[0-9]+(?:,[0-9]+)+|[^\s:,;|]+)"
_PAIR = r"[0-9]+:[^\s:]+"
_DATE = r"[0-9]+[-/.]\w+[-/.][0-9]"  # before a time of day, it would pass for a label
_LINE = re.compile(rf"(?!{_DATE})(?:{_LABEL}\s+)?(?:qid:\S+\s+)?(?:[0-9]+:[^\s:,;|]+(?:\s+|$))++")
_PAIR_PER_LINE = bytes.maketrans(b" \t", b"\n\n")


def looks_like_svmlight(sample: list[str]) -> bool:
    """Most lines must fit, not all, so that a broken one is reported as such."""
    lines = [line.partition("#")[0].strip() for line in sample]
    lines = [line for line in lines if ":" in line or len(line.split(maxsplit=1)) > 1]
    if not lines or ":" not in lines[0]:  # A header above a column of times.
        return False
    return 2 * sum(bool(_LINE.fullmatch(line)) for line in lines) >= len(lines)


class SvmlightParser:
    def __init__(self, start: bytes, options: ReadOptions, source: str) -> None:
        self.lines_above, self._source = options.skip or 0, source

    def parse(self, text: bytes, skip: int, first_line: int) -> RawTable:
        if (len(text) >= SCANNED_FROM or first_line > 1) and not skip:
            return scan_svmlight(text, self._source, first_line)
        return parse_svmlight(text, self._source, skip, first_line)


def scan_svmlight(text: bytes, source: str, first_line: int) -> RawTable:
    """As `parse_svmlight`, which still gets all but the plainest text, but compiled."""
    from perceptron_lab.compiled.svmlight import LABEL_BYTES, scan_pairs

    n_rows, n_pairs = count_characters(text, 0, "\n:")
    labels, indptr = np.zeros((n_rows, LABEL_BYTES), np.uint8), np.zeros(n_rows + 1, np.int64)
    indices, values = np.empty(n_pairs, np.int32), np.empty(n_pairs)
    codes = np.frombuffer(text, np.uint8)
    if not scan_pairs(codes, MAX_INDEX, labels, indptr[1:], indices, values):
        return parse_svmlight(text, source, 0, first_line)
    packed, which = np.unique(labels.view(np.uint64).ravel(), return_inverse=True)
    names = pl.Series(packed.view(f"S{LABEL_BYTES}").astype(str).tolist())
    pairs = SparseColumn(
        indptr, indices, values, lambda: re.findall(r":(\S+)", text.decode("ascii"))
    )
    return _raw_table(first_line + np.arange(n_rows), names[which], pairs)


def parse_svmlight(text: bytes, source: str, skip: int, first_line: int) -> RawTable:
    rows = _split_rows(text, skip, first_line)
    lines = rows["line"].to_numpy().astype(np.int64)

    def refuse(row: int, cause: str) -> InputError:
        return InputError(f"{source}, line {lines[row]}: {cause}")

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

    return _raw_table(lines, rows["label"], SparseColumn(indptr, indices, values, exact_values))


def _raw_table(lines: NDArray[np.int64], labels: pl.Series, pairs: SparseColumn) -> RawTable:
    header, note = [], "Read as svmlight, with no labels."
    if labels.count():
        header, note = ["label"], "Read as svmlight: a label, then index:value pairs."
    return RawTable(
        header=header,
        width=len(header),
        cells=lambda _: labels,
        parsed={},
        lines=lines,
        cell_options=CellOptions(),
        notes=[note],
        sparse=pairs,
    )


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
    pairs = scan_rows(text, ":", {"index": pl.Float64(), "value": value_type}, ignore_errors=True)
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
