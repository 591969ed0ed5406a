"""What a view can hand over: its table, its model, and Python that repeats it."""

import io
from typing import Any

import numpy as np

from perceptron_lab.errors import InputError
from perceptron_lab.models.file import pack
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.models.model import ArrayColumns, Model
from perceptron_lab.models.predictor import Predictor
from perceptron_lab.networks.network import Network
from perceptron_lab.playground import views
from perceptron_lab.playground.state import Scene, State
from perceptron_lab.rules.numbers import spell
from perceptron_lab.writing.document import TableBlock
from perceptron_lab.writing.formats import render


def table(state: State, scene: Scene) -> bytes:
    """The update table while learning, and otherwise the points."""
    if state.view == "learn":
        text = views.traced(state, scene).table("csv")
    else:
        rows = [[spell(x1), spell(x2), state.classes[int(k)]] for x1, x2, k in scene.points]
        text = render([TableBlock([*state.names, "label"], lambda: rows)], "csv")
    return f"{text}\n".encode("utf-8-sig")


def model(state: State, scene: Scene) -> bytes:
    """A file for `perceptron predict`, with the weights now on show."""
    formulas: list[str] = []
    predictor: Predictor
    if state.view == "deeper":
        predictor, formulas = _in_users_units(state)
    else:
        *w, b = map(float, _line(state, scene))
        tie = "positive" if (state.view, state.convention) == ("learn", "A") else "negative"
        predictor = LinearModel(np.array([w]), np.array([b]), tie)
    columns = ArrayColumns(len(state.names), state.names, formulas)
    pack(file := io.BytesIO(), Model(predictor, state.classes, columns))
    return file.getvalue()


def python(state: State, scene: Scene) -> bytes:
    """Users' words go in only through repr, so they stay data."""
    code = [
        "import numpy as np",
        "",
        "import perceptron_lab as lab",
        "",
        f"names = {list(state.names)!r}",
        f"classes = {list(state.classes)!r}  # for y = 0 and y = 1",
        f"X = np.array({scene.X.tolist()!r})",
        f"y = np.array({scene.y.tolist()!r})",
        "",
    ]
    if state.view == "hand":
        code += [
            f"line = lab.Boundary({list(state.line[:2])!r}, {state.line[2]!r})",
            "print(line.inequality(names))",
            'print(sum(line.side(x) != 2 * k - 1 for x, k in zip(X, y)), "wrong")',
        ]
    elif state.view == "learn":
        settings = views.trace_settings(state, scene)
        code += [f"run = lab.trace(X, y, names=names, {_keywords(settings)})", "print(run.table())"]
    elif state.view == "prove":
        code += ["print(lab.separability(X, y, names=names))"]
    else:
        code += _network_code(state)
    return "\n".join([*code, ""]).encode()


def _network_code(state: State) -> list[str]:
    training = views.training_for(state)
    numbered = dict(zip(state.names, ("x1", "x2"), strict=True))
    formulas = [formula.spelled(numbered) for formula in training.formulas]
    layers = [(W.tolist(), b.tolist()) for W, b in training.start.layers]
    epochs = min(state.epoch, training.last_epoch)
    return [
        f"inputs = lab.Features({formulas!r}, keep_inputs=False).fit_transform(X)",
        f"inputs = (inputs - {training.centre.tolist()!r}) / {training.scale.tolist()!r}",
        f"train = np.setdiff1d(range(len(y)), {np.flatnonzero(training.test).tolist()!r})",
        f"net = lab.Network({layers!r}, {training.start.activations!r})",
        f"net = net.trained(inputs[train], y[train], {epochs}, {_keywords(training.settings)})",
        "print(net)",
        'print(np.count_nonzero(net.predict(inputs) != y), "wrong")',
    ]


def _keywords(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in settings.items())


def _line(state: State, scene: Scene) -> Any:
    if state.view == "hand":
        return state.line
    if state.view == "learn":
        run = views.traced(state, scene)
        step = run.steps[min(state.step, len(run.steps)) - 1]
        return [*step.w, step.b] if state.step else run.problem.start[0]
    proof = views.proved(state, scene)
    if proof.w is None:
        raise InputError("There is no line to save. Try the view Go deeper.")
    return [*proof.w, proof.b]


def _in_users_units(state: State) -> tuple[Network, list[str]]:
    """A saved model's features are both columns and then its formulas, none of them scaled."""
    training = views.training_for(state)
    network = training.network_at(state.epoch)
    (W, b), *rest = network.layers
    W = W / training.scale
    first = np.c_[np.zeros((len(W), 2)), W], b - W @ training.centre
    return Network([first, *rest], network.activations), [f.source for f in training.formulas]
