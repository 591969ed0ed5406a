"""What each column is for. A schema holds decisions only: no value is learned or converted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.columns import label
from perceptron_lab.data.columns.categories import ABSENT, Categories
from perceptron_lab.data.columns.kinds import (
    SPARSE_INPUT,
    Input,
    Kind,
    check_date_order,
    infer_input,
    may_be_misread,
)
from perceptron_lab.data.columns.left_out import (
    Reason,
    identifiers,
    may_be_useful,
    never_repeats,
    why_empty,
)
from perceptron_lab.data.columns.names import find, find_all, is_named_id
from perceptron_lab.data.table import Table
from perceptron_lab.errors import InputError
from perceptron_lab.writing.document import count, listing


@dataclass(frozen=True)
class ColumnOptions:
    """The user's word on any decision. A column is a name, or a number from 1."""

    label: str | None = None
    ignore: Sequence[str] = ()
    numeric: Sequence[str] = ()
    categorical: Sequence[str] = ()
    text: Sequence[str] = ()
    day_first: bool | None = None
    first_year: int | None = None
    """The earliest year that a two-digit year may mean."""
    match_case: bool = False
    positive: str | None = None


@dataclass(frozen=True, eq=False)
class Schema:
    label_input: Input
    label_reason: str
    classes: Categories
    """For a stream, only those of the sample."""
    inputs: list[Input]
    left_out: dict[str, Reason] = field(default_factory=dict)
    """Each unused column, with the reason."""
    options: ColumnOptions = ColumnOptions()
    unlabelled_as: str | None = None
    """A marker of a gap in the label, such as NA, that could instead be a class."""

    @property
    def label(self) -> str:
        return self.label_input.name

    @property
    def positive(self) -> str | None:
        return self.options.positive

    @property
    def labelled_rows(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.classes.codes != ABSENT)


def infer_schema(
    table: Table, options: ColumnOptions | None = None, head: Table | None = None
) -> Schema:
    """One class is allowed here: whether that will do is up to the caller.

    If `table` is a sample, give the first rows as `head`: only they show that a column counts.
    """
    options = options or ColumnOptions()
    if options.first_year is not None and not 1000 <= options.first_year <= 9900:
        raise InputError(f"--first-year takes a year such as 1930, not {options.first_year}.")
    schema = _sparse_schema(table, options) if table.sparse else _schema(table, options, head)
    # A sample may lack the positive class.
    positive = options.positive if head is None else None
    return replace(schema, classes=label.in_class_order(schema.classes, positive))


def _schema(table: Table, options: ColumnOptions, head: Table | None) -> Schema:
    if len(table.names) < 2:
        raise InputError(
            f"{table.source} has one column, and training needs a label and a feature. "
            "If it has more, name what divides them with --separator."
        )
    given = _given_kinds(table, options)
    left_out = {name: Reason.ASKED for name, kind in given.items() if kind is None}
    named = None if options.label is None else find(table, options.label, "--label")
    if named in left_out:
        raise InputError(f"{table.source}: the label {named!r} is also given to --ignore.")
    label.check_one_each(table, [named] if named else label.named_for_labels(table, left_out))
    declared = table.raw.declared
    texts = {name for name in declared if declared[name] == "text" and not is_named_id(name)}
    settled = {*given, *texts, named}
    undecided = [name for name in table.names if name not in settled]
    left_out |= {name: why for name in undecided if (why := why_empty(table, name))}
    ids = identifiers(table, [name for name in undecided if name not in left_out], head)
    usable = [name for name in table.names if name not in left_out]
    if named is None and table.raw.label in left_out.keys() - given.keys():
        raise InputError(f"{table.source}: no row has a label.")
    if len(usable) < 2:
        raise InputError(f"{table.source}: with empty and ignored columns gone, too few are left.")
    if named is None:
        candidates = [name for name in usable if name not in ids]
        named, reason = label.choose(table, candidates or usable)
    else:
        reason = "as asked"
    forced = given.get(named, declared.get(named)) == Kind.CATEGORICAL
    label_input = label.label_input(table, named, options.match_case, forced)
    classes = label.classes_of(table, label_input, forced)

    def infer(name: str) -> Input:
        column = infer_input(table, name, given.get(name), options.day_first, options.match_case)
        if column.kind is Kind.DATE and head is None:  # Rows beyond a sample may settle it.
            check_date_order(table, column)
        if column.kind is Kind.DATE and options.first_year is not None:
            return column._replace(years=(options.first_year, options.first_year + 99))
        return column

    ids.pop(named, None)
    others = [name for name in usable if name != named]
    inputs = [infer(name) for name in others if name not in ids]
    for column in inputs:
        guessed_categories = column.kind is Kind.CATEGORICAL and column.name not in given
        if guessed_categories and never_repeats(table, column.name):
            ids[column.name] = Reason.ALL_DIFFERENT
    inputs = [column for column in inputs if column.name not in ids]
    if not inputs:  # An ID that is the only feature is what the user means to learn from.
        kept = [name for name in others if ids[name] is not Reason.SAVED_INDEX] or others
        inputs = list(map(infer, kept))
        ids = {name: ids[name] for name in ids.keys() - kept}
    left_out |= {name: ids[name] for name in others if name in ids}
    return Schema(
        label_input=label_input,
        label_reason=reason,
        classes=classes,
        inputs=inputs,
        left_out=left_out,
        options=options,
        unlabelled_as=label.doubtful_gap(table, label_input, classes),
    )


