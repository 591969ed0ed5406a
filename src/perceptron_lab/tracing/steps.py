"""Every step of a run, worked out on demand from its mistakes alone, as numbers or as text."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from itertools import chain
from math import isfinite
from typing import Any, NamedTuple, overload

from perceptron_lab.errors import InputError
from perceptron_lab.rules.numbers import common_denominator, spell, spell_ratio
from perceptron_lab.rules.update import TIES, is_mistake, judge_argmax, learn, learn_argmax, update
from perceptron_lab.rules.vectors import Number, Row, dot
from perceptron_lab.tracing.problem import MAX_DELTA_DIGITS, MAX_STEPS, Problem, State, Vector
from perceptron_lab.writing.document import Math

_LONGEST = 10**MAX_DELTA_DIGITS


class IntegerRun:
    """The rule at work on a problem, one row at a time.

    The bias is carried as the weight of a constant input. An exact run works on numerators over a
    common denominator, which is the same arithmetic as on Fractions and some twenty times faster.
    The states passed to and from it hold such numerators; `real` divides them. The delta rule has
    no common denominator, and like a run that is not `scaled` works on the Fractions themselves.
    """

    def __init__(self, problem: Problem, scaled: bool = True) -> None:
        convention = problem.convention
        self._delta = convention.rule == "delta"
        self.scaled = scaled = scaled and problem.exact and not self._delta
        self._problem, self._tie = problem, TIES[convention.tie]
        rates = {sign: convention.rate_for(sign) for sign in (-1, 1)}
        # Inputs and weights are numerators over these; a score is over their product.
        x_denominator = w_denominator = 1
        if scaled:
            x_denominator = common_denominator(chain(*problem.X))
            if x_denominator > 1:
                rates = {sign: rate / x_denominator for sign, rate in rates.items()}
            w_denominator = common_denominator(
                chain(rates.values(), [convention.margin], *problem.start)
            )
        self.x_denominator, self.w_denominator = x_denominator, w_denominator

        def numerator(value: Number, denominator: int) -> Number:
            return value.numerator * denominator // value.denominator if scaled else value

        constant = x_denominator if convention.learn_bias else 0
        self._rows = [Row((*(numerator(v, x_denominator) for v in x), constant)) for x in problem.X]
        self._ones = Row((x_denominator,) * len(problem.names) + (constant,))
        self._rates = {sign: numerator(rate, w_denominator) for sign, rate in rates.items()}
        self.start = tuple(
            tuple(numerator(v, w_denominator) for v in unit) for unit in problem.start
        )
        self._margin = numerator(convention.margin, x_denominator * w_denominator)
        self._fixed = [0 if constant else unit[-1] * x_denominator for unit in self.start]

    def step(self, W: list[list[Number]], row: int) -> bool:
        """Apply the rule to `W` in place. Returns whether the row called for a change."""
        problem, x, tie, fixed = self._problem, self._rows[row], self._tie, self._fixed
        y, margin = problem.sign(row), self._margin
        if len(W) > 1:
            target, rate, buffer = problem.targets[row], self._rates[1], [0] * len(W)
            score, mistake, _ = learn_argmax(W, fixed, x, target, rate, False, tie, margin, buffer)
        elif self._delta:
            score = dot(W[0], x) + fixed[0]
            mistake = score != y
            update(W[0], fixed[0], x, y - score, self._rates[y], False)
        elif problem.convention.rule == "no-input":
            score, mistake, _ = learn(W[0], fixed[0], x, y, 0, False, tie, margin)
            if mistake:
                update(W[0], fixed[0], self._ones, y, self._rates[y], False)
        else:
            score, mistake, _ = learn(W[0], fixed[0], x, y, self._rates[y], False, tie, margin)
        if not self.scaled:
            self.check(chain([score], *W), row)
        return mistake

    def check(self, values: Iterable[Number], row: int) -> None:
        """Refuse to go on with numbers that have outgrown their arithmetic."""
        if not self._problem.exact:
            if self._delta:  # whose squared errors must be finite too
                values = (value * value * MAX_STEPS for value in values)
            if not all(map(isfinite, values)):
                advice = "Lower the rate." if self._delta else "Trace it exactly."
                raise InputError(f"The numbers overflowed float64 at row {row}. {advice}")
        elif self._delta and any(max(abs(v.numerator), v.denominator) > _LONGEST for v in values):
            raise InputError(
                f"The delta rule's exact numbers have grown past the limit of {MAX_DELTA_DIGITS:,} "
                "digits. Ask for fewer epochs, or use --float (exact=False)."
            )

    def misses(self, scores: list[Number], target: int) -> bool:
        """Whether these scores are a mistake, margin included, on a row of this class."""
        if len(scores) == 1:
            return is_mistake(scores[0], 2 * target - 1, self._tie, self._margin)
        return judge_argmax(scores, [0] * len(scores), target, self._tie, self._margin)[1]

    def changes(self, state: State, row: int) -> State | None:
        """What the row asks to add to each unit of a state, or None if it asks for nothing."""
        scores, target = self.scores(state, row), self._problem.targets[row]
        if not self.scaled:
            self.check(scores, row)
        if self._delta:
            error = self._problem.sign(row) - scores[0]
            return (self.change(row, error),) if error else None
        if not self.misses(scores, target):
            return None
        if len(state) == 1:
            return (self.change(row),)
        signs, change = {target: 1, self.rival(state, row): -1}, self.change(row)
        return tuple(tuple(signs.get(k, 0) * v for v in change) for k in range(len(state)))

    def inputs(self, row: int) -> Vector:
        return tuple(self._rows[row].values[:-1])

    def change(self, row: int, error: Number = None) -> Vector:
        """(Δw1, ..., Δwd, Δb) for a mistake on this row. Under argmax, the true class's.

        The delta rule needs the `error`, y − score.
        """
        problem, w = self._problem, [0] * len(self._ones.values)
        sign = problem.sign(row) if problem.binary else 1
        x = self._ones if problem.convention.rule == "no-input" else self._rows[row]
        update(w, 0, x, sign if error is None else error, self._rates[sign], False)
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

    def prediction(self, scores: list[Number]) -> int | None:
        """The winner, or None if it is undecided: within the margin."""
        winner = self.winner(scores)
        return (
            None if self._margin and winner is not None and self.misses(scores, winner) else winner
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
    predicted: Any  # None for a tie that counts as a mistake, or a score within the margin
    mistake: bool
    updated: bool  # whether the weights changed, which in a batch is only at the epoch's end
    w_before: Any
    b_before: Any
    w: Any
    b: Any


class Response(NamedTuple):
    """What the rule makes of one row, from some given weights."""

    scores: Vector  # one a unit
    predicted: Any
    change: State  # (Δw1, ..., Δwd, Δb) for each unit; zeros if the row asks for none


def split(state: State) -> tuple[Any, Any]:
    """The weights and the bias of one unit, or of each."""
    if len(state) == 1:
        return state[0][:-1], state[0][-1]
    return tuple(unit[:-1] for unit in state), tuple(unit[-1] for unit in state)


class Steps(Sequence[Step]):
    """`states[k]` is the state after k updates, the last of them at index `applied[k - 1]`.

    `mistaken` has the steps that called for a change. It is `applied`, except in a batch run.
    `picked` has each step's row, if that was a random misclassified one.
    """

    def __init__(
        self,
        problem: Problem,
        integer_run: IntegerRun,
        size: int,
        mistaken: list[int],
        states: list[State],
        applied: list[int],
        picked: list[int],
    ) -> None:
        self.problem, self.integer_run = problem, integer_run
        self.mistaken, self.states, self.applied = mistaken, states, applied
        self._size, self._picked = size, picked
        self._order_of = lru_cache(2)(problem.order_of)
        self.weights_after = lru_cache(2)(lambda k: split(integer_run.real(states[k])))

    def __reduce__(self) -> Any:
        lists = self.mistaken, self.states, self.applied, self._picked
        return Steps, (self.problem, self.integer_run, self._size, *lists)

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
        before = bisect_left(self.applied, index)
        after = bisect_left(self.applied, index + 1, before)
        scores = integer_run.scores(self.states[before], row)
        winner, real_scores = integer_run.prediction(scores), integer_run.real_scores(scores)
        return Step(
            index + 1,
            index // len(problem.order) + 1,
            row,
            problem.X[row],
            problem.classes[problem.targets[row]],
            real_scores[0] if problem.binary else real_scores,
            None if winner is None else problem.classes[winner],
            winner != problem.targets[row],
            after > before and self.states[after] != self.states[before],
            *self.weights_after(before),
            *self.weights_after(after),
        )

    def response(self, state: State, row: int) -> Response:
        """The rule on one row from any weights, given as (w1, ..., wd, b) for each unit."""
        rule = self.unscaled
        scores = rule.scores(state, row)
        winner = rule.prediction(scores)
        return Response(
            tuple(scores),
            None if winner is None else self.problem.classes[winner],
            rule.changes(state, row) or tuple((0,) * len(unit) for unit in state),
        )

    @cached_property
    def unscaled(self) -> IntegerRun:
        return IntegerRun(self.problem, scaled=False)

    def rival(self, index: int) -> int:
        """The place of the class that argmax weighed against the true one at this step."""
        state = self.states[bisect_left(self.applied, index)]
        return self.integer_run.rival(state, self.row_at(index))

    def scores_at(self, index: int) -> list[Number]:
        """As the integer run has them."""
        state = self.states[bisect_left(self.applied, index)]
        return self.integer_run.scores(state, self.row_at(index))

    def count_ties(self) -> int:
        """How many steps of a two-class run have a score of exactly 0."""
        return sum(self.scores_at(index) == [0] for index in range(self._size))

    def row_at(self, index: int) -> int:
        if self._picked:
            return self._picked[index]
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
    change: list[Math] | None  # None unless the row called for one
    units: list[list[Math]]  # (w1, ..., wd, b) of each, after the step
    error: list[Math]  # y − score and its square, under the delta rule


class StepFormatter:
    def __init__(self, steps: Steps, whole: bool = False) -> None:
        """Unless `whole`, the delta rule's long numbers are rounded."""
        self._steps, self._whole, integer_run = steps, whole, steps.integer_run
        # Inputs of a few digits repeat, and so do the changes that are made of them.
        self._ratio = lru_cache(4096)(lambda *ratio: Math(spell_ratio(*ratio)))
        self.x = cache(
            lambda row: self._spelled(integer_run.inputs(row), integer_run.x_denominator, True)
        )
        self.change = cache(
            lambda row: self._spelled(integer_run.change(row), integer_run.w_denominator)
        )
        self.units_after = lru_cache(1)(
            lambda k: [self._spelled(unit, integer_run.w_denominator) for unit in steps.states[k]]
        )

    def steps(self, indices: Iterable[int]) -> Iterator[FormattedStep]:
        steps, integer_run = self._steps, self._steps.integer_run
        per_epoch, delta = len(steps.problem.order), steps.problem.convention.rule == "delta"
        batch = steps.problem.convention.batch
        for index in indices:
            row, before = steps.row_at(index), bisect_left(steps.applied, index)
            after = bisect_left(steps.applied, index + 1, before)
            scores = integer_run.scores(steps.states[before], row)
            mistakes = bisect_left(steps.mistaken, index + 1) if batch else after
            asked = mistakes and steps.mistaken[mistakes - 1] == index
            if delta:
                error = steps.problem.sign(row) - scores[0]
                change = self._spelled(integer_run.change(row, error), 1) if asked else None
            else:
                change = self.change(row) if asked else None
            yield FormattedStep(
                index + 1,
                index // per_epoch + 1,
                row,
                self.x(row),
                self.scores(scores),
                integer_run.prediction(scores),
                mistakes,
                steps.states[after] != steps.states[before],
                change,
                self.units_after(after),
                self._spelled([error, error * error], 1) if delta else [],
            )

    def scores(self, scores: Iterable[Number]) -> list[Math]:
        integer_run = self._steps.integer_run
        return self._spelled(scores, integer_run.x_denominator * integer_run.w_denominator)

    def _spelled(
        self, values: Iterable[Number], denominator: int, whole: bool = False
    ) -> list[Math]:
        if self._steps.integer_run.scaled:
            return [self._ratio(value, denominator) for value in values]
        if whole or self._whole:
            return [Math(spell(value)) for value in values]
        return [Math(self._steps.problem.convention.spell(value)) for value in values]
