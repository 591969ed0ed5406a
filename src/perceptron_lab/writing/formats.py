"""A document as text, Markdown, LaTeX, HTML or CSV.

Markdown keeps formulas in Unicode, so it needs no math renderer. LaTeX needs no package, so a
fragment drops into any paper or slide. In CSV nothing becomes a spreadsheet formula.
"""

import html
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from operator import call
from unicodedata import combining, east_asian_width

from perceptron_lab.errors import InputError
from perceptron_lab.rules.printing import ConsoleText
from perceptron_lab.writing.document import (
    MAX_NAME,
    Block,
    Heading,
    Lines,
    Math,
    Paragraph,
    TableBlock,
    escape,
    truncate,
)

ENDINGS = {
    ".txt": "text",
    ".md": "markdown",
    ".tex": "latex",
    ".html": "html",
    ".csv": "csv",
    ".json": "json",
}

_MAX_SENTENCE = 20_000  # enough for a boundary on a thousand columns
_NUMBER = re.compile(r"[-+\d./e]{,20000}")
_MARKDOWN_MARKUP = re.compile(r"[\\`*_\[\]<|&$~#@]|:(?=//)|(?<=www)\.")

_LATEX_WRAPPER = (
    [
        r"\documentclass{article}",
        r"\usepackage[margin=2cm]{geometry}",
        r"\usepackage{graphicx}",
        "% Under pdfLaTeX, a letter that the font lacks prints as ? and does not stop the run.",
        r"\ifdefined\Umathcode\else\usepackage[T1]{fontenc}"
        r"\makeatletter\def\UTFviii@undefined@err#1{?}\makeatother\fi",
        r"\setlength{\parindent}{0pt}\setlength{\parskip}{1ex}",
        "% Shrink any table that is wider than the page.",
        r"\newsavebox{\tablebox}",
        r"\AddToHook{env/tabular/before}{\begin{lrbox}{\tablebox}}",
        r"\AddToHook{env/tabular/after}{\end{lrbox}\ifdim\wd\tablebox>\linewidth"
        r"\resizebox{\linewidth}{!}{\usebox{\tablebox}}\else\usebox{\tablebox}\fi}",
        r"\begin{document}",
    ],
    [r"\end{document}"],
)
_ROWS_PER_PAGE = 45  # a tabular cannot break, so a long table is written as several
_RULED_ROWS_PER_PAGE = 32
_LATEX_SYMBOLS = {
    "·": r"\cdot ",
    "×": r"\times ",
    "←": r"\leftarrow ",
    "≥": r"\geq ",
    "≤": r"\leq ",
    "≈": r"\approx ",
    "−": "-",
    "±": r"\pm ",
    "°": r"{}^\circ ",
    "²": "{}^2",
    "Δ": r"\Delta ",
    "Σ": r"\sum ",
    "α": r"\alpha ",
    "γ": r"\gamma ",
    "δ": r"\delta ",
    "ŷ": r"\hat{y}",
}
_LATEX_IN_MATH = str.maketrans(_LATEX_SYMBOLS)
_LATEX_IN_TEXT = str.maketrans(
    {symbol: f"${command}$" for symbol, command in _LATEX_SYMBOLS.items()}
    | {special: "\\" + special for special in "&%$#_{}"}
    | {guarded: f"{{{guarded}}}" for guarded in "[]*`-"}  # after \\, or in a ligature
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)

_HTML_WRAPPER: tuple[list[str], list[str]] = (
    [
        '<!doctype html><meta charset="utf-8"><title>Perceptron Lab</title>',
        "<style>body{font-family:system-ui;margin:2em}table{border-collapse:collapse}"
        "td,th{padding:.2em .7em;text-align:right;border-bottom:1px solid #ddd}"
        "@media print{body{margin:0;font-size:10pt}tr{break-inside:avoid}}</style>",
    ],
    [],
)

