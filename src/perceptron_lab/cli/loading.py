"""From DATA and its options to a table with a schema, or to exact rows. Decisions become notes."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from perceptron_lab.cli.options import Columns, Reading
from perceptron_lab.cli.output import note
from perceptron_lab.data import builtin
from perceptron_lab.data.given import ExactData
from perceptron_lab.errors import InputError
from perceptron_lab.writing.document import count, listing

if TYPE_CHECKING:
    from perceptron_lab.data.columns.schema import ColumnOptions, Schema
    from perceptron_lab.data.table import Table
    from perceptron_lab.models.model import Model


def load_table(
    data: str, reading: Reading, columns: Columns, classes_given: bool = False
) -> "tuple[Table, Schema]":
    from perceptron_lab.data.columns.schema import infer_schema
    from perceptron_lab.data.readers import read
    from perceptron_lab.data.table import ReadOptions

    table = read(data, ReadOptions(**vars(reading)))
    try:
        return table, infer_schema(table, overrides_of(columns))
    except InputError:
        # A column with one value is taken for no label, but an exercise may have one example.
        last = table.names[-1]
        if not classes_given or columns.label or table.text(last).n_unique() > 1:
            raise
        return table, infer_schema(table, overrides_of(replace(columns, label=last)))


def overrides_of(columns: Columns) -> "ColumnOptions":
    from perceptron_lab.data.columns.schema import ColumnOptions

    return ColumnOptions(**{k: v for k, v in vars(columns).items() if k != "features"})


def load_exact(
    data: str,
    reading: Reading,
    columns: Columns,
    bipolar: bool = False,
    classes_given: bool = False,
) -> ExactData:
    rows = _given_rows(data, reading, replace(columns, features=[]), classes_given)
    if bipolar:
        rows = _bipolar(rows)
    if not columns.features:
        return rows
    from perceptron_lab.data.expansion import with_features

    return with_features(rows, columns.features, data)


def save_model(model: "Model", path: Path | None, n_rows: int) -> list[str]:
    """Returns the note to show once the report has been."""
    from perceptron_lab.models.file import write_model

    if path is None:
        return []
    write_model(path, model)
    return ["", f"Saved the model, fitted on all {n_rows:,} rows, to {path}."]


def _given_rows(data: str, reading: Reading, columns: Columns, classes_given: bool) -> ExactData:
    if builtin.is_meant(data) and (reading, columns) == (Reading(), Columns()):
        dataset = builtin.load(data)  # with nothing to decide, the readers need not even load
        X, labels = dataset.X, list(map(str, dataset.y.tolist()))
        lines, whole = range(1, len(X) + 1), X.dtype.kind == "i"
        return ExactData(
            X.astype(float),
            lambda i: enumerate(X[i].tolist()),
            whole,
            labels,
            list(dataset.columns),
            lines,
            "row",
            [],
            range(X.shape[1]),
        )
    from perceptron_lab.data.columns.exact import exact_data
    from perceptron_lab.data.columns.schema import decisions

    table, schema = load_table(data, reading, columns, classes_given)
    exact = exact_data(table, schema)
    note(*decisions(schema, table.source, len(table), table.notes))
    return exact


def _bipolar(rows: ExactData) -> ExactData:
    """Each 0 as -1, in the labels too if they are 0 and 1."""
    X = rows.floats.toarray() if hasattr(rows.floats, "toarray") else rows.floats
    if not ((X == 0) | (abs(X) == 1)).all() or ((X == 0).any() and (X == -1).any()):
        raise InputError("--bipolar needs inputs that are all 0 or 1, as in a truth table.")
    signs, labels = 2 * (X > 0).astype(int) - 1, rows.labels
    if set(labels) <= {"0", "1"}:
        labels = ["-1" if label == "0" else label for label in labels]
    return rows._replace(
        floats=signs.astype(float), written=lambda i: enumerate(signs[i].tolist()), labels=labels
    )


def left_out_note(exact: ExactData) -> str:
    return (
        f"Left out {count(len(exact.left_out), 'row')} with a missing value: "
        f"{exact.line_word}{'s' * (len(exact.left_out) > 1)} {listing(exact.left_out, 20)}."
    )
