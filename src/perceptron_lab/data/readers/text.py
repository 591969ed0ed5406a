"""Reads text of any format, plain or gzipped: whole, or as blocks of whole rows."""

import codecs
import io
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO, NamedTuple, Protocol, cast

import numpy as np
import polars as pl

from perceptron_lab.data.readers.assembly import assemble
from perceptron_lab.data.readers.files import File, detect_encoding, to_utf8
from perceptron_lab.data.readers.header import COMMENT, SAMPLE_LINES
from perceptron_lab.data.table import Chunk, FileReader, FileSplit, RawTable, ReadOptions, Table
from perceptron_lab.errors import InputError

SAMPLE_BYTES, FEWEST_SAMPLE_LINES = 2**16, 8
_MOST_LINES_SEEN = 2**15  # with the empty ones
_ZLIB_STARTS = (b"x\x01", b"x^", b"x\xda")
CACHE_SIZED = 2**18
_HEAD_BYTES, _LONGEST_ROW, _LONGEST_QUOTE = 4 * SAMPLE_BYTES, 2**28, 2**20


class Parser(Protocol):
    """A format of text. It is made from the start of a file, and then parses any part of it."""

    lines_above: int
    """The number of lines above the first row of data."""

    def parse(self, text: bytes, skip: int, first_line: int) -> RawTable:
        """The rows below the first `skip` lines of `text`, whose own first is `first_line`."""


class _Block(NamedTuple):
    """Where some whole rows lie in a file, and how they are encoded."""

    start: int
    length: int
    line: int
    is_last: bool
    encoding: str


