"""Apply a model to a file or a frame, whole or a chunk at a time."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.columns.categories import ABSENT, look_up
from perceptron_lab.data.columns.encoder import Chunk, Encoder, Feature
from perceptron_lab.data.columns.kinds import SPARSE_INPUT, Input, Kind
from perceptron_lab.data.columns.matching import Match, label_input, match_columns, read_for_model
from perceptron_lab.data.columns.tfidf import Documents
from perceptron_lab.data.columns.values import (
    Terms,
    Values,
    read_categories,
    read_pairs,
    read_values,
)
from perceptron_lab.data.formulas import BadValue
from perceptron_lab.data.matrices import Features, by_blocks
from perceptron_lab.data.readers import read, reader
from perceptron_lab.data.readers.files import streamed_files
from perceptron_lab.data.readers.source import Source
from perceptron_lab.data.table import ReadOptions, Table, TrainingColumns
from perceptron_lab.errors import InputError
from perceptron_lab.machine import PARSING_THREADS, ahead
from perceptron_lab.models.calibration import Calibration, log_odds
from perceptron_lab.models.metrics import Metrics
from perceptron_lab.models.predictor import Predictor
from perceptron_lab.rules.classes import unit_count
from perceptron_lab.writing.document import count, listing

_SCORES_AT_ONCE = 2**23
# Each note, with what it counts.
_EMPTY = "No prediction for {count} in which every cell that the model reads is empty.", "row"
_FILLED = "{name}: the training mean fills {count}.", "gap"
_UNSEEN_CATEGORY = "{name}: an unseen category adds nothing in {count}.", "row"
_UNSEEN_WORDS = "{name}: no word was known in {count}, so the text adds nothing there.", "row"
_UNSEEN_INDICES = "Ignored {count} at indices unseen in training.", "value"
_UNSEEN_LABEL = "A label that the model never saw counts as wrong, in {count}.", "row"
_UNSURE = "No prediction for {count} in which no class reaches the threshold.", "row"
_NOTES = _EMPTY, _UNSURE, _FILLED, _UNSEEN_CATEGORY, _UNSEEN_WORDS, _UNSEEN_INDICES, _UNSEEN_LABEL
_Counts = Counter[tuple[tuple[str, str], str]]  # by note and column


@dataclass(frozen=True)
class PredictOptions:
    label: str | None = None
    day_first: bool | None = None
    index_base: int | None = None
    stream: bool | None = None
    threshold: float | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)

    @classmethod
    def of(cls, **options: Any) -> PredictOptions:
        """From keywords, with those for reading among the others."""
        if isinstance(options.get("missing"), str):
            options["missing"] = [options["missing"]]
        reading = {f.name: options.pop(f.name) for f in fields(ReadOptions) if f.name in options}
        if unknown := options.keys() - {f.name for f in fields(cls) if f.name != "reading"}:
            raise InputError(f"There is no option {min(unknown)!r} for predicting.")
        if options.get("index_base") not in (None, 0, 1):
            raise InputError(f"index_base must be 0 or 1, not {options['index_base']!r}.")
        threshold = options.get("threshold")
        if threshold is not None and not (
            isinstance(threshold, Real) and 0 <= float(threshold) <= 1
        ):
            raise InputError(f"The threshold must be a probability from 0 to 1, not {threshold!r}.")
        return cls(**options, reading=ReadOptions(**reading))


class Predictions(NamedTuple):
    codes: NDArray[np.intp]
    """Each row's class number, or ABSENT if all that the model reads of it is empty."""
    scores: NDArray[np.float64] | None
    """Rows × units, if asked for. NaN for an empty row."""


class Encoded(NamedTuple):
    X: Features
    rows: NDArray[np.intp]
    """The table's row for each of X's. Empty rows have none."""
    counts: _Counts


