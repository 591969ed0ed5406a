"""A finished run, and what follows from it: the averaged and pocket weights, and the dual form."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from perceptron_lab.data import given
from perceptron_lab.errors import InputError
from perceptron_lab.rules.geometry import Boundary
from perceptron_lab.rules.numbers import nearest_float, spell
from perceptron_lab.rules.stopping import Stop
from perceptron_lab.rules.vectors import Row, dot
from perceptron_lab.tracing.problem import BROKEN_RULES, MAX_WORK, Problem, State, Vector
from perceptron_lab.tracing.steps import Step, Steps, split
from perceptron_lab.writing.document import count, listing

if TYPE_CHECKING:
    from perceptron_lab.proofs.diagnosis import Diagnosis

MAX_POCKET_WORK = 10 * MAX_WORK  # updates × rows × weights

MAX_DUAL_ROWS = 500

MORE_EPOCHS = ", so more epochs are needed."


class Cycle(NamedTuple):
    """The weights after epoch `start` (0 is the beginning) come back every `period` epochs."""

    start: int
    period: int


class Weights(NamedTuple):
    w: Any
    b: Any
    errors: int  # rows of the data that these weights get wrong


class Dual(NamedTuple):
    gram: tuple[Vector, ...]  # gram[i][j] = xi·xj
    alpha: Vector  # the step size times each row's updates, at the end of the run


@dataclass(frozen=True)
class TraceRecord:
    """The numbers of a finished run. `Trace` adds the ways to print them."""

    steps: Steps
    mistakes: list[int]  # in each epoch
    outcome: str  # "converged", "cycle" or "limit"
    cycle: Cycle | None
    scope: str = ""  # what a proof must say of the features, if they are derived from a file

    @property
    def problem(self) -> Problem:
        return self.steps.problem

    @property
    def w(self) -> Any:
        """The final weights."""
        return self.steps.weights_after(-1)[0]

    @property
    def b(self) -> Any:
        """The final bias."""
        return self.steps.weights_after(-1)[1]

    @property
    def boundary(self) -> Boundary:
        if not self.problem.binary:
            raise InputError("A run on three or more classes has no single boundary.")
        return Boundary(self.w, self.b, self.problem.convention.tie)

    @cached_property
    def errors(self) -> int:
        """How many rows the final weights get wrong."""
        return errors(self.steps, self.steps.states[-1])

    @cached_property
    def squared_errors(self) -> list[Any]:
        """The delta rule's sum of (y − score)² over the steps of each epoch."""
        if self.problem.convention.rule != "delta":
            raise InputError("Only the delta rule has a squared error.")
        sums = [0] * len(self.mistakes)
        for step in self.steps:
            error = self.problem.sign(step.row) - step.score
            sums[step.epoch - 1] += error * error
        return sums

    def scores(self, X: Any) -> list[Any]:
        """w·x + b for new rows, under the final weights. With many classes, one a class."""
        problem, units = self.problem, self.steps.integer_run.real(self.steps.states[-1])
        width, names = given.shape_of(X)[1], given.column_names(X)
        if width != len(problem.names):
            raise InputError(
                f"Each point needs {count(len(problem.names), 'value')} "
                f"({listing(problem.names)}), but has {width}."
            )
        by_name = names and len(set(names)) == width and set(names) == set(problem.names)
        places = (
            [names.index(name) for name in problem.names] if names and by_name else range(width)
        )
        scores = []
        for i, cells in enumerate(given.cells(X)):
            row = given.exact_row(cells, i)
            x = [row[j] if problem.exact else nearest_float(row[j]) for j in places]
            each = tuple(dot(unit, Row((*x, 1))) for unit in units)
            if not problem.exact:
                self.steps.integer_run.check(each, i)
            scores.append(each[0] if problem.binary else each)
        return scores

    def predict(self, X: Any) -> list[Any]:
        """The class of each new row, or None for a tie that counts as a mistake."""
        problem, winner = self.problem, self.steps.integer_run.winner
        places = (winner([each] if problem.binary else list(each)) for each in self.scores(X))
        return [None if place is None else problem.classes[place] for place in places]

    @cached_property
    def averaged(self) -> Weights:
        """The mean of the weights after each step."""
        return averaged(self.steps)

    @cached_property
    def pocket(self) -> Weights:
        """The first weights of the run with the fewest errors."""
        return pocket(self.steps)

    @cached_property
    def dual(self) -> Dual:
        """The run as counts of each row's updates, with the Gram matrix."""
        return dual_of(self.steps)

    @cached_property
    def diagnosis(self) -> "Diagnosis | None":
        """If the run did not converge: whether its model can be right, if quick to prove."""
        if self.outcome == Stop.CONVERGED:
            return None
        from perceptron_lab.proofs.diagnosis import MAX_CLASSES, MAX_FRACTIONS, diagnose
        from perceptron_lab.proofs.points import as_points
        from perceptron_lab.proofs.proof import pose

        problem, convention = self.problem, self.problem.convention
        rows = sorted(set(problem.order))
        labels = [problem.classes[problem.targets[row]] for row in rows]
        if (
            len(rows) * len(problem.names) > MAX_FRACTIONS
            or not 1 < len(set(labels)) <= MAX_CLASSES
        ):
            return None
        biases = [unit[-1] for unit in problem.start]
        # Only the differences between the classes' scores matter.
        fixed = not convention.learn_bias and len({*biases, *[0] * problem.binary}) > 1
        if not list(_wrong_rows(self.steps, self.steps.states[-1], rows)):
            advice = ", and the final weights are already right on every row shown."
        elif convention.rule in ("delta", *BROKEN_RULES):
            advice = ", but this rule is not sure to find it."
        elif fixed:  # the convergence theorem needs weights that are free to grow
            advice = ", but steps of this size may never find it."
        else:
            advice = ", but rounding has lost it." if self.cycle else MORE_EPOCHS
        X = [(problem.unrounded or problem.X)[row] for row in rows]
        scopes = [self.scope] if self.scope else []
        if len(rows) < len(problem.X):
            scopes.append("on the rows in the order given")
        if fixed and problem.binary:
            # A line can be scaled to any bias of its own sign, which is the origin's side.
            X.append((0,) * len(problem.names))
            labels.append(problem.classes[biases[0] > 0])
            scopes.append(f"with the bias fixed at {spell(biases[0])}")
        questions = pose(
            as_points(X), labels, (), pairs=False, fit_intercept=convention.learn_bias or fixed
        )
        found = diagnose(
            [question._replace(scope="; ".join(scopes)) for question in questions],
            lambda _: advice,
            argmax=True,
            tie="mistake" if convention.margin else convention.tie,
            classes=problem.classes,
        )
        # That some biases would serve many classes says nothing of the fixed ones.
        return None if found and found.separable and fixed and not problem.binary else found

    def updates(self) -> Iterator[Step]:
        """The steps that called for a change: the mistakes or, under the delta rule, any error."""
        return (self.steps[index] for index in self.steps.mistaken)


