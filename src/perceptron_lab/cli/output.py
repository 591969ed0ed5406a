"""Results go to standard output or a file; notes go to standard error."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from perceptron_lab.writing.document import escape
from perceptron_lab.writing.files import replacing


def note(*lines: str) -> None:
    try:
        for line in lines:
            print(escape(line), file=sys.stderr)
    except OSError:  # A full log is no reason to lose the result.
        discard(sys.stderr)


def discard(stream: TextIO) -> None:
    """Python would otherwise fail again, at exit, on what it could not write."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def emit(lines: Iterable[str], path: Path | None = None) -> None:
    if path is None:
        sys.stdout.writelines(f"{line}\n" for line in lines)
        return
    with replacing(path, "text") as file:
        if path.suffix.lower() == ".csv":
            lines = _marked_as_utf8(iter(lines))
        file.writelines(f"{line}\n".encode() for line in lines)


def _marked_as_utf8(lines: Iterator[str]) -> Iterator[str]:
    """Excel garbles a header such as Δw1 unless the file opens with a byte-order mark."""
    header = next(lines, "")
    yield header if header.isascii() else f"\ufeff{header}"
    yield from lines
