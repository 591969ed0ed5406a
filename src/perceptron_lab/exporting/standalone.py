"""A classifier exported by Perceptron Lab. It needs only Python's standard library.

`predict(row)` gives a row's class, and `scores(row)` the last layer's outputs. A row is a dict by
column name, or a list in the order of COLUMNS; for a model of one text, it may be that text. A row
that this file might classify differently from the original model raises ValueError.
"""

from __future__ import annotations

import math
import operator
import re
import unicodedata
from array import array
from collections.abc import Callable
from functools import cache
from itertools import accumulate
from typing import Any

from perceptron_lab.rules.dates import day
from perceptron_lab.rules.ngrams import bucket_of, terms_of

# The model.
CLASSES: list[str] = []
# (name, what fills a gap, categories or a text's hashed terms). A number or a date is one feature,
# or two with a missing indicator. Each category or term is one.
COLUMNS: list[Any] = []
# If any column is text: for each column, its terms' inverse document frequencies, or None.
IDF: list[Any] = []
# Further features, as (operation, operands...). Text names a column.
FORMULAS: list[Any] = []
# (activation, weights[unit][input], biases)
LAYERS: list[Any] = []
# With one output, this is the score of the first class.
THRESHOLD: float = 0.0
# Whether a tie goes to the later class.
LATER_WINS: bool = False

# How cells are read. READING has, by name, what is special about a column.
READING: dict[Any, dict[str, Any]] = {}
MISSING: list[str] = []
MISSING_AMONG_NUMBERS: list[str] = []
PADDING: str = ""
PLAIN_NUMBER: str = ""
LARGEST: float = 0.0

# Libraries add in different orders and round functions differently. So each value carries a bound
# on how far the original's may be from it. Sums of small multiples of GRID are exact in any order.
ROUNDING, GRID, SMALL, EXACT_SUM = 2.0**-50, 2.0**-8, 2.0**20, 2.0**36
ROUNDED_ALIKE = ("+", "-", "*", "/", "abs", "square", "identity", "relu", "step")
OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": math.pow,
    "square": lambda x: x * x,
    "abs": abs,
    "cos": math.cos,
    "exp": math.exp,
    "log": math.log,
    "sin": math.sin,
    "sqrt": math.sqrt,
    "tanh": math.tanh,
}
ACTIVATIONS: dict[str, Callable[[list[float]], list[float]]] = {
    "identity": lambda sums: sums,
    "step": lambda sums: [float(z >= 0) for z in sums],
    "relu": lambda sums: [max(z, 0.0) for z in sums],
    "tanh": lambda sums: [math.tanh(z) for z in sums],
    "sigmoid": lambda sums: [(1 + math.tanh(z / 2)) / 2 for z in sums],
    "softmax": lambda sums: _softmax(sums),
}
_TOO_CLOSE = "The row is so near a boundary that rounding would decide its class."


def predict(row: Any) -> str:
    """The class of one row."""
    outputs, bound = _forward(row)
    if len(outputs) == 1:
        outputs = [THRESHOLD, *outputs]
    best = max(outputs)
    close = [k for k, output in enumerate(outputs) if best - output <= 2 * bound]
    if bound and len(close) > 1:
        raise ValueError(_TOO_CLOSE)
    return CLASSES[close[-1 if LATER_WINS else 0]]


def scores(row: Any) -> list[float]:
    """One score for two classes; otherwise one for each of CLASSES."""
    return _forward(row)[0]


def _forward(row: Any) -> tuple[list[float], float]:
    places, x, bounds = _features(row)
    for k, (activation, weights, biases) in enumerate(LAYERS):
        width = len(weights[0])
        if len(x) < width:
            weights = [[unit[place] for place in places] for unit in weights]
        sums = [_dot(unit, x) + bias for unit, bias in zip(weights, biases, strict=True)]
        sizes = [
            _dot(map(abs, unit), map(abs, x)) + abs(bias)
            for unit, bias in zip(weights, biases, strict=True)
        ]
        if not all(map(math.isfinite, sizes)):
            raise ValueError("The row's score overflows.")
        bound = max(_dot(map(abs, unit), bounds) for unit in weights) if any(bounds) else 0.0
        if not (_layer_on_grid(k) and on_grid(x) and max(sizes) < EXACT_SUM):
            bound += max(sizes) * (width + 1) * ROUNDING
        if activation == "step":
            if min(map(abs, sums)) < bound:
                raise ValueError(_TOO_CLOSE)
            bound = 0.0
        elif activation not in ROUNDED_ALIKE:
            bound += ROUNDING
        x, bounds = ACTIVATIONS[activation](sums), [bound] * len(sums)
    return x, bounds[0]


