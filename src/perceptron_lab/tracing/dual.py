"""The dual form: w = Σ αi·yi·xi, so a score needs only products of rows with one another."""

from collections import Counter
from typing import NamedTuple

from perceptron_lab.errors import InputError
from perceptron_lab.tracing.problem import Vector
from perceptron_lab.tracing.steps import Steps

MAX_DUAL_ROWS = 500


class Dual(NamedTuple):
    gram: tuple[Vector, ...]  # gram[i][j] = xi·xj
    alpha: Vector  # the step size times each row's updates, at the end of the run


def dual_of(steps: Steps) -> Dual:
    problem = steps.problem
    if not problem.binary or problem.convention.rule not in ("signed", "error"):
        raise InputError("The dual form needs two classes and the signed or error rule.")
    if any(problem.start[0][:-1]):
        raise InputError("The dual form needs the weights to start at zero.")
    if len(problem.X) > MAX_DUAL_ROWS:
        raise InputError(
            f"The dual form has a column for each row, and takes up to {MAX_DUAL_ROWS}, "
            f"not {len(problem.X):,}. Use `perceptron train` for more."
        )
    return Dual(steps.machine.gram(), alpha_after(steps, len(steps)))


def alpha_after(steps: Steps, n_steps: int) -> Vector:
    updates = Counter(steps.row_at(index) for index in steps.mistaken if index < n_steps)
    rate = steps.problem.convention.rate_for(1)
    return tuple(rate * updates[row] for row in range(len(steps.problem.X)))
