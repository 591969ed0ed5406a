"""A proof as a picture: two hulls that meet, or the margin between them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Polygon

from perceptron_lab.errors import InputError
from perceptron_lab.figures import regions, style
from perceptron_lab.figures.models import PlotModel, of_line
from perceptron_lab.figures.points import Indices, PlotData, plot_data, ring, scatter
from perceptron_lab.figures.view import View, view_of
from perceptron_lab.proofs.exact_margin import SupportedLine
from perceptron_lab.proofs.points import Floats
from perceptron_lab.proofs.proof import JointProof, Proof
from perceptron_lab.proofs.report import verdict
from perceptron_lab.rules.geometry import Boundary, hull_corners
from perceptron_lab.rules.numbers import spell
from perceptron_lab.writing.document import short

MAX_PANELS = 12
_MARGIN_SECONDS = 3


def proof(
    proof: Proof | JointProof | Mapping[Any, Proof],
    *,
    title: str | None = None,
    ax: style.AnyAxes | None = None,
) -> Any:
    """Each class's convex hull, and a point in both or the widest margin between them.

    The proofs for three or more classes get a panel each, up to twelve. A joint proof gets one.
    """
    if isinstance(proof, JointProof):
        [panel] = style.panels(ax, [False], _panel_size(proof))
        _draw_joint(panel, proof)
        return style.titled(panel, title)
    proofs = list(proof.values()) if isinstance(proof, Mapping) else [proof]
    if not proofs or not all(isinstance(each, Proof) for each in proofs):
        raise InputError(f"Give a result of lab.separability, not a {type(proof).__name__}.")
    shown = proofs[:MAX_PANELS]
    axes = style.panels(ax, [False] * len(shown), _panel_size(shown[0]))
    note = f"The first {len(shown)} of {len(proofs):,} proofs." if len(shown) < len(proofs) else ""
    for panel, each in zip(axes, shown, strict=True):
        draw_proof(panel, each, note, _MARGIN_SECONDS / len(shown))
    return style.titled(axes if isinstance(proof, Mapping) else axes[0], title)


def _panel_size(proof: Proof | JointProof) -> tuple[float, float]:
    return (7, 4.2) if proof.question.points.width == 1 else (6, 7.2)


def best_line(
    proof: Proof, seconds: float = _MARGIN_SECONDS
) -> tuple[Boundary | None, SupportedLine | None]:
    """The widest line and its margin if that is found in time, or else the proof's own line."""
    found = proof.widest(seconds) if proof.separable and not proof.question.trivial else None
    widest = found.to_show()[0] if found else None
    return (Boundary(*widest.line) if widest else proof.boundary), widest


def draw_proof(ax: Axes, proof: Proof, note: str = "", seconds: float = _MARGIN_SECONDS) -> None:
    question = proof.question
    line, widest = best_line(proof, seconds)
    marked = np.searchsorted(
        question.points.source_rows, widest.support if widest else proof.rows or ()
    )
    sides = (question.negative_class, question.positive_class)
    classes = ["the rest" if label is None else label for label in sides]
    numbered = plot_data(question.points, question.positive * 1, question.names, [0, 1], marked)
    data = replace(numbered, classes=classes)
    plot_model = None if line is None else of_line(line)
    # With no bias a conflict is among the rows y·x, whose one hull holds the origin.
    signed = proof.separable is False and not question.fit_intercept
    if signed:
        X = np.where(data.codes[:, None], data.X, -data.X)
        data = replace(data, X=X, classes=[f"{short(classes[0], 25)}, negated", classes[1]])
    view, marked = _view(data, plot_model, question.fit_intercept), data.places_of(marked)
    if view.width == 1:  # hulls in lanes of their own would never be seen to meet
        view = replace(view, places=view.place(data.X))
    view.frame(ax)
    if signed:
        _draw_hull(ax, view.places, style.GREY)
    else:
        for code in np.unique(data.codes):
            _draw_hull(ax, view.places[data.codes == code], data.colours[code])
    entries = scatter(ax, data, view.places)
    if plot_model:
        title = "Separable" + (f", with a margin of {_rough(widest.margin)}" if widest else "")
        notes = [regions.inequality(line, data), *regions.shade(ax, plot_model, data, view, False)]
        if widest:
            entries += _margin(ax, view, widest)
            entries += ring(ax, data, view.places[marked], "support")
        if not question.fit_intercept:
            origin = view.place(np.zeros(view.width))
            entries += ax.plot(*origin, "+", color=style.INK, ms=16, zorder=7, label="origin")
    elif proof.multipliers:
        title = "Not separable: the hulls meet"
        notes = [
            "The star is a weighted mean of each class's ringed rows, so it would have to lie on "
            "both sides.",
            view.note,
        ]
        if signed:
            title = "Not separable with no bias"
            notes[0] = (
                "With the negative rows negated, every score must be positive. But the origin, "
                "which scores 0, is a weighted mean of the ringed rows."
            )
        elif view.projected:
            notes.append("The hulls may overlap less than their shadows do.")
        entries += ring(ax, data, view.places[marked], "conflict")
        entries.append(
            _meeting(
                ax, view, data, marked, proof.multipliers, "origin" if signed else "in both hulls"
            )
        )
    else:
        title = "Undecided"
        notes = [
            f"{proof.obstacle.capitalize()}.",
            view.note,
        ]
    style.legend(ax, entries)
    style.headline(ax, title, [*notes, _scope(question.scope), data.note, note])


