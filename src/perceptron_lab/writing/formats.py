"""Choose a writer by a format's name or a file's ending."""

from collections.abc import Iterable, Iterator
from importlib import import_module

from perceptron_lab.errors import InputError
from perceptron_lab.writing.document import Block

FORMATS = ("text", "markdown", "latex", "html", "csv")
ENDINGS = {".md": "markdown", ".tex": "latex", ".html": "html", ".csv": "csv", ".json": "json"}


def write(blocks: Iterable[Block], format: str, standalone: bool = False) -> Iterator[str]:
    """The document, line by line. LaTeX and HTML are fragments unless `standalone`."""
    if format not in FORMATS:
        raise InputError(f"The format must be one of {', '.join(FORMATS)}, not {format!r}.")
    writer = import_module(f"perceptron_lab.writing.{format}")
    opening, closing = getattr(writer, "WRAPPER", ([], [])) if standalone else ([], [])
    yield from opening
    for index, block in enumerate(blocks):
        if index and format != "csv":
            yield ""
        yield from writer.lines(block)
    yield from closing


def render(blocks: Iterable[Block], format: str, standalone: bool = False) -> str:
    return "\n".join(write(blocks, format, standalone))
