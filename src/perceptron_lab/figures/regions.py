"""Shading each class's region, and drawing the boundary between them."""

from collections.abc import Callable
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon
from mpl_toolkits.mplot3d.art3d import Poly3DCollection  # type: ignore[import-untyped]

from perceptron_lab.figures import style
from perceptron_lab.figures.models import PlotModel
from perceptron_lab.figures.points import FEW_ROWS, Indices, PlotData
from perceptron_lab.figures.view import View
from perceptron_lab.proofs.points import Floats
from perceptron_lab.rules.geometry import Boundary
from perceptron_lab.rules.numbers import exact, smallest_integers, spell, spell_sum
from perceptron_lab.writing.document import count, short

_GRID, _COARSEST, _GRID_VALUES = 320, 24, 10_000_000
_MAX_EXACT_WEIGHT = 200  # a line in whole numbers below this is written exactly
ZERO_WEIGHTS = "The weights are zero, so there is no boundary."

_COARSE = 64  # samples along a side, to begin with


def shade(
    ax: Axes, plot_model: PlotModel, data: PlotData, view: View, arrow: bool = True
) -> list[str]:
    """Returns what the reader must be told about it."""
    if plot_model.line is None:
        return [view.note, *_shade_grid(ax, plot_model, data, view)]
    if not plot_model.line.exists:
        if (code := plot_model.predict(data.X[:1])[0]) >= 0 and not style.is_3d(ax):
            ax.set_facecolor(style.tint(data.colours[code]))
        return [view.note, ZERO_WEIGHTS]
    w, b = view.cut(plot_model.line)
    corners = view.corners(w, b)
    if style.is_3d(ax):
        _plane(ax, view, w, corners)
    else:
        _halves(ax, view, w, b, corners, data.colours)
    if len(corners) > 1 and arrow:
        _arrow(ax, view, w, corners, "w" if view.true_angles and not plot_model.flipped else "+")
    notes = [view.note, _projection_note(plot_model, data, view)]
    if plot_model.margin and not style.is_3d(ax):
        notes.append(band(ax, view, plot_model.line, plot_model.margin))
    if len(corners) < 2:
        notes.append("The boundary lies outside the picture.")
    return notes


def band(ax: Axes, view: View, line: Boundary, margin: Any) -> str:
    """Shade the strip where the score is within the margin of 0. Returns its caption."""
    box = np.array(list(product(*zip(view.low, view.high, strict=True))))
    cuts = [view.cut(Boundary(line.w, line.b + exact(shift))) for shift in (margin, -margin)]
    edges = [view.corners(w, b).reshape(-1, 2) for w, b in cuts]
    above, below = (box @ w + b for w, b in cuts)
    outline = np.vstack([box[(above > 0) & (below < 0)], *edges])
    if len(outline):
        _fill(ax, outline, facecolor=style.GREY, alpha=0.16, zorder=1, gid="margin")
    for ends in edges:
        ax.plot(*ends.T, "--", color=style.INK, linewidth=1.5, zorder=3.5)
    return f"Scores within {style.number(margin)} of 0 are undecided."


def _fill(ax: Axes, corners: Floats, **look: Any) -> None:
    x, y = (corners - corners.mean(axis=0)).T
    ax.add_patch(Polygon(corners[np.argsort(np.arctan2(y, x))], linewidth=0, **look))


def inequality(line: Boundary | None, data: PlotData, tie: str = "negative") -> str:
    """Where the class is positive, if that is short enough to read."""
    if line is None or not line.exists or len(line.w) > 3:
        return ""
    names = [short(style.typeset(name), 24) for name in data.names]
    if max(map(abs, smallest_integers([*line.w, line.b]))) < _MAX_EXACT_WEIGHT:
        where = line.inequality(names, tie)
    else:
        near = line.rounded(3)
        terms = spell_sum(zip(near.w, names, strict=True))
        where = f"{terms} {'≥' if tie == 'positive' else '>'} {spell(-near.b)}"
    if "-" not in "".join(names):
        where = where.replace("-", "−")
    where = where.replace(" ", "\N{NO-BREAK SPACE}") if len(where) < 36 else where
    return f"Class {short(data.classes[1], 24)} where {where}."


