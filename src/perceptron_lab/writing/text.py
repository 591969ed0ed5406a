"""Plain text, for a terminal."""

from collections.abc import Iterator, Sequence
from unicodedata import combining, east_asian_width

from perceptron_lab.writing.document import Block, Grid, Heading, Lines


def escape(text: str) -> str:
    """Control characters spelled out, so that none reaches the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def lines(block: Block) -> Iterator[str]:
    if isinstance(block, Heading):
        yield escape(block.text)
        yield "=" * _width(escape(block.text))
    elif isinstance(block, Lines):
        yield from ("  " + escape("".join(line)) for line in block.lines)
    elif isinstance(block, Grid):
        widths = [_width(escape(name)) for name in block.header]
        for row in block.rows():
            widths = [
                max(most, _width(escape(cell))) for most, cell in zip(widths, row, strict=True)
            ]
        yield _aligned(block.header, widths, block.sides)
        yield "  ".join("─" * width for width in widths)
        yield from (_aligned(row, widths, block.sides) for row in block.rows())
    else:
        yield escape("".join(block))


def _aligned(row: Sequence[str], widths: list[int], sides: str) -> str:
    padded = []
    for cell, width, side in zip(map(escape, row), widths, sides, strict=True):
        padding = " " * (width - _width(cell))
        padded.append(padding + cell if side == "r" else cell + padding)
    return "  ".join(padded).rstrip()


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in text)
