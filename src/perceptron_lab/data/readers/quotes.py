"""Takes the quotes out of delimited text.

A separator or line break inside quotes is swapped for a control character, and swapped back once
the cells are apart. So no parser need know of quotes, and a stray one is only text.
"""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.readers.text import (
    CACHE_SIZED,
    join_lines,
    split_lines,
)

_HIDDEN_SEPARATOR, _HIDDEN_BREAK, _HIDDEN_TAB = "\x1f", "\x1e", "\x1d"
_QUOTE, _BREAK, _SPACE, _TAB = b'"\n \t'
_MARK = 0xFF  # never part of UTF-8
_Cells = TypeVar("_Cells", pl.Series, pl.Expr)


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

    def restore(self, cells: _Cells) -> _Cells:
        if not self.hides:
            return cells
        return cells.str.replace_many({mask: real for real, mask in self.dialect.hidden.items()})

    def rows(self, most_cuts: int = -1) -> list[list[str]]:
        """The trimmed cells of a small sample."""
        shown = {ord(mask): real for real, mask in self.dialect.hidden.items()}
        lines = self.data.decode().split("\n")[:-1]
        rows = [line.split(self.dialect.separator, most_cuts) for line in lines]
        if self.hides:
            rows = [[cell.translate(shown) for cell in row] for row in rows]
        return [[cell.strip() for cell in row] for row in rows]


def to_records(text: bytes, dialect: Dialect, multiline: bool = True) -> Records:
    """Records from whole lines. Without `multiline`, a quote must close on its own line."""
    records = Records(text, dialect)
    if b'"' in text:
        strict = None if dialect.runs else _unquote_strictly(text, dialect)
        if strict and (multiline or not strict.spans_lines):
            return strict
        records = _unquote(text, dialect, multiline)
    if not dialect.runs:
        return records
    if dialect.separator == " ":
        return replace(records, data=_single_spaced(records.data))
    lines = split_lines(records.data).str.strip_chars(" \t")
    return replace(records, data=join_lines(lines.str.replace_all(r"\t[ \t]+", "\t")))


def _windows(text: bytes) -> Iterator[NDArray[np.uint8]]:
    """Blocks of the text, each with one byte more at both ends. Beyond the text are breaks."""
    for at in range(0, len(text), CACHE_SIZED):
        end = at + CACHE_SIZED
        parts = text[at - 1 : at] or b"\n", text[at:end], text[end : end + 1] or b"\n"
        yield np.frombuffer(bytearray().join(parts), np.uint8)


def _single_spaced(text: bytes) -> bytes:
    spaced = io.BytesIO()
    for window in _windows(text):
        blank = (window == _SPACE) | (window == _TAB)
        spare = blank[1:-1] & (blank[:-2] | (window[:-2] == _BREAK))
        marked = window[1:-1] | spare * np.uint8(_MARK)
        spaced.write(marked.tobytes().translate(bytes.maketrans(b"\t", b" "), bytes([_MARK])))
    return spaced.getvalue().replace(b" \n", b"\n")


def _after_an_odd_number(marks: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """As np.logical_xor.accumulate, but eight at a time."""
    bits = np.packbits(marks, bitorder="little")
    for shift in (1, 2, 4):
        bits ^= bits << shift
    bits[1:] ^= np.bitwise_xor.accumulate(bits[:-1] >> 7) * np.uint8(0xFF)
    return np.unpackbits(bits, count=len(marks), bitorder="little").view(bool)


def _unquote_strictly(text: bytes, dialect: Dialect) -> Records | None:
    """Where all quotes are as a program writes them, counting them tells inside from outside."""
    unquoted, is_open, hides, protects = io.BytesIO(), False, False, False
    for window in _windows(text):
        quote, separator, line_end = (window == c for c in (_QUOTE, ord(dialect.separator), _BREAK))
        edge, codes = quote | separator | line_end, window[1:-1]
        inside = _after_an_odd_number(quote[1:-1]) ^ is_open
        opening, closing, is_open = quote[1:-1] & inside, quote[1:-1] & ~inside, inside[-1]
        if (opening & ~edge[:-2]).any() or (closing & ~edge[2:]).any():
            return None
        doubled, separators = closing & quote[2:], separator[1:-1] & inside
        breaks = line_end[1:-1] & inside
        codes[doubled] = _MARK
        codes[separators], codes[breaks] = ord(_HIDDEN_SEPARATOR), ord(_HIDDEN_BREAK)
        hides = hides or bool(separators.any() or breaks.any())
        protects = protects or bool(separators.any() or doubled.any())
        unquoted.write(codes.tobytes().translate(bytes.maketrans(bytes([_MARK]), b'"'), b'"'))
    if is_open:
        return None
    records = Records(unquoted.getvalue(), dialect, hides, protects)
    if not (protects and records.spans_lines):
        return records
    end = f"\\x{ord(dialect.separator):02x}"
    one_line = f"[^{end}{_HIDDEN_BREAK}]*"
    protected = f'(?:^|{end}){one_line}["{_HIDDEN_SEPARATOR}]{one_line}(?:{end}|$)'
    return replace(records, protects=split_lines(records.data).str.contains(protected).any())


def _unquote(text: bytes, dialect: Dialect, multiline: bool) -> Records:
    """Slower, but allows padding around quoted cells, and quotes that are only text."""
    ends = "".join(f"\\x{ord(end):02x}" for end in dialect.hidden)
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
