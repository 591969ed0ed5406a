"""One partition's epoch, and the mixing of many (McDonald, Hall and Mann, 2010).

The tasks change nothing that they are given, so Dask may run any of them twice.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.compiled.state import Plan, Units
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.training.cluster.shards import Shard
from perceptron_lab.training.learner import Learner
from perceptron_lab.training.run import Run, make_plan
from perceptron_lab.training.scaler import Scaler
from perceptron_lab.training.settings import Settings
from perceptron_lab.training.threads import finish


class Start(NamedTuple):
    """What every partition begins an epoch from."""

    W: NDArray[Any]
    b: NDArray[Any]
    status: NDArray[Any]
    epoch: int
    n_classes: int
    settings: Settings
    plan: Plan


class Pass(NamedTuple):
    """An epoch on some partitions, as sums over them. The last column is the bias."""

    mistakes: NDArray[Any]
    shown: NDArray[Any]
    pull: NDArray[Any]  # the change in the weights, times the mistakes that made it
    drift: NDArray[Any]  # the change so far, summed over every row shown; empty if not averaging


def run_pass(shard: Shard, number: int, scaler: Scaler, start: Start) -> Pass:
    examples = shard.examples()
    learner = Learner(examples, start.n_classes, start.settings, None, scaler)
    W, b, W_lag, b_lag, progress = learner.units
    W[:], b[:], progress["status"] = start.W, start.b, start.status
    plan = make_plan(learner, examples, 1, "never")._replace(
        margin=start.plan.margin, tie=start.plan.tie, seed=(start.plan.seed + number) % 2**63
    )
    run = Run(learner, examples, plan, learner.units, 0)
    run.shuffle_as_epoch(start.epoch)
    finish([run.steps()])

    mistakes, shown = progress["latest"].copy(), progress["shown"].copy()
    change = np.column_stack([W - start.W, b - start.b])
    drift = np.empty(0)
    if plan.average:
        drift = shown[:, None] * change - np.column_stack([W_lag, b_lag])
    return Pass(mistakes, shown, mistakes[:, None] * change, drift)


def added(*passes: Pass) -> Pass:
    return Pass(*(sum(parts[1:], parts[0]) for parts in zip(*passes, strict=True)))


def mix(units: Units, total: Pass) -> None:
    """Move to the mean of the partitions' weights, each counted by its mistakes.

    A plain mean converges too, but lets the partitions that are already right dilute the rest.
    """
    W, b, W_lag, b_lag, progress = units
    change = total.pull / np.maximum(total.mistakes, 1)[:, None]
    W += change[:, :-1]
    b += change[:, -1]
    progress["shown"] += total.shown
    if total.drift.size:
        # This keeps W - W_lag / shown the mean of the weights after every row on every partition.
        lag = progress["shown"][:, None] * change - total.drift
        W_lag += lag[:, :-1]
        b_lag += lag[:, -1]


def count_errors(shard: Shard, model: LinearModel) -> int:
    return int(np.count_nonzero(model.predict(shard.X) != shard.codes))
