"""Every step of a run, worked out on demand from its mistakes alone, as numbers or as text."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from itertools import chain
from math import isfinite
from typing import Any, NamedTuple, overload

from perceptron_lab.errors import InputError
from perceptron_lab.rules.numbers import common_denominator, spell, spell_ratio
from perceptron_lab.rules.update import TIES, learn, learn_argmax, update
from perceptron_lab.rules.vectors import Number, Row, dot
from perceptron_lab.tracing.problem import Problem, State, Vector
from perceptron_lab.writing.document import Math


class IntegerRun:
    """The rule at work on a problem, one row at a time.

    The bias is carried as the weight of a constant input. An exact run works on numerators over a
    common denominator, which is the same arithmetic as on Fractions and some twenty times faster.
    The states passed to and from it hold such numerators; `real` divides them.
    """

    def __init__(self, problem: Problem) -> None:
        convention = problem.convention
        self._problem, self._tie = problem, TIES[convention.tie]
        rates = {sign: convention.rate_for(sign) for sign in (-1, 1)}
        # Inputs and weights are numerators over these; a score is over their product.
        x_denominator = w_denominator = 1
        if problem.exact:
            x_denominator = common_denominator(chain(*problem.X))
            w_denominator = common_denominator(
                chain((r / x_denominator for r in rates.values()), *problem.start)
            )
        self.x_denominator, self.w_denominator = x_denominator, w_denominator

        def numerator(value: Number, denominator: int) -> Number:
            return value.numerator * denominator // value.denominator if problem.exact else value

        constant = x_denominator if convention.learn_bias else 0
        self._rows = [Row((*(numerator(v, x_denominator) for v in x), constant)) for x in problem.X]
        self._ones = Row((x_denominator,) * len(problem.names) + (constant,))
        self._rates = {
            sign: numerator(rate / x_denominator, w_denominator) for sign, rate in rates.items()
        }
        self.start = tuple(
            tuple(numerator(v, w_denominator) for v in unit) for unit in problem.start
        )
        self._fixed = [0 if constant else unit[-1] * x_denominator for unit in self.start]

    def step(self, W: list[list[Number]], row: int) -> bool:
        """Apply the rule to `W` in place. Returns whether the row was a mistake."""
        problem, x, tie, fixed = self._problem, self._rows[row], self._tie, self._fixed
        y = problem.sign(row)
        if len(W) > 1:
            target, rate = problem.targets[row], self._rates[1]
            score, mistake, _ = learn_argmax(W, fixed, x, target, rate, False, tie, 0, [0] * len(W))
        elif problem.convention.rule == "no-input":
            score, mistake, _ = learn(W[0], fixed[0], x, y, 0, False, tie, 0)
            if mistake:
                update(W[0], fixed[0], self._ones, y, self._rates[y], False)
        else:
            score, mistake, _ = learn(W[0], fixed[0], x, y, self._rates[y], False, tie, 0)
        if not (problem.exact or all(map(isfinite, chain([score], *W)))):
            raise InputError(f"The numbers overflowed float64 at row {row}. Trace it exactly.")
        return mistake

    def inputs(self, row: int) -> Vector:
        return tuple(self._rows[row].values[:-1])

    def change(self, row: int) -> Vector:
        """(Δw1, ..., Δwd, Δb) for a mistake on this row. Under argmax, the true class's."""
        problem, w = self._problem, [0] * len(self._ones.values)
        sign = problem.sign(row) if problem.binary else 1
        x = self._ones if problem.convention.rule == "no-input" else self._rows[row]
        update(w, 0, x, sign, self._rates[sign], False)
        return tuple(w)

    def scores(self, state: State, row: int, copies: int = 1) -> list[Number]:
        """Each unit's score under a state, or under the sum of so many `copies` of states."""
        x = self._rows[row]
        return [dot(w, x) + copies * b for w, b in zip(state, self._fixed, strict=True)]

    def rival(self, state: State, row: int) -> int:
        W, x, y = [list(unit) for unit in state], self._rows[row], self._problem.targets[row]
        return learn_argmax(W, self._fixed, x, y, 0, False, self._tie, 0, [0] * len(W))[2]

    def winner(self, scores: list[Number]) -> int | None:
        """The place of the class predicted, or None for a tie that counts as a mistake."""
        if len(scores) == 1:
            side = scores[0] or self._tie
            return int(side > 0) if side else None
        best = max(scores)
        leaders = [k for k, score in enumerate(scores) if score == best]
        return (
            leaders[-1] if self._tie > 0 else leaders[0] if self._tie or len(leaders) < 2 else None
        )

    def gram(self) -> tuple[Vector, ...]:
        """The product of every row with every row."""
        inputs = [Row(self.inputs(row)) for row in range(len(self._rows))]
        denominator = self.x_denominator**2
        return tuple(self._divided([dot(x.values, z) for z in inputs], denominator) for x in inputs)

    def real_scores(self, scores: list[Number]) -> Vector:
        return self._divided(scores, self.x_denominator * self.w_denominator)

    def real(self, state: State) -> State:
        return tuple(self._divided(unit, self.w_denominator) for unit in state)

    def _divided(self, values: Vector | list[Number], denominator: int) -> Vector:
        return (
            tuple(Fraction(v, denominator) for v in values)
            if self._problem.exact
            else tuple(values)
        )


