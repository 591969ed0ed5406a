"""A table's features with every digit kept and nothing filled in, for traces and proofs."""

from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from perceptron_lab.data.columns.categories import ABSENT
from perceptron_lab.data.columns.encoder import Chunk, Encoder
from perceptron_lab.data.columns.kinds import Kind
from perceptron_lab.data.columns.schema import Schema
from perceptron_lab.data.columns.statistics import fit_transform
from perceptron_lab.data.columns.values import (
    Terms,
    Values,
    exact_numbers,
    read_numbers,
    read_pairs,
    read_values,
)
from perceptron_lab.data.given import ExactData, RowGetter
from perceptron_lab.data.matrices import Features
from perceptron_lab.data.table import Table
from perceptron_lab.errors import InputError
from perceptron_lab.rules.numbers import exact, exact_or_none, nearest_float
from perceptron_lab.writing.document import listing

_SECONDS_A_DAY = 86_400
_DERIVED = {
    Kind.TEXT: "the words of",
    Kind.CATEGORICAL: "the one-hot categories of",
    Kind.DATE: "the elapsed time of",
}


def exact_data(table: Table, schema: Schema) -> ExactData:
    """Rows with a missing value or no label are left out."""
    complete = schema.classes.codes != ABSENT
    values = [_values(table, schema, k) for k in range(len(schema.inputs))]
    for column, cells in zip(schema.inputs, values, strict=True):
        if isinstance(cells, np.ndarray):
            complete &= ~np.isnan(cells)
        elif isinstance(cells, Terms) and column.kind is Kind.CATEGORICAL:
            complete &= np.bincount(cells.rows, minlength=len(table)) > 0
    if not complete.any():
        raise InputError(
            f"{table.source}: every row has a missing value, and none is filled in here. "
            "Leave the incomplete columns out with --ignore."
        )
    with np.errstate(all="ignore"):  # the mean that would fill gaps is not used
        encoder, floats = fit_transform(schema.inputs, Chunk.of(values, len(table)), complete)
    if not encoder.width:
        raise InputError(f"{table.source}: no row has a feature.")
    if not encoder.is_dense:
        floats.sort_indices()
    rows, names = np.flatnonzero(complete), encoder.names(range(encoder.width))
    whole = all(column.kind not in (Kind.NUMERIC, Kind.SPARSE) for column in schema.inputs)
    by_row, numeric = _written(table, encoder, floats), list(encoder.numeric.values())
    inputs = {column.name: column for column in schema.inputs}
    sources = names if table.sparse else _sources(encoder)
    dates = [name for name, column in inputs.items() if column.kind is Kind.DATE]

    @cache
    def is_lossless(j: int) -> bool:
        if table.sparse or inputs[sources[j]].kind is not Kind.NUMERIC:
            return not table.sparse
        texts = filter(None, set(exact_numbers(table, inputs[sources[j]])))
        return all(_is_short(text) or exact(text) == _as_float(text) for text in texts)

    return ExactData(
        floats=floats if complete.all() else floats[rows],
        written=lambda i: by_row(int(rows[i])),
        whole=whole,
        labels=[schema.classes.names[code] for code in schema.classes.codes[rows].tolist()],
        names=names,
        lines=table.lines[rows],
        line_word=table.line_word,
        left_out=table.lines[~complete].tolist(),
        numeric=numeric,
        unused=list(schema.left_out),
        derived=[
            f"{phrase} {listing(columns, 4)}"
            for kind, phrase in _DERIVED.items()
            if (columns := [column.name for column in schema.inputs if column.kind is kind])
        ],
        sources=sources,
        label=schema.label,
        header=[name for name in table.names if name != schema.label],
        dates=frozenset(map(sources.index, dates)),
        is_lossless=is_lossless,
    )


def _is_short(text: str) -> bool:
    return len(text) <= 15 and text.replace(".", "").lstrip("+-").isdigit()


def _as_float(text: str) -> Fraction | None:
    return exact_or_none(nearest_float(exact(text)))


def _sources(encoder: Encoder) -> list[str]:
    return [feature.column.name for feature in encoder.features for _ in range(feature.width)]


def _values(table: Table, schema: Schema, k: int) -> Values:
    column = schema.inputs[k]
    if column.kind is Kind.SPARSE:
        return read_pairs(table, np.finfo(float).max)
    if column.kind is Kind.NUMERIC:
        values = read_numbers(table, column)
        # 1e999 is too large for a float, but is a number all the same; inf is not.
        if np.isinf(values).any():
            texts = exact_numbers(table, column)
            for row in np.flatnonzero(np.isinf(values)).tolist():
                if texts[row] is None:
                    raise InputError(f"{table.where(row, column.name)}: infinity is not a number.")
        return values
    cells = read_values(table, column, ngrams=False)
    if isinstance(cells, np.ndarray) and (np.nan_to_num(cells) % 1).any():
        # A time of day is no exact share of a day, so count in the finest unit written.
        digits = (
            table.text(column.name).str.extract(r":\d\d\.(\d*[1-9])").str.len_bytes().fill_null(0)
        )
        places = int(digits.to_numpy().max())
        if places > 6 or (places > 4 and np.nanmax(np.abs(cells)) > 2**15):
            raise InputError(
                f"{table.where(digits.arg_max() or 0, column.name)}: times this fine cannot be "
                "held exactly. Give them as plain numbers."
            )
        return np.asarray(np.rint(cells * (_SECONDS_A_DAY * 10**places)))
    return cells


def _written(table: Table, encoder: Encoder, floats: Features) -> RowGetter:
    """Numeric cells come from the file's text. Every other feature is a whole number."""
    if pairs := table.sparse:
        exact_values = cache(pairs.exact_values)

        def written_pairs(row: int) -> Iterable[tuple[int, Any]]:
            part = slice(*floats.indptr[row : row + 2])
            return zip(floats.indices[part].tolist(), exact_values()[part], strict=True)

        return written_pairs
    numeric = {place: name for name, place in encoder.numeric.items()}
    inputs = {feature.column.name: feature.column for feature in encoder.features}
    texts = cache(lambda name: exact_numbers(table, inputs[name]))

    def written(row: int) -> Iterable[tuple[int, Any]]:
        if isinstance(floats, np.ndarray):
            entries = zip(range(floats.shape[1]), floats[row].tolist(), strict=True)
        else:
            part = slice(*floats.indptr[row : row + 2])
            entries = zip(floats.indices[part].tolist(), floats.data[part].tolist(), strict=True)
        others = [(j, int(value)) for j, value in entries if value and j not in numeric]
        return [*((j, texts(name)[row]) for j, name in numeric.items()), *others]

    return written
