"""A model's regions over its data: in the input space, a hidden space or a feature space."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from perceptron_lab.data import given
from perceptron_lab.data.expansion import formulas_for
from perceptron_lab.data.formulas import BadValue, as_fractions
from perceptron_lab.errors import InputError
from perceptron_lab.figures import regions, style
from perceptron_lab.figures.diagram import network_of
from perceptron_lab.figures.hulls import best_line, draw_proof
from perceptron_lab.figures.models import PlotModel, of_line, of_network, prepare
from perceptron_lab.figures.points import FEW_ROWS, PlotData, plot_data, ring, scatter
from perceptron_lab.figures.runs import ending
from perceptron_lab.figures.view import View, panel_size, view_of
from perceptron_lab.networks.network import Network
from perceptron_lab.proofs.proof import Proof, separability
from perceptron_lab.rules.geometry import Boundary
from perceptron_lab.rules.stopping import Stop
from perceptron_lab.tracing.running import Trace

_MAX_TAGGED = 8
_MAX_FEATURES = 100


def boundary(
    model: object,
    X: Any = None,
    y: Any = None,
    *,
    names: Sequence[str] | None = None,
    positive: object = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Where a model predicts each class, with its weight vector and its mistakes.

    `model` is a fitted classifier or pipeline, a Network, a Boundary, a result of `lab.solve`,
    or a trace, which brings its own X and y. One column gives a number line. Three give a plane
    if the model is linear and `ax` is 3-D or left out. The rest give a labelled projection.
    `positive` names the class to draw as positive, which is a Boundary's or a Network's output 1.
    """
    plot_model, data = prepare(model, X, y, names, positive)
    ax = style.panel(ax, panel_size(data), has_plane(plot_model))
    note = ""
    if isinstance(model, Trace) and model.outcome != Stop.CONVERGED:
        note = f"{ending(model).capitalize()}."
    draw_decision(ax, plot_model, data, note=note)
    return style.titled(ax, title)


def has_plane(plot_model: PlotModel) -> bool:
    return plot_model.line is not None and len(plot_model.line.w) == 3


def draw_decision(
    ax: Axes, plot_model: PlotModel, data: PlotData, title: str = "", note: str = ""
) -> View:
    view = view_of(data, plot_model, style.is_3d(ax))
    view.frame(ax)
    wrong = plot_model.predict(data.X) != data.codes
    notes = regions.shade(ax, plot_model, data, view)
    if style.is_3d(ax) and len(wrong) <= FEW_ROWS:
        for x, y, z in view.places:  # stems show how deep each point stands
            ax.plot([x, x], [y, y], [view.low[2], z], ":", color=style.GREY, linewidth=1.2)
    entries = scatter(ax, data, view.places) + ring(ax, data, view.places[wrong], "mistake")
    style.legend(ax, entries)
    rows = f"{len(wrong):,} sampled" if len(wrong) < data.total else f"{len(wrong):,}"
    tally = f"{wrong.sum():,} of {rows} wrong" if wrong.any() else f"all {rows} right"
    style.headline(
        ax,
        f"{title}: {tally}" if title else tally.capitalize(),
        [note, regions.inequality(plot_model.line, data, plot_model.tie), *notes, data.note],
    )
    return view


def hidden(
    network: object,
    X: Any,
    y: Any,
    *,
    names: Sequence[str] | None = None,
    positive: object = None,
    title: str | None = None,
    ax: style.AnyAxes | None = None,
) -> Any:
    """The rows as given, and where the last hidden layer puts them. Takes a Network or an MLP."""
    net = network_of(network)
    if len(net.layers) < 2:
        raise InputError("This model has no hidden layer.")
    plot_model, data = prepare(network, X, y, names, positive)
    if len(data.names) != net.sizes[0]:
        raise InputError("The hidden space of a network with new features cannot be drawn.")
    last = of_network(Network(net.layers[-1:], net.activations[-1:]))
    if plot_model.flipped:
        last = last.flip()
    units = [f"h{j + 1}" for j in range(net.sizes[-2])]
    moved = replace(data, X=net.hidden(data.X).astype(float), names=units)
    axes = style.panels(ax, [False, has_plane(last)])
    inputs = draw_decision(axes[0], plot_model, data, "Input space")
    if len(net.layers) == 2 and len(units) <= _MAX_TAGGED and not inputs.projected:
        _tag_units(axes[0], inputs, net)
    view = draw_decision(axes[1], last, moved, "Hidden space")
    if not view.projected:
        pairs = zip(units, net.names[-2], strict=True)
        style.label_axes(axes[1], [_described(unit, name) for unit, name in pairs])
    if len(data.X) <= _MAX_TAGGED and len(data.names) <= 3 and not style.is_3d(axes[1]):
        _tag_origins(axes[1], view, data)
    return style.titled(axes, title)


