"""What the playground says of a large file is true of every row."""

import base64
from fractions import Fraction

import numpy as np
import pytest
from scipy.spatial import ConvexHull

import perceptron_lab as lab
from perceptron_lab.playground.service import respond


def uploaded(X, y):
    rows = [f"{a},{b},{int(label)}" for (a, b), label in zip(X, y, strict=True)]
    content = base64.b64encode("\n".join(["x1,x2,label", *rows]).encode()).decode()
    return respond({"upload": content, "name": "f.csv"})["state"] | {"view": "prove"}


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-60, 0), (1e60, 0), (1, 1e9)])
def test_every_corner_of_both_hulls_is_plotted(scale, offset):
    X = np.random.RandomState(0).normal(size=(4000, 2)) @ [[1, 1], [0, 0.2]]
    y = X[:, 0] > 0.3
    lines = {point[3] for point in uploaded(X * scale + offset, y)["points"]}
    assert len(lines) == 1000
    for rows in (np.flatnonzero(y), np.flatnonzero(~y)):
        assert set(rows[ConvexHull(X[rows]).vertices] + 2) <= lines


def test_a_corner_that_floats_cannot_see_is_plotted():
    X = [[i % 60, i // 60] for i in range(3600)] + [["29.00000000000000000002", 30]]
    y = [x > 29 for x, _ in X[:-1]] + [False]
    X, y = [*X, ["29.00000000000000000001", 30]], [*y, True]
    assert lab.separability(X, y).separable is False
    assert respond({"state": uploaded(X, y)})["separable"] is False


@pytest.mark.parametrize("odd_row", [None, 17, 1234])
def test_hulls_too_large_to_plot_keep_the_verdict(odd_row):
    X, y = [[i, i * i] for i in range(5000)], [i >= 2500 for i in range(5000)]
    if odd_row:
        y[odd_row] = True
    result = respond({"state": uploaded(X, y)})
    assert result["separable"] is (odd_row is None)
    assert "may get other rows wrong" in result["sourceNote"]
    assert ("only on the 1,000 plotted" in result["blocks"][0]["text"]) is (odd_row is None)


def test_only_reordering_keeps_the_claim_about_the_file():
    state = uploaded([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    points = state["points"]
    result = respond({"state": state | {"points": points[::-1]}})
    assert result["scope"] == "the 4 rows of f.csv"
    assert result["places"] == ["line 5", "line 4", "line 3", "line 2"]
    for edited in (points[1:], [*points, [5, 5, 0]], [[-1, 0, 0], *points[1:]]):
        result = respond({"state": state | {"points": edited}})
        assert "f.csv" not in str([result["scope"], result["blocks"]])
    assert result["places"][0] == "point 1"


@pytest.mark.parametrize(
    ("y", "words"),
    [([0, 1, 0], "lines [2, 3, 4]"), ([0, 0, 1], "Class 1 is where"), ([0, 0, 0], "trivially")],
)
def test_the_downloaded_python_says_the_same(y, words, capsys):
    state = uploaded([[0, 0], [Fraction(1, 3), 1], [1, 3]], y)
    exec(base64.b64decode(respond({"state": state, "download": "python"})["content"]), {})
    printed = capsys.readouterr().out
    assert respond({"state": state})["blocks"][0]["text"] in printed
    assert words in printed


def test_a_notebooks_fractions_stay_exact():
    state = lab.Playground([[0, 0], [Fraction(1, 3), 1], [1, 3]], [0, 1, 0], view="prove").state
    assert respond({"state": state})["separable"] is False
