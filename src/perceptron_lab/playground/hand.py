"""By hand: which points a given line gets wrong. A point on the line is negative."""

from typing import Any

import numpy as np

from perceptron_lab.models.linear import LinearModel
from perceptron_lab.playground.line_model import line_model
from perceptron_lab.playground.state import Scene, State
from perceptron_lab.rules.geometry import Boundary


def show(state: State, scene: Scene) -> dict[str, Any]:
    line = Boundary(state.line[:2], state.line[2])
    sides = [line.side(x) for x in scene.cells]
    return {
        "wrong": np.flatnonzero((np.array(sides) > 0) != scene.y).tolist(),
        "onLine": sides.count(0),
        "region": ("where " if line.exists else "") + line.inequality(state.names),
    }


def predictor(state: State, scene: Scene) -> tuple[LinearModel, list[str]]:
    return line_model(state.line, "negative", scene), []


def script(state: State, scene: Scene) -> list[str]:
    return [
        f"line = lab.Boundary({list(state.line[:2])!r}, {state.line[2]!r})",
        "print(line.inequality(names))",
        'print(sum(classes[line.side(x) > 0] != label for x, label in zip(X, y)), "wrong")',
    ]
