"""The perceptron on partitions that stay where they are, by iterative parameter mixing.

The method is that of McDonald, Hall and Mann (2010). The tasks change nothing that they are given,
so Dask may run any of them twice.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.compiled.perceptron import ONE_PASS, RUNNING, PerceptronParams, PerceptronState
from perceptron_lab.errors import InputError
from perceptron_lab.learners.dataset import Batch, Dataset
from perceptron_lab.learners.examples import NOTHING_TO_LEARN, Examples
from perceptron_lab.learners.learner import Progress
from perceptron_lab.learners.perceptron import PerceptronLearner
from perceptron_lab.learners.run import Run
from perceptron_lab.learners.scaler import Scaler
from perceptron_lab.learners.settings import AnySettings, Settings, check, seed_of
from perceptron_lab.learners.weights import PerceptronWeights
from perceptron_lab.machine import finish
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.training.cluster.dataset import (
    DaskDataset,
    compute,
    persist,
    shared,
    task,
    tree_reduce,
)


def check_for_cluster(settings: AnySettings) -> None:
    """Refuse what mixing cannot honour."""
    check(settings)
    if not isinstance(settings, Settings):
        raise InputError("Only the perceptron trains on a cluster, not a kernel or a network.")
    if settings.keep == "pocket":
        raise InputError(
            "A pocket tests each update on every row, which a cluster cannot do. "
            "Keep 'auto', 'average' or 'last'."
        )
    if settings.n_jobs is not None:
        raise InputError("Dask's workers choose their own threads, so leave n_jobs (--jobs) unset.")


class EpochStart(NamedTuple):
    """What every partition begins an epoch from."""

    W: NDArray[Any]
    b: NDArray[Any]
    status: NDArray[Any]
    epoch: int
    n_classes: int
    settings: Settings
    params: PerceptronParams


class PassSums(NamedTuple):
    """An epoch on some partitions, as sums over them. The last column is the bias."""

    mistakes: NDArray[Any]
    errors: NDArray[Any]
    shown: NDArray[Any]
    weighted_change: NDArray[Any]  # the change in the weights, times the mistakes that made it
    summed_change: NDArray[Any]  # the change so far, over every row shown; empty if not averaging


class MixingLearner(PerceptronLearner):
    """In each epoch, every partition makes one pass from the shared weights."""

    def __init__(self, data: Dataset, settings: Settings, start: LinearModel | None) -> None:
        assert isinstance(data, DaskDataset)
        seed = seed_of(settings)
        settings = settings._replace(random_state=seed)
        # A partition of one class would learn to answer that class, and no mean could mend it.
        data = data.persisted(seed if settings.shuffle else None)
        if not data.partitions:
            raise InputError(NOTHING_TO_LEARN)
        kinds = sorted({part.storage for part in data.stats})
        if len(kinds) > 1:
            raise InputError(f"The partitions must be alike, but are {' and '.join(kinds)}.")
        self._partitions = data.partitions
        (self._scaler,) = persist([tree_reduce(Scaler.merged, data.tasks(_scaler, settings))])
        mean_weight = float(data.class_counts.sum() / data.n_rows)
        super().__init__(
            data, settings, start, compute([self._scaler])[0], mean_weight, len(data.partitions)
        )

    def advance(self, last_epoch: int, progress: Progress | None) -> None:
        state = self.weights.state
        start = EpochStart(
            W=state.W,
            b=state.b,
            status=state.counters["status"].copy(),
            epoch=len(self.mistakes),
            n_classes=self.data.n_classes,
            settings=self.weights.settings,
            params=self.params,
        )
        sent = shared(start)
        passes = [
            task(_one_pass, partition, number, self._scaler, sent)
            for number, partition in enumerate(self._partitions)
        ]
        (total,) = compute([tree_reduce(_added, passes)])
        mix(state, total)
        # Every partition stumbles over the same weights, so their sum overstates the evidence
        # of a plateau, and would stop separable data early. Go by the mean, rounded up.
        state.counters["mistakes"] = -(-total.mistakes // len(passes))
        state.counters["errors"] = total.errors
        running = start.status == RUNNING
        self._close_epoch()
        state.counters["latest"][running] = total.mistakes[running]  # but report the sum
        self.mistakes.append(int(total.mistakes.sum()))
        if progress:
            progress(len(self.mistakes), self.mistakes[-1])


def mix(state: PerceptronState, total: PassSums) -> None:
    """Move to the mean of the partitions' weights, each counted by its mistakes.

    A plain mean converges too, but lets the partitions that are already right dilute the rest.
    """
    W, b, W_weighted_sum, b_weighted_sum, counters, _ = state
    change = total.weighted_change / np.maximum(total.mistakes, 1)[:, None]
    W += change[:, :-1]
    b += change[:, -1]
    counters["shown"] += total.shown
    if total.summed_change.size:
        # This keeps the average the mean of the weights after every row on every partition.
        weighted_sum = counters["shown"][:, None] * change - total.summed_change
        W_weighted_sum += weighted_sum[:, :-1]
        b_weighted_sum += weighted_sum[:, -1]


def _scaler(batch: Batch, settings: Settings) -> Scaler:
    return Scaler(Examples(batch), settings.scale, may_centre=settings.fit_intercept)


def _one_pass(batch: Batch, number: int, scaler: Scaler, start: EpochStart) -> PassSums:
    examples = Examples(batch)
    weights = PerceptronWeights(scaler, start.n_classes, start.settings, None)
    W, b, W_weighted_sum, b_weighted_sum, counters, _ = weights.state
    W[:], b[:], counters["status"] = start.W, start.b, start.status
    params = start.params._replace(seed=(start.params.seed + number) % 2**63)
    finish([Run(weights, examples, params, start.epoch, examples.rows).steps(ONE_PASS)])

    mistakes, shown = counters["mistakes"].copy(), counters["shown"].copy()
    change = np.column_stack([W - start.W, b - start.b])
    summed_change = np.empty(0)
    if params.average:
        summed_change = shown[:, None] * change - np.column_stack([W_weighted_sum, b_weighted_sum])
    return PassSums(
        mistakes, counters["errors"].copy(), shown, mistakes[:, None] * change, summed_change
    )


def _added(*passes: PassSums) -> PassSums:
    return PassSums(*(sum(parts[1:], parts[0]) for parts in zip(*passes, strict=True)))
