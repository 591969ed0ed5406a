"""A traced run as a GIF."""

from bisect import bisect_left
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from perceptron_lab.errors import InputError
from perceptron_lab.figures import regions, style
from perceptron_lab.figures.dots import Dots, ring, scatter
from perceptron_lab.figures.gif import write_gif
from perceptron_lab.figures.models import after_mistakes, dots_of_run
from perceptron_lab.figures.runs import check_run, ending, ends_after, shades, spread, view_of_run
from perceptron_lab.figures.saving import GIF, check_ending
from perceptron_lab.figures.view import View
from perceptron_lab.tracing.record import Trace
from perceptron_lab.writing.document import count
from perceptron_lab.writing.files import check_destinations

MOST_FRAMES = 60
_TRAIL = 12


class Frame(NamedTuple):
    mistakes: int  # so far, which picks the weights
    title: str
    row: int | None = None  # the one that caused this update


def animate(run: Trace, path: str | Path, by: str = "update") -> Path:
    """Write a trace as a GIF, with a frame for each "update" or each "epoch". Returns the path."""
    check_run(run)
    path = Path(path)
    if by not in ("update", "epoch"):
        raise InputError(f"by must be 'update' or 'epoch', not {by!r}.")
    check_ending(path, GIF)
    check_destinations([path])
    total = 1 + (sum(run.mistakes) if by == "update" else len(run.mistakes))
    frames = [_frame(run, by, k) for k in spread(total, MOST_FRAMES - 1)]
    frames.append(Frame(frames[-1].mistakes, ending(run).capitalize()))
    note = f"Showing {MOST_FRAMES - 2} of {total - 1:,} {by}s." * (total >= MOST_FRAMES)

    dots = dots_of_run(run, [frame.row for frame in frames if frame.row is not None])
    view = view_of_run(run, dots)
    # Fixed margins: an automatic layout would shift from frame to frame.
    body = 1.44 if view.width == 1 else 4.8
    below = 1.15 + 0.27 * (min(len(dots.classes), 40) // 3)
    height = below + body + (1.4 if view.projected else 1)
    canvas = FigureCanvasAgg(Figure((6.4, height), dpi=100, facecolor="white"))
    images = []
    for k, frame in enumerate(frames):
        canvas.figure.clear()
        ax = canvas.figure.add_axes((0.155, below / height, 0.75, body / height))
        _draw(ax, run, dots, view, frame, frames[max(k - _TRAIL, 0) : k], note)
        canvas.draw()  # type: ignore[no-untyped-call]
        images.append(np.array(canvas.buffer_rgba()))  # type: ignore[no-untyped-call]
    write_gif(images, path)
    return path


def _frame(run: Trace, by: str, k: int) -> Frame:
    if k == 0:
        return Frame(0, "The start")
    if by == "epoch":
        return Frame(sum(run.mistakes[:k]), f"Epoch {k:,}: {count(run.mistakes[k - 1], 'mistake')}")
    row = run.steps.row_at(run.steps.mistaken[k - 1])
    epoch = bisect_left(list(accumulate(run.mistakes)), k) + 1
    return Frame(k, f"Update {k:,}: epoch {epoch:,}, row {row + 1:,}", row)


def _draw(
    ax: Any, run: Trace, dots: Dots, view: View, frame: Frame, trail: list[Frame], note: str
) -> None:
    view.frame(ax)
    judge = after_mistakes(run, frame.mistakes)
    notes = regions.shade(ax, judge, dots, view)
    for earlier in trail if run.problem.binary else []:
        ends = ends_after(run, earlier.mistakes, view)
        if ends is not None and len(ends) > 1:
            shade = shades(run).to_rgba(earlier.mistakes)
            ax.plot(*ends.T, color=shade, linewidth=1.5, alpha=0.6, zorder=3)
    wrong = judge.predict(dots.X) != dots.codes
    entries = scatter(ax, dots, view.places) + ring(ax, dots, view.places[wrong], "wrong now")
    if frame.row is not None:
        place = view.places[dots.places_of([frame.row])].T
        glow = {"color": style.GOLD, "linewidths": 0, "zorder": 4.5, "label": "this row"}
        entries.append(ax.scatter(*place, s=max(5 * dots.area, 400), **glow))
    style.legend(ax, entries)
    where = regions.inequality(judge.line, dots, judge.tie)
    style.headline(ax, frame.title, [where, *notes, note, dots.note])
