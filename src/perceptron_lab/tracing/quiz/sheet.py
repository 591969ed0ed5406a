"""Read a student's table: its cells, what each column may hold, and which lines are steps.

A data set's reader takes `#REF!` and `?` for blanks, and refuses a heading between rows. Here a
blank means "no change", so the cells are kept as they were written.
"""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import groupby, product, zip_longest
from typing import NamedTuple

from perceptron_lab.data.readers.assembly import unique_names
from perceptron_lab.data.readers.files import File, detect_encoding, to_utf8
from perceptron_lab.data.readers.layout import given_separator
from perceptron_lab.data.readers.source import checked_options, format_of
from perceptron_lab.data.table import ReadOptions
from perceptron_lab.errors import InputError
from perceptron_lab.tracing.problem import Problem, weight_names
from perceptron_lab.tracing.quiz.cells import UNCHANGED, Cell, Line, numbers_in, read_cell, result
from perceptron_lab.tracing.quiz.step import input_roles
from perceptron_lab.writing.document import listing

_HEADER_LINES, _HEADER_CELLS = 200, 100  # how far down and across a header is looked for
_PADDING = " \t\0\u00a0\u200b\ufeff"

# A name with several meanings has the likeliest first.
_NAMES = {
    "step": ["step"],
    "iteration|iter": ["step", "epoch"],
    "t": ["step", "label"],
    "epoch|pass": ["epoch"],
    "row|example|sample|point|instance|pattern|i": ["row"],
    "label|target|desired|(desired|target)output|ytrue|(true|actual)(label|class|y)": ["label"],
    "y": ["label", "prediction"],
    "output|out|o": ["prediction", "label"],
    "prediction|pred|yhat|ypred|yout|guess|predicted(output|label|class|y)?": ["prediction"],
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
WORKING = ("score", "w·x", "prediction")
_EPOCH = re.compile(r"(?:epoch|pass|iteration)\W*(\d{1,9})\b", re.IGNORECASE)
_SUMMARY = re.compile(r"start|init|final|converge|result|answer|(end|done|stop)\b", re.IGNORECASE)
_COUNT = re.compile(r"[^\d#-]*(\d{1,9})\D*")
_BRACKETED = re.compile(r"\(\s*(?P<sign>[-+–−]?)(?P<size>[\d.,/ ]+)\)")


class Sheet(NamedTuple):
    source: str
    written: dict[str, list[str]]  # each column's cells, trimmed
    places: list[str]  # where each line is in the file
    above: list[list[str]]  # the rows over the table: a title, a name, the exercise


_Rows = list[tuple[int, list[str]]]  # each with its number in the file


def read_sheet(path: str, options: ReadOptions) -> Sheet:
    options = checked_options(options)
    file = File.of(path)
    data, source = file.read(), file.name
    if format_of(file, options) == "xlsx":
        from perceptron_lab.data.readers.workbook import read_cells

        word, splits = "row", [list(enumerate(read_cells(data, options, source), 1))]
    else:
        text = to_utf8(data, options.encoding or detect_encoding(data, source), source).decode()
        separators = given_separator(options) or ",;\t| "
        word, splits = "line", [_split(text, separator, source) for separator in separators]
    tables = [
        [(n, [cell.strip(_PADDING) for cell in row]) for n, row in rows[options.skip or 0 :]]
        for rows in splits
        if any(any(row) for _, row in rows[options.skip or 0 :])
    ]
    if not tables:
        raise InputError(f"{source} is empty.")
    # Spaces also part the words of a title, so they are the separator only if no other will do.
    rows = max(tables[:4], key=lambda rows: max(_header(rows)[0], _side_header(rows)[0]))
    if max(_header(rows)[0], _side_header(rows)[0]) < 2 <= _header(tables[-1])[0]:
        rows = tables[-1]
    (known, top), (known_aside, block) = _header(rows), _side_header(rows)
    if known_aside > known:
        header, *body = map(list, zip_longest(*(row for _, row in block), fillvalue=""))
        top, places = rows.index(block[0]), [f"column {n}" for n in range(2, len(body) + 2)]
        if not header[0] and any(cell.casefold().startswith("step") for cell in block[0][1]):
            header[0] = "step"
    else:
        header, below = rows[top][1], [(n, row) for n, row in rows[top + 1 :] if any(row)]
        body, places = [row for _, row in below], [f"{word} {n}" for n, _ in below]
    if not body:
        raise InputError(f"{source} has a header but no rows.")
    for place, row in zip(places, body, strict=True):
        if any(row[len(header) :]) and any(numbers_in(cell, 1) for cell in row):
            raise InputError(
                f"{source}, {place}: this row has {len(row):,} cells, but the table has "
                f"{len(header):,} columns. Put quotes around a cell that holds the separator."
            )
    columns = zip_longest(header, *(row[: len(header)] for row in body), fillvalue="")
    written = {
        name: cells
        for name, (title, *cells) in zip(unique_names(header)[0], columns, strict=True)
        if title or any(cells)
    }
    return Sheet(source, written, places, [row for _, row in rows[:top]])


def _split(text: str, separator: str, source: str) -> _Rows:
    if separator == " ":
        text = re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]+", " ", text))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        return [(reader.line_num, row) for row in reader]
    except csv.Error as error:
        raise InputError(f"{source}, line {reader.line_num}: not a table ({error}).") from None


