"""Rows and labels passed from Python, taken apart without rounding any number."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from perceptron_lab.errors import InputError
from perceptron_lab.rules.classes import class_order
from perceptron_lab.rules.numbers import exact, is_sequence
from perceptron_lab.writing.document import count, listing

# Gives a row's (column, value as written) pairs. Zeros may be left out.
RowGetter = Callable[[int], Iterable[tuple[int, Any]]]


class ExactData(NamedTuple):
    """The complete rows of a file or a built-in set, as floats and also as they were written."""

    floats: Any  # an array or a CSR matrix
    written: RowGetter
    whole: bool  # whether every number is known to be an integer
    labels: list[str]
    names: list[str]
    lines: Any  # an array or a range
    line_word: str
    left_out: list[int]  # the lines of the rows with a missing value
    numeric: Sequence[int]  # the columns that new features can be made from
    unused: Sequence[str] = ()  # the file's columns that were left out
    derived: Sequence[str] = ()  # in words, the features that are not a column's own numbers
    sources: Sequence[str] = ()  # for each feature, a name that holds no cell's text
    label: str = "y"
    header: Sequence[str] = ()  # every column of the file but the label
    dates: frozenset[int] = frozenset()  # the features that count elapsed time
    is_lossless: Callable[[int], bool] | None = None  # whether a feature's floats print exactly

    @property
    def scope(self) -> str:
        """What a claim about these rows must add, where they are not the user's own numbers."""
        notes = [f"features include {listing(self.derived, 6)}"] if self.derived else []
        if self.left_out:
            notes.append(f"leaving out {count(len(self.left_out), 'row')} with a missing value")
        return "; ".join(notes)


def shape_of(X: Any) -> tuple[int, int]:
    """Rows and columns, found without reading the cells. A flat sequence is one column."""
    sized = hasattr(X, "shape") or (hasattr(X, "__len__") and not isinstance(X, Mapping))
    if not (is_sequence(X) and sized):
        raise InputError(f"X must be rows of numbers, not {type(X).__name__}.")
    if hasattr(X, "shape"):
        shape = tuple(X.shape)
    else:
        shape = (len(X), len(X[0])) if len(X) and is_sequence(X[0]) else (len(X),)
    if len(shape) > 2 or 0 in shape:
        raise InputError(f"X must have at least one row and one column; its shape is {shape}.")
    return shape[0], shape[1] if len(shape) == 2 else 1


def column_names(X: Any) -> list[str] | None:
    """A frame's column names, if they are words."""
    names = list(getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def column_numbers(names: Sequence[str]) -> list[int]:
    """The number of each column's weight: from 1, unless the first columns are x0, x1 and so on."""
    found = [re.fullmatch(r"[xX]_?([0-9]{1,9})", name) for name in names]
    numbers = [int(match[1]) for match in found if match]
    if not all(found[: len(numbers)]) or len(set(numbers)) < len(numbers):
        numbers = []
    after = max(numbers, default=0) + 1  # for the columns that follow, such as new features
    return [*numbers, *range(after, after + len(names) - len(numbers))]


def frame_columns(X: Any) -> list[Any]:
    """Each column of a pandas or polars frame as an array of its own type."""
    if hasattr(X, "iloc"):
        return [X.iloc[:, j].to_numpy() for j in range(X.shape[1])]
    return [column.to_numpy() for column in X.get_columns()]


def cells(X: Any) -> Sequence[Sequence[Any]]:
    """The rows of a list, array, frame or sparse matrix, each cell keeping its type."""
    _, width = shape_of(X)
    if hasattr(X, "columns"):
        return list(zip(*frame_columns(X), strict=True))
    if hasattr(X, "toarray"):
        X = X.toarray()
    elif hasattr(X, "getA"):  # the rows of a numpy.matrix are matrices again
        X = X.getA()
    rows = [row if is_sequence(row) else [row] for row in X]
    for i, row in enumerate(rows):
        if len(row) != width:
            raise InputError(f"Row {i} of X has {len(row)} values, but row 0 has {width}.")
    return rows


def exact_row(row: Sequence[Any], i: int) -> tuple[Fraction, ...]:
    """Row `i` as fractions, or an error that names the cell."""
    try:
        return tuple(map(exact, row))
    except InputError:
        return tuple(exact(cell, f"X at row {i}, column {j}") for j, cell in enumerate(row))


def label_list(y: Any, n_rows: int) -> list[Any]:
    """One plain Python label a row."""
    if not is_sequence(y):
        raise InputError(f"y must hold one label a row, not {type(y).__name__}.")
    y = y.to_numpy() if hasattr(y, "to_numpy") else y
    if len(shape := getattr(y, "shape", ())) > 1 and sum(size > 1 for size in shape) > 1:
        raise InputError(
            f"y must hold one label a row, but its shape is {tuple(shape)}. "
            "If it is one-hot, pass y.argmax(axis=1)."
        )
    if hasattr(y, "ravel"):
        labels: list[Any] = y.ravel().tolist()
    else:
        labels = [label.item() if hasattr(label, "item") else label for label in y]
    if len(labels) != n_rows:
        raise InputError(f"X has {n_rows:,} rows but y has {len(labels):,} labels.")
    return labels


def sorted_classes(labels: Sequence[Any], positive: object = None) -> list[Any]:
    """The distinct labels of y, checked, in `class_order`."""
    try:
        classes = list(dict.fromkeys(labels))
    except TypeError:
        raise InputError(
            "y must hold one label a row, not a list of them: its shape must be (rows,)."
        ) from None
    for label in classes:
        if label is None or (not isinstance(label, str) and str(label) in ("nan", "<NA>")):
            row = next(row for row, found in enumerate(labels) if found is label)
            raise InputError(f"y has no label at row {row}: it is {label}.")
    if len(set(map(str, classes))) < len(classes):
        raise InputError("y mixes numbers and text that spell the same label, such as 1 and '1'.")
    if len(classes) > 2 and any(isinstance(label, float) and label % 1 for label in classes):
        raise InputError(f"The target looks continuous, with {len(classes):,} different values.")
    return class_order(classes, positive)
