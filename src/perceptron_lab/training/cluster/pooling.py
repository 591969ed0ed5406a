"""One scaling from the tallies of many partitions."""

from copy import deepcopy

import numpy as np

from perceptron_lab.compiled.scaling import COUNT, ORIGIN, SIZES, SQUARES, SUM
from perceptron_lab.training.cluster.shards import Shard
from perceptron_lab.training.scaler import Scaler


class PooledScaler(Scaler):
    @classmethod
    def of(cls, shard: Shard, enabled: bool, may_centre: bool) -> "PooledScaler":
        return cls(shard.examples(), enabled, may_centre)

    def pooled(self, *others: "PooledScaler") -> "PooledScaler":
        """A new scaler that has seen the rows of all of these."""
        whole = deepcopy(self)
        for other in others:
            whole._add(other)
        whole.choose_afresh()
        return whole

    def _add(self, other: "PooledScaler") -> None:
        ours, theirs = self._tally, other._tally
        self.rows_seen += other.rows_seen
        ours[ORIGIN] = np.where(ours[COUNT] > 0, ours[ORIGIN], theirs[ORIGIN])
        # Their distances are moved to our origin. Choosing the scaling copes with an overflow.
        with np.errstate(over="ignore", invalid="ignore"):
            gap = theirs[ORIGIN] - ours[ORIGIN]
            moved = theirs[COUNT] * gap
            ours[SQUARES] += theirs[SQUARES] + gap * (2 * theirs[SUM] + moved)
            ours[SUM] += theirs[SUM] + moved
            ours[SIZES] += theirs[SIZES] + np.abs(moved)
        ours[COUNT] += theirs[COUNT]
