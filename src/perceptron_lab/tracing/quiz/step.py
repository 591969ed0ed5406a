"""Mark one step, and name its slip. Each cell is judged by the student's own earlier cells."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from perceptron_lab.errors import InputError
from perceptron_lab.rules.numbers import exact, exact_or_none, spell
from perceptron_lab.rules.update import TIES, is_mistake, update
from perceptron_lab.rules.vectors import Number, Row
from perceptron_lab.tracing.problem import Problem, class_cell, weight_names
from perceptron_lab.tracing.quiz.cells import Cell, Line, read_cell, result, simplest
from perceptron_lab.tracing.steps import Step

CAUSES = {
    "tie": "another tie rule: the score is exactly 0",
    "margin": "a forgotten margin",
    "doubled": "a doubled step, as from (y − ŷ) with labels ±1",
    "halved": "a halved step: with labels ±1, y − ŷ is ±2",
    "bias": "a forgotten bias",
    "sign": "a wrong sign",
    "needless": "updating after a right prediction",
    "early": "updating before the end of the epoch",
    "missed": "no update after a mistake",
    "rate": "a forgotten learning rate",
    "input": "a forgotten input in the update",
    "row": "the inputs of the row above or below",
}
# What can be said when no usual slip gives the number.
FINDINGS = {
    "unreadable": "the cell cannot be read",
    "class": "that is neither class",
    "picked": "that row is already right",
    "copied": "it differs from the value it repeats",
    "arithmetic": "no usual slip gives that, so check the arithmetic",
}

Numbers = list[Number]


class Slip(NamedTuple):
    """The first wrong cell of a step."""

    place: str
    column: str
    given: str
    expected: str  # what follows from the student's own earlier cells
    cause: str  # a key of CAUSES or FINDINGS


def describe(slip: Slip, with_answer: bool = True) -> str:
    cell = f"{slip.column} on {slip.place} is" if slip.place else f"{slip.column} is"
    if slip.cause == "unreadable":
        return f"{cell} {slip.given!r}, which cannot be read"
    reason = FINDINGS.get(slip.cause) or f"likely {CAUSES[slip.cause]}"
    if not with_answer:
        return f"{cell} not {slip.given or 'unchanged'}; {reason}"
    return f"{cell} {slip.given or 'blank'}, not {slip.expected}; {reason}"


def mark_step(
    problem: Problem, row: int, before: Sequence[object], score: object, after: Sequence[object]
) -> Slip | None:
    """The first slip in a student's score and new weights for one row, counted from 0.

    `before` is (w1, ..., wd, b), and `after` has a value for each weight that is learned. The
    answers may be numbers or text as typed. A blank weight is unchanged, and a blank score is not
    marked.
    """
    check_markable(problem)
    names = weight_names(problem)
    if problem.convention.batch:
        raise InputError("A step of a batch cannot be marked apart from its epoch.")
    if len(before) != len(problem.start[0]) or len(after) != len(names):
        raise InputError(
            f"Give {len(problem.start[0])} weights before the step, and {len(names)} after it."
        )
    answers = zip(["score", *names], [score, *after], strict=True)
    cells = {r: read_cell("" if v is None else str(v).strip(), r)[0] for r, v in answers}
    student = Student(problem, [exact(weight, "A weight") for weight in before])
    return student.take(row, Line("", cells)).slip


def check_markable(problem: Problem) -> None:
    if not (problem.binary and problem.exact):
        raise InputError("Marking needs an exact run on two classes.")


def input_roles(problem: Problem) -> list[str]:
    return [f"input {name}" for name in problem.names]


def predicted_sign(problem: Problem, score: Number) -> int:
    """+1 or -1, or 0 for a score that counts as neither class."""
    tie, margin = TIES[problem.convention.tie], simplest(problem.convention.margin)
    return next((sign for sign in (1, -1) if not is_mistake(score, sign, tie, margin)), 0)


def is_due(problem: Problem, weights: Sequence[Number], row: int) -> bool:
    """Whether the row calls for a change to these weights, (w1, ..., wd, b)."""
    score = sum(w * x for w, x in zip(weights, (*problem.X[row], 1), strict=True))
    delta = problem.convention.rule == "delta"
    return bool((score if delta else predicted_sign(problem, score)) != problem.sign(row))


class Worked(NamedTuple):
    slip: Slip | None
    as_key: bool
    due: bool  # whether the weights should have changed
    moved: bool  # whether they did, as written
    right_update: bool
    plausible: bool  # false if several numbers are wrong, and no usual slip gives them
    quiet: bool  # whether the student found nothing to change
    x: Numbers
    after: Numbers  # made exact where they are right
    written: Numbers
    pending: Numbers  # a batch's changes so far


class Student:
    """Follows the student's own weights, wherever their slips take them."""

    def __init__(self, problem: Problem, start: Sequence[Number]) -> None:
        self._problem, self._names = problem, weight_names(problem)
        self._roles = {when: [when + name for name in self._names] for when in ("old ", "Δ")}
        self._inputs = input_roles(problem)
        self._copies: dict[int, Numbers] = {}  # each row as they last wrote it
        self._rates = {sign: simplest(problem.convention.rate_for(sign)) for sign in (-1, 1)}
        weights, size = list(map(simplest, start)), len(self._names)
        self._fixed = weights[size:]
        self._exact = self._written = weights[:size]
        self._pending: Numbers = [0] * size
        self._sound = True  # whether a batch's changes so far are right

    @property
    def weights(self) -> Numbers:
        return [*self._exact, *self._fixed]

    def take(self, row: int, line: Line, key: Step | None = None, applies: bool = True) -> Worked:
        """`applies` is false within a batch. A cell that agrees with `key` is right as well."""
        worked = self._work(row, line, key, applies, rounded=False)
        if worked.slip:  # They may have gone on from their rounded numbers.
            again = self._work(row, line, key, applies, rounded=True)
            worked = worked if again.slip else again
        self._copies[row], self._pending = worked.x, worked.pending
        self._exact, self._written = worked.after, worked.written
        self._sound = applies or (self._sound and not worked.slip)
        return worked

    def _work(self, row: int, line: Line, key: Step | None, applies: bool, rounded: bool) -> Worked:
        problem, convention, size = self._problem, self._problem.convention, len(self._names)
        cells, none = _Cells(problem, line, rounded), [0] * size
        sign, true_x = problem.sign(row), list(map(simplest, problem.X[row]))
        # A row that was miscopied once, and copied on from there, is one slip.
        x = cells.numbers(self._inputs, true_x, self._copies.get(row, true_x))
        # Two places cannot show an update at a rate of 0.001, so they would pass any weights.
        on_mistake = self._change(x, sign, sign)
        cells.smallest_change = min(filter(None, map(abs, on_mistake)), default=None)
        key_before = (*key.w_before, key.b_before)[:size] if key else None
        own = self._written if rounded else self._exact
        before = cells.numbers(self._roles["old "], own, key_before)
        cells.label(sign)
        cells.blame("copied")

        *w, b = before + self._fixed
        products = [weight * value for weight, value in zip(w, x, strict=True)]
        dot = cells.number("w·x", sum(products), key and key.score - key.b_before)
        cells.blame(cells.slip and score_slip(dot, products, 0))
        score = cells.number("score", dot + b, key and key.score)
        cells.blame(cells.slip and score_slip(score, products, b))
        predicted = cells.prediction(score, key and key.score)
        undecided = convention.margin and not predicted_sign(problem, score)
        edge = "margin" if undecided else "tie" if score == 0 else ""
        cells.blame(edge or "sign")

        if convention.rule == "delta":
            on_mistake = expected = self._change(x, sign, sign - score)
            sound = self._sound and not cells.slip
        else:
            expected = on_mistake if predicted != sign else none
            mistake = predicted_sign(problem, sum(products) + b) != sign
            sound = self._sound and mistake == (predicted != sign)
        # A change that only another tie rule, or no margin, explains is put down to that.
        if "prediction" in line.cells and predicted != sign:
            edge = ""

        def cause(given: Numbers, right: Numbers) -> str:
            step_size = sign * self._rates[sign]
            found = change_slip(given, right, on_mistake, step_size, edge, convention.learn_bias)
            beside = (problem.X[(row + k) % len(problem.X)] for k in (-1, 1))
            others = (self._change(other, sign, sign) for other in beside)
            return "row" if found == "arithmetic" and any(right) and given in others else found

        key_after = (*key.w, key.b)[:size] if key else None
        key_change = None
        if key_before and key_after and not convention.batch and self._roles["Δ"][0] in line.cells:
            key_change = _less(key_after, key_before)
        earlier = cells.wrong
        change = cells.numbers(self._roles["Δ"], expected, key_change, none)
        cells.blame(cells.slip and cause(change, expected))

        pending = [total + part for total, part in zip(self._pending, change, strict=True)]
        applied = pending if applies else none
        follows = [weight + part for weight, part in zip(before, applied, strict=True)]
        after = cells.numbers(self._names, follows, key_after, before)
        moved = _less(after, before)
        early = not applies and any(moved) and moved == change
        cells.blame(cells.slip and ("early" if early else cause(moved, applied)))

        unwritten = after if any(moved) else self._written
        written = [cells.written(*each) for each in zip(self._names, unwritten, strict=True)]
        changed = any(moved) and written != self._written
        due = applies and (any(expected) or any(self._pending))
        # A return to the key's weights is an update only if one number had strayed from them.
        rejoined = bool(key and key_before and key.updated and after == list(key_after or ()))
        rejoined = rejoined and sum(map(bool, _less(before, key_before or ()))) <= 1
        followed = due and sound and not cells.left_own(self._roles["Δ"], self._names)
        return Worked(
            slip=cells.slip,
            as_key=key is not None and cells.as_key,
            due=due,
            moved=changed,
            right_update=changed and cells.wrong == earlier and (followed or rejoined),
            plausible=cells.plausible,
            quiet=not any(change) and not any(moved),
            x=x,
            after=after,
            written=written,
            pending=none if applies or early else pending,
        )

    def _change(self, x: Sequence[Number], sign: int, factor: Number) -> Numbers:
        inputs = [1] * len(x) if self._problem.convention.rule == "no-input" else x
        change: Numbers = [0] * (len(x) + 1)
        update(change, 0, Row((*inputs, 1)), factor, self._rates[sign], False)
        return change[: len(self._names)]


