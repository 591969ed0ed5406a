"""A text file, plain or gzipped, as tables of whole rows."""

import codecs
import gzip
import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from perceptron_lab.data.chunks.files import GZIP, signature
from perceptron_lab.data.readers import holds_svmlight
from perceptron_lab.data.readers.assembly import Grid, assemble
from perceptron_lab.data.readers.delimited import count_characters, parse_delimited
from perceptron_lab.data.readers.layout import SAMPLE_BYTES, decide_layout, line_offset
from perceptron_lab.data.readers.source import detect_encoding, to_utf8
from perceptron_lab.data.readers.svmlight import parse_svmlight
from perceptron_lab.data.table import ReadOptions, Table
from perceptron_lab.errors import InputError

Chunk = Callable[[], Table | None]  # parses when called; None if it holds no row
SparseParser = Callable[[bytes, str, int, int], Table]
Part = Callable[[], Iterable[Chunk]]  # holds no rows, so it can be sent to another machine
_HEAD_BYTES, _LONGEST_ROW, _LONGEST_QUOTE = 4 * SAMPLE_BYTES, 2**28, 2**20
_EMPTY_ROW = re.compile(rb'(?:[\s\0,;|]|"")*+')


class Cutting(NamedTuple):
    """About how many bytes a chunk has, and how they become a table."""

    size: int
    names: list[str]
    parse_sparse: SparseParser


class _Place(NamedTuple):
    start: int
    length: int
    line: int
    is_last: bool


