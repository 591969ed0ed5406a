"""Files that the workers read for themselves. The client sees a sample, and summaries."""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.readers.source import Source
from perceptron_lab.data.table import FileSplit
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.training.cluster.dataset import (
    DaskDataset,
    compute,
    persist,
    shared,
    task,
    tree_reduce,
)
from perceptron_lab.training.cluster.remote import Cluster
from perceptron_lab.training.dataset import Batch, concatenate
from perceptron_lab.training.driver import fit
from perceptron_lab.training.result import FitResult, Progress
from perceptron_lab.training.settings import Settings
from perceptron_lab.training.streaming.ledger import Ledger
from perceptron_lab.training.streaming.pieces import Piece, Recipe, Summary, read_piece
from perceptron_lab.training.streaming.settled import Rows, Settled

_BATCH = 32  # parts whose answers the client holds at once


class SpreadRows:
    """Each part of the data is parsed once, and its pieces stay with the workers."""

    def __init__(
        self, source: Source, recipe: Recipe, cluster: Cluster, show: Callable[[str], None]
    ) -> None:
        self._cluster, self.ledger = cluster, Ledger(recipe, source.name)
        opener, sent = map(shared, (source.open, recipe))
        files = compute([task(_parts, opener, path) for path in source.paths])
        parts = persist([task(_pieces, part, sent) for parts in files for part in parts])
        self._parts = []  # those with a row to learn from
        for part, summaries in zip(parts, _asked(_summaries, parts), strict=True):
            for summary in summaries:
                self.ledger.add(summary)
            self._parts += [part] * any(summary.labels for summary in summaries)
            show(f"Reading: {self.ledger.rows:,} rows")
        self.settled = self.ledger.settled(lambda: _asked(_indices, self._parts))
        self._known = persist([shared(self.ledger), shared(self.settled)])

    def train(self, settings: Settings, progress: Progress) -> tuple[FitResult, NDArray[np.int64]]:
        """The final fit, and the confusions of all the rows."""
        counts = self.settled.counts
        fits = [
            fit(DaskDataset(self._partitions(blind), len(counts)), settings, progress=progress)
            for blind in ((False, True) if counts[:, 1].any() else (False,))
        ]
        models = shared([result.predictor for result in fits])
        judged = [task(_confusions, part, *self._known, models) for part in self._parts]
        return fits[0], compute([tree_reduce(_added, judged)])[0]

    def _partitions(self, blind: bool) -> list[Any]:
        size = self._cluster.n_partitions(int(self.settled.counts.sum()))
        shards = [task(_shard, part, *self._known, blind) for part in self._parts]
        # With too few parts, the reshuffle fills the partitions that start empty.
        shards += [task(Batch.take, shards[0], np.arange(0))] * (size - len(shards))
        groups = np.array_split(np.arange(len(shards)), size)
        return [task(concatenate, *(shards[k] for k in group)) for group in groups]


def _asked(question: Callable[[list[Piece]], Any], parts: list[Any]) -> Iterator[Any]:
    for first in range(0, len(parts), _BATCH):
        yield from compute([task(question, part) for part in parts[first : first + _BATCH]])


def _added(*counts: Any) -> Any:
    return sum(counts)


def _parts(opener: Callable[[str], Any], path: str) -> Any:
    return opener(path).splits()


def _pieces(part: FileSplit, recipe: Recipe) -> list[Piece]:
    return [piece for chunk in part() if (piece := read_piece(chunk, recipe))]


def _summaries(pieces: list[Piece]) -> list[Summary]:
    return [piece.summary for piece in pieces]


def _indices(pieces: list[Piece]) -> NDArray[np.int32]:
    return np.unique(np.concatenate([piece.X.indices for piece in pieces]))


def _rows(pieces: list[Piece], ledger: Ledger, settled: Settled) -> Iterator[Rows]:
    return (settled.rows(*ledger.renumbered(piece)) for piece in pieces)


def _shard(pieces: list[Piece], ledger: Ledger, settled: Settled, blind: bool) -> Batch:
    shards = [
        Batch(rows.blind_X, rows.codes).take(~rows.held) if blind else Batch(rows.X, rows.codes)
        for rows in _rows(pieces, ledger, settled)
    ]
    return concatenate(*shards)


def _confusions(
    pieces: list[Piece], ledger: Ledger, settled: Settled, models: list[LinearModel]
) -> Any:
    return reduce(np.add, (rows.confusions(*models) for rows in _rows(pieces, ledger, settled)))
