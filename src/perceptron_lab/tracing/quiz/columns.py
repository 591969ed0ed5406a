"""Match the columns of a student's table to the exercise: its inputs, working and weights."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from perceptron_lab.errors import InputError
from perceptron_lab.tracing.problem import Problem, weight_names
from perceptron_lab.tracing.quiz.cells import numbers_in
from perceptron_lab.tracing.quiz.column_names import (
    NEW,
    OLD,
    is_weight,
    name_key,
    roles_of,
    weight_match,
)
from perceptron_lab.tracing.quiz.sheet import Sheet
from perceptron_lab.tracing.quiz.step import input_roles
from perceptron_lab.writing.document import listing


class ColumnRole(NamedTuple):
    roles: tuple[str, ...]  # our names: score, Δw1, old b, ...; several for a vector
    sign: int = 1


class _Weights(NamedTuple):
    names: tuple[str, ...]
    when: str | None  # "Δ", "old ", "" for new, or None if the name does not say
    threshold: bool = False
    either_order: bool = False  # a vector with the bias at one end or the other


def column_readings(sheet: Sheet, problem: Problem) -> list[dict[str, ColumnRole]]:
    """Each way to read the header, the likeliest first. All of them read the same columns."""
    source, weights = sheet.source, weight_names(problem)
    inputs = dict(zip(map(_input_key, problem.names), input_roles(problem), strict=True))
    copied = {name: role for name in sheet.written if (role := inputs.pop(_input_key(name), None))}
    if inputs:  # Without the other inputs beside it, b is the bias and y the label.
        copied = {
            n: r for n, r in copied.items() if not (is_weight(name_key(n)) or roles_of(name_key(n)))
        }
    keys = {name: name_key(name) for name in sheet.written if name not in copied}
    filled = {name: key for name, key in keys.items() if any(sheet.written[name])}
    found = _weight_columns(sheet, filled, weights)
    if not (readings := list(_weight_readings(found, weights, source))):
        given = {
            weight for column in found.values() if column.when != "Δ" for weight in column.names
        }
        missing = [weight for weight in weights if weight not in given] or weights
        if empty := [n for n, key in keys.items() if n not in filled and is_weight(key)]:
            raise InputError(f"{source} has nothing under {listing(empty)}. Fill in the weights.")
        raise InputError(
            f"{source} has no column for the new weights {listing(missing)}. "
            f"Its columns are {listing(list(sheet.written), 20)}."
        )
    # Against a threshold, the score is often written without it.
    apart = any(column.threshold for column in found.values()) or "b" not in weights
    for name, key in filled.items():
        if roles := roles_of(key):
            if apart and "score" in roles:
                roles = [*roles, "w·x"]
            readings = _extended(readings, name, [ColumnRole((role,)) for role in roles], source)
    unique = {tuple(reading.items()): reading for reading in readings}
    given_inputs = {name: ColumnRole((role,)) for name, role in copied.items()}
    return [
        {name: each[name] for name in keys if name in each} | given_inputs
        for each in unique.values()
    ]


def _input_key(name: str) -> str:
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", name)).casefold()


def _weight_columns(
    sheet: Sheet, keys: dict[str, str], weights: Sequence[str]
) -> dict[str, _Weights]:
    found = {
        name: column
        for name, key in keys.items()
        if (column := _weight_column(key, sheet.written[name], weights))
    }
    biases = [name for name, column in found.items() if "b" in column.names and column.when != "Δ"]
    # Beside the bias itself, "bias" is its constant input and θ is where the unit fires.
    others = [
        name
        for name in biases
        if found[name].threshold
        or (keys[name] == "bias" and {*sheet.written[name]} <= {"1", "+1", "1.0", ""})
    ]
    return {n: column for n, column in found.items() if n not in others or others == biases}


def _weight_column(key: str, cells: list[str], weights: Sequence[str]) -> _Weights | None:
    match = weight_match(key)
    if not match:
        return None
    when = "old " if re.search(OLD, key) else "" if re.search(NEW, key) else None
    # "Weight update" is the change; "weights after the update" are not.
    when = "Δ" if match["change"] or (when is None and "update" in key) else when
    inputs = [weight for weight in weights if weight != "b"]
    if match["listed"] or match["number"]:
        written = re.findall(r"w\d+|b", match["listed"] or f"w{match['number']}")
        numbered = dict(zip(map("w{}".format, range(1, len(inputs) + 1)), inputs, strict=True))
        known = numbered | {weight: weight for weight in inputs}
        shapes = [[known.get(name, "b" if name == "w0" else name) for name in written]]
    elif match["bias"]:
        shapes = [["b"]]
    elif match["both"]:
        shapes = [list(weights), ["b"]]
    else:
        shapes = [["b"]] if match["theta"] else []
        if "threshold" not in key:
            shapes += [inputs, [*weights]]
    names = max(shapes, key=lambda shape: sum(bool(numbers_in(c, len(shape))) for c in cells))
    if not set(names) <= set(weights):
        return None
    either_order = "b" in names and not (match["listed"] or match["both"])
    return _Weights(tuple(names), when, bool(match["theta"]) and names == ["b"], either_order)


def _weight_readings(
    found: dict[str, _Weights], weights: Sequence[str], source: str
) -> Iterator[dict[str, ColumnRole]]:
    for bias_first, theta_sign, lone in product((False, True), (-1, 1), ("", "old ")):
        reading: dict[str, ColumnRole] = {}
        for name, column in found.items():
            names = column.names
            if bias_first and column.either_order:
                names = ("b", *names[:-1])
            when = _when(name, found, lone)
            sign = theta_sign if column.threshold else 1
            meaning = ColumnRole(tuple(when + weight for weight in names), sign)
            (reading,) = _extended([reading], name, [meaning], source)
        roles = {role for meaning in reading.values() for role in meaning.roles}
        if all(w in roles or f"old {w}" in roles for w in weights):
            yield reading


def _when(name: str, found: dict[str, _Weights], lone: str) -> str:
    """Of two columns for a weight, one is before the step and one after. `lone` is for just one."""
    column = found[name]
    if column.when is not None:
        return column.when
    twins = [n for n, c in found.items() if c.when != "Δ" and {*c.names} & {*column.names}]
    said = {found[twin].when for twin in twins}
    if len(twins) == 1:
        return lone
    plain_after = [twin for twin in twins[twins.index(name) + 1 :] if found[twin].when is None]
    return "old " if "" in said or plain_after else ""


def _extended(
    readings: list[dict[str, ColumnRole]], name: str, meanings: list[ColumnRole], source: str
) -> list[dict[str, ColumnRole]]:
    """The readings with one more column, in which no two columns hold the same thing."""
    extended, clashes = [], []
    for reading, meaning in product(readings, meanings):
        taken = [(n, role) for n, m in reading.items() for role in m.roles if role in meaning.roles]
        clashes += taken
        if not taken:
            extended.append(reading | {name: meaning})
    if not extended:
        other, role = clashes[0]
        raise InputError(
            f"{source}: columns {other!r} and {name!r} both look like {role}. Rename or remove one."
        )
    return extended
