"""Results go to standard output or a file; notes and progress go to standard error."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Timer
from typing import Any, TextIO

from perceptron_lab.writing.document import escape, short, truncate
from perceptron_lab.writing.files import replacing

_DELAY = 0.7  # seconds before a progress bar appears
_MAX_NOTE = 4000  # characters in a line
# Control codes but tab and newline, and the marks that reverse the direction of text.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def note(*lines: str) -> None:
    try:
        for line in lines:
            print(escape(truncate(line, _MAX_NOTE)), file=sys.stderr)
    except OSError:  # A full log is no reason to lose the result.
        discard(sys.stderr)


def discard(stream: TextIO) -> None:
    """Python would otherwise fail again, at exit, on what it could not write."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def emit(lines: Iterable[str], path: Path | None = None) -> None:
    """A terminal gets control codes spelled out. A file or a pipe gets each cell as it is."""
    if path is None:
        if sys.stdout.isatty():
            lines = map(_for_terminal, lines)
        sys.stdout.writelines(f"{line}\n" for line in lines)
        return
    with replacing(path, "text") as file:
        if file.isatty():
            lines = map(_for_terminal, lines)
        elif path.suffix.lower() == ".csv":
            lines = _marked_as_utf8(iter(lines))
        file.writelines(f"{line}\n".encode() for line in lines)


def _for_terminal(line: str) -> str:
    return _CONTROL.sub(lambda found: escape(found[0]), line)


def _marked_as_utf8(lines: Iterator[str]) -> Iterator[str]:
    """Excel garbles a header such as Δw1 unless the file opens with a byte-order mark."""
    header = next(lines, "")
    yield header if header.isascii() else f"\ufeff{header}"
    yield from lines


@contextmanager
def progress_bar(first: str) -> Iterator[Callable[..., None]]:
    """Gives a function of (description, done, total). With no total the bar pulses."""
    state: dict[str, Any] = {"description": first, "completed": 0, "total": None}
    bars: list[Any] = []

    def start() -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
        bar = Progress(
            *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
        )
        bar.add_task(**state)
        bar.start()
        bars.append(bar)

    def update(description: str, done: float = 0, total: float | None = None) -> None:
        state.update(description=short(description, 100), completed=done, total=total)
        for bar in bars:
            bar.update(bar.task_ids[0], **state)

    timer = Timer(_DELAY, start if sys.stderr.isatty() else lambda: None)
    timer.start()
    try:
        yield update
    finally:
        timer.cancel()
        timer.join()
        for bar in bars:
            bar.stop()


def epoch_progress(
    show: Callable[..., None], limit: int | str
) -> Callable[[float, int | None], None]:
    total = None if limit == "auto" else limit

    def progress(epochs: float, mistakes: int | None) -> None:
        latest = "" if mistakes is None else f", {mistakes:,} mistakes in the last"
        show(f"Epoch {int(epochs) + 1:,}{latest}", epochs, total)

    return progress
