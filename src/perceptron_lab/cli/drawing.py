"""What `plot` and `--plot` share. matplotlib loads only once a figure is asked for."""

from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from perceptron_lab.cli.output import note

if TYPE_CHECKING:
    from perceptron_lab.data.matrices import Features
    from perceptron_lab.models.model import Model


def check_plot(path: Path | None, animated: bool = False, classes: int = 2) -> None:
    """Refuse a wrong ending, or too many classes, before any work."""
    if path is not None:
        from perceptron_lab.figures.points import check_classes
        from perceptron_lab.figures.saving import GIF, STILLS, check_ending

        check_ending(path, STILLS + GIF if animated else STILLS)
        check_classes(classes)


def draw(
    path: Path | None, figure: Callable[[ModuleType], object], title: str | None = None
) -> None:
    """If there is a path, call `figure` with `lab.plot` and save the Axes that it returns."""
    if path is None:
        return
    import matplotlib

    matplotlib.use("agg")  # no window, whatever the user's settings say
    from matplotlib import pyplot

    from perceptron_lab import figures
    from perceptron_lab.figures.style import titled

    try:
        drawn = figure(figures)
        if not isinstance(drawn, Path):  # an animation writes itself
            figures.save(titled(drawn, title), path)
    finally:
        pyplot.close("all")
    note(f"Saved the figure to {path}.")


def draw_trained(path: Path | None, model: "Model", X: "Features", labels: list[str]) -> None:
    """A model's regions over the rows that it learned from, before any new features."""
    draw(path, lambda plot: plot.boundary(model, X, labels))
