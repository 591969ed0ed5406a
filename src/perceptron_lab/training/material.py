"""What there is to learn from: cells read once, and the features that any choice of rows gives."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.columns.categories import ABSENT
from perceptron_lab.data.columns.encoder import Chunk, Encoder, Feature
from perceptron_lab.data.columns.kinds import SPARSE_INPUT, Input, Kind
from perceptron_lab.data.columns.schema import Schema
from perceptron_lab.data.columns.statistics import fit_transform
from perceptron_lab.data.columns.values import read_values
from perceptron_lab.data.formulas import BadValue, Formula
from perceptron_lab.data.table import Table
from perceptron_lab.errors import InputError
from perceptron_lab.models.model import Model, TrainingColumns


def require_two_classes(classes: list[str], source: str) -> None:
    if len(classes) < 2:
        raise InputError(f"{source}: there is only one class, {classes[0]!r}; training needs two.")


class Material:
    """Made by `of_table` or `of_matrix`. A row whose code is ABSENT has no label."""

    def __init__(self, codes: NDArray[Any], classes: list[str], source: str) -> None:
        require_two_classes(classes, source)
        self.codes, self.classes, self.source = codes, classes, source
        self.labelled = codes != ABSENT
        self._inputs: Sequence[Input] = ()
        self._chunk = Chunk(np.empty((0, 0)), None)
        self._sparse: tuple[Encoder, Any] | None = None
        self._table: Table | None = None
        self._columns: TrainingColumns | None = None

    @classmethod
    def of_table(cls, table: Table, schema: Schema, missing: Sequence[str]) -> "Material":
        place = table.source if table.sparse else f"{table.source}, label {schema.label!r}"
        material = cls(schema.classes.codes, schema.classes.names, place)
        material._table, material._inputs = table, schema.inputs
        values = [read_values(table, c) for c in schema.inputs]
        material._chunk = Chunk.of(values, len(table))
        material._columns = TrainingColumns.of(table, schema.label)
        return material

    @classmethod
    def of_matrix(
        cls, X: Any, names: list[str], named: bool, codes: NDArray[Any], classes: list[str]
    ) -> "Material":
        material = cls(codes, classes, "y")
        if isinstance(X, np.ndarray):
            material._inputs = [Input(n, Kind.NUMERIC) for n in names]
            material._chunk = Chunk(np.array(X, np.float64, order="C"), None)
            material._columns = TrainingColumns(names, named, None)
        else:
            material._sparse = Encoder([Feature(SPARSE_INPUT, indices=range(X.shape[1]))]), X
        return material

    @property
    def numeric(self) -> list[str]:
        return [column.name for column in self._inputs if column.kind is Kind.NUMERIC]

    @property
    def gaps(self) -> dict[str, NDArray[np.intp]]:
        """For each column, the rows whose number gets filled in."""
        names = [c.name for c in self._inputs if c.kind in (Kind.NUMERIC, Kind.DATE)]
        gaps = np.isnan(self._chunk.numbers)
        return {names[j]: np.flatnonzero(gaps[:, j]) for j in np.flatnonzero(gaps.any(axis=0))}

    @property
    def learns_from_rows(self) -> bool:
        """Whether the features depend on which rows are chosen."""
        return self._chunk.terms is not None or bool(self.gaps)

    def encoded(
        self, chosen: NDArray[np.bool_], formulas: Sequence[Formula] = ()
    ) -> tuple[Encoder, Any]:
        """The features of every row, with nothing learned from those not chosen."""
        if self._sparse:
            return self._sparse
        try:
            encoder, X = fit_transform(self._inputs, self._chunk, chosen, formulas)
        except BadValue as bad:
            raise bad.placed(self._table.where) if self._table else bad from None
        if not encoder.width:
            raise InputError(f"{self.source}: the rows to learn from have no features.")
        return encoder, X

    def packaged(self, predictor: Any, encoder: Encoder) -> Model:
        return Model(predictor, self.classes, encoder, self._columns)
