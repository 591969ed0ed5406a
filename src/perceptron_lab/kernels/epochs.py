"""The rule, run over epochs of rows at the speed of memory."""

import math
from typing import NamedTuple

import numpy as np

from perceptron_lab.kernels.compiler import inlined, kernel
from perceptron_lab.kernels.rows import Array, Matrix, prefetch, prefetch_row, row
from perceptron_lab.kernels.scaling import Scaling, scaled
from perceptron_lab.kernels.shuffle import shuffle
from perceptron_lab.rules.stopping import is_improvement, patience
from perceptron_lab.rules.update import is_mistake, learn, learn_argmax, update
from perceptron_lab.rules.vectors import Row

for _function in (is_mistake, update, learn, learn_argmax, is_improvement, patience):
    inlined(_function)

RUNNING, CLEAN, STALLED = range(3)

# One record a unit. Under argmax the units learn as one, and the first record speaks for all.
# Mistakes are counted for this epoch, the latest whole one, and the best one, `waited` epochs ago.
PROGRESS = np.dtype(
    [(name, np.int64) for name in ("status", "shown", "mistakes", "latest", "fewest", "waited")]
)
CURSOR = np.dtype([("epoch", np.int64), ("position", np.int64)])


class Units(NamedTuple):
    """Perceptrons that learn side by side, one a row, in scaled units.

    An update made after t examples is missing from t of the weights being averaged, so the
    lags sum t·update, and the average is W - W_lag / shown at no cost on a right answer.
    """

    W: Array
    b: Array
    W_lag: Array
    b_lag: Array
    progress: Array


class Plan(NamedTuple):
    """The settings, as numbers."""

    rate: float
    learn_bias: bool
    tie: int
    margin: float
    argmax: bool
    average: bool
    scale: bool
    shuffle: bool
    seed: int
    max_epochs: int
    stop_when_clean: bool
    stop_when_stalled: bool
    lookahead: int  # how many rows ahead to prefetch


@kernel
def run_epochs(
    X: Matrix,
    labels: Array,
    row_weights: Array,
    order: Array,
    scaling: Scaling,
    scratch: Row,
    units: Units,
    first_class: int,
    plan: Plan,
    cursor: Array,
    log: Array,
    least: int,
    most: int,
) -> tuple[bool, int, int]:
    """Carry a run on for `most` rows, or until the first update after `least`, or to its end.

    Unit k learns class `first_class + k`. Each finished epoch's mistakes go into `log`.
    Returns whether the run goes on, how many epochs were logged, and -1 or else a row
    whose score was not finite.
    """
    here, logged, running = cursor[0], 0, True
    learners = units.progress[:1] if plan.argmax else units.progress
    while running and most > 0 and logged < len(log):
        if here.position == 0 and plan.shuffle:
            shuffle(order, plan.seed, here.epoch)
        start, end = here.position, min(here.position + most, len(order))
        position, last = start, len(order) - 1
        while position < end:
            soon = order[min(position + plan.lookahead, last)]
            prefetch_row(X, soon, order[min(position + 2 * plan.lookahead, last)])
            prefetch(labels, soon)

            i = order[position]
            x = scaled(row(X, i), plan.scale, scaling, scratch)
            rate = plan.rate * row_weights[i] if len(row_weights) else plan.rate
            if plan.argmax:
                finite, updated = _show_together(units, x, labels[i], rate, plan, position - start)
            else:
                target = labels[i] - first_class
                finite, updated = _show_each(units, x, target, rate, plan, position - start)
            if not finite:
                return False, logged, np.int64(i)  # type: ignore[return-value]
            position += 1
            if updated and position - start >= least:
                most = 0
                break

        for learner in learners:
            if learner.status == RUNNING:
                learner.shown += position - start
        here.position = position
        least -= position - start
        most -= position - start
        if position == len(order):
            log[logged], running = _close_epoch(learners, plan)
            here.epoch, here.position, logged = here.epoch + 1, 0, logged + 1
            running &= here.epoch < plan.max_epochs
    return running, logged, -1


@inlined
def _show_each(
    units: Units, x: Row, target: int, rate: float, plan: Plan, offset: int
) -> tuple[bool, bool]:
    """One class against the rest: every unit sees the row while it is in the cache."""
    W, b, W_lag, b_lag, progress = units
    updated = False
    for k in range(len(W)):
        if progress[k].status != RUNNING:
            continue
        y = +1 if k == target else -1
        score, mistake, bias = learn(W[k], b[k], x, y, rate, plan.learn_bias, plan.tie, plan.margin)
        if not abs(score) < math.inf:
            return False, updated
        if mistake:
            b[k] = bias
            updated = True
            progress[k].mistakes += 1
            if plan.average:
                lag = rate * (progress[k].shown + offset)
                b_lag[k] = update(W_lag[k], b_lag[k], x, y, lag, plan.learn_bias)
    return True, updated


@inlined
def _show_together(
    units: Units, x: Row, y: int, rate: float, plan: Plan, offset: int
) -> tuple[bool, bool]:
    W, b, W_lag, b_lag, progress = units
    lead, mistake, rival = learn_argmax(W, b, x, y, rate, plan.learn_bias, plan.tie, plan.margin)
    if mistake:
        progress[0].mistakes += 1
        if plan.average:
            lag = rate * (progress[0].shown + offset)
            b_lag[y] = update(W_lag[y], b_lag[y], x, +1, lag, plan.learn_bias)
            b_lag[rival] = update(W_lag[rival], b_lag[rival], x, -1, lag, plan.learn_bias)
    return abs(lead) < math.inf, mistake


@inlined
def _close_epoch(learners: Array, plan: Plan) -> tuple[int, bool]:
    """Stop the learners that are done. Returns the epoch's mistakes, and whether any goes on."""
    total, running = 0, False
    for learner in learners:
        if learner.status != RUNNING:
            continue
        if learner.mistakes == 0:
            learner.status = CLEAN if plan.stop_when_clean else RUNNING
        elif learner.fewest == 0 or is_improvement(learner.mistakes, learner.fewest):
            learner.fewest, learner.waited = learner.mistakes, 0
        else:
            learner.waited += 1
            if plan.stop_when_stalled and learner.waited >= patience(learner.fewest):
                learner.status = STALLED
        total += learner.mistakes
        learner.latest, learner.mistakes = learner.mistakes, 0
        running |= learner.status == RUNNING
    return total, running
