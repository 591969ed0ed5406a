"""From chunks of a table to batches for a learner. Data in memory is one chunk.

`parse` needs no other chunk, so any thread or machine can run it. The chunks' summaries add up to
`TableStats`, which fits the encoder. A `ChunkStore` keeps the parsed rows until then.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.columns.categories import Categories
from perceptron_lab.data.columns.encoder import Chunk, Encoder
from perceptron_lab.data.columns.kinds import Kind
from perceptron_lab.data.columns.label import in_class_order
from perceptron_lab.data.columns.schema import Schema, contradicts
from perceptron_lab.data.columns.statistics import (
    ALL,
    MOST_NGRAMS,
    TRAINING,
    ChunkStats,
    ColumnStats,
    TermIds,
)
from perceptron_lab.data.columns.values import Terms, read_values
from perceptron_lab.data.formulas import BadValue, Formula
from perceptron_lab.data.table import Table
from perceptron_lab.errors import InputError
from perceptron_lab.learners.dataset import Batch, Dataset, MemoryDataset
from perceptron_lab.training import split

MAX_STREAMED_CLASSES = 1000
_MOST_TEXT_WEIGHTS = 2**25  # so with many classes, fewer terms are kept


class ParseOptions(NamedTuple):
    """What is decided before any chunk is read."""

    schema: Schema
    formulas: Sequence[Formula]
    holdout: float
    seed: int
    streamed: bool = False
    checks_schema: bool = False  # which came from a sample


class SampleMisled(Exception):
    """A chunk shows that the schema, inferred from a sample, may be wrong."""


class LabelledRows(NamedTuple):
    columns: Chunk
    labels: NDArray[np.int32]
    held_out: NDArray[np.bool_]


class ChunkSummary(NamedTuple):
    rows: int  # with those that have no label
    notes: list[str]
    labels: list[str]
    label_counts: NDArray[np.int64]  # in ALL, and in the TRAINING rows
    columns: ChunkStats


class ParsedChunk(NamedTuple):
    """Its terms and labels are numbered by its own vocabularies."""

    rows: LabelledRows
    summary: ChunkSummary


def parse(table: Table, options: ParseOptions) -> ParsedChunk:
    """Rows with no label are left out."""
    schema = options.schema
    if table.sparse and not table.names:
        raise InputError(f"{table.where(0)}: this row has no label, but others do.")
    if options.checks_schema and contradicts(table, schema):
        raise SampleMisled
    labels = read_values(table, schema.label_input)
    assert isinstance(labels, Terms)
    columns = Chunk.of([read_values(table, c) for c in schema.inputs], len(table))
    if len(labels.rows) < len(table):
        columns = columns.take(labels.rows)
    _check_formulas(columns, options, lambda row, name: table.where(labels.rows[row], name))
    if options.streamed:
        position = split.position_of(table)
        held_out = split.hold_out_of_stream(
            columns, labels.codes, options.holdout, options.seed, position
        )
    else:
        held_out = split.hold_out(columns, labels.codes, options.holdout, options.seed)
    counts = [
        np.bincount(codes, minlength=len(labels.names))
        for codes in (labels.codes, labels.codes[~held_out])
    ]
    summary = ChunkSummary(
        rows=len(table),
        notes=table.notes,
        labels=labels.names,
        label_counts=np.array(counts),
        columns=ChunkStats.of(columns, ~held_out),
    )
    return ParsedChunk(LabelledRows(columns, labels.codes, held_out), summary)


def _check_formulas(
    columns: Chunk, options: ParseOptions, where: Callable[[int, str | None], str]
) -> None:
    """Their values wait for the gaps to be filled, but only here does a row have its line."""
    if not options.formulas:
        return
    names = [c.name for c in options.schema.inputs if c.kind in (Kind.NUMERIC, Kind.DATE)]
    complete = np.flatnonzero(~np.isnan(columns.numbers).any(axis=1))
    numbers = dict(zip(names, np.ascontiguousarray(columns.numbers[complete].T), strict=True))
    try:
        for formula in options.formulas:
            formula.values(numbers)
    except BadValue as bad:
        raise bad.placed(lambda row, name: where(complete[row], name)) from None


class Transform(NamedTuple):
    """A fitted encoder, with what it takes to apply it to rows that hold global ids."""

    encoder: Encoder
    places: NDArray[np.int32]  # each term's column of X
    codes: NDArray[np.int32]  # each label's class number
    class_counts: NDArray[np.int64]  # of the rows that it selects
    held_out: bool | None  # which rows those are; None for all

    def __call__(self, rows: LabelledRows, overwrite: bool = False) -> Batch:
        columns, labels, held_out = rows
        if self.held_out:  # which are few, and so are worth a copy
            columns, labels = columns.take(np.flatnonzero(held_out)), labels[held_out]
        try:
            X = self.encoder.transform(columns, self.places, overwrite)
        except BadValue as bad:
            raise bad.placed(lambda *_: "In a row with a missing number") from None
        chosen = np.flatnonzero(~held_out) if self.held_out is False else None
        return Batch(X, self.codes.take(labels), rows=chosen, prescaled=self.encoder.tfidf_blocks)


class TableStats:
    """The summaries of all the chunks, added in the order of the data."""

    def __init__(self, options: ParseOptions, source: str) -> None:
        self.options, self.source = options, source
        self.rows = 0
        self.notes: list[str] = []
        self.columns = ColumnStats(options.schema.inputs)
        self._labels = TermIds()
        self._label_counts = np.zeros((2, 0), np.int64)

    def add(self, summary: ChunkSummary) -> None:
        new = self._labels.add(summary.labels, len(self._labels.of_name))
        if self.options.streamed and len(self._labels.of_name) > MAX_STREAMED_CLASSES:
            raise InputError(
                f"{self.source} has over {MAX_STREAMED_CLASSES:,} classes, the limit for streaming."
            )
        self._label_counts = np.pad(self._label_counts, [(0, 0), (0, new)])
        self._label_counts[:, self._labels.find(summary.labels)] += summary.label_counts
        self.columns.add(summary.columns)
        self.rows += summary.rows
        if len(self.notes) < 10:
            self.notes += [note for note in summary.notes if note not in self.notes]

    def with_global_ids(self, chunk: ParsedChunk) -> LabelledRows:
        """The rows of a chunk that was added."""
        columns, labels, held_out = chunk.rows
        return LabelledRows(
            self.columns.with_global_ids(columns),
            self._labels.find(chunk.summary.labels).take(labels),
            held_out,
        )

    @cached_property
    def classes(self) -> Categories:
        """Once every chunk is in. The codes go by the labels' global ids."""
        schema, label = self.options.schema, self.options.schema.label_input
        _, levels = self._labels.levels(self._label_counts[ALL], label.match_case, label.codes)
        if len(levels.names) < 2:
            raise InputError(
                f"{self.source}: there is only one class, {levels.names[0]!r}; training needs two."
            )
        respelled = [*schema.classes.respelled, *levels.respelled]  # within chunks, and between
        return in_class_order(levels._replace(respelled=respelled), schema.positive)

    @property
    def has_held_out_rows(self) -> bool:
        labelled, training = self._label_counts.sum(axis=1)
        return bool(labelled >= split.FEWEST_ROWS_TO_HOLD_OUT and 0 < training < labelled)

    def for_all_rows(self) -> Transform:
        return self._transform(ALL, None)

    def for_validation(self) -> tuple[Transform, Transform]:
        """For the training rows and for the held-out ones, which the encoder has not seen."""
        training = self._transform(TRAINING, False)
        counts = self._class_counts(training.codes, ALL) - training.class_counts
        return training, training._replace(class_counts=counts, held_out=True)

    def _transform(self, part: int, held_out: bool | None) -> Transform:
        most_ngrams = min(MOST_NGRAMS, _MOST_TEXT_WEIGHTS // len(self.classes.names))
        encoder, places = self.columns.encoder(part, self.options.formulas, most_ngrams)
        if not encoder.width:
            raise InputError(f"{self.source}: the rows to learn from have no features.")
        codes = self.classes.codes
        return Transform(encoder, places, codes, self._class_counts(codes, part), held_out)

    def _class_counts(self, codes: NDArray[np.int32], part: int) -> NDArray[np.int64]:
        return np.bincount(codes, self._label_counts[part]).astype(np.int64)


class ChunkStore(Protocol):
    """Parsed rows: in memory, in scratch files, or with Dask's workers."""

    stats: TableStats

    def dataset(self, transform: Transform) -> Dataset: ...


class MemoryStore:
    def __init__(self, table: Table, options: ParseOptions) -> None:
        self._table, self.stats = table, TableStats(options, table.source)
        self.stats.add((chunk := parse(table, options)).summary)
        self._rows: LabelledRows | None = self.stats.with_global_ids(chunk)

    def dataset(self, transform: Transform) -> MemoryDataset:
        rows = self._rows or parse(self._table, self.stats.options).rows
        # Text is large, so X takes its place if only one model is fitted. A plot parses it again.
        if overwrite := bool(transform.encoder.tfidf_blocks) and not self.stats.has_held_out_rows:
            self._rows = None
        batch = transform(rows, overwrite)
        return MemoryDataset(
            batch.X, batch.codes, len(transform.class_counts), batch.rows, prescaled=batch.prescaled
        )
