"""Points from pasted text. The file readers need more than the static site has."""

import re
from typing import Any

from perceptron_lab.data.given import sorted_classes
from perceptron_lab.errors import InputError
from perceptron_lab.playground.state import MAX_POINTS, Typed, as_typed, checked
from perceptron_lab.rules.classes import label_meaning
from perceptron_lab.rules.numbers import exact, exact_or_none

_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_MAX_LENGTH = 200 * MAX_POINTS


def pasted_points(text: str, classes: tuple[str, ...], adding: bool) -> dict[str, Any]:
    """Rows of two numbers and a class, with or without a header, as part of a state.

    Rows that are added to other points must have those points' `classes`.
    """
    lines = [line for line in text.replace("−", "-").splitlines() if line.strip(" \t,;|-:")]
    if len(text) > _MAX_LENGTH or len(lines) > MAX_POINTS + 1:
        raise InputError(f"The playground takes up to {MAX_POINTS:,} points.")
    rows = [_cells(line) for line in lines]
    for line, row in zip(lines, rows, strict=True):
        if len(row) != 3:
            raise InputError(f"Each row needs two numbers and a class, unlike {line[:40]!r}.")
    names = ["x1", "x2"]
    if rows and all(exact_or_none(cell.replace(",", ".")) is None for cell in rows[0][:2]):
        names = rows.pop(0)[:2]
    if not rows:
        raise InputError("There are no rows of numbers to paste.")

    # The first spelling stands for the others, such as Yes for yes, or +1 for 1.
    spellings: dict[object, str] = {}
    known = set(map(label_meaning, classes))
    keeps_classes = adding or len({label_meaning(row[2]) for row in rows}) == 1
    if keeps_classes and all(label_meaning(row[2]) in known for row in rows):
        spellings = {label_meaning(name): name for name in classes}
    elif adding:
        raise InputError(f"Rows added to these points need the class {' or '.join(classes)}.")
    labels = [spellings.setdefault(label_meaning(row[2]), row[2]) for row in rows]
    if len(spellings) != 2:
        raise InputError(f"The rows need two classes, not {len(spellings)}.")
    if tuple(spellings.values()) != classes or not keeps_classes:
        classes = tuple(map(str, sorted_classes(labels, None)))
    points = [
        [_number(x1), _number(x2), classes.index(label)]
        for (x1, x2, _), label in zip(rows, labels, strict=True)
    ]
    state = {"points": points, "names": names, "classes": classes}
    checked(state)
    return state


def _cells(line: str) -> list[str]:
    """From a spreadsheet, a CSV or Markdown file, or a page that has "(1, 2) +"."""
    if separator := next((mark for mark in "\t;|" if mark in line), None):
        cells = line.split(separator)
    elif "(" not in line and line.count(",") == 2:
        cells = line.split(",")
    else:
        cells = re.split(r"[\s,()\[\]:→]+", line)
    return [cell.strip(' "[]') for cell in cells if cell.strip()]


def _number(cell: str) -> Typed:
    if _THOUSANDS.fullmatch(cell):
        raise InputError(f"The comma in {cell} may mark decimals or thousands. Write it without.")
    text = cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell
    return as_typed(exact(text, "A cell"))
