"""The three views about one line: set by hand, learned, and proved."""

from typing import Any

import numpy as np

from perceptron_lab.playground.scene import Scene
from perceptron_lab.playground.state import State
from perceptron_lab.proofs import report as proof_report
from perceptron_lab.proofs.proof import Proof, separability
from perceptron_lab.rules.geometry import Boundary
from perceptron_lab.rules.numbers import nearest_float, spell
from perceptron_lab.tracing.formatting import Spelling
from perceptron_lab.tracing.record import Trace
from perceptron_lab.tracing.running import trace
from perceptron_lab.tracing.statement import convention_line
from perceptron_lab.writing.document import Block, Grid, Lines

MAX_STEPS = 2000


def by_hand(state: State, scene: Scene) -> dict[str, Any]:
    line = Boundary(state.line[:2], state.line[2])
    sides = [line.side(x) for x in scene.X.tolist()]
    return {
        "wrong": np.flatnonzero(np.array(sides) != 2 * scene.y - 1).tolist(),
        "onLine": sides.count(0),
        "region": ("where " if line.exists else "") + line.inequality(state.names),
    }


def trace_settings(state: State, scene: Scene) -> dict[str, Any]:
    """The keywords for `lab.trace`. Many points get fewer epochs, so that an edit stays quick."""
    scene.require_points()
    # A cycle runs on to the last epoch, so that it can be watched coming round.
    settings: dict[str, Any] = {"rate": state.rate, "stop": "converged"}
    settings |= (
        {"tie": "mistake"} if state.convention == "mistake" else {"convention": state.convention}
    )
    if state.start == "random":
        settings |= {"w0": "random", "b0": "random", "spread": "0.5", "seed": state.seed}
    elif state.start == "hand":
        settings |= {"w0": list(state.line[:2]), "b0": state.line[2]}
    return settings | {"epochs": min(state.epochs, MAX_STEPS // len(scene.y))}


def traced(state: State, scene: Scene) -> Trace:
    labels = [state.classes[k] for k in scene.y]
    settings = trace_settings(state, scene)
    settings.update(classes=state.classes, names=state.names)
    return trace(scene.X.tolist(), labels, **settings)


def learning(state: State, scene: Scene) -> dict[str, Any]:
    """The run with each number spelled once: by row, by set of weights, or by step."""
    run = traced(state, scene)
    problem, steps = run.problem, run.steps
    spelling, convention, n = Spelling(steps), problem.convention, len(problem.X)
    spelled = list(spelling.steps(range(len(steps))))
    codes = [convention.code(sign) for sign in (-1, 1)]
    return {
        "convention": "".join(convention_line(problem)),
        "inputs": list(map(spelling.x, range(n))),
        "labels": [codes[target] for target in problem.targets],
        "changes": list(map(spelling.change, range(n))),
        "weights": spelling.units_after(0) + [step.units[0] for step in spelled if step.change],
        "lines": [list(map(nearest_float, *steps.machine.real(each))) for each in steps.states],
        "standing": [0, *(step.mistakes for step in spelled)],
        "scores": [step.scores[0] for step in spelled],
        "predictions": ["tie" if step.winner is None else codes[step.winner] for step in spelled],
        "mistakes": run.mistakes,
        "rate": spell(convention.rate),
        "outcome": run.outcome,
        "reason": run.reason,
        "decidedAt": sum(run.cycle) * n if run.cycle else len(steps),
    }


def proved(state: State, scene: Scene) -> Proof:
    scene.require_points()
    proof = separability(scene.X, scene.y, names=state.names, time_limit=2)
    assert isinstance(proof, Proof)
    question = proof.question._replace(
        positive_class=state.classes[1],
        negative_class=state.classes[0],
        labels=[state.classes[k] for k in scene.y],
        lines=range(1, len(scene.y) + 1),
        line_word="point",
    )
    return Proof(question, proof.evidence, proof.obstacle)


def proving(state: State, scene: Scene) -> dict[str, Any]:
    proof = proved(state, scene)
    result: dict[str, Any] = {"separable": proof.separable, "conflict": proof.rows or []}
    if proof.w is not None and proof.b is not None:
        largest = max(map(abs, [*proof.w, proof.b]))
        result["line"] = [value / largest for value in (*proof.w, proof.b)]
    elif proof.rows:
        result["meeting"] = (
            np.array(proof.multipliers, float) @ scene.X[list(proof.rows)] / 2
        ).tolist()
    return result | {"blocks": list(map(_plain, proof_report.document(proof)))}


def _plain(block: Block) -> dict[str, Any]:
    if isinstance(block, Grid):
        return {"table": [list(block.header), *map(list, block.rows())]}
    if isinstance(block, Lines):
        return {"lines": ["".join(line) for line in block.lines]}
    return {"text": "".join(map(str, block))}
