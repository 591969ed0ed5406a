"""A traced run as a GIF."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from perceptron_lab.errors import InputError
from perceptron_lab.figures import regions, style
from perceptron_lab.figures.dots import Dots, ring, scatter
from perceptron_lab.figures.gif import write_gif
from perceptron_lab.figures.models import after_mistakes, dots_of_run
from perceptron_lab.figures.runs import check_run, ending, ends_after, shades, spread, view_of_run
from perceptron_lab.figures.saving import GIF, check_ending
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
    check_destinations([(path, "figure")])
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
    ax = canvas.figure.add_axes((0.155, below / height, 0.75, body / height))
    view.frame(ax)
    keys = ring(ax, dots, view.places[:1], "wrong now")
    keys += [_glow(ax, dots, view.places[:1])] if by == "update" else []
    style.legend(ax, scatter(ax, dots, view.places) + keys)
    for key in keys:
        key.remove()
    lines: list[Any] = [
        ends_after(run, f.mistakes, view) if run.problem.binary else None for f in frames
    ]
    seen = [k for k, ends in enumerate(lines) if ends is not None and len(ends) > 1]
    colours = shades(run, frames[min(seen, default=0)].mistakes)

    def draw(k: int) -> None:
        frame = frames[k]
        judge = after_mistakes(run, frame.mistakes)
        notes = regions.shade(ax, judge, dots, view)
        trail = [earlier for earlier in seen if k - _TRAIL <= earlier < k]
        look: Any = {"linewidths": 1.5, "alpha": 0.6, "zorder": 3}
        look["colors"] = [colours.to_rgba(frames[earlier].mistakes) for earlier in trail]
        ax.add_collection(LineCollection([lines[earlier] for earlier in trail], **look))
        ring(ax, dots, view.places[judge.predict(dots.X) != dots.codes], "wrong now")
        if frame.row is not None:
            _glow(ax, dots, view.places[dots.places_of([frame.row])])
        where = regions.inequality(judge.line, dots, judge.tie)
        style.headline(ax, frame.title, [where, *notes, note, dots.note])

    write_gif(list(_pictures(ax, len(frames), draw)), path)
    return path


def _frame(run: Trace, by: str, k: int) -> Frame:
    if k == 0:
        return Frame(0, "The start")
    if by == "epoch":
        return Frame(sum(run.mistakes[:k]), f"Epoch {k:,}: {count(run.mistakes[k - 1], 'mistake')}")
    row = run.steps.row_at(run.steps.mistaken[k - 1])
    epoch = bisect_left(list(accumulate(run.mistakes)), k) + 1
    return Frame(k, f"Update {k:,}: epoch {epoch:,}, row {row + 1:,}", row)


def _pictures(ax: Any, n_frames: int, draw: Callable[[int], None]) -> Iterator[Any]:
    """Ticks, labels and the legend take most of a frame's time, so they are drawn just once."""
    canvas, lasting = ax.figure.canvas, set(ax.get_children())
    inside = [*ax.collections, *ax.lines, *ax.spines.values(), ax.title]
    for artist in inside:
        artist.set_animated(True)
    canvas.draw()
    surround = canvas.copy_from_bbox(ax.figure.bbox)
    for k in range(n_frames):
        canvas.restore_region(surround)
        ax.set_facecolor("white")
        draw(k)
        passing = [artist for artist in ax.get_children() if artist not in lasting]
        for artist in [ax.patch, *sorted(inside + passing, key=lambda artist: artist.zorder)]:
            ax.draw_artist(artist)
        for artist in passing:
            artist.remove()
        yield np.array(canvas.buffer_rgba())


def _glow(ax: Any, dots: Dots, places: Any) -> Any:
    look = {"color": style.GOLD, "linewidths": 0, "zorder": 4.5, "label": "this row"}
    return ax.scatter(*places.T, s=max(5 * dots.area, 400), **look)
