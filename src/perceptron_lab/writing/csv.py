"""CSV, in which nothing that a user wrote becomes a spreadsheet formula."""

import re
from collections.abc import Iterator
from itertools import chain

from perceptron_lab.writing.document import Block, Grid

# A signed number is no formula, and must stay a number.
_FORMULA = re.compile(r"(?![+-][\d.]+(e[+-]?\d+)?\Z)\s*[=+\-@]|[\t\r]", re.IGNORECASE)


def cell(text: str) -> str:
    """Quoted if need be, and behind an apostrophe if a spreadsheet would otherwise run it."""
    text = f"'{text}" if _FORMULA.match(text) else text
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text


def lines(block: Block) -> Iterator[str]:
    """Only a table can be CSV."""
    if isinstance(block, Grid):
        for row in chain([block.header], block.rows()):
            yield ",".join(map(cell, row))