def _known(names: list[str]) -> int:
    """How many of these are names of a table's columns; none, unless one names a weight."""
    keys = [_key(name) for name in names[:_HEADER_CELLS]]
    weights = sum(bool(_weight_match(key)) for key in keys)
    return weights and weights + sum(bool(_roles(key)) for key in keys)


def _header(rows: _Rows) -> tuple[int, int]:
    """How many known names the likeliest header has, and its index."""
    found = [(_known(row), i) for i, (_, row) in enumerate(rows[:_HEADER_LINES]) if any(row)]
    return max(found, key=lambda each: each[0], default=(0, 0))


def _side_header(rows: _Rows) -> tuple[int, _Rows]:
    """The same for a transposed table, with its rows, which lie between empty ones."""
    blocks = [list(block) for full, block in groupby(rows, lambda row: any(row[1])) if full]
    found = [(_known([row[0] for _, row in block]), block) for block in blocks[:_HEADER_LINES]]
    return max(found, key=lambda each: each[0], default=(0, []))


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
    source, weights = sheet.source, weight_names(problem)
    inputs = dict(zip(map(_input_key, problem.names), input_roles(problem), strict=True))
    copied = {name: role for name in sheet.written if (role := inputs.pop(_input_key(name), None))}
    if inputs:  # Without the other inputs beside it, b is the bias and y the label.
        copied = {n: r for n, r in copied.items() if not (_is_weight(_key(n)) or _roles(_key(n)))}
    keys = {name: _key(name) for name in sheet.written if name not in copied}
    filled = {name: key for name, key in keys.items() if any(sheet.written[name])}
    found = _weight_columns(sheet, filled, weights)
    if not (readings := list(_weight_readings(found, weights, source))):
        given = {
            weight for column in found.values() if column.when != "Δ" for weight in column.names
        }
        missing = [weight for weight in weights if weight not in given] or weights
        if empty := [n for n, key in keys.items() if n not in filled and _is_weight(key)]:
            raise InputError(f"{source} has nothing under {listing(empty)}. Fill in the weights.")
        raise InputError(
            f"{source} has no column for the new weights {listing(missing)}. "
            f"Its columns are {listing(list(sheet.written), 20)}."
        )
    # Against a threshold, the score is often written without it.
    apart = any(column.threshold for column in found.values()) or "b" not in weights
    for name, key in filled.items():
        if roles := _roles(key):
            if apart and "score" in roles:
                roles = [*roles, "w·x"]
            readings = _extended(readings, name, [ColumnRole((role,)) for role in roles], source)
    unique = {tuple(reading.items()): reading for reading in readings}
    given_inputs = {name: ColumnRole((role,)) for name, role in copied.items()}
    return [
        {name: each[name] for name in keys if name in each} | given_inputs
        for each in unique.values()
    ]


def _input_key(name: str) -> str:
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", name)).casefold()


@lru_cache(4096)
def _roles(key: str) -> list[str]:
    return next((roles for names, roles in _NAMES.items() if re.fullmatch(names, key)), [])


@lru_cache(4096)
def _weight_match(key: str) -> re.Match[str] | None:
    return _WEIGHT.fullmatch(re.sub(f"{_NEW}|{_OLD}|vector|the(?!ta)|update|step", "", key))


def _is_weight(key: str) -> bool:
    """Whether a name is that of a weight, and not of its change."""
    match = _weight_match(key)
    return match is not None and not match["change"]


@lru_cache(4096)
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
    match = _weight_match(key)
    if not match:
        return None
    when = "old " if re.search(_OLD, key) else "" if re.search(_NEW, key) else None
    # "Weight update" is the change; "weights after the update" are not.
    when = "Δ" if match["change"] or (when is None and "update" in key) else when
    inputs = [weight for weight in weights if weight != "b"]
    if match["listed"] or match["number"]:
        written = re.findall(r"w\d+|b", match["listed"] or f"w{match['number']}")
        numbered = dict(zip(map("w{}".format, range(1, len(inputs) + 1)), inputs, strict=True))
        known = numbered | {weight: weight for weight in inputs}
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
        if all(w in roles or f"old {w}" in roles for w in weights):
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
