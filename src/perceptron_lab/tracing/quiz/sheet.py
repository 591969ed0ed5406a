"""Read a student's table: its cells, what each column may hold, and which lines are steps.

A data set's reader takes `#REF!` and `?` for blanks, and refuses a heading between rows. Here a
blank means "no change", so the cells are kept as they were written.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from perceptron_lab.data.readers.assembly import assemble
from perceptron_lab.data.readers.delimited import decide_layout, parse_delimited
from perceptron_lab.data.readers.files import File, detect_encoding, to_utf8
from perceptron_lab.data.readers.source import checked_options, format_of
from perceptron_lab.data.table import RawTable, ReadOptions, Table
from perceptron_lab.errors import InputError
from perceptron_lab.rules.numbers import exact_or_none
from perceptron_lab.tracing.problem import Problem, weight_names
from perceptron_lab.writing.document import listing

UNCHANGED = re.compile(r'[-–—−"″=]*|same|none|unchanged|no (change|update)', re.IGNORECASE)
_VECTOR = re.compile(r"[(\[{<⟨](.*)[)\]}>⟩]\s*(?:\^?[Tt⊤]|')?")
# Commas without spaces come late, since they may be decimal marks.
_DIVIDERS = (";", r"\s+,|,\s+", ",", r"\s+")

# A name with several meanings has the likeliest first.
_NAMES = {
    "step": ["step"],
    "iteration|iter": ["step", "epoch"],
    "t": ["step", "label"],
    "epoch|pass": ["epoch"],
    "row|example|sample|point|i": ["row"],
    "label|target|desired|desiredoutput|targetoutput|ytrue": ["label"],
    "y": ["label", "prediction"],
    "output|out|o": ["prediction", "label"],
    "prediction|predicted|pred|yhat|ypred|yout|guess|predictedoutput": ["prediction"],
    "score|net|netinput|yin|ynet|z|s|wt?xb": ["score"],
    "activation|a": ["score", "prediction"],
    "wt?x|xw|sum|weightedsum": ["score", "w·x"],
}
_NEW, _OLD = "new|after|updated|next", "old|before|previous|prev|current"
_WEIGHT = re.compile(
    r"(?P<change>delta|changein|change|d)?"
    r"(?:(?P<bias>b|bias|biasweight|wbias)|(?P<theta>theta|threshold)|(?P<both>wb)"
    r"|(?:w|weights?|theta)(?P<number>\d{0,4})|(?P<listed>(?:w\d{1,4}|b){2,}))"
)

COUNTS = ("step", "epoch", "row")
_EPOCH = re.compile(r"(?:epoch|pass|iteration)\W*(\d{1,9})\b", re.IGNORECASE)
_SUMMARY = re.compile(r"start|init|final|converge|result|answer|(end|done|stop)\b", re.IGNORECASE)
_COUNT = re.compile(r"[^\d#-]*(\d{1,9})\D*")


class Sheet(NamedTuple):
    table: Table
    written: dict[str, list[str]]  # each column's cells, trimmed


def read_sheet(path: str, options: ReadOptions) -> Sheet:
    options = checked_options(replace(options, header=True))
    file = File.of(path)
    data, source = file.read(), file.name
    if format_of(file, options) == "xlsx":
        from perceptron_lab.data.readers.workbook import read_workbook

        grid = read_workbook(data, options, source)
    else:
        grid = _read_text(data, options, source)
    table = assemble(grid, source, options)
    written = {
        name: [
            (cell or "").strip(" \t\0\u00a0\u200b\ufeff") for cell in grid.cells(i)[: len(table)]
        ]
        for i, name in enumerate(table.names)
    }
    return Sheet(table, written)


def _read_text(data: bytes, options: ReadOptions, source: str) -> RawTable:
    text = to_utf8(data, options.encoding or detect_encoding(data, source), source)
    layout = decide_layout(text, options, source)
    separator = layout.dialect.separator.encode()
    # A typed heading such as "Epoch 2" has no separators after it.
    lines = [
        line + separator * (layout.width - 1) * (line[:1].isalpha() and separator not in line)
        for line in text.split(b"\n")
    ]
    return parse_delimited(b"\n".join(lines), layout, source, layout.lines_above)


class Cell(NamedTuple):
    text: str  # empty for a blank, a dash or "same"
    number: Fraction | None
    column: str  # as the student named it
    sign: int = 1  # -1 for a threshold, which is minus the bias


def result(text: str) -> str:
    """What follows any working, as in `0*1 + 2 = 2`."""
    text = unicodedata.normalize("NFKC", text).replace("–", "-").replace("⁄", "/")
    return re.split("(?<![<>!])=", text)[-1].strip().lstrip("'")


def numbers_in(text: str, size: int) -> list[Fraction] | None:
    """The cell as exactly this many numbers, if it can be read so."""
    text = result(text)
    inside = found[1].strip() if (found := _VECTOR.fullmatch(text)) else text
    splits = [[inside]] if size == 1 else [re.split(divider, inside) for divider in _DIVIDERS]
    for parts in splits:
        read = (exact_or_none(part.strip().replace(",", ".")) for part in parts)
        numbers = [number for number in read if number is not None]
        if len(parts) == len(numbers) == size:
            return numbers
    return None


def read_cell(text: str, digits: str | None, column: str, size: int, sign: int) -> list[Cell]:
    """One cell for each of `size` numbers. `digits` is the file reader's view of a plain number."""
    if UNCHANGED.fullmatch(text):
        return [Cell("", None, column, sign)] * size
    plain = exact_or_none(digits) if digits else None
    numbers = [plain] * size if plain == 0 or (plain and size == 1) else numbers_in(text, size)
    if numbers is None:
        return [Cell(text, None, column, sign)] * size
    return [Cell(text, number and sign * number, column, sign) for number in numbers]


