"""Rewrites delimited text so that each line is one row and each separator parts two cells.

A separator or line break inside quotes is swapped for a control character, and swapped back once
the cells are apart. After that no parser has to know about quotes, so a stray one is only text.
"""

import io
import re
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

ONE_COLUMN = "\x1c"
"""The separator of a file that has none."""
_HIDDEN_SEPARATOR, _HIDDEN_BREAK, _HIDDEN_TAB = "\x1f", "\x1e", "\x1d"
_QUOTE = ord('"')


@dataclass(frozen=True)
class Dialect:
    separator: str
    runs: bool = False
    """Whether a run of separators counts as one. A space then stands for a tab as well."""

    @property
    def hidden(self) -> dict[str, str]:
        """The characters that quotes protect, and what stands in for each."""
        tab = {"\t": _HIDDEN_TAB} if self.separator == " " else {}
        return {self.separator: _HIDDEN_SEPARATOR, "\n": _HIDDEN_BREAK} | tab


@dataclass(frozen=True)
class Records:
    data: bytes
    dialect: Dialect
    hides: bool = False
    """Whether any cell holds a stand-in."""
    protects: bool = False
    """Whether quotes on one line protect a separator or a quote: the writer knows how to quote."""
    has_stray_quotes: bool = False

    @property
    def spans_lines(self) -> bool:
        return self.hides and _HIDDEN_BREAK.encode() in self.data

    def offsets(self, count: int) -> NDArray[np.int64]:
        """How many lines of the original text lie above each of the `count` records."""
        offsets = np.arange(count, dtype=np.int64)
        if self.spans_lines:
            breaks = split_lines(self.data).str.count_matches(_HIDDEN_BREAK, literal=True)
            offsets[1:] += breaks.cum_sum().to_numpy()[:-1]
        return offsets

    def restore(self, cells: pl.Series) -> pl.Series:
        if not self.hides:
            return cells
        return cells.str.replace_many({mask: real for real, mask in self.dialect.hidden.items()})

    def rows(self) -> list[list[str]]:
        """The trimmed cells of a small sample."""
        shown = {ord(mask): real for real, mask in self.dialect.hidden.items()}
        rows = [line.split(self.dialect.separator) for line in self.data.decode().split("\n")[:-1]]
        if self.hides:
            rows = [[cell.translate(shown) for cell in row] for row in rows]
        return [[cell.strip() for cell in row] for row in rows]


def split_lines(data: bytes) -> pl.Series:
    return pl.read_lines(data).to_series()


def join_lines(lines: pl.Series) -> bytes:
    joined = io.BytesIO()
    lines.to_frame().write_csv(joined, include_header=False, quote_style="never")
    return joined.getvalue()


def to_records(text: bytes, dialect: Dialect, multiline: bool = True) -> Records:
    """Records from whole lines. Without `multiline`, a quote must close on its own line."""
    records = _unquote(text, dialect, multiline) if b'"' in text else Records(text, dialect)
    if not dialect.runs:
        return records
    lines = split_lines(records.data).str.strip_chars(" \t")
    run = r"[ \t]{2,}|\t" if dialect.separator == " " else r"\t[ \t]+"
    data = join_lines(lines.str.replace_all(run, dialect.separator))
    return Records(data, dialect, records.hides, records.protects, records.has_stray_quotes)


def _unquote(text: bytes, dialect: Dialect, multiline: bool) -> Records:
    ends = "".join(f"\\x{ord(end):02x}" for end in dialect.hidden)
    if not dialect.runs:
        # Quotes that protect nothing, as when every cell has them, can all go in one pass.
        cell = f'(?:"[^"{ends}]*"|[^"{ends}]*)'
        if split_lines(text).str.contains(f"^{cell}(?:[{ends}]{cell})*$").all():
            return Records(text.translate(None, b'"'), dialect)
    inside = '[^"]' if multiline else r'[^"\n]'
    padding = "" if dialect.separator == " " else " *+"
    # A pattern that starts with the quote is found much sooner, but allows no space before it.
    opening = f'([{ends}]){padding}"' if b' "' in text else f'"()(?<=[{ends}]")'
    quoted = f'{opening}((?:{inside}++|"")*+)"(?={padding}[{ends}])'
    parts = re.split(quoted.encode(), b"\n" + text)
    cells = parts[2::3]
    hide = bytes.maketrans(
        *("".join(side).encode() for side in (dialect.hidden, dialect.hidden.values()))
    )
    empty = b"\0" if dialect.runs else b""  # A NUL keeps "" out of a run, and is trimmed later.
    parts[2::3] = [cell.translate(hide).replace(b'""', b'"') or empty for cell in cells]
    separator = dialect.separator.encode()
    return Records(
        b"".join(parts)[1:],
        dialect,
        hides=bool(cells),
        protects=any(b"\n" not in cell and (separator in cell or b'"' in cell) for cell in cells),
        has_stray_quotes=any(_QUOTE in outside for outside in parts[::3]),
    )