def _dot(weights: Any, x: Any) -> float:
    return float(sum(map(operator.mul, weights, x)))


def _softmax(sums: list[float]) -> list[float]:
    best = max(sums)
    powers = [math.exp(z - best) for z in sums]
    total = sum(powers)
    return [power / total for power in powers]


def on_grid(values: Any) -> bool:
    return all(abs(value) < SMALL and value % GRID == 0 for value in values)


@cache
def _layer_on_grid(k: int) -> bool:
    _, weights, biases = LAYERS[k]
    return all(map(on_grid, [*weights, biases]))


def _features(row: Any) -> tuple[list[int], list[float], list[float]]:
    """The places, values and error bounds of the row's features. Those left out are zero."""
    x, numbers, starts = {}, {}, _starts()
    texts = [(k, _text(k, cell), isinstance(cell, str)) for k, cell in _cells(row)]
    if len(texts) == len(COLUMNS) and all(text is None for _, text, _ in texts):
        raise ValueError("Every cell that the model reads is empty.")
    for k, text, is_written in texts:
        name, fill, categories = COLUMNS[k]
        if categories is None:
            x[starts[k]] = numbers[name] = _number(name, fill, text, is_written)
            if READING.get(name, {}).get("flags_gaps"):
                x[starts[k] + 1] = float(text is None)
        elif text is not None and IDF and IDF[k] is not None:
            x.update((starts[k] + place, weight) for place, weight in _tfidf(k, text))
        elif text is not None and (place := _place(k, text)) is not None:
            x[starts[k] + place] = 1.0
    try:
        more = [_evaluate(formula, numbers) for formula in FORMULAS]
    except (ArithmeticError, ValueError) as error:
        raise ValueError(f"A formula has no value for this row ({error}).") from None
    return (
        [*x, *range(starts[-1], starts[-1] + len(more))],
        [*x.values(), *(value for value, _ in more)],
        [0.0] * len(x) + [bound for _, bound in more],
    )


@cache
def _starts() -> list[int]:
    """Where each column's features start, and then the formulas'."""
    widths = []
    for name, _, terms in COLUMNS:
        if terms is not None:
            widths.append(len(terms))
        else:
            widths.append(2 if READING.get(name, {}).get("flags_gaps") else 1)
    return [0, *accumulate(widths)]


@cache
def _names() -> dict[Any, int]:
    return {name: k for k, (name, _, _) in enumerate(COLUMNS)}


def _cells(row: Any) -> list[tuple[int, Any]]:
    """Each column's number, in order, with its cell."""
    names = _names()
    if isinstance(row, str) and len(IDF) == 1:
        return [(0, row)]
    if not hasattr(row, "keys"):
        if isinstance(row, str | bytes) or len(row) != len(names):
            raise ValueError(f"A row is a dict, or a list of {len(names)} cells.")
        return list(enumerate(row))
    if isinstance(COLUMNS[0][0], int):  # svmlight indices, where zeros are left out
        given = {names[int(index)]: value for index, value in row.items() if int(index) in names}
        return sorted(given.items())
    if any(name not in row for name in names):
        row = {_tidy_name(key): cell for key, cell in reversed(list(row.items()))}
        if lacking := [name for name in names if name not in row]:
            raise ValueError(f"The row lacks the column {lacking[0]!r}.")
    return [(k, row[name]) for name, k in names.items()]


def _tidy_name(key: Any) -> str:
    """A header's cell as training read it: with no byte-order mark, and single spaces."""
    return " ".join(unicodedata.normalize("NFC", str(key).lstrip("\ufeff")).split())


def _parsed(text: str) -> float:
    return float(text) if re.fullmatch(PLAIN_NUMBER, text) else math.nan


