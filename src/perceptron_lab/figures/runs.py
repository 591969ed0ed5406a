"""The boundaries that a traced run went through, in one picture or as a GIF."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from perceptron_lab.errors import InputError
from perceptron_lab.figures import regions, style
from perceptron_lab.figures.models import after_mistakes, data_of_run
from perceptron_lab.figures.points import PlotData, ring, scatter
from perceptron_lab.figures.saving import GIF, check_ending, write_gif
from perceptron_lab.figures.view import View, panel_size, view_of
from perceptron_lab.proofs.points import Floats
from perceptron_lab.rules.geometry import Boundary
from perceptron_lab.rules.numbers import is_sequence, spell
from perceptron_lab.tracing.running import Trace, trace
from perceptron_lab.writing.document import count
from perceptron_lab.writing.files import check_destinations

MAX_LINES = 100
MAX_RATES = 12
OUTCOMES = {"converged": "converged", "cycle": "a cycle", "limit": "not converged"}

MAX_FRAMES = 60
_TRAIL = 12


def history(run: Trace, *, ax: Axes | None = None) -> Axes:
    """The boundary after each update of a trace, from purple to yellow."""
    _check_two_classes(run)
    ax = style.panel(ax, _size(run))
    _draw_history(ax, run, ending(run).capitalize())
    return ax


def rates(
    X: Any,
    y: Any,
    rates: Sequence[Any] = (0.01, 0.1, 1),
    *,
    ax: style.AnyAxes | None = None,
    **settings: Any,
) -> Any:
    """The history at each learning rate, side by side. `settings` are those of `lab.trace`."""
    if not is_sequence(rates) or not 0 < len(rates) <= MAX_RATES or "rate" in settings:
        raise InputError(f"Give the rates as one list of 1 to {MAX_RATES} numbers.")
    runs = [trace(X, y, rate=rate, **settings) for rate in rates]
    _check_two_classes(runs[0])
    axes = style.panels(ax, [False] * len(runs), _size(runs[0]))
    for panel, run in zip(axes, runs, strict=True):
        title = f"Rate {spell(run.problem.convention.rate)}"
        notes = [f"{ending(run).capitalize()}."]
        if not any(run.problem.start[0]):
            notes.append("From a zero start the rate only rescales the weights.")
        _draw_history(panel, run, title, notes)
    return axes


def ending(run: Trace) -> str:
    updates, epochs = count(sum(run.mistakes), "update"), count(len(run.mistakes), "epoch")
    return f"{OUTCOMES[run.outcome]}: {updates}, {epochs}"


def check_run(run: object) -> None:
    if not isinstance(run, Trace):
        raise InputError(f"This figure needs a run from lab.trace, not a {type(run).__name__}.")


def evenly_spaced(size: int, most: int) -> list[int]:
    """Up to `most` evenly spaced indices, with the first and the last."""
    return [round(place) for place in np.linspace(0, size - 1, min(size, most))]


def view_of_run(run: Trace, data: PlotData) -> View:
    """One view for the whole run, chosen to suit its last weights."""
    view = view_of(data, after_mistakes(run, -1))
    if view.edge_on is None:
        return view
    return replace(view, labels=["distance from the last boundary", view.labels[1]])


def ends_after(run: Trace, k: int, view: View) -> Any:
    """The ends of the line after k mistakes; None for zero weights."""
    line = Boundary(*run.steps.weights_after(k))
    return view.corners(*view.cut(line)) if line.exists else None


def colour_scale(run: Trace, first: int = 0) -> Any:
    """Purple for the first update that can be seen, and yellow for the last."""
    last = max(sum(run.mistakes), 1)
    return ScalarMappable(Normalize(min(first, last - 1), last), colormaps["viridis"])


def _check_two_classes(run: Trace) -> None:
    check_run(run)
    if not run.problem.binary:
        raise InputError("A run on three or more classes has no single boundary to follow.")


def _size(run: Trace) -> tuple[float, float]:
    width, height = panel_size(data_of_run(run))
    return width + 0.6, height


def _draw_history(ax: Axes, run: Trace, title: str, notes: Sequence[str] = ()) -> None:
    data, total = data_of_run(run), len(run.steps.states)
    view = view_of_run(run, data)
    view.frame(ax)
    lines = {k: ends_after(run, k, view) for k in evenly_spaced(total, MAX_LINES)}
    drawn = {k: ends for k, ends in lines.items() if ends is not None and len(ends) > 1}
    colours = colour_scale(run, min(drawn, default=0))
    for k, ends in drawn.items():
        look: dict[str, Any] = {"linewidth": 2.4 if len(drawn) < 30 else 1.3}
        if k == total - 1:  # yellow on white needs an edge
            edge = withStroke(linewidth=6, foreground=style.INK)
            look = {"linewidth": 3.6, "path_effects": [edge], "label": "last boundary"}
        ax.plot(*ends.T, color=colours.to_rgba(k), zorder=3, gid=f"update {k}", **look)
    last = [ax.lines[-1]] if total - 1 in drawn else []
    style.legend(ax, scatter(ax, data, view.places) + last)
    bar = ax.figure.colorbar(colours, cax=ax.inset_axes((1.03, 0, 0.035, 1)))
    bar.set_label("update", **style.TEXT)
    bar.set_ticks(MaxNLocator(5, integer=True))
    bar.ax.tick_params(labelsize=12, colors=style.GREY)
    bar.outline.set_visible(False)

    zero = sum(ends is None for ends in lines.values())
    outside = len(lines) - len(drawn) - zero
    repeats = len(drawn) - len({ends.round(12).tobytes() for ends in drawn.values()})
    unseen = [
        f"{number:,} {why}"
        for number, why in [
            (zero, "with zero weights"),
            (outside, "outside the picture"),
            (repeats, "under a later line"),
        ]
        if number
    ]
    notes = list(notes)
    if len(lines) < total:
        notes.append(f"{len(lines)} of {total:,} boundaries, evenly spaced.")
    if unseen:
        notes.append(f"Not seen: {', '.join(unseen)}.")
    if view.projected:
        notes += [view.note, "Earlier boundaries show only where they cut this slice."]
    style.headline(ax, title, [*notes, data.note])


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
    frames = [_frame(run, by, k) for k in evenly_spaced(total, MAX_FRAMES - 1)]
    frames.append(Frame(frames[-1].mistakes, ending(run).capitalize()))
    note = f"Showing {MAX_FRAMES - 2} of {total - 1:,} {by}s." if total >= MAX_FRAMES else ""

    data = data_of_run(run, [frame.row for frame in frames if frame.row is not None])
    view = view_of_run(run, data)
    # Fixed margins: an automatic layout would shift from frame to frame.
    body = 1.44 if view.width == 1 else 4.8
    below = 1.15 + 0.27 * (min(len(data.classes), 40) // 3)
    height = below + body + (1.4 if view.projected else 1)
    canvas = FigureCanvasAgg(Figure((6.4, height), dpi=100, facecolor="white"))
    ax = canvas.figure.add_axes((0.155, below / height, 0.75, body / height))
    view.frame(ax)
    keys = ring(ax, data, view.places[:1], "wrong now")
    keys += [_highlight(ax, data, view.places[:1])] if by == "update" else []
    style.legend(ax, scatter(ax, data, view.places) + keys)
    for key in keys:
        key.remove()
    lines: list[Any] = [
        ends_after(run, f.mistakes, view) if run.problem.binary else None for f in frames
    ]
    seen = [k for k, ends in enumerate(lines) if ends is not None and len(ends) > 1]
    colours = colour_scale(run, frames[min(seen, default=0)].mistakes)

    def draw(k: int) -> None:
        frame = frames[k]
        plot_model = after_mistakes(run, frame.mistakes)
        notes = regions.shade(ax, plot_model, data, view)
        trail = [earlier for earlier in seen if k - _TRAIL <= earlier < k]
        look: Any = {"linewidths": 1.5, "alpha": 0.6, "zorder": 3}
        look["colors"] = [colours.to_rgba(frames[earlier].mistakes) for earlier in trail]
        ax.add_collection(LineCollection([lines[earlier] for earlier in trail], **look))
        ring(ax, data, view.places[plot_model.predict(data.X) != data.codes], "wrong now")
        if frame.row is not None:
            _highlight(ax, data, view.places[data.places_of([frame.row])])
        where = regions.inequality(plot_model.line, data, plot_model.tie)
        style.headline(ax, frame.title, [where, *notes, note, data.note])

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


def _pictures(ax: Axes, n_frames: int, draw: Callable[[int], None]) -> Iterator[Any]:
    """Ticks, labels and the legend take most of a frame's time, so they are drawn just once."""
    canvas: Any = ax.figure.canvas  # Agg's own methods have no types
    lasting = set(ax.get_children())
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


def _highlight(ax: Axes, data: PlotData, places: Floats) -> Any:
    (x, y), area = places.T, max(5 * data.area, 400)
    return ax.scatter(x, y, area, color=style.GOLD, linewidths=0, zorder=4.5, label="this row")