class ColumnRole(NamedTuple):
    roles: tuple[str, ...]  # our names: score, Δw1, old b, ...; several for a vector
    sign: int = 1


class _Weights(NamedTuple):
    names: tuple[str, ...]
    when: str | None  # "Δ", "old ", "" for new, or None if the name does not say
    threshold: bool = False
    either_order: bool = False  # a vector with the bias at one end or the other


def column_readings(sheet: Sheet, problem: Problem) -> list[dict[str, ColumnRole]]:
    """Each way to read the header, the likeliest first. All of them read the same columns."""
    source, weights = sheet.table.source, weight_names(problem)
    keys = {name: _key(name) for name in sheet.written if name not in problem.names}
    found = _weight_columns(sheet, keys, weights)
    if not (readings := list(_weight_readings(found, weights, source))):
        given = {
            weight for column in found.values() if column.when != "Δ" for weight in column.names
        }
        missing = [weight for weight in weights if weight not in given] or weights
        raise InputError(
            f"{source} has no column for the new weights {listing(missing)}. "
            f"Its columns are {listing(sheet.table.names, 20)}."
        )
    # A blank means "no change", so an empty column would earn credit for nothing.
    if empty := [n for n in found if found[n].when != "Δ" and not any(sheet.written[n])]:
        raise InputError(f"{source} has nothing under {listing(empty)}. Fill in the weights.")
    # Against a threshold, the score is often written without it.
    apart = any(column.threshold for column in found.values()) or "b" not in weights
    for name, key in keys.items():
        roles = next((roles for names, roles in _NAMES.items() if re.fullmatch(names, key)), [])
        if roles:
            if apart and "score" in roles:
                roles = [*roles, "w·x"]
            readings = _extended(readings, name, [ColumnRole((role,)) for role in roles], source)
    unique = {tuple(reading.items()): reading for reading in readings}
    return [{name: each[name] for name in keys if name in each} for each in unique.values()]


def _key(name: str) -> str:
    key = unicodedata.normalize("NFKC", re.sub(r" \(\d+\)$", "", name)).casefold()
    for pattern, word in [
        (r"ŷ|y\s*[\^']|\^y", "yhat"),
        (r"[δ∆]|^\?(?=\s*[wb])", "d"),  # a Western code page saves Δ as ?
        ("θ", "theta"),
        (r"\([tkn]\s*\+\s*1\)|['′]$", "new"),
        (r"\([tkn]\)|value|[^a-z0-9]", ""),
    ]:
        key = re.sub(pattern, word, key)
    return key


