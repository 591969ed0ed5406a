"""Apply a model to files a chunk at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from perceptron_lab.data.chunks.source import Source
from perceptron_lab.data.chunks.text import Chunk
from perceptron_lab.data.columns.kinds import Kind, date_input
from perceptron_lab.data.columns.matching import match_columns
from perceptron_lab.data.table import ReadOptions, Table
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
        # Decided once: a chunk alone may show neither the label nor the order of its dates.
        inputs = [feature.column.name for feature in encoder.features]
        columns, label = match_columns(sample, model.layout, inputs, model.classes, label)
        features = list(encoder.features)
        for place, ((column, *_), found) in enumerate(zip(features, columns, strict=True)):
            if column.kind is Kind.DATE and (
                dates := date_input(sample, found, day_first, column.day_first)
            ):
                features[place] = features[place]._replace(column=dates._replace(name=column.name))
        model = replace(model, encoder=replace(encoder, features=features))

    def predicted(chunk: Chunk) -> tuple[Table, Predictions] | None:
        return None if (table := chunk()) is None else (table, model.apply(table, label, day_first))

    yield from filter(
        None, ahead((partial(predicted, c) for c in source.chunks()), PARSING_THREADS)
    )