# A signed number is no formula, and must stay a number. Nor is the class + or -.
_SPREADSHEET_FORMULA = re.compile(
    r"(?![+-]([\d.]+(e[+-]?\d+)?)?\Z)\s*[=+\-@]|[\t\r]", re.IGNORECASE
)
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def write(blocks: Iterable[Block], format: str, standalone: bool = False) -> Iterator[str]:
    """The document, line by line. LaTeX and HTML are fragments unless `standalone`."""
    if format not in _WRITERS:
        raise InputError(f"The format must be one of {', '.join(_WRITERS)}, not {format!r}.")
    opening, closing = _WRAPPERS.get(format, ([], [])) if standalone else ([], [])
    yield from opening
    for index, block in enumerate(blocks):
        if index and format != "csv":
            yield ""
        yield from _WRITERS[format](block if format == "csv" else _shortened(block))
    yield from closing


def render(blocks: Iterable[Block], format: str, standalone: bool = False) -> str:
    return join(write(blocks, format, standalone), format)


def join(lines: Iterable[str], format: str) -> str:
    """Only plain text may be respelled to print: programs read the other formats."""
    text = "\n".join(lines)
    return ConsoleText(text) if format == "text" else text


def _shortened(block: Block) -> Block:
    """A huge cell of a user's file must not make a huge report. Numbers keep every digit."""
    if isinstance(block, Heading):
        return block._replace(text=truncate(block.text, MAX_NAME))
    if isinstance(block, Lines):
        return Lines([Paragraph(*_cut(line, _MAX_SENTENCE)) for line in block.lines])
    if isinstance(block, TableBlock):
        return block._replace(
            header=_cut(block.header, MAX_NAME),
            rows=lambda: (_cut(row, MAX_NAME) for row in block.rows()),
        )
    return Paragraph(*_cut(block, _MAX_SENTENCE))


def _cut(pieces: Sequence[str], most: int) -> Sequence[str]:
    if len("".join(pieces)) <= most:  # one test a row, since a trace has millions of cells
        return pieces
    return [
        piece if isinstance(piece, Math) or _NUMBER.fullmatch(piece) else truncate(piece, most)
        for piece in pieces
    ]


def _text_lines(block: Block) -> Iterator[str]:
    if isinstance(block, Heading):
        yield escape(block.text)
        yield "=" * _width(escape(block.text))
    elif isinstance(block, Lines):
        yield from ("  " + escape("".join(line)) for line in block.lines)
    elif isinstance(block, TableBlock):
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


@lru_cache(4096, typed=True)  # most cells of a long table repeat
def _markdown(piece: str) -> str:
    return piece if isinstance(piece, Math) else _MARKDOWN_MARKUP.sub(r"\\\g<0>", escape(piece))


def _markdown_lines(block: Block) -> Iterator[str]:
    if isinstance(block, Heading):
        yield f"## {_markdown(block.text)}"
    elif isinstance(block, Lines):
        yield from ("- " + "".join(map(_markdown, line)) for line in block.lines)
    elif isinstance(block, TableBlock):
        yield _markdown_row(block.header)
        yield "|" + "".join(" --: |" if side == "r" else " --- |" for side in block.sides)
        yield from map(_markdown_row, block.rows())
    else:
        yield "".join(map(_markdown, block))


def _markdown_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(map(_markdown, cells))} |"


@lru_cache(4096, typed=True)  # most cells of a long table repeat
def _latex(piece: str) -> str:
    if not isinstance(piece, Math):
        return escape(piece).translate(_LATEX_IN_TEXT)
    if piece and not piece.strip("0123456789.+-/"):
        return f"${piece}$"
    formula = re.sub(r"(?<=\d)e\+?(-?\d+)", r"×10^{\1}", piece)
    formula = re.sub(r"[a-z]{3,}", r"\\mathrm{\g<0>}", formula)
    formula = re.sub(r"(?<=[a-zαδG])\d+(,\d+)?", r"_{\g<0>}", formula)
    return f"${formula.translate(_LATEX_IN_MATH)}$" if formula else ""


