"""A chunk as rows of numbers. It needs no other chunk, so any thread or machine can read it."""

import os
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from perceptron_lab.data.columns.categories import ABSENT, levels_of
from perceptron_lab.data.columns.encoder import side_by_side
from perceptron_lab.data.columns.kinds import Kind
from perceptron_lab.data.columns.schema import Schema
from perceptron_lab.data.columns.values import read_levels, read_pairs, read_text, read_values
from perceptron_lab.data.expansion import formulas_for
from perceptron_lab.data.formulas import BadValue, Formula
from perceptron_lab.data.matrices import Features
from perceptron_lab.data.readers.svmlight import MAX_INDEX
from perceptron_lab.data.table import Chunk, Table
from perceptron_lab.errors import InputError
from perceptron_lab.training.streaming.scanning import scan_words
from perceptron_lab.training.table_training import hold_out


class Recipe(NamedTuple):
    """What is decided before any chunk is read."""

    schema: Schema
    formulas: Sequence[Formula]
    holdout: float
    seed: int

    @classmethod
    def of(cls, schema: Schema, features: Sequence[str], holdout: float, seed: int) -> "Recipe":
        hold_out(np.empty(0), holdout, seed)  # refuses a bad share
        numeric = [column.name for column in schema.inputs if column.kind is Kind.NUMERIC]
        return cls(schema, formulas_for(features, numeric), holdout, seed)

    @property
    def numeric(self) -> list[str]:
        return [c.name for c in self.schema.inputs if c.kind in (Kind.NUMERIC, Kind.DATE)]


class ColumnsFound(NamedTuple):
    # For each numeric column: in all the rows, and then in those not held out.
    sums: NDArray[np.float64]
    counts: NDArray[np.int64]
    decimal_comma: bool
    terms: dict[str, Any]  # for each other column, its categories or its hashed words


class IndicesFound(NamedTuple):
    lowest: int
    highest: int
    entries: int


class Summary(NamedTuple):
    """What a chunk adds to the knowledge of the whole."""

    rows: int
    notes: list[str]
    labels: dict[str, int]  # the rows that have each
    held: NDArray[np.int64]  # those of them held out
    found: Any  # ColumnsFound or IndicesFound


class Piece(NamedTuple):
    """The rows with a label. X has the numbers, with NaN for a gap, and then the chunk's terms."""

    X: Features
    codes: NDArray[np.int32]
    held: NDArray[np.bool_]
    summary: Summary


def read_piece(chunk: Chunk, recipe: Recipe) -> Piece | None:
    if (table := chunk()) is None:
        return None
    if not table.names:
        raise InputError(f"{table.where(0)}: this row has no label, but others do.")
    names, codes, _ = read_levels(table, recipe.schema.label_input)
    rows: Any = np.flatnonzero(codes != ABSENT) if ABSENT in codes else slice(None)
    codes = codes[rows]
    place = zlib.crc32(os.fsencode(os.path.basename(table.source))), table.lines[0]
    held = _held_out(codes, recipe.holdout, np.random.default_rng([recipe.seed, *place]))
    found: ColumnsFound | IndicesFound
    if not table.sparse:
        X, found = _columns(table, recipe, rows, held)
    else:  # svmlight has a label in every row, and its indices stay as written
        pairs = read_pairs(table)
        indices = pairs.indices
        X = sparse.csr_array(
            (pairs.values, indices, pairs.indptr.astype(np.int32)),
            shape=(len(table), MAX_INDEX + 1),
        )
        found = IndicesFound(int(indices.min(initial=1)), int(indices.max(initial=-1)), X.nnz)
    held_of_each = np.bincount(codes[held], minlength=len(names))
    summary = Summary(len(table), table.notes, _uses(names, codes), held_of_each, found)
    return Piece(X, codes, held, summary)


def _held_out(codes: NDArray[np.int32], share: float, random: Any) -> NDArray[np.bool_]:
    """A share of each class, rounded up or down by chance, or small chunks would skip rare ones."""
    order = random.permutation(len(codes))
    order = order[np.argsort(codes[order].astype(np.uint16), kind="stable")]
    held = np.empty(len(codes), bool)
    held[order] = np.diff(np.floor(np.arange(len(codes) + 1) * share + random.random())) > 0
    return held


def _columns(
    table: Table, recipe: Recipe, rows: Any, held: NDArray[np.bool_]
) -> tuple[Features, ColumnsFound]:
    values: dict[str, Any] = {}
    terms: dict[str, Any] = {}
    blocks = []
    for column in recipe.schema.inputs:
        if column.kind is Kind.TEXT:
            block, terms[column.name] = scan_words(read_text(table, column)[rows])
            blocks.append(block)
        elif column.kind is Kind.CATEGORICAL:
            names, codes, _ = levels_of(
                read_text(table, column)[rows], column.match_case, column.codes
            )
            indptr = np.append(0, np.cumsum(codes != ABSENT)).astype(np.int32)
            terms[column.name] = _uses(names, codes := codes[codes != ABSENT])
            ones = np.ones(len(codes)), codes, indptr
            blocks.append(sparse.csr_array(ones, shape=(len(held), len(names))))
        else:
            values[column.name] = read_values(table, column)
    X = side_by_side(list(values.values()), len(table))
    if recipe.formulas:
        _check_formulas(table, recipe.formulas, values, np.flatnonzero(~np.isnan(X).any(axis=1)))
    commas = any(column.decimal == "," for column in recipe.schema.inputs)
    found = ColumnsFound(*_sums_and_counts(X := X[rows], held), commas, terms)
    return sparse.hstack([sparse.csr_array(X), *blocks], "csr") if blocks else X, found


def _uses(names: list[str], codes: NDArray[np.int32]) -> dict[str, int]:
    return dict(zip(names, np.bincount(codes).tolist(), strict=True))


def _sums_and_counts(
    numbers: NDArray[np.float64], held: NDArray[np.bool_]
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    chosen = np.array([np.ones_like(held), ~held])
    counts = chosen.sum(axis=1, keepdims=True).repeat(numbers.shape[1], axis=1)
    if (gaps := np.isnan(numbers)).any():
        numbers = np.where(gaps, 0, numbers)
        counts -= [gaps[rows].sum(axis=0) for rows in chosen]
    # A matrix product's last bits would depend on the number of threads.
    return np.einsum("ki,ij->kj", chosen.astype(float), numbers), counts


def _check_formulas(
    table: Table, formulas: Sequence[Formula], values: dict[str, Any], complete: NDArray[np.intp]
) -> None:
    """Their values wait for the gaps to be filled, but only here does a row have its line."""
    columns = {name: column[complete] for name, column in values.items()}
    try:
        for formula in formulas:
            formula.values(columns)
    except BadValue as bad:
        raise bad.placed(lambda row, name: table.where(complete[row], name)) from None
