"""Mark a student's table. Each cell is judged against the key, and against their own working."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from perceptron_lab.errors import InputError
from perceptron_lab.rules.numbers import exact_or_none, spell
from perceptron_lab.tracing.problem import Problem, class_cell, weight_names
from perceptron_lab.tracing.quiz.alignment import alignments, most_steps
from perceptron_lab.tracing.quiz.sheet import (
    Cell,
    ColumnRole,
    Line,
    Sheet,
    column_readings,
    read_answers,
    result,
)
from perceptron_lab.tracing.running import Trace, run
from perceptron_lab.tracing.steps import Step, Steps

CAUSES = {
    "tie": "another tie rule: the score is exactly 0",
    "doubled": "a doubled step, as from (y − ŷ) with labels ±1",
    "halved": "a halved step: with labels ±1, y − ŷ is ±2",
    "bias": "a forgotten bias",
    "sign": "a wrong sign",
    "needless": "updating after a right prediction",
    "missed": "no update after a mistake",
    "rate": "a forgotten learning rate",
    "input": "a forgotten input in the update",
}
# What can be said when no usual slip gives the number.
FINDINGS = {
    "blank": "the cell is empty",
    "unreadable": "the cell cannot be read",
    "class": "that is neither class",
    "copied": "it differs from the value it repeats",
    "arithmetic": "no usual slip gives that, so check the arithmetic",
}


class Slip(NamedTuple):
    """The first wrong cell of a step."""

    place: str
    column: str
    given: str
    expected: str  # what follows from the student's own earlier cells
    cause: str  # a key of CAUSES or FINDINGS


class MarkedStep(NamedTuple):
    step: int
    epoch: int
    row: int  # from 1, as in the table
    verdict: str  # "right", "follow-through", "wrong", "unreadable" or "missing"
    slip: Slip | None = None


class Marks(NamedTuple):
    steps: list[MarkedStep]
    columns: dict[str, str]  # what each column was read as
    ignored: list[str]  # the other columns
    lines: str  # what the lines were read as
    skipped: list[str]  # the places of lines that are not steps

    @property
    def credited(self) -> int:
        return sum(step.verdict in ("right", "follow-through") for step in self.steps)

    @property
    def slips(self) -> list[str]:
        return [step.slip.place for step in self.steps if step.slip]


def mark(key: Trace, sheet: Sheet) -> Marks:
    """A verdict on every step that the student gave, or should have given."""
    if not (key.problem.binary and key.problem.exact):
        raise InputError("Marking needs an exact run on two classes.")
    source, found = sheet.table.source, []
    if len(sheet.table) > 2 * most_steps(key.steps):  # allowing for headings and remarks
        raise InputError(
            f"{source} has {len(sheet.table):,} lines, but the exercise has {len(key.steps):,} "
            "steps. Is it the right file?"
        )
    for columns in column_readings(sheet, key.problem):
        lines, skipped = read_answers(sheet, columns)
        read_as = {name: _words(meaning) for name, meaning in columns.items()}
        ignored = [name for name in sheet.written if name not in columns]
        for match in alignments(lines, key.steps):
            steps = mark_lines(key, match.lines, match.updates_only)
            found.append(Marks(steps, read_as, ignored, match.words, match.skipped + skipped))
    if not found:
        raise InputError(
            f"{source}: the epoch, step or row numbers fit no order of this exercise, whose rows "
            f"are 1 to {len(key.problem.X)}. Mend them, or remove that column."
        )
    best = max(found, key=_rank)
    for other in found:
        if best.credited and _rank(other) == _rank(best) and other.slips != best.slips:
            raise InputError(
                f"{source} earns the same marks in two ways: {_ambiguity(best, other)}"
            )
    return best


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
        problem, self._integer_run = steps.problem, steps.integer_run
        self._problem, self._names = problem, weight_names(problem)
        self._state = list(problem.start[0])
        self._before = self._state[: len(self._names)]  # what a blank old weight repeats
        self.clean = 0  # steps in a row, up to now, that they left unchanged

    def take(self, step: Step, line: Line | None, updates_only: bool) -> tuple[str, Slip | None]:
        problem, convention, size = self._problem, self._problem.convention, len(self._names)
        cells = _Cells(line or Line("", {}))
        olds, true_before = [f"old {name}" for name in self._names], (*step.w_before, step.b_before)
        before = cells.numbers(olds, self._state[:size], true_before[:size], self._before)
        cells.set_cause("copied")
        *w, b = *before, *self._state[size:]
        products = [weight * x for weight, x in zip(w, step.x, strict=True)]
        (on_mistake,) = self._integer_run.real((self._integer_run.change(step.row)[:size],))
        sign = problem.sign(step.row)
        if line is None:
            excused = updates_only and convention.sign_of(sum(products) + b) == sign
            self.clean = self.clean + 1 if excused else 0
            return "" if excused else "missing", None

        self._before = before
        cells.label(problem, sign)
        dot = cells.number("w·x", sum(products), step.score - step.b_before)
        cells.set_cause(score_slip(dot, products, Fraction(0)))
        score = cells.number("score", dot + b, step.score)
        cells.set_cause(score_slip(score, products, b))
        predicted = cells.prediction(
            problem, convention.sign_of(score), convention.sign_of(step.score)
        )
        cells.set_cause("tie" if score == 0 else "sign")

        none = [Fraction(0)] * size
        expected, true = (
            on_mistake if wrong else none for wrong in (predicted != sign, step.mistake)
        )
        # At a score of 0, a change that only another tie rule explains is put down to that.
        tied = score == 0 and not ("prediction" in line.cells and predicted != sign)
        facts = on_mistake, sign * convention.rate_for(sign), tied, convention.learn_bias
        change = cells.numbers([f"Δ{name}" for name in self._names], expected, true, none)
        cells.set_cause(change_slip(change, expected, *facts))

        after = [weight + part for weight, part in zip(before, change, strict=True)]
        after = cells.numbers(self._names, after, (*step.w, step.b)[:size], before)
        moved = [new - old for new, old in zip(after, before, strict=True)]
        cells.set_cause(change_slip(moved, change, *facts))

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

    def set_cause(self, cause: str) -> None:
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


def score_slip(given: Fraction, products: Sequence[Fraction], b: Fraction) -> str:
    score = sum(products) + b
    if given == score - b:
        return "bias"
    flips = (score - 2 * term for term in (score, b, *products))
    return "sign" if given in flips else "arithmetic"


def change_slip(
    given: Sequence[Fraction],
    expected: Sequence[Fraction],
    on_mistake: Sequence[Fraction],
    step_size: Fraction,
    tied: bool,
    has_bias: bool,
) -> str:
    """Why a change (Δw..., Δb) is not the expected one. `step_size` is rate·y."""
    given, expected = list(given), list(expected)
    if not any(expected):
        if tied and given == list(on_mistake):
            return "tie"
        in_step = [abs(part) for part in given] == [abs(part) for part in on_mistake]
        return "needless" if in_step or sum(map(bool, given)) > 1 else "arithmetic"
    if not any(given) and tied:
        return "tie"
    guesses = [
        ("bias", [*expected[:-1], 0] if has_bias else None),
        ("missed", [0] * len(expected)),
        ("doubled", [2 * part for part in expected]),
        ("rate", [part / abs(step_size) for part in expected]),
        ("halved", [part / 2 for part in expected]),
    ]
    for cause, guess in guesses:
        if given == guess:
            return cause
    if [abs(part) for part in given] == [abs(part) for part in expected]:
        return "sign"
    return "input" if given == [step_size] * len(expected) else "arithmetic"


def _rank(marks: Marks) -> tuple[int, int, int]:
    return marks.credited, -len(marks.slips), -len(marks.steps)


def _words(meaning: ColumnRole) -> str:
    words = ", ".join(meaning.roles)
    if meaning.sign < 0:
        words = f"-{words}"
    return f"({words})" if len(meaning.roles) > 1 else words


def _ambiguity(one: Marks, other: Marks) -> str:
    for name, meaning in one.columns.items():
        if other.columns[name] != meaning:
            return f"column {name!r} may hold {meaning} or {other.columns[name]}. Rename it."
    return "its lines match the steps in more than one way. Add epoch and row columns."