class TextReader(FileReader):
    """`make_parser` takes the start of the file as UTF-8, the options and the file's name."""

    def __init__(
        self,
        file: File,
        options: ReadOptions,
        make_parser: Callable[[bytes, ReadOptions, str], Parser],
    ) -> None:
        self._file, self._options, self._encoding = file, options, options.encoding
        self._make_parser = make_parser
        self._whole: bytes | None = None
        self._wide_encoding: str | None = None
        self._notes: list[str] = []
        if file.data is None:
            self._wide_encoding = _wide_encoding(file, options)
        else:
            self._encoding = self._encoding or detect_encoding(file.data, file.name)
            self._whole = to_utf8(file.data, self._encoding, file.name)
        start, _ = self._start()
        if start.isspace():
            raise InputError(f"{file.name} is empty.")
        if self._whole is not file.data and not start.isascii():
            self._notes = [f"The text is encoded in {self._encoding}."]
        self._parser = make_parser(start, options, file.name)
        self._has_rows = line_offset(start, self._parser.lines_above) < len(start)

    @property
    def has_rows(self) -> bool:
        return self._has_rows

    def read(self) -> Table:
        if self._whole is None:
            return TextReader(self._file.loaded(), self._options, self._make_parser).head()
        return self.head()

    def head(self) -> Table:
        text, is_last = self._start()
        raw = self._parser.parse(text, self._parser.lines_above, 1)
        raw = replace(raw, notes=self._notes + raw.notes)
        return assemble(raw, self._file.name, self._options, is_last=is_last)

    def chunks(self, size: int) -> Iterator[Chunk]:
        for block, data in self._blocks(size):
            yield partial(self._parse, block, data)

    def splits(self, size: int) -> list[FileSplit]:
        if not self._is_seekable():
            return [partial(self.chunks, size)]
        return [partial(self._read_again, block) for block, _ in self._blocks(size)]

    def samples(self, count: int, size: int) -> Iterator[Table]:
        total, is_seekable = os.path.getsize(self._file.name), self._is_seekable()
        with self._open() as stream:
            for start in range(0, total, total // count + 1):
                if is_seekable:
                    stream.seek(max(start, stream.tell()))
                else:  # The size once unpacked is unknown, so go by the place on disk.
                    while os.lseek(stream.fileno(), 0, os.SEEK_CUR) < start and stream.read(size):
                        pass
                if start:
                    stream.readline(_LONGEST_ROW)
                if not (data := stream.read(size) + stream.readline(_LONGEST_ROW)):
                    return
                line = self._parser.lines_above + 1 if start else 1
                # A run may start inside a quoted cell. The full pass reports any real fault.
                with suppress(InputError):
                    block = _Block(
                        start, len(data), line, len(data) < size, self._encoding_of(data)
                    )
                    if table := self._parse(block, data):
                        yield table

    def _start(self) -> tuple[bytes, bool]:
        """The first rows as UTF-8, and whether they are all of the file."""
        if self._whole is not None:
            return self._whole, True
        for block, data in self._blocks(_HEAD_BYTES):
            return to_utf8(data, block.encoding, self._file.name, 1, block.is_last), block.is_last
        return b"\n", True

    def _read_again(self, block: _Block) -> list[Chunk]:
        with self._open() as stream:
            stream.seek(block.start)
            return [partial(self._parse, block, stream.read(block.length))]

    def _parse(self, block: _Block, data: bytes) -> Table | None:
        text = to_utf8(data, block.encoding, self._file.name, block.line, block.is_last)
        skip = max(self._parser.lines_above - block.line + 1, 0)
        if line_offset(text, skip) == len(text) or (block.is_last and text.isspace()):
            return None
        raw = self._parser.parse(text, skip, block.line)
        if not len(raw.lines):
            return None
        return assemble(raw, self._file.name, self._options, block.start == 0, block.is_last)

    def _blocks(self, size: int) -> Iterator[tuple[_Block, bytes]]:
        with self._open() as stream:
            start, line, rest = 0, 1, b""
            while data := rest + stream.read(max(size - len(rest), size // 2)):
                data += stream.readline(_LONGEST_ROW)
                # A short end joins this block, so that a last row has others to be compared with.
                ahead = stream.read(size // 16 + 1)
                if is_last := len(ahead) <= size // 16:
                    data, ahead = data + ahead, b""
                elif not data.endswith(b"\n"):
                    raise InputError(
                        f"{self._file.name} has a line of over {_LONGEST_ROW // 2**20} MiB, or "
                        "lines that end in a bare carriage return, so it cannot be streamed."
                    )
                end = len(data) if is_last else _outside_quotes(data)
                data, rest = data[:end], data[end:] + ahead
                yield _Block(start, end, line, is_last, self._encoding_of(data)), data
                start, line = start + end, line + count_characters(data, 0, "\n")[0]

    def _encoding_of(self, data: bytes) -> str:
        """ASCII fits any encoding, so the first other text decides."""
        if self._wide_encoding:
            self._encoding = self._wide_encoding
            return "utf-8"
        if self._encoding is None and not data.isascii():
            self._encoding = detect_encoding(data, self._file.name)
        return self._encoding or "utf-8"

    def _is_seekable(self) -> bool:
        return not (self._wide_encoding or self._file.is_gzip)

    @contextmanager
    def _open(self) -> Iterator[BinaryIO]:
        with self._file.open() as stream:
            if not self._wide_encoding:
                yield stream
                return
            try:
                yield cast(BinaryIO, _Utf8Stream(stream, self._wide_encoding))
            except UnicodeError as error:
                raise InputError(f"{self._file.name} is damaged ({error}).") from None


class _Utf8Stream:
    """UTF-16 or UTF-32 as UTF-8, in which a byte that looks like a line end is one."""

    def __init__(self, stream: BinaryIO, encoding: str) -> None:
        self._text = io.TextIOWrapper(stream, encoding)
        self.fileno = stream.fileno

    def read(self, size: int) -> bytes:
        return self._text.read(size).encode()

    def readline(self, limit: int) -> bytes:
        return self._text.readline(limit).encode()


def _wide_encoding(file: File, options: ReadOptions) -> str | None:
    """The file's encoding, if that is UTF-16 or UTF-32."""
    encoding = options.encoding
    if encoding is None and b"\0" in (start := file.start(_HEAD_BYTES)):
        encoding = detect_encoding(start, file.name)
    with suppress(LookupError):  # to_utf8 reports an unknown name.
        if encoding and codecs.lookup(encoding).name.startswith(("utf-16", "utf-32")):
            return encoding
    return None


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


def line_offset(text: bytes, lines: int) -> int:
    """Where the text goes on after this many lines."""
    offset = 0
    while lines > 0 and offset < len(text):
        offset, lines = text.index(b"\n", offset) + 1, lines - 1
    return offset


def sample_lines(text: bytes, start: int = 0) -> list[str]:
    """Enough lines to show the layout, however many comments come first."""
    lines: list[str] = []
    count = size = 0
    while start < len(text) and count < SAMPLE_LINES and len(lines) < _MOST_LINES_SEEN:
        if size > SAMPLE_BYTES and count >= FEWEST_SAMPLE_LINES:
            break
        end = text.index(b"\n", start)
        lines.append(text[start:end].decode())
        if lines[-1].strip() and not (COMMENT.match(lines[-1]) and len(lines) < 10_000):
            count, size = count + 1, size + end - start
        start = end + 1
    return lines


def count_characters(data: bytes, start: int, characters: str) -> list[int]:
    """As bytes.count, in a fifth of the time."""
    codes = np.frombuffer(data, np.uint8)
    totals = [0] * len(characters)
    for at in range(start, len(data), CACHE_SIZED):
        for index, character in enumerate(characters):
            totals[index] += int(np.count_nonzero(codes[at : at + CACHE_SIZED] == ord(character)))
    return totals


def scan_rows(
    data: bytes, separator: str, schema: Mapping[str, pl.DataType], skip: int = 0, **options: Any
) -> pl.LazyFrame:
    """A row for each line after the first `skip`, cut or padded to the schema. Quotes are text."""
    start = line_offset(data, skip)
    first = data[start : data.find(b"\n", start)]
    # polars takes the width from the first line, and unpacks text such as x^2 that starts as zlib
    # does. A header prevents both, but costs a copy.
    fits = first and first.count(separator.encode()) == len(schema) - 1
    needs_header = not fits or data.startswith(_ZLIB_STARTS)
    if needs_header:
        data, skip = f"{separator.join(schema)}\n".encode() + data[start:], 0
    return pl.scan_csv(
        data,
        has_header=needs_header,
        skip_lines=skip,
        separator=separator,
        quote_char=None,
        schema=schema,
        truncate_ragged_lines=True,
        **options,
    )


def split_lines(data: bytes) -> pl.Series:
    return scan_rows(data, "\n", {"line": pl.String()}).collect().to_series().fill_null("")


def join_lines(lines: pl.Series) -> bytes:
    joined = io.BytesIO()
    lines.to_frame().write_csv(joined, include_header=False, quote_style="never")
    return joined.getvalue()
