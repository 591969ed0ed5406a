"""The steps of a run with their numbers written out, for tables. Each number is spelled once."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from perceptron_lab.rules.numbers import spell, spell_ratio
from perceptron_lab.rules.vectors import Number
from perceptron_lab.tracing.steps import Steps
from perceptron_lab.writing.document import Math


class SpelledStep(NamedTuple):
    number: int
    epoch: int
    row: int
    x: list[Math]
    scores: list[Math]
    winner: int | None  # the place of the class predicted
    mistakes: int  # so far, with this one
    updated: bool
    change: list[Math] | None  # None unless it was a mistake
    units: list[list[Math]]  # (w1, ..., wd, b) of each, after the step


class Spelling:
    def __init__(self, steps: Steps) -> None:
        self._steps, self._exact, machine = steps, steps.problem.exact, steps.machine
        self.x = cache(lambda row: self._spelled(machine.inputs(row), machine.per_x))
        self.change = cache(lambda row: self._spelled(machine.change(row), machine.per_w))
        self.units_after = lru_cache(1)(
            lambda k: [self._spelled(unit, machine.per_w) for unit in steps.states[k]]
        )

    def steps(self, indices: Iterable[int]) -> Iterator[SpelledStep]:
        steps, machine = self._steps, self._steps.machine
        per_epoch = len(steps.problem.order)
        for index in indices:
            row, before = steps.row_at(index), bisect_left(steps.mistaken, index)
            after = bisect_left(steps.mistaken, index + 1, before)
            scores = machine.scores(steps.states[before], row)
            yield SpelledStep(
                index + 1,
                index // per_epoch + 1,
                row,
                self.x(row),
                self._spelled(scores, machine.per_x * machine.per_w),
                machine.winner(scores),
                after,
                steps.states[after] != steps.states[before],
                self.change(row) if after > before else None,
                self.units_after(after),
            )

    def _spelled(self, values: Iterable[Number], per: int) -> list[Math]:
        if self._exact:
            return [Math(spell_ratio(value, per)) for value in values]
        return [Math(spell(value)) for value in values]
