"""CSV, in which nothing that a user wrote becomes a spreadsheet formula."""

import re
from collections.abc import Iterable, Iterator

from perceptron_lab.writing.document import Block, Grid

# A signed number is no formula, and must stay a number.
_FORMULA = re.compile(r"(?![+-][\d.]+(e[+-]?\d+)?\Z)\s*[=+\-@]|[\t\r]", re.IGNORECASE)


def defused(cell: str) -> str:
    """The cell behind an apostrophe, if a spreadsheet would otherwise run it."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def lines(block: Block) -> Iterator[str]:
    """Only a table can be CSV."""
    if isinstance(block, Grid):
        yield _row(block.header)
        yield from map(_row, block.rows())


def _row(cells: Iterable[str]) -> str:
    return ",".join(_quoted(defused(cell)) for cell in cells)


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', cell) else cell
