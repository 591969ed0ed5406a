"""The update table."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from perceptron_lab.rules.geometry import default_names
from perceptron_lab.rules.numbers import exact_or_none
from perceptron_lab.tracing.dual import Dual
from perceptron_lab.tracing.formatting import SpelledStep, Spelling
from perceptron_lab.tracing.problem import Problem
from perceptron_lab.tracing.steps import Steps
from perceptron_lab.writing.document import Grid, Math, math

Columns = Callable[[SpelledStep], Iterable[str]]  # gives the cells after the prediction
_ZERO = Math("0")


def class_cell(problem: Problem, label: Any) -> str:
    """A word stays a word. A numbered class appears as the formula writes it."""
    if label is None:
        return "tie"
    number = exact_or_none(label)
    if number is None:
        return str(label)
    if problem.binary:
        return problem.convention.code(2 * problem.classes.index(label) - 1)
    return math(number)


def input_names(problem: Problem) -> list[str]:
    ours = problem.names == default_names(len(problem.names))
    return list(map(Math, problem.names)) if ours else problem.names


def weight_names(problem: Problem) -> list[Math]:
    """The weights that can change: w1, ..., and b if it is learned."""
    names = [f"w{name[1:]}" for name in default_names(len(problem.names))]
    return list(map(Math, names + ["b"] * problem.convention.learn_bias))


def update_table(steps: Steps, updates_only: bool, dual: bool, most: int | None = None) -> Grid:
    problem = steps.problem
    names = {
        k: class_cell(problem, label) for k, label in [*enumerate(problem.classes), (None, None)]
    }
    spelling = Spelling(steps)
    columns = _dual_columns if dual else _primal_columns if problem.binary else _argmax_columns
    scores = ["score"] if problem.binary else [f"score {label}" for label in problem.classes]
    header = ["step", "epoch", "row", *input_names(problem), "label", *scores, "prediction"]

    def rows() -> Iterator[list[str]]:
        endings = columns(steps)
        indices = islice(steps.mistaken if updates_only else range(len(steps)), most)
        for step in spelling.steps(indices):
            yield [
                str(step.number),
                str(step.epoch),
                str(step.row + 1),
                *step.x,
                names[problem.targets[step.row]],
                *step.scores,
                names[step.winner],
                *endings(step),
            ]

    return Grid([*header, *_ending_header(problem, dual)], rows)


def gram_table(dual: Dual) -> Grid:
    rows = [[str(i + 1), *map(math, products)] for i, products in enumerate(dual.gram)]
    return Grid(["row", *(row[0] for row in rows)], lambda: rows)


def _ending_header(problem: Problem, dual: bool) -> list[str]:
    if dual:
        alphas = [Math(f"α{i + 1}") for i in range(len(problem.X))]
        return [*alphas, *[Math("b")] * problem.convention.learn_bias]
    if problem.binary:
        return [*(Math(f"Δ{name}") for name in weight_names(problem)), *weight_names(problem)]
    kept = "(w, b)" if problem.convention.learn_bias else "w"
    return ["change", "added to", "taken from", *(f"{kept} {label}" for label in problem.classes)]


def _primal_columns(steps: Steps) -> Columns:
    size = len(weight_names(steps.problem))
    no_change = [_ZERO] * size
    return lambda step: (step.change or no_change)[:size] + step.units[0][:size]


def _dual_columns(steps: Steps) -> Columns:
    convention, n_rows = steps.problem.convention, len(steps.problem.X)
    counts, alphas = [0] * n_rows, [_ZERO] * n_rows

    def cells(step: SpelledStep) -> Iterable[str]:
        if step.change:
            counts[step.row] += 1
            alphas[step.row] = math(counts[step.row] * convention.rate_for(1))
        return alphas + step.units[0][-1:] * convention.learn_bias

    return cells


def _argmax_columns(steps: Steps) -> Columns:
    problem, size = steps.problem, len(weight_names(steps.problem))
    names = [class_cell(problem, label) for label in problem.classes]

    def vector(numbers: list[Math]) -> Math:
        return Math(f"({', '.join(numbers[:size])})")

    def cells(step: SpelledStep) -> Iterable[str]:
        change = ["", "", ""]
        if step.change and step.updated:
            rival = steps.rival(step.number - 1)
            change = [vector(step.change), names[problem.targets[step.row]], names[rival]]
        return [*change, *map(vector, step.units)]

    return cells
