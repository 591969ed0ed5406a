"""Learn: a traced run, spelled out for the page."""

from bisect import bisect_left
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

from perceptron_lab.errors import InputError
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.playground.line_model import line_model
from perceptron_lab.playground.source import unedited_source
from perceptron_lab.playground.state import MAX_LEARN_EPOCHS, Scene, State
from perceptron_lab.rules.numbers import exact_or_none, spell
from perceptron_lab.tracing import report
from perceptron_lab.tracing.explanation import convention_line
from perceptron_lab.tracing.problem import PRESETS, Vector
from perceptron_lab.tracing.record import MORE_EPOCHS
from perceptron_lab.tracing.running import Trace, trace
from perceptron_lab.tracing.steps import StepFormatter

# These keep an edit quick. The delta rule changes the weights at every step, and a random mistake
# is found by scoring every row.
MAX_STEPS, MAX_DELTA_STEPS, MAX_SCORES = 15_000, 2000, 50_000
MAX_EXACT_DELTA_STEPS = 300


def most_epochs(state: State, n_points: int) -> int:
    steps = MAX_DELTA_STEPS if state.rule == "delta" else MAX_STEPS
    if state.order == "mistake":
        steps = min(steps, MAX_SCORES // n_points)
    return min(max(steps // n_points, 1), MAX_LEARN_EPOCHS)


def trace_settings(state: State, scene: Scene) -> dict[str, Any]:
    """The keywords for `lab.trace`, but for the names."""
    scene.require_points()
    settings: dict[str, Any] = {"rule": state.rule, "tie": state.tie}
    if _is_convention_b(state):
        settings = {"convention": "B"}
    if state.start == "random":
        settings |= {"w0": "random", "b0": "random", "spread": "0.5", "seed": state.seed}
    elif state.start != "zero":
        *w, b = state.line if state.start == "hand" else state.start_weights
        settings |= {"w0": w, "b0": b}
    if state.order != "given":
        settings |= {"order": state.order, "seed": state.seed}
    if state.margin:
        settings["margin"] = state.margin
    if state.batch_updates:
        settings["batch"] = True
    if not state.learn_bias:
        settings["learn_bias"] = False
    epochs = min(state.epochs, most_epochs(state, len(scene.y)))
    # A cycle runs on to the last epoch, so that it can be watched coming round.
    return settings | {"rate": state.rate, "epochs": epochs, "stop": "converged"}


def _is_convention_b(state: State) -> bool:
    return (state.rule, state.tie) == PRESETS["B"] and not state.signed_labels


def _codes(state: State) -> list[int] | None:
    """The labels that y − ŷ is worked on, where `trace` would not take them from the classes."""
    if state.rule not in ("error", "no-input") or _is_convention_b(state):
        return None
    codes, numbers = [-1 if state.signed_labels else 0, 1], list(map(exact_or_none, state.classes))
    return None if codes == ([0, 1] if None in numbers else numbers) else codes


def traced(state: State, scene: Scene) -> Trace:
    """Exact, unless the delta rule's fractions would grow too long."""
    classes = _codes(state) or state.classes
    labels = [classes[k] for k in scene.y]
    settings = trace_settings(state, scene)
    settings.update(classes=classes, names=state.names)
    if state.rule != "delta":
        return trace(scene.cells, labels, **settings)
    if settings["epochs"] * len(labels) <= MAX_EXACT_DELTA_STEPS:
        with suppress(InputError):  # any other refusal comes again below
            return trace(scene.cells, labels, **settings)
    return trace(scene.cells, labels, exact=False, **settings)


def weights_after(run: Trace, step: int) -> Vector:
    """(w1, w2, b) once so many steps are done."""
    steps = run.steps
    return steps.integer_run.real(steps.states[bisect_left(steps.applied, step)])[0]


def show(state: State, scene: Scene) -> dict[str, Any]:
    """The run with each number spelled once: by row, by set of weights, or by step."""
    run = traced(state, scene)
    problem, steps = run.problem, run.steps
    formatter, convention, n = StepFormatter(steps), problem.convention, len(problem.X)
    # Formatting whole steps would take most of an edit's time, so only the scores are spelled.
    rule, indices = steps.integer_run, range(len(steps))
    update_counts = [bisect_left(steps.applied, done) for done in range(len(steps) + 1)]
    rows = list(map(steps.row_at, indices))
    scores = list(map(steps.scores_at, indices))
    codes = [convention.code(sign) for sign in (-1, 1)]
    neither = "undecided" if convention.margin else "tie"
    row_names, limit = _row_names(state, n), _limit(state, run)
    source = unedited_source(state)
    if state.source and (source is None or source.is_sampled):
        run = replace(run, scope="on the plotted points")
    reason = report.reason(run, row_names)
    result = {
        "convention": "".join(convention_line(problem)),
        "rule": convention.rule,
        "rate": spell(convention.rate),
        "learnsBias": convention.learn_bias,
        "codes": codes,
        "rowNames": row_names,
        "inputs": list(map(formatter.x, range(n))),
        "labels": [codes[target] for target in problem.targets],
        "weights": [formatter.units_after(k)[0] for k in range(len(steps.states))],
        "updateCounts": update_counts,
        "rows": rows,
        "scores": formatter.scores(score for (score,) in scores),
        "predictions": [neither if k is None else codes[k] for k in map(rule.prediction, scores)],
        "mistakes": run.mistakes,
        "outcome": run.outcome,
        "reason": reason.replace(MORE_EPOCHS, f". {limit}") if limit else reason,
        "limit": limit,
        "decidedAt": sum(run.cycle) * n if run.cycle else len(steps),
    }
    if convention.rule == "delta":
        result["errors"] = [step.error[0] for step in formatter.steps(indices)]
    if convention.batch:
        result["changes"] = [step.change for step in formatter.steps(indices)]
        result["sums"] = [
            [convention.spell(new - old) for old, new in zip(before, after, strict=True)]
            for (before,), (after,) in pairwise(map(steps.integer_run.real, steps.states))
        ]
    return result


def _row_names(state: State, n_points: int) -> list[int | str]:
    """Beside rows of a file, a point that is not one must not take a row's number."""
    points = state.points or ()
    if not any(point[3:] for point in points):
        return list(range(1, n_points + 1))
    return [point[3] if point[3:] else f"#{k}" for k, point in enumerate(points, 1)]


def _limit(state: State, run: Trace) -> str:
    """Empty unless the run has gone as far as Learn goes, and has not converged."""
    n_points = len(run.problem.X)
    most = most_epochs(state, n_points)
    if state.epochs < most or run.outcome == "converged":
        return ""
    return (
        f"Learn stops at epoch {most:,} on {n_points:,} points under these settings; "
        "lab.trace in Python goes further."
    )


def predictor(state: State, scene: Scene) -> tuple[LinearModel, list[str]]:
    """A model has to choose, so a tie that counts as a mistake is negative."""
    weights = weights_after(traced(state, scene), state.step)
    return line_model(weights, "positive" if state.tie == "positive" else "negative", scene), []


def table(state: State, scene: Scene) -> str:
    _refuse_in_practice(state)
    options = report.ReportOptions(row_names=_row_names(state, len(scene.y)))
    return "\n".join(report.lines(traced(state, scene), "csv", options))


def script(state: State, scene: Scene) -> list[str]:
    _refuse_in_practice(state)
    settings = trace_settings(state, scene)
    if not traced(state, scene).problem.exact:
        settings["exact"] = False
    keywords = ", ".join(f"{name}={value!r}" for name, value in settings.items())
    lines, classes = [], "classes"
    if codes := _codes(state):
        lines = [f"codes = {codes}", "y = [codes[classes.index(label)] for label in y]"]
        classes = "codes"
    lines += [
        f"run = lab.trace(X, y, names=names, classes={classes}, {keywords})",
        "print(run.table())",
    ]
    if state.source:
        row_names = _row_names(state, len(scene.y))
        lines.append(f"print('The playground calls rows 1, 2, ... by their lines:', {row_names!r})")
    return lines


def _refuse_in_practice(state: State) -> None:
    if state.practise and not state.batch_updates:
        raise InputError("That download holds the answers, so it is off while you practise.")
