"""A network as units and weighted links, and one unit in full."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from perceptron_lab.errors import InputError
from perceptron_lab.figures import style
from perceptron_lab.figures.curves import step_ends, step_of
from perceptron_lab.figures.models import trained_model
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.networks.network import Network
from perceptron_lab.rules.geometry import Boundary
from perceptron_lab.tracing.problem import weight_names
from perceptron_lab.tracing.running import Trace
from perceptron_lab.writing.document import short

MAX_UNITS = 10
_MAX_INPUTS = 5
_MAX_NUMBERED_LINKS = 12
_LINKS: dict[bool, dict[str, Any]] = {
    True: {"color": style.POSITIVE, "linestyle": "-"},
    False: {"color": style.NEGATIVE, "linestyle": (0, (3, 1.5))},
}


def network(net: object, *, title: str | None = None, ax: Axes | None = None) -> Axes:
    """The units, biases and weights of a Network or an MLP; or a linear model as one layer."""
    net = network_of(net)
    shown = [min(size, MAX_UNITS) for size in net.sizes]
    size = (min(2 + 2.7 * len(shown), 22), max(2.4 + 0.85 * max(shown), 5.2))
    ax = style.panel(ax, size)
    gaps = [min(max(shown) / n, 1.6) for n in shown]
    heights = [gap * ((n - 1) / 2 - np.arange(n)) for n, gap in zip(shown, gaps, strict=True)]
    for k, (W, _) in enumerate(net.layers):
        _draw_links(ax, k, W[: shown[k + 1], : shown[k]], heights)
    top = max(layer[0] for layer in heights) + 0.55
    for k, layer in enumerate(heights):
        _draw_units(ax, net, k, layer)
        kind = net.activations[k - 1] if k else "inputs"
        if shown[k] < net.sizes[k]:
            kind += f"\n{shown[k]} of {net.sizes[k]:,}"
        ax.text(k, top, kind, style.TEXT, ha="center", va="bottom", color=style.GREY)
    ax.set(xlim=(-0.45, len(shown) - 0.65), ylim=(-top, top + 0.55))
    ax.set_axis_off()
    keys = [
        Line2D([], [], linewidth=3, label=f"{word} weight", **_LINKS[word == "positive"])
        for word in ("positive", "negative")
    ]
    style.legend(ax, keys, drop=0)
    style.headline(
        ax,
        f"A {'–'.join(map(str, net.sizes))} network" if len(shown) > 2 else "One layer",
        ["Each unit sums its inputs times their weights, and adds its bias b."],
    )
    return style.titled(ax, title)


def unit(
    model: object = None,
    *,
    convention: str | None = None,
    tie: str | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One unit: its inputs, their weights, the sum, the step and ŷ.

    It has the numbers of a trace, a Boundary or a linear model of two classes, or else symbols.
    A model brings its own step; `convention` or `tie` chooses another.
    """
    low, at_zero = step_of(convention or (None if tie else "A"), tie)
    outputs = [style.number(low), "+1" if low else "1"]
    names, weights, total = ["x₁", "x₂", "x₃", "1"], ["w₁", "w₂", "w₃", "b"], "w·x + b"
    notes = []
    if model is not None:
        net = network_of(model)
        if net.sizes[1:] != [1] or net.activations[0] != "step":
            raise InputError("This model is not one step unit. Draw it as a network.")
        if not (convention or tie):
            outputs, at_zero = _own_step(model)
        ((w,), (b,)), shown = net.layers[0], min(net.sizes[0], _MAX_INPUTS)
        names = [short(style.typeset(name), 16) for name in net.names[0][:shown]] + ["1"]
        symbols = [f"w{j + 1}" for j in range(shown)]
        if isinstance(model, Trace):
            symbols = list(weight_names(model.problem)[:shown])
        weights = [
            f"{style.typeset(name)} = {style.number(w[j])}" for j, name in enumerate(symbols)
        ]
        weights.append(f"b = {style.number(b)}")
        if shown < net.sizes[0]:
            notes.append(f"The first {shown} of {net.sizes[0]:,} inputs.")

    top = max(len(names) - 1, 3) / 2
    ax = style.panel(ax, (11, 2.6 + 1.7 * top))
    ax.set(xlim=(-1, 10), ylim=(-top - 0.5, top + 0.9))
    ax.set_axis_off()
    box = {"boxstyle": "circle,pad=0.5", "facecolor": "#eef0f4", "edgecolor": style.INK, "lw": 1.6}
    square = box | {"boxstyle": "square,pad=0.45", "facecolor": "white"}
    for name, weight, height in zip(
        names, weights, np.linspace(top, -top, len(names)), strict=True
    ):
        style.tag(ax, name, (0, height), (0, 0), bbox=square, ha="right", fontsize=18)
        style.arrow(ax, (0.1, height), (4, 0), style.GREY, shrinkB=38)
        style.tag(ax, weight, (1.4, height * 2 / 3), (0, 0), fontsize=16)
    style.tag(ax, "Σ", (4, 0), (0, 0), bbox=box, fontsize=32)
    style.arrow(ax, (4, 0), (6.1, 0), style.GREY)
    style.tag(ax, total, (5.3, 0), (0, 18), fontsize=15)
    ax.add_patch(Rectangle((6.1, -0.75), 1.9, 1.5, facecolor="white", edgecolor=style.INK, lw=1.6))
    ax.plot(
        [6.3, 7.05, np.nan, 7.05, 7.8], [-0.35, -0.35, 0, 0.35, 0.35], color=style.POSITIVE, lw=4
    )
    ax.plot([7.05, 7.05], [-0.35, 0.35], ":", color=style.GREY)
    step_ends(ax, 7.05, (-0.35, 0.35), at_zero)
    style.tag(ax, outputs[0], (7.25, -0.35), (0, 0), ha="left", fontsize=14, bbox=None)
    style.tag(ax, outputs[1], (6.85, 0.35), (0, 0), ha="right", fontsize=14, bbox=None)
    style.arrow(ax, (8, 0), (9.3, 0), style.GREY, shrinkB=28)
    style.tag(ax, "ŷ", (9.3, 0), (0, 0), bbox=box | {"facecolor": "#fff4cf"}, fontsize=24)
    for across, word in (
        (-0.15, "inputs"),
        (1.4, "weights"),
        (4, "sum"),
        (7.05, "step"),
        (9.3, "output"),
    ):
        style.tag(ax, word, (across, top + 0.65), (0, 0), color=style.GREY, fontsize=15)
    otherwise = "if it is below 0" if at_zero == "mistake" else "otherwise"
    sign = "≥" if at_zero == "positive" else ">"
    rule = f"ŷ = {outputs[1]} if {total} {sign} 0, and {outputs[0]} {otherwise}"
    if isinstance(model, Trace) and (margin := model.problem.convention.margin):
        notes.append(f"In learning, scores within {style.number(margin)} of 0 are undecided.")
    style.tag(ax, rule, (6.6, -1.35), (0, 0), fontsize=16)
    style.headline(ax, "A perceptron", notes)
    return style.titled(ax, title)


