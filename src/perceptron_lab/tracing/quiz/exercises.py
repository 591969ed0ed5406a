"""Seeded exercises, small enough to work by hand."""

from itertools import product
from math import inf
from random import Random
from typing import Any

from perceptron_lab.errors import InputError
from perceptron_lab.rules.stopping import Stop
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

    def attempt(draws: list[float]) -> Trace | None:
        draw = iter(draws).__next__

        def whole(reach: int) -> int:
            return int(draw() * (2 * reach + 1)) - reach

        X = [grid[int(draw() * len(grid))] for _ in range(rows)]
        *hidden, threshold = (whole(5) for _ in range(inputs + 1))
        scores = [sum(w * v for w, v in zip(hidden, x, strict=True)) for x in X]
        *w0, b0 = (whole(2) for _ in range(inputs + 1))
        if not learn_bias:
            threshold = b0 = 0
        y = [labels[score > threshold] for score in scores]
        start: dict[str, Any] = {"w0": w0, "b0": b0}
        if len(set(X)) < rows or len(set(y)) < 2:
            return None
        # Few epochs keep the table short, and the last of them is clean.
        usual: dict[str, Any] = {"rate": 1, "epochs": 2 + updates // 2}
        if delta:
            usual = {"rate": "0.1", "epochs": 1}
        return trace(X, y, seed=seed, **usual | start | settings)

    start_is_given = "w0" in settings and ("b0" in settings or not learn_bias)
    best, least_cost = list[float](), inf
    for tried in range(_TRIES):
        # Long runs without a tie are too rare to draw, so later tries alter the nearest so far.
        if tried < _DRAWS or tried % _CLIMB == 0:
            best, least_cost = [], inf
        draws = [old if random() > 0.2 else random() for old in best]
        draws = draws or [random() for _ in range(rows + 2 * inputs + 2)]
        if (run := attempt(draws)) is None:
            continue
        if start_is_given and not ties and not any(run.problem.start[0]):
            raise InputError("A start at zero always has a tie. Give --ties, or another start.")
        cost = (
            len(run.steps) - len(run.steps.mistaken) if delta else abs(sum(run.mistakes) - updates)
        )
        if run.outcome != Stop.CONVERGED and not delta:
            cost += 3
        if length not in (None, len(run.steps)):
            cost += 1
        if cost <= (least_cost if tried >= _DRAWS else 0):
            zeros = sum(step.score == 0 for step in run.steps)
            cost += 2 * (not zeros if ties else zeros)
            if not cost:
                return run
            if cost <= least_cost:
                best, least_cost = draws, cost
    raise InputError(
        f"Found no exercise with {updates} updates {'and' if ties else 'but no'} ties under these "
        "settings. Try another seed, more rows or inputs, or fewer updates."
    )
