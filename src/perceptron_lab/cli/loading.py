"""From DATA and its options to a table with a plan, or to exact rows. Decisions become notes."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from perceptron_lab.cli.options import Columns, Reading
from perceptron_lab.cli.output import note
from perceptron_lab.data import builtin
from perceptron_lab.data.given import ExactData
from perceptron_lab.writing.document import count, listing

if TYPE_CHECKING:
    from perceptron_lab.data.chunks.source import Overview
    from perceptron_lab.data.columns.plan import Overrides, Plan
    from perceptron_lab.data.table import SparseTable, Table
    from perceptron_lab.training.table_model import TableModel


def load_table(data: str, reading: Reading, columns: Columns) -> "tuple[Table | SparseTable, Plan]":
    from perceptron_lab.data.columns.plan import make_plan
    from perceptron_lab.data.readers import read
    from perceptron_lab.data.table import ReadOptions

    table = read(data, ReadOptions(**vars(reading)))
    return table, make_plan(table, overrides_of(columns))


def overrides_of(columns: Columns) -> "Overrides":
    from perceptron_lab.data.columns.plan import Overrides

    return Overrides(**{k: v for k, v in vars(columns).items() if k != "features"})


def load_exact(data: str, reading: Reading, columns: Columns) -> ExactData:
    rows = _given_rows(data, reading, replace(columns, features=[]))
    if not columns.features:
        return rows
    from perceptron_lab.data.expansion import with_features

    return with_features(rows, columns.features, data)


def save_model(model: "TableModel", path: Path | None, n_rows: int) -> list[str]:
    """Returns the note to show once the report has been."""
    from perceptron_lab.training.model_file import write_model

    if path is None:
        return []
    write_model(path, model)
    return ["", f"Saved the model, fitted on all {n_rows:,} rows, to {path}."]


def _given_rows(data: str, reading: Reading, columns: Columns) -> ExactData:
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

    table, plan = load_table(data, reading, columns)
    exact = exact_data(table, plan)
    note(*decisions(table, plan))
    return exact


def left_out_note(exact: ExactData) -> str:
    return (
        f"Left out {count(len(exact.left_out), 'row')} with a missing value: "
        f"{exact.line_word}{'s' * (len(exact.left_out) > 1)} {listing(exact.left_out, 20)}."
    )


def decisions(table: "Table | SparseTable | Overview", plan: "Plan") -> Iterator[str]:
    """What was decided without being asked, each with the option that changes it."""
    yield " ".join([f"{table.source}: {count(len(table), 'row')}.", *table.notes])
    label = "" if plan.label is None else f"{plan.label}, "
    classes = f"classes {listing(plan.classes.names, 8)}"
    yield f"Label (--label): {label}{plan.label_reason}; {classes}."
    for written, name in plan.classes.respelled[:3]:
        yield f"Counted the label {written!r} as {name!r} (--match-case tells them apart)."
    for kind, option in [
        ("numeric", "--numeric"),
        ("date", "--day-first"),
        ("categorical", "--categorical"),
        ("text", "--text"),
    ]:
        if names := [column.name for column in plan.inputs if column.kind == kind]:
            yield f"{kind.capitalize()} ({option}): {listing(names, 8)}."
    if plan.left_out:
        unused = [f"{name} ({why})" for name, why in plan.left_out.items()]
        yield f"Left out (--ignore; a kind's option brings one back): {listing(unused, 8)}."
