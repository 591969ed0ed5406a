"""Which files DATA stands for, and whether they would fit in memory."""

import glob
import os
import re
from contextlib import suppress
from pathlib import Path

from perceptron_lab.errors import InputError

ALWAYS_STREAMED = 2 * 10**9  # bytes, once unpacked
GZIP, PARQUET, WORKBOOKS = b"\x1f\x8b", b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# Rough ratios: of memory used to plain text read, and of plain text to a compressed file.
_MEMORY_PER_BYTE, _PACKING = 8, 4
_MEMORY_PER_BYTE_OF_PROSE, _SNIFF_BYTES = 24, 2**16
_BETWEEN_WORDS = re.compile(rb"[a-z\x80-\xff] (?=[a-z\x80-\xff])")


def files_of(data: str) -> list[str]:
    """In order of name. Empty for what is no regular file: a pipe, a built-in name, a mistake."""
    if data == "-" or os.path.isfile(data):
        return [data] * (data != "-")
    if os.path.isdir(data):
        found = glob.glob(os.path.join(glob.escape(data), "**", "[!_]*"), recursive=True)
        # Spark and its like keep their own records in _SUCCESS and _temporary.
        found = [p for p in found if not any(n[0] == "_" for n in Path(p).relative_to(data).parts)]
    elif glob.escape(data) != data:
        found = glob.glob(data, recursive=True)
    else:
        return []
    if files := sorted(path for path in found if os.path.isfile(path) and os.path.getsize(path)):
        return files
    raise InputError(f"There is no file with data in {data}.")


def signature(path: str, length: int = 4) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(length)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def would_not_fit(path: str) -> bool:
    """Goes by the machine's memory and not by what is free, so that a command repeats."""
    start = signature(path, _SNIFF_BYTES)
    size = os.path.getsize(path) * (_PACKING if start.startswith((GZIP, PARQUET)) else 1)
    is_prose = 25 * len(_BETWEEN_WORDS.findall(start)) > len(start)
    most = _memory() / (_MEMORY_PER_BYTE_OF_PROSE if is_prose else _MEMORY_PER_BYTE)
    return not start.startswith(WORKBOOKS) and size >= min(ALWAYS_STREAMED, most)


def _memory() -> int:
    limits = [8 * 2**30]  # where the system does not say
    with suppress(AttributeError, ValueError, OSError):
        limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for container_limit in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(ValueError, OSError):
            limits.append(int(Path("/sys/fs/cgroup", container_limit).read_text()))
    return min(limits)
