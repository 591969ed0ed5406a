"""Markdown with pipe tables. Formulas stay in Unicode, so they need no math renderer."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from perceptron_lab.writing import text
from perceptron_lab.writing.document import Block, Grid, Heading, Lines, Math

_MARKUP = re.compile(r"[\\`*_\[\]<|&$~#@]|:(?=//)|(?<=www)\.")


@lru_cache(4096, typed=True)  # most cells of a long table repeat
def escape(piece: str) -> str:
    return piece if isinstance(piece, Math) else _MARKUP.sub(r"\\\g<0>", text.escape(piece))


def lines(block: Block) -> Iterator[str]:
    if isinstance(block, Heading):
        yield f"## {escape(block.text)}"
    elif isinstance(block, Lines):
        yield from ("- " + "".join(map(escape, line)) for line in block.lines)
    elif isinstance(block, Grid):
        yield _row(block.header)
        yield "|" + "".join(" --: |" if side == "r" else " --- |" for side in block.sides)
        yield from map(_row, block.rows())
    else:
        yield "".join(map(escape, block))


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(map(escape, cells))} |"