def _text(k: int, cell: Any) -> str | None:
    """The trimmed cell of column k, or None for a gap."""
    name, _, categories = COLUMNS[k]
    text = str(cell).lower() if isinstance(cell, bool) else str(cell)
    if not isinstance(cell, str) and text in ("None", "nan", "NaT", "<NA>"):
        return None
    text = unicodedata.normalize("NFC", text.strip(PADDING)).replace("\u00a0", " ")
    word, reading = text.lower(), READING.get(name, {})
    if word in reading.get("missing", ()) or _parsed(text) in reading.get("missing_values", ()):
        return None
    is_marker = word in MISSING or (categories is None and word in MISSING_AMONG_NUMBERS)
    return None if is_marker and word not in reading.get("not_missing", ()) else text


def _number(name: str, fill: float | None, text: str | None, is_written: bool) -> float:
    if text is None:
        if fill is None:
            raise ValueError(f"Column {name!r} is empty; the model cannot fill it in.")
        return fill
    if date := READING.get(name, {}).get("date"):
        if math.isnan(days := day(text, *date)):
            raise ValueError(f"Column {name!r}: {text!r} is not a date in the order of training.")
        return days
    reading = READING.get(name, {}) if is_written else {}
    if reading.get("needs_unit"):
        raise ValueError(f"Column {name!r} has a multiplier. Give a number, not {text!r}.")
    if reading.get("point_may_group") and re.fullmatch(r"[+-]?[1-9]\d{0,2}\.\d{3}", text):
        raise ValueError(f"Column {name!r}: the point in {text!r} may mark thousands.")
    if not abs(value := _parsed(text)) <= LARGEST:
        raise ValueError(f"Column {name!r}: {text!r} is not a plain number up to {LARGEST:g}.")
    return value


def _tfidf(k: int, text: str) -> list[tuple[int, float]]:
    """The place and weight of each known term, rounded to 32 bits as the original's are."""
    known, idf = _places_of_buckets(k), IDF[k]
    places = sorted({known[b] for b in map(bucket_of, terms_of(text)) if b in known})
    (scale,) = array("f", [1 / math.sqrt(sum(idf[place] ** 2 for place in places) or 1)])
    return list(zip(places, array("f", [idf[place] * scale for place in places]), strict=True))


@cache
def _places_of_buckets(k: int) -> dict[int, int]:
    return {bucket: place for place, bucket in enumerate(COLUMNS[k][2])}


def _place(k: int, text: str) -> int | None:
    """Which of column k's categories this is. An unseen one is none of them."""
    by_text, by_meaning = _categories(k)
    if text in by_text:
        return by_text[text]
    if by_meaning is None or _is_newer_than_python(text):
        raise ValueError(f"Column {COLUMNS[k][0]!r}: this Python's Unicode cannot match {text!r}.")
    return by_meaning.get(_meaning(k, text))


@cache
def _categories(k: int) -> tuple[dict[str, int], dict[str | float, int] | None]:
    by_text = {text: place for place, text in enumerate(COLUMNS[k][2])}
    if any(map(_is_newer_than_python, by_text)):
        return by_text, None
    return by_text, {_meaning(k, text): place for text, place in by_text.items()}


def _is_newer_than_python(text: str) -> bool:
    return any(unicodedata.category(character) == "Cn" for character in text)


def _meaning(k: int, text: str) -> str | float:
    """`Yes` and `yes.` mean the same, as do `+1` and `1.0` unless they are codes."""
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    if text[-2:-1].isalpha():
        text = text.removesuffix(".")
    number = _parsed(re.sub(r",(0|00|0{4,})$", "", text))
    is_code = READING.get(COLUMNS[k][0], {}).get("codes")
    return number if abs(number) < 2**53 and not is_code else text.lower()


def _evaluate(formula: Any, numbers: dict[str, float]) -> tuple[float, float]:
    if not isinstance(formula, tuple):
        return (numbers[formula] if isinstance(formula, str) else formula), 0.0
    function = OPERATIONS[formula[0]]
    values, bounds = zip(*(_evaluate(part, numbers) for part in formula[1:]), strict=True)
    value = function(*values)
    bound = 0.0 if formula[0] in ROUNDED_ALIKE and not any(bounds) else abs(value) * ROUNDING
    for k, shift in enumerate(bounds):
        bound += abs(function(*values[:k], values[k] + shift, *values[k + 1 :]) - value)
    if not math.isfinite(value + bound):
        raise OverflowError("out of range")
    return value, bound
