"""Weights worth keeping besides the last: the average and the pocket."""

from itertools import islice, pairwise
from typing import Any, NamedTuple

from perceptron_lab.errors import InputError
from perceptron_lab.tracing.problem import MAX_WORK, State
from perceptron_lab.tracing.steps import Steps, split

MAX_POCKET_WORK = 10 * MAX_WORK  # updates × rows × weights


class Kept(NamedTuple):
    w: Any
    b: Any
    errors: int  # rows of the data that these weights get wrong


def errors(steps: Steps, state: State, enough: int | None = None, copies: int = 1) -> int:
    """The rows that a state gets wrong, counting no further than `enough`."""
    machine = steps.machine
    wrong = (
        row
        for row, target in enumerate(steps.problem.targets)
        if machine.winner(machine.scores(state, row, copies)) != target
    )
    return len(list(islice(wrong, enough)))


def averaged(steps: Steps) -> Kept:
    """Each state counts once for every step after which it stood."""
    spans = [end - start for start, end in pairwise([0, *steps.mistaken, len(steps)])]
    total = tuple(
        tuple(
            sum(span * value for span, value in zip(spans, history, strict=True))
            for history in zip(*unit_history, strict=True)
        )
        for unit_history in zip(*steps.states, strict=True)
    )
    mean = tuple(tuple(value / len(steps) for value in unit) for unit in steps.machine.real(total))
    return Kept(*split(mean), errors(steps, total, copies=len(steps)))


def pocket(steps: Steps) -> Kept:
    states = list(dict.fromkeys(steps.states))
    best = states[0]
    if len(states) * len(steps.problem.X) * len(best) * len(best[0]) > MAX_POCKET_WORK:
        raise InputError(
            f"Judging {len(states):,} sets of weights on every row is past the limit of "
            f"{MAX_POCKET_WORK:,} products. Use `perceptron train --keep pocket`."
        )
    fewest = errors(steps, best)
    for state in states[1:]:
        if (wrong := errors(steps, state, enough=fewest)) < fewest:
            best, fewest = state, wrong
    return Kept(*split(steps.machine.real(best)), fewest)
