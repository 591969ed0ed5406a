"""New features from old: which formulas a request stands for, and adding them to exact rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import chain, combinations
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.formulas import BadValue, Formula, parse
from perceptron_lab.data.given import ExactData
from perceptron_lab.data.matrices import append_columns
from perceptron_lab.errors import InputError
from perceptron_lab.rules.numbers import exact, is_sequence, nearest_float
from perceptron_lab.writing.document import listing

MAX_FEATURES = 100_000
MAX_VALUES = 1_000_000_000
MAX_EXACT_VALUES = 5_000_000
_FAMILIES = {"square": "square", "product": "product", "log": "log", "sin": "sin", "sine": "sin"}


def requested(requests: Iterable[str] | str, columns: Sequence[str]) -> list[str | Formula]:
    """Each request is a family, a formula, or several of those with commas between."""
    wanted: dict[str | Formula, None] = {}
    for request in requests if is_sequence(requests) else [requests]:
        if not isinstance(request, str):
            raise InputError(f"Features are words or formulas, not {request!r}.")
        if not columns:
            raise InputError("New features are made from named numeric columns; there are none.")
        for part in re.findall(r"(?:[^,`(]+|`[^`]*`|\([^()`]*\)|[^,])+", request) or [request]:
            name = _FAMILIES.get(part.strip().lower().removesuffix("s"))
            wanted[name or parse(part, columns)] = None
    sizes = (family_size(part, len(columns)) if isinstance(part, str) else 1 for part in wanted)
    if sum(sizes) > MAX_FEATURES:
        raise InputError(
            f"That is over {MAX_FEATURES:,} new features. A polynomial kernel has them all "
            "without making them: try --model kernel (lab.KernelPerceptron)."
        )
    return list(wanted)


def formulas_for(requests: Iterable[str] | str, columns: Sequence[str]) -> list[Formula]:
    return formulas_in(requested(requests, columns), columns)


def formulas_in(wanted: Iterable[str | Formula], columns: Sequence[str]) -> list[Formula]:
    """Every family spelled out, and no formula twice."""
    groups = (family(part, columns) if isinstance(part, str) else [part] for part in wanted)
    return list(dict.fromkeys(chain.from_iterable(groups)))


def family(name: str, columns: Sequence[str]) -> Iterator[Formula]:
    if name == "square":
        return (Formula(("^", column, Fraction(2))) for column in columns)
    if name == "product":
        return (Formula(("*", *pair)) for pair in combinations(columns, 2))
    return (Formula((name, column)) for column in columns)


def family_size(name: str, width: int) -> int:
    return comb(width, 2) if name == "product" else width


def write_family(name: str, columns: NDArray[Any], into: NDArray[Any]) -> None:
    """A whole family's values at once. Both arrays have a row for each column."""
    if name != "product":
        getattr(np, name)(columns, out=into)
        return
    for j in range(len(columns) - 1):
        later = columns[j + 1 :]
        np.multiply(columns[j], later, out=into[: len(later)])
        into = into[len(later) :]


def check_size(n_rows: int, n_features: int, limit: int = MAX_VALUES) -> None:
    if n_rows * n_features > limit:
        raise InputError(
            f"{n_features:,} features on {n_rows:,} rows are over the limit of {limit:,} cells."
        )


def with_features(data: ExactData, requests: Sequence[str], source: str) -> ExactData:
    return with_formulas(
        data, formulas_for(requests, [data.names[j] for j in data.numeric]), source
    )


def with_formulas(data: ExactData, formulas: Sequence[Formula], source: str) -> ExactData:
    """Exact wherever a formula is rational. Each float is the exact value, rounded once."""
    if not formulas:
        return data
    (n, width), numeric = data.floats.shape, {j: data.names[j] for j in data.numeric}
    check_size(n, len(formulas), MAX_EXACT_VALUES)
    columns = {name: np.full(n, Fraction(0), object) for name in numeric.values()}
    for i in range(n):
        for j, value in data.written(i):
            if j in numeric:
                columns[numeric[j]][i] = exact(value)

    def where(row: int, column: str | None) -> str:
        line = f"{source}, {data.line_word} {data.lines[row]}"
        return f"{line}, column {column!r}" if column else line

    try:
        new = np.column_stack([formula.values(columns) for formula in formulas])
    except BadValue as bad:
        raise bad.placed(where) from None
    terms = [formula.term for formula in formulas]
    return data._replace(
        floats=append_columns(data.floats, np.vectorize(nearest_float)(new)),
        written=lambda i: [*data.written(i), *enumerate(new[i], width)],
        whole=False,
        is_lossless=lambda j: (
            bool(data.is_lossless and data.is_lossless(j))
            if j < width
            else all(v % 1 == 0 for v in new[:, j - width])
        ),
        names=[*data.names, *terms],
        derived=[*data.derived, listing(terms, 4)],
        sources=[*(data.sources or data.names), *terms],
    )
