"""Show one row to the units: the rule, plus the tallies for stopping and averaging.

`offset` counts the rows since `shown` was last brought up to date, and `soon` is the next
one. Each function returns whether the scores were finite, and whether there was an update.
"""

import math

from perceptron_lab.compiled.jit import inlined
from perceptron_lab.compiled.rows import CACHE_LINE, prefetch_lines
from perceptron_lab.compiled.state import RUNNING, Plan, Units
from perceptron_lab.rules.update import is_mistake, learn, learn_argmax, update
from perceptron_lab.rules.vectors import Row

for _function in (is_mistake, update, learn, learn_argmax):
    inlined(_function)


@inlined
def show_one(
    units: Units, x: Row, label: int, rate: float, plan: Plan, offset: int, soon: Row, k: int = 0
) -> tuple[bool, bool]:
    """Unit k learns to tell label k from the rest."""
    W, b, W_lag, b_lag, progress = units
    y = +1 if label == k else -1
    score, mistake, bias = learn(W[k], b[k], x, y, rate, plan.learn_bias, plan.tie, plan.margin)
    if mistake:
        b[k] = bias
        progress[k].mistakes += 1
        if plan.average:
            lag = rate * (progress[k].shown + offset)
            b_lag[k] = update(W_lag[k], b_lag[k], x, y, lag, plan.learn_bias)
    return abs(score) < math.inf, mistake


@inlined
def show_each(
    units: Units, x: Row, label: int, rate: float, plan: Plan, offset: int, soon: Row
) -> tuple[bool, bool]:
    """Each class against the rest: every unit sees the row while it is in the cache."""
    all_finite, any_update = True, False
    lines = soon.values.nbytes // (CACHE_LINE * len(units.b)) + 1
    for k in range(len(units.b)):
        prefetch_lines(soon.values, k * lines, lines)  # a piece a unit, so that none waits
        if units.progress[k].status == RUNNING:
            finite, updated = show_one(units, x, label, rate, plan, offset, soon, k)
            all_finite &= finite
            any_update |= updated
    return all_finite, any_update


@inlined
def show_together(
    units: Units, x: Row, y: int, rate: float, plan: Plan, offset: int, soon: Row
) -> tuple[bool, bool]:
    """The argmax rule."""
    W, b, W_lag, b_lag, progress = units
    lead, mistake, rival = learn_argmax(W, b, x, y, rate, plan.learn_bias, plan.tie, plan.margin)
    if mistake:
        progress[0].mistakes += 1
        if plan.average:
            lag = rate * (progress[0].shown + offset)
            b_lag[y] = update(W_lag[y], b_lag[y], x, +1, lag, plan.learn_bias)
            b_lag[rival] = update(W_lag[rival], b_lag[rival], x, -1, lag, plan.learn_bias)
    return abs(lead) < math.inf, mistake
