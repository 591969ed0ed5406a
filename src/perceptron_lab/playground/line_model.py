"""An exact line as a model in floats."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from perceptron_lab.models.linear import LinearModel
from perceptron_lab.playground.state import Scene
from perceptron_lab.rules.numbers import exact, nearest_float


def line_model(weights: Sequence[Any], tie: str, scene: Scene) -> LinearModel:
    """For (w1, w2, b). The scene's points on the line get the class `tie`, despite rounding."""
    w1, w2, b = map(exact, weights)
    scores = [w1 * exact(x1) + w2 * exact(x2) + b for x1, x2 in scene.cells]
    positive = [score > 0 or (score == 0 and tie == "positive") for score in scores]
    *w, bias = map(nearest_float, (w1, w2, b))
    model = LinearModel(np.array([w]), np.array([bias]), tie)
    if scores and model.predict(scene.X).tolist() != positive:
        # Rounding has moved a point off the line, as with 0.1 + 0.2 − 0.3. Outweigh it.
        rounding = 4 * np.finfo(float).eps * ((np.abs(scene.X) @ np.abs(w)).max() + abs(bias))
        bias += rounding if tie == "positive" else -rounding
    return model._replace(intercept=np.array([bias]))
