"""Find a model's columns in new data: by name where both have names, and else by position."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from perceptron_lab.data.columns import names as naming
from perceptron_lab.data.columns.categories import ABSENT, look_up
from perceptron_lab.data.columns.encoder import Feature
from perceptron_lab.data.columns.kinds import Input, Kind
from perceptron_lab.data.columns.label import named_as_label
from perceptron_lab.data.columns.values import read_text
from perceptron_lab.data.readers import Reader
from perceptron_lab.data.readers.number_formats import ANY_MISSING, is_number
from perceptron_lab.data.table import ReadOptions, Table, TrainingColumns
from perceptron_lab.errors import InputError

_SAMPLE = 1000
_NAME = re.compile(r"[^\W\d][\w.-]{0,30}", re.ASCII)
_NAME_OF_TEXT = re.compile(
    r"(\w+[ _])?(text|message|review|comment|tweet|sentence|body|content)s?", re.IGNORECASE
)
# In prose, a comma or semicolon has a space after it, or groups digits.
_BETWEEN_CELLS = re.compile(r"\t|;(?! |$)|,(?! |$|\d{3}\b)")


class Match(NamedTuple):
    """The table's own name for each of the model's inputs, and for the label if it is there."""

    columns: list[str]
    label: str | None
    by_position: bool = False


def read_for_model(
    read: Reader,
    options: ReadOptions,
    trained: TrainingColumns | None,
    inputs: Sequence[Input],
    classes: Sequence[str],
) -> Table:
    """Read a file with what the model remembers of its training file."""
    if trained is None:
        return read(replace(options, format=options.format or "svmlight"))
    if trained.has_header:
        options = replace(options, expected_names=trained.names)
    elif options.header is None and _are_words(inputs):
        options = replace(options, header=False)  # as in training; `match_columns` checks it
    if [column.kind for column in inputs] != [Kind.TEXT] or options.separator or options.header:
        return read(options)

    # For a model of one text, a file may be bare messages, whose commas divide nothing.
    with suppress(InputError):
        lines = read(replace(options, bare_lines=True, header=False, skip=options.skip or 0))
        if lines.has_header or _are_messages(lines, trained.names, classes):
            return lines
    return read(options)


def match_columns(
    table: Table,
    trained: TrainingColumns,
    features: Sequence[Feature],
    classes: Sequence[str],
    label: str | None = None,
    header: bool | None = None,
) -> Match:
    """`label` and `header` are the user's word, if any."""
    inputs = [feature.column for feature in features]
    label = label and naming.find(table, label, "--label")
    if trained.has_header and table.has_header:
        return _by_name(table, trained, [column.name for column in inputs], label)
    if header is None and not table.has_header:
        _check_first_row(table, trained, features, classes)
    return _by_position(table, trained, inputs, classes, label)


def label_input(name: str, inputs: Sequence[Input], classes: Sequence[str]) -> Input:
    """How to read a column of true classes. No class of the model marks a gap."""
    spelled = frozenset(label.lower() for label in classes)
    missing = frozenset().union(*(column.missing for column in inputs))
    if all(map(is_number, classes)):
        missing |= ANY_MISSING
    return Input(
        name, Kind.CATEGORICAL, missing=missing - spelled, not_missing=spelled, match_case=True
    )


def _are_words(inputs: Sequence[Input]) -> bool:
    return all(column.kind in (Kind.TEXT, Kind.CATEGORICAL) for column in inputs)


def _written(table: Table, name: str, n_rows: int) -> list[str]:
    return table.columns[name].text(frozenset({""})).head(n_rows).fill_null("").to_list()


def _are_messages(lines: Table, known_names: Sequence[str], classes: Sequence[str]) -> bool:
    """Whether lines read whole show no sign of being a table: a header, labels or cells."""
    if lines.sparse or len(lines.names) != 1:
        return False
    texts = [text for text in _written(lines, lines.names[0], _SAMPLE) if text]
    known = set(map(naming.fold, known_names))
    rows = [
        {naming.fold(cell.strip('" ')) for cell in re.split("[,;\t|]", text)} for text in texts[:20]
    ]
    # A title may stand above the header.
    if any(known & cells for cells in rows[:5] if cells is rows[0] or len(cells) > 1):
        return False
    labels = set(map(naming.fold, classes))
    if 2 * sum(len(cells) > 1 and bool(labels & cells) for cells in rows) > len(rows):
        return False
    return 2 * sum(bool(_BETWEEN_CELLS.search(text)) for text in texts) <= len(texts)


def _by_name(table: Table, trained: TrainingColumns, inputs: list[str], label: str | None) -> Match:
    found = naming.match([*inputs, *filter(None, [trained.label])], table.names)
    if missing := [name for name in inputs if name not in found]:
        raise InputError(
            f"{table.source} has no column {naming.listing(missing)}, which the model needs. "
            f"It has {naming.listing(table.names)}."
        )
    columns = [found[name] for name in inputs]
    spare = named_as_label(list(set(table.names) - set(columns)))
    guess = spare[0] if trained.label is None and len(spare) == 1 else None
    return Match(columns, label or found.get(trained.label or "", guess))


