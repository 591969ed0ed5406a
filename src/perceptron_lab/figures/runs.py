"""The boundaries that a traced run went through."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from perceptron_lab.errors import InputError
from perceptron_lab.figures import style
from perceptron_lab.figures.dots import Dots, scatter
from perceptron_lab.figures.models import after_mistakes, dots_of_run
from perceptron_lab.figures.view import View, panel_size, view_of
from perceptron_lab.rules.geometry import Boundary
from perceptron_lab.rules.numbers import is_sequence, spell
from perceptron_lab.tracing.record import Trace
from perceptron_lab.tracing.running import trace
from perceptron_lab.writing.document import count

MOST_LINES = 100
MOST_RATES = 12
OUTCOMES = {"converged": "converged", "cycle": "a cycle", "limit": "not converged"}


def history(run: Trace, *, ax: Any = None) -> Any:
    """The boundary after each update of a trace, from purple to yellow."""
    _check_two_classes(run)
    [ax] = style.panels(ax, [False], _size(run))
    _draw_history(ax, run, ending(run).capitalize())
    return ax


def rates(
    X: Any, y: Any, rates: Sequence[Any] = (0.01, 0.1, 1), *, ax: Any = None, **settings: Any
) -> Any:
    """The history at each learning rate, side by side. `settings` are those of `lab.trace`."""
    if not is_sequence(rates) or not 0 < len(rates) <= MOST_RATES or "rate" in settings:
        raise InputError(f"Give the rates as one list of 1 to {MOST_RATES} numbers.")
    runs = [trace(X, y, rate=rate, **settings) for rate in rates]
    _check_two_classes(runs[0])
    axes = style.panels(ax, [False] * len(runs), _size(runs[0]))
    note = "From a zero start the rate only rescales the weights."
    for panel, run in zip(axes, runs, strict=True):
        title = f"Rate {spell(run.problem.convention.rate)}"
        notes = [f"{ending(run).capitalize()}.", note * (not any(run.problem.start[0]))]
        _draw_history(panel, run, title, notes)
    return axes


def ending(run: Trace) -> str:
    updates, epochs = count(sum(run.mistakes), "update"), count(len(run.mistakes), "epoch")
    return f"{OUTCOMES[run.outcome]}: {updates}, {epochs}"


def check_run(run: Any) -> None:
    if not isinstance(run, Trace):
        raise InputError(f"This figure needs a run from lab.trace, not a {type(run).__name__}.")


def spread(size: int, most: int) -> list[int]:
    """Up to `most` evenly spaced indices, with the first and the last."""
    return [round(place) for place in np.linspace(0, size - 1, min(size, most))]


def view_of_run(run: Trace, dots: Dots) -> View:
    """One view for the whole run, chosen to suit its last weights."""
    view = view_of(dots, after_mistakes(run, -1))
    if view.edge_on is None:
        return view
    return replace(view, labels=["distance from the last boundary", view.labels[1]])


def ends_after(run: Trace, k: int, view: View) -> Any:
    """The ends of the line after k mistakes; None for zero weights."""
    line = Boundary(*run.steps.weights_after(k))
    return view.corners(*view.cut(line)) if line.exists else None


def shades(run: Trace, first: int = 0) -> Any:
    """Purple for the first update that can be seen, and yellow for the last."""
    last = max(sum(run.mistakes), 1)
    return ScalarMappable(Normalize(min(first, last - 1), last), colormaps["viridis"])


def _check_two_classes(run: Trace) -> None:
    check_run(run)
    if not run.problem.binary:
        raise InputError("A run on three or more classes has no single boundary to follow.")


def _size(run: Trace) -> tuple[float, float]:
    width, height = panel_size(dots_of_run(run))
    return width + 0.6, height


def _draw_history(ax: Any, run: Trace, title: str, notes: Sequence[str] = ()) -> None:
    dots, total = dots_of_run(run), len(run.steps.states)
    view = view_of_run(run, dots)
    view.frame(ax)
    lines = {k: ends_after(run, k, view) for k in spread(total, MOST_LINES)}
    drawn = {k: ends for k, ends in lines.items() if ends is not None and len(ends) > 1}
    colours = shades(run, min(drawn, default=0))
    for k, ends in drawn.items():
        look: dict[str, Any] = {"linewidth": 2.4 if len(drawn) < 30 else 1.3}
        if k == total - 1:  # yellow on white needs an edge
            edge = withStroke(linewidth=6, foreground=style.INK)
            look = {"linewidth": 3.6, "path_effects": [edge], "label": "last boundary"}
        ax.plot(*ends.T, color=colours.to_rgba(k), zorder=3, gid=f"update {k}", **look)
    last = [ax.lines[-1]] if total - 1 in drawn else []
    style.legend(ax, scatter(ax, dots, view.places) + last)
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
    style.headline(
        ax,
        title,
        [
            *notes,
            f"{len(lines)} of {total:,} boundaries, evenly spaced." * (len(lines) < total),
            f"Not seen: {', '.join(unseen)}." * bool(unseen),
            view.note,
            "Earlier boundaries show only where they cut this slice." * view.projected,
            dots.note,
        ],
    )
