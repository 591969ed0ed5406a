"""From what the user names to bytes: folders and globs, gzip, encodings and limits of size."""

import codecs
import glob
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile
from pathlib import Path
from typing import BinaryIO, cast
from urllib.parse import unquote

from perceptron_lab.data import builtin
from perceptron_lab.errors import InputError
from perceptron_lab.machine import machine_memory

MAX_BYTES = 4 * 2**30
# Past the first figure, data that grows by more than the second is more likely a mishap.
ALWAYS_UNPACKED, MAX_GROWTH = 256 * 2**20, 200
ALWAYS_STREAMED = 2 * 10**9  # bytes, once unpacked
# Rough ratios: of memory used to prose read, which takes the most, and of text to a packed file.
_MEMORY_PER_BYTE, _PACKING = 24, 4
GZIP, PARQUET, WORKBOOKS = b"\x1f\x8b", b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
BLOCK = 2**16
_LEFT_BY_WINDOWS = ("~$", "Thumbs.db", "desktop.ini")  # The first starts Excel's locks.
# NULs after two characters are a fixed-width export's padding; after one, they may be UTF-16.
_ASCII_CELLS = re.compile(
    rb"(?<![^\n\r,;\t])(?:[ -~\t\r\n\x1b]|(?<=[ -~]{2})\x00++)*(?:[\n\r,;\t]|\Z)"
)


@dataclass(frozen=True)
class File:
    """A file on disk or, once `data` is set, in memory."""

    name: str
    """The path, or what messages call a file that has none."""
    data: bytes | None = field(default=None, repr=False)

    @classmethod
    def of(cls, path: str) -> "File":
        """The file, or standard input for "-", in memory: a pipe can be read only once."""
        if path != "-":
            return cls(path).loaded()
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped to standard input. Pipe a table in, or name a file.")
        return cls("standard input", _read_all(sys.stdin.buffer, "standard input")).loaded()

    def loaded(self) -> "File":
        return replace(self, data=self.read())

    def read(self) -> bytes:
        """The whole content, unpacked."""
        if (data := self.data) is None:
            with self._open_as_stored() as stream:
                data = _read_all(stream, self.name)
        if data.startswith(GZIP):
            unpacked = io.BytesIO()
            with replace(self, data=data).open() as stream:
                while block := stream.read(16 * BLOCK):
                    unpacked.write(block)
                    check_unpacked_size(unpacked.tell(), len(data), self.name)
            data = unpacked.getvalue()
        if not data:
            raise InputError(f"{self.name} is empty.")
        return data

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """The content, unpacked as it is read."""
        with self._open_as_stored() as stream:
            if not self.is_gzip:
                yield stream
                return
            try:
                yield cast(BinaryIO, gzip.GzipFile(fileobj=stream))
            except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                cause = f"{self.name} is a truncated or damaged gzip file ({error})."
                raise InputError(cause) from None

    def start(self, length: int) -> bytes:
        with self.open() as stream:
            return stream.read(length)

    @property
    def is_gzip(self) -> bool:
        with self._open_as_stored() as stream:
            return stream.read(len(GZIP)) == GZIP

    @contextmanager
    def _open_as_stored(self) -> Iterator[BinaryIO]:
        try:
            with open(self.name, "rb") if self.data is None else io.BytesIO(self.data) as stream:
                yield stream
        except OSError as error:
            raise InputError(f"{self.name} cannot be read: {error.strerror or error}.") from None


def files_of(data: str) -> list[str]:
    """In order of name. Empty for what is no regular file: a pipe, a built-in name, a mistake."""
    if data == "-":
        return []
    if os.path.isfile(data):
        return [data]
    if os.path.isdir(data):
        found = []
        for folder, inner, names in os.walk(data, followlinks=True):
            # Spark and its like keep their own records in _SUCCESS and _temporary.
            inner[:] = [name for name in inner if name[0] not in "._"]
            found += [os.path.join(folder, name) for name in names if name[0] not in "._"]
    elif glob.escape(data) != data:
        found = glob.glob(data, recursive=True)
    else:
        return []
    found = [path for path in found if not os.path.basename(path).startswith(_LEFT_BY_WINDOWS)]
    files = sorted(filter(os.path.isfile, found))
    if any(map(os.path.getsize, files)):
        return files
    raise InputError(f"There is no file with data in {data}.")


def streamed_files(data: str | os.PathLike[str], stream: bool | None) -> list[str]:
    """The files to read in chunks; none if the data is to be read whole."""
    if stream is False:
        return []
    path = os.fspath(data)
    files = [] if builtin.is_meant(path) else files_of(path)
    if stream and not files:
        raise InputError(f"Streaming needs a file, a folder or a glob, and {path} is none.")
    return files if stream or files != [path] or would_not_fit(path) else []


