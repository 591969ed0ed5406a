"""Learn: a traced run, spelled out for the page."""

from typing import Any

import numpy as np

from perceptron_lab.models.linear import LinearModel
from perceptron_lab.playground.state import Scene, State
from perceptron_lab.rules.numbers import nearest_float, spell
from perceptron_lab.tracing.explanation import convention_line
from perceptron_lab.tracing.running import Trace, trace
from perceptron_lab.tracing.steps import StepFormatter

MAX_STEPS = 2000


def trace_settings(state: State, scene: Scene) -> dict[str, Any]:
    """The keywords for `lab.trace`. Many points get fewer epochs, so that an edit stays quick."""
    scene.require_points()
    # A cycle runs on to the last epoch, so that it can be watched coming round.
    settings: dict[str, Any] = {"rate": state.rate, "stop": "converged"}
    settings |= {"rule": state.rule, "tie": state.tie}
    if state.start == "random":
        settings |= {"w0": "random", "b0": "random", "spread": "0.5", "seed": state.seed}
    elif state.start == "hand":
        settings |= {"w0": list(state.line[:2]), "b0": state.line[2]}
    return settings | {"epochs": min(state.epochs, MAX_STEPS // len(scene.y))}


def traced(state: State, scene: Scene) -> Trace:
    labels = [state.classes[k] for k in scene.y]
    settings = trace_settings(state, scene)
    settings.update(classes=state.classes, names=state.names)
    return trace(scene.cells, labels, **settings)


def show(state: State, scene: Scene) -> dict[str, Any]:
    """The run with each number spelled once: by row, by set of weights, or by step."""
    run = traced(state, scene)
    problem, steps = run.problem, run.steps
    formatter, convention, n = StepFormatter(steps), problem.convention, len(problem.X)
    spelled = list(formatter.steps(range(len(steps))))
    codes = [convention.code(sign) for sign in (-1, 1)]
    return {
        "convention": "".join(convention_line(problem)),
        "inputs": list(map(formatter.x, range(n))),
        "labels": [codes[target] for target in problem.targets],
        "changes": list(map(formatter.change, range(n))),
        "weights": formatter.units_after(0) + [step.units[0] for step in spelled if step.change],
        "lines": [list(map(nearest_float, *steps.integer_run.real(each))) for each in steps.states],
        "standing": [0, *(step.mistakes for step in spelled)],
        "scores": [step.scores[0] for step in spelled],
        "predictions": ["tie" if step.winner is None else codes[step.winner] for step in spelled],
        "mistakes": run.mistakes,
        "rate": spell(convention.rate),
        "outcome": run.outcome,
        "reason": run.reason,
        "decidedAt": sum(run.cycle) * n if run.cycle else len(steps),
    }


def predictor(state: State, scene: Scene) -> tuple[LinearModel, list[str]]:
    run = traced(state, scene)
    step = run.steps[min(state.step, len(run.steps)) - 1]
    *w, b = map(float, [*step.w, step.b] if state.step else run.problem.start[0])
    tie = "positive" if state.tie == "positive" else "negative"
    return LinearModel(np.array([w]), np.array([b]), tie), []


def script(state: State, scene: Scene) -> list[str]:
    keywords = ", ".join(f"{k}={v!r}" for k, v in trace_settings(state, scene).items())
    return [
        f"run = lab.trace(X, y, names=names, classes=classes, {keywords})",
        "print(run.table())",
    ]
