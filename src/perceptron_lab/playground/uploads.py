"""Two columns and two classes out of an uploaded file, read as `train` would read it."""

from typing import Any

import numpy as np

from perceptron_lab.data.columns.categories import ABSENT
from perceptron_lab.data.columns.kinds import Kind
from perceptron_lab.data.columns.schema import ColumnOptions, infer_schema
from perceptron_lab.data.columns.values import read_values
from perceptron_lab.data.table import Table
from perceptron_lab.errors import InputError
from perceptron_lab.playground.state import MAX_POINTS, MAX_SIZE
from perceptron_lab.rules.classes import find_positive
from perceptron_lab.writing.document import count

_MAX_COLUMNS = 1000


def choose_points(
    table: Table, choice: dict[str, Any], positive: str | None = None
) -> dict[str, Any]:
    """`choice` may name the `label`, `x` and `y` columns and the `positive` class.

    A choice left over from another label is passed over, but the argument `positive` must exist.
    The answer always lists the columns, so that a refusal can be mended by another choice.
    """
    if table.sparse or len(table.names) > _MAX_COLUMNS:
        raise InputError(f"The playground takes a table of up to {_MAX_COLUMNS:,} columns.")
    try:
        return {"columns": table.names} | _chosen(table, choice, positive)
    except InputError as error:
        return {"columns": table.names, "refusal": str(error)}


def _chosen(table: Table, choice: dict[str, Any], positive: str | None = None) -> dict[str, Any]:
    schema = infer_schema(
        table, ColumnOptions(label=str(choice["label"]) if choice.get("label") else None)
    )
    numeric = {
        column.name: column for column in schema.inputs if column.kind in (Kind.NUMERIC, Kind.DATE)
    }
    if len(numeric) < 2:
        raise InputError(f"{table.source} needs two columns of numbers beside the label.")
    wanted = [name for name in (choice.get("x"), choice.get("y")) if name in list(numeric)]
    names = list(dict.fromkeys([*wanted, *numeric]))[:2]
    classes, codes = schema.classes.names, schema.classes.codes
    if positive is None:
        positive = choice["positive"] if choice.get("positive") in classes else classes[-1]
    else:
        positive = classes[find_positive(classes, positive)]
    others = [name for name in classes if name != positive]

    X = np.column_stack([np.asarray(read_values(table, numeric[name])) for name in names])
    if (np.abs(X) > MAX_SIZE).any():
        raise InputError(f"The playground takes numbers up to {MAX_SIZE:g}. Choose other columns.")
    rows = np.flatnonzero((codes != ABSENT) & ~np.isnan(X).any(axis=1))
    notes = []
    if len(rows) < len(table):
        notes.append(f"Left out {count(len(table) - len(rows), 'row')} with a gap.")
    if len(rows) > MAX_POINTS:
        notes.append(f"Showing a random {MAX_POINTS:,} of {len(rows):,} rows.")
        rows = np.sort(np.random.RandomState(0).choice(rows, MAX_POINTS, replace=False))
    is_positive = codes == classes.index(positive)
    return {
        "numeric": list(numeric),
        "classes": classes[:100],
        "choice": {"label": schema.label, "x": names[0], "y": names[1], "positive": positive},
        "note": " ".join(notes),
        "state": {
            "points": [[*X[i].tolist(), int(is_positive[i])] for i in rows],
            "names": [name[:200] for name in names],
            "classes": [
                (others[0] if len(others) == 1 else f"not {positive}")[:200],
                positive[:200],
            ],
        },
    }
