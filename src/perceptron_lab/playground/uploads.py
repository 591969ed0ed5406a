"""Two columns and two classes out of an uploaded file, read as `prove` would read it."""

import re
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np

from perceptron_lab.data.columns.exact import exact_data
from perceptron_lab.data.columns.kinds import Kind, infer_input
from perceptron_lab.data.columns.schema import ColumnOptions, Schema, infer_schema
from perceptron_lab.data.columns.values import read_values
from perceptron_lab.data.given import ExactData
from perceptron_lab.data.readers import read_bytes
from perceptron_lab.data.readers.files import WORKBOOKS
from perceptron_lab.data.table import ReadOptions, Table
from perceptron_lab.errors import InputError
from perceptron_lab.playground.sampling import sample
from perceptron_lab.playground.source import Source
from perceptron_lab.playground.state import MAX_DIGITS, MAX_SIZE, as_typed, checked, is_typed
from perceptron_lab.proofs.points import Points
from perceptron_lab.rules.classes import find_positive

_MAX_OPTIONS = 1000  # in a list of columns or of classes
_PLOTTABLE = (Kind.NUMERIC, Kind.DATE)
# The readers advise a command's options. This is what someone at the page can do instead.
_ADVICE = {
    "--sheet": "Choose the sheet.",
    "--label": "Choose the column of classes as the label.",
    "--ignore": "Choose other columns, or fill the gaps in the file.",
    "--missing": "Correct that cell in the file, or empty it.",
    "--day-first": "Write the file's dates year first, as in 2024-01-31.",
    "--decimal": "Save the numbers with a decimal point, and no mark between thousands.",
    "--separator": "Save the file as CSV, with commas between the cells.",
    "--skip": "Remove any lines above the table, and give every row the same number of cells.",
    "--header": "Start the file with a row of column names, such as x1, x2, label.",
    "--no-header": "The file needs a row of column names, and then a row for each point.",
    "--encoding": "Save the table as CSV in UTF-8.",
    "--format": "Remove or close the quote.",
    "--no-stream": "Save the table as CSV.",
}
_SENTENCE_WITH_OPTION = re.compile(rf"(?<=[.?] )(?:(?![.?] ).)*?({'|'.join(_ADVICE)})\b.*", re.S)


def read_upload(content: bytes, name: str, choice: dict[str, str]) -> dict[str, Any]:
    """`choose_points` for the page, where `choice` may also name the `sheet`."""
    sheets = []
    try:
        if content.startswith(WORKBOOKS):
            from perceptron_lab.data.readers.workbook import visible_sheets

            sheets = visible_sheets(content, name)
        table = read_bytes(content, ReadOptions(sheet=choice.get("sheet")), name)
        answer = choose_points(table, choice)
    except InputError as error:
        answer = {"options": {}, "choice": {}, "unreadable": [], "refusal": str(error)}
    if len(sheets) > 1:
        answer["options"]["sheet"] = sheets
        answer["choice"].setdefault("sheet", choice.get("sheet"))
    if "refusal" in answer:
        answer["refusal"] = _for_the_page(answer["refusal"])
    answer["unreadable"] = list(map(_for_the_page, answer["unreadable"]))
    return answer


def _for_the_page(message: str) -> str:
    return _SENTENCE_WITH_OPTION.sub(lambda found: _ADVICE[found[1]], message)


