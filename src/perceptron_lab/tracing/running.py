"""`lab.trace`: set a problem up, and run it until it converges, cycles or runs out of epochs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import chain
from numbers import Integral
from operator import add
from random import Random
from typing import Any, Literal

from perceptron_lab.data import given
from perceptron_lab.errors import InputError
from perceptron_lab.rules import numbers
from perceptron_lab.rules.classes import unit_count
from perceptron_lab.rules.geometry import default_names
from perceptron_lab.rules.stopping import Stop
from perceptron_lab.tracing import report
from perceptron_lab.tracing.explanation import explain
from perceptron_lab.tracing.problem import (
    Problem,
    State,
    check_rule,
    check_size,
    checked_order,
    choose_convention,
    find_classes,
    starting_state,
)
from perceptron_lab.tracing.record import Cycle, TraceRecord
from perceptron_lab.tracing.steps import IntegerRun, Steps
from perceptron_lab.writing.document import Paragraph
from perceptron_lab.writing.formats import join, render

PREVIEW_STEPS = 200


class Trace(TraceRecord):
    """The result of `lab.trace`. Printing it, or showing it in a notebook, gives its table."""

    @property
    def reason(self) -> str:
        """Why the run ended, in words, with any mistakes that the rule could not correct."""
        return report.reason(self)

    def table(
        self,
        format: str = "text",
        *,
        updates_only: bool = False,
        dual: bool = False,
        keep: str = "last",
        standalone: bool = False,
    ) -> str:
        """The table as "text", "markdown", "latex", "html", "csv" or "json".

        `keep` adds the "average" or "pocket" weights to the summary. LaTeX and HTML are
        fragments unless `standalone`.
        """
        options = report.ReportOptions(updates_only, dual, keep)
        return join(report.lines(self, format, options, standalone), format)

    def explain(self, step: int, format: str = "text", *, dual: bool = False) -> str:
        """One step, counted from 1, with its numbers put into the formulas."""
        return render(explain(self.steps, step, self.dual if dual else None), format)

    def __str__(self) -> str:
        return str(self._preview("text"))

    def _repr_html_(self) -> str:
        return self._preview("html")

    def _preview(self, format: str) -> str:
        blocks = report.document(self, report.ReportOptions(most=PREVIEW_STEPS))
        if len(self.steps) > PREVIEW_STEPS:
            note = f"The first {PREVIEW_STEPS} of {len(self.steps):,} steps; table() gives all."
            blocks.insert(2, Paragraph(note))
        return render(blocks, format)


def trace(
    X: Any,
    y: Any,
    rule: str = "signed",
    tie: str = "positive",
    rate: Any = "0.1",
    w0: Any = None,
    b0: Any = 0,
    epochs: int = 25,
    order: Any = None,
    learn_bias: bool = True,
    exact: bool = True,
    stop: bool | Literal["converged"] = True,
    *,
    convention: str | None = None,
    seed: int = 0,
    spread: Any = "0.1",
    positive: object = None,
    classes: Any = None,
    names: Sequence[str] | None = None,
    margin: Any = 0,
    batch: bool = False,
) -> Trace:
    """Run the perceptron rule and keep every step.

    Parameters
    ----------
    X, y
        Rows of numbers and their labels. Three or more classes are learned by the argmax rule.
    rule
        On a mistake, "signed" adds rate·y·x with y = ±1, and "error" adds rate·(y − ŷ)·x with the
        labels as given. "unsigned" (y = 0 or 1 in the first) and "no-input" (the second without
        its x) are broken, to show why the others are as they are. "delta" is Adaline: every row
        adds rate·(y − score)·x, with y = ±1.
    tie
        A score of exactly 0 is "positive", "negative", or a "mistake" for either class.
    rate, w0, b0
        The learning rate and the starting weights. Either start may be "random".
    epochs, stop
        The most passes to make. With ``stop=False`` all of them are made, and with
        ``stop="converged"`` a cycle does not end the run.
    order
        The rows of an epoch, from 0, with repeats if wanted; or "shuffle"; or "mistake", for a
        random misclassified row at each step.
    learn_bias
        If False the bias stays at `b0`: a threshold of -b0, or no bias at all.
    exact
        Use fractions, reading a float as the shortest decimal that prints it. If False, float64.
    convention
        "A" (signed, ties positive) or "B" (error on labels 0 and 1, ties negative).
    seed, spread
        The seed of a shuffle or a random start, and that start's standard deviation.
    positive
        The positive class of two; by default +, yes, true, blue or the larger number.
    classes, names
        The classes, negative first, if y does not settle them; and the columns' names.
    margin
        A score this near to 0 is undecided, and so a mistake. `tie` settles the band's edges.
    batch
        Sum an epoch's changes, all from its starting weights, and apply them at its end.

    Examples
    --------
    >>> run = trace([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 1], convention="B")
    >>> run.outcome, run.mistakes, str(run.boundary)
    ('converged', [1, 2, 1, 0], 'x1 + x2 > 0')
    """
    if not (isinstance(epochs, Integral) and epochs >= 1 and isinstance(seed, Integral)):
        raise InputError(f"epochs (1 or more) and seed must be whole, not {epochs!r} and {seed!r}.")
    epochs, seed = int(epochs), int(seed)
    n_rows, width = given.shape_of(X)
    rows = checked_order(order, n_rows)
    check_size(max(len(rows), n_rows), epochs, width + 1)
    labels = given.label_list(y, n_rows)
    classes = find_classes(labels, classes, w0, positive)
    n_units = unit_count(len(classes))
    check_size(len(rows), epochs, n_units * (width + 1))
    names = list(names or given.column_names(X) or default_names(width))
    if len(names) != width:
        raise InputError(f"X has {width} columns but there are {len(names)} names.")

    drawn = order if isinstance(order, str) else None
    place = {label: k for k, label in enumerate(classes)}
    problem = Problem(
        [given.exact_row(row, i) for i, row in enumerate(given.cells(X))],
        [place[label] for label in labels],
        classes,
        names,
        choose_convention(
            convention,
            rule,
            tie,
            numbers.exact(rate, "The rate"),
            learn_bias,
            classes,
            numbers.exact(margin, "The margin"),
            batch,
        ),
        starting_state(w0, b0, n_units, width, seed, spread),
        rows,
        seed if drawn == "shuffle" else None,
        exact=True,
        mistake_seed=seed if drawn == "mistake" else None,
    )
    return run(problem if exact else _in_floats(problem), epochs, stop)


def run(problem: Problem, epochs: int, stop: bool | str) -> Trace:
    """Show the rows epoch after epoch, remembering only the mistakes."""
    check_rule(problem, epochs)
    if problem.mistake_seed is not None:
        return _run_on_mistakes(problem, epochs)
    integer_run, convention = IntegerRun(problem), problem.convention
    W = [list(unit) for unit in integer_run.start]
    states, mistakes = [integer_run.start], []
    mistaken: list[int] = []
    applied = [] if convention.batch else mistaken
    first_seen = {integer_run.start: 0}  # the epoch after which each state first stood
    cycle, shown = None, 0
    for epoch in range(1, epochs + 1):
        earlier, earlier_mistakes, rows = len(states), len(mistaken), problem.order_of(epoch)
        if convention.batch:
            asked = [integer_run.changes(states[-1], row) for row in rows]
            mistaken += [shown + k for k, change in enumerate(asked) if change]
            if any(asked):
                applied.append(shown + len(rows) - 1)
                states.append(_plus(states[-1], reduce(_plus, filter(None, asked))))
                integer_run.check(chain(*states[-1]), rows[-1])
        else:
            for index, row in enumerate(rows, shown):
                if integer_run.step(W, row):
                    mistaken.append(index)
                    states.append(tuple(map(tuple, W)))
        shown += len(rows)
        mistakes.append(len(mistaken) - earlier_mistakes)
        if mistakes[-1] and cycle is None:
            # In a shuffled order a return proves nothing, unless no row changes anything.
            if problem.shuffle_seed is None or convention.batch:
                since = first_seen.setdefault(states[-1], epoch)
            else:
                since = epoch - (len(set(states[earlier - 1 :])) == 1)
            cycle = Cycle(since, epoch - since) if since < epoch else None
        if stop and (not mistakes[-1] or (cycle and stop != "converged")):
            break
    outcome = Stop.CYCLE if cycle else Stop.LIMIT if mistakes[-1] else Stop.CONVERGED
    steps = Steps(problem, integer_run, shown, mistaken, states, applied, [])
    if convention.rule == "delta":  # which also learns from the rows that it gets right
        mistakes = [0] * len(mistakes)
        for index in range(shown):
            row = steps.row_at(index)
            predicted = integer_run.prediction(steps.scores_at(index))
            mistakes[index // len(problem.order)] += predicted != problem.targets[row]
    return Trace(steps, mistakes, str(outcome), cycle)


def _run_on_mistakes(problem: Problem, epochs: int) -> Trace:
    """Take a random misclassified row until there is none. An epoch is as many steps as rows."""
    integer_run, draw = IntegerRun(problem), Random(f"{problem.mistake_seed} mistake").random
    W, n_rows = [list(unit) for unit in integer_run.start], len(problem.X)
    states = [integer_run.start]
    picked: list[int] = []
    while True:
        wrong = [
            row
            for row, target in enumerate(problem.targets)
            if integer_run.misses(integer_run.scores(states[-1], row), target)
        ]
        if not wrong or len(picked) == epochs * n_rows:
            break
        picked.append(wrong[int(draw() * len(wrong))])
        integer_run.step(W, picked[-1])
        states.append(tuple(map(tuple, W)))
    size = len(picked)
    every = list(range(size))
    return Trace(
        Steps(problem, integer_run, size, every, states, every, picked),
        [min(n_rows, size - start) for start in range(0, size, n_rows)] or [0],
        str(Stop.LIMIT if wrong else Stop.CONVERGED),
        None,
    )


def _plus(state: State, change: State) -> State:
    return tuple(tuple(map(add, *units)) for units in zip(state, change, strict=True))


def _in_floats(problem: Problem) -> Problem:
    try:
        return replace(
            problem,
            X=[tuple(map(float, x)) for x in problem.X],
            convention=replace(
                problem.convention,
                rate=float(problem.convention.rate),
                margin=float(problem.convention.margin),
            ),
            start=tuple(tuple(map(float, unit)) for unit in problem.start),
            exact=False,
            unrounded=problem.X,
        )
    except OverflowError:
        raise InputError("A number is too large for float64. Trace it exactly.") from None
