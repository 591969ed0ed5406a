"""Train on shards: without the held-out rows to measure, and on every row to keep, side by side."""

from collections.abc import Iterator
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.training.dataset import Batch
from perceptron_lab.training.driver import fit
from perceptron_lab.training.result import FitResult, Progress
from perceptron_lab.training.settings import Settings, seed_of
from perceptron_lab.training.streaming.checkpoint import Checkpoint
from perceptron_lab.training.streaming.shards import Shards


def train_shards(
    shards: Shards, settings: Settings, checkpoint: Checkpoint | None, progress: Progress
) -> tuple[FitResult, NDArray[np.int64]]:
    """The final fit, and the confusions of all the rows."""
    fits = [
        fit(
            _Rows(shards, settings, bool(k)),
            settings,
            progress=progress,
            checkpoint=checkpoint.part(k) if checkpoint else None,
        )
        for k in range(2 if shards.settled.counts[:, 1].any() else 1)
    ]
    models = [result.predictor for result in fits]
    return fits[0], reduce(np.add, (shard.confusions(*models) for shard in shards.read()))


class _Rows:
    def __init__(self, shards: Shards, settings: Settings, blind: bool) -> None:
        self._shards, self._settings, self._blind = shards, settings, blind
        counts = shards.settled.counts
        self.class_counts = counts[:, 0] if blind else counts.sum(axis=1)
        self.n_classes, self.n_rows = len(counts), int(self.class_counts.sum())
        self.n_features = shards.settled.encoder.width

    def batches(self, epoch: int | None) -> Iterator[Batch]:
        order = None
        if epoch is not None and self._settings.shuffle:
            random = np.random.default_rng([seed_of(self._settings), epoch])
            order = random.permutation(len(self._shards)).tolist()
        for shard in self._shards.read(order):
            rows = np.flatnonzero(~shard.held) if self._blind else None
            yield Batch(shard.blind_X if self._blind else shard.X, shard.codes, rows=rows)