def _own_step(model: object) -> tuple[list[str], str]:
    """A model's two outputs, and its rule for a score of 0."""
    if isinstance(model, Trace):
        convention = model.problem.convention
        return [str(convention.code(sign)).replace("-", "−") for sign in (-1, 1)], convention.tie
    if isinstance(model, Network):
        return ["0", "1"], "positive"
    trained = trained_model(model)
    classes = trained.classes if trained else getattr(model, "classes_", (0, 1))
    tie = getattr(trained.predictor if trained else model, "tie", "negative")
    return [short(label, 8) for label in classes], tie


def network_of(model: object) -> Network:
    if isinstance(model, Network):
        return model
    if isinstance(model, Boundary):
        return Network([([model.w], [model.b])])
    names = list(getattr(model, "feature_names_in_", ()))
    inner: Any
    if isinstance(model, Trace):
        inner, names = (np.array(model.w, object), np.array(model.b, object)), model.problem.names
    elif trained := trained_model(model):
        inner = trained.predictor
        names = trained.encoder.names(range(trained.encoder.width))
    elif hasattr(model, "coef_") and hasattr(model, "intercept_"):
        inner = (model.coef_, model.intercept_)
    else:
        inner = getattr(model, "network_", None)
    if isinstance(inner, LinearModel):
        inner = (inner.coef, inner.intercept)
    if type(inner) is tuple:
        inner = Network([inner], "identity" if inner[1].size > 1 else "step")
    if not isinstance(inner, Network):
        raise InputError(f"Cannot draw this {type(model).__name__} as a network of units.")
    return Network(inner.layers, inner.activations, [names or inner.names[0], *inner.names[1:]])


def _draw_links(ax: Axes, k: int, W: Any, heights: list[Any]) -> None:
    largest, numbered = abs(W).max() or 1, W.size <= _MAX_NUMBERED_LINKS
    units, sources = np.nonzero(W)

    def clearance(along: float) -> float:
        """Numbers go where the links are furthest apart, never on a crossing."""
        levels = np.sort((1 - along) * heights[k][sources] + along * heights[k + 1][units])
        return float(np.diff(levels).min(initial=0.65).round(6))

    along = max([0.5, 0.42, 0.58, 0.33, 0.67, 0.25, 0.18], key=clearance)
    for (unit, source), weight in np.ndenumerate(W):
        if weight:
            start, end = heights[k][source], heights[k + 1][unit]
            width = 0.5 + (3 if numbered else 2.2) * abs(weight) / largest
            look = _LINKS[bool(weight > 0)]
            ax.plot([k, k + 1], [start, end], linewidth=width, zorder=1, **look)
            if numbered:
                place = (k + along, start + along * (end - start))
                style.tag(
                    ax, style.number(weight), place, (0, 0), color=look["color"], weight="bold"
                )


def _draw_units(ax: Axes, net: Network, k: int, heights: Any) -> None:
    fill = "#fff4cf" if k == len(net.layers) else "#eef0f4" if k else "white"
    few = len(heights) < 4
    for unit, height in enumerate(heights):
        name = textwrap.fill(short(style.typeset(net.names[k][unit]), 32 if few else 16), 16)
        shape = "round,pad=0.45,rounding_size=0.9" if k else "square,pad=0.45"
        box = {"boxstyle": shape, "facecolor": fill, "edgecolor": style.INK, "linewidth": 1.6}
        text = f"{name}\nb = {style.number(net.layers[k - 1][1][unit])}" if k else name
        side = "center" if k else "right"
        style.tag(ax, text, (k, height), (0, 0), bbox=box, ha=side, zorder=9)
