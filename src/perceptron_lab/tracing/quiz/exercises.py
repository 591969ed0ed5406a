"""Seeded exercises, small enough to work by hand."""

from dataclasses import replace
from itertools import product
from math import inf
from operator import mul
from random import Random
from typing import Any

from perceptron_lab.errors import InputError
from perceptron_lab.rules.stopping import Stop
from perceptron_lab.rules.update import TIES, learn
from perceptron_lab.rules.vectors import Row
from perceptron_lab.tracing import running
from perceptron_lab.tracing.problem import Problem
from perceptron_lab.tracing.quiz.cells import simplest
from perceptron_lab.tracing.running import Trace, trace

MAX_UPDATES, MAX_ROWS, MAX_INPUTS = 20, 12, 5
_DRAWS, _TRIES, _CLIMB = 2_000, 20_000, 500


def make_exercise(
    seed: int = 0,
    updates: int = 3,
    ties: bool = False,
    rows: int = 4,
    inputs: int = 2,
    length: int | None = None,
    **settings: Any,
) -> Trace:
    """A run on small whole numbers that converges after exactly this many updates.

    With `ties` some score is exactly 0; without, none is. `length` fixes the number of
    steps. `settings` go to `lab.trace`. The delta rule updates at every step and does not
    converge, so its exercise is one epoch, or as many as `settings` ask for.
    """
    for name, value, least, most in [
        ("updates", updates, 1, MAX_UPDATES),
        ("rows", rows, 2, MAX_ROWS),
        ("inputs", inputs, 1, MAX_INPUTS),
    ]:
        if not least <= value <= most:
            raise InputError(f"An exercise takes {least} to {most} {name}, not {value}.")
    if "classes" in settings:
        raise InputError("An exercise that is drawn has its own classes. Leave out --classes.")
    delta = settings.get("rule") == "delta"
    random = Random(seed).random  # the one method that every Python promises to repeat
    reach = 3 if inputs > 1 else 6
    grid = list(product(range(-reach, reach + 1), repeat=inputs))
    in_b = settings.get("convention") in ("B", "b")
    labels = (0, 1) if in_b or settings.get("rule") not in (None, "signed", "delta") else (-1, 1)
    learn_bias = settings.get("learn_bias", True)

    # Few epochs keep the table short, and the last of them is clean.
    usual = {"rate": "0.1", "epochs": 1} if delta else {"rate": 1, "epochs": 2 + updates // 2}
    options: dict[str, Any] = {"seed": seed} | usual | settings

    def drawn(draws: list[float]) -> dict[str, Any] | None:
        draw = iter(draws).__next__

        def whole(reach: int) -> int:
            return int(draw() * (2 * reach + 1)) - reach

        X = [grid[int(draw() * len(grid))] for _ in range(rows)]
        *hidden, threshold = (whole(5) for _ in range(inputs + 1))
        scores = [sum(map(mul, hidden, x)) for x in X]
        *w0, b0 = (whole(2) for _ in range(inputs + 1))
        if not learn_bias:
            threshold = b0 = 0
        y = [labels[score > threshold] for score in scores]
        if len(set(X)) < rows or len(set(y)) < 2:
            return None
        return {"X": X, "y": y, "w0": w0, "b0": b0}

    template: Problem | None = None
    start_is_given = "w0" in settings and ("b0" in settings or not learn_bias)
    best, least_cost = list[float](), inf
    for tried in range(_TRIES):
        # Long runs without a tie are too rare to draw, so later tries alter the nearest so far.
        if tried < _DRAWS or tried % _CLIMB == 0:
            best, least_cost = [], inf
        draws = [old if random() > 0.2 else random() for old in best]
        draws = draws or [random() for _ in range(rows + 2 * inputs + 2)]
        if (exercise := drawn(draws)) is None:
            continue
        # Checking the settings costs more than a run, so only the first try does it.
        template = template or trace(**exercise | options).problem
        if start_is_given and not ties and not any(template.start[0]):
            raise InputError("A start at zero always has a tie. Give --ties, or another start.")
        *w, b = template.start[0]
        w = w if "w0" in settings else exercise["w0"]
        b = b if "b0" in settings else exercise["b0"]
        targets = list(map(template.classes.index, exercise["y"]))
        problem = replace(template, X=exercise["X"], targets=targets, start=((*w, b),))
        if tried < _DRAWS and _ruled_out(problem, updates, ties):
            continue
        run = running.run(problem, options["epochs"], options.get("stop", True))
        cost = (
            len(run.steps) - len(run.steps.mistaken) if delta else abs(sum(run.mistakes) - updates)
        )
        if run.outcome != Stop.CONVERGED and not delta:
            cost += 3
        if length not in (None, len(run.steps)):
            cost += 1
        if cost <= (least_cost if tried >= _DRAWS else 0):
            zeros = run.steps.count_ties()
            cost += 2 * (not zeros if ties else zeros)
            if not cost:
                return trace(**exercise | options)
            if cost <= least_cost:
                best, least_cost = draws, cost
    raise InputError(
        f"Found no exercise with {updates} updates {'and' if ties else 'but no'} ties under these "
        "settings. Try another seed, more rows or inputs, or fewer updates."
    )


def _ruled_out(problem: Problem, updates: int, ties: bool) -> bool:
    """Whether the usual rule has an unwanted tie or other updates. Most draws do in a few steps."""
    convention = problem.convention
    in_order = problem.shuffle_seed is None and problem.mistake_seed is None
    if convention.rule not in ("signed", "error") or convention.batch:
        return False
    if not (in_order and problem.exact):
        return False
    rate, margin = simplest(convention.rate_for(1)), simplest(convention.margin)
    *w, b = problem.start[0]
    learn_bias, tie = convention.learn_bias, TIES[convention.tie]
    while True:
        before = updates
        for row in problem.order:
            x, y = Row(problem.X[row]), problem.sign(row)
            score, mistake, b = learn(w, b, x, y, rate, learn_bias, tie, margin)
            updates -= mistake
            if updates < 0 or (score == 0 and not ties):
                return True
        if updates == before:
            return updates > 0
