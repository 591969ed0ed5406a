"""The perceptron rule in its dual form: a mistake adds that row's kernel values to every score."""

from typing import NamedTuple

from perceptron_lab.compiled.jit import inlined, kernel
from perceptron_lab.compiled.rows import Array
from perceptron_lab.rules.update import TIES, is_mistake

inlined(is_mistake)
_TIE = TIES["mistake"]


class Block(NamedTuple):
    """Rows that are shown in turn."""

    scores: Array  # [unit][row]
    signs: Array  # [row][unit]: the right answer, as ±1
    weights: Array  # each row's step
    slots: Array  # for each row, its place in `cache`, or -1
    cache: Array  # [slot][row]: kernel values


@kernel
def learn_rows(
    block: Block, first: int, clock: int, times: Array, changes: Array, logged: int
) -> tuple[int, int, int]:
    """Show rows from `first`, until the end or a mistake whose kernel values are not cached.

    Each mistake is logged with its time and its ±1 for each unit that erred. Returns the row
    reached, the log's new length, and the updates made.
    """
    scores, signs, weights, slots, cache = block
    updates = 0
    for i in range(first, len(signs)):
        before = updates
        for unit in range(len(scores)):
            sign = signs[i, unit]
            if is_mistake(scores[unit, i], sign, _TIE, 0.0):
                if slots[i] < 0:
                    return i, logged, updates
                values, own, step = cache[slots[i]], scores[unit], sign * weights[i]
                for k in range(len(own)):
                    own[k] += step * values[k]
                changes[logged, unit] = sign
                updates += 1
        if updates > before:
            times[logged] = clock + i
            logged += 1
    return len(signs), logged, updates
