"""`lab.quiz`: an exercise as the student's sheet and the teacher's key, in each format."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

from perceptron_lab.errors import InputError
from perceptron_lab.rules.stopping import Stop
from perceptron_lab.tracing import report, running
from perceptron_lab.tracing.explanation import convention_line
from perceptron_lab.tracing.problem import RULES, Problem, class_cell, weight_names
from perceptron_lab.tracing.quiz.exercises import make_exercise
from perceptron_lab.tracing.running import Trace
from perceptron_lab.writing import moodle
from perceptron_lab.writing.document import Block, Heading, Math, Paragraph, TableBlock, math
from perceptron_lab.writing.formats import render
from perceptron_lab.writing.spreadsheets import csv_form, xlsx_form

if TYPE_CHECKING:
    from perceptron_lab.tracing.quiz.marking import Marks

# A table's epochs are a multiple of this, so that its length does not tell when the run ends.
_EPOCHS_ROUNDED_TO = 4


@dataclass(frozen=True)
class Quiz:
    """An exercise whose answer is `run`, a result of `lab.trace`. Printing it gives the sheet."""

    run: Trace
    title: str = "Exercise"
    student: str = ""
    seed: int | None = None  # shown in the key only

    def sheet(self, format: str = "text", *, standalone: bool = False) -> str | bytes:
        """As "text", "markdown", "latex", "html", "csv", "json", "moodle", or "xlsx" in bytes."""
        return sheets([self], format, standalone=standalone)

    def key(self, format: str = "text", *, standalone: bool = False) -> str:
        """The worked table, as "text", "markdown", "latex", "html" or "csv"."""
        return keys([self], format, standalone)

    def mark(self, path: str | Path) -> "Marks":
        """Mark a student's CSV or xlsx table."""
        from perceptron_lab.data.table import ReadOptions
        from perceptron_lab.tracing.quiz.marking import mark
        from perceptron_lab.tracing.quiz.sheet import read_sheet

        return mark(self.run, read_sheet(str(path), ReadOptions()))

    def __str__(self) -> str:
        return str(self.sheet())

    def _repr_html_(self) -> str:
        return str(self.sheet("html"))


def quiz(
    seed: int = 0,
    updates: int = 3,
    ties: bool = False,
    rows: int = 4,
    inputs: int = 2,
    *,
    title: str = "Exercise",
    **settings: Any,
) -> Quiz:
    """Draw an exercise on small whole numbers.

    It converges after exactly this many updates, and has a score of 0 only with `ties`.
    `settings` go to `lab.trace`.

    >>> sum(quiz(7, updates=4).run.mistakes)
    4
    """
    return Quiz(make_exercise(seed, updates, ties, rows, inputs, **settings), title, seed=seed)


def sheets(
    quizzes: Sequence[Quiz], format: str, with_key: bool = False, standalone: bool = False
) -> str | bytes:
    """Each on a new page. A spreadsheet holds one sheet."""
    if format == "moodle":
        questions = {f"Exercise {n}": _cloze(each.run) for n, each in enumerate(quizzes, 1)}
        title, *others = {each.title for each in quizzes}
        return moodle.question_bank("Exercises" if others else title, questions)
    if format == "json":
        return json.dumps({"exercises": [_record(each, with_key) for each in quizzes]})
    if format in ("csv", "xlsx"):
        if with_key:
            raise InputError("A spreadsheet holds one table. Give --key FILE for the key.")
        (only,) = quizzes
        lines = [only.title, f"Name: {only.student}", *map("".join, _instructions(only.run))]
        return (csv_form if format == "csv" else xlsx_form)(lines, _blank_table(only.run))
    blocks: list[Block] = []
    for each in quizzes:
        blocks += [
            Heading(each.title, new_page=bool(blocks)),
            Paragraph(f"Name: {each.student or '_' * 40}"),
            *_instructions(each.run),
            _blank_table(each.run),
        ]
    if with_key:
        blocks += [block for each in quizzes for block in _answers(each, new_page=True)]
    return render(blocks, format, standalone)


def keys(quizzes: Sequence[Quiz], format: str, standalone: bool = False) -> str:
    blocks = [block for n, each in enumerate(quizzes) for block in _answers(each, new_page=n > 0)]
    return render(blocks, format, standalone)


def _answers(quiz: Quiz, new_page: bool) -> list[Block]:
    seed = "" if quiz.seed is None else f" with seed {quiz.seed}"
    return [
        Heading(f"Answer key: {quiz.student or quiz.title}{seed}", new_page),
        *report.document(quiz.run, report.ReportOptions()),
    ]


def _record(quiz: Quiz, with_key: bool) -> dict[str, Any]:
    table = _blank_table(quiz.run)
    record = {
        "title": quiz.title,
        "instructions": list(map("".join, _instructions(quiz.run))),
        "data": _data(quiz.run.problem),
        "columns": table.header,
        "lines": list(table.rows()),
    }
    if with_key:
        record["key"] = json.loads(quiz.run.table("json"))
    return record


