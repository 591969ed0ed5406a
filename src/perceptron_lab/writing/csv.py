"""CSV, in which nothing that a user wrote becomes a spreadsheet formula."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain

from perceptron_lab.writing.document import Block, Grid

# A signed number is no formula, and must stay a number.
_FORMULA = re.compile(r"(?![+-][\d.]+(e[+-]?\d+)?\Z)\s*[=+\-@]|[\t\r]", re.IGNORECASE)
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


@lru_cache(4096)  # most cells of a long table repeat
def cell(text: str) -> str:
    """Quoted if need be, and behind an apostrophe if a spreadsheet would otherwise run it."""
    text = f"'{text}" if _FORMULA.match(text) else text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def lines(block: Block) -> Iterator[str]:
    """Only a table can be CSV."""
    if isinstance(block, Grid):
        for row in chain([block.header], block.rows()):
            yield ",".join(map(cell, row))
