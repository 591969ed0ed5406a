"""The update table."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from perceptron_lab.rules.geometry import default_names
from perceptron_lab.rules.numbers import exact_or_none
from perceptron_lab.tracing.dual import Dual
from perceptron_lab.tracing.problem import Problem
from perceptron_lab.tracing.steps import Step, Steps
from perceptron_lab.writing.document import Grid, Math, math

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
    names = {k: class_cell(problem, k) for k in (*problem.classes, None)}
    columns = _dual_columns if dual else _primal_columns if problem.binary else _argmax_columns
    scores = ["score"] if problem.binary else [f"score {label}" for label in problem.classes]
    header = ["step", "epoch", "row", *input_names(problem), "label", *scores, "prediction"]

    def rows() -> Iterator[list[str]]:
        endings = columns(problem)
        for index in islice(steps.mistaken if updates_only else range(len(steps)), most):
            step = steps[index]
            yield [
                *map(str, (step.number, step.epoch, step.row + 1)),
                *map(math, step.x),
                names[step.label],
                *map(math, [step.score] if problem.binary else step.score),
                names[step.predicted],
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


def _primal_columns(problem: Problem) -> Callable[[Step], Iterable[str]]:
    size = len(weight_names(problem))

    def cells(step: Step) -> Iterable[str]:
        change = map(math, problem.change(step.row)[:size]) if step.mistake else [_ZERO] * size
        return [*change, *map(math, (*step.w, step.b)[:size])]

    return cells


def _dual_columns(problem: Problem) -> Callable[[Step], Iterable[str]]:
    counts, alphas = [0] * len(problem.X), [_ZERO] * len(problem.X)

    def cells(step: Step) -> Iterable[str]:
        counts[step.row] += step.mistake
        alphas[step.row] = math(counts[step.row] * problem.convention.rate_for(1))
        return [*alphas, *[math(step.b)] * problem.convention.learn_bias]

    return cells


def _argmax_columns(problem: Problem) -> Callable[[Step], Iterable[str]]:
    size = len(weight_names(problem))

    def cells(step: Step) -> Iterable[str]:
        change = ["", "", ""]
        if step.updated:
            pair = (class_cell(problem, label) for label in (step.label, rival(problem, step)))
            change = [math(problem.change(step.row)[:size]), *pair]
        return [*change, *(math((*w, b)[:size]) for w, b in zip(step.w, step.b, strict=True))]

    return cells


def rival(problem: Problem, step: Step) -> Any:
    """The class that an argmax update took from."""
    states = zip(problem.classes, step.w, step.b, step.w_before, step.b_before, strict=True)
    moved = (label for label, w, b, *before in states if [w, b] != before and label != step.label)
    return next(moved, step.predicted)
