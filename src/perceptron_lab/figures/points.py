"""The rows that a figure shows, and their markers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from perceptron_lab.data import given
from perceptron_lab.data.matrices import check_finite
from perceptron_lab.errors import InputError
from perceptron_lab.figures import style
from perceptron_lab.proofs.points import Floats, as_points
from perceptron_lab.rules.geometry import default_names
from perceptron_lab.writing.document import count, short

FEW_ROWS = 16  # up to here, each point gets space and marks of its own
MAX_ROWS = 2000
MAX_CLASSES = 200
_MAX_VALUES = 20_000_000  # wide sparse rows become dense here
_MARKER_AREAS = {"o": 1.1, "s": 0.85, "D": 0.75, "*": 2.6}  # so that all look equally large

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class PlotData:
    X: Floats
    codes: Indices  # each row's place in `classes`
    classes: list[Any]
    names: list[str]
    rows: Indices  # where each row is in the whole data, in rising order
    total: int
    with_gaps: int = 0  # rows left out before any sample was taken

    @cached_property
    def colours(self) -> list[str]:
        return style.class_colours(self.classes)

    @property
    def note(self) -> str:
        shown = len(self.rows)
        notes = [f"A sample: {shown:,} of {self.total:,} rows."] if shown < self.total else []
        if self.with_gaps:
            notes.append(f"Not drawn: {count(self.with_gaps, 'row')} with a missing value.")
        return " ".join(notes)

    @property
    def area(self) -> float:
        """Of a marker, in square points."""
        return float(np.clip(760 / len(self.rows) ** 0.5, 20, 240))

    def places_of(self, rows: ArrayLike) -> Indices:
        return np.searchsorted(self.rows, rows)


def plot_data(
    X: Any,
    y: Any,
    names: Sequence[str] | None = None,
    classes: Sequence[Any] | None = None,
    keep: Any = (),
) -> PlotData:
    """All the rows, or a fixed sample that holds every class and the rows to `keep`."""
    floats = as_points(X).floats
    check_finite(floats)
    total, width = floats.shape
    labels = given.label_list(y, total)
    found = given.sorted_classes(labels)  # which also checks y
    classes = found if classes is None else list(classes)
    check_classes(len(classes))
    names = list(names or given.column_names(X) or default_names(width))
    if len(names) != width:
        raise InputError(f"X has {width:,} columns, but there are {len(names):,} names.")
    codes, rows = codes_of(labels, classes), np.arange(total)
    if (codes < 0).any():
        raise InputError(f"y holds {labels[np.argmin(codes)]!r}, which the model does not know.")
    most = min(MAX_ROWS, max(_MAX_VALUES // width, 20))
    if total > most:
        needed = np.union1d(np.unique(codes, return_index=True)[1], np.array(keep, int))
        drawn = np.random.default_rng(0).choice(total, most, replace=False)
        rows = np.union1d(needed, drawn[~np.isin(drawn, needed)][: max(most - len(needed), 0)])
    shown = floats[rows] if isinstance(floats, np.ndarray) else floats[rows].toarray()
    return PlotData(
        X=shown.astype(float),
        codes=codes[rows],
        classes=classes,
        names=names,
        rows=rows,
        total=total,
    )


def check_classes(n_classes: int) -> None:
    if n_classes > MAX_CLASSES:
        raise InputError(f"A figure shows up to {MAX_CLASSES} classes, not {n_classes:,}.")


def codes_of(labels: Any, classes: Sequence[Any]) -> Indices:
    """Each label's place among the classes, by value or else by spelling; -1 if it has none."""
    labels = labels.tolist() if isinstance(labels, np.ndarray) else labels
    place = {key: k for k, label in enumerate(classes) for key in (str(label), label)}
    found = {label: place.get(label, place.get(str(label), -1)) for label in set(labels)}
    return np.fromiter(map(found.__getitem__, labels), np.intp, len(labels))


def scatter(ax: style.FlatOr3D, data: PlotData, places: Floats) -> list[Artist]:
    """One collection for each class, in the order for a legend: positive first."""
    order = [1, 0] if len(data.classes) == 2 else range(len(data.classes))
    return [
        ax.scatter(
            *places[data.codes == code].T,
            s=data.area * _MARKER_AREAS.get(style.marker(code), 1.4 if code < 12 else 2.4),
            color=data.colours[code],
            marker=style.marker(code),
            edgecolors="white",
            linewidths=0.9 if data.area > 30 else 0.3,
            label=short(data.classes[code]),
            zorder=5,
            **_unshaded(ax),
        )
        for code in order
    ]


def ring(ax: style.FlatOr3D, data: PlotData, places: Floats, label: str) -> list[Artist]:
    """Circle some points. Returns the entry for the legend, if there is one."""
    if not len(places):
        return []
    look = {"facecolors": "none", "edgecolors": style.INK, "zorder": 6, **_unshaded(ax)}
    width = 1.8 if len(places) < 30 else 0.8
    return [ax.scatter(*places.T, s=3 * data.area, linewidths=width, label=label, **look)]


def _unshaded(ax: Axes) -> dict[str, Any]:
    return {"depthshade": False} if style.is_3d(ax) else {}
