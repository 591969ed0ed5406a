"""A model together with the column handling that it was trained with."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.columns.encoding import Encoding, places_of
from perceptron_lab.data.columns.indexed import IndexEncoding
from perceptron_lab.data.columns.kinds import Kind, date_input
from perceptron_lab.data.columns.matching import Layout, match_columns
from perceptron_lab.data.columns.spelling import ABSENT, levels_of, look_up
from perceptron_lab.data.columns.values import Terms, read_values
from perceptron_lab.data.given import frame_columns
from perceptron_lab.data.readers import read, read_frame
from perceptron_lab.data.table import ReadOptions, SparseTable, Table
from perceptron_lab.errors import InputError
from perceptron_lab.training.linear import LinearModel
from perceptron_lab.writing.document import count


class Predictions(NamedTuple):
    codes: NDArray[np.intp]
    scores: NDArray[np.float64]
    accuracy: float | None  # on the rows that have a label
    notes: list[str]


@dataclass(frozen=True)
class TableModel:
    """What `perceptron train` saves, and `lab.load` gives back for it."""

    linear: LinearModel
    classes: list[str]
    encoding: Encoding | IndexEncoding
    layout: Layout | None  # None for svmlight
    missing: tuple[str, ...] = ()  # the user's own markers of a missing value
    match_case: bool = False

    def predict(self, data: Any) -> NDArray[Any]:
        """Each row's class, as spelled in the training file, for a path or a frame."""
        if isinstance(data, str | Path):
            table = self.read(data, ReadOptions())
        else:
            table = read_frame(self._named_columns(data), ReadOptions(missing=self.missing))
        return np.array(self.classes)[self.apply(table).codes]

    def read(self, source: str | Path, options: ReadOptions) -> Table | SparseTable:
        """Read a file with what training knew about it."""
        options = replace(options, missing=(*self.missing, *options.missing))
        if self.layout is None:
            return read(source, replace(options, format=options.format or "svmlight"))
        names = self.layout.names if self.layout.has_header else ()
        return read(source, replace(options, expected_names=names))

    def apply(
        self, table: Table | SparseTable, label: str | None = None, day_first: bool | None = None
    ) -> Predictions:
        """One prediction for each row, in order."""
        if isinstance(table, SparseTable) and isinstance(self.encoding, IndexEncoding):
            X, labels = self.encoding.matrix(table), table.labels
            unseen = len(table.values) - X.nnz
            notes = [f"Ignored {count(unseen, 'value')} at indices unseen in training."] * bool(
                unseen
            )
        elif isinstance(table, Table) and isinstance(self.encoding, Encoding) and self.layout:
            X, labels, notes = self._features(table, self.encoding, self.layout, label, day_first)
        else:
            kind = "svmlight data" if self.layout is None else "named or numbered columns"
            raise InputError(f"The model was trained on {kind}, and {table.source} is not that.")
        scores = self.linear.scores(X)
        codes, accuracy = self.linear.choose(scores), None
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
        return Predictions(codes, scores, accuracy, notes)

    def _features(
        self,
        table: Table,
        encoding: Encoding,
        layout: Layout,
        label: str | None,
        day_first: bool | None,
    ) -> tuple[Any, Any, list[str]]:
        inputs = [feature.column.name for feature in encoding.features]
        columns, label = match_columns(table, layout, inputs, self.classes, label)
        values, notes = [], []
        for feature, name in zip(encoding.features, columns, strict=True):
            column = feature.column._replace(name=name)
            if column.kind is Kind.DATE:
                column = date_input(table, name, day_first, column.day_first) or column
            cells = read_values(table, column, match_case=self.match_case, can_override=False)
            values.append(cells)
            if isinstance(cells, Terms):
                unseen = np.count_nonzero(places_of(cells, feature)[cells.codes] == ABSENT)
                if unseen and column.kind is Kind.CATEGORICAL:
                    notes.append(
                        f"{name}: an unseen category adds nothing in {count(int(unseen), 'row')}."
                    )
            elif (gaps := np.flatnonzero(np.isnan(cells))).size:
                if feature.fill is None:
                    raise InputError(
                        f"{table.where(gaps[0], name)} is empty; the model cannot fill it in."
                    )
                notes.append(f"{name}: the training mean fills {count(len(gaps), 'gap')}.")
        return encoding.matrix(values, len(table)), label and table.text(label), notes

    @staticmethod
    def _named_columns(frame: Any) -> dict[str, Any]:
        if not hasattr(frame, "columns"):
            raise InputError(
                "This model reads columns: give it a path, or a pandas or polars frame."
            )
        return dict(zip(map(str, frame.columns), frame_columns(frame), strict=True))
