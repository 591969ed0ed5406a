"""Read a student's table: which column is which, and what each cell says."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from perceptron_lab.data.table import Table
from perceptron_lab.errors import InputError
from perceptron_lab.rules.numbers import exact_or_none
from perceptron_lab.tracing.problem import Problem
from perceptron_lab.tracing.table import weight_names
from perceptron_lab.writing.document import listing

_ALIASES = {
    "step": "step|iteration|t",
    "epoch": "epoch|pass",
    "row": "row|example|sample|point|i",
    "score": "score|activation|net|netinput|sum|weightedsum|z|a|s|wx|wxb",
    "prediction": "prediction|predicted|pred|yhat|ypred|output|out|guess",
}
_WEIGHT = re.compile(
    r"(?P<change>delta|changein|change|d)?(?:new)?"
    r"(?:(?P<bias>b|bias|w0)|(?:w|weights?)(?P<number>\d*)|(?P<both>wb))?(?:new|after)?"
)
_UNCHANGED = re.compile(r'[-–—"″=]*|same|none|unchanged|no (change|update)', re.IGNORECASE)


class Cell(NamedTuple):
    text: str  # empty for a blank, a dash or "same"
    number: Fraction | None
    column: str  # as the student named it


class Line(NamedTuple):
    place: str
    cells: dict[str, Cell]  # by our name for the column: score, Δw1, b, ...


def read_answers(table: Table, problem: Problem) -> list[Line]:
    """The lines of the table, without one that only gives the starting weights."""
    weights = weight_names(problem)
    lines = [Line(f"{table.line_word} {number}", {}) for number in table.lines]
    seen: dict[str, str] = {}
    for name in table.names:
        roles = [] if name in problem.names else _roles(name, weights)
        for role in roles:
            if seen.setdefault(role, name) != name:
                raise InputError(
                    f"{table.source}: columns {seen[role]!r} and {name!r} both look like {role}. "
                    "Rename or remove one."
                )
        if roles:
            for line, cells in zip(lines, _cells(table, name, len(roles)), strict=True):
                line.cells.update(zip(roles, cells, strict=True))
    if missing := [weight for weight in weights if weight not in seen and weight != "b"]:
        raise InputError(
            f"{table.source} has no column for the new weights {listing(missing)}. "
            f"Its columns are {listing(table.names, 20)}."
        )
    return lines[1:] if _is_start(lines[0]) else lines


def _roles(name: str, weights: Sequence[str]) -> list[str]:
    """Our names for what a column holds: several for a vector, none if it is not marked."""
    key = unicodedata.normalize("NFKC", name).casefold()
    key = re.sub(r"[^a-z0-9]", "", key.replace("ŷ", "yhat").replace("δ", "d").replace("∆", "d"))
    for role, aliases in _ALIASES.items():
        if re.fullmatch(aliases, key):
            return [role]
    found = _WEIGHT.fullmatch(key)
    if not (key and found):
        return []
    inputs = [weight for weight in weights if weight != "b"]
    if found["bias"]:
        chosen = list(weights[len(inputs) :])
    elif found["number"]:
        chosen = inputs[int(found["number"]) - 1 : int(found["number"])]
    elif found["number"] is not None:
        chosen = inputs
    else:
        chosen = list(weights) if found["both"] else []
    return ["Δ" * bool(found["change"]) + weight for weight in chosen]


def _cells(table: Table, name: str, size: int) -> Iterator[list[Cell]]:
    for row, (text, digits) in enumerate(zip(table.text(name), table.exact(name), strict=True)):
        if text is None or _UNCHANGED.fullmatch(text):
            yield [Cell("", None, name)] * size
            continue
        parts = [text]
        if size > 1:
            inside = text.strip("()[] ")
            parts = (
                inside.split(";")
                if ";" in inside
                else re.split(r",\s+|\s+" if " " in inside else ",", inside)
            )
            parts = parts * size if parts == ["0"] else parts
            if len(parts) != size:
                raise InputError(f"{table.where(row, name)} is {text!r}, but needs {size} numbers.")
        numbers = (
            [digits] if size == 1 and digits else [p.lstrip("'").replace(",", ".") for p in parts]
        )
        yield [Cell(p.strip(), exact_or_none(n), name) for p, n in zip(parts, numbers, strict=True)]


def _is_start(line: Line) -> bool:
    """Whether a line has weights but no sign of a row being shown."""
    signs = [line.cells[role] for role in _ALIASES if role in line.cells]
    worked = any(line.cells[role].text for role in ("score", "prediction") if role in line.cells)
    return bool(signs) and not worked and not any(cell.number for cell in signs)
