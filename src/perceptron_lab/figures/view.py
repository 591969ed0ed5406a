"""Where rows land in a picture: on a number line, a square, a box, or a projection."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from perceptron_lab.figures import style
from perceptron_lab.figures.models import PlotModel, floats_of
from perceptron_lab.figures.points import FEW_ROWS, PlotData
from perceptron_lab.proofs.points import Floats
from perceptron_lab.rules.geometry import Boundary

_ALIKE = 2.5  # columns whose ranges are within this ratio share one scale


@dataclass(frozen=True)
class View:
    """Row x is drawn at (x - origin) @ to_picture. Place p stands for origin + p @ to_rows."""

    origin: Floats
    to_picture: Floats
    to_rows: Floats
    labels: list[str]
    places: Floats  # of the rows
    low: Floats
    high: Floats
    edge_on: Boundary | None  # the boundary that a projection looks along

    @property
    def width(self) -> int:
        return len(self.origin)

    @property
    def projected(self) -> bool:
        return self.width > len(self.low)

    @property
    def note(self) -> str:
        return f"A projection of {self.width:,} columns." if self.projected else ""

    @property
    def true_angles(self) -> bool:
        spans = self.high - self.low
        return self.width == 1 or (not self.projected and np.ptp(spans) < 1e-6 * spans[0])

    def place(self, X: Floats) -> Floats:
        return (X - self.origin) @ self.to_picture

    def rows_at(self, places: Floats) -> Floats:
        return self.origin + places @ self.to_rows

    def cut(self, line: Boundary) -> tuple[Floats, float]:
        """The weights and the bias of a boundary in the picture's own coordinates."""
        w, b = floats_of(line)
        return self.to_rows @ w, float(b + self.origin @ w)

    def corners(self, w: Floats, b: float) -> Floats:
        """The ends of such a line, or the corners of such a plane, inside the picture."""
        return np.array(Boundary(w, b).clip(self.low, self.high), float)

    def clear_spot(self, ends: Floats, taken: list[Floats]) -> Floats:
        """Where on a line a label is furthest from the places `taken`, which it then joins."""
        spots = np.linspace(ends[0], ends[-1], 23)[2:-2]
        gaps = np.linalg.norm((spots[:, None] - np.array(taken)) / (self.high - self.low), axis=2)
        taken.append(spots[gaps.min(axis=1).argmax()])
        return taken[-1]

    def frame(self, ax: style.FlatOr3D) -> None:
        style.label_axes(ax, self.labels)
        for name, low, high in zip("xyz", self.low, self.high, strict=False):
            getattr(ax, f"set_{name}lim")(low, high)
            ticks = MaxNLocator(3 if style.is_3d(ax) else 6, steps=[1, 2, 5, 10])
            getattr(ax, f"{name}axis").set_major_locator(ticks)
        if style.is_3d(ax):
            ax.set_box_aspect((1, 1, 1), zoom=0.95)
            ax.computed_zorder = False
            return
        ax.set_box_aspect(0.3 if self.width == 1 else 1)
        if self.width == 1:
            ax.set_yticks([])
            ax.axhline(0, color=style.GREY, linewidth=1.2, zorder=2)


def panel_size(data: PlotData) -> tuple[float, float]:
    return (7, 4) if len(data.names) == 1 else (6, 6.9 + 0.25 * (min(len(data.classes), 40) // 4))


def view_of(data: PlotData, plot_model: PlotModel | None = None, in_3d: bool = False) -> View:
    X, width = data.X, len(data.names)
    if width > 2 + in_3d:
        origin, to_picture, to_rows, labels = _projection(X, plot_model)
    else:
        origin, to_picture, labels = np.zeros(width), np.eye(width, max(width, 2)), data.names
        to_rows = to_picture.T
    places = (X - origin) @ to_picture
    low, high = places.min(axis=0), places.max(axis=0)
    middle, spans = (low + high) / 2, high - low
    spans = np.where(spans > 1e-12 * abs(middle), spans, np.where(middle, abs(middle), 1))
    if width == len(spans) and spans.max() <= _ALIKE * spans.min():
        spans[:] = spans.max()
    reach = spans * (0.85 if len(X) <= FEW_ROWS and not in_3d else 0.58)
    if width == 1:
        reach[1] = 1
        if len(X) > FEW_ROWS:  # a lane for each class, or one would bury another
            places[:, 1] = 0.5 * (data.codes / max(len(data.classes) - 1, 1) - 0.5)
    line = plot_model.line if plot_model and width > len(spans) else None
    edge_on = line if line is not None and line.exists else None
    return View(
        origin=origin,
        to_picture=to_picture,
        to_rows=to_rows,
        labels=labels,
        places=places,
        low=middle - reach,
        high=middle + reach,
        edge_on=edge_on,
    )


def _projection(
    X: Floats, plot_model: PlotModel | None
) -> tuple[Floats, Floats, Floats, list[str]]:
    """Keep the directions that a linear model looks along, then those of the most spread."""
    origin, ranges = X.mean(axis=0), np.where(np.ptp(X, axis=0), np.ptp(X, axis=0), 1)
    weights = plot_model.weights if plot_model else None
    Z, stretch = (X - origin) / ranges, np.ones(2)
    if plot_model and plot_model.line is not None and plot_model.line.exists:
        w, b = floats_of(plot_model.line)
        length = np.linalg.norm(w * ranges)
        across = w * ranges / length
        rest = _principal(Z - np.outer(Z @ across, across))
        basis = np.linalg.qr(np.column_stack([across, rest]))[0][:, :2]
        basis[:, 0], stretch[0] = across, length / np.linalg.norm(w)
        origin = origin - (origin @ w + b) / length * across * ranges
        labels = ["distance from the boundary", "main direction along it"]
    elif weights is not None and weights.shape == (3, len(ranges)):
        # Three scores have only two differences, and those decide the class.
        basis = np.linalg.qr(((weights[1:] - weights[0]) * ranges).T)[0]
        labels = ["direction 1 of the weights", "direction 2 of the weights"]
    else:
        basis, labels = _principal(Z), ["principal component 1", "principal component 2"]
    return origin, basis * stretch / ranges[:, None], (basis / stretch).T * ranges, labels


def _principal(Z: Floats) -> Any:
    """The two directions of most spread, by subspace iteration: a full SVD is slow when wide."""
    basis = np.random.default_rng(0).normal(size=(Z.shape[1], min(Z.shape[1], 10)))
    for _ in range(5):
        basis = np.linalg.qr(Z.T @ (Z @ basis))[0]
    small = Z @ basis
    return basis @ np.linalg.eigh(small.T @ small)[1][:, :-3:-1]