def lift(
    X: Any,
    y: Any,
    feature: str | Sequence[str],
    *,
    names: Sequence[str] | None = None,
    positive: object = None,
    title: str | None = None,
    ax: style.AnyAxes | None = None,
) -> Any:
    """Two classes as given, and lifted by a new feature such as "x1*x2".

    If a plane separates the lifted rows, the first panel shows the curve that it stands for.
    If none does, the second panel shows the proof.
    """
    classes = given.sorted_classes(given.label_list(y, given.shape_of(X)[0]), positive)
    data = plot_data(X, y, names, classes)
    if len(data.classes) != 2:
        raise InputError(f"A lift shows two classes, but there are {len(data.classes)}.")
    formulas = formulas_for(feature, data.names)
    if not 0 < len(formulas) <= _MAX_FEATURES:
        raise InputError(f"A lift takes 1 to {_MAX_FEATURES} features, not {len(formulas):,}.")

    def lifted(rows: Any) -> Any:
        columns = dict(zip(data.names, rows.T, strict=True))
        return np.column_stack([rows, *(formula.values(columns) for formula in formulas)])

    try:
        exactly = lifted(as_fractions(data.X))
    except BadValue as bad:
        raise BadValue(int(data.rows[bad.row]), bad.column, bad.cause) from None
    moved = replace(data, X=exactly.astype(float), names=[*data.names, *(f.term for f in formulas)])
    labels = [data.classes[code] for code in data.codes]
    proof = separability(exactly, labels, names=moved.names, time_limit=10, positive=classes[1])
    assert isinstance(proof, Proof)
    line, _ = best_line(proof)
    if line is None:
        axes = style.panels(ax, [False, False])
        _draw_rows(axes[0], data)
        draw_proof(axes[1], proof, data.note)
        return style.titled(axes, title)
    plane = of_line(line)
    axes = style.panels(ax, [False, has_plane(plane)])
    draw_decision(axes[0], PlotModel(lambda rows: plane.predict(lifted(rows))), data, "Input space")
    draw_decision(axes[1], plane, moved, "Feature space")
    return style.titled(axes, title)


def _draw_rows(ax: Axes, data: PlotData) -> None:
    view = view_of(data)
    view.frame(ax)
    style.legend(ax, scatter(ax, data, view.places))
    style.headline(ax, "Input space", [view.note, data.note])


def _described(unit: str, name: str) -> str:
    return (
        unit
        if re.fullmatch(r"h[0-9._]*", name)
        else f"{style.typeset(unit)} = {style.typeset(name)}"
    )


def _tag_units(ax: Axes, view: View, net: Network) -> None:
    """Draw and name the line where each hidden unit's score is 0."""
    taken = list(view.places)
    for j, (w, b) in enumerate(zip(*net.layers[0], strict=True)):
        if w.any() and len(ends := view.corners(*view.cut(Boundary(w, b)))) > 1:
            ax.plot(*ends.T, "--", color=style.GREY, linewidth=1.5, zorder=3.5)
            name, place = style.subscripted("h", j + 1), view.clear_spot(ends, taken)
            style.tag(ax, name, place, (0, 0), fontsize=17, weight="bold")


def _tag_origins(ax: Axes, view: View, data: PlotData) -> None:
    """Say which inputs landed on each spot: several often share one."""
    spots = defaultdict(list)
    for place, x in zip(view.places, data.X, strict=True):
        cell = tuple(np.round(6 * (place - view.low) / (view.high - view.low)))
        spots[cell].append((place, f"({', '.join(f'{value:.3g}' for value in x)})"))
    for landed in spots.values():
        text = "from " + "\nand ".join(origin for _, origin in landed)
        style.tag(ax, text, landed[0][0], (0, -16), va="top", fontsize=12)
