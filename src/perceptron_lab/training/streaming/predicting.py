"""Apply a model to files a chunk at a time."""

from collections.abc import Iterator, Sequence
from functools import partial

from perceptron_lab.data.columns.matching import match_columns
from perceptron_lab.data.readers.source import Source
from perceptron_lab.data.table import Chunk, ReadOptions, Table
from perceptron_lab.models.model import Model, Predictions
from perceptron_lab.training.streaming.overlap import PARSING_THREADS, ahead


def predict_chunks(
    model: Model,
    name: str,
    files: Sequence[str],
    options: ReadOptions,
    label: str | None,
    day_first: bool | None,
) -> Iterator[tuple[Table, Predictions]]:
    tried: dict[Table, Source] = {}

    def read_head(options: ReadOptions) -> Table:
        source = Source(name, files, options)
        tried[source.head] = source
        return source.head

    source = tried[model.read(read_head, options)]
    sample, encoder = source.sample, model.encoder
    if not sample.sparse and model.layout:
        # Decided once: a chunk alone may not show which column is the label.
        inputs = [feature.column.name for feature in encoder.features]
        _, label = match_columns(sample, model.layout, inputs, model.classes, label)

    def predicted(chunk: Chunk) -> tuple[Table, Predictions] | None:
        return None if (table := chunk()) is None else (table, model.apply(table, label, day_first))

    yield from filter(
        None, ahead((partial(predicted, c) for c in source.chunks()), PARSING_THREADS)
    )
