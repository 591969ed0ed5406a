"""Which column is the label, and what its classes are."""

import re
from collections.abc import Collection, Sequence
from math import prod
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.columns.categories import ABSENT, Categories
from perceptron_lab.data.columns.kinds import Input, categorical_input
from perceptron_lab.data.columns.names import listing, words_in
from perceptron_lab.data.columns.values import read_categories, read_text
from perceptron_lab.data.table import Table
from perceptron_lab.errors import InputError
from perceptron_lab.rules.classes import class_order

_LABEL_NAME = re.compile(r"(class |target )?(labels?|class(es)?|target)")
# These also name ordinary features, so they count only where the values fit.
_LIKELY_NAME = re.compile(r"outcome|output|species|diagnosis|survived|churn")
_LIKELY_NAME_AT_AN_END = re.compile(r"y|out|result|type|category|spam|sentiment|(is|has) .*")
# Such a name is too weak to choose a column by, but strong enough to ask.
_OUTCOME_NAME = re.compile(
    rf"((is|has) )?({_LIKELY_NAME.pattern}|y|attrition|churned|exited|defaulted|died|death"
    r"|fraud|approved|admitted|passed|purchased|converted|clicked|readmitted|survival)"
)
_NAME_OF_LABELS = re.compile(rf"{_LABEL_NAME.pattern}|targets")
_PRINTED_LIST = r"""^\[\s*["'].*["']\s*,\s*["'].*\]$"""
_MOST_GUESSED_CLASSES = 100
_MARKERS_THAT_MAY_BE_CLASSES = frozenset({"na", "n/a", "null"})


class _Candidate(NamedTuple):
    name: str
    classes: int
    numeric: bool


def _is_continuous(numbers: NDArray[np.float64]) -> bool:
    distinct = np.unique(numbers)
    rows_each = len(numbers) / len(distinct)
    if (distinct != np.round(distinct)).any():
        return len(distinct) > 20 or (len(distinct) > 2 and rows_each < 5)
    return len(distinct) > 20 and rows_each < (10 if len(distinct) > 100 else 2)


def _candidate(table: Table, name: str) -> _Candidate | None:
    values, bad_rows = table.numbers(name)
    if len(bad_rows):
        cells = table.text(name).drop_nulls()
        filled, classes = len(cells), cells.str.to_lowercase().n_unique()
    else:
        numbers = values[~np.isnan(values)]
        if (numbers != np.round(numbers)).any():
            return None
        filled, classes = len(numbers), len(np.unique(numbers))
    repeats = classes <= max(2, filled / 2, min(filled - 1, 4))
    fits = 2 <= classes <= _MOST_GUESSED_CLASSES and repeats
    return _Candidate(name, classes, not len(bad_rows)) if fits else None


def named_as_label(names: Sequence[str]) -> list[str]:
    return _named(names, _LABEL_NAME)


def named_for_labels(table: Table, ignored: Collection[str]) -> list[str]:
    """The columns that would be the label, if they were not lists."""
    names = [name for name in table.names if name not in ignored]
    plain = [name for name in names if table.raw.declared.get(name) != "list"]
    return (
        named_as_label(plain) or _named(names, _NAME_OF_LABELS) or (names if len(plain) < 2 else [])
    )


def check_one_each(table: Table, names: Sequence[str]) -> None:
    """Refuse lists of labels. Among single labels, or in a CSV, a list arrives as its text."""
    for name in names:
        if table.raw.declared.get(name) == "list":
            raise InputError(
                f"{table.source}: {name!r} holds lists, so a row may have several labels. "
                "Give each row one, outside a list, or choose another column with --label."
            )
        if table.columns[name].has_text and name not in table.raw.declared:
            cells = table.text(name)
            if len(rows := cells.str.contains(_PRINTED_LIST).arg_true()):
                place = table.where(rows[0])
                raise InputError(f"{place}: this row has several labels. Give each row one.")


def _named(names: Sequence[str], pattern: re.Pattern[str]) -> list[str]:
    return [name for name in names if pattern.fullmatch(" ".join(words_in(name)))]