def choose_points(
    table: Table, choice: dict[str, str], positive: str | None = None
) -> dict[str, Any]:
    """`choice` may name the `label`, `x` and `y` columns and the `positive` class.

    A choice left over from another label is passed over, but the argument `positive` must exist.
    The answer has a `state` or a `refusal`. Either way it has the `options` and the `choice` as
    far as they were settled, so that another choice can mend a refusal.
    """
    width = table.sparse.indices.max(initial=0) if table.sparse else len(table.names)
    if width > _MAX_OPTIONS:
        raise InputError(
            f"{table.source} has {width:,} columns, and the playground takes {_MAX_OPTIONS:,}. "
            "Save a file with just the two to plot and the label."
        )
    options, chosen = (
        {"label": table.names},
        {"sheet": table.raw.sheet, "label": choice.get("label")},
    )
    answer: dict[str, Any] = {"options": options, "choice": chosen, "unreadable": []}
    try:
        faults = {name: fault for name in table.names if (fault := _fault_in(table, name))}
        # Any cell will do as text, so a fault matters only once its column is chosen.
        as_text = [] if table.sparse else list(faults)
        schema = infer_schema(table, ColumnOptions(label=choice.get("label"), text=as_text))
        faults.pop(schema.label, None)
        classes = schema.classes.names
        blue = _positive_class(classes, choice.get("positive"), positive)
        chosen |= {"label": schema.label, "positive": blue}
        options["positive"] = list(dict.fromkeys([*classes[:_MAX_OPTIONS], blue]))

        columns = [*_plottable(table, schema), *faults]
        if len(columns) < 2:
            raise InputError(f"{table.source} needs two columns of numbers beside the label.")
        wanted = [choice[axis] for axis in "xy" if choice.get(axis) in columns]
        names = list(dict.fromkeys([*wanted, *columns]))[:2]
        options["x"] = options["y"] = columns
        chosen["x"], chosen["y"] = names
        for name in names:
            if name in faults:
                raise InputError(faults[name])
        answer["state"] = _state(table, schema, names, blue)
        answer["unreadable"] = [f"Not plotted: {fault}" for fault in faults.values()][:3]
    except InputError as error:
        answer["refusal"] = str(error)
    return answer


def _fault_in(table: Table, name: str) -> str | None:
    """Why a column of numbers or dates cannot be read."""
    try:
        column = infer_input(table, name)
        if column.kind in _PLOTTABLE:
            read_values(table, column, can_override=False)
    except InputError as error:
        return str(error)
    return None


def _positive_class(classes: list[str], chosen: str | None, required: str | None) -> str:
    if required is not None:
        return classes[find_positive(classes, required)]
    return chosen if chosen is not None and chosen in classes else classes[-1]


def _plottable(table: Table, schema: Schema) -> list[str]:
    if table.sparse:
        return exact_data(table, schema).names
    return [column.name for column in schema.inputs if column.kind in _PLOTTABLE]


def _two_columns(data: ExactData, names: list[str]) -> Points:
    places = [data.sources.index(name) for name in names]
    X = data.floats[:, places]

    def written(i: int) -> list[tuple[int, Any]]:
        cells = dict(data.written(i))
        return [(axis, cells.get(j, 0)) for axis, j in enumerate(places)]

    return Points(X if isinstance(X, np.ndarray) else X.toarray(), written)


def _state(table: Table, schema: Schema, names: list[str], positive: str) -> dict[str, Any]:
    if not table.sparse:
        schema = replace(
            schema, inputs=[column for column in schema.inputs if column.name in names]
        )
    data = exact_data(table, schema)
    points, is_positive = _two_columns(data, names), np.array(data.labels, object) == positive

    def refusal(i: int) -> InputError:
        return InputError(
            f"{table.source}, {data.line_word} {data.lines[i]}: the playground takes numbers from "
            f"{1 / MAX_SIZE:g} to {MAX_SIZE:g} in size, of up to {MAX_DIGITS} characters. "
            "Choose other columns."
        )

    if np.abs(points.floats).max() > MAX_SIZE:
        raise refusal(int(np.abs(points.floats).max(axis=1).argmax()))
    rows, has_hulls = sample(points, is_positive)
    plotted = []
    for i in rows.tolist():
        cells = [as_typed(cell) for _, cell in points.written(i)]
        if not all(map(is_typed, cells)):
            raise refusal(i)
        plotted.append([*cells, int(is_positive[i]), int(data.lines[i])])

    name = PurePath(table.source).name[:200]  # a link should not tell where the file is kept
    if table.raw.sheet:
        name = f"{name} (sheet {table.raw.sheet[:50]})"
    others = [label for label in schema.classes.names if label != positive]
    negative = others[0] if len(others) == 1 else f"not {positive}"
    source = Source(name, data.line_word, len(points), len(rows), len(data.left_out), has_hulls)
    state = {
        "points": plotted,
        "source": list(source),
        "names": [name[:200] for name in names],
        "classes": [negative[:200], positive[:200]],
    }
    checked(state)
    return state