class TextFile:
    """The layout is decided once, from the start of the file."""

    def __init__(self, path: str, options: ReadOptions) -> None:
        self._path, self._options, self._encoding = path, options, options.encoding
        self._packed = signature(path).startswith(GZIP)
        with self._opened() as file:
            self._refuse_wide_encoding(file.read(_HEAD_BYTES))
        head = self._head()
        sparse = holds_svmlight(head, options, path)
        self._layout = None if sparse else decide_layout(head, options, path)
        self._skip = self._layout.lines_above if self._layout else options.skip or 0
        self.has_rows = line_offset(head, self._skip) < len(head)

    def head(self) -> Table:
        if self._layout is None:
            return parse_svmlight(self._head(), self._path, self._skip)
        grid = parse_delimited(self._head(), self._layout, self._path, self._skip)
        return assemble(grid, self._path, self._options.expected_names)

    def chunks(self, cutting: Cutting) -> Iterator[Chunk]:
        for place, block in self._blocks(cutting.size):
            yield partial(self._parse, block, self._encoding_of(block), place, cutting)

    def parts(self, cutting: Cutting) -> list[Part]:
        """The same chunks, to be read apart. gzip can only be read from its start."""
        if self._packed:
            return [partial(self.chunks, cutting)]
        return [
            partial(self._read_again, self._encoding_of(block), place, cutting)
            for place, block in self._blocks(cutting.size)
        ]

    def samples(self, count: int, size: int) -> Iterator[Grid]:
        """Runs of rows from evenly spaced places, which do not overlap."""
        assert self._layout
        total = os.path.getsize(self._path)
        with self._opened() as file:
            for start in range(0, total, total // count + 1):
                if self._packed:  # its size unpacked is unknown, so go by the packed bytes
                    while file.fileobj.tell() < start and file.read(size):
                        pass
                else:
                    file.seek(max(start, file.tell()))
                if start:
                    file.readline(_LONGEST_ROW)
                block = file.read(size) + file.readline(_LONGEST_ROW)
                # A run may start inside a quoted cell. The full pass reports any real fault.
                with suppress(InputError):
                    text = to_utf8(block, self._encoding_of(block), self._path)
                    yield parse_delimited(
                        text, self._layout, self._path, 0 if start else self._skip
                    )

    def _head(self) -> bytes:
        head = next((block for _, block in self._blocks(_HEAD_BYTES)), b"")
        return to_utf8(head, self._encoding_of(head), self._path)

    def _read_again(self, encoding: str, place: _Place, cutting: Cutting) -> list[Chunk]:
        with self._opened() as file:
            file.seek(place.start)
            return [partial(self._parse, file.read(place.length), encoding, place, cutting)]

    def _parse(self, block: bytes, encoding: str, place: _Place, cutting: Cutting) -> Table | None:
        if block.isspace():
            return None
        text, line = to_utf8(block, encoding, self._path, place.line), place.line
        skip = max(self._skip - line + 1, 0)
        if (start := line_offset(text, skip)) == len(text):
            return None
        if self._layout is None:
            rows = (row.strip() for row in _lines(text, start))
            has_rows = any(row and not row.startswith(b"#") for row in rows)
            return cutting.parse_sparse(text, self._path, skip, line) if has_rows else None
        grid = parse_delimited(text, self._layout, self._path, skip, line)
        if place.is_last:
            grid = replace(grid, earlier=partial(self._tables_before, place.start, cutting))
        return assemble(grid, self._path, cutting.names) if len(grid.lines) else None

    def _tables_before(self, end: int, cutting: Cutting) -> Iterator[Any]:
        for place, block in self._blocks(cutting.size):
            if place.start < end:
                yield from filter(
                    None, [self._parse(block, self._encoding_of(block), place, cutting)]
                )

    def _blocks(self, size: int) -> Iterator[tuple[_Place, bytes]]:
        with self._opened() as file:
            start, line, rest = 0, 1, b""
            while block := rest + file.read(size) + file.readline(_LONGEST_ROW):
                is_last = not file.peek(1)
                if not (is_last or block.endswith(b"\n")):
                    raise InputError(
                        f"{self._path} has a line of over {_LONGEST_ROW // 2**20} MiB, or lines "
                        "that end in a bare carriage return, so it cannot be streamed."
                    )
                end = len(block) if is_last else _outside_quotes(block)
                if self._options.keep_empty_rows and not is_last and len(block) < _LONGEST_ROW:
                    end = _above_empty_rows(block, end)
                block, rest = block[:end], block[end:]
                if block:
                    yield _Place(start, end, line, is_last), block
                start, line = start + end, line + count_characters(block, 0, "\n")[0]

    def _encoding_of(self, block: bytes) -> str:
        """ASCII fits any encoding, so the first other text decides."""
        if self._encoding is None and not block.isascii():
            self._encoding = detect_encoding(block, self._path)
        return self._encoding or "utf-8"

    def _refuse_wide_encoding(self, start: bytes) -> None:
        if self._encoding or b"\0" in start:
            encoding = self._encoding or detect_encoding(start, self._path)
            with suppress(LookupError):  # to_utf8 reports an unknown name
                if codecs.lookup(encoding).name.startswith(("utf-16", "utf-32")):
                    raise InputError(
                        f"{self._path} is in {encoding}, and cannot be streamed. Save it as UTF-8."
                    )

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        opener: Any = gzip.open if self._packed else open
        try:
            with opener(self._path, "rb") as file:
                yield file
        except (EOFError, OSError, zlib.error) as error:
            raise InputError(f"{self._path} is truncated or cannot be read ({error}).") from None


def _lines(text: bytes, start: int) -> Iterator[bytes]:
    while start < len(text):
        end = text.index(b"\n", start) + 1
        yield text[start:end]
        start = end


def _above_empty_rows(block: bytes, end: int) -> int:
    """A row with no values counts only if some follow, so it must wait for the next block."""
    while end and _EMPTY_ROW.fullmatch(block, start := block.rfind(b"\n", 0, end - 1) + 1, end):
        end = start
    return end


def _outside_quotes(block: bytes) -> int:
    """The last line end with no quote open. A quote that stays open for long is only text."""
    end = len(block)
    is_open = b'"' in block and count_characters(block, 0, '"')[0] % 2
    while is_open:
        start = block.rfind(b"\n", 0, block.rfind(b'"', 0, end)) + 1
        if len(block) - start > min(_LONGEST_QUOTE, len(block) // 2):
            return len(block)
        is_open, end = (is_open + block.count(b'"', start, end)) % 2, start
    return end
