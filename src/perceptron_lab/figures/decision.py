"""A model's regions over its data, with the mistakes ringed."""

from collections.abc import Sequence
from typing import Any

from perceptron_lab.figures import regions, style
from perceptron_lab.figures.dots import FEW_ROWS, Dots, ring, scatter
from perceptron_lab.figures.models import Judge, judged
from perceptron_lab.figures.runs import ending
from perceptron_lab.figures.view import View, panel_size, view_of
from perceptron_lab.rules.stopping import Stop
from perceptron_lab.tracing.record import Trace


def boundary(
    model: Any, X: Any = None, y: Any = None, *, names: Sequence[str] | None = None, ax: Any = None
) -> Any:
    """Where a model predicts each class, with its weight vector and its mistakes.

    `model` is a fitted classifier or pipeline, a Network, a Boundary, a result of `lab.solve`,
    or a trace, which brings its own X and y. One column gives a number line. Three give a plane
    if the model is linear and `ax` is 3-D or left out. The rest give a labelled projection.
    """
    judge, dots = judged(model, X, y, names)
    [ax] = style.panels(ax, [has_plane(judge)], panel_size(dots))
    unfinished = isinstance(model, Trace) and model.outcome != Stop.CONVERGED
    draw_decision(ax, judge, dots, note=f"{ending(model).capitalize()}." if unfinished else "")
    return ax


def has_plane(judge: Judge) -> bool:
    return judge.line is not None and len(judge.line.w) == 3


def draw_decision(ax: Any, judge: Judge, dots: Dots, title: str = "", note: str = "") -> View:
    view = view_of(dots, judge, style.is_solid(ax))
    view.frame(ax)
    wrong = judge.predict(dots.X) != dots.codes
    notes = regions.shade(ax, judge, dots, view)
    if style.is_solid(ax) and len(wrong) <= FEW_ROWS:
        for x, y, z in view.places:  # stems show how deep each point stands
            ax.plot([x, x], [y, y], [view.low[2], z], ":", color=style.GREY, linewidth=1.2)
    entries = scatter(ax, dots, view.places) + ring(ax, dots, view.places[wrong], "mistake")
    style.legend(ax, entries)
    rows = f"{len(wrong):,}" + " sampled" * bool(dots.note)
    tally = f"{wrong.sum():,} of {rows} wrong" if wrong.any() else f"all {rows} right"
    style.headline(
        ax,
        f"{title}: {tally}" if title else tally.capitalize(),
        [note, regions.inequality(judge.line, dots, judge.tie), *notes, dots.note],
    )
    return view
