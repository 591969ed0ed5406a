"""A progress bar that appears only when the work turns out to be long."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Timer
from typing import Any

from perceptron_lab.writing.document import short

_DELAY = 0.7  # seconds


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


def epoch_progress(show: Callable[..., None], limit: int) -> Callable[[float, int | None], None]:
    def progress(epochs: float, mistakes: int | None) -> None:
        latest = "" if mistakes is None else f", {mistakes:,} mistakes in the last"
        show(f"Epoch {int(epochs) + 1:,}{latest}", epochs, limit)

    return progress
