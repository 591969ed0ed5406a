"""The rule at work on a problem, one row at a time.

The bias is carried as the weight of a constant input. An exact run counts in whole multiples of
one small fraction, which is the same arithmetic as on Fractions and some twenty times faster.
"""

from fractions import Fraction
from itertools import chain
from math import isfinite

from perceptron_lab.errors import InputError
from perceptron_lab.rules.numbers import common_denominator
from perceptron_lab.rules.update import TIES, learn, learn_argmax, update
from perceptron_lab.rules.vectors import Number, Row, dot
from perceptron_lab.tracing.problem import Problem, State, Vector


class Machine:
    """States passed to and from a machine are in its own units; `real` translates them."""

    def __init__(self, problem: Problem) -> None:
        convention = problem.convention
        self._problem, self._tie = problem, TIES[convention.tie]
        rates = {sign: convention.rate_for(sign) for sign in (-1, 1)}
        # Inputs are counted in 1/per_x, weights in 1/per_w, and so scores in 1/(per_x·per_w).
        per_x = per_w = 1
        if problem.exact:
            per_x = common_denominator(chain(*problem.X))
            per_w = common_denominator(chain((r / per_x for r in rates.values()), *problem.start))
        self.per_x, self.per_w = per_x, per_w

        def counted(value: Number, per: int) -> Number:
            return value.numerator * per // value.denominator if problem.exact else value

        constant = per_x if convention.learn_bias else 0
        self._rows = [Row((*(counted(v, per_x) for v in x), constant)) for x in problem.X]
        self._ones = Row((per_x,) * len(problem.names) + (constant,))
        self._rates = {sign: counted(rate / per_x, per_w) for sign, rate in rates.items()}
        self.start = tuple(tuple(counted(v, per_w) for v in unit) for unit in problem.start)
        self._fixed = [0 if constant else unit[-1] * per_x for unit in self.start]

    def show(self, W: list[list[Number]], row: int) -> bool:
        """Apply the rule to `W` in place. Returns whether the row was a mistake."""
        problem, x, tie, fixed = self._problem, self._rows[row], self._tie, self._fixed
        y = problem.sign(row)
        if len(W) > 1:
            target, rate = problem.targets[row], self._rates[1]
            score, mistake, _ = learn_argmax(W, fixed, x, target, rate, False, tie, 0)
        elif problem.convention.rule == "no-input":
            score, mistake, _ = learn(W[0], fixed[0], x, y, 0, False, tie, 0)
            update(W[0], fixed[0], self._ones, y, self._rates[y] * mistake, False)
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
        return learn_argmax(W, self._fixed, x, y, 0, False, self._tie, 0)[2]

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
        per = self.per_x**2
        return tuple(self._divided([dot(x.values, z) for z in inputs], per) for x in inputs)

    def real_scores(self, scores: list[Number]) -> Vector:
        return self._divided(scores, self.per_x * self.per_w)

    def real(self, state: State) -> State:
        return tuple(self._divided(unit, self.per_w) for unit in state)

    def _divided(self, values: Vector | list[Number], per: int) -> Vector:
        return tuple(Fraction(v, per) for v in values) if self._problem.exact else tuple(values)
