"""A network as units and weighted links."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from perceptron_lab.errors import InputError
from perceptron_lab.figures import style
from perceptron_lab.figures.models import trained_model
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.networks.network import Network
from perceptron_lab.rules.geometry import Boundary
from perceptron_lab.tracing.running import Trace
from perceptron_lab.writing.document import short

MAX_UNITS = 10
_MAX_NUMBERED_LINKS = 12
_LINKS: dict[bool, dict[str, Any]] = {
    True: {"color": style.POSITIVE, "linestyle": "-"},
    False: {"color": style.NEGATIVE, "linestyle": (0, (3, 1.5))},
}


def network(net: object, *, ax: Axes | None = None) -> Axes:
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
    return ax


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
                style.tag(ax, _number(weight), place, (0, 0), color=look["color"], weight="bold")


def _draw_units(ax: Axes, net: Network, k: int, heights: Any) -> None:
    fill = "#fff4cf" if k == len(net.layers) else "#eef0f4" if k else "white"
    few = len(heights) < 4
    for unit, height in enumerate(heights):
        name = textwrap.fill(short(net.names[k][unit], 32 if few else 16), 16)
        shape = "round,pad=0.45,rounding_size=0.9" if k else "square,pad=0.45"
        box = {"boxstyle": shape, "facecolor": fill, "edgecolor": style.INK, "linewidth": 1.6}
        text = f"{name}\nb = {_number(net.layers[k - 1][1][unit])}" if k else name
        side = "center" if k else "right"
        style.tag(ax, text, (k, height), (0, 0), bbox=box, ha=side, zorder=9)


def _number(value: Any) -> str:
    whole = value == int(value) and abs(value) < 1e6
    return (str(int(value)) if whole else f"{value:.3g}").replace("-", "−")
