"""The perceptron rule in its dual form: a mistake adds that row's kernel values to every score."""

from typing import NamedTuple

from perceptron_lab.compiled.jit import inlined, kernel
from perceptron_lab.compiled.rows import Array
from perceptron_lab.rules.update import TIES, is_mistake, judge_argmax

inlined(is_mistake)
inlined(judge_argmax)
_TIE = TIES["mistake"]


class Block(NamedTuple):
    """Rows that are shown in turn."""

    scores: Array  # [unit][row]
    signs: Array  # [row][unit]: the right answer, as ±1
    weights: Array  # each row's step
    slots: Array  # for each row, its place in `cache`, or -1
    cache: Array  # [slot][row]: kernel values


class Rule(NamedTuple):
    argmax: bool
    margin: float
    biases: Array  # all 0, since any bias is part of the kernel


@kernel
def learn_rows(
    block: Block,
    rule: Rule,
    first: int,
    clock: int,
    times: Array,
    changes: Array,
    logged: int,
) -> tuple[int, int, int, int]:
    """Show rows from `first`, until the end or an update whose kernel values are not cached.

    Each row that updates is logged with its time and its ±1 for each unit that changed. Returns
    the row reached, the log's new length, the updates made, and how many of them were mistakes.
    """
    scores, signs, weights, slots, cache = block
    updates = mistakes = 0
    for i in range(first, len(signs)):
        change = changes[logged]
        if rule.argmax:
            due, wrong = _judge_together(scores, i, signs[i], rule, change)
        else:
            due, wrong = _judge_each(scores, i, signs[i], rule.margin, change)
        if not due:
            continue
        if slots[i] < 0:
            return i, logged, updates, mistakes
        for unit in range(len(scores)):
            if change[unit]:
                values, own, step = cache[slots[i]], scores[unit], change[unit] * weights[i]
                for k in range(len(own)):
                    own[k] += step * values[k]
        times[logged] = clock + i
        logged, updates, mistakes = logged + 1, updates + due, mistakes + wrong
    return len(signs), logged, updates, mistakes


@inlined
def _judge_each(
    scores: Array, i: int, signs: Array, margin: float, change: Array
) -> tuple[int, int]:
    """Each class against the rest. Fills in `change`, and counts the updates and mistakes."""
    due = wrong = 0
    for unit in range(len(scores)):
        within = is_mistake(scores[unit, i], signs[unit], _TIE, margin)
        change[unit] = signs[unit] if within else 0
        due += within
        wrong += is_mistake(scores[unit, i], signs[unit], _TIE, 0.0)
    return due, wrong


@inlined
def _judge_together(
    scores: Array, i: int, signs: Array, rule: Rule, change: Array
) -> tuple[int, int]:
    """The same for argmax."""
    y = 0
    while signs[y] < 0:
        y += 1
    lead, within, rival = judge_argmax(scores[:, i], rule.biases, y, _TIE, rule.margin)
    for unit in range(len(change)):
        change[unit] = 1 if unit == y else -1 if unit == rival else 0
    return int(within), int(is_mistake(lead, 1, _TIE, 0.0))