def _latex_lines(block: Block) -> Iterator[str]:
    if isinstance(block, Heading):
        heading = rf"\subsection*{{{_latex(block.text)}}}"
        yield rf"\clearpage{heading}" if block.new_page else heading
    elif isinstance(block, Lines):
        yield r"\begin{quote}"
        yield " \\\\\n".join("".join(map(_latex, line)) for line in block.lines)
        yield r"\end{quote}"
    elif isinstance(block, TableBlock) and block.ruled:
        yield from _latex_ruled(block)
    elif isinstance(block, TableBlock):
        rows = iter(block.rows())
        page = list(islice(rows, _ROWS_PER_PAGE))
        while True:
            yield rf"\begin{{tabular}}{{{block.sides}}}"
            yield from (
                r"\hline",
                _latex_row(block.header),
                r"\hline",
                *map(_latex_row, page),
                r"\hline",
            )
            yield r"\end{tabular}"
            if not (page := list(islice(rows, _ROWS_PER_PAGE))):
                break
            yield ""
    else:
        yield "".join(map(_latex, block))


def _latex_ruled(table: TableBlock) -> Iterator[str]:
    rows = iter(table.rows())
    # The page's width goes to the columns that are to be written in.
    header = [
        _latex(name) if any(cells) or len(name) > 5 else rf"\makebox[3.2em]{{{_latex(name)}}}"
        for name, *cells in zip(table.header, *table.rows(), strict=True)
    ]
    while page := list(islice(rows, _RULED_ROWS_PER_PAGE)):
        yield rf"{{\renewcommand{{\arraystretch}}{{{1.7 if len(page) <= 20 else 1.3}}}"
        yield r"\setlength{\tabcolsep}{3pt}"
        yield rf"\begin{{tabular}}{{|{'c|' * len(header)}}}\hline"
        yield " & ".join(header) + r" \\ \hline"
        yield from (rf"{_latex_row(row)} \hline" for row in page)
        yield r"\end{tabular}\par}"


def _latex_row(cells: Iterable[str]) -> str:
    return " & ".join(map(_latex, cells)) + r" \\"


def _html(pieces: Iterable[str]) -> str:
    # A notebook would typeset whatever lies between two dollar signs in one text node.
    return html.escape("".join(pieces)).replace("$", "<span>$</span>")


_html_cell = lru_cache(4096)(_html)  # most cells of a long table repeat


def _html_lines(block: Block) -> Iterator[str]:
    if isinstance(block, Heading):
        style = ' style="break-before:page"' if block.new_page else ""
        yield f"<h2{style}>{_html(block.text)}</h2>"
    elif isinstance(block, Lines):
        yield f"<blockquote>{'<br>'.join(map(_html, block.lines))}</blockquote>"
    elif isinstance(block, TableBlock) and block.ruled:
        # The style is in the cells, so that a fragment pasted into a course page keeps it.
        style = "border:1px solid #555;text-align:center;padding:.25em .2em"
        heading = f"{style};font-size:.8em;width:{100 // len(block.header)}%"
        yield '<table style="border-collapse:collapse;width:99%">'
        yield f"<thead>{_html_row(block.header, 'th', heading)}</thead><tbody>"
        yield from (_html_row(row, "td", style) for row in block.rows())
        yield "</tbody></table>"
    elif isinstance(block, TableBlock):
        yield f"<table><thead>{_html_row(block.header, 'th')}</thead><tbody>"
        yield from (_html_row(row, "td") for row in block.rows())
        yield "</tbody></table>"
    else:
        yield f"<p>{_html(block)}</p>"


def _html_row(cells: Iterable[str], tag: str, style: str = "") -> str:
    opening = f'<{tag} style="{style}">' if style else f"<{tag}>"
    return f"<tr>{opening}{f'</{tag}>{opening}'.join(map(_html_cell, cells))}</{tag}></tr>"


@lru_cache(4096)  # most cells of a long table repeat
def csv_cell(text: str) -> str:
    """Quoted if need be, and behind an apostrophe if a spreadsheet would otherwise run it."""
    text = f"'{text}" if _SPREADSHEET_FORMULA.match(text) else text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _csv_lines(block: Block) -> Iterator[str]:
    """Only a table can be CSV."""
    if isinstance(block, TableBlock):
        for row in chain([block.header], block.rows()):
            yield ",".join(map(csv_cell, row))


_WRITERS = {
    "text": _text_lines,
    "markdown": _markdown_lines,
    "latex": _latex_lines,
    "html": _html_lines,
    "csv": _csv_lines,
}
_WRAPPERS = {"latex": _LATEX_WRAPPER, "html": _HTML_WRAPPER}
