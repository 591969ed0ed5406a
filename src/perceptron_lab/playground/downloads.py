"""What a view can hand over: its table, model or certificate, and Python that repeats it."""

import io
import json

from perceptron_lab.models.file import pack
from perceptron_lab.models.model import ArrayColumns, Model
from perceptron_lab.playground import learn, prove
from perceptron_lab.playground.state import Scene, State
from perceptron_lab.playground.views import VIEWS
from perceptron_lab.rules.numbers import exact, spell
from perceptron_lab.writing.document import TableBlock
from perceptron_lab.writing.formats import render


def table(state: State, scene: Scene) -> bytes:
    """The update table while learning, and otherwise the points."""
    if state.view == "learn":
        text = learn.table(state, scene)
    else:
        cells = zip(scene.cells, scene.y, strict=True)
        rows = [[*(spell(exact(value)) for value in x), state.classes[k]] for x, k in cells]
        label = next(name for name in ("label", "class", "y") if name not in state.names)
        text = render([TableBlock([*state.names, label], lambda: rows)], "csv")
    return f"{text}\n".encode("utf-8-sig")


def model(state: State, scene: Scene) -> bytes:
    """A file for `perceptron predict`, with the weights now on show."""
    predictor, formulas = VIEWS[state.view].predictor(state, scene)
    columns = ArrayColumns(len(state.names), state.names, formulas)
    pack(file := io.BytesIO(), Model(predictor, state.classes, columns))
    return file.getvalue()


def certificate(state: State, scene: Scene) -> bytes:
    """For `perceptron verify`, with the table of points."""
    return json.dumps(prove.proved(state, scene).certificate(), indent=1).encode()


def python(state: State, scene: Scene) -> bytes:
    """Users' words go in only through repr, so they stay data."""
    for_deeper = ["from fractions import Fraction", "", "import numpy as np", ""]
    code = [
        *(for_deeper if state.view == "deeper" else []),
        "import perceptron_lab as lab",
        "",
        f"names = {list(state.names)!r}",
        f"classes = {list(state.classes)!r}  # negative, then positive",
        f"X = {scene.cells!r}",
        f"y = {[state.classes[k] for k in scene.y]!r}",
        "",
        *VIEWS[state.view].script(state, scene),
    ]
    return "\n".join([*code, ""]).encode()