def root_of(data: str) -> str:
    """The absolute path of a folder or a file, or of the part of a glob before its wildcards."""
    if not os.path.exists(data):
        data = str(Path(*takewhile(lambda part: glob.escape(part) == part, Path(data).parts)))
    return os.path.abspath(data)


def partition_of(path: str, root: str) -> dict[str, str]:
    """The columns that Hive-style folders below `root`, such as region=east, give a file."""
    folders = Path(os.path.abspath(path)).parts[len(Path(root).parts) : -1]
    pairs = (folder.partition("=") for folder in folders)
    return {
        unquote(name): "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for name, equals, value in pairs
        if name and equals
    }


def would_not_fit(path: str) -> bool:
    """Goes by the machine's memory and not by what is free, so that a command repeats."""
    file, size = File(path), os.path.getsize(path)
    start = file.start(4)
    if file.is_gzip or start == PARQUET:
        size *= _PACKING
    return start not in WORKBOOKS and size >= min(
        ALWAYS_STREAMED, machine_memory() / _MEMORY_PER_BYTE
    )


def check_size(size: int, source: str) -> None:
    if size > MAX_BYTES:
        limit = f"{MAX_BYTES / 2**30:g} GiB"
        raise InputError(f"{source} is over the limit of {limit}. Use a part of it.")


def check_unpacked_size(unpacked: int, packed: int, source: str) -> None:
    limit = min(MAX_BYTES, max(ALWAYS_UNPACKED, MAX_GROWTH * packed))
    if unpacked > limit:
        raise InputError(
            f"{source} unpacks to more than {limit // 2**20:,} MiB, the limit for a compressed "
            "file of its size. Unpack it, or save it as plain CSV."
        )


def _read_all(file: BinaryIO, source: str) -> bytes:
    try:
        size = os.fstat(file.fileno()).st_size
    except OSError:  # A stream in memory has no descriptor.
        size = 0
    # A pipe has no size, so it is measured as it comes.
    blocks: list[bytes] = []
    total = 0
    while True:
        check_size(max(size, total), source)
        if not (block := file.read(max(size - total, 16 * BLOCK))):
            return b"".join(blocks)
        blocks.append(block)
        total += len(block)


def detect_encoding(data: bytes, source: str) -> str:
    import chardet

    # ASCII looks the same in most encodings, and columns of digits drown the few bytes that
    # differ, so the sample is the other cells.
    blocks = (data[at : at + BLOCK] for at in range(0, len(data), BLOCK))
    sample = b"".join(islice((block for block in blocks if not block.isascii()), 8))
    encoding = chardet.detect(
        _ASCII_CELLS.sub(b"", sample or data[:BLOCK]),
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        exclude_encodings=["utf-7"],
    )["encoding"]
    if encoding is None:
        raise InputError(
            f"{source} holds binary data, not CSV, TSV, svmlight, xlsx or Parquet. "
            "If it is text, name its encoding with --encoding."
        )
    return encoding


def is_plain_utf8(data: bytes) -> bool:
    """With no byte-order mark. Decoding all of it at once can take four times its size."""
    if data.isascii():
        return True
    blocks = (data[at : at + BLOCK] for at in range(0, len(data), BLOCK))
    try:
        return not any("\ufeff" in text for text in codecs.iterdecode(blocks, "utf-8"))
    except UnicodeDecodeError:
        return False


def to_utf8(
    data: bytes, encoding: str, source: str, first_line: int = 1, is_last: bool = True
) -> bytes:
    """The text in UTF-8, with no byte-order mark, and one \\n after every line."""
    try:
        name = codecs.lookup(encoding).name
        if not (is_plain_utf8(data) if name == "utf-8" else name == "cp1252" and data.isascii()):
            # Files joined end to end have a mark at each join.
            text = data.decode(encoding).removeprefix("\ufeff")
            data = text.replace("\n\ufeff", "\n").encode()
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + first_line
        raise InputError(
            f"{source}, line {line}: byte {data[error.start]:#04x} is not {encoding} text. "
            "Name the file's encoding with --encoding, such as cp1252."
        ) from None
    except (LookupError, UnicodeError):
        raise InputError(f"--encoding {encoding} is unknown. Try utf-8 or cp1252.") from None
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if not data.endswith(b"\n") or (is_last and data.endswith(b"\n\n")):
        data = data.rstrip(b"\n\x1a") + b"\n"  # \x1a ends a DOS file.
    return data
