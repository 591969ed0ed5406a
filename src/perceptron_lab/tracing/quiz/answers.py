"""The lines of a student's table that are steps, under one reading of its columns."""

import re
from fractions import Fraction
from typing import NamedTuple

from perceptron_lab.tracing.quiz.cells import UNCHANGED, Cell, read_cell
from perceptron_lab.tracing.quiz.columns import Meaning
from perceptron_lab.tracing.quiz.sheet import Sheet

COUNTS = ("step", "epoch", "row")
_EPOCH = re.compile(r"(?:epoch|pass|iteration)\W*(\d{1,9})\b", re.IGNORECASE)
_SUMMARY = re.compile(r"start|init|final|converge|result|answer|(end|done|stop)\b", re.IGNORECASE)
_COUNT = re.compile(r"[^\d#-]*(\d{1,9})\D*")


class Line(NamedTuple):
    place: str
    cells: dict[str, Cell]  # by our name for the column: score, Δw1, b, ...


def read_answers(sheet: Sheet, columns: dict[str, Meaning]) -> tuple[list[Line], list[str]]:
    """The lines that are steps, and the places of the others: headings, the start, a summary."""
    table, lines, skipped = sheet.table, list[Line](), []
    digits = {name: table.exact(name) for name in columns}
    heading: dict[str, Cell] = {}
    for i, number in enumerate(table.lines):
        line = Line(f"{table.line_word} {number}", {})
        for name, (roles, sign) in columns.items():
            cells = read_cell(sheet.written[name][i], digits[name][i], name, len(roles), sign)
            for role, cell in zip(roles, cells, strict=True):
                part = len(roles) > 1 and cell.number is not None
                line.cells[role] = cell._replace(column=f"{role} in {name}") if part else cell
        for role in line.cells.keys() & COUNTS:  # "Epoch 2", "x3"
            if line.cells[role].number is None and (n := _COUNT.fullmatch(line.cells[role].text)):
                line.cells[role] = line.cells[role]._replace(number=Fraction(n[1]))
        texts = [cells[i] for cells in sheet.written.values()]
        if _is_remark(line, texts, table.names) or (not lines and _is_start(line)):
            skipped.append(line.place)
            if epoch := _EPOCH.match("".join(texts)):
                heading = {"epoch": Cell(epoch[0], Fraction(epoch[1]), "epoch")}
        else:
            if "epoch" not in line.cells or not line.cells["epoch"].text:
                line.cells.update(heading)
            lines.append(line)
            heading = {}
    return lines, skipped


def _is_remark(line: Line, texts: list[str], header: list[str]) -> bool:
    filled = [text for text in texts if text]
    if not filled or filled == [re.sub(r" \(\d+\)$", "", name) for name in header]:
        return True
    first = filled[0]
    if len(filled) == 1 and first[0].isalpha() and not UNCHANGED.fullmatch(first):
        alone = first == texts[0] and len(texts) > 1 and not re.search(r"[\d=]", first)
        if alone or _EPOCH.match(first):
            return True
    return bool(_SUMMARY.match(first)) and not _is_worked(line)


def _is_worked(line: Line) -> bool:
    """Whether a line has a score or a prediction. A remark may stand in their columns."""
    cells = (line.cells[role] for role in ("score", "w·x", "prediction") if role in line.cells)
    return any(cell.text and not _SUMMARY.match(cell.text) for cell in cells)


def _is_start(line: Line) -> bool:
    """Whether a line has columns that would show a row being worked, and nothing in them."""
    signs = [line.cells[role] for role in ("score", "w·x", "prediction") if role in line.cells]
    counts = [line.cells[role] for role in COUNTS if role in line.cells]
    # A count of 0 may be the first step's, so with no working to go by, alignment decides.
    unnumbered = not any(cell.number if signs else cell.text for cell in counts)
    labelled = "label" in line.cells and line.cells["label"].text
    return bool(signs or counts) and unnumbered and not labelled and not _is_worked(line)