def _check_first_row(
    table: Table, trained: TrainingColumns, features: Sequence[Feature], classes: Sequence[str]
) -> None:
    """Among words, a header that the model does not know would pass for a row."""
    if not _are_words([feature.column for feature in features]):
        return
    cells = [cell for name in table.names for cell in _written(table, name, 1)]
    names = [name.strip() for cell in cells for name in cell.split(",") if name]
    has_text = any(feature.column.kind is Kind.TEXT for feature in features)
    if not (has_text and any(map(_NAME_OF_TEXT.fullmatch, names))):
        is_one_cell = len(table) == len(cells) == 1
        if is_one_cell or not names or not all(map(_NAME.fullmatch, names)):
            return
        terms = [*names, *map(str.lower, names)]
        known = [look_up(terms, classes), *(feature.places(terms) for feature in features)]
        if (np.concatenate(known) != ABSENT).any():
            return
    if trained.has_header:
        needed = naming.listing([feature.column.name for feature in features])
        problem, remedy = f"has no column {needed}, which the model needs", "rename its columns"
    else:
        problem, remedy = "may have a header, where the training file had none", "give --header"
    raise InputError(
        f"{table.source} {problem}. It starts with {naming.listing(cells)}. "
        f"If that is a header, {remedy}; if it is a row, give --no-header."
    )


def _by_position(
    table: Table,
    trained: TrainingColumns,
    inputs: Sequence[Input],
    classes: Sequence[str],
    label: str | None,
) -> Match:
    """The file may have all the training columns, or lack the label, the unused ones, or both."""
    present, first, has_index = table.names, table.names[0], False
    if table.has_header:
        label = label or next(iter(named_as_label(present)), None)
        # A saved index or an ID is never a feature.
        has_index = naming.is_unnamed(first) or naming.is_named_id(first)

    def readings(present: list[str]) -> list[Match]:
        found = _readings(table, present, trained, inputs, classes, label)
        return [match for match in found if not (has_index and first in match.columns)]

    found = readings(present)
    if has_index:
        found = found or readings(present[1:])
    elif found and first in found[0].columns and _counts_rows(table) and readings(present[1:]):
        raise InputError(
            f"{table.source}: the first column counts the rows, so it may be an index or a "
            "feature. Remove the index, or name the label with --label."
        )
    if len({tuple(match.columns) for match in found}) == 1:
        return found[0]
    if found:
        raise InputError(
            f"{table.source} could lack either the label or the columns left out of training. "
            "Name its label with --label, or give it every column of the training file."
        )
    raise InputError(
        f"{table.source} has {len(present)} columns. The model was trained on "
        f"{len(trained.names)} and reads {len(inputs)} of them, by position, since "
        f"{'this' if trained.has_header else 'the training'} data has no header. "
        "If one is the label, name it with --label."
    )


def _readings(
    table: Table,
    present: list[str],
    trained: TrainingColumns,
    inputs: Sequence[Input],
    classes: Sequence[str],
    label: str | None,
) -> list[Match]:
    """Each way to line these columns up with those of training."""

    def share_of_classes(name: str) -> float:
        cells = read_text(table, label_input(name, inputs, classes)).head(_SAMPLE).drop_nulls()
        return float(np.mean(look_up(cells.to_list(), classes) != ABSENT)) if len(cells) else 1.0

    own, names = trained.label, [column.name for column in inputs]
    if label is None and own is None and len(present) == len(names) + 1:
        ends = [end for end in (present[0], present[-1]) if share_of_classes(end) == 1]
        label = ends[0] if len(ends) == 1 else None
    present, used = [name for name in present if name != label], {*names, own}
    with_label = [list(trained.names), [name for name in trained.names if name in used]]
    without = [[name for name in order if name != own] for order in with_label]
    found = []
    for order in without if label else with_label + without:
        if len(order) == len(present):
            place = dict(zip(order, present, strict=True))
            match = Match([place[name] for name in names], label or place.get(own or ""), True)
            if match not in found:
                found.append(match)
    if label:
        return found
    # A column is the label only if it mostly holds classes; among rivals, only if it all does.
    shares = [share_of_classes(match.label) if match.label else 1.0 for match in found]
    likely = [(match, share) for match, share in zip(found, shares, strict=True) if share >= 0.5]
    return [match for match, share in likely if share == 1 or len(likely) == 1]


def _counts_rows(table: Table) -> bool:
    cells = _written(table, table.names[0], _SAMPLE)
    runs = ([str(start + i) for i in range(len(cells))] for start in (0, 1))
    return len(cells) > 2 and cells in runs
