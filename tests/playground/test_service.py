"""The function behind the playground, and the server around it."""

import base64
import json
import subprocess
import sys

import numpy as np
import pytest

import perceptron_lab as lab
from perceptron_lab.playground.links import from_link
from perceptron_lab.playground.service import respond
from perceptron_lab.playground.state import DATA, VIEWS, State

NASTY = {"names": ["a`'\"\n", "=b"], "classes": ["'); import os #", "=1+1"]}


def download(kind, **state):
    return base64.b64decode(respond({"state": state, "download": kind})["content"])


@pytest.mark.parametrize("view", VIEWS)
def test_every_view_answers_any_data_in_strict_json(view):
    drawn = [
        [[1, 2, 0]],
        [[0, 0, 0], [0, 0, 1]],
        [[1e100, 1e-300, 0], [-1e100, 0, 1], [1.7e9, 5, 1]],
    ]
    for state in [
        *({"data": data, "noise": 0.1} for data in DATA),
        *({"points": p} for p in drawn),
    ]:
        result = respond({"state": state | {"view": view, "epoch": 3}})
        assert "error" not in json.loads(json.dumps(result, allow_nan=False)), state


def test_any_field_can_be_junk():
    for name in vars(State()):
        for junk in (None, -1, 1e300, "", "x" * 300, [], [[]], {}, [1, "a"], float("nan"), 10**400):
            for view in VIEWS:
                assert {"error", "view"} & respond({"state": {"view": view, name: junk}}).keys()
    assert "1,000" in respond({"state": {"points": [[0, 0, 0]] * 1001}})["error"]
    assert "newer" in respond({"state": {"version": 3}})["error"]


@pytest.mark.parametrize("convention", ["A", "B", "mistake"])
def test_learning_is_the_trace(convention):
    state = {"view": "learn", "data": "moons", "convention": convention, "epochs": 2}
    result = respond({"state": state})
    settings = {"tie": "mistake"} if convention == "mistake" else {"convention": convention}
    X, y = [point[:2] for point in result["points"]], [point[2] for point in result["points"]]
    steps = json.loads(lab.trace(X, y, epochs=2, **settings).table("json"))["steps"]
    assert result["scores"] == [step["score"] for step in steps]
    assert [result["weights"][k] for k in result["updateCounts"][1:]] == [
        [*s["w"], s["b"]] for s in steps
    ]


@pytest.mark.parametrize(
    "state",
    [
        {"view": "hand", "data": "blobs"},
        {"view": "deeper", "data": "circles", "epoch": 7, "features": ["x2"], "formula": "x1^2"},
        {
            "view": "deeper",
            "data": "exponential",
            "epoch": 5,
            "penalty": "l1",
            "activation": "relu",
        },
    ],
)
def test_the_downloaded_python_and_model_repeat_what_is_shown(state, tmp_path, capsys):
    result = respond({"state": state | NASTY})
    exec(download("python", **state | NASTY), {})
    assert capsys.readouterr().out.splitlines()[-1] == f"{len(result['wrong'])} wrong"
    (tmp_path / "model").write_bytes(download("model", **state))
    (tmp_path / "points.csv").write_bytes(download("table", **state))
    predicted = lab.load(tmp_path / "model").predict(tmp_path / "points.csv")
    assert np.flatnonzero(predicted != [p[2] for p in result["points"]]).tolist() == result["wrong"]
    assert b",=" not in download("table", **state | NASTY)


@pytest.mark.parametrize("tie", ["positive", "negative"])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_model_from_learn_keeps_a_tie_that_floats_would_lose(tie, sign, tmp_path):
    points = [[1, 1, 1], [0.1, 1.45, 0], [1.1, 0.95, 1], [1, 1.001, 0], [1, 0.999, 0]]
    weights = [sign * 0.1, sign * 0.2, sign * -0.3]
    state = {"view": "learn", "points": points, "start": "typed", "start_weights": weights}
    (tmp_path / "model").write_bytes(download("model", **state, tie=tie))
    predicted = lab.load(tmp_path / "model").predict([{"x1": p[0], "x2": p[1]} for p in points])
    assert list(map(int, predicted)) == [tie == "positive"] * 3 + [sign > 0, sign < 0]


@pytest.mark.parametrize(
    "settings",
    [
        {"convention": "B", "classes": ["-1", "1"]},
        {"rule": "error", "signed_labels": True},
        {"rule": "no-input", "classes": ["2", "4"]},
        {"rule": "delta", "data": "moons", "rate": 0.01, "epochs": 1},
        {"order": "mistake", "seed": 4, "margin": "1/3", "learn_bias": False},
        {"batch_updates": True, "start": "typed", "start_weights": ["1/3", 0, -1]},
    ],
)
def test_the_python_from_learn_repeats_its_table(settings):
    state = NASTY | settings | {"view": "learn"}
    exec(download("python", **state), variables := {})
    assert download("table", **state).decode("utf-8-sig") == variables["run"].table("csv") + "\n"
    assert variables["run"].problem.names == state["names"]
    assert variables["classes"] == state["classes"]
    codes = [-1, 1] if {"signed_labels", "order", "batch_updates", "data"} & {*settings} else [0, 1]
    assert list(variables["run"].problem.convention.codes) == codes


@pytest.mark.parametrize("rule", ["signed", "error", "delta", "unsigned", "no-input"])
@pytest.mark.parametrize("more", [{"data": "xor", "learn_bias": False}, {"data": "moons"}])
def test_the_marker_accepts_each_step_as_learn_shows_it(rule, more):
    state = {"view": "learn", "rule": rule, "order": "shuffle", "start": "random", "epochs": 2}
    run = respond({"state": state | more})
    for step in range(8):
        after = run["weights"][run["updateCounts"][step + 1]][: 2 + run["learnsBias"]]
        request = {"state": state | more | {"step": step}}
        assert respond(request | {"mark": [run["scores"][step], *after]}) == {"slip": None}
        assert (
            "w1 is not 77"
            in respond(request | {"mark": [run["scores"][step], "77", *after[1:]]})["slip"]
        )


def test_marking_refuses_what_it_cannot_mark():
    for answers in (None, [], [1], ["", "", "", ""], ["-", "", "", ""], ["0"], ["9" * 200] * 4):
        assert "error" in respond({"mark": answers})
    for state in ({"step": 16}, {"batch_updates": True}, {"points": []}):
        assert "error" in respond({"state": state, "mark": ["0"] * 4})


def test_downloads_of_a_trace_and_a_proof(capsys):
    exec(download("python", view="learn", data="xor", start="random"), {})
    exec(download("python", view="prove", data="xor"), {})
    assert "Cycle" in (printed := capsys.readouterr().out)
    assert "cannot be both" in printed
    assert (
        "no line"
        in respond({"state": {"view": "prove", "data": "xor"}, "download": "model"})["error"]
    )


def test_a_version_1_link_opens():
    link = (
        "https://example.org/#eyJ2ZXJzaW9uIjoxLCJ2aWV3IjoibGVhcm4iLCJkYXRhIjoieG9yIiwic3RlcCI6NX0"
    )
    assert from_link(link) == State(version=1, view="learn", data="xor", step=5)


def test_every_view_loads_only_numpy():
    code = (
        "import sys; from perceptron_lab.playground.service import respond\n"
        f"for view in {VIEWS}:\n"
        "    for more in ({}, {'download': 'model'}, {'mark': ['0'] * 4}):\n"
        "        respond({'state': {'view': view, 'data': 'moons', 'epoch': 1}, **more})\n"
        "print({'numba', 'scipy', 'sklearn', 'polars', 'flint'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"set()"