def _weight_columns(
    sheet: Sheet, keys: dict[str, str], weights: Sequence[str]
) -> dict[str, _Weights]:
    found = {
        name: column
        for name, key in keys.items()
        if (column := _weight_column(key, sheet.written[name], weights))
    }
    biases = [name for name, column in found.items() if "b" in column.names and column.when != "Δ"]
    # Beside the bias itself, "bias" is its constant input and θ is where the unit fires.
    others = [
        name
        for name in biases
        if found[name].threshold
        or (keys[name] == "bias" and {*sheet.written[name]} <= {"1", "+1", "1.0", ""})
    ]
    return {n: column for n, column in found.items() if n not in others or others == biases}


def _weight_column(key: str, cells: list[str], weights: Sequence[str]) -> _Weights | None:
    match = _WEIGHT.fullmatch(re.sub(f"{_NEW}|{_OLD}", "", key))
    if not match:
        return None
    when = "old " if re.search(_OLD, key) else "" if re.search(_NEW, key) else None
    when = "Δ" if match["change"] else when
    inputs = [weight for weight in weights if weight != "b"]
    if match["listed"] or match["number"]:
        written = re.findall(r"w\d+|b", match["listed"] or f"w{match['number']}")
        known = dict(zip(map("w{}".format, range(1, len(inputs) + 1)), inputs, strict=True))
        shapes = [[known.get(name, "b" if name == "w0" else name) for name in written]]
    elif match["bias"]:
        shapes = [["b"]]
    elif match["both"]:
        shapes = [list(weights), ["b"]]
    else:
        shapes = [["b"]] if match["theta"] else []
        if "threshold" not in key:
            shapes += [inputs, [*weights]]
    names = max(shapes, key=lambda shape: sum(bool(numbers_in(c, len(shape))) for c in cells))
    if not set(names) <= set(weights):
        return None
    either_order = "b" in names and not (match["listed"] or match["both"])
    return _Weights(tuple(names), when, bool(match["theta"]) and names == ["b"], either_order)


def _weight_readings(
    found: dict[str, _Weights], weights: Sequence[str], source: str
) -> Iterator[dict[str, ColumnRole]]:
    for bias_first, theta_sign, lone in product((False, True), (-1, 1), ("", "old ")):
        reading: dict[str, ColumnRole] = {}
        for name, column in found.items():
            names = column.names
            if bias_first and column.either_order:
                names = ("b", *names[:-1])
            when = _when(name, found, lone)
            sign = theta_sign if column.threshold else 1
            meaning = ColumnRole(tuple(when + weight for weight in names), sign)
            (reading,) = _extended([reading], name, [meaning], source)
        roles = {role for meaning in reading.values() for role in meaning.roles}
        if all(w in roles or {f"old {w}", f"Δ{w}"} <= roles for w in weights):
            yield reading


def _when(name: str, found: dict[str, _Weights], lone: str) -> str:
    """Of two columns for a weight, one is before the step and one after. `lone` is for just one."""
    column = found[name]
    if column.when is not None:
        return column.when
    twins = [n for n, c in found.items() if c.when != "Δ" and {*c.names} & {*column.names}]
    said = {found[twin].when for twin in twins}
    if len(twins) == 1:
        return lone
    plain_after = [twin for twin in twins[twins.index(name) + 1 :] if found[twin].when is None]
    return "old " if "" in said or plain_after else ""


def _extended(
    readings: list[dict[str, ColumnRole]], name: str, meanings: list[ColumnRole], source: str
) -> list[dict[str, ColumnRole]]:
    """The readings with one more column, in which no two columns hold the same thing."""
    extended, clashes = [], []
    for reading, meaning in product(readings, meanings):
        taken = [(n, role) for n, m in reading.items() for role in m.roles if role in meaning.roles]
        clashes += taken
        if not taken:
            extended.append(reading | {name: meaning})
    if not extended:
        other, role = clashes[0]
        raise InputError(
            f"{source}: columns {other!r} and {name!r} both look like {role}. Rename or remove one."
        )
    return extended


class Line(NamedTuple):
    place: str
    cells: dict[str, Cell]  # by our name for the column: score, Δw1, b, ...


def read_answers(sheet: Sheet, columns: dict[str, ColumnRole]) -> tuple[list[Line], list[str]]:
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
