"""Mark a student's table: find the reading of it that does best, and add up its marks."""

from collections.abc import Iterator
from fractions import Fraction
from math import floor
from typing import NamedTuple

from perceptron_lab.errors import InputError
from perceptron_lab.rules.stopping import Stop
from perceptron_lab.tracing.problem import Problem, weight_names
from perceptron_lab.tracing.quiz.alignment import Alignment, alignments, most_steps, row_written
from perceptron_lab.tracing.quiz.answers import COUNTS, read_answers
from perceptron_lab.tracing.quiz.cells import Cell, Line
from perceptron_lab.tracing.quiz.columns import ColumnRole, column_readings
from perceptron_lab.tracing.quiz.sheet import Sheet
from perceptron_lab.tracing.quiz.step import (
    Slip,
    Student,
    Worked,
    check_markable,
    input_roles,
    is_due,
    sign_meant,
)
from perceptron_lab.tracing.running import Trace
from perceptron_lab.tracing.steps import Step

UPDATES_SHARE = Fraction(4, 5)  # of the marks; the rest is for the steps that change nothing
MOST_FOR_A_SLIP = Fraction(1, 5)
CREDITED = ("right", "follow-through")


class MarkedStep(NamedTuple):
    step: int
    epoch: int
    row: int  # from 1, as in the table
    verdict: str  # "right", "follow-through", "wrong", "unreadable" or "missing"
    slip: Slip | None = None


class Marks(NamedTuple):
    credited: float  # to two decimals
    out_of: int  # the number of steps in the key
    steps: list[MarkedStep]
    columns: dict[str, str]  # what each column was read as
    ignored: list[str]  # the other columns
    lines: str  # what the lines were read as
    skipped: list[str]  # the places of lines that are not steps

    @property
    def slips(self) -> list[str]:
        return [step.slip.place for step in self.steps if step.slip]


class _Taken(NamedTuple):
    marked: MarkedStep
    worked: Worked
    listed: bool  # false for a step that needs no line, as in a list of the updates
    reached: bool  # false past the student's last answer

    @property
    def right(self) -> bool:
        return self.marked.verdict in CREDITED


def mark(key: Trace, sheet: Sheet) -> Marks:
    """The marks, with a verdict on every step that the student gave or should have given."""
    check_markable(key.problem)
    source, found = sheet.source, []
    if not key.steps:
        raise InputError("The exercise has no step to mark: its start is right on every row.")
    if len(sheet.places) > 2 * most_steps(key.steps):  # allowing for headings and remarks
        raise InputError(
            f"{source} has {len(sheet.places):,} lines, but the exercise has {len(key.steps):,} "
            "steps. Is it the right file?"
        )
    for marks in _readings(key, sheet):
        if marks.credited == marks.out_of:
            return marks
        found.append(marks)
    if not found:
        raise InputError(
            f"{source}: the epoch, step or row numbers fit no order of this exercise, whose rows "
            f"are 1 to {len(key.problem.X)}. Mend them, or remove that column."
        )
    best = max(found, key=_rank)
    for other in found:
        if best.credited and _rank(other) == _rank(best) and other.slips != best.slips:
            for name, meaning in best.columns.items():
                if {meaning, other.columns[name]} == {"label", "prediction"}:
                    raise InputError(
                        f"{source} earns the same marks in two ways: column {name!r} may hold "
                        f"{meaning} or {other.columns[name]}. Rename it."
                    )
    return best


def _readings(key: Trace, sheet: Sheet) -> Iterator[Marks]:
    steps, problem = list(key.steps), key.problem
    readings = [(each, *read_answers(sheet, each)) for each in column_readings(sheet, problem)]
    if all(_is_another_exercise(lines, problem) for _, lines, _ in readings):
        raise InputError(
            f"{sheet.source} is the table of another exercise: its inputs or labels are not this "
            "one's. Repeat the options that made the exercise, and check the file."
        )
    for columns, lines, skipped in readings:
        read_as = {name: _words(meaning) for name, meaning in columns.items()}
        ignored = [name for name in sheet.written if name not in columns]
        for match in alignments(lines, key.steps):
            taken = list(_follow(key, steps, match))
            credited = floor(100 * len(steps) * _share(taken, steps, match.has_working)) / 100
            yield Marks(
                credited=int(credited) if credited.is_integer() else credited,
                out_of=len(steps),
                steps=[step.marked for step in taken if step.listed],
                columns=read_as,
                ignored=ignored,
                lines=match.words,
                skipped=match.skipped + skipped,
            )


def _is_another_exercise(lines: list[Line], problem: Problem) -> bool:
    """Whether two or more of the rows written, and at least half, are not in the exercise."""
    roles, known = input_roles(problem), {}
    for line in lines:
        inputs = [line.cells.get(role) for role in roles]
        x = {k: cell for k, cell in enumerate(inputs) if cell and cell.number is not None}
        label = line.cells.get("label")
        sign = sign_meant(label, problem, 1) if label else None
        if x and (written := (sign, *x.items())) not in known:
            known[written] = any(
                sign in (None, problem.sign(row)) and all(x[k].agrees(values[k]) for k in x)
                for row, values in enumerate(problem.X)
            )
    foreign = list(known.values()).count(False)
    return foreign >= max(2, len(known) / 2)