class Step(NamedTuple):
    """One row shown. With many classes `score`, `w` and `b` hold one entry a class."""

    number: int  # from 1
    epoch: int  # from 1
    row: int  # from 0
    x: tuple[Any, ...]
    label: Any
    score: Any
    predicted: Any  # None for a tie that counts as a mistake
    mistake: bool
    updated: bool  # a broken rule can make a mistake and change nothing
    w_before: Any
    b_before: Any
    w: Any
    b: Any


def split(state: State) -> tuple[Any, Any]:
    """The weights and the bias of one unit, or of each."""
    if len(state) == 1:
        return state[0][:-1], state[0][-1]
    return tuple(unit[:-1] for unit in state), tuple(unit[-1] for unit in state)


class Steps(Sequence[Step]):
    """`states[k]` is the state after k mistakes, the last of them at index `mistaken[k - 1]`."""

    def __init__(
        self,
        problem: Problem,
        integer_run: IntegerRun,
        size: int,
        mistaken: list[int],
        states: list[State],
    ) -> None:
        self.problem, self.integer_run = problem, integer_run
        self.mistaken, self.states = mistaken, states
        self._size = size
        self._order_of = lru_cache(2)(problem.order_of)
        self.weights_after = lru_cache(2)(lambda k: split(integer_run.real(states[k])))

    def __reduce__(self) -> Any:
        return Steps, (self.problem, self.integer_run, self._size, self.mistaken, self.states)

    def __len__(self) -> int:
        return self._size

    def __repr__(self) -> str:
        return f"<{self._size:,} steps>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> list[Step]: ...
    def __getitem__(self, index: int | slice) -> Step | list[Step]:
        if isinstance(index, slice):
            return [self[i] for i in range(self._size)[index]]
        index = range(self._size)[index]
        problem, integer_run, row = self.problem, self.integer_run, self.row_at(index)
        before = bisect_left(self.mistaken, index)
        after = bisect_left(self.mistaken, index + 1, before)
        scores = integer_run.scores(self.states[before], row)
        winner, real_scores = integer_run.winner(scores), integer_run.real_scores(scores)
        return Step(
            index + 1,
            index // len(problem.order) + 1,
            row,
            problem.X[row],
            problem.classes[problem.targets[row]],
            real_scores[0] if problem.binary else real_scores,
            None if winner is None else problem.classes[winner],
            after > before,
            after > before and self.states[after] != self.states[before],
            *self.weights_after(before),
            *self.weights_after(after),
        )

    def rival(self, index: int) -> int:
        """The place of the class that argmax weighed against the true one at this step."""
        state = self.states[bisect_left(self.mistaken, index)]
        return self.integer_run.rival(state, self.row_at(index))

    def row_at(self, index: int) -> int:
        epoch, place = divmod(index, len(self.problem.order))
        return self._order_of(epoch + 1)[place]


class FormattedStep(NamedTuple):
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


class StepFormatter:
    def __init__(self, steps: Steps) -> None:
        self._steps, self._exact, integer_run = steps, steps.problem.exact, steps.integer_run
        self.x = cache(
            lambda row: self._spelled(integer_run.inputs(row), integer_run.x_denominator)
        )
        self.change = cache(
            lambda row: self._spelled(integer_run.change(row), integer_run.w_denominator)
        )
        self.units_after = lru_cache(1)(
            lambda k: [self._spelled(unit, integer_run.w_denominator) for unit in steps.states[k]]
        )

    def steps(self, indices: Iterable[int]) -> Iterator[FormattedStep]:
        steps, integer_run = self._steps, self._steps.integer_run
        per_epoch = len(steps.problem.order)
        for index in indices:
            row, before = steps.row_at(index), bisect_left(steps.mistaken, index)
            after = bisect_left(steps.mistaken, index + 1, before)
            scores = integer_run.scores(steps.states[before], row)
            yield FormattedStep(
                index + 1,
                index // per_epoch + 1,
                row,
                self.x(row),
                self._spelled(scores, integer_run.x_denominator * integer_run.w_denominator),
                integer_run.winner(scores),
                after,
                steps.states[after] != steps.states[before],
                self.change(row) if after > before else None,
                self.units_after(after),
            )

    def _spelled(self, values: Iterable[Number], denominator: int) -> list[Math]:
        if self._exact:
            return [Math(spell_ratio(value, denominator)) for value in values]
        return [Math(spell(value)) for value in values]
