"""The ways in which the lines of a student's table may match the steps of the run."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from perceptron_lab.tracing.problem import Problem, weight_names
from perceptron_lab.tracing.quiz.answers import COUNTS, WORKING, is_unworked
from perceptron_lab.tracing.quiz.cells import Line
from perceptron_lab.tracing.quiz.step import input_roles, is_due
from perceptron_lab.tracing.steps import Steps

Counts = list[int | None]
_MAX_EXTRA_STEPS = 1000


class Alignment(NamedTuple):
    lines: dict[int, Line]  # by the index of the step
    updates_only: bool  # whether a step left out means "no change"
    skipped: list[str]

    @property
    def has_working(self) -> bool:
        return any(role in line.cells for line in self.lines.values() for role in WORKING)

    @property
    def words(self) -> str:
        return "the updates only" if self.updates_only else "every step in order"


def most_steps(key: Steps) -> int:
    """A student's slips may lengthen the run, but an epoch of 200,000 is a typing error."""
    return len(key) + _MAX_EXTRA_STEPS


def alignments(lines: list[Line], key: Steps) -> Iterator[Alignment]:
    """Every match that agrees with the table's own numbering, the likeliest first."""
    problem = key.problem
    starts = [0]
    if len(lines) > 1 and is_unworked(lines[0]):
        starts = [1, 0]
    elif len(lines) > 1 and _may_be_start(lines[0], problem):
        starts = [0, 1]
    for start in starts:
        kept, skipped = lines[start:], [line.place for line in lines[:start]]
        seen = []
        for indices, updates_only in _matches(kept, key):
            if len(indices) == len(kept) and max(indices, default=0) < most_steps(key):
                updates_only |= indices != list(range(len(indices))) or indices == key.applied
                if (indices, updates_only) not in seen:
                    seen.append((indices, updates_only))
                    yield Alignment(dict(zip(indices, kept, strict=True)), updates_only, skipped)


def row_written(line: Line, problem: Problem) -> int | None:
    """The row that a line gives the inputs of, or else its number."""
    inputs = tuple(line.cells[r].number if r in line.cells else None for r in input_roles(problem))
    if problem.X.count(inputs) == 1:
        return problem.X.index(inputs)
    number = line.cells["row"].number if "row" in line.cells else None
    return int(number) - 1 if number is not None and 1 <= number <= len(problem.X) else None


def _matches(lines: list[Line], key: Steps) -> Iterator[tuple[list[int], bool]]:
    problem, size = key.problem, len(key.problem.order)
    if problem.mistake_seed is not None:  # Every step is an update.
        yield list(range(len(lines))), False
        return
    steps, epochs, rows = (_counted(lines, role) for role in COUNTS)
    if any(row is not None for row in rows):
        yield list(_by_row(rows, epochs, key)), False
        if max(row or 0 for row in rows) >= len(problem.X):  # numbered on through the epochs
            yield list(_by_step(rows, epochs, size, restarts=False)), False
        return
    for restarts in (False, True):
        yield list(_by_step(steps, epochs, size, restarts)), False
    rows = [row_written(line, problem) for line in lines]
    if any(row is not None for row in rows):
        yield list(_by_row(rows, epochs, key)), False
    # Numbers with no gaps may count the updates, throughout or within each epoch.
    if all(step in (None, 0, (last or 0) + 1) for last, step in pairwise([-1, *steps])):
        ends = range(size - 1, size * len(lines), size)
        own = list(ends if problem.convention.batch else _own_mistakes(lines, key))
        for indices in (key.applied[: len(lines)], own):
            if all(e in (None, i // size) for e, i in zip(epochs, indices, strict=False)):
                yield indices, True


def _counted(lines: list[Line], role: str) -> Counts:
    """A column of counts, from 0 whether the student began at 0 or at 1."""
    numbers = [line.cells[role].number if role in line.cells else None for line in lines]
    first = 0 if 0 in numbers else 1
    return [None if number is None else int(number) - first for number in numbers]


def _by_row(rows: Counts, epochs: Counts, key: Steps) -> Iterator[int]:
    index = -1
    for row, epoch in zip(rows, epochs, strict=True):
        start = max(index + 1, (epoch or 0) * len(key.problem.order))
        index = next((i for i, shown in _coming(key, start) if row in (None, shown)), -1)
        if index < 0:
            return
        yield index


def _by_step(steps: Counts, epochs: Counts, size: int, restarts: bool) -> Iterator[int]:
    index = -1
    for step, epoch in zip(steps, epochs, strict=True):
        start = max(index + 1, (epoch or 0) * size)
        if step is None:
            index = start
        elif restarts and 0 <= step < size:
            index = start + (step - start) % size
        elif not restarts and step >= start:
            index = step
        else:
            return
        yield index


def _own_mistakes(lines: list[Line], key: Steps) -> Iterator[int]:
    """Where each update falls, given the weights that the student wrote on the line before."""
    problem = key.problem
    state, index = list(problem.start[0]), -1
    for line in lines:
        for i, row in _coming(key, index + 1):
            if is_due(problem, state, row):
                yield (index := i)
                break
        else:
            return
        for k, name in enumerate(weight_names(problem)):
            if name in line.cells and (number := line.cells[name].number) is not None:
                state[k] = number


def _coming(key: Steps, start: int) -> Iterator[tuple[int, int]]:
    """The steps from `start` on, in this epoch or the next, with their rows."""
    size = len(key.problem.order)
    return ((i, key.row_at(i)) for i in range(start, (start // size + 2) * size))


def _may_be_start(line: Line, problem: Problem) -> bool:
    """Whether a line holds the starting weights, and no working."""
    start = dict(zip(weight_names(problem), problem.start[0], strict=False))
    return all(
        cell.number == start[role] if role in start else role in COUNTS or not cell.text
        for role, cell in line.cells.items()
    )