def _rule(run: Trace) -> list[Paragraph]:
    problem, convention = run.problem, run.problem.convention
    # The table gives the order, and its seed would be the exercise's.
    lines = [convention_line(replace(problem, shuffle_seed=None, mistake_seed=None))]
    if problem.binary:
        score = "score = w·x + b" if convention.learn_bias else "score = w·x"
        pieces = ["For each row, ", Math(score)]
        if problem.has_bias and not convention.learn_bias:
            pieces.append(" minus the threshold")
        pieces += [". The prediction ", Math("ŷ"), " is ", convention.code(1)]
        pieces += [" for a score above ", math(convention.margin), ", and ", convention.code(-1)]
        pieces += [" for one below ", math(-convention.margin), "; ", Math("y"), " is the label."]
        if convention.learn_bias:
            formula = f"b ← b + rate·{RULES[convention.rule].removesuffix('·x')}"
            pieces += [" The bias changes with the weights: ", Math(formula), "."]
        lines.append(Paragraph(*pieces))
    return lines


def _instructions(run: Trace) -> list[Paragraph]:
    if run.problem.mistake_seed is not None:
        rows = (f"row {i} is ({', '.join(x)}), label {y}" for i, *x, y in _data(run.problem))
        task = (
            f"The data: {'; '.join(rows)}. At each step, take the first misclassified row of those "
            "to try. Stop when no row is misclassified, or the table is full."
        )
    elif run.problem.convention.rule == "delta":
        task = (
            "The error is the label minus the score. Fill in every line, exactly or to two decimal "
            "places or more."
        )
    else:
        task = (
            "Fill in the lines in order, until a whole epoch has no mistake or the table is full."
        )
    return [*_rule(run), Paragraph(task, " Write the weights as they are after each step.")]


def _data(problem: Problem) -> list[list[str]]:
    return [
        [str(i + 1), *map(math, x), class_cell(problem, problem.classes[target])]
        for i, (x, target) in enumerate(zip(problem.X, problem.targets, strict=True))
    ]


def _padded(run: Trace) -> Trace:
    """The run, carried on to the end of the sheet's table."""
    if run.outcome != Stop.CONVERGED or run.problem.mistake_seed is not None:
        return run
    epochs = ceil(len(run.mistakes) / _EPOCHS_ROUNDED_TO) * _EPOCHS_ROUNDED_TO
    return running.run(run.problem, epochs, stop=False)


def _blank_table(run: Trace) -> TableBlock:
    """The update table with the rows and labels given, and the working left empty."""
    table = report.update_table(_padded(run).steps, updates_only=False, dual=False)
    if run.problem.mistake_seed is None:
        header, size = table.header, len(run.problem.names) + len(["step", "epoch", "row", "label"])
        given = [row[:size] for row in table.rows()]
    else:
        header = ["step", "rows to try", *table.header[2:]]
        given = [[str(step), rows] for step, rows in enumerate(_rows_to_try(run), 1)]
    lines = [[*row, *[""] * (len(header) - len(row))] for row in given]
    return TableBlock(header, lambda: lines, ruled=True)


def _rows_to_try(run: Trace) -> list[str]:
    """For each step, a random order in which the row that was drawn is the first misclassified.

    Naming the row itself would tell which rows are wrong, and when none is.
    """
    problem, steps = run.problem, run.steps
    draw, lines = Random(f"{problem.mistake_seed} sheet").random, []
    size = len(steps)
    if run.outcome == Stop.CONVERGED:
        block = 2 * _EPOCHS_ROUNDED_TO
        size = (size // block + 1) * block
    for index in range(size):
        order = sorted(range(len(problem.X)), key=lambda _: draw())
        if index < len(steps):
            state, drawn = steps.states[index], steps[index].row
            first = next(
                row
                for row in order
                if steps.integer_run.misses(
                    steps.integer_run.scores(state, row), problem.targets[row]
                )
            )
            order = [{first: drawn, drawn: first}.get(row, row) for row in order]
        lines.append(" > ".join(str(row + 1) for row in order))
    return lines


def _cloze(run: Trace) -> list[Block]:
    """A gap for each weight after each step. The weights that change carry 4/5 of the marks."""
    problem = run.problem
    if not (problem.binary and problem.exact):
        raise InputError("A Moodle question needs an exact run on two classes.")
    names, table = weight_names(problem), _blank_table(run)
    given = [[cell for cell in row if cell] for row in table.rows()]
    states = [problem.start[0], *((*step.w, step.b) for step in run.steps)]
    states += [states[-1]] * (len(given) + 1 - len(states))
    changed = [
        [states[i][k] != states[i + 1][k] for k in range(len(names))] for i in range(len(given))
    ]
    updates = sum(map(sum, changed))
    heavy = max(1, ceil(4 * (len(given) * len(names) - updates) / max(updates, 1)))
    lines = [
        row
        + [
            moodle.gap(Fraction(w), heavy if new else 1)
            for w, new in zip(state, news, strict=False)
        ]
        for row, state, news in zip(given, states[1:], changed, strict=True)
    ]
    return [
        *_instructions(run),
        Paragraph(
            "Leave no box empty: where a weight stays the same, or the run has ended, repeat it. "
            "Write decimals, to two places or more, not fractions."
        ),
        TableBlock([*table.header[: len(given[0])], *names], lambda: lines, ruled=True),
    ]
