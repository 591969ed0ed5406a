"""Plain text, for a terminal."""

from collections.abc import Callable, Iterator, Sequence
from operator import call
from unicodedata import combining, east_asian_width

from perceptron_lab.writing.document import Block, Grid, Heading, Lines


def escape(text: str) -> str:
    """Control characters spelled out, so that none reaches the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def short(text: object, most: int = 40) -> str:
    """A user's name or label on one line of bounded length. Its end may tell it from others."""
    line = escape(str(text))
    return line if len(line) <= most else f"{line[: most // 2]}…{line[1 - most // 2 :]}"


def lines(block: Block) -> Iterator[str]:
    if isinstance(block, Heading):
        yield escape(block.text)
        yield "=" * _width(escape(block.text))
    elif isinstance(block, Lines):
        yield from ("  " + escape("".join(line)) for line in block.lines)
    elif isinstance(block, Grid):
        widths = list(_widths(block.header))
        for row in block.rows():
            widths = list(map(max, widths, _widths(row)))
        pads = [str.rjust if side == "r" else str.ljust for side in block.sides]
        yield _aligned(block.header, widths, pads)
        yield "  ".join("─" * width for width in widths)
        yield from (_aligned(row, widths, pads) for row in block.rows())
    else:
        yield escape("".join(block))


def _aligned(row: Sequence[str], widths: list[int], pads: list[Callable[..., str]]) -> str:
    if not _is_plain(row):
        row = list(map(escape, row))
        widths = [most + len(cell) - _width(cell) for cell, most in zip(row, widths, strict=True)]
    return "  ".join(map(call, pads, row, widths)).rstrip()


def _widths(row: Sequence[str]) -> Iterator[int]:
    return map(len, row) if _is_plain(row) else map(_width, map(escape, row))


def _is_plain(row: Sequence[str]) -> bool:
    """Asked of a whole row at once, since a trace has millions of cells."""
    joined = "".join(row)
    return joined.isascii() and joined.isprintable()


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in text)
