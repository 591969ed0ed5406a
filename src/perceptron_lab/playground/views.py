"""The four views, and what each must provide."""

from typing import Any, Protocol

from perceptron_lab.models.predictor import Predictor
from perceptron_lab.playground import deeper, hand, learn, prove
from perceptron_lab.playground.state import Scene, State


class View(Protocol):
    def show(self, state: State, scene: Scene) -> dict[str, Any]:
        """What the view's module in web/ draws."""

    def predictor(self, state: State, scene: Scene) -> tuple[Predictor, list[str]]:
        """The weights on show, and the formulas of any features that they need."""

    def script(self, state: State, scene: Scene) -> list[str]:
        """Lines of Python that repeat the view, given names, classes, X and y."""


VIEWS: dict[str, View] = {"hand": hand, "learn": learn, "prove": prove, "deeper": deeper}
