"""Files that the workers read for themselves. The client sees a sample, and summaries."""

from collections.abc import Callable
from typing import Any

import numpy as np

from perceptron_lab.data.readers.source import Source
from perceptron_lab.data.table import FileSplit
from perceptron_lab.learners.dataset import Batch, concatenate
from perceptron_lab.training.chunks import (
    ChunkSummary,
    ParsedChunk,
    ParseOptions,
    TableStats,
    Transform,
    parse,
)
from perceptron_lab.training.cluster.dataset import DaskDataset, compute, persist, shared, task
from perceptron_lab.training.cluster.remote import Cluster

_SPLITS_AT_ONCE = 32  # whose summaries the client holds


class DaskStore:
    """Each split of the data is parsed once, and its chunks stay with the workers."""

    def __init__(
        self, source: Source, options: ParseOptions, cluster: Cluster, show: Callable[[str], None]
    ) -> None:
        self._cluster, self.stats = cluster, TableStats(options, source.name)
        opener, sent = shared(source.open), shared(options)
        files = compute([task(_splits, opener, path) for path in source.paths])
        parsed = persist([task(_parsed, split, sent) for splits in files for split in splits])
        self._splits = []  # those with a row to learn from
        for first in range(0, len(parsed), _SPLITS_AT_ONCE):
            some = parsed[first : first + _SPLITS_AT_ONCE]
            answers = compute([task(_summaries, chunks) for chunks in some])
            for chunks, summaries in zip(some, answers, strict=True):
                for summary in summaries:
                    self.stats.add(summary)
                if any(summary.labels for summary in summaries):
                    self._splits.append(chunks)
            show(f"Reading: {self.stats.rows:,} rows")

    def dataset(self, transform: Transform) -> DaskDataset:
        size = self._cluster.n_partitions(int(transform.class_counts.sum()))
        known = persist([shared(self.stats), shared(transform)])
        batches = [task(_batch, chunks, *known) for chunks in self._splits]
        # With too few splits, the reshuffle fills the partitions that start empty.
        batches += [task(Batch.take, batches[0], np.arange(0))] * (size - len(batches))
        groups = np.array_split(np.arange(len(batches)), size)
        partitions = [task(concatenate, *(batches[k] for k in group)) for group in groups]
        return DaskDataset(partitions, len(transform.class_counts))


def _splits(opener: Callable[[str], Any], path: str) -> list[FileSplit]:
    return list(opener(path).splits())


def _parsed(split: FileSplit, options: ParseOptions) -> list[ParsedChunk]:
    return [parse(table, options) for read in split() if (table := read()) is not None]


def _summaries(chunks: list[ParsedChunk]) -> list[ChunkSummary]:
    return [chunk.summary for chunk in chunks]


def _batch(chunks: list[ParsedChunk], stats: TableStats, transform: Transform) -> Batch:
    return concatenate(*(transform(stats.with_global_ids(chunk)).compacted() for chunk in chunks))