def _less(these: Sequence[Number], those: Sequence[Number]) -> Numbers:
    return [this - simplest(that) for this, that in zip(these, those, strict=True)]


class _Cells:
    """Reads one line cell by cell, noting the first that nothing explains."""

    def __init__(self, problem: Problem, line: Line, rounded: bool) -> None:
        self._problem, self._line, self._rounded = problem, line, rounded
        self._not_own: set[str] = set()
        self._blamed = 0
        self.slip: Slip | None = None
        self.wrong = 0
        self.smallest_change: Number = None  # rounding must lose less than half of it
        self.as_key = self.plausible = True

    def number(self, role: str, own: Number, key: Number, blank: Number = None) -> Number:
        """The value to carry on with: the student's, made exact if it is right."""
        cell = self._line.cells.get(role)
        if cell is None or (not cell.text and blank is None):
            return own
        if not cell.text:
            cell = cell._replace(number=blank)
        if self._agrees(cell, own):
            self.as_key &= key is None or self._agrees(cell, key)
            # A score that is rounded to 0 is still no tie.
            return cell.number if self._rounded and (cell.number or role != "score") else own
        self._not_own.add(role)
        if key is not None and self._agrees(cell, key):
            return simplest(key)
        cause = "unreadable" if cell.number is None else ""
        self._note(cell, self._problem.convention.spell(cell.sign * Fraction(own)), cause)
        return own if cell.number is None else cell.number

    def numbers(
        self,
        roles: Sequence[str],
        own: Numbers,
        key: Sequence[Number] | None,
        blank: Numbers | None = None,
    ) -> Numbers:
        nothing = [None] * len(roles)
        cells = zip(roles, own, key or nothing, blank or nothing, strict=True)
        return [self.number(*each) for each in cells]

    def written(self, role: str, value: Number) -> Number:
        cell = self._line.cells.get(role)
        return value if cell is None or cell.number is None else cell.number

    def left_own(self, *roles: Sequence[str]) -> bool:
        """Whether any of these cells fails to follow from the student's own working."""
        return any(self._not_own.intersection(each) for each in roles)

    def prediction(self, score: Number, key_score: Number) -> int:
        problem, cell = self._problem, self._line.cells.get("prediction")
        own = predicted_sign(problem, score)
        if cell is None or not cell.text:
            return own
        key = own if key_score is None else predicted_sign(problem, key_score)
        sign = sign_meant(cell, problem, own)
        self.as_key &= sign == key
        if sign not in (own, key):
            expected = class_cell(problem, problem.classes[own > 0] if own else None)
            self._note(cell, expected, "" if sign is not None else _no_class(cell))
        return own if sign is None else sign

    def label(self, right: int) -> None:
        problem, cell = self._problem, self._line.cells.get("label")
        if cell and cell.text and (sign := sign_meant(cell, problem, right)) != right:
            expected = class_cell(problem, problem.classes[right > 0])
            self._note(cell, expected, "copied" if sign else _no_class(cell))

    def blame(self, cause: str | None) -> None:
        """Give a cause to the wrong cells just found."""
        if self.wrong - self._blamed > 1 and cause not in CAUSES:
            self.plausible = False
        self._blamed = self.wrong
        if self.slip and cause and not self.slip.cause:
            self.slip = self.slip._replace(cause=cause)

    def _agrees(self, cell: Cell, right: Number) -> bool:
        change = self.smallest_change
        return cell.agrees(right) and (change is None or 2 * abs(cell.number - right) < change)

    def _note(self, cell: Cell, expected: str, cause: str) -> None:
        given = cell.text
        # Of a vector or a line of working, show only the number at fault.
        if given and cell.number is not None and exact_or_none(given.replace(",", ".")) is None:
            given = spell(cell.sign * cell.number)
        self.slip = self.slip or Slip(self._line.place, cell.column, given, expected, cause)
        self.wrong += 1


