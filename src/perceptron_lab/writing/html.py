"""HTML, for notebooks and web pages."""

import html
from collections.abc import Iterable, Iterator
from functools import lru_cache

from perceptron_lab.writing.document import Block, Grid, Heading, Lines

WRAPPER: tuple[list[str], list[str]] = (
    [
        '<!doctype html><meta charset="utf-8"><title>Perceptron Lab</title>',
        "<style>body{font-family:system-ui;margin:2em}table{border-collapse:collapse}"
        "td,th{padding:.2em .7em;text-align:right;border-bottom:1px solid #ddd}</style>",
    ],
    [],
)


def escape(pieces: Iterable[str]) -> str:
    # A notebook would typeset whatever lies between two dollar signs in one text node.
    return html.escape("".join(pieces)).replace("$", "<span>$</span>")


_cell = lru_cache(4096)(escape)  # most cells of a long table repeat


def lines(block: Block) -> Iterator[str]:
    if isinstance(block, Heading):
        yield f"<h2>{escape(block.text)}</h2>"
    elif isinstance(block, Lines):
        yield f"<blockquote>{'<br>'.join(map(escape, block.lines))}</blockquote>"
    elif isinstance(block, Grid):
        yield f"<table><thead>{_row(block.header, 'th')}</thead><tbody>"
        yield from (_row(row, "td") for row in block.rows())
        yield "</tbody></table>"
    else:
        yield f"<p>{escape(block)}</p>"


def _row(cells: Iterable[str], tag: str) -> str:
    return f"<tr><{tag}>{f'</{tag}><{tag}>'.join(map(_cell, cells))}</{tag}></tr>"
