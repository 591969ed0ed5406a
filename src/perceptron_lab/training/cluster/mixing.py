"""Train on partitions that stay where they are, by iterative parameter mixing."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from perceptron_lab.compiled.epochs import close_epoch
from perceptron_lab.errors import InputError
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.training.cluster.graphs import fetched, held, reduced, reshuffled, shared, task
from perceptron_lab.training.cluster.passes import Start, added, count_errors, mix, run_pass
from perceptron_lab.training.cluster.pooling import PooledScaler
from perceptron_lab.training.cluster.shards import Census, census, class_totals, weighted
from perceptron_lab.training.examples import Examples, row_weights
from perceptron_lab.training.fitting import conclude
from perceptron_lab.training.learner import Learner
from perceptron_lab.training.outcome import Fit, Progress
from perceptron_lab.training.run import Run, make_plan
from perceptron_lab.training.settings import AnySettings, Settings, check, seed_of


def check_for_cluster(settings: AnySettings) -> None:
    """Refuse what mixing cannot honour."""
    check(settings)
    if not isinstance(settings, Settings):
        raise InputError("Only the perceptron trains on a cluster, not a kernel or a network.")
    if settings.keep == "pocket":
        raise InputError(
            "A pocket judges each update on every row, which a cluster cannot do. "
            "Keep 'auto', 'average' or 'last'."
        )
    if settings.n_jobs is not None:
        raise InputError("Dask's workers choose their own threads, so leave n_jobs (--jobs) unset.")


def fit_shards(
    shards: list[Any],
    n_classes: int,
    settings: Settings,
    *,
    start: LinearModel | None = None,
    progress: Progress | None = None,
) -> Fit:
    """Learn from tasks that each give a `Shard`, under settings that pass `check_for_cluster`.

    The list is taken over, so that the workers can drop the rows as given once they are dealt.
    """
    seed = seed_of(settings)
    settings = settings._replace(random_state=seed)
    shards[:] = _weighted(shards, n_classes, settings.class_weight)
    if settings.shuffle and len(shards) > 1:
        # A partition of one class would learn to answer that class, and no mean could mend it.
        shards[:] = reshuffled(shards, seed)
    shards[:] = held(shards)
    counts = fetched([task(census, shard) for shard in shards])
    shards[:] = [shard for shard, count in zip(shards, counts, strict=True) if count.rows]
    examples = _stand_in([count for count in counts if count.rows])

    scalers = [task(PooledScaler.of, s, settings.scale, settings.fit_intercept) for s in shards]
    (scaler,) = held([reduced(PooledScaler.pooled, scalers)])
    learner = Learner(examples, n_classes, settings, start, *fetched([scaler]))
    run = MixedRun(learner, examples, n_classes, shards, scaler, progress)
    return conclude(learner, examples, [run], None, run.errors)


class MixedRun(Run):
    """Epochs in which every partition runs the kernel from the shared weights."""

    def __init__(
        self,
        learner: Learner,
        examples: Examples,
        n_classes: int,
        shards: list[Any],
        scaler: Any,
        progress: Progress | None,
    ) -> None:
        settings = self._settings = learner.settings
        plan = make_plan(learner, examples, settings.max_iter, settings.stop)
        super().__init__(learner, examples, plan, learner.units, 0)
        self._n_classes, self._shards, self._scaler = n_classes, shards, scaler
        self._progress = progress

    def steps(self, pause_after: int | None = None) -> Iterator[None]:
        W, b, _, _, standing = self._units
        running = True
        while running and (epoch := len(self.mistakes)) < self.plan.max_epochs:
            status = standing["status"].copy()
            start = shared(Start(W, b, status, epoch, self._n_classes, self._settings, self.plan))
            passes = [
                task(run_pass, shard, number, self._scaler, start)
                for number, shard in enumerate(self._shards)
            ]
            (total,) = fetched([reduced(added, passes)])
            mix(self._units, total)
            # Every partition stumbles over the same weights, so their sum overstates the evidence
            # of a plateau, and would stop separable data early. Judge by the mean, rounded up.
            standing["mistakes"] = -(-total.mistakes // len(passes))
            _, running = close_epoch(standing.view(np.recarray), self.plan)
            self.mistakes.append(int(total.mistakes.sum()))
            if self._progress:
                self._progress(epoch + 1, self.mistakes[-1])
            yield

    def errors(self, model: LinearModel) -> int:
        sent = shared(model)
        return sum(fetched([task(count_errors, shard, sent) for shard in self._shards]))


def _weighted(shards: list[Any], n_classes: int, class_weight: Any) -> list[Any]:
    if class_weight == "balanced":
        shards = held(shards)
        totals = np.sum(fetched([task(class_totals, shard, n_classes) for shard in shards]), axis=0)
        # Each class stands as one row of its whole weight.
        balanced = row_weights(np.arange(n_classes), n_classes, totals, class_weight)
        class_weight = dict(enumerate((balanced / np.where(totals > 0, totals, 1)).tolist()))
    return [task(weighted, shard, n_classes, class_weight) for shard in shards]


def _stand_in(counts: list[Census]) -> Examples:
    """One empty row with the data's width, type and mean weight, for the client to plan from."""
    if not counts:
        raise InputError("No row has a weight above zero, so there is nothing to learn.")
    kinds = {f"{'dense' if count.dense else 'sparse'} {count.dtype}" for count in counts}
    if len(kinds) > 1:
        raise InputError(f"The partitions must be alike, but are {' and '.join(sorted(kinds))}.")
    X = np.zeros((1, counts[0].width), counts[0].dtype)
    weight = sum(count.weight for count in counts) / sum(count.rows for count in counts)
    return Examples(X if counts[0].dense else sparse.csr_array(X), np.zeros(1), np.array([weight]))