def _no_class(cell: Cell) -> str:
    return "unreadable" if cell.number is None else "class"


def sign_meant(cell: Cell, problem: Problem, expected: int) -> int | None:
    low, high = problem.convention.codes
    if cell.number is None:
        words = {str(label).casefold(): 2 * k - 1 for k, label in enumerate(problem.classes)}
        signs = {"tie": 0, "undecided": 0, "+": 1, "-": -1}
        return (signs | words).get(result(cell.text).casefold())
    if cell.number == 0 and expected == 0 and low != 0:
        return 0  # sign(0) = 0
    if cell.number in (low, high):
        return 1 if cell.number == high else -1
    labels = {exact_or_none(label): 2 * k - 1 for k, label in enumerate(problem.classes)}
    return labels.get(cell.number)


def score_slip(given: Number, products: Numbers, b: Number) -> str:
    score = sum(products) + b
    if given == score - b:
        return "bias"
    flips = (score - 2 * term for term in (score, b, *products))
    return "sign" if given in flips else "arithmetic"


def change_slip(
    given: Numbers,
    expected: Numbers,
    on_mistake: Numbers,
    step_size: Number,
    edge: str,
    has_bias: bool,
) -> str:
    """Why a change (Δw..., Δb) is not the expected one.

    `step_size` is rate·y. `edge` is "tie" or "margin" if that decided whether to update.
    """
    if not any(expected):
        if edge and given == on_mistake:
            return edge
        in_step = [abs(part) for part in given] == [abs(part) for part in on_mistake]
        return "needless" if in_step else "arithmetic"
    if not any(given) and edge:
        return edge
    guesses = [
        ("bias", [*expected[:-1], 0] if has_bias else None),
        ("missed", [0] * len(expected)),
        ("doubled", [2 * part for part in expected]),
        ("rate", [Fraction(part, abs(step_size) or 1) for part in expected]),
        ("halved", [Fraction(part, 2) for part in expected]),
    ]
    for cause, guess in guesses:
        if given == guess:
            return cause
    if [abs(part) for part in given] == [abs(part) for part in expected]:
        return "sign"
    return "input" if given == [step_size] * len(expected) else "arithmetic"
