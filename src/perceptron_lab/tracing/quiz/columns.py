"""What each column of a student's table may hold, going by its name and the shape of its cells."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from perceptron_lab.errors import InputError
from perceptron_lab.tracing.problem import Problem
from perceptron_lab.tracing.quiz.cells import numbers_in
from perceptron_lab.tracing.quiz.sheet import Sheet
from perceptron_lab.tracing.table import weight_names
from perceptron_lab.writing.document import listing

# A name with several meanings has the likeliest first.
_NAMES = {
    "step": ["step"],
    "iteration|iter": ["step", "epoch"],
    "t": ["step", "label"],
    "epoch|pass": ["epoch"],
    "row|example|sample|point|i": ["row"],
    "label|target|desired|desiredoutput|targetoutput|ytrue": ["label"],
    "y": ["label", "prediction"],
    "output|out|o": ["prediction", "label"],
    "prediction|predicted|pred|yhat|ypred|yout|guess|predictedoutput": ["prediction"],
    "score|net|netinput|yin|ynet|z|s|wt?xb": ["score"],
    "activation|a": ["score", "prediction"],
    "wt?x|xw|sum|weightedsum": ["score", "w·x"],
}
_NEW, _OLD = "new|after|updated|next", "old|before|previous|prev|current"
_WEIGHT = re.compile(
    r"(?P<change>delta|changein|change|d)?"
    r"(?:(?P<bias>b|bias|biasweight|wbias)|(?P<theta>theta|threshold)|(?P<both>wb)"
    r"|(?:w|weights?|theta)(?P<number>\d{0,4})|(?P<listed>(?:w\d{1,4}|b){2,}))"
)


class Meaning(NamedTuple):
    roles: tuple[str, ...]  # our names: score, Δw1, old b, ...; several for a vector
    sign: int = 1


class _Weights(NamedTuple):
    names: tuple[str, ...]
    when: str | None  # "Δ", "old ", "" for new, or None if the name does not say
    threshold: bool = False
    either_order: bool = False  # a vector with the bias at one end or the other


def column_readings(sheet: Sheet, problem: Problem) -> list[dict[str, Meaning]]:
    """Each way to read the header, the likeliest first. All of them read the same columns."""
    source, weights = sheet.table.source, weight_names(problem)
    keys = {name: _key(name) for name in sheet.written if name not in problem.names}
    found = _weight_columns(sheet, keys, weights)
    if not (readings := list(_weight_readings(found, weights, source))):
        given = {
            weight for column in found.values() if column.when != "Δ" for weight in column.names
        }
        missing = [weight for weight in weights if weight not in given] or weights
        raise InputError(
            f"{source} has no column for the new weights {listing(missing)}. "
            f"Its columns are {listing(sheet.table.names, 20)}."
        )
    # A blank means "no change", so an empty column would earn credit for nothing.
    if empty := [n for n in found if found[n].when != "Δ" and not any(sheet.written[n])]:
        raise InputError(f"{source} has nothing under {listing(empty)}. Fill in the weights.")
    # Against a threshold, the score is often written without it.
    apart = any(column.threshold for column in found.values()) or "b" not in weights
    for name, key in keys.items():
        roles = next((roles for names, roles in _NAMES.items() if re.fullmatch(names, key)), [])
        if roles:
            roles = [*roles, *["w·x"] * (apart and "score" in roles)]
            readings = _extended(readings, name, [Meaning((role,)) for role in roles], source)
    unique = {tuple(reading.items()): reading for reading in readings}
    return [{name: each[name] for name in keys if name in each} for each in unique.values()]


def _key(name: str) -> str:
    key = unicodedata.normalize("NFKC", re.sub(r" \(\d+\)$", "", name)).casefold()
    for pattern, word in [
        (r"ŷ|y\s*[\^']|\^y", "yhat"),
        (r"[δ∆]|^\?(?=\s*[wb])", "d"),  # a Western code page saves Δ as ?
        ("θ", "theta"),
        (r"\([tkn]\s*\+\s*1\)|['′]$", "new"),
        (r"\([tkn]\)|value|[^a-z0-9]", ""),
    ]:
        key = re.sub(pattern, word, key)
    return key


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
    match = _WEIGHT.fullmatch(re.sub(f"{_NEW}|{_OLD}", "", key))
    if not match:
        return None
    when = "old " if re.search(_OLD, key) else "" if re.search(_NEW, key) else None
    when = "Δ" if match["change"] else when
    inputs = [weight for weight in weights if weight != "b"]
    if match["listed"] or match["number"]:
        written = re.findall(r"w\d+|b", match["listed"] or f"w{match['number']}")
        known = dict(zip(map("w{}".format, range(1, len(inputs) + 1)), inputs, strict=True))
        shapes = [[known.get(name, "b" if name == "w0" else name) for name in written]]
    elif match["bias"]:
        shapes = [["b"]]
    elif match["both"]:
        shapes = [list(weights), ["b"]]
    else:
        shapes = [["b"]] * bool(match["theta"]) + [inputs, [*weights]] * ("threshold" not in key)
    names = max(shapes, key=lambda shape: sum(bool(numbers_in(c, len(shape))) for c in cells))
    if not set(names) <= set(weights):
        return None
    either_order = "b" in names and not (match["listed"] or match["both"])
    return _Weights(tuple(names), when, bool(match["theta"]) and names == ["b"], either_order)


def _weight_readings(
    found: dict[str, _Weights], weights: Sequence[str], source: str
) -> Iterator[dict[str, Meaning]]:
    for bias_first, theta_sign, lone in product((False, True), (-1, 1), ("", "old ")):
        reading: dict[str, Meaning] = {}
        for name, column in found.items():
            names = column.names
            if bias_first and column.either_order:
                names = ("b", *names[:-1])
            when = _when(name, found, lone)
            sign = theta_sign if column.threshold else 1
            meaning = Meaning(tuple(when + weight for weight in names), sign)
            (reading,) = _extended([reading], name, [meaning], source)
        roles = {role for meaning in reading.values() for role in meaning.roles}
        if all(w in roles or {f"old {w}", f"Δ{w}"} <= roles for w in weights):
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
    readings: list[dict[str, Meaning]], name: str, meanings: list[Meaning], source: str
) -> list[dict[str, Meaning]]:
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