def _follow(key: Trace, steps: list[Step], match: Alignment) -> Iterator[_Taken]:
    """The student's run, to its own end or as far past the key's as they took it."""
    problem, size = key.problem, len(key.problem.order)
    given = {*COUNTS, "label", *input_roles(problem)}
    answered = {
        index
        for index, line in match.lines.items()
        if any(cell.text for role, cell in line.cells.items() if role not in given)
    }
    last = max(answered, default=-1)
    names = weight_names(problem)
    outcomes = {*names, *(f"Δ{name}" for name in names)}
    unchanged = Line("", {name: Cell("", None, name) for name in names})
    student, clean, faultless = Student(problem, problem.start[0]), 0, True
    for index in range(most_steps(key.steps) if key.outcome == Stop.CONVERGED else len(steps)):
        line = match.lines.get(index)
        step = steps[index] if index < len(steps) else None
        if problem.mistake_seed is None:
            row, finished = key.steps.row_at(index), index % size == 0 and clean >= size
        else:  # They may pick any misclassified row.
            due = [row for row in problem.order if is_due(problem, student.weights, row)]
            picked = row_written(line, problem) if line else None
            row = picked if picked is not None else step.row if step else min(due, default=0)
            step, finished = step if step and step.row == row else None, False
            if not due:
                return
        past_key = index >= len(steps)
        if (finished and past_key) or (index > last and (finished or past_key)):
            return
        applies = not problem.convention.batch or index % size == size - 1
        slip = None
        if line and index in answered:
            worked = student.take(row, line, step, applies)
            slip, listed = worked.slip, True
            if problem.mistake_seed is not None and row not in due:
                slip = slip or Slip(line.place, "row", str(row + 1), str(due[0] + 1), "picked")
            verdict = "right" if worked.as_key or faultless else "follow-through"
            if slip:
                verdict = "unreadable" if slip.cause == "unreadable" else "wrong"
            elif worked.due and not outcomes & line.cells.keys():
                verdict = "missing"  # the last line of a table of the weights before each step
        else:
            worked = student.take(row, unchanged if index < last else Line("", {}), step, applies)
            # An empty line says "no change" only in a table that has no working.
            excused = match.updates_only or (line is not None and not match.has_working)
            verdict = "right" if excused and not worked.due else "missing"
            listed = verdict == "missing" or line is not None
        faultless &= verdict == "right"
        clean = clean + 1 if worked.quiet and verdict != "missing" else 0
        marked = MarkedStep(index + 1, index // size + 1, row + 1, verdict, slip)
        yield _Taken(marked, worked, listed, index <= last)


def _share(taken: list[_Taken], key: list[Step], working: bool) -> Fraction:
    """The part of the marks that a table earns."""
    faults = [step for step in taken if not step.right]
    updates = [s for s in taken if s.worked.right_update or (s.worked.due and not s.right)]
    others = [s for s in taken if not (s.worked.right_update or (s.worked.due and not s.right))]
    key_updates = sum(step.updated for step in key)
    key_others = len(key) - key_updates

    earned = sum(step.right for step in updates)
    needless = sum(step.worked.moved and not step.right for step in others)
    on_updates = Fraction(earned, max(key_updates, len(updates) + needless, 1))
    # Counted against the key's steps, so that more lines neither add marks nor dilute faults.
    right = sum(step.right for step in others if step.listed or earned)
    wrong = sum(not step.right for step in others)
    on_others = Fraction(max(0, min(right, key_others - wrong)), key_others or 1)
    weight = UPDATES_SHARE if key_updates and key_others else Fraction(key_updates > 0)
    share = weight * on_updates + (1 - weight) * on_others

    shown = [step.worked for step in taken if step.marked.verdict != "missing"]
    right_updates = sum(worked.right_update for worked in shown)
    # A slip in the first update may end the run, and leave no other update to get right. The
    # final weights alone can look the same, so a longer exercise needs more to go by.
    final = [*key[-1].w, key[-1].b][: len(taken[-1].worked.after)]
    its_own = all(step.listed for step in taken) and taken[-1].worked.after != final
    by_rule = any(w.moved and (w.due or (w.slip and w.slip.cause == "needless")) for w in shown)
    tried = by_rule and (key_updates == 1 or working or its_own)
    began = right_updates or not key_updates or tried
    honest = all(step.reached and step.worked.plausible for step in faults)
    if began and honest and len(faults) <= max(right_updates, 1):
        return max(share, 1 - MOST_FOR_A_SLIP * len(faults))
    return share


def _rank(marks: Marks) -> tuple[float, int, int, float]:
    """A reading within one slip of full marks, or else the one that explains the most lines."""
    right = sum(step.verdict in CREDITED for step in marks.steps)
    nearly_full = round(marks.credited * 100) >= 100 * marks.out_of * (1 - MOST_FOR_A_SLIP)
    return marks.credited if nearly_full else 0, right, -len(marks.slips), marks.credited


def _words(meaning: ColumnRole) -> str:
    words = ", ".join(meaning.roles)
    if meaning.sign < 0:
        words = f"-{words}"
    return f"({words})" if len(meaning.roles) > 1 else words
