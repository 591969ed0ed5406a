"""Published runs. Each example names its source."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris

import perceptron_lab as lab

EXAMPLES = json.loads((Path(__file__).parents[1] / "worked_examples.json").read_text())
PERCEPTRONS = {example["name"]: example for example in EXAMPLES if "rule" in example}


def run_example(example, exact):
    X, y = example["X"], example.get("y")
    if X == "iris":  # versicolor against virginica, on sepal width and petal width
        X, y = load_iris().data[50:, [1, 3]], [1] * 50 + [-1] * 50
    names = ("rule", "tie", "rate", "w0", "b0", "epochs", "learn_bias")
    settings = {name: example[name] for name in names if name in example}
    return lab.trace(X, y, **settings, exact=exact, stop=False)


def states(steps):
    return [[*step.w, step.b] for step in steps]


OBSERVE = {
    "w": lambda run: run.w,
    "b": lambda run: run.b,
    "update_indices": lambda run: [step.row for step in run.steps if step.updated],
    "after_each_update": lambda run: states(run.updates()),
    "after_each_step": lambda run: states(run.steps),
    "after_each_epoch": lambda run: states({step.epoch: step for step in run.steps}.values()),
    "scores": lambda run: np.ravel([step.score for step in run.steps]),
    "predicted": lambda run: run.steps[0].predicted,
    "mistakes_per_epoch": lambda run: run.mistakes,
    "gram": lambda run: run.dual.gram,
    "alpha": lambda run: run.dual.alpha,
    "averaged_w": lambda run: run.averaged.w,
    "averaged_b": lambda run: run.averaged.b,
    "final_training_errors": lambda run: run.errors,
}


@pytest.mark.parametrize("name", PERCEPTRONS)
def test_published_example(name):
    example = PERCEPTRONS[name]
    run = run_example(example, exact=not example["float_only"])
    for key, expected in example["expected"].items():
        found = OBSERVE[key.removeprefix("first_")](run)
        if key.startswith("first_"):
            found = found[: len(expected)]
        assert np.ravel(found).tolist() == [Fraction(str(v)) for v in np.ravel(expected)], key


def test_exact_arithmetic_meets_a_tie_that_floats_miss():
    example = PERCEPTRONS["raschka_iris_nonseparable"]
    exact, rounded = run_example(example, True), run_example(example, False)
    assert (exact.steps[1050].score == 0, rounded.steps[1050].score == 0) == (True, False)
    assert (exact.errors, rounded.errors) == (47, 43)
