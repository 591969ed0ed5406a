"""What each column is for. A schema holds decisions only: no value is learned or converted."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.columns import kinds, label
from perceptron_lab.data.columns.categories import ABSENT, Levels
from perceptron_lab.data.columns.identifiers import why_identifier
from perceptron_lab.data.columns.kinds import Input, Kind
from perceptron_lab.data.columns.names import find, find_all
from perceptron_lab.data.table import Table
from perceptron_lab.errors import InputError


@dataclass(frozen=True)
class ColumnOptions:
    """The user's word on any decision. A column is a name, or a number from 1."""

    label: str | None = None
    ignore: Sequence[str] = ()
    numeric: Sequence[str] = ()
    categorical: Sequence[str] = ()
    text: Sequence[str] = ()
    day_first: bool | None = None
    match_case: bool = False
    positive: str | None = None


@dataclass(frozen=True, eq=False)
class Schema:
    label: str
    label_reason: str
    classes: Levels
    inputs: list[Input] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    """Each unused column, with the reason."""
    match_case: bool = False
    positive: str | None = None
    """The user's choice, for a stream, whose classes are known only at its end."""

    @property
    def labelled_rows(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.classes.codes != ABSENT)


def infer_schema(table: Table, overrides: ColumnOptions | None = None) -> Schema:
    """One class is allowed here: whether that will do is up to the caller."""
    overrides = overrides or ColumnOptions()
    if table.sparse:
        return _sparse_schema(table, overrides)
    if len(table.names) < 2:
        raise InputError(
            f"{table.source} has one column, and training needs a label and a feature. "
            "If it has more, name what divides them with --separator."
        )
    given = _given_kinds(table, overrides)
    left_out = {name: "as asked" for name, kind in given.items() if kind is None}
    named = None if overrides.label is None else find(table, overrides.label, "--label")
    if named in left_out:
        raise InputError(f"{table.source}: the label {named!r} is also given to --ignore.")
    undecided = [name for name in table.names if name not in given and name != named]
    left_out |= {name: why for name in undecided if (why := kinds.why_empty(table, name))}
    identifiers = {
        name: why
        for name in undecided
        if name not in left_out and (why := why_identifier(table, name))
    }
    usable = [name for name in table.names if name not in left_out]
    if len(usable) < 2:
        raise InputError(f"{table.source}: with empty and ignored columns gone, too few are left.")
    if named is None:
        candidates = [name for name in usable if name not in identifiers]
        named, reason = label.choose(table, candidates or usable)
    else:
        reason = "as asked"
    classes = label.classes_of(
        table.text(named),
        f"{table.source}, label {named!r}",
        match_case=overrides.match_case,
        forced=given.get(named) is Kind.CATEGORICAL,
    )
    classes = label.in_class_order(classes, overrides.positive)
    inputs = [
        Input(name, kind)
        if (kind := given.get(name))
        else kinds.decide(table, name, overrides.day_first)
        for name in usable
        if name != named
    ]
    for name, kind, _ in inputs:
        if kind is Kind.CATEGORICAL and name not in given and name not in identifiers:
            identifiers |= {name: why} if (why := kinds.why_all_different(table, name)) else {}
    # An ID that is the only feature is what the user means to learn from.
    if features := [column for column in inputs if column.name not in identifiers]:
        left_out |= {name: why for name, why in identifiers.items() if name != named}
    return Schema(named, reason, classes, features or inputs, left_out, overrides.match_case)


def _given_kinds(table: Table, overrides: ColumnOptions) -> dict[str, Kind | None]:
    given: dict[str, Kind | None] = {}
    for kind, references in (
        (None, overrides.ignore),
        (Kind.NUMERIC, overrides.numeric),
        (Kind.CATEGORICAL, overrides.categorical),
        (Kind.TEXT, overrides.text),
    ):
        for name in find_all(table, references, f"--{kind or 'ignore'}"):
            if given.setdefault(name, kind) is not kind:
                raise InputError(
                    f"{name!r} is given to both --{given[name] or 'ignore'} and --{kind}."
                )
    return given


def _sparse_schema(table: Table, overrides: ColumnOptions) -> Schema:
    columns = [overrides.label, *overrides.ignore, *overrides.numeric, *overrides.text]
    if not {*columns, *overrides.categorical} <= {None, "1", "label"} or overrides.ignore:
        raise InputError(
            f"{table.source} is svmlight: the label comes first and the rest are numbers, "
            "so there are no columns to choose."
        )
    if not table.names:
        raise InputError(f"{table.source}: no row has a label.")
    classes = label.classes_of(
        table.text("label"),
        table.source,
        match_case=overrides.match_case,
        forced=bool(overrides.categorical),
    )
    classes = label.in_class_order(classes, overrides.positive)
    return Schema("label", "first on each line", classes, [kinds.SPARSE_INPUT])
