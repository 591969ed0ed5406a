"""Mark a student's table. Each cell is judged against the key, and against their own working."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from perceptron_lab.rules.numbers import exact_or_none, spell
from perceptron_lab.tracing.problem import Problem
from perceptron_lab.tracing.quiz.answers import Line
from perceptron_lab.tracing.quiz.cells import Cell, result
from perceptron_lab.tracing.quiz.slips import change_slip, score_slip
from perceptron_lab.tracing.record import Trace
from perceptron_lab.tracing.running import run
from perceptron_lab.tracing.steps import Step, Steps
from perceptron_lab.tracing.table import class_cell, weight_names


class Slip(NamedTuple):
    """The first wrong cell of a step."""

    place: str
    column: str
    given: str
    expected: str  # what follows from the student's own earlier cells
    cause: str  # a key of slips.CAUSES or slips.FINDINGS


class MarkedStep(NamedTuple):
    step: int
    epoch: int
    row: int  # from 1, as in the table
    verdict: str  # "right", "follow-through", "wrong", "unreadable" or "missing"
    slip: Slip | None = None


def mark_lines(key: Trace, given: dict[int, Line], updates_only: bool) -> list[MarkedStep]:
    """`given` has the student's lines by the index of their step."""
    problem = key.problem
    per_epoch = len(problem.order)
    last = max(given, default=0)
    epochs = max(len(key.mistakes), last // per_epoch + 1)
    steps = run(problem, epochs, stop=False).steps

    marked, student = [], _Student(steps)
    for index, step in enumerate(steps):
        # Their own clean epoch ends their table, even if the key goes on.
        ended = index >= len(key.steps) or (index % per_epoch == 0 and student.clean >= per_epoch)
        if ended and index > last:
            break
        verdict, slip = student.take(step, given.get(index), updates_only)
        if verdict:
            marked.append(MarkedStep(step.number, step.epoch, step.row + 1, verdict, slip))
    return marked


class _Student:
    """Follows the student's own weights, wherever their slips take them."""

    def __init__(self, steps: Steps) -> None:
        problem, self._machine = steps.problem, steps.machine
        self._problem, self._names = problem, weight_names(problem)
        self._state = list(problem.start[0])
        self._before = self._state[: len(self._names)]  # what a blank old weight repeats
        self.clean = 0  # steps in a row, up to now, that they left unchanged

    def take(self, step: Step, line: Line | None, updates_only: bool) -> tuple[str, Slip | None]:
        problem, convention, size = self._problem, self._problem.convention, len(self._names)
        cells = _Cells(line or Line("", {}))
        olds, true_before = [f"old {name}" for name in self._names], (*step.w_before, step.b_before)
        before = cells.numbers(olds, self._state[:size], true_before[:size], self._before)
        cells.blame("copied")
        *w, b = *before, *self._state[size:]
        products = [weight * x for weight, x in zip(w, step.x, strict=True)]
        (on_mistake,) = self._machine.real((self._machine.change(step.row)[:size],))
        sign = problem.sign(step.row)
        if line is None:
            excused = updates_only and convention.sign_of(sum(products) + b) == sign
            self.clean = self.clean + 1 if excused else 0
            return "" if excused else "missing", None

        self._before = before
        cells.label(problem, sign)
        dot = cells.number("w·x", sum(products), step.score - step.b_before)
        cells.blame(score_slip(dot, products, Fraction(0)))
        score = cells.number("score", dot + b, step.score)
        cells.blame(score_slip(score, products, b))
        predicted = cells.prediction(
            problem, convention.sign_of(score), convention.sign_of(step.score)
        )
        cells.blame("tie" if score == 0 else "sign")

        none = [Fraction(0)] * size
        expected, true = (
            on_mistake if wrong else none for wrong in (predicted != sign, step.mistake)
        )
        # At a score of 0, a change that only another tie rule explains is blamed on that.
        tied = score == 0 and not ("prediction" in line.cells and predicted != sign)
        facts = on_mistake, sign * convention.rate_for(sign), tied, convention.learn_bias
        change = cells.numbers([f"Δ{name}" for name in self._names], expected, true, none)
        cells.blame(change_slip(change, expected, *facts))

        after = [weight + part for weight, part in zip(before, change, strict=True)]
        after = cells.numbers(self._names, after, (*step.w, step.b)[:size], before)
        moved = [new - old for new, old in zip(after, before, strict=True)]
        cells.blame(change_slip(moved, change, *facts))

        self._state[:size] = after
        self.clean = 0 if any(moved) else self.clean + 1
        if cells.slip:
            return "unreadable" if cells.slip.cause == "unreadable" else "wrong", cells.slip
        return "right" if cells.as_key else "follow-through", None


class _Cells:
    """Reads one line cell by cell, noting the first that nothing explains."""

    def __init__(self, line: Line) -> None:
        self._line = line
        self.slip: Slip | None = None
        self.as_key = True

    def number(self, role: str, own: Any, key: Any, blank: Any = None) -> Any:
        """The value to carry on with: the student's, made exact if it is right."""
        cell = self._line.cells.get(role)
        if cell is None:
            return own
        value = cell.number if cell.text else blank
        for right in (own, key):
            if value is not None and _agrees(value, right):
                self.as_key &= right == key
                return right
        cause = "" if value is not None else "unreadable" if cell.text else "blank"
        self._note(cell, spell(cell.sign * own), cause, value)
        return own if value is None else value

    def numbers(self, roles: Sequence[str], *values: Sequence[Any]) -> list[Any]:
        return [self.number(*each) for each in zip(roles, *values, strict=True)]

    def prediction(self, problem: Problem, own: int, key: int) -> int:
        cell = self._line.cells.get("prediction")
        if cell is None:
            return own
        sign = _sign_meant(cell, problem, own)
        self.as_key &= sign == key
        if sign not in (own, key):
            expected = class_cell(problem, problem.classes[own > 0] if own else None)
            self._note(cell, expected, "" if sign is not None else _no_class(cell))
        return own if sign is None else sign

    def label(self, problem: Problem, right: int) -> None:
        cell = self._line.cells.get("label")
        if cell and cell.text and (sign := _sign_meant(cell, problem, right)) != right:
            expected = class_cell(problem, problem.classes[right > 0])
            self._note(cell, expected, "copied" if sign else _no_class(cell))

    def blame(self, cause: str) -> None:
        """Give a cause to a slip just found."""
        if self.slip and not self.slip.cause:
            self.slip = self.slip._replace(cause=cause)

    def _note(self, cell: Cell, expected: str, cause: str, value: Any = None) -> None:
        # Of a vector or a line of working, show only the number at fault.
        partial = cell.number is not None and exact_or_none(cell.text.replace(",", ".")) is None
        given = spell(cell.sign * value) if partial and value is not None else cell.text
        self.slip = self.slip or Slip(self._line.place, cell.column, given, expected, cause)


def _agrees(given: Fraction, right: Fraction) -> bool:
    """Equal, but for a spreadsheet's rounding or for rounding to three or more decimals."""
    close = abs(given - right) * 10**12 <= 1 + abs(right)
    return close or any(given == round(right, places) for places in range(3, 12))


def _no_class(cell: Cell) -> str:
    return "class" if cell.number is not None else "unreadable" if cell.text else "blank"


def _sign_meant(cell: Cell, problem: Problem, expected: int) -> int | None:
    words = {str(label).casefold(): 2 * k - 1 for k, label in enumerate(problem.classes)}
    low, high = problem.convention.codes
    if cell.number is None:
        return ({"tie": 0, "+": 1} | words).get(result(cell.text).casefold())
    if cell.number == 0 and expected == 0 and low != 0:
        return 0  # sign(0) = 0
    labels = {exact_or_none(label): 2 * k - 1 for k, label in enumerate(problem.classes)}
    return (labels | {low: -1, high: 1}).get(cell.number)