def _are_inputs_of_a_table(table: Table, names: Sequence[str]) -> bool:
    """Whether all but the last column are a series like x1, x2, or list every combination."""
    *stems, last = (re.sub(r"\d+$", "", name) for name in names)
    if len(stems) > 1 and len(set(stems)) == 1 and last != stems[0]:
        return True
    if 2 ** (len(names) - 1) > len(table):
        return False
    inputs = pl.DataFrame([table.text(name) for name in names[:-1]])
    return prod(column.n_unique() for column in inputs) == len(table) == inputs.n_unique()


def _better_end(
    table: Table, names: Sequence[str], first: _Candidate, last: _Candidate
) -> tuple[_Candidate, str] | None:
    worded = [name for name in names if len(table.numbers(name).bad_rows)]
    if worded == [last.name]:
        return last, "the last column, and the only one with words"
    if first.numeric and first.classes > max(last.classes, 2 if last.classes == 2 else 10):
        return last, "the last column, which has the fewer values"
    if worded == [first.name] and last.classes > 2:
        neighbour = _candidate(table, names[-2])
        if neighbour and neighbour.numeric and 0.5 <= neighbour.classes / last.classes <= 2:
            return first, "the first column, and the only one with words"
    if _are_inputs_of_a_table(table, names):
        return last, "the last column, after the inputs"
    return None


def choose(table: Table, names: Sequence[str]) -> tuple[str, str]:
    """The label among `names`, and the reason for choosing it."""
    if (own := table.raw.label) in names and own is not None:
        is_nominal = table.raw.declared[own] == "categorical"
        rivals = [] if named_as_label([own]) or _outcomes(table, [own]) else named_as_label(names)
        if rivals and is_nominal:
            raise _ask(table, [*rivals, own])
        if not rivals and (is_nominal or _candidate(table, own)):
            return own, "where the format has it"
    ends = list(dict.fromkeys([names[0], names[-1]]))
    likely = _named(names, _LIKELY_NAME) + _named(ends, _LIKELY_NAME_AT_AN_END)
    named = named_as_label(names) or [name for name in likely if _candidate(table, name)]
    if len(named) > 1:
        raise _ask(table, named)
    if named:
        if rivals := _rivals_of_a_name(table, names, named[0]):
            raise _ask(table, rivals + named)
        return named[0], "by its name"
    fitting = [found for name in ends if (found := _candidate(table, name))]
    if not fitting:
        raise _no_label(table, names)
    if len(fitting) == 1:
        chosen, reason = fitting[0], "the only end column that can be one"
    elif better := _better_end(table, names, *fitting):
        chosen, reason = better
    else:
        raise _ask(table, _outcomes(table, names[1:-1]) + [found.name for found in fitting])
    if rivals := _rivals_of_an_end(table, names, chosen):
        raise _ask(table, [*rivals, chosen.name])
    return chosen.name, reason


def _outcomes(table: Table, names: Sequence[str]) -> list[str]:
    """The columns that are named for something that people predict, and could be a label."""
    return [name for name in _named(names, _OUTCOME_NAME) if _candidate(table, name)]


def _flags(table: Table, names: Sequence[str]) -> list[str]:
    """The columns of two words or, under a name of their own, of 0 and 1."""
    flags = []
    for name in names:
        values, bad_rows = table.numbers(name)
        if len(bad_rows):
            is_flag = table.text(name).drop_nulls().n_unique() == 2
        else:
            in_series = name[-1].isdigit()  # such as x1, x2, or the columns of a headerless file
            is_flag = not in_series and set(np.unique(values[~np.isnan(values)])[:3]) == {0, 1}
        if is_flag:
            flags.append(name)
    return flags


def _rivals_of_a_name(table: Table, names: Sequence[str], named: str) -> list[str]:
    """A column called class may be the class of a ticket or of a school."""
    if words_in(named) != ["class"]:
        return []
    rivals = _outcomes(table, names)
    if not rivals and named not in (names[0], names[-1]):
        return _flags(table, names[-1:])
    return rivals


