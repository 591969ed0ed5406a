"""Find a model's columns in another file: by name where both have names, else by position."""

from collections.abc import Sequence
from typing import NamedTuple

from perceptron_lab.data.columns import names as naming
from perceptron_lab.data.columns.categories import ABSENT, look_up
from perceptron_lab.data.columns.label import named_as_label
from perceptron_lab.data.table import Table
from perceptron_lab.errors import InputError


class Layout(NamedTuple):
    """The columns of the table that a model was trained on."""

    names: Sequence[str]
    has_header: bool
    label: str | None


def match_columns(
    table: Table, layout: Layout, inputs: Sequence[str], classes: Sequence[str], label: str | None
) -> tuple[list[str], str | None]:
    """The table's name for each input, and for the label if it is there. `label` overrides that."""
    label = label and naming.find(table, label, "--label")
    if layout.has_header and table.has_header:
        found = naming.match([*inputs, *filter(None, [layout.label])], table.names)
        if missing := [name for name in inputs if name not in found]:
            raise InputError(
                f"{table.source} lacks {naming.listing(missing)}, which the model needs. "
                f"It has {naming.listing(table.names)}."
            )
        columns = [found[name] for name in inputs]
        spare = named_as_label(list(set(table.names) - set(columns)))
        guess = spare[0] if layout.label is None and len(spare) == 1 else None
        return columns, label or found.get(layout.label or "", guess)
    return _by_position(table, layout, inputs, classes, label)


def _by_position(
    table: Table, layout: Layout, inputs: Sequence[str], classes: Sequence[str], label: str | None
) -> tuple[list[str], str | None]:
    """The file may have all the training columns, or lack the label, the unused ones, or both."""
    own = layout.label
    if label is None and own is None and len(table.names) == len(inputs) + 1:
        ends = [end for end in (table.names[0], table.names[-1]) if _holds(table, end, classes)]
        label = ends[0] if len(ends) == 1 else None
    present, used = [name for name in table.names if name != label], {*inputs, own}
    orders = [layout.names, [name for name in layout.names if name in used]]
    orders = [*(orders if label is None else []), *([n for n in o if n != own] for o in orders)]
    readings: dict[tuple[tuple[str, ...], str | None], None] = {}
    for order in orders:
        if len(order) == len(present):
            place = dict(zip(order, present, strict=True))
            readings[tuple(place[name] for name in inputs), label or place.get(own or "")] = None
    # A column with no class in it is not the label, unless the user says so.
    fitting = [
        each for each in readings if label or not each[1] or has_a_class(table, each[1], classes)
    ]
    if len(fitting) > 1:
        fitting = [each for each in fitting if not each[1] or _holds(table, each[1], classes)]
    if len({columns for columns, _ in fitting}) == 1:
        return list(fitting[0][0]), fitting[0][1]
    if fitting:
        raise InputError(
            f"{table.source} could lack either the label or the columns left out of training. "
            "Name its label with --label, or give it every column of the training file."
        )
    raise InputError(
        f"{table.source} has {len(table.names)} columns. The model was trained on "
        f"{len(layout.names)} and reads {len(inputs)} of them, by position, since "
        f"{'this' if layout.has_header else 'the training'} data has no header. "
        "If one is the label, name it with --label."
    )


def has_a_class(table: Table, name: str, classes: Sequence[str]) -> bool:
    """Whether a column is empty, or has one of the classes in it."""
    values = table.text(name).drop_nulls().unique(maintain_order=True).head(1000).to_list()
    return not values or bool((look_up(values, classes) != ABSENT).any())


def _holds(table: Table, name: str, classes: Sequence[str]) -> bool:
    """Whether every filled cell of a column is one of the classes."""
    values = table.text(name).drop_nulls().unique().head(2 * len(classes) + 100).to_list()
    return ABSENT not in look_up(values, classes)
