"""Which step of the run each line of a student's table is."""

from collections.abc import Iterator

from perceptron_lab.errors import InputError
from perceptron_lab.tracing.problem import Problem
from perceptron_lab.tracing.quiz.answers import Line
from perceptron_lab.tracing.steps import Steps


def step_indices(lines: list[Line], key: Steps, source: str) -> list[int]:
    """Go by epoch and row where they are given, else by step number, else by position."""
    steps, epochs, rows = (_counted(lines, role) for role in ("step", "epoch", "row"))
    if len(lines) == len(key.mistaken) and all(count is None for count in steps + rows):
        return list(key.mistaken)  # a bare list of the updates
    problem, indices, index = key.problem, [], -1
    for line, step, epoch, row in zip(lines, steps, epochs, rows, strict=True):
        if row is not None:
            start = max(index + 1, (epoch or 0) * len(problem.order))
            index = next(_showings(problem, row, start), -1)
            if index < 0:
                raise InputError(f"{source}, {line.place}: the exercise never shows that row.")
        else:
            index = max(index + 1, step or 0)
        indices.append(index)
    return indices


def _counted(lines: list[Line], role: str) -> list[int | None]:
    """A column of counts, from 0 whether the student began at 0 or at 1."""
    numbers = [line.cells[role].number if role in line.cells else None for line in lines]
    first = 0 if 0 in numbers else 1
    return [None if number is None else int(number) - first for number in numbers]


def _showings(problem: Problem, row: int, start: int) -> Iterator[int]:
    """The steps from `start` on, in this epoch or the next, that show a row."""
    epoch = start // len(problem.order)
    rows = [*problem.order_of(epoch + 1), *problem.order_of(epoch + 2)]
    steps = enumerate(rows, epoch * len(problem.order))
    return (index for index, shown in steps if shown == row and index >= start)
