"""A trained model: an encoder, a predictor and the classes. Importing it needs only NumPy."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.table import TrainingColumns as TrainingColumns
from perceptron_lab.errors import InputError
from perceptron_lab.models.calibration import Calibration
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.models.predictor import Predictor
from perceptron_lab.rules.geometry import Boundary
from perceptron_lab.rules.printing import ConsoleText

if TYPE_CHECKING:
    from perceptron_lab.data.columns.encoder import Encoder
    from perceptron_lab.models.predicting import Predictions, TableScorer
    from perceptron_lab.models.serving import RowScorer

_DATA_FILE = re.compile(r"(?!.*://)\S+\.(csv|tsv|txt|dat|jsonl|parquet|xlsx?|gz)", re.IGNORECASE)


class ArrayColumns(NamedTuple):
    """Plain numbers, in place of an encoder. A million such columns cost nothing to save."""

    width: int
    names: Sequence[str] | None = None
    formulas: Sequence[str] = ()


class Report(Mapping[str, Any]):
    """What `train` prints: the keys of its --json as a mapping, and its text when shown."""

    def __init__(self, values: Mapping[str, Any], text: str) -> None:
        self._values, self.text = dict(values), text

    def __getitem__(self, key: str) -> Any:
        return self._values[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return str(ConsoleText(self.text))


class Model:
    """What `lab.train` returns, and `lab.load` gives for a file from `train` or `solve`.

    `rows` is a path, glob or folder, a pandas or polars frame, a dict or a list of dicts. For a
    model of one text it may be a string or a list of strings; a string is then never opened as a
    file, so give a file as a `Path`. `options` are those of `perceptron predict`.
    """

    def __init__(
        self,
        predictor: Predictor,
        classes: Sequence[str],
        encoder: Encoder | ArrayColumns,
        columns: TrainingColumns | None = None,
        report: Report | None = None,
        calibration: Calibration | None = None,
    ) -> None:
        self.predictor, self.classes, self.report = predictor, list(classes), report
        self.calibration = calibration
        self.array_columns: ArrayColumns | None = None
        if isinstance(encoder, ArrayColumns):
            self.array_columns = encoder
        else:
            self.encoder, self.columns = encoder, columns

    @cached_property
    def columns(self) -> TrainingColumns | None:
        """None for svmlight. For plain numbers, this and the encoder are made on first use."""
        assert self.array_columns
        width, names, _ = self.array_columns
        numbered = names or [f"column {j + 1}" for j in range(width)]
        return TrainingColumns(numbered, names is not None, None)

    @cached_property
    def encoder(self) -> Encoder:
        from perceptron_lab.data.columns.encoder import Encoder, Feature
        from perceptron_lab.data.columns.kinds import Input, Kind
        from perceptron_lab.data.formulas import parse

        assert self.array_columns
        assert self.columns
        names = self.columns.names
        return Encoder(
            [Feature(Input(name, Kind.NUMERIC)) for name in names],
            [parse(text, names, math.inf) for text in self.array_columns.formulas],
        )

    @cached_property
    def classes_(self) -> NDArray[Any]:
        """The classes as `predict` gives them: whole numbers if all are, and otherwise text."""
        if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in self.classes):
            return np.array(list(map(int, self.classes)), np.int64)
        return np.array(self.classes, object)  # NumPy's own strings all have the longest's size

    def predict(self, rows: Any, **options: Any) -> NDArray[Any]:
        """An array with each row's class, or None where all that the model reads is empty."""
        codes = self._predictions(rows, options, with_scores=False).codes
        labels = self.classes_[codes]
        if np.count_nonzero(empty := codes < 0):
            labels = labels.astype(object)
            labels[empty] = None
        return labels

    def decision_function(self, rows: Any, **options: Any) -> NDArray[np.float64]:
        """Rows × classes, in the order of `classes_`; NaN for an empty row. The highest wins."""
        scores = self._predictions(rows, options, with_scores=True).scores
        assert scores is not None
        if scores.shape[1] == 1:
            return np.hstack([2 * self.predictor.threshold - scores, scores])
        return scores

    def predict_proba(self, rows: Any, **options: Any) -> NDArray[np.float64]:
        """Rows × classes, in the order of `classes_`; NaN for an empty row. Each sums to 1."""
        calibration = self.checked_calibration()
        codes, scores = self._predictions(rows, options, with_scores=True)
        assert scores is not None
        return calibration.probabilities(self.predictor, scores, codes)

    def checked_calibration(self) -> Calibration:
        if self.calibration is None:
            raise InputError(
                "This model has no probabilities: it was saved before version 0.3.0, or was not "
                "made by `train` or `solve`. Train it again, or use its scores."
            )
        return self.calibration

    def score(self, rows: Any, **options: Any) -> float:
        """The accuracy on the rows that have a label. `label=` names its column."""
        scorer = self.scorer(self._unambiguous(rows), **options)
        for _ in scorer.chunks():
            pass
        if (accuracy := scorer.metrics.accuracy) is None:
            raise InputError("No row has a label to score against. Name its column with label=.")
        return accuracy

    def scorer(self, data: Any, **options: Any) -> TableScorer:
        """Opens the data, to predict it a chunk at a time. Here a string is always a path."""
        from perceptron_lab.models.predicting import PredictOptions, TableScorer

        parts = self.predictor, self.classes, self.encoder, self.columns
        chosen = PredictOptions.of(**options)
        calibration = None if chosen.threshold is None else self.checked_calibration()
        return TableScorer(*parts, data, chosen, calibration)

    def region(self) -> str | None:
        """Where a small two-class linear model is positive, in the original columns."""
        model = self.predictor
        if not isinstance(model, LinearModel) or len(model.coef) > 1 or model.coef.size > 8:
            return None
        boundary = Boundary(model.coef, model.intercept).rounded(4)
        where = boundary.inequality(self.encoder.names(range(model.coef.size)), model.tie)
        if boundary.exists:
            where = f"where {where}"
        return f"The class is {self.classes[1]} {where}."

    def __repr__(self) -> str:
        return f"<Model: {type(self.predictor).__name__}, {len(self.classes):,} classes>"

    @cached_property
    def _row_scorer(self) -> RowScorer:
        from perceptron_lab.models.serving import RowScorer

        has_names = self.columns is not None and self.columns.has_header
        return RowScorer(self.predictor, len(self.classes), self.encoder, has_names)

    def _predictions(self, rows: Any, options: dict[str, Any], with_scores: bool) -> Predictions:
        rows = self._unambiguous(rows)
        if not options and isinstance(rows, list) and (found := self._row_scorer.predict(rows)):
            return found
        return self.scorer(rows, **options).whole(with_scores)

    def _unambiguous(self, rows: Any) -> Any:
        """One row or one message becomes a list of one. The disk has no say in this."""
        if isinstance(rows, str):
            if not self.encoder.reads_one_text:
                return rows
            if _DATA_FILE.fullmatch(rows):
                raise InputError(
                    f"{rows[:200]!r} could be a file or a message. Give a file as "
                    "pathlib.Path(...), and a message in a list."
                )
            return [rows]
        if isinstance(rows, list):
            return rows
        if isinstance(rows, Mapping):
            first = next(iter(rows.values()), None)
            is_column = hasattr(first, "__len__") and not isinstance(first, str | bytes)
            return rows if is_column else [rows]
        if getattr(rows, "shape", ())[:1] == (0,):
            return []
        if isinstance(rows, tuple) or len(getattr(rows, "shape", ())) == 1:
            is_pandas_row = hasattr(rows, "iloc") and self.encoder.features[0].column.name in rows
            return [rows.to_dict()] if is_pandas_row else list(rows)
        return rows