def _halves(ax: Axes, view: View, w: Floats, b: float, ends: Floats, colours: list[str]) -> None:
    box = np.array(list(product(*zip(view.low, view.high, strict=True))))
    for colour, sign in zip(colours, (-1, 1), strict=True):
        if len(inside := box[sign * (box @ w + b) > 0]):
            _fill(ax, np.vstack([inside, *ends]), facecolor=style.tint(colour), zorder=0)
    if len(ends) > 1:
        ax.plot(*ends.T, color=style.INK, linewidth=2.5, zorder=4, gid="boundary")


def _plane(ax: style.FlatOr3D, view: View, w: Floats, corners: Floats) -> None:
    if len(corners) > 2:
        look = {"facecolor": (*style.tint("#222222") * 0.75, 0.35), "edgecolor": style.INK}
        ax.add_collection3d(Poly3DCollection([corners], linewidth=1.5, gid="boundary", **look))
    normal = w * (view.high - view.low)

    def view_cost(angles: tuple[int, int]) -> float:
        """Least when the plane is nearly edge-on, so that both of its sides can be seen."""
        up, around = np.radians(angles)
        eye = np.array([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])
        return float(
            abs(abs(eye @ normal) / np.linalg.norm(normal) - 0.09) + abs(angles[0] - 15) / 200
        )

    turns = [-quarter - turn for quarter in (0, 90) for turn in (60, 65, 70, 30, 25, 20)]
    ax.view_init(*min(product([7, 11, 15, 19, 23, 27], turns), key=view_cost))


def _arrow(ax: style.FlatOr3D, view: View, w: Floats, corners: Floats, label: str) -> None:
    """At right angles on the page. That is w's own direction only if the axes share a scale."""
    spans = view.high - view.low
    direction = w * spans / np.linalg.norm(w * spans)
    look = style.TEXT | {"fontsize": 16, "fontweight": "bold", "zorder": 7}
    step = (0.08 if view.width == 1 else 0.2 if style.is_3d(ax) else 0.13) * direction * spans
    middle = corners.mean(axis=0)
    feet = np.vstack([middle, *(middle + part * (corners - middle) for part in (0.3, 0.6))])

    def clearance(foot: Floats) -> float:
        path = foot + np.outer([0.5, 1, 1.3], step)
        to_edge = (np.minimum(path - view.low, view.high - path) / spans).min()
        to_points = np.linalg.norm((view.places[:, None] - path) / spans, axis=2).min()
        return float(min(2 * to_edge, to_points, 0.18))

    foot = feet[-1] if view.width == 1 else max(feet, key=clearance)
    if style.is_3d(ax):
        if len(view.places) <= FEW_ROWS:  # in a cloud it would hide more than it shows
            ax.plot(*np.array([foot, foot + step]).T, "o-", markevery=[0], color=style.INK)
            ax.text(*(foot + 1.25 * step), label, ha="center", va="center", **look)
    elif clearance(foot) > 0:
        head = {"arrowstyle": "-|>", "color": style.INK, "linewidth": 2.2, "shrinkB": 0}
        ax.annotate("", foot + step, foot, arrowprops=head | {"mutation_scale": 20}, zorder=7)
        ax.text(*(foot + 1.25 * step), label, ha="center", va="center", **look)


def _shade_grid(ax: Axes, plot_model: PlotModel, data: PlotData, view: View) -> list[str]:
    from scipy.ndimage import gaussian_filter

    size = min(_GRID, int((_GRID_VALUES / view.width) ** 0.5))
    if size < _COARSEST:
        return ["There are too many to shade the regions."]
    xs = np.linspace(view.low[0], view.high[0], size * (4 if view.width == 1 else 1))
    ys = np.linspace(view.low[1], view.high[1], 2 if view.width == 1 else size)
    codes = classes_on_grid(
        lambda places: _where_defined(plot_model, view.rows_at(places), data.X), xs, ys, view.places
    )
    tints = np.rint(255 * np.array([*map(style.tint, data.colours), (1, 1, 1)]))
    extent = (xs[0], xs[-1], ys[0], ys[-1])
    picture = tints.astype(np.uint8)[codes]
    ax.imshow(picture, extent=extent, origin="lower", aspect="auto", interpolation="none")
    two = len(data.classes) == 2
    for code in [1] if two else np.unique(codes[codes >= 0]):
        # Blurring takes the grid's stairs out of the outline.
        share = np.ma.masked_array(gaussian_filter((codes == code) * 1.0, 1.3), codes < 0)
        if share.count() and share.min() < 0.5 < share.max():
            look: dict[str, Any] = {
                "colors": style.INK if two else style.GREY,
                "linewidths": 2.2 if two else 1,
            }
            ax.contour(xs, ys, share, [0.5], zorder=4, **look)
    notes = [_projection_note(plot_model, data, view)]
    if (codes < 0).any():
        notes.append("White areas have no prediction.")
    plain = len(data.X) <= FEW_ROWS and not view.projected  # a gate's ties can make such a region
    if plain and (hidden := unshaded(codes, xs, ys, view.places, plot_model.predict(data.X))):
        notes.append(f"A region too thin to shade holds {count(hidden, 'point')}.")
    return notes


