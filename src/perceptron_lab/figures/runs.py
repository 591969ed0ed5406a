"""The boundaries that a traced run went through, and one of its updates as vectors."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from perceptron_lab.data import given
from perceptron_lab.errors import InputError
from perceptron_lab.figures import regions, style
from perceptron_lab.figures.models import after_updates, data_of_run
from perceptron_lab.figures.points import FEW_ROWS, PlotData, scatter
from perceptron_lab.figures.view import View, panel_size, view_of
from perceptron_lab.rules.geometry import Boundary
from perceptron_lab.rules.numbers import is_sequence, spell
from perceptron_lab.tracing.problem import RULES
from perceptron_lab.tracing.running import Trace, trace
from perceptron_lab.writing.document import count, listing, short

MAX_LINES = 100
MAX_RATES = 12
OUTCOMES = {"converged": "converged", "cycle": "a cycle", "limit": "not converged"}

_MAX_NUMBERED_LINES = 12


def history(run: Trace, *, title: str | None = None, ax: Axes | None = None) -> Axes:
    """The boundary after each update of a trace, from purple to yellow."""
    _check_two_classes(run)
    ax = style.panel(ax, _size(run))
    _draw_history(ax, run, _history_view(run), ending(run).capitalize())
    return style.titled(ax, title)


def rates(
    X: Any,
    y: Any,
    rates: Sequence[Any] = (0.01, 0.1, 1),
    *,
    title: str | None = None,
    ax: style.AnyAxes | None = None,
    **settings: Any,
) -> Any:
    """The history at each learning rate, side by side. `settings` are those of `lab.trace`.

    From zero every rate draws the same lines, so the start is not zero unless `w0` says so.
    """
    if not is_sequence(rates) or not 0 < len(rates) <= MAX_RATES or "rate" in settings:
        raise InputError(f"Give the rates as one list of 1 to {MAX_RATES} numbers.")
    if settings.get("w0") is None:
        settings["w0"] = ["-0.15" if j % 2 else "0.25" for j in range(given.shape_of(X)[1])]
        if settings.get("learn_bias", True):
            settings.setdefault("b0", "0.02")  # which keeps the lines off a gate's points
    runs = [trace(X, y, rate=rate, **settings) for rate in rates]
    _check_two_classes(runs[0])
    axes = style.panels(ax, [False] * len(runs), _size(runs[0]))
    views = [_history_view(run) for run in runs]
    if not views[0].projected:  # panels are compared at one scale
        views = [max(views, key=lambda view: view.high[0])] * len(runs)
    for panel, run, view in zip(axes, runs, views, strict=True):
        notes = [f"{ending(run).capitalize()}."]
        if not any(run.problem.start[0]):
            notes.append("From a zero start the rate only rescales the weights.")
        _draw_history(panel, run, view, f"Rate {spell(run.problem.convention.rate)}", notes)
    return style.titled(axes, title)


def update(
    run: Trace, step: int | None = None, *, title: str | None = None, ax: Axes | None = None
) -> Axes:
    """One update of a trace as vectors: the old w, the change, and the new w.

    `step` counts from 1, as in the table. By default it is the first update that turns w.
    """
    _check_two_classes(run)
    if (width := len(run.problem.names)) != 2:
        raise InputError(f"An update is drawn as vectors for two inputs, not {width:,}.")
    k = _chosen_update(run, step)
    (old, old_b), (new, new_b) = run.steps.weights_after(k - 1), run.steps.weights_after(k)
    change = [after - before for before, after in zip(old, new, strict=True)]
    if max(map(abs, [*old, *new])) > 1e100:
        raise InputError("These weights have grown too large to draw. Lower the rate.")
    origin, start, end = corners = np.array([(0, 0), old, new], float)
    ax = style.panel(ax, (6.4, 7.4))
    style.label_axes(ax, ["w₁", "w₂"])
    middle = (corners.min(axis=0) + corners.max(axis=0)) / 2
    reach = 1.05 * (np.ptp(corners, axis=0).max() or 1)
    ax.set(xlim=middle[0] + [-reach, reach], ylim=middle[1] + [-reach, reach], box_aspect=1)
    ax.locator_params(nbins=5, steps=[1, 2, 5, 10])
    for through_origin in (ax.axhline, ax.axvline):
        through_origin(0, color="#c3c7cf", linewidth=1, zorder=1)
    arrows = [
        ("old w", old, origin, start, style.GREY, 7),
        (_formula(run), change, start, end, "#c77700", 4.5),
        ("new w", new, origin, end, style.POSITIVE, 2.5),
    ]
    for n, (name, values, tail, head, colour, thickness) in enumerate(arrows):
        if (along := head - tail).any():  # thinner in turn, so that none hides another
            style.arrow(ax, tail, head, colour, linewidth=thickness, gid=name)
            out = np.array([-along[1], along[0]]) / np.hypot(*along)
            away = out @ (tail - corners.mean(axis=0)) / reach
            out *= np.sign(away) if abs(away) > 1e-9 else (-1, 1, -1)[n]
        else:
            ax.plot(*tail, "o", color=colour, markersize=10, zorder=4)
            out = -np.sign(corners.mean(axis=0) - tail - 1e-9 * reach) * 0.7
        look = {"color": colour, "fontsize": 14, "weight": "bold", "bbox": None}
        look["ha"] = "left" if out[0] > 0.2 else "right" if out[0] < -0.2 else "center"
        look["va"] = "bottom" if out[1] > 0.2 else "top" if out[1] < -0.2 else "center"
        text = f"{name}\n{style.vector(values)}"
        style.tag(ax, text, (tail + head) / 2, tuple(10 * out), **look)
    cause = run.steps[run.steps.applied[k - 1]]
    notes = []
    if not run.problem.convention.batch:
        y = run.problem.convention.code(run.problem.sign(cause.row)).replace("-", "−")
        x, score = style.vector(cause.x), style.number(cause.score)
        notes.append(f"Row {cause.row + 1:,}: x = {x}, y = {y}, score {score}.")
    notes.append(f"The rate is {style.number(run.problem.convention.rate)}.")
    if old_b != new_b:
        notes.append(f"The bias goes from {style.number(old_b)} to {style.number(new_b)}.")
    style.headline(ax, f"The update at step {cause.number:,}", notes)
    return style.titled(ax, title)


def _formula(run: Trace) -> str:
    convention = run.problem.convention
    return f"rate·{'Σ ' if convention.batch else ''}{RULES[convention.rule]}"


def _chosen_update(run: Trace, step: int | None) -> int:
    """Its number, from 1."""
    steps = run.steps
    if not steps.applied:
        raise InputError("This run made no update: its starting weights were already right.")
    if step is None:
        pairs = list(enumerate(pairwise(state[0] for state in steps.states), 1))
        turns = (k for k, (old, new) in pairs if old[0] * new[1] != old[1] * new[0])
        moves = (k for k, (old, new) in pairs if old[:2] != new[:2])
        return next(chain(turns, moves), 1)
    numbers = [index + 1 for index in steps.applied]
    if step not in numbers:
        raise InputError(f"Step {step} made no update. Those that did: {listing(numbers, 12)}.")
    return numbers.index(step) + 1


def ending(run: Trace) -> str:
    updates, epochs = count(len(run.steps.applied), "update"), count(len(run.mistakes), "epoch")
    if run.problem.convention.rule == "delta" and run.outcome == "limit":
        return f"stopped: {updates}, {epochs}"  # it goes on updating even when every row is right
    return f"{OUTCOMES[run.outcome]}: {updates}, {epochs}"


def check_run(run: object) -> None:
    if not isinstance(run, Trace):
        raise InputError(f"This figure needs a run from lab.trace, not a {type(run).__name__}.")


def evenly_spaced(size: int, most: int) -> list[int]:
    """Up to `most` evenly spaced indices, with the first and the last."""
    return [round(place) for place in np.linspace(0, size - 1, min(size, most))]


def view_of_run(run: Trace, data: PlotData, updates: Iterable[int], most: float) -> View:
    """One view for the whole run: it suits the last weights, and widens to take in the others."""
    view = view_of(data, after_updates(run, -1))
    if view.edge_on is not None:
        view = replace(view, labels=["distance from the last boundary", view.labels[1]])
    if not run.problem.binary or view.projected:
        return view
    middle, reach, zoom = (view.low + view.high) / 2, (view.high - view.low) / 2, 1.0
    most = most if len(data.X) <= FEW_ROWS else 1.5  # a cloud of points must not shrink to a blot
    for k in updates:
        if (line := Boundary(*run.steps.weights_after(k))).exists:
            w, b = view.cut(line)
            needed = 1.3 * float(
                abs(w @ middle + b) / (abs(w) @ reach)
            )  # at 1, it touches a corner
            zoom = max(zoom, needed if needed <= most else 1)
    reach *= (zoom, 1) if view.width == 1 else zoom
    return replace(view, low=middle - reach, high=middle + reach)


def weights_text(run: Trace, k: int) -> str:
    """The weights after k updates; with many classes, a line for each of the first few."""
    w, b = run.steps.weights_after(k)
    if run.problem.binary:
        return f"w = {style.vector(w)}, b = {style.number(b)}"
    units = list(zip(run.problem.classes, w, b, strict=True))
    lines = [
        f"{short(c, 12)}: w = {style.vector(w)}, b = {style.number(b)}" for c, w, b in units[:4]
    ]
    return "\n".join(lines + (["…"] if len(units) > 4 else []))


def ends_after(run: Trace, k: int, view: View) -> Any:
    """The ends of the line after k updates; None for zero weights."""
    line = Boundary(*run.steps.weights_after(k))
    return view.corners(*view.cut(line)) if line.exists else None


def colour_scale(run: Trace, first: int = 0) -> Any:
    """Purple for the first update that can be seen, and yellow for the last."""
    last = max(len(run.steps.applied), 1)
    return ScalarMappable(Normalize(min(first, last - 1), last), colormaps["viridis"])


def _check_two_classes(run: Trace) -> None:
    check_run(run)
    if not run.problem.binary:
        raise InputError("A run on three or more classes has no single boundary to follow.")


def _size(run: Trace) -> tuple[float, float]:
    width, height = panel_size(data_of_run(run))
    return width + 0.6, height


def _history_view(run: Trace) -> View:
    updates = evenly_spaced(len(run.steps.states), MAX_LINES)
    return view_of_run(run, data_of_run(run), updates, most=2.5)


def _draw_history(ax: Axes, run: Trace, view: View, title: str, notes: Sequence[str] = ()) -> None:
    data, total = data_of_run(run), len(run.steps.states)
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
    if last and (margin := after_updates(run, -1).margin):
        notes = [*notes, regions.band(ax, view, run.boundary, margin)]
    style.legend(ax, scatter(ax, data, view.places) + last)
    bar = ax.figure.colorbar(colours, cax=ax.inset_axes((1.03, 0, 0.035, 1)))
    bar.set_label("update", **style.TEXT)
    bar.set_ticks(MaxNLocator(5, integer=True))
    bar.ax.tick_params(labelsize=12, colors=style.GREY)
    bar.outline.set_visible(False)

    sharing = defaultdict(list)  # a cycle comes back to the same lines
    for k, ends in drawn.items():
        sharing[(ends.round(12) + 0.0).tobytes()].append(k)
    repeats = len(drawn) - len(sharing)
    notes = [*notes, f"From {weights_text(run, 0)}.".replace(" ", "\N{NO-BREAK SPACE}")]
    if len(sharing) <= _MAX_NUMBERED_LINES:
        taken, repeats = list(view.places), 0
        for same in sharing.values():
            text = ", ".join(map(str, same if len(same) < 5 else [*same[:2], "…", same[-1]]))
            style.tag(ax, text, view.clear_spot(drawn[same[0]], taken), (0, 0), fontsize=12)
    zero = sum(ends is None for ends in lines.values())
    unseen = [
        f"{number:,} {why}"
        for number, why in [
            (zero, "with zero weights"),
            (len(lines) - len(drawn) - zero, "outside the picture"),
            (repeats, "under a later line"),
        ]
        if number
    ]
    if len(lines) < total:
        notes.append(f"{len(lines)} of {total:,} boundaries, evenly spaced.")
    if unseen:
        notes.append(f"Not seen: {', '.join(unseen)}.")
    if view.projected:
        notes += [view.note, "Earlier boundaries show only where they cut this slice."]
    style.headline(ax, title, [*notes, data.note])
