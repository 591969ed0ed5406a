"""Writing a figure or an animation to a file, whole or not at all."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from perceptron_lab.errors import InputError
from perceptron_lab.writing.files import replacing

STILLS, GIF = (".png", ".svg", ".pdf"), (".gif",)
FRAMES = (".gif", ".pdf")

_KEPT_EXACTLY = 64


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


def write_pages(pages: Iterable[Figure], path: Path) -> None:
    from matplotlib.backends.backend_pdf import PdfPages

    with replacing(path, "figure") as file, PdfPages(file) as pdf:
        for page in pages:
            pdf.savefig(page)


def write_gif(pictures: list[Any], path: Path) -> None:
    """From RGBA arrays. One palette for all keeps the colours steady and the file small."""
    codes = [picture.view("<u4")[..., 0] & 0xFFFFFF for picture in pictures]
    tally = np.zeros(1 << 24, np.uint32)
    for frame in codes:
        found, counts = np.unique(frame, return_counts=True)
        tally[found] += counts.astype(np.uint32)
    used = np.flatnonzero(tally)
    colours = (used[:, None] >> [0, 8, 16]) & 255

    # Pillow's own choice shifts the pale regions' hue, so the commonest colours go in unchanged.
    strip = Image.fromarray(colours[None].astype(np.uint8))
    blends = np.reshape(strip.quantize(255 - _KEPT_EXACTLY).getpalette() or [], (-1, 3))
    palette = np.vstack([colours[np.argsort(tally[used])[-_KEPT_EXACTLY:]], blends])[:255]
    nearest = np.zeros(1 << 24, np.uint8)
    # float32 holds these whole numbers exactly, and unlike integers is multiplied by BLAS.
    distances = colours.astype(np.float32) @ (-2 * palette.T).astype(np.float32)
    distances += (palette**2).sum(axis=1).astype(np.float32)
    nearest[used] = distances.argmin(axis=1)

    first, *rest = images = [Image.fromarray(nearest[frame]) for frame in codes]
    for image in images:
        image.putpalette(palette.astype(np.uint8).tobytes())
    pause = max(min(12_000 // len(images), 900), 200)
    with replacing(path, "figure") as file:
        durations = [pause] * len(rest) + [3000]
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
