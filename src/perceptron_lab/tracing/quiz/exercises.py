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
from perceptron_lab.tracing.problem import Problem, Vector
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
        if template is None:
            template = trace(**exercise | options).problem
            search = _Search(template, updates, ties, length, options)
        if start_is_given and not ties and not any(template.start[0]):
            raise InputError("A start at zero always has a tie. Give --ties, or another start.")
        *w, b = template.start[0]
        w = w if "w0" in settings else exercise["w0"]
        b = b if "b0" in settings else exercise["b0"]
        targets = list(map(template.classes.index, exercise["y"]))
        allowed = least_cost if tried >= _DRAWS else 0
        cost = search.cost(exercise["X"], targets, w, b, allowed)
        if not cost:
            return trace(**exercise | options)
        if cost <= allowed:
            best, least_cost = draws, cost
    raise InputError(
        f"Found no exercise with {updates} updates {'and' if ties else 'but no'} ties under these "
        "settings. Try another seed, more rows or inputs, or fewer updates."
    )


class _Search:
    """Says how far a drawn run is from the one that is wanted."""

    def __init__(
        self,
        template: Problem,
        updates: int,
        ties: bool,
        length: int | None,
        options: dict[str, Any],
    ) -> None:
        self._template, self._updates, self._ties, self._length = template, updates, ties, length
        self._epochs, self._stop = options["epochs"], options.get("stop", True)
        convention = template.convention
        in_order = template.shuffle_seed is None and template.mistake_seed is None
        usual_rule = convention.rule in ("signed", "error") and not convention.batch
        self._is_usual = usual_rule and in_order and template.exact
        if self._is_usual:
            rate, margin = simplest(convention.rate_for(1)), simplest(convention.margin)
            self._rule = rate, convention.learn_bias, TIES[convention.tie], margin

    def cost(self, X: list[Vector], targets: list[int], w: Any, b: Any, most: float) -> float:
        """0 for a run that will do. Any cost above `most` may be given as infinite."""
        if self._is_usual:
            return self._usual_cost(X, targets, list(w), b, most)
        problem = replace(self._template, X=X, targets=targets, start=((*w, b),))
        run = running.run(problem, self._epochs, self._stop)
        if problem.convention.rule == "delta":
            cost = self._cost(len(run.steps) - len(run.steps.mistaken), True, len(run.steps))
        else:
            surplus = sum(run.mistakes) - self._updates
            cost = self._cost(surplus, run.outcome == Stop.CONVERGED, len(run.steps))
        return cost + self._tie_cost(run.steps.count_ties()) if cost <= most else inf

    def _usual_cost(
        self, X: list[Vector], targets: list[int], w: list[Any], b: Any, most: float
    ) -> float:
        """Most draws go wrong in a few steps, which cost far less than setting up a run."""
        rows = [(Row(X[row]), 2 * targets[row] - 1) for row in self._template.order]
        surplus, zeros, steps = -self._updates, 0, 0
        for _ in range(self._epochs):
            before = surplus
            for x, y in rows:
                score, mistake, b = learn(w, b, x, y, *self._rule)
                surplus += mistake
                zeros += score == 0
                if surplus > most or (zeros and not self._ties and self._tie_cost(zeros) > most):
                    return inf
            steps += len(rows)
            if surplus == before and self._stop:
                break
        return self._cost(surplus, surplus == before, steps) + self._tie_cost(zeros)

    def _cost(self, surplus: int, converged: bool, steps: int) -> int:
        return abs(surplus) + 3 * (not converged) + (self._length not in (None, steps))

    def _tie_cost(self, zeros: int) -> int:
        return 2 * (not zeros if self._ties else zeros)
