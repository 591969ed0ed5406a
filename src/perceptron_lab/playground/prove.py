"""Prove: the verdict on the points, and its written proof."""

from typing import Any

import numpy as np

from perceptron_lab.errors import InputError
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.playground.state import Scene, State
from perceptron_lab.proofs import report as proof_report
from perceptron_lab.proofs.proof import Proof, separability
from perceptron_lab.writing.document import Block, Lines, TableBlock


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
        # An upload is cut down to two columns, rounded and perhaps sampled.
        scope="" if state.points is None else "for the points as plotted",
    )
    return Proof(question, proof.evidence, proof.obstacle)


def show(state: State, scene: Scene) -> dict[str, Any]:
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
    if isinstance(block, TableBlock):
        return {"table": [list(block.header), *map(list, block.rows())]}
    if isinstance(block, Lines):
        return {"lines": ["".join(line) for line in block.lines]}
    return {"text": "".join(map(str, block))}


def predictor(state: State, scene: Scene) -> tuple[LinearModel, list[str]]:
    proof = proved(state, scene)
    if proof.w is None or proof.b is None:
        raise InputError("There is no line to save. Try the view Go deeper.")
    return LinearModel(np.array([proof.w], float), np.array([proof.b], float), "negative"), []


def script(state: State, scene: Scene) -> list[str]:
    return ["print(lab.separability(X, y, names=names, positive=classes[1]))"]