def errors(steps: Steps, state: State, enough: int | None = None, copies: int = 1) -> int:
    """The rows that a state gets wrong, counting no further than `enough`."""
    wrong = _wrong_rows(steps, state, range(len(steps.problem.X)), copies)
    return len(list(islice(wrong, enough)))


def _wrong_rows(steps: Steps, state: State, rows: Iterable[int], copies: int = 1) -> Iterator[int]:
    run, targets = steps.integer_run, steps.problem.targets
    return (row for row in rows if run.winner(run.scores(state, row, copies)) != targets[row])


def averaged(steps: Steps) -> Weights:
    """Each state counts once for every step after which it stood."""
    if not steps:
        return pocket(steps)
    spans = [end - start for start, end in pairwise([0, *steps.applied, len(steps)])]
    total = tuple(
        tuple(
            sum(span * value for span, value in zip(spans, history, strict=True))
            for history in zip(*unit_history, strict=True)
        )
        for unit_history in zip(*steps.states, strict=True)
    )
    mean = tuple(
        tuple(value / len(steps) for value in unit) for unit in steps.integer_run.real(total)
    )
    return Weights(*split(mean), errors(steps, total, copies=len(steps)))


def pocket(steps: Steps) -> Weights:
    states = list(dict.fromkeys(steps.states))
    best = states[0]
    if len(states) * len(steps.problem.X) * len(best) * len(best[0]) > MAX_POCKET_WORK:
        raise InputError(
            f"Judging {len(states):,} sets of weights on every row is past the limit of "
            f"{MAX_POCKET_WORK:,} products. Use `perceptron train --keep pocket`."
        )
    fewest = errors(steps, best)
    for state in states[1:]:
        if (wrong := errors(steps, state, enough=fewest)) < fewest:
            best, fewest = state, wrong
    return Weights(*split(steps.integer_run.real(best)), fewest)


def dual_of(steps: Steps) -> Dual:
    check_dual(steps.problem)
    return Dual(steps.integer_run.gram(), alpha_after(steps, len(steps)))


def check_dual(problem: Problem) -> None:
    if not problem.binary or problem.convention.rule not in ("signed", "error"):
        raise InputError("The dual form needs two classes and the signed or error rule.")
    if problem.convention.batch:
        raise InputError("The dual form updates after each row, so it takes no batch.")
    if any(problem.start[0][:-1]):
        raise InputError("The dual form needs the weights to start at zero.")
    if len(problem.X) > MAX_DUAL_ROWS:
        raise InputError(
            f"The dual form has a column for each row, and takes up to {MAX_DUAL_ROWS}, "
            f"not {len(problem.X):,}. Use `perceptron train` for more."
        )


def alpha_after(steps: Steps, n_steps: int) -> Vector:
    updates = Counter(steps.row_at(index) for index in steps.mistaken if index < n_steps)
    rate = steps.problem.convention.rate_for(1)
    return tuple(rate * updates[row] for row in range(len(steps.problem.X)))