class TableScorer:
    """Opens the data and matches its columns, once. Its notes grow as the chunks are predicted."""

    def __init__(
        self,
        predictor: Predictor,
        classes: list[str],
        encoder: Encoder,
        columns: TrainingColumns | None,
        data: Any,
        options: PredictOptions,
        calibration: Calibration | None = None,  # which a threshold needs
    ) -> None:
        self._predictor, self._classes, self._encoder = predictor, classes, encoder
        self._columns, self._options, self._calibration = columns, options, calibration
        self._inputs = [feature.column for feature in encoder.features]
        self._n_rows = 0
        self.metrics = Metrics(len(classes))
        """On the rows so far that have a label. One with no prediction counts as wrong."""
        self._counts: _Counts = Counter()
        self._reader_notes: dict[str, None] = {}
        self._indices_seen: set[int] = set()  # each chunk's lowest and highest

        are_messages = isinstance(data, list) and not any(isinstance(r, Mapping) for r in data)
        if are_messages:
            data = self._as_one_column(data)
        elif isinstance(data, list):
            _check_keys(data, self._inputs)
        self.head, self._source = self._open(data)
        """The first rows, or all of them unless the data is streamed."""
        if self.head.sparse:
            self._encoder = _for_svmlight(encoder, self.head.source, options.index_base)
            self._match = Match([], "label")
            return
        if columns is None:
            raise InputError(f"The model was trained on svmlight, which {self.head.source} is not.")
        if are_messages:
            self._match = Match(self.head.names, None)
        else:
            self._match = match_columns(
                self.head, columns, encoder.features, classes, options.label, options.reading.header
            )
        self._inputs = list(map(self._input_as_found, self._inputs, self._match.columns))

    def chunks(self, with_scores: bool = False) -> Iterator[tuple[Table, Predictions]]:
        """One prediction for each row, in order."""
        whole = self._source is None
        parts = self._source.chunks() if self._source else [lambda: self.head]
        with_scores |= len(self._classes) == 2 and self._match.label is not None  # for the AUC
        jobs = (partial(self._predict, part, with_scores) for part in parts)
        for done in [job() for job in jobs] if whole else ahead(jobs, PARSING_THREADS):
            if done is not None:
                table, predictions, counts = done
                self._tally(table, predictions, counts)
                self._check_index_base(table, finished=whole)
                yield table, predictions
        self._check_index_base(None, finished=True)

    def whole(self, with_scores: bool = False) -> Predictions:
        parts = [predictions for _, predictions in self.chunks(with_scores)]
        scores = [part.scores for part in parts if part.scores is not None]
        codes = np.concatenate([part.codes for part in parts])
        return Predictions(codes, np.concatenate(scores) if scores else None)

    def notes(self, source: str) -> list[str]:
        start = f"{self.head.line_word} {self.head.lines[0]}"
        opening = f"{source}: {count(self._n_rows, 'row')}, from {start}."
        notes = [" ".join([opening, *self._reader_notes])]
        notes += self.notes_on(self._counts)
        if self._options.threshold is not None and len(self._classes) == 2:
            notes.append(
                f"The class is {self._classes[1]!r} where its probability is at least "
                f"{self._options.threshold:g}."
            )
        if (accuracy := self.metrics.accuracy) is not None:
            notes.append(f"Accuracy on the rows with a label: {accuracy:.2%}")
        return notes

    def notes_on(self, counts: _Counts) -> list[str]:
        notes = []
        if self._match.by_position:
            notes.append(f"Matched by position: the model reads {listing(self._match.columns, 8)}.")
        for note in _NOTES:
            text, noun = note
            found = [(name, n) for name in ["", *self._match.columns] if (n := counts[note, name])]
            notes += [text.format(name=name, count=count(n, noun)) for name, n in found]
        return notes

    def encode(self, table: Table, with_formulas: bool = True) -> Encoded:
        encoder = self._encoder if with_formulas else replace(self._encoder, formulas=())
        if table.sparse:
            X = encoder.transform(Chunk.of([read_pairs(table)], len(table)))
            unseen = len(table.sparse.values) - X.nnz
            return Encoded(X, np.arange(len(table)), Counter({(_UNSEEN_INDICES, ""): unseen}))
        values = [
            read_values(table, column, can_override=False, ngrams=feature.tfidf is not None)
            for column, feature in zip(self._inputs, encoder.features, strict=True)
        ]
        chunk = Chunk.of(values, len(table))
        filled = np.zeros(len(table), bool)
        for cells in values:
            if isinstance(cells, np.ndarray) and not filled.all():
                filled |= ~np.isnan(cells)
        if chunk.terms is not None:
            filled |= np.diff(chunk.terms.indptr) > 0
        rows, places = np.flatnonzero(filled), encoder.places(chunk.vocabularies)
        counts = self._count_gaps_and_unseen(table, values, filled, places)
        counts[_EMPTY, ""] = len(table) - len(rows)
        try:
            X = encoder.transform(chunk if filled.all() else chunk.take(rows), places)
        except BadValue as bad:
            raise bad.placed(lambda row, name: table.where(int(rows[row]), name)) from None
        return Encoded(X, rows, counts)

    def labels(self, table: Table) -> tuple[list[str], NDArray[np.int32]] | None:
        """The labels that occur, spelled as the model's classes are, and each row's or ABSENT."""
        if self._match.label is None or self._match.label not in table.columns:
            return None
        classes = self._classes
        names, codes, _ = read_categories(
            table, label_input(self._match.label, self._inputs, classes)
        )
        places = zip(names, look_up(names, classes), strict=True)
        return [name if place == ABSENT else classes[place] for name, place in places], codes

    def _as_one_column(self, messages: list[object]) -> dict[str, list[object]]:
        are_cells = all(isinstance(cell, str) or np.ndim(cell) == 0 for cell in messages)  # type: ignore[arg-type]
        if not (self._encoder.reads_one_text and are_cells):
            raise InputError(
                "This model reads columns: give it a path, a frame, a dict or a list of dicts."
            )
        return {"text": messages}

    def _open(self, data: Any) -> tuple[Table, Source | None]:
        markers = {marker for column in self._inputs for marker in column.missing}
        missing = (*sorted(markers), *self._options.reading.missing)
        reading = replace(self._options.reading, missing=missing, keep_empty_rows=True)
        if not isinstance(data, str | os.PathLike):
            return read(data, reading), None
        files = streamed_files(data, self._options.stream)
        sources: dict[Table, Source] = {}

        def read_head(options: ReadOptions) -> Table:
            source = Source(os.fspath(data), files, options)
            sources[source.head] = source
            return source.head

        read_with = read_head if files else reader(data)
        head = read_for_model(read_with, reading, self._columns, self._inputs, self._classes)
        return head, sources.get(head)

    def _input_as_found(self, column: Input, name: str) -> Input:
        """A model's input under this table's name for it, and with the user's overrides."""
        reading, decimal = self._options.reading, self._options.reading.decimal
        assert self._columns
        if column.kind is Kind.NUMERIC and not (decimal or self._columns.knows_decimal_marks):
            shown = self.head.columns[name].decimal_marks(column.number_format)
            decimal = shown.pop() if len(shown) == 1 else None
        column = column._replace(name=name)
        return column.overridden(reading.missing, decimal, self._options.day_first)

    def _predict(
        self, part: Callable[[], Table | None], with_scores: bool
    ) -> tuple[Table, Predictions, _Counts] | None:
        if (table := part()) is None:
            return None
        predictor, n_units = self._predictor, unit_count(len(self._classes))
        X, rows, counts = self.encode(table)
        codes = np.full(len(table), ABSENT, np.intp)
        scores = np.full((len(table), n_units), np.nan) if with_scores else None

        def classify(block: Features, start: int) -> NDArray[np.intp]:
            found = predictor.scores(block)
            if scores is not None:
                scores[rows[start : start + len(found)]] = found
            if self._calibration and self._options.threshold is not None:
                return self._calibration.choose(predictor, found, self._options.threshold)
            return predictor.choose(found)

        if len(rows):
            codes[rows] = by_blocks(X, max(_SCORES_AT_ONCE // n_units, 1), classify)
            counts[_UNSURE, ""] = int(np.count_nonzero(codes[rows] == ABSENT))
        return table, Predictions(codes, scores), counts

    def _count_gaps_and_unseen(
        self,
        table: Table,
        values: list[Values],
        filled: NDArray[np.bool_],
        places: NDArray[np.int32],
    ) -> _Counts:
        counts: _Counts = Counter()
        for feature, column, cells in zip(
            self._encoder.features, self._inputs, values, strict=True
        ):
            if isinstance(cells, Documents):
                size = cells.matrix.shape[1]
                known, places = places[:size] != ABSENT, places[size:]
                has_words = np.diff(cells.matrix.indptr) > 0
                has_known = cells.matrix.astype(bool) @ known
                counts[_UNSEEN_WORDS, column.name] = int(np.count_nonzero(has_words & ~has_known))
            elif isinstance(cells, Terms):
                known, places = places[: len(cells.names)] != ABSENT, places[len(cells.names) :]
                if not known.all():
                    lost = np.zeros(len(table), bool)
                    lost[cells.rows] = True
                    lost[cells.rows[known[cells.codes]]] = False
                    note = _UNSEEN_WORDS if column.kind is Kind.TEXT else _UNSEEN_CATEGORY
                    counts[note, column.name] = int(np.count_nonzero(lost))
            elif isinstance(cells, np.ndarray) and (gaps := np.isnan(cells) & filled).any():
                if feature.fill is None:
                    place = table.where(int(gaps.argmax()), column.name)
                    raise InputError(f"{place} is empty; the model cannot fill it in.")
                counts[_FILLED, column.name] = int(np.count_nonzero(gaps))
        return counts

    def _tally(self, table: Table, predictions: Predictions, counts: _Counts) -> None:
        self._n_rows += len(table)
        self._counts.update(counts)
        self._reader_notes |= dict.fromkeys(table.notes)
        if labels := self.labels(table):
            names, codes = labels
            labelled = codes != ABSENT
            truth = look_up(names, self._classes)[codes[labelled]]
            predicted, other = predictions.codes[labelled], len(self._classes)
            self.metrics.add(*(np.where(c == ABSENT, other, c) for c in (truth, predicted)))
            if len(self._classes) == 2 and predictions.scores is not None:
                ranked = (truth != ABSENT) & (predicted != ABSENT)
                scores = log_odds(self._predictor, predictions.scores[labelled][ranked])
                self.metrics.add_scores(truth[ranked], scores[:, 0])
            self._counts[_UNSEEN_LABEL, ""] += int(np.sum(truth == ABSENT))

    def _check_index_base(self, table: Table | None, finished: bool) -> None:
        """Refuse svmlight whose indices seem to be those of training, moved by one."""
        known = self._encoder.features[0].indices
        if not known or self._options.index_base is not None:
            return
        seen = self._indices_seen
        if table and table.sparse and len(table.sparse.indices):
            seen |= {int(table.sparse.indices.min()), int(table.sparse.indices.max())}
        if known[0] > 0 and 0 in seen:
            base, evidence = 1, "has the index 0"
        elif finished and known[0] == 0 and 0 not in seen and max(seen, default=0) == known[-1] + 1:
            base, evidence = 0, f"has no index 0, and ends at {known[-1] + 1}"
        else:
            return
        raise InputError(
            f"{self.head.source} {evidence}, but the model's indices run from {base} to "
            f"{known[-1]}. Give --index-base {1 - base} if this file counts from {1 - base}, or "
            f"--index-base {base} if it is numbered as the training file was."
        )


def _check_keys(rows: list[Any], inputs: list[Input]) -> None:
    """A key that a dict lacks would be an error alone, so it is no gap in a list."""
    keys = set().union(*(row for row in rows if isinstance(row, Mapping)))
    needed = keys & {column.name for column in inputs}
    for number, row in enumerate(rows, 1):
        if isinstance(row, Mapping) and not needed <= row.keys():
            raise InputError(
                f"Row {number} has no column {min(needed - row.keys())!r}, which the model "
                "needs. Give None for a gap."
            )


def _for_svmlight(encoder: Encoder, source: str, index_base: int | None) -> Encoder:
    """The model's encoder, for a file whose indices count from `index_base`."""
    if indices := encoder.features[0].indices:
        shift = 0 if index_base is None else index_base - min(indices[0], 1)
        if isinstance(indices, range):
            indices = range(indices.start + shift, indices.stop + shift)
        elif shift:
            indices = [index + shift for index in indices]
    elif encoder.formulas or any(f.column.kind is not Kind.NUMERIC for f in encoder.features):
        raise InputError(f"{source} is svmlight, but the model reads a table's columns.")
    elif index_base is None:
        raise InputError(
            f"{source} is svmlight, but the model was trained on columns. If those were "
            "its indices in order, say which came first: --index-base 0 or 1."
        )
    else:
        indices = range(index_base, index_base + encoder.width)
    return Encoder([Feature(SPARSE_INPUT, indices=indices)])
