"""A traced run frame by frame, as a GIF or as the pages of a PDF."""

import textwrap
from bisect import bisect_right
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from perceptron_lab.errors import InputError
from perceptron_lab.figures import regions, style
from perceptron_lab.figures.models import after_updates, data_of_run
from perceptron_lab.figures.points import PlotData, ring, scatter
from perceptron_lab.figures.runs import (
    check_run,
    colour_scale,
    ending,
    ends_after,
    evenly_spaced,
    view_of_run,
    weights_text,
)
from perceptron_lab.figures.saving import FRAMES, GIF, check_ending, write_gif, write_pages
from perceptron_lab.proofs.points import Floats
from perceptron_lab.tracing.running import Trace
from perceptron_lab.writing.document import count
from perceptron_lab.writing.files import check_destinations

MAX_FRAMES = 120
_TRAIL = 12


class Frame(NamedTuple):
    updates: int  # so far, which picks the weights
    title: str
    row: int | None = None  # the one that caused this update


def animate(run: Trace, path: str | Path, by: str = "update", *, title: str | None = None) -> Path:
    """Write a trace as a GIF or as the pages of a PDF, and return the path.

    There is a frame, with its weights, for each "update" or each "epoch".
    """
    check_run(run)
    path = Path(path)
    if by not in ("update", "epoch"):
        raise InputError(f"by must be 'update' or 'epoch', not {by!r}.")
    check_ending(path, FRAMES)
    check_destinations([(path, "figure")])
    total = 1 + len(run.steps.applied if by == "update" else run.mistakes)
    frames = [_frame(run, by, k) for k in evenly_spaced(total, MAX_FRAMES - 1)]
    frames.append(Frame(frames[-1].updates, ending(run).capitalize()))
    note = f"Showing {MAX_FRAMES - 2} of {total - 1:,} {by}s." if total >= MAX_FRAMES else ""

    rows = [frame.row for frame in frames if frame.row is not None]
    data = data_of_run(run, rows)
    view = view_of_run(run, data, [frame.updates for frame in frames], most=4)
    # Fixed margins: an automatic layout would shift from frame to frame.
    body = 1.44 if view.width == 1 else 4.8
    below = 1.25 + 0.27 * (min(len(data.classes), 40) // 3 + len(weights_text(run, 0).split("\n")))
    heading = textwrap.wrap(title or "", 38)
    height = below + body + (1.4 if view.projected else 1.1) + 0.36 * len(heading)
    canvas = FigureCanvasAgg(Figure((6.4, height), dpi=100, facecolor="white"))
    canvas.figure.suptitle("\n".join(heading), y=1 - 0.12 / height, **style.HEADING)
    ax = canvas.figure.add_axes((0.155, below / height, 0.75, body / height))
    view.frame(ax)
    keys = ring(ax, data, view.places[:1], "wrong now")
    keys += [_highlight(ax, data, view.places[:1])] if rows else []
    style.legend(ax, scatter(ax, data, view.places) + keys)
    for key in keys:
        key.remove()
    lines: list[Any] = [
        ends_after(run, f.updates, view) if run.problem.binary else None for f in frames
    ]
    seen = [k for k, ends in enumerate(lines) if ends is not None and len(ends) > 1]
    colours = colour_scale(run, frames[min(seen, default=0)].updates)

    def draw(k: int) -> None:
        frame = frames[k]
        plot_model = after_updates(run, frame.updates)
        notes = regions.shade(ax, plot_model, data, view)
        trail = [earlier for earlier in seen if k - _TRAIL <= earlier < k]
        look: Any = {"linewidths": 1.5, "alpha": 0.6, "zorder": 3}
        look["colors"] = [colours.to_rgba(frames[earlier].updates) for earlier in trail]
        ax.add_collection(LineCollection([lines[earlier] for earlier in trail], **look))
        ring(ax, data, view.places[plot_model.predict(data.X) != data.codes], "wrong now")
        if frame.row is not None:
            _highlight(ax, data, view.places[data.places_of([frame.row])])
        where = regions.inequality(plot_model.line, data, plot_model.tie)
        style.headline(ax, frame.title, [where, *notes, note, data.note])
        look = {"xycoords": ("axes fraction", "figure fraction"), "va": "bottom", "bbox": None}
        size = 15 if len(data.names) < 4 else 10
        style.tag(ax, weights_text(run, frame.updates), (0.5, 0), (0, 10), fontsize=size, **look)

    if path.suffix.lower() in GIF:
        write_gif(list(_pictures(ax, len(frames), draw)), path)
    else:
        write_pages((canvas.figure for _ in _in_turn(ax, len(frames), draw)), path)
    return path


def _frame(run: Trace, by: str, k: int) -> Frame:
    if k == 0:
        return Frame(0, "The start")
    if by == "epoch":
        updates = bisect_right(run.steps.applied, k, key=lambda index: run.steps[index].epoch)
        return Frame(updates, f"Epoch {k:,}: {count(run.mistakes[k - 1], 'mistake')}")
    step = run.steps[run.steps.applied[k - 1]]
    if run.problem.convention.batch:
        return Frame(k, f"Update {k:,}: all of epoch {step.epoch:,}")
    return Frame(k, f"Update {k:,}: epoch {step.epoch:,}, row {step.row + 1:,}", step.row)


def _in_turn(ax: Axes, n_frames: int, draw: Callable[[int], None]) -> Iterator[list[Artist]]:
    """Draw each frame, give the artists that it added, and take them away again."""
    lasting = set(ax.get_children())
    for k in range(n_frames):
        ax.set_facecolor("white")
        draw(k)
        passing = [artist for artist in ax.get_children() if artist not in lasting]
        yield passing
        for artist in passing:
            artist.remove()


def _pictures(ax: Axes, n_frames: int, draw: Callable[[int], None]) -> Iterator[Any]:
    """Ticks, labels and the legend take most of a frame's time, so they are drawn just once."""
    canvas: Any = ax.figure.canvas  # Agg's own methods have no types
    inside = [*ax.collections, *ax.lines, *ax.spines.values(), ax.title]
    for artist in inside:
        artist.set_animated(True)
    canvas.draw()
    surround = canvas.copy_from_bbox(ax.figure.bbox)
    for passing in _in_turn(ax, n_frames, draw):
        canvas.restore_region(surround)
        for artist in [ax.patch, *sorted(inside + passing, key=lambda artist: artist.zorder)]:
            ax.draw_artist(artist)
        yield np.array(canvas.buffer_rgba())


def _highlight(ax: Axes, data: PlotData, places: Floats) -> Any:
    (x, y), area = places.T, max(5 * data.area, 400)
    return ax.scatter(x, y, area, color=style.GOLD, linewidths=0, zorder=4.5, label="this row")
