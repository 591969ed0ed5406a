"""Practise: the quiz's marker, on the next step of Learn."""

from dataclasses import replace
from typing import Any

from perceptron_lab.errors import InputError
from perceptron_lab.playground.learn import traced, weights_after
from perceptron_lab.playground.state import Scene, State
from perceptron_lab.rules.geometry import default_names
from perceptron_lab.rules.numbers import exact
from perceptron_lab.tracing.problem import weight_names
from perceptron_lab.tracing.quiz.step import describe, mark_step

MAX_ANSWER = 100  # characters


def mark(state: State, scene: Scene, answers: Any) -> dict[str, Any]:
    """`answers` has the score and then each learned weight, as typed. A right step has no slip."""
    texts = answers if isinstance(answers, list) else []
    if not all(isinstance(text, str) and len(text) <= MAX_ANSWER for text in texts):
        raise InputError(f"An answer must be text, of up to {MAX_ANSWER} characters.")
    if not texts or not any(map(str.isdigit, texts[0])):  # the marker passes over a blank score
        raise InputError("Type the score first.")
    run = traced(state, scene)
    if state.step >= len(run.steps):
        raise InputError("The run has ended.")
    convention = replace(run.problem.convention, rate=exact(state.rate), margin=exact(state.margin))
    problem = replace(
        run.problem,
        X=run.problem.unrounded or run.problem.X,
        exact=True,
        convention=convention,
        names=default_names(2),  # so that the weights are w1 and w2, as on the page
    )
    row, before = run.steps.row_at(state.step), weights_after(run, state.step)
    # The delta rule's weights are shown rounded, and the student may go on from either.
    # The reading that gets further names the slip.
    shown, whole = (
        mark_step(problem, row, weights, texts[0], texts[1:])
        for weights in (list(map(convention.spell, before)), before)
    )
    if not (shown and whole):
        return {"slip": None}
    columns = ["score", *weight_names(problem)]
    slip = max(shown, whole, key=lambda each: columns.index(each.column))
    return {"slip": describe(slip, with_answer=False)}
