"""A text file, plain or gzipped, as tables of whole rows."""

import codecs
import gzip
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from perceptron_lab.data.chunks.files import GZIP, signature
from perceptron_lab.data.readers import holds_svmlight
from perceptron_lab.data.readers.assembly import Grid, assemble
from perceptron_lab.data.readers.delimited import count_characters, parse_delimited
from perceptron_lab.data.readers.layout import SAMPLE_BYTES, decide_layout, line_offset
from perceptron_lab.data.readers.source import detect_encoding, to_utf8
from perceptron_lab.data.readers.svmlight import parse_svmlight
from perceptron_lab.data.table import ReadOptions, SparseTable, Table
from perceptron_lab.errors import InputError

Chunk = Callable[[], Table | SparseTable | None]  # parses when called; None if it holds no row
SparseParser = Callable[[bytes, str, int, int], SparseTable]
_HEAD_BYTES, _LONGEST_ROW, _LONGEST_QUOTE = 4 * SAMPLE_BYTES, 2**28, 2**20


class TextFile:
    """The layout is decided once, from the start of the file."""

    def __init__(self, path: str, options: ReadOptions) -> None:
        self._path, self._options, self._encoding = path, options, options.encoding
        with self._opened() as file:
            self._refuse_wide_encoding(file.read(_HEAD_BYTES))
        head = next(self._blocks(_HEAD_BYTES), b"")
        self._head = to_utf8(head, self._encoding_of(head), path)
        sparse = holds_svmlight(self._head, options, path)
        self._layout = None if sparse else decide_layout(self._head, options, path)
        self._skip = self._layout.lines_above if self._layout else options.skip or 0

    def head(self) -> Table | SparseTable:
        if self._layout is None:
            return parse_svmlight(self._head, self._path, self._skip)
        grid = parse_delimited(self._head, self._layout, self._path, self._skip)
        return assemble(grid, self._path, self._options.expected_names)

    def chunks(self, size: int, parse_sparse: SparseParser) -> Iterator[Chunk]:
        line = 1
        for block in self._blocks(size):
            lines = count_characters(block, 0, "\n")[0] or block.count(b"\r")
            skip = max(self._skip - line + 1, 0)
            if not block.isspace():
                text = to_utf8(block, self._encoding_of(block), self._path, line)
                if line_offset(text, skip) < len(text):
                    yield partial(self._parse, text, skip, line, parse_sparse)
            line += lines

    def samples(self, count: int, size: int) -> Iterator[Grid]:
        """Runs of rows from evenly spaced places, which do not overlap."""
        assert self._layout
        with self._opened() as file:
            total = file.seek(0, os.SEEK_END)
            for start in range(0, total, max(total // count + 1, size)):
                file.seek(start)
                if start:
                    file.readline(_LONGEST_ROW)
                block = file.read(size) + file.readline(_LONGEST_ROW)
                # A run may start inside a quoted cell. The full pass reports any real fault.
                with suppress(InputError):
                    text = to_utf8(block, self._encoding_of(block), self._path)
                    yield parse_delimited(
                        text, self._layout, self._path, 0 if start else self._skip
                    )

    def _parse(
        self, text: bytes, skip: int, line: int, parse_sparse: SparseParser
    ) -> Table | SparseTable | None:
        if self._layout is None:
            rows = (row.strip() for row in _lines(text, line_offset(text, skip)))
            has_rows = any(row and not row.startswith(b"#") for row in rows)
            return parse_sparse(text, self._path, skip, line) if has_rows else None
        grid = parse_delimited(text, self._layout, self._path, skip, line)
        return assemble(grid, self._path, self._options.expected_names) if len(grid.lines) else None

    def _blocks(self, size: int) -> Iterator[bytes]:
        with self._opened() as file:
            rest = b""
            while block := rest + file.read(size) + file.readline(_LONGEST_ROW):
                if not file.peek(1):
                    yield block
                    return
                if not block.endswith(b"\n"):
                    raise InputError(
                        f"{self._path} has a line of over {_LONGEST_ROW // 2**20} MiB, or lines "
                        "that end in a bare carriage return, so it cannot be streamed."
                    )
                end = _outside_quotes(block)
                block, rest = block[:end], block[end:]
                if block:
                    yield block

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
        opener: Any = gzip.open if signature(self._path).startswith(GZIP) else open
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
