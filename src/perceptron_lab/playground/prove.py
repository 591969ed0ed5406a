"""Prove: the verdict on the points, and its written proof."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from perceptron_lab.errors import InputError
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.playground.source import Source, unedited_source
from perceptron_lab.playground.state import Scene, State
from perceptron_lab.proofs import report as proof_report
from perceptron_lab.proofs.proof import Proof, separability
from perceptron_lab.writing.document import Block, Lines, Paragraph, TableBlock


def proved(state: State, scene: Scene) -> Proof:
    scene.require_points()
    proof = separability(scene.cells, scene.y, names=state.names, time_limit=2)
    assert isinstance(proof, Proof)
    word, numbers = _numbering(state, scene, proof.rows or ())
    question = proof.question._replace(
        positive_class=state.classes[1],
        negative_class=state.classes[0],
        labels=[state.classes[k] for k in scene.y],
        lines=numbers,
        line_word=word,
        scope="" if state.points is None else "for the points as plotted",
    )
    return Proof(question, proof.evidence, proof.obstacle)


def _numbering(state: State, scene: Scene, conflict: Sequence[int]) -> tuple[str, Sequence[int]]:
    """By place in the file, unless a point of the conflict was drawn or moved and has none."""
    lines = [point[3] if len(point) > 3 else 0 for point in state.points or ()]
    if state.source and lines and all(lines[i] for i in conflict):
        return Source(*state.source).line_word, lines
    return "point", range(1, len(scene.y) + 1)


def _about_the_file(state: State, proof: Proof) -> list[str]:
    """What the verdict on the plotted points shows about all the rows that they came from."""
    source = unedited_source(state)
    if source is None or proof.separable is None:
        return []
    columns, article = " and ".join(state.names), "a" if proof.separable else "no"
    verdict = f"In the columns {columns}, {article} line separates {source.rows}."
    if not source.is_sampled:
        reason = ""
    elif not proof.separable:
        reason = f"The {source.n_plotted:,} plotted rows include some that conflict."
    elif source.has_hulls:
        reason = (
            f"The {source.n_plotted:,} plotted rows include every corner of each class's convex "
            "hull, so a line that separates them separates the rest too."
        )
    else:
        reason = (
            "That was proved on all of them when the file was read. The line shown here is "
            f"checked only on the {source.n_plotted:,} plotted rows."
        )
    return [" ".join(filter(None, [verdict, reason, source.gaps]))]


def show(state: State, scene: Scene) -> dict[str, Any]:
    proof = proved(state, scene)
    conflict, source = list(proof.rows or ()), unedited_source(state)
    numbers = proof_report.numbered(proof.question, conflict)
    result: dict[str, Any] = {
        "separable": proof.separable,
        "scope": source.rows if source else "",
        "conflict": conflict,
        "places": [f"{proof.question.line_word} {number}" for number in numbers],
    }
    if proof.w is not None and proof.b is not None:
        largest = max(map(abs, [*proof.w, proof.b]))
        result["line"] = [value / largest for value in (*proof.w, proof.b)]
    elif conflict:
        result["meeting"] = (np.array(proof.multipliers, float) @ scene.X[conflict] / 2).tolist()
    blocks = [*map(Paragraph, _about_the_file(state, proof)), *proof_report.document(proof)]
    return result | {"blocks": list(map(_plain, blocks))}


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
    proof = proved(state, scene)
    positive = ", positive=classes[1]" if scene.y.any() else ""
    code = [
        *(f"print({words!r})" for words in _about_the_file(state, proof)),
        f"proof = lab.separability(X, y, names=names{positive})",
        "print(proof)  # proof.save('proof.json') would write its certificate",
    ]
    if proof.rows:
        words = f"Those rows of X are the playground's {proof.question.line_word}s"
        code += [
            f"numbers = {list(proof.question.lines or ())!r}",
            f"print({words!r}, [numbers[i] for i in proof.rows or ()])",
        ]
    return code