def _draw_joint(ax: Axes, proof: JointProof) -> None:
    """Each class's hull, with the regions of the proof's weights or the rows of its conflict."""
    question, marked = proof.question, np.unique(np.array(proof.rows or (), int))
    codes = list(range(len(proof.classes)))
    numbered = plot_data(question.points, question.codes, question.names, codes, marked)
    data, plot_model = replace(numbered, classes=list(proof.classes)), None
    if proof.w and proof.b and len(codes) > 1:
        whole = np.column_stack([np.array(proof.w, object), np.array(proof.b, object)])
        units = (whole / np.abs(whole).max()).astype(float)
        W, b = units[:, :-1], units[:, -1]
        plot_model = PlotModel(lambda X: (X @ W.T + b).argmax(axis=1), weights=W)
    view = _view(data, plot_model, question.fit_intercept)
    view.frame(ax)
    for code in codes:
        _draw_hull(ax, view.places[data.codes == code], data.colours[code])
    entries = scatter(ax, data, view.places)
    entries += ring(ax, data, view.places[data.places_of(marked)], "conflict")
    notes = regions.shade(ax, plot_model, data, view) if plot_model else [view.note]
    if proof.rows:
        notes.append("No linear scores get all the ringed rows right.")
    rule = "argmax" if question.fit_intercept else "argmax with no bias"
    title = "Undecided" if proof.obstacle else f"{verdict(proof).capitalize()} by {rule}"
    style.legend(ax, entries)
    style.headline(ax, title, [*notes, _scope(question.scope), data.note])


def _view(data: PlotData, plot_model: PlotModel | None, fit_intercept: bool) -> View:
    """With no bias, the picture takes in the origin."""
    if fit_intercept:
        return view_of(data, plot_model)
    X = np.vstack([data.X, np.zeros(len(data.names))])
    view = view_of(replace(data, X=X, codes=np.append(data.codes, 0)), plot_model)
    return replace(view, places=view.places[:-1])


def _draw_hull(ax: Axes, places: Floats, colour: str) -> None:
    look: Any = {"facecolor": to_rgba(colour, 0.2), "edgecolor": colour}
    outline = hull(places)
    width = 2 if len(outline) > 2 else 4
    ax.add_patch(Polygon(outline, linewidth=width, joinstyle="round", zorder=3, **look))


def _scope(scope: str) -> str:
    return f"For this verdict: {short(scope, 200)}." if scope else ""


def _rough(value: float) -> str:
    return f"{value:,.0f}" if 100 <= value < 1e9 else f"{value:.3g}"


def hull(places: Floats) -> Floats:
    return np.array(hull_corners(map(tuple, places.tolist())))


def _margin(ax: Axes, view: View, widest: SupportedLine) -> list[Any]:
    edges = []
    for score in (-widest.level, widest.level):
        ends = view.corners(*view.cut(Boundary(widest.line.w, widest.line.b - score)))
        if len(ends) > 1:
            edges += ax.plot(*ends.T, "--", color=style.GREY, zorder=4, label="margin")
    return edges[:1]


def _meeting(
    ax: Axes, view: View, data: PlotData, marked: Indices, multipliers: Any, label: str
) -> Any:
    """The point that the conflict averages to, tied to the rows that make it."""
    places = view.places[marked]
    meeting = np.array(multipliers, float) @ places / float(sum(multipliers))
    if len(marked) <= 12:
        for place, code in zip(places, data.codes[marked], strict=True):
            tie = np.array([place, meeting]).T
            ax.plot(*tie, color=data.colours[code], linewidth=2, zorder=4)
    apart = np.linalg.norm((places[:, None] - places) / (view.high - view.low), axis=2)
    if (apart + np.eye(len(places))).min() > 0.12:
        for place, share in zip(places, multipliers, strict=True):
            text = f"{float(share):.2g}" if share.denominator > 99 else spell(share)
            rise = (data.area**0.5 + 14) * (1 if place[1] >= meeting[1] else -1)
            style.tag(ax, f"× {text}", place, (0, rise))
    # Smaller when it sits on a row, which would otherwise be hidden.
    on_row = (np.linalg.norm((places - meeting) / (view.high - view.low), axis=1) < 0.02).any()
    look: dict[str, Any] = {
        "color": style.GOLD,
        "edgecolors": style.INK,
        "marker": "*",
        "zorder": 7,
    }
    return ax.scatter(meeting[0], meeting[1], s=170 if on_row else 520, label=label, **look)
