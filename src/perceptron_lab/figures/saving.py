"""Writing a figure to a file, whole or not at all."""

from pathlib import Path
from typing import Any

import numpy as np

from perceptron_lab.errors import InputError
from perceptron_lab.writing.files import replacing

STILLS, GIF = (".png", ".svg", ".pdf"), (".gif",)


def check_ending(path: Path, endings: tuple[str, ...] = STILLS) -> None:
    if path.suffix.lower() not in endings:
        raise InputError(f"Cannot write {path}: this figure needs {' or '.join(endings)}.")


def save(axes: Any, path: str | Path) -> Path:
    """Write the figure of some Axes as PNG, SVG or PDF, by the path's ending. Returns the path."""
    check_ending(path := Path(path))
    figure = np.ravel(axes)[0].get_figure(root=True)
    with replacing(path, "figure") as file:
        figure.savefig(
            file, format=path.suffix[1:].lower(), dpi=150, bbox_inches="tight", pad_inches=0.2
        )
    return path
