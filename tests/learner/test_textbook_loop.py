"""`rules/textbook.py` is what the compiled learner does, and what the tutorial shows."""

import inspect
from pathlib import Path

import numpy as np
import pytest

import perceptron_lab as lab
from perceptron_lab.rules import textbook


@pytest.mark.parametrize("seed", range(6))
def test_the_compiled_learner_finds_the_same_weights(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(-4, 5, (40, 3))
    y = np.where(X @ [2, -1, 3] + seed % 2 * rng.normal(0, 12, 40) > 1, 1, -1)
    model = lab.Perceptron(scale=False, keep="last", shuffle=False, stop="converged")
    model.set_params(eta0=0.5, max_iter=60).fit(X, y)
    expected = textbook.train(X.tolist(), y.tolist(), rate=0.5, max_epochs=60)
    assert (model.coef_[0].tolist(), model.intercept_[0]) == expected
    assert model.converged_ == (seed % 2 == 0)


def test_the_tutorial_shows_it():
    tutorial = Path(__file__).parents[2] / "docs" / "tutorial.md"
    assert inspect.getsource(textbook.train) in tutorial.read_text("utf-8")
