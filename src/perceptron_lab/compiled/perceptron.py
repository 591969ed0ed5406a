"""The perceptron's training loop: a step on one row, a pass over rows, and whole epochs.

A step function is the rule, plus the counts for stopping and averaging. `offset` counts the rows
since `shown` was brought up to date, and `soon` is the next row. Each returns whether the scores
were finite, and whether there was an update. Many epochs run in one call, so that small data pays
for no Python between them.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from perceptron_lab.compiled.jit import inlined, kernel, prefetch
from perceptron_lab.compiled.rows import (
    CACHE_LINE,
    Array,
    Matrix,
    prefetch_lines,
    prefetch_row,
    row,
    shuffle,
)
from perceptron_lab.compiled.scaling import Scaling, scaled
from perceptron_lab.rules.stopping import is_improvement, patience
from perceptron_lab.rules.update import is_mistake, judge_argmax, learn, learn_argmax, update
from perceptron_lab.rules.vectors import Row

for _function in (is_mistake, update, learn, judge_argmax, learn_argmax, is_improvement, patience):
    inlined(_function)

RUNNING, CLEAN, STALLED = range(3)
ONE_PASS = 0  # in place of a last epoch: the rows are only part of one, which stays open

# One record a unit, or a single one under argmax, where the units learn as one.
# Mistakes are counted for this epoch, the latest whole one, and the best one, `waited` epochs ago.
# Errors, the mistakes that a margin did not cause, for this epoch and the two before it.
_MISTAKES = "mistakes", "latest", "fewest", "waited"
_ERRORS = "errors", "latest_errors", "earlier_errors"
COUNTERS = np.dtype([(name, np.int64) for name in ("status", "shown", *_MISTAKES, *_ERRORS)])
CURSOR = np.dtype([("epoch", np.int64), ("position", np.int64)])


class PerceptronState(NamedTuple):
    """Perceptrons that learn side by side, one a row, in scaled units.

    An update made after t examples is missing from t of the weights being averaged, so the
    weighted sums add up t·update. The average is then W - W_weighted_sum / shown, at no cost on
    a right answer. For argmax on sparse rows, W is stored feature by feature (Fortran order), so
    that the weights which one entry needs lie side by side.
    """

    W: Array
    b: Array
    W_weighted_sum: Array
    b_weighted_sum: Array
    counters: Array
    products: Array  # a buffer for argmax


class PerceptronParams(NamedTuple):
    """The settings, as numbers."""

    rate: float
    bias_rate: float  # as a share of the rate
    tie: int
    margin: float
    average: bool
    shuffle: bool
    seed: int
    block: int  # how many neighbouring rows a shuffle keeps together
    stop_when_clean: bool
    stop_when_stalled: bool


@inlined
def step_binary(
    state: PerceptronState,
    x: Row,
    label: int,
    rate: float,
    params: PerceptronParams,
    offset: int,
    soon: Row,
    k: int = 0,
) -> tuple[bool, bool]:
    """Unit k learns to tell label k from the rest."""
    W, b, W_weighted_sum, b_weighted_sum, counters, _ = state
    y = +1 if label == k else -1
    score, mistake, bias = learn(
        W[k], b[k], x, y, rate, params.bias_rate, params.tie, params.margin
    )
    if mistake:
        b[k] = bias
        counters[k].mistakes += 1
        counters[k].errors += y * score <= 0
        if params.average:
            weighted_rate = rate * (counters[k].shown + offset)
            b_weighted_sum[k] = update(
                W_weighted_sum[k], b_weighted_sum[k], x, y, weighted_rate, params.bias_rate
            )
    return abs(score) < math.inf, mistake


@inlined
def step_ovr(
    state: PerceptronState,
    x: Row,
    label: int,
    rate: float,
    params: PerceptronParams,
    offset: int,
    soon: Row,
) -> tuple[bool, bool]:
    """Each class against the rest: every unit sees the row while it is in the cache."""
    all_finite, any_update = True, False
    lines = soon.values.nbytes // (CACHE_LINE * len(state.b)) + 1
    for k in range(len(state.b)):
        prefetch_lines(soon.values, k * lines, lines)  # a piece a unit, so that none waits
        if state.counters[k].status == RUNNING:
            finite, updated = step_binary(state, x, label, rate, params, offset, soon, k)
            all_finite &= finite
            any_update |= updated
    return all_finite, any_update


@inlined
def step_argmax(
    state: PerceptronState,
    x: Row,
    y: int,
    rate: float,
    params: PerceptronParams,
    offset: int,
    soon: Row,
) -> tuple[bool, bool]:
    """The argmax rule."""
    W, b, W_weighted_sum, b_weighted_sum, counters, products = state
    lead, mistake, rival = learn_argmax(
        W, b, x, y, rate, params.bias_rate, params.tie, params.margin, products
    )
    if mistake:
        counters[0].mistakes += 1
        counters[0].errors += lead <= 0
        if params.average:
            weighted_rate = rate * (counters[0].shown + offset)
            b_weighted_sum[y] = update(
                W_weighted_sum[y], b_weighted_sum[y], x, +1, weighted_rate, params.bias_rate
            )
            b_weighted_sum[rival] = update(
                W_weighted_sum[rival],
                b_weighted_sum[rival],
                x,
                -1,
                weighted_rate,
                params.bias_rate,
            )
    return abs(lead) < math.inf, mistake


Step = Callable[..., tuple[bool, bool]]


class RowSource(NamedTuple):
    """Examples, and how to read them."""

    X: Matrix
    labels: Array
    weights: Array  # empty if every row weighs 1
    scale: bool
    scaling: Scaling
    scratch: Row
    lookahead: int  # how many rows ahead to prefetch; 0 leaves it to the processor


@cache
def row_loop(step: Step) -> Callable[..., tuple[int, bool, bool]]:
    """The loop, compiled around one of the step functions."""

    def learn_rows(
        source: RowSource,
        rows: Array,
        state: PerceptronState,
        first_class: int,
        params: PerceptronParams,
        least: int,
    ) -> tuple[int, bool, bool]:
        """Learn from `rows`, pausing at the first update after `least` of them.

        Unit k learns class `first_class + k`. Returns how many rows were shown, whether the
        scores were finite (if not, the next row's was the first), and whether it paused.
        """
        done, paused = 0, False
        for i in rows:
            look_ahead(source, rows, done)
            x = scaled(row(source.X, i), source.scale, source.scaling, source.scratch)
            rate = params.rate * source.weights[i] if len(source.weights) else params.rate
            label, soon = source.labels[i] - first_class, rows[min(done + 1, len(rows) - 1)]
            finite, updated = step(state, x, label, rate, params, done, row(source.X, soon))
            if not finite:
                return done, False, False
            done += 1
            if updated and done >= least:
                paused = True
                break
        for unit in state.counters:
            if unit.status == RUNNING:
                unit.shown += done
        return done, True, paused

    return inlined(learn_rows)


@inlined
def look_ahead(source: RowSource, rows: Array, done: int) -> None:
    """Tell the processor which rows come next."""
    distance = source.lookahead
    if distance and done + 2 * distance < len(rows):
        soon, later = rows[uint64(done + distance)], rows[uint64(done + 2 * distance)]
        prefetch_row(source.X, soon, later)
        prefetch(source.labels, soon)


@cache
def epochs_kernel(step: Step) -> Callable[..., tuple[bool, int, int]]:
    """The training loop, compiled around one of the step functions."""
    learn_rows = row_loop(step)

    def run_epochs(
        source: RowSource,
        order: Array,
        state: PerceptronState,
        first_class: int,
        params: PerceptronParams,
        cursor: Array,
        log: Array,
        last_epoch: int,
        least: int,
        most: int,
    ) -> tuple[bool, int, int]:
        """Go on for `most` rows, to the first update after `least`, or to the end of the run.

        Each finished epoch's mistakes go into `log`. Returns whether the run goes on, how many
        epochs were logged, and -1 or else a row whose score was not finite.
        """
        here, logged, running = cursor[0], 0, True
        while running and most > 0 and logged < len(log):
            if here.position == 0 and params.shuffle:
                shuffle(order, params.seed, here.epoch, params.block)
            rows = order[here.position : here.position + most]
            done, finite, paused = learn_rows(source, rows, state, first_class, params, least)
            if not finite:
                return False, logged, int64(rows[done])
            here.position, least = here.position + done, least - done
            most = 0 if paused else most - done
            if here.position == len(order):
                if last_epoch == ONE_PASS:
                    return False, logged, -1
                log[logged], running = close_epoch(
                    state.counters, params.stop_when_clean, params.stop_when_stalled
                )
                here.epoch, here.position, logged = here.epoch + 1, 0, logged + 1
                running &= here.epoch < last_epoch
        return running, logged, -1

    run_epochs.__qualname__ = f"run_epochs_{step.__name__}"  # names its cache file
    return kernel(run_epochs)


@inlined
def close_epoch(
    counters: Array, stop_when_clean: bool, stop_when_stalled: bool
) -> tuple[int, bool]:
    """Stop the units that are done. Returns the epoch's mistakes, and whether any goes on."""
    total, running = 0, False
    for unit in counters:
        if unit["status"] != RUNNING:
            continue
        if unit["mistakes"] == 0:
            unit["status"] = CLEAN if stop_when_clean else RUNNING
        elif unit["fewest"] == 0 or is_improvement(unit["mistakes"], unit["fewest"]):
            unit["fewest"], unit["waited"] = unit["mistakes"], 0
        else:
            unit["waited"] += 1
            if stop_when_stalled and unit["waited"] >= patience(unit["fewest"]):
                unit["status"] = STALLED
        total += unit["mistakes"]
        unit["latest"], unit["mistakes"] = unit["mistakes"], 0
        unit["earlier_errors"] = unit["latest_errors"]
        unit["latest_errors"], unit["errors"] = unit["errors"], 0
        running |= unit["status"] == RUNNING
    return total, running


@kernel
def read_out(
    state: PerceptronState,
    averaged: bool,
    clean_keeps_last: bool,
    scaling: Scaling,
    coef: Array,
    intercept: Array,
) -> bool:
    """Fill in `coef` and `intercept`. Returns whether all of them are finite."""
    W, b, _, b_weighted_sum, counters, _ = state
    shares = intercept  # of the weighted sums, until the intercepts take their place
    for k in range(len(W)):
        unit = counters[min(k, len(counters) - 1)]
        last = not averaged or (clean_keeps_last and unit.latest == 0)
        shares[k] = 0.0 if last else 1 / unit.shown
    finite = True
    if W.strides[0] >= W.strides[1]:  # in the order of memory
        for k in range(len(W)):
            for j in range(W.shape[1]):
                finite &= _read_weight(state, k, j, shares[k], scaling.factor[j], coef)
    else:
        for j in range(W.shape[1]):
            for k in range(len(W)):
                finite &= _read_weight(state, k, j, shares[k], scaling.factor[j], coef)
    for k in range(len(W)):
        intercept[k] = b[k] - shares[k] * b_weighted_sum[k]
        for j in scaling.centred:
            intercept[k] -= coef[k, j] * scaling.centre[j]
        finite &= abs(intercept[k]) < math.inf
    return finite


@inlined
def _read_weight(
    state: PerceptronState, k: int, j: int, share: float, factor: float, coef: Array
) -> bool:
    weight = state.W[k, j] - share * state.W_weighted_sum[k, j] if share else state.W[k, j]
    coef[k, j] = weight = weight * factor
    return bool(abs(weight) < math.inf)
