"""Fetches a file's bytes, unpacks gzip, and turns text of any encoding into UTF-8."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from itertools import islice
from typing import BinaryIO

from perceptron_lab.errors import InputError

MAX_BYTES = 4 * 2**30
# Past the first figure, data that grows by more than the second is more likely a mishap.
ALWAYS_UNPACKED, MAX_GROWTH = 256 * 2**20, 200
BLOCK = 2**16
# NULs after two characters are a fixed-width export's padding; after one, they may be UTF-16.
_ASCII_CELLS = re.compile(
    rb"(?<![^\n\r,;\t])(?:[ -~\t\r\n\x1b]|(?<=[ -~]{2})\x00++)*(?:[\n\r,;\t]|\Z)"
)


def fetch(path: str, source: str) -> bytes:
    """The unpacked content of a path, or of standard input for "-"."""
    try:
        if path != "-":
            with open(path, "rb") as file:
                data = _read_all(file, source)
        elif sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped to standard input. Pipe a table in, or name a file.")
        else:
            data = _read_all(sys.stdin.buffer, source)
    except IsADirectoryError:
        raise InputError(f"{source} is a folder. Name a file inside it.") from None
    except OSError as error:
        raise InputError(f"{source} cannot be read: {error.strerror or error}.") from None
    return _gunzip(data, source) if data.startswith(b"\x1f\x8b") else data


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
    while max(size, total) <= MAX_BYTES:
        if not (block := file.read(max(size - total, 16 * BLOCK))):
            return b"".join(blocks)
        blocks.append(block)
        total += len(block)
    raise InputError(f"{source} is over the limit of {MAX_BYTES / 2**30:g} GiB. Use a part of it.")


def _gunzip(packed: bytes, source: str) -> bytes:
    unpacked = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(packed)) as file:
            while block := file.read(16 * BLOCK):
                unpacked.write(block)
                check_unpacked_size(unpacked.tell(), len(packed), source)
    except (EOFError, OSError, zlib.error) as error:
        raise InputError(f"{source} is a truncated or damaged gzip file ({error}).") from None
    return unpacked.getvalue()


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


def to_utf8(data: bytes, encoding: str, source: str, first_line: int = 1) -> bytes:
    """The text in UTF-8, with no byte-order mark, and one \\n after every line."""
    try:
        same_in_utf8 = codecs.lookup(encoding).name in ("utf-8", "cp1252") and data.isascii()
        if not same_in_utf8:
            data = data.decode(encoding).removeprefix("\ufeff").encode()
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
    if not data.endswith(b"\n") or data.endswith(b"\n\n"):
        data = data.rstrip(b"\n\x1a") + b"\n"  # \x1a ends a DOS file.
    if data.isspace():
        raise InputError(f"{source} is empty.")
    return data