def _given_kinds(table: Table, options: ColumnOptions) -> dict[str, Kind | None]:
    given: dict[str, Kind | None] = {}
    for kind, references in (
        (None, options.ignore),
        (Kind.NUMERIC, options.numeric),
        (Kind.CATEGORICAL, options.categorical),
        (Kind.TEXT, options.text),
    ):
        for name in find_all(table, references, f"--{kind or 'ignore'}"):
            if given.setdefault(name, kind) is not kind:
                raise InputError(
                    f"{name!r} is given to both --{given[name] or 'ignore'} and --{kind}."
                )
    return given


def _sparse_schema(table: Table, options: ColumnOptions) -> Schema:
    columns = [options.label, *options.ignore, *options.numeric, *options.text]
    if not {*columns, *options.categorical} <= {None, "1", "label"} or options.ignore:
        raise InputError(
            f"{table.source} is svmlight: the label comes first and the rest are numbers, "
            "so there are no columns to choose."
        )
    if not table.names:
        raise InputError(f"{table.source}: no row has a label.")
    forced = bool(options.categorical)
    label_input = label.label_input(table, "label", options.match_case, forced)
    classes = label.classes_of(table, label_input, forced)
    return Schema(label_input, "first on each line", classes, [SPARSE_INPUT], options=options)


def contradicts(chunk: Table, schema: Schema) -> bool:
    """Whether a decision made from a sample might differ if the sample held this chunk too."""
    if chunk.sparse:
        return False
    label.check_one_each(chunk, [schema.label])
    if any(may_be_useful(chunk, name, why) for name, why in schema.left_out.items()):
        return True
    return any(may_be_misread(chunk, column) for column in (schema.label_input, *schema.inputs))


def decisions(schema: Schema, source: str, n_rows: int, notes: Sequence[str]) -> Iterator[str]:
    """What was decided without being asked, each with the option that changes it."""
    yield " ".join([f"{source}: {count(n_rows, 'row')}.", *notes])
    named = "" if schema.inputs == [SPARSE_INPUT] else f"{schema.label}, "
    classes = f"classes {listing(schema.classes.names, 8)}"
    yield f"Label (--label): {named}{schema.label_reason}; {classes}."
    for written, name in schema.classes.respelled[:3]:
        yield f"Counted the label {written!r} as {name!r} (--match-case tells them apart)."
    if schema.unlabelled_as:
        yield (
            f"Took the label {schema.unlabelled_as!r} for a gap "
            f"(--categorical {schema.label!r} makes it a class)."
        )
    for kind, option in [
        (Kind.NUMERIC, "--numeric"),
        (Kind.DATE, "--day-first, --first-year"),
        (Kind.CATEGORICAL, "--categorical"),
        (Kind.TEXT, "--text"),
    ]:
        if names := [_described(column) for column in schema.inputs if column.kind is kind]:
            yield f"{kind.capitalize()} ({option}): {listing(names, 8)}."
    if schema.left_out:
        unused = [f"{name} ({why})" for name, why in schema.left_out.items()]
        yield f"Left out (--ignore; a kind's option brings one back): {listing(unused, 8)}."


def _described(column: Input) -> str:
    if column.kind is Kind.DATE:
        order = {True: "day first, ", False: "month first, ", None: ""}[column.day_first]
        first, last = column.years
        years = first if first == last else f"{first} to {last}"
        return f"{column.name} ({order}{years})"
    return f"{column.name} (in {column.unit})" if column.unit else column.name
