"""Figures that are graphs: mistakes per epoch, and what a unit does with its score."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from perceptron_lab.errors import InputError
from perceptron_lab.figures import style
from perceptron_lab.gradients.activations import ACTIVATIONS, STEP, output_of, slope_at
from perceptron_lab.rules.numbers import nearest_float
from perceptron_lab.rules.update import TIES
from perceptron_lab.tracing.problem import PRESETS
from perceptron_lab.tracing.running import Trace
from perceptron_lab.writing.document import count

_MAX_BARS = 40
_SLOPES = {
    "step": "Flat on both sides: no gradient to learn by.",
    "sigmoid": "A smooth step: its slope says which way to move.",
    "tanh": "A sigmoid that runs from −1 to 1.",
    "relu": "A slope of 1 wherever the unit is on.",
}


def mistakes(run: object, *, title: str | None = None, ax: Axes | None = None) -> Axes:
    """The mistakes in each epoch of a trace, or of a fitted estimator or pipeline.

    The delta rule lowers a squared error, not a count, so that is drawn for it.
    """
    if isinstance(run, Trace) and run.problem.convention.rule == "delta":
        return style.titled(_squared_error(run, ax), title)
    if isinstance(steps := getattr(run, "steps", None), list):  # a pipeline
        run = steps[-1][1]
    counts = np.asarray(getattr(run, "mistakes_", getattr(run, "mistakes", ())))
    if not counts.size:
        raise InputError(
            f"This {type(run).__name__} has no record of mistakes: give a trace, or one of our "
            "estimators once fitted."
        )
    ax = style.panel(ax, (8, 4.8))
    epochs = np.arange(1, len(counts) + 1)
    if len(counts) <= _MAX_BARS:
        bars = ax.bar(epochs, counts, color=style.POSITIVE, width=0.7)
        if len(counts) * len(str(counts.max())) <= _MAX_BARS:
            ax.bar_label(bars, [f"{number:,}" for number in counts], padding=3, **style.TEXT)
        ax.set_xlim(0.4, len(counts) + 0.6)
    else:
        ax.plot(epochs, counts, color=style.POSITIVE, linewidth=2 if len(counts) < 300 else 1)
    ax.set_ylim(0, 1.15 * max(counts.max(), 1))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    _graph(ax, "epoch", "mistakes")
    last = f"{counts[-1]:,} in the last" if counts[-1] else "the last is clean"
    notes = [f"{count(len(counts), 'epoch')}; {last}."]
    if cycle := getattr(run, "cycle", None):
        notes.append(f"A cycle of {count(cycle.period, 'epoch')} repeats for ever.")
    style.headline(ax, "Mistakes in each epoch", notes)
    return style.titled(ax, title)


def _squared_error(run: Trace, ax: Axes | None) -> Axes:
    errors = np.array([*map(nearest_float, run.squared_errors)])
    ax = style.panel(ax, (8, 4.8))
    marker = "o" if len(errors) <= _MAX_BARS else ""
    ax.plot(
        np.arange(1, len(errors) + 1), errors, marker=marker, color=style.POSITIVE, linewidth=2.5
    )
    if errors[-1] > 100 * errors[0] > 0:  # too high a rate makes it grow geometrically
        ax.set_yscale("log")
    else:
        ax.set_ylim(bottom=0)
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    _graph(ax, "epoch", "Σ (y − score)²")
    last = f"{errors[-1]:.3g} in the last, which has {count(run.mistakes[-1], 'mistake')}"
    style.headline(ax, "Squared error in each epoch", [f"{count(len(errors), 'epoch')}; {last}."])
    return ax


def activations(
    names: Sequence[str] = ("step", "sigmoid"),
    *,
    convention: str | None = None,
    tie: str | None = None,
    title: str | None = None,
    ax: style.AnyAxes | None = None,
) -> Any:
    """Each of "step", "sigmoid", "tanh" and "relu" that is named, with its slope.

    The step runs from 0 to 1 and fires at 0, unless a `convention` or a `tie` says otherwise.
    """
    low, tie = step_of(convention, tie)
    names = [names] if isinstance(names, str) else names
    if not names or set(names) - set(_SLOPES):
        raise InputError(f"The activations are {', '.join(_SLOPES)}; not {names!r}.")
    axes = style.panels(ax, [False] * len(names), (5.8, 5))
    # The gap at 0 keeps a jump from being drawn as a steep slope.
    z = np.concatenate([np.linspace(-6, -1e-9, 200), [np.nan], np.linspace(0, 6, 200)])
    for panel, name in zip(axes, names, strict=True):
        kind = ACTIVATIONS.index(name)
        output = low + (1 - low) * output_of(kind, z) if kind == STEP else output_of(kind, z)
        slope = 0 * z if kind == STEP else slope_at(kind, output) + 0 * z
        curves = panel.plot(z, output, color=style.POSITIVE, linewidth=4, label="output")
        curves += panel.plot(z, slope, "--", color=style.NEGATIVE, linewidth=2.5, label="slope")
        if kind == STEP:
            step_ends(panel, 0, (low, 1), tie)
        _graph(panel, "score  w·x + b", "")
        style.legend(panel, curves)
        style.headline(panel, "ReLU" if name == "relu" else name.capitalize(), [_SLOPES[name]])
    return style.titled(axes, title)


def step_of(convention: str | None, tie: str | None) -> tuple[int, str]:
    """A step's lower output, and what it makes of a score of 0."""
    if convention and tie:
        raise InputError("Give a convention or a tie, but not both.")
    if convention is not None:
        if (chosen := PRESETS.get(str(convention).upper())) is None:
            raise InputError(f"convention must be 'A' or 'B', not {convention!r}.")
        return -1 if chosen[0] == "signed" else 0, chosen[1]
    if tie not in (None, *TIES):
        raise InputError(f"tie must be one of {', '.join(TIES)}, not {tie!r}.")
    return 0, tie or "positive"


def step_ends(ax: Axes, x: float, heights: tuple[float, float], tie: str) -> None:
    """The two ends of a step's jump. The filled one is its value there."""
    fills = [style.POSITIVE if tie == side else "white" for side in ("negative", "positive")]
    ax.scatter([x, x], heights, s=90, c=fills, edgecolors=style.POSITIVE, linewidths=2.5, zorder=4)


def _graph(ax: Axes, across: str, up: str) -> None:
    style.label_axes(ax, [across, up])
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color="#e6e8ec")
    ax.set_axisbelow(True)
