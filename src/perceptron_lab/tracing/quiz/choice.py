"""Mark a table under each plausible reading, and keep the one that credits the most."""

from typing import NamedTuple

from perceptron_lab.errors import InputError
from perceptron_lab.tracing.quiz.alignment import alignments, most_steps
from perceptron_lab.tracing.quiz.answers import read_answers
from perceptron_lab.tracing.quiz.columns import Meaning, column_readings
from perceptron_lab.tracing.quiz.marking import MarkedStep, mark_lines
from perceptron_lab.tracing.quiz.sheet import Sheet
from perceptron_lab.tracing.record import Trace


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
    if len(sheet.table) > 2 * most_steps(key.steps):  # with room for headings and remarks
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
    best = max(found, key=_merit)
    for other in found:
        if best.credited and _merit(other) == _merit(best) and other.slips != best.slips:
            raise InputError(f"{source} earns the same marks in two ways: {_doubt(best, other)}")
    return best


def _merit(marks: Marks) -> tuple[int, int, int]:
    return marks.credited, -len(marks.slips), -len(marks.steps)


def _words(meaning: Meaning) -> str:
    words = "-" * (meaning.sign < 0) + ", ".join(meaning.roles)
    return f"({words})" if len(meaning.roles) > 1 else words


def _doubt(one: Marks, other: Marks) -> str:
    for name, meaning in one.columns.items():
        if other.columns[name] != meaning:
            return f"column {name!r} may hold {meaning} or {other.columns[name]}. Rename it."
    return "its lines match the steps in more than one way. Add epoch and row columns."
