"""The lines of a student's table that are steps, apart from its headings and summary."""

import re
from fractions import Fraction

from perceptron_lab.errors import InputError
from perceptron_lab.tracing.quiz.cells import UNCHANGED, Cell, Line, numbers_in, read_cell, result
from perceptron_lab.tracing.quiz.columns import ColumnRole
from perceptron_lab.tracing.quiz.sheet import Sheet

COUNTS = ("step", "epoch", "row")
WORKING = ("score", "w·x", "prediction")
_EPOCH = re.compile(r"(?:epoch|pass|iteration)\W*(\d{1,9})\b", re.IGNORECASE)
_SUMMARY = re.compile(r"start|init|final|converge|result|answer|(end|done|stop)\b", re.IGNORECASE)
_COUNT = re.compile(r"[^\d#-]*(\d{1,9})\D*")
_BRACKETED = re.compile(r"\(\s*(?P<sign>[-+–−]?)(?P<size>[\d.,/ ]+)\)")


def read_answers(sheet: Sheet, columns: dict[str, ColumnRole]) -> tuple[list[Line], list[str]]:
    """The lines that are steps, and the places of the others: headings and a summary."""
    _refuse_accounting(sheet, columns)
    lines, skipped, closing = list[Line](), [], Line("", {})
    heading: dict[str, Cell] = {}
    signed = [
        (name, roles[0])
        for name, (roles, _) in columns.items()
        if roles[0] in ("label", "prediction") and "+" in sheet.written[name]
    ]
    for i, place in enumerate(sheet.places):
        line = Line(place, {})
        for name, (roles, sign) in columns.items():
            cells = read_cell(sheet.written[name][i], name, len(roles), sign)
            for role, cell in zip(roles, cells, strict=True):
                part = len(roles) > 1 and cell.number is not None
                line.cells[role] = cell._replace(column=f"{role} in {name}") if part else cell
        for name, role in signed:  # A dash is a class here, unless it stands for the score too.
            scored = "score" not in line.cells or line.cells["score"].text
            if scored and result(sheet.written[name][i]) == "-":
                line.cells[role] = Cell("-", None, name)
        for role in line.cells.keys() & COUNTS:  # "Epoch 2", "x3"
            if line.cells[role].number is None and (n := _COUNT.fullmatch(line.cells[role].text)):
                line.cells[role] = line.cells[role]._replace(number=Fraction(n[1]))
        texts = [cells[i] for cells in sheet.written.values()]
        if _is_remark(line, texts, list(sheet.written)):
            skipped.append(line.place)
            closing = line
            if epoch := _EPOCH.match("".join(texts)):
                heading = {"epoch": Cell(epoch[0], Fraction(epoch[1]), "epoch")}
        else:
            if "epoch" not in line.cells or not line.cells["epoch"].text:
                line.cells.update(heading)
            lines.append(line)
            heading, closing = {}, Line("", {})
    _take_new_weights_from_below(lines, closing)
    return lines, skipped


def _refuse_accounting(sheet: Sheet, columns: dict[str, ColumnRole]) -> None:
    """A spreadsheet may save -2 as (2), and a student may write 2 so. Only a (-2) tells which."""
    for name, (roles, _) in columns.items():
        cells = [_BRACKETED.fullmatch(text) for text in sheet.written[name]]
        if len(roles) > 1 or roles[0] in COUNTS or any(cell and cell["sign"] for cell in cells):
            continue
        for place, cell in zip(sheet.places, cells, strict=True):
            if cell and any(number for number, _ in numbers_in(cell[0], 1)):
                raise InputError(
                    f"{sheet.source}, {place}: {cell[0]} under {name!r} may be {cell['size']} or, "
                    f"as in accounts, -{cell['size']}. Write the numbers without brackets."
                )


def _take_new_weights_from_below(lines: list[Line], closing: Line) -> None:
    """Where only the weights before each step are written, the next line has those after it."""
    roles = lines[0].cells.keys() if lines else set[str]()
    weights = [role.removeprefix("old ") for role in roles if role.startswith("old ")]
    for weight in [w for w in weights if w not in roles and f"Δ{w}" not in roles]:
        for line, below in zip(lines, [*lines[1:], closing], strict=True):
            cell = below.cells.pop(f"old {weight}", None)
            if cell and (below is not closing or cell.number is not None):
                line.cells[weight] = cell._replace(column=f"{cell.column} of the next line")


def _is_remark(line: Line, texts: list[str], header: list[str]) -> bool:
    filled = [text for text in texts if text]
    if not filled or (len(filled) > 1 and {*filled} <= {*header}):
        return True
    first = filled[0]
    if len(filled) == 1 and first[0].isalpha() and not UNCHANGED.fullmatch(first):
        alone = first == texts[0] and len(texts) > 1 and not re.search(r"[\d=]", first)
        if alone or _EPOCH.match(first):
            return True
    return bool(_SUMMARY.match(first)) and not _is_worked(line)


def _is_worked(line: Line) -> bool:
    """Whether a line has a score or a prediction. A remark may stand in their columns."""
    cells = (line.cells[role] for role in WORKING if role in line.cells)
    return any(cell.text and not _SUMMARY.match(cell.text) for cell in cells)


def is_unworked(line: Line) -> bool:
    """Whether a line has columns that would show a row being worked, and nothing in them."""
    signs = [line.cells[role] for role in WORKING if role in line.cells]
    counts = [line.cells[role] for role in COUNTS if role in line.cells]
    # A count of 0 may be the first step's, so with no working to go by, alignment decides.
    unnumbered = not any(cell.number if signs else cell.text for cell in counts)
    labelled = "label" in line.cells and line.cells["label"].text
    return bool(signs or counts) and unnumbered and not labelled and not _is_worked(line)
