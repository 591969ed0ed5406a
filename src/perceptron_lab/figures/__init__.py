"""`lab.plot`: figures in one style. Each takes `ax=` and returns the Axes that it drew on."""

from perceptron_lab.figures.animation import animate
from perceptron_lab.figures.curves import activations, mistakes
from perceptron_lab.figures.decision import boundary, hidden, lift
from perceptron_lab.figures.diagram import network, unit
from perceptron_lab.figures.hulls import proof
from perceptron_lab.figures.runs import history, rates, update
from perceptron_lab.figures.saving import save

__all__ = [
    "activations",
    "animate",
    "boundary",
    "hidden",
    "history",
    "lift",
    "mistakes",
    "network",
    "proof",
    "rates",
    "save",
    "unit",
    "update",
]
