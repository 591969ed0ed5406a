"""The input space beside a space in which a line will do: hidden units, or new features."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from perceptron_lab.data.expansion import formulas_for
from perceptron_lab.data.formulas import BadValue, as_fractions
from perceptron_lab.errors import InputError
from perceptron_lab.figures import style
from perceptron_lab.figures.decision import draw_decision, has_plane
from perceptron_lab.figures.diagram import network_of
from perceptron_lab.figures.dots import Dots, dots_of, scatter
from perceptron_lab.figures.hulls import best_line, draw_proof
from perceptron_lab.figures.models import Judge, judged, of_line, of_network
from perceptron_lab.figures.view import View, view_of
from perceptron_lab.networks.network import Network
from perceptron_lab.proofs.proof import Proof, separability

_MOST_TAGGED = 8
_MOST_FEATURES = 100


def hidden(
    network: Any, X: Any, y: Any, *, names: Sequence[str] | None = None, ax: Any = None
) -> Any:
    """The rows as given, and where the last hidden layer puts them. Takes a Network or an MLP."""
    net = network_of(network)
    if len(net.layers) < 2:
        raise InputError("This model has no hidden layer.")
    judge, dots = judged(network, X, y, names)
    if len(dots.names) != net.sizes[0]:
        raise InputError("The hidden space of a network with new features cannot be drawn.")
    last = of_network(Network(net.layers[-1:], net.activations[-1:]))
    moved = replace(dots, X=net.hidden(dots.X).astype(float), names=net.names[-2])
    axes = style.panels(ax, [False, has_plane(last)])
    draw_decision(axes[0], judge, dots, "Input space")
    view = draw_decision(axes[1], last, moved, "Hidden space")
    if len(dots.X) <= _MOST_TAGGED and len(dots.names) <= 3 and not style.is_solid(axes[1]):
        _tag_origins(axes[1], view, dots)
    return axes


def lift(
    X: Any,
    y: Any,
    feature: str | Sequence[str],
    *,
    names: Sequence[str] | None = None,
    ax: Any = None,
) -> Any:
    """Two classes as given, and lifted by a new feature such as "x1*x2".

    If a plane separates the lifted rows, the first panel shows the curve that it stands for.
    If none does, the second panel shows the proof.
    """
    dots = dots_of(X, y, names)
    if len(dots.classes) != 2:
        raise InputError(f"A lift shows two classes, but there are {len(dots.classes)}.")
    formulas = formulas_for(feature, dots.names)
    if not 0 < len(formulas) <= _MOST_FEATURES:
        raise InputError(f"A lift takes 1 to {_MOST_FEATURES} features, not {len(formulas):,}.")

    def lifted(rows: Any) -> Any:
        columns = dict(zip(dots.names, rows.T, strict=True))
        return np.column_stack([rows, *(formula.values(columns) for formula in formulas)])

    try:
        exactly = lifted(as_fractions(dots.X))
    except BadValue as bad:
        raise BadValue(int(dots.rows[bad.row]), bad.column, bad.cause) from None
    moved = replace(dots, X=exactly.astype(float), names=[*dots.names, *(f.term for f in formulas)])
    labels = [dots.classes[code] for code in dots.codes]
    proof = separability(exactly, labels, names=moved.names, time_limit=10)
    assert isinstance(proof, Proof)
    line, _ = best_line(proof)
    if line is None:
        axes = style.panels(ax, [False, False])
        _draw_rows(axes[0], dots)
        draw_proof(axes[1], proof, dots.note)
        return axes
    plane = of_line(line)
    axes = style.panels(ax, [False, has_plane(plane)])
    draw_decision(axes[0], Judge(lambda rows: plane.predict(lifted(rows))), dots, "Input space")
    draw_decision(axes[1], plane, moved, "Feature space")
    return axes


def _draw_rows(ax: Any, dots: Dots) -> None:
    view = view_of(dots)
    view.frame(ax)
    style.legend(ax, scatter(ax, dots, view.places))
    style.headline(ax, "Input space", [view.note, dots.note])


def _tag_origins(ax: Any, view: View, dots: Dots) -> None:
    """Say which inputs landed on each spot: several often share one."""
    spots = defaultdict(list)
    for place, x in zip(view.places, dots.X, strict=True):
        cell = tuple(np.round(6 * (place - view.low) / (view.high - view.low)))
        spots[cell].append((place, f"({', '.join(f'{value:.3g}' for value in x)})"))
    for landed in spots.values():
        text = "from " + "\nand ".join(origin for _, origin in landed)
        style.tag(ax, text, landed[0][0], (0, -16), va="top", fontsize=12)
