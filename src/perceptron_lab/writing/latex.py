"""LaTeX that needs no package, so that a fragment drops into any paper or slide."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice

from perceptron_lab.writing import text
from perceptron_lab.writing.document import Block, Grid, Heading, Lines, Math

WRAPPER = (
    [
        r"\documentclass{article}",
        r"\usepackage[margin=2cm]{geometry}",
        r"\usepackage{graphicx}",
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
_SYMBOLS = {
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
_IN_MATH = str.maketrans(_SYMBOLS)
_IN_TEXT = str.maketrans(
    {symbol: f"${command}$" for symbol, command in _SYMBOLS.items()}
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


@lru_cache(4096, typed=True)  # most cells of a long table repeat
def escape(piece: str) -> str:
    if not isinstance(piece, Math):
        return text.escape(piece).translate(_IN_TEXT)
    if piece and not piece.strip("0123456789.+-/"):
        return f"${piece}$"
    formula = re.sub(r"(?<=\d)e\+?(-?\d+)", r"×10^{\1}", piece)
    formula = re.sub(r"[a-z]{3,}", r"\\mathrm{\g<0>}", formula)
    formula = re.sub(r"(?<=[a-zαδG])\d+(,\d+)?", r"_{\g<0>}", formula)
    return f"${formula.translate(_IN_MATH)}$" if formula else ""


def lines(block: Block) -> Iterator[str]:
    if isinstance(block, Heading):
        yield r"\clearpage" * block.new_page + rf"\subsection*{{{escape(block.text)}}}"
    elif isinstance(block, Lines):
        yield r"\begin{quote}"
        yield " \\\\\n".join("".join(map(escape, line)) for line in block.lines)
        yield r"\end{quote}"
    elif isinstance(block, Grid):
        rows = iter(block.rows())
        page = list(islice(rows, _ROWS_PER_PAGE))
        while True:
            yield rf"\begin{{tabular}}{{{block.sides}}}"
            yield from (r"\hline", _row(block.header), r"\hline", *map(_row, page), r"\hline")
            yield r"\end{tabular}"
            if not (page := list(islice(rows, _ROWS_PER_PAGE))):
                break
            yield ""
    else:
        yield "".join(map(escape, block))


def _row(cells: Iterable[str]) -> str:
    return " & ".join(map(escape, cells)) + r" \\"
