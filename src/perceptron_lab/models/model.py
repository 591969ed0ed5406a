"""A model together with the column handling that it was trained with."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.columns.categories import ABSENT, levels_of, look_up
from perceptron_lab.data.columns.encoder import Chunk, Encoder
from perceptron_lab.data.columns.kinds import Kind
from perceptron_lab.data.columns.matching import Layout, match_columns
from perceptron_lab.data.columns.reading import read_for_model
from perceptron_lab.data.columns.values import Terms, read_pairs, read_values
from perceptron_lab.data.formulas import BadValue
from perceptron_lab.data.given import frame_columns
from perceptron_lab.data.readers import Reader, read, read_frame
from perceptron_lab.data.table import ReadOptions, Table
from perceptron_lab.errors import InputError
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.rules.geometry import Boundary
from perceptron_lab.writing.document import count


class Predictions(NamedTuple):
    codes: NDArray[np.intp]
    scores: NDArray[np.float64]
    accuracy: float | None  # on the rows that have a label
    notes: list[str]
    labelled: int


@dataclass(frozen=True)
class Model:
    """What `perceptron train` saves, and `lab.load` gives back for it."""

    predictor: Any  # a LinearModel, a KernelModel or a Network
    classes: list[str]
    encoder: Encoder
    layout: Layout | None  # None for svmlight
    missing: tuple[str, ...] = ()  # the user's own markers of a missing value
    match_case: bool = False
    decimal_comma: bool = False

    def predict(self, data: Any) -> NDArray[Any]:
        """Each row's class, as text or as whole numbers, for a path or a frame."""
        if isinstance(data, str | Path):
            table = self.read(data, ReadOptions())
        else:
            table = read_frame(self._named_columns(data), ReadOptions(missing=self.missing))
        whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in self.classes)
        return np.array(self.classes).astype(np.int64 if whole else str)[self.apply(table).codes]

    def region(self) -> str | None:
        """Where a small two-class linear model is positive, in the original columns."""
        model = self.predictor
        if not isinstance(model, LinearModel) or len(model.coef) > 1 or model.coef.size > 8:
            return None
        boundary = Boundary(model.coef, model.intercept).rounded(4)
        where = boundary.inequality(self.encoder.names(range(model.coef.size)), model.tie)
        return f"The class is {self.classes[1]} {'where ' * boundary.exists}{where}."

    def read(self, source: str | Path | Reader, options: ReadOptions) -> Table:
        """Read a file with what training knew about it."""
        options = replace(options, missing=(*self.missing, *options.missing), keep_empty_rows=True)
        if self.layout is None:
            return read(source, replace(options, format=options.format or "svmlight"))
        inputs = [feature.column for feature in self.encoder.features]
        return read_for_model(source, options, self.layout, inputs, self.classes)

    def apply(
        self, table: Table, label: str | None = None, day_first: bool | None = None
    ) -> Predictions:
        """One prediction for each row, in order."""
        if table.sparse and self.layout is None:
            X = self.encoder.transform(Chunk.of([read_pairs(table)], len(table)))
            labels = table.text("label") if table.names else None
            unseen = len(table.sparse.values) - X.nnz
            notes = [f"Ignored {count(unseen, 'value')} at indices unseen in training."] * bool(
                unseen
            )
        elif not table.sparse and self.layout:
            X, labels, notes = self.features(table, self.encoder, self.layout, label, day_first)
        else:
            if self.layout is None:
                raise InputError(f"The model was trained on svmlight, which {table.source} is not.")
            raise InputError(
                f"{table.source} is svmlight, but the model was trained on columns. If those were "
                "its indices in order, say which came first: --index-base 0 or 1."
            )
        scores = self.predictor.scores(X)
        codes, accuracy = self.predictor.choose(scores), None
        if labels is not None and labels.count():
            names, given, _ = levels_of(labels, match_case=True)
            known, labelled = look_up(names, self.classes), given != ABSENT
            accuracy = float(np.mean(known[given[labelled]] == codes[labelled]))
            if strangers := [
                name for name, code in zip(names, known, strict=True) if code == ABSENT
            ]:
                notes.append(
                    f"Labels that the model never saw, such as {strangers[0]!r}, count as wrong."
                )
        return Predictions(codes, scores, accuracy, notes, 0 if labels is None else labels.count())

    def features(
        self,
        table: Table,
        encoder: Encoder,
        layout: Layout,
        label: str | None,
        day_first: bool | None,
    ) -> tuple[Any, Any, list[str]]:
        inputs = [feature.column.name for feature in encoder.features]
        columns, label = match_columns(table, layout, inputs, self.classes, label)
        values, notes = [], []
        for feature, name in zip(encoder.features, columns, strict=True):
            spelling = table.columns[name].spelling
            decimal = None if spelling.guessed else spelling.decimal
            column = feature.column.overridden(spelling.missing, decimal, day_first)
            cells = read_values(table, column._replace(name=name), can_override=False)
            values.append(cells)
            if isinstance(cells, Terms):
                unseen = np.count_nonzero(feature.places(cells.names)[cells.codes] == ABSENT)
                if unseen and column.kind is Kind.CATEGORICAL:
                    notes.append(
                        f"{name}: an unseen category adds nothing in {count(int(unseen), 'row')}."
                    )
            elif isinstance(cells, np.ndarray) and (gaps := np.flatnonzero(np.isnan(cells))).size:
                if feature.fill is None:
                    raise InputError(
                        f"{table.where(gaps[0], name)} is empty; the model cannot fill it in."
                    )
                notes.append(f"{name}: the training mean fills {count(len(gaps), 'gap')}.")
        try:
            return (
                encoder.transform(Chunk.of(values, len(table))),
                label and table.text(label),
                notes,
            )
        except BadValue as bad:
            raise bad.placed(table.where) from None

    @staticmethod
    def _named_columns(frame: Any) -> dict[str, Any]:
        if not hasattr(frame, "columns"):
            raise InputError(
                "This model reads columns: give it a path, or a pandas or polars frame."
            )
        return dict(zip(map(str, frame.columns), frame_columns(frame), strict=True))