def _projection_note(plot_model: PlotModel, data: PlotData, view: View) -> str:
    """How far the shading of a projection can be trusted."""
    if not view.projected:
        return ""
    if view.edge_on is not None and plot_model.line == view.edge_on:
        return "The boundary is seen edge-on, so the shading is exact."
    in_slice = _where_defined(plot_model, view.rows_at(view.places), data.X)
    agreed = np.count_nonzero(in_slice == plot_model.predict(data.X))
    share_of = "every point" if agreed == len(in_slice) else f"{agreed:,} of the points"
    return f"The shading is one slice; it matches the prediction for {share_of}."


def _where_defined(plot_model: PlotModel, rows: Any, X: Any) -> Any:
    """Predictions, and -1 where a feature such as a log has no value."""
    low, high, codes = X.min(axis=0), X.max(axis=0), np.full(len(rows), -1)
    for floor, ceiling in [(-np.inf, np.inf), (np.where(low > 0, 0, -np.inf), np.inf), (low, high)]:
        inside = ((rows > floor) & (rows <= ceiling)).all(axis=1)
        with suppress(ValueError), np.errstate(all="ignore"):
            codes[inside] = plot_model.predict(rows[inside]) if inside.any() else -1
            break
    return codes


def classes_on_grid(predict: Callable[[Any], Any], xs: Floats, ys: Floats, places: Floats) -> Any:
    """A row of predictions for each of `ys`, asking the model only where the class changes.

    Every region that holds one of `places` or a sample is found.
    """
    from scipy.ndimage import maximum_filter, minimum_filter

    stride = max(len(xs) // _COARSE, 1)
    down, across = _nearest_samples(len(ys), stride), _nearest_samples(len(xs), stride)
    codes, asked = np.zeros((len(ys), len(xs)), np.int16), np.zeros((len(ys), len(xs)), bool)

    def ask(wanted: Any) -> None:
        i, j = np.nonzero(wanted)
        codes[i, j], asked[i, j] = predict(np.column_stack([xs[j], ys[i]])), True

    def unsure(width: int) -> Any:
        return ~asked & (maximum_filter(codes, width) > minimum_filter(codes, width))

    first = np.zeros_like(asked)
    first[np.ix_(down, across)] = True
    first[_nearest(ys, places[:, 1]), _nearest(xs, places[:, 0])] = True
    ask(first)
    codes[:] = np.where(asked, codes, codes[np.ix_(down, across)])
    # The band widens each time, so that even a long thin region is followed in a few rounds.
    width = 3
    while unsure(3).any():
        ask(unsure(width))
        width = 2 * width - 1
    return codes


def unshaded(codes: Indices, xs: Floats, ys: Floats, places: Floats, predicted: Indices) -> int:
    """How many places have no spot of their predicted class beside them."""
    spots = zip(_nearest(ys, places[:, 1]), _nearest(xs, places[:, 0]), predicted, strict=True)
    return sum(k not in codes[max(i - 1, 0) : i + 2, max(j - 1, 0) : j + 2] for i, j, k in spots)


def _nearest_samples(size: int, stride: int) -> Any:
    samples = np.rint(np.linspace(0, size - 1, -(-size // stride) + 1)).astype(int)
    return samples[_nearest(samples, np.arange(size))]


def _nearest(rising: Any, values: Any) -> Any:
    return np.searchsorted((rising[1:] + rising[:-1]) / 2, values)