def _rivals_of_an_end(table: Table, names: Sequence[str], end: _Candidate) -> list[str]:
    """An end column of whole numbers may be a count or a rating, with the label elsewhere."""
    others = [name for name in names if name != end.name]
    if _named([end.name], _OUTCOME_NAME):
        return []
    rivals = _outcomes(table, others)
    may_be_a_count = end.numeric and end.classes > (2 if table.has_header else 10)
    return list(dict.fromkeys(rivals + _flags(table, others))) if may_be_a_count else rivals


def _ask(table: Table, candidates: Sequence[str]) -> InputError:
    shown = sorted({*candidates[:5], candidates[-1]}, key=table.names.index)
    example = (_named(shown, _OUTCOME_NAME) or shown)[-1]
    return InputError(
        f"{table.source}: the label could be {' or '.join(map(repr, shown))}. "
        f"Choose one, as in --label {table.names.index(example) + 1}."
    )


def _no_label(table: Table, names: Sequence[str]) -> InputError:
    values, bad_rows = table.numbers(names[-1])
    if table.text(names[-1]).drop_nulls().n_unique() == 1:
        trouble = "has only one class"
    elif len(bad_rows) or not _is_continuous(values[~np.isnan(values)]):
        trouble = "has too many different values"
    else:
        trouble = "looks continuous, and a perceptron predicts classes"
    inner = _outcomes(table, names) or _flags(table, names)
    hint = f" It could be one of {listing(inner)}." if inner else ""
    return InputError(
        f"{table.source}: neither end column can be the label; the last, {names[-1]!r}, "
        f"{trouble}. Name the column of classes with --label.{hint}"
    )


def in_class_order(categories: Categories, positive: str | None = None) -> Categories:
    """A label's categories, renumbered so that the positive class is the last."""
    names = class_order(categories.names, positive)
    if names == categories.names:
        return categories
    place = {name: code for code, name in enumerate(names)}
    codes = np.array([*map(place.__getitem__, categories.names), ABSENT], np.int32)
    return Categories(names, codes[categories.codes], categories.respelled)


def label_input(table: Table, name: str, match_case: bool, forced: bool) -> Input:
    """`forced` is --categorical, which also makes a class of NA among words."""
    column = categorical_input(table, name, match_case)
    if forced and name not in table.raw.declared and len(table.numbers(name).bad_rows):
        return column._replace(not_missing=_MARKERS_THAT_MAY_BE_CLASSES)
    return column


def doubtful_gap(table: Table, column: Input, classes: Categories) -> str | None:
    """A cell that was read as no label, but that --categorical would make a class."""
    gaps = np.flatnonzero(classes.codes == ABSENT)
    if not len(gaps) or not len(table.numbers(column.name).bad_rows):
        return None
    kept = column._replace(not_missing=_MARKERS_THAT_MAY_BE_CLASSES)
    cells = read_text(table, kept).gather(gaps).drop_nulls()
    return cells[0] if len(cells) else None


def classes_of(table: Table, column: Input, forced: bool) -> Categories:
    """`forced` accepts whatever the label holds."""
    place = table.source if table.sparse else f"{table.source}, label {column.name!r}"
    categories = read_categories(table, column)
    names, rows = categories.names, categories.codes[categories.codes != ABSENT]
    if not names:
        raise InputError(f"{place}: no row has a label.")
    if forced:
        return categories
    numbers = pl.Series(names).str.replace(",", ".").cast(pl.Float64, strict=False)
    if not numbers.has_nulls() and _is_continuous(numbers.to_numpy()[rows]):
        trouble = "looks continuous, and a perceptron predicts classes, not amounts"
    elif len(names) > max(20, len(rows) / 2):
        trouble = "hardly ever repeats"
    else:
        return categories
    raise InputError(
        f"{place}: the label {trouble} ({len(names):,} values in {len(rows):,} rows: "
        f"{listing(names, 3)}). Choose another column with --label, or give this one to "
        "--categorical too if each value is a class."
    )
