"""The look that all figures share. It is set on each artist, never in matplotlib's settings."""

import colorsys
import re
import textwrap
from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_hex, to_rgb
from matplotlib.patches import FancyArrowPatch
from matplotlib.transforms import ScaledTranslation
from numpy.typing import NDArray

from perceptron_lab.errors import InputError
from perceptron_lab.rules.numbers import exact, nearest_float, spell
from perceptron_lab.writing.document import short

POSITIVE, NEGATIVE = "#2166ac", "#d6452f"
INK, GREY, GOLD = "#1f2430", "#5b6270", "#f2b705"
TEXT: dict[str, Any] = {"parse_math": False, "usetex": False, "color": INK, "fontsize": 13}
_TITLE: dict[str, Any] = TEXT | {"fontsize": 15, "fontweight": "bold"}
HEADING: dict[str, Any] = _TITLE | {"fontsize": 18}
_CAPTION: dict[str, Any] = TEXT | {"fontsize": 11, "color": GREY}
PLATE = {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": "none", "alpha": 0.9}

# After our own two, colours from Okabe and Ito's and Paul Tol's sets for colour-blind readers.
_COLOURS = [NEGATIVE, POSITIVE, "#e69f00", "#009e73", "#aa4499", "#56b4e9"]
_COLOURS += ["#222222", "#999933", "#882255", "#332288", "#ee99aa", "#888888"]
_NAMED_COLOURS = {"red": 0, "blue": 1, "orange": 2, "yellow": 2, "green": 3, "purple": 4}
_NAMED_COLOURS |= {"black": 6, "pink": 10, "grey": 11, "gray": 11}
_MARKERS = "so^DvPX*<>ph"
_MAX_LEGEND_ENTRIES = 40

_VARIABLE = r"[xhw](?:0|[1-9][0-9]{0,5})?"
_FUNCTION = r"(?:log|exp|sin|cos|sqrt|abs|N?AND|X?N?OR|NOT)\("
_FORMULA = re.compile(rf"(?:{_FUNCTION}|\b{_VARIABLE}\b|\b[0-9]+\b|[-+*/^(),.= ])+")
_BELOW, _ABOVE = (
    str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"),
    str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"),
)

# What may be flat or 3-D. matplotlib's 3-D Axes has no types, and other signatures.
FlatOr3D: TypeAlias = Any
AnyAxes = Axes | Sequence[Axes] | NDArray[np.object_]  # one panel, or several
Drawn = TypeVar("Drawn")


def typeset(name: str) -> str:
    """A formula in x1, x2 or h1 as a book prints it. Any other name is the user's, and is kept.

    >>> typeset("x1^2 - 2*x1*x2"), typeset("Q1*m^2")
    ('x₁² − 2x₁x₂', 'Q1*m^2')
    """
    if not (_FORMULA.fullmatch(name) and re.search(rf"\b{_VARIABLE}\b", name)):
        return name
    name = re.sub(r"\b[xhw][0-9]+", lambda found: found[0].translate(_BELOW), name)
    name = re.sub(r"\^([0-9]+)(?![.0-9^])", lambda found: found[1].translate(_ABOVE), name)
    if not {"/", "^"} & set(name):  # x/2x would read as another formula
        name = re.sub(r" ?\* ?(?=[xhw])", "", name)
    return name.replace("*", "·").replace("-", "−")


def subscripted(letter: str, index: int) -> str:
    return letter + str(index).translate(_BELOW)


def number(value: Any) -> str:
    """Exactly if that is short, and otherwise to three digits."""
    text = spell(exact(value))
    return (text if len(text) < 8 else f"{nearest_float(value):.3g}").replace("-", "−")


def vector(values: Sequence[Any]) -> str:
    shown = [*map(number, values[:6]), *(["…"] if len(values) > 6 else [])]
    return shown[0] if len(values) == 1 else f"({', '.join(shown)})"


def class_colours(classes: Sequence[object]) -> list[str]:
    """A class named for a colour gets that colour. The rest keep their own if it is still free."""
    chosen: dict[int, int] = {}
    for code, label in enumerate(classes):
        named = _NAMED_COLOURS.get(re.split(r"[\W_]", str(label)[:20].lower())[0])
        if named is not None and named not in chosen.values():
            chosen[code] = named
    taken = set(chosen.values())
    free = sorted(chosen.keys() - taken)
    for code in range(len(classes)):
        if code not in chosen:
            chosen[code] = free.pop(0) if code in taken else code
    return [_colour(chosen[code]) for code in range(len(classes))]


def _colour(code: int) -> str:
    if code < len(_COLOURS):
        return _COLOURS[code]
    # Steps of the golden ratio never come back to a hue.
    return to_hex(colorsys.hls_to_rgb((code * 0.618034 + 0.35) % 1, 0.32 + 0.12 * (code % 3), 0.65))


def tint(colour: str) -> Any:
    """The pale colour of a class's region."""
    return 1 - 0.17 * (1 - np.array(to_rgb(colour)))


def marker(code: int) -> Any:
    if code < len(_MARKERS):
        return _MARKERS[code]
    extra = code - len(_MARKERS)
    return 3 + extra % 4, 1, 17 * (extra // 4)  # stars, by their points and their turn


def panels(ax: AnyAxes | None, in_3d: Sequence[bool], size: tuple[float, float] = (6, 6.8)) -> Any:
    """The Axes given, or new ones: one for each entry of `in_3d`, which asks for three axes."""
    if ax is not None:
        given = np.ravel(np.array(ax, object))
        if len(given) != len(in_3d):
            raise InputError(f"This figure needs {len(in_3d)} Axes in ax, not {len(given)}.")
        if any(is_3d(axes) > wanted for axes, wanted in zip(given, in_3d, strict=True)):
            raise InputError("This panel is flat: give it ordinary Axes, not 3-D ones.")
        return given
    from matplotlib import pyplot  # a notebook shows only the figures that pyplot knows

    rows = -(-len(in_3d) // 4)
    columns = -(-len(in_3d) // rows)
    figure = pyplot.figure(figsize=(size[0] * columns, size[1] * rows), facecolor="white")
    figure.set_layout_engine("constrained", wspace=0.06, hspace=0.05)
    return np.array(
        [
            figure.add_subplot(rows, columns, k + 1, projection="3d" if deep else None)
            for k, deep in enumerate(in_3d)
        ]
    )


def panel(ax: Axes | None, size: tuple[float, float], in_3d: bool = False) -> Axes:
    only: Axes = panels(ax, [in_3d], size)[0]
    return only


def is_3d(ax: Axes) -> bool:
    return bool(ax.name == "3d")


def label_axes(ax: Axes, labels: Sequence[str]) -> None:
    ax.set_facecolor("white")
    ax.tick_params(labelsize=11 if is_3d(ax) else 12, colors=GREY)
    for name, label in zip("xyz", labels, strict=False):
        getattr(ax, f"set_{name}label")(short(typeset(label), 48), **TEXT | {"fontsize": 14})
    for spine in ax.spines.values():
        spine.set_color("#c3c7cf")


def headline(ax: Axes, title: str, notes: Sequence[str] = ()) -> None:
    """A title, and under it whatever the reader needs so as not to be misled."""
    slot = ax.get_subplotspec()
    share = len(slot.colspan) / slot.get_gridspec().ncols if slot else ax.get_position().width
    points = 72 * 0.84 * share * ax.figure.bbox.width / ax.figure.dpi
    if (aspect := ax.get_box_aspect()) is not None and not is_3d(ax):
        height = 72 * ax.get_position(original=True).height * ax.figure.bbox.height / ax.figure.dpi
        points = min(points, height / aspect)
    lines = textwrap.wrap(" ".join(filter(None, notes)), max(int(points / 5.9), 24))
    ticks = ax.yaxis.get_major_formatter()
    ticks.set_locs(list(ax.get_yticks()))
    rise = 13 if ticks.get_offset() else 0  # clear of a multiplier such as 1e9
    ax.set_title(
        textwrap.fill(title, max(int(points / 9.3), 16)),
        loc="center",
        pad=10 + rise + 14.5 * len(lines),
        **_TITLE,
    )
    if lines:
        ax.annotate(
            "\n".join(lines),
            (0.5, 1),
            (0, 7 + rise),
            xycoords="axes fraction",
            textcoords="offset points",
            ha="center",
            va="bottom",
            **_CAPTION,
        )


def titled(axes: Drawn, title: str | None) -> Drawn:
    """The user's title, in place of one panel's own or above several."""
    if title is not None:
        first, *others = np.ravel(np.array(axes, object))
        text = textwrap.fill(title, int(6.5 * first.figure.bbox.width / first.figure.dpi))
        if others:
            first.figure.suptitle(text, **HEADING)
        else:
            first.title.set_text(text)
    return axes


def legend(ax: Axes, entries: Sequence[Artist], drop: float = 0.62) -> None:
    """Name the labelled artists, `drop` inches under the Axes so that no point is hidden."""
    handles, labels = list(entries), [str(entry.get_label()) for entry in entries]
    title = None
    if len(handles) > _MAX_LEGEND_ENTRIES:
        title = f"{_MAX_LEGEND_ENTRIES} of {len(handles):,}"
        handles, labels = handles[:_MAX_LEGEND_ENTRIES], labels[:_MAX_LEGEND_ENTRIES]
    widest = max(map(len, labels))
    columns = len(labels) if sum(len(label) + 5 for label in labels) <= 52 else 52 // (widest + 5)
    shift = ScaledTranslation(0, -0.2 if is_3d(ax) else -drop, ax.figure.dpi_scale_trans)
    box = ax.legend(
        handles,
        labels,
        title=title,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=ax.transAxes + shift,
        ncols=max(columns, 1),
        frameon=False,
        fontsize=12,
        handletextpad=0.55,
        handlelength=1.5,
        columnspacing=1.1,
        borderaxespad=0,
    )
    for text in box.get_texts():
        text.update(TEXT | {"fontsize": 12})
    for handle in box.legend_handles:
        if isinstance(handle, PathCollection):
            handle.set_sizes([90])


def tag(ax: Axes, text: str, place: Any, offset: tuple[float, float], **more: Any) -> None:
    """A few words beside a place, on a plate that keeps them readable."""
    settings: dict[str, Any] = (
        TEXT | {"ha": "center", "va": "center", "bbox": PLATE, "zorder": 8} | more
    )
    ax.annotate(text, place, offset, textcoords="offset points", **settings)


def arrow(ax: Axes, start: Any, end: Any, colour: str, **more: Any) -> Artist:
    look: dict[str, Any] = {"linewidth": 2.2, "shrinkA": 0, "shrinkB": 0, "zorder": 3} | more
    return ax.add_patch(
        FancyArrowPatch(start, end, arrowstyle="-|>", mutation_scale=22, color=colour, **look)
    )
