"""Which column is the label, and what its classes are."""

import re
from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np
import polars as pl

from perceptron_lab.data.columns.categories import ABSENT, Levels
from perceptron_lab.data.columns.kinds import Input, categorical_input
from perceptron_lab.data.columns.names import listing, words_in
from perceptron_lab.data.columns.values import read_levels
from perceptron_lab.data.table import Table
from perceptron_lab.errors import InputError
from perceptron_lab.rules.classes import class_order

_LABEL_NAME = re.compile(r"(class |target )?(labels?|class(es)?|target)")
# These also name ordinary features, so they count only where the values fit.
_LIKELY_NAME = re.compile(r"outcome|output|species|diagnosis|survived|churn")
_LIKELY_NAME_AT_AN_END = re.compile(r"y|out|result|type|category|spam|sentiment|(is|has) .*")
_MOST_GUESSED_CLASSES = 100
MARKERS_THAT_MAY_BE_CLASSES = frozenset({"na", "n/a", "null"})


class _Candidate(NamedTuple):
    name: str
    classes: int
    numeric: bool


def _is_continuous(numbers: np.ndarray) -> bool:
    distinct = np.unique(numbers)
    rows_each = len(numbers) / len(distinct)
    if (distinct != np.round(distinct)).any():
        return len(distinct) > 20 or (len(distinct) > 2 and rows_each < 5)
    return len(distinct) > 20 and rows_each < (10 if len(distinct) > 100 else 2)


def _candidate(table: Table, name: str) -> _Candidate | None:
    values, strays = table.numbers(name)
    if len(strays):
        cells = table.text(name).drop_nulls()
        filled, classes = len(cells), cells.str.to_lowercase().n_unique()
    else:
        numbers = values[~np.isnan(values)]
        if (numbers != np.round(numbers)).any():
            return None
        filled, classes = len(numbers), len(np.unique(numbers))
    repeats = classes <= max(2, filled / 2, min(filled - 1, 4))
    fits = 2 <= classes <= _MOST_GUESSED_CLASSES and repeats
    return _Candidate(name, classes, not len(strays)) if fits else None


def named_as_label(names: Sequence[str]) -> list[str]:
    return _named(names, _LABEL_NAME)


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
) -> tuple[str, str] | None:
    worded = [name for name in names if len(table.numbers(name).strays)]
    if worded == [last.name]:
        return last.name, "the last column, and the only one with words"
    if first.numeric and first.classes > max(last.classes, 2 if last.classes == 2 else 10):
        return last.name, "the last column, which has the fewer values"
    if worded == [first.name] and last.classes > 2:
        neighbour = _candidate(table, names[-2])
        if neighbour and neighbour.numeric and 0.5 <= neighbour.classes / last.classes <= 2:
            return first.name, "the first column, and the only one with words"
    if _are_inputs_of_a_table(table, names):
        return last.name, "the last column, after the inputs"
    return None


def choose(table: Table, names: Sequence[str]) -> tuple[str, str]:
    """The label among `names`, and the reason for choosing it."""
    ends = list(dict.fromkeys([names[0], names[-1]]))
    named = named_as_label(names)
    if not named:
        likely = _named(names, _LIKELY_NAME) + _named(ends, _LIKELY_NAME_AT_AN_END)
        named = [name for name in likely if _candidate(table, name)]
    if len(named) == 1:
        return named[0], "by its name"
    fitting = [found for name in ends if (found := _candidate(table, name))]
    if not named and len(fitting) == 1:
        return fitting[0].name, "the only end column that can be one"
    if not named and fitting and (better := _better_end(table, names, *fitting)):
        return better
    if candidates := named or [found.name for found in fitting]:
        raise InputError(
            f"{table.source}: the label could be {' or '.join(map(repr, candidates))}. "
            f"Choose one, as in --label {table.names.index(candidates[-1]) + 1}."
        )
    values, strays = table.numbers(names[-1])
    if table.text(names[-1]).drop_nulls().n_unique() == 1:
        trouble = "has only one class"
    elif len(strays) or not _is_continuous(values[~np.isnan(values)]):
        trouble = "has too many different values"
    else:
        trouble = "looks continuous, and a perceptron predicts classes"
    raise InputError(
        f"{table.source}: neither end column can be the label; the last, {names[-1]!r}, "
        f"{trouble}. Name the column of classes with --label."
    )


def in_class_order(levels: Levels, positive: str | None = None) -> Levels:
    """A label's levels, renumbered so that the positive class is the last."""
    names = class_order(levels.names, positive)
    if names == levels.names:
        return levels
    place = {name: code for code, name in enumerate(names)}
    codes = np.array([*map(place.__getitem__, levels.names), ABSENT], np.int32)
    return Levels(names, codes[levels.codes], levels.respelled)


def label_input(table: Table, name: str, match_case: bool, forced: bool) -> Input:
    """`forced` is --categorical, which also makes a class of NA among words."""
    column = categorical_input(table, name, match_case)
    if forced and len(table.numbers(name).strays):
        return column._replace(not_missing=MARKERS_THAT_MAY_BE_CLASSES)
    return column


def classes_of(table: Table, column: Input, forced: bool) -> Levels:
    """`forced` accepts whatever the label holds."""
    place = table.source if table.sparse else f"{table.source}, label {column.name!r}"
    levels = read_levels(table, column)
    names, rows = levels.names, levels.codes[levels.codes != ABSENT]
    if not names:
        raise InputError(f"{place}: no row has a label.")
    if forced:
        return levels
    numbers = pl.Series(names).str.replace(",", ".").cast(pl.Float64, strict=False)
    if not numbers.has_nulls() and _is_continuous(numbers.to_numpy()[rows]):
        trouble = "looks continuous, and a perceptron predicts classes, not amounts"
    elif len(names) > max(20, len(rows) / 2):
        trouble = "hardly ever repeats"
    else:
        return levels
    raise InputError(
        f"{place}: the label {trouble} ({len(names):,} values in {len(rows):,} rows: "
        f"{listing(names, 3)}). Choose another column with --label, or give this one to "
        "--categorical too if each value is a class."
    )
