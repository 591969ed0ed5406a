"""Go deeper: a small network, trained up to the epoch asked for."""

import base64
import math
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from perceptron_lab.data.expansion import formulas_for
from perceptron_lab.data.formulas import BadValue
from perceptron_lab.errors import InputError
from perceptron_lab.gradients.activations import NO_SLOPE, SIGMOID
from perceptron_lab.gradients.backpropagation import CROSS_ENTROPY, backward, forward, loss_of
from perceptron_lab.gradients.descent import as_layers, starting_weights
from perceptron_lab.networks.learning import descend
from perceptron_lab.networks.network import Network
from perceptron_lab.playground.state import MAX_EPOCH, MAX_UNITS, Scene, State, scene_of

MAX_BATCHES = 40_000  # in one run: a few seconds
_SIDE, _THUMBNAIL_EVERY, _CURVE_POINTS = 80, 4, 200
_MAX_UNSCALED = 15  # features up to this size go in as they are, so that weights can be set by hand


class NetworkRun:
    """A run that goes on as far as it is asked to, and remembers the way."""

    def __init__(self, state: State) -> None:
        self.scene = scene = scene_of(state)
        scene.require_points()
        self.requests = [*state.features, *filter(None, [state.formula.strip()])]
        self.formulas = formulas_for(self.requests, state.names)
        if not 0 < len(self.formulas) <= MAX_UNITS + 2:
            raise InputError(f"Choose from 1 to {MAX_UNITS + 2} features.")
        self._names = state.names
        try:
            raw = self.features(scene.X, strict=True)
        except BadValue as bad:
            raise bad.placed(lambda row, _: f"Point {row + 1}") from None
        sizes, spread = np.abs(raw).max(axis=0), raw.std(axis=0)
        unscaled = (sizes <= _MAX_UNSCALED) & (spread >= sizes / 8) & (sizes > 0.1)
        self.centre = np.where(unscaled, 0, raw.mean(axis=0))
        self.scale = np.where(unscaled | (spread == 0), 1, spread)
        self.inputs = (raw - self.centre) / self.scale

        n = len(scene.y)
        self.test = np.zeros(n, bool)
        if n >= 20:
            self.test[np.random.RandomState(state.seed).permutation(n)[: int(n * state.test)]] = (
                True
            )
        self.settings: dict[str, Any] = {
            "rate": state.pace,
            "batch_size": state.batch,
            "seed": state.seed,
        }
        self.settings |= {} if state.penalty == "none" else {state.penalty: state.strength}
        self.start = _starting_network(state, [formula.name for formula in self.formulas])
        self.trainable = state.activation != "step"
        batches = math.ceil(n / state.batch)
        self.last_epoch = min(MAX_EPOCH, MAX_BATCHES // batches) if self.trainable else 0
        self._epochs = descend(
            self.start, self.inputs[~self.test], scene.y[~self.test], **self.settings
        )
        self.path: list[Any] = []
        self.losses: list[list[float]] = []

    def features(self, X: Any, strict: bool = False) -> Any:
        columns = dict(zip(self._names, X.T, strict=True))
        return np.column_stack([formula.values(columns, strict) for formula in self.formulas])

    def network_at(self, epoch: int) -> Network:
        epoch = min(epoch, self.last_epoch)
        while len(self.path) <= epoch:
            flat = next(self._epochs)
            output = forward(*as_layers(flat, self.start.sizes), self.start.kinds, self.inputs)[-1]
            each = loss_of(CROSS_ENTROPY, SIGMOID, output[:, 0], self.scene.y)
            self.path.append(flat)
            self.losses.append(
                [each[part].mean() for part in (~self.test, self.test) if part.any()]
            )
        return self.start.with_weights(self.path[epoch])


def training_for(state: State) -> NetworkRun:
    usual = State()
    return _cached_training(
        replace(state, epoch=0, step=0, view="deeper", hide=(), line=usual.line)
    )


_cached_training = lru_cache(8)(NetworkRun)


def show(state: State, scene: Scene) -> dict[str, Any]:
    training = training_for(state)
    network, epoch = training.network_at(state.epoch), min(state.epoch, training.last_epoch)
    test = training.test
    weights, biases = ([layer[part] for layer in network.layers] for part in (0, 1))
    outputs = network.forward(training.inputs)
    wrong = network.choose(outputs[-1]) != scene.y

    left, right, bottom, top = scene.box
    centres = (np.arange(_SIDE) + 0.5) / _SIDE
    across, down = np.meshgrid(left + (right - left) * centres, top + (bottom - top) * centres)
    grid = (
        training.features(np.c_[across.ravel(), down.ravel()]) - training.centre
    ) / training.scale
    maps = forward(weights, biases, network.kinds, grid)

    deltas = [np.zeros_like(layer) for layer in outputs[1:]]
    if training.trainable:
        seen = [layer[~test] for layer in outputs]
        deltas = backward(weights, network.kinds, seen, scene.y[~test, None], CROSS_ENTROPY)
    marks = np.unique(np.linspace(0, epoch, _CURVE_POINTS).astype(int)).tolist()
    small = (slice(_THUMBNAIL_EVERY // 2, None, _THUMBNAIL_EVERY),) * 2
    return {
        "epoch": epoch,
        "lastEpoch": training.last_epoch,
        "units": network.names,
        "weights": training.path[epoch].tolist(),
        "map": _picture(2 * maps[-1].reshape(_SIDE, _SIDE) - 1),
        "thumbnails": [
            [_picture(_normalised(unit.reshape(_SIDE, _SIDE)[small], kind)) for unit in layer.T]
            for layer, kind in zip(maps, ["input", *network.activations], strict=True)
        ],
        "blame": [np.abs(layer).mean(axis=0).tolist() for layer in deltas],
        "losses": [[mark, *training.losses[mark]] for mark in marks] if training.trainable else [],
        "wrong": np.flatnonzero(wrong).tolist(),
        "test": np.flatnonzero(test).tolist(),
        "hiddenSpace": _hidden_space(network, outputs[-2]),
        "note": _note(training),
    }


def _note(training: NetworkRun) -> str:
    if not training.trainable:
        reason = NO_SLOPE.partition(" Use sigmoid")[0]
        return f"{reason} Set the weights by hand, or pick a smooth unit."
    return "Large or offset features are standardised first." if (training.scale != 1).any() else ""


def _starting_network(state: State, inputs: list[str]) -> Network:
    sizes = [len(inputs), *state.hidden, 1]
    flat = starting_weights(sizes, np.random.RandomState(state.seed)).round(2)  # type: ignore[arg-type]
    if state.weights is not None and len(state.weights) == len(flat):
        flat = np.array(state.weights, np.float64)
    last = "step" if state.activation == "step" else "sigmoid"
    layers = list(zip(*as_layers(flat, sizes), strict=True))
    network = Network(layers, [state.activation] * len(state.hidden) + [last])
    network.names[0] = inputs
    return network


def _hidden_space(network: Network, values: Any) -> dict[str, Any] | None:
    """What the output unit sees. Past two units: its own direction, and the widest one across."""
    if len(network.layers) == 1:
        return None
    (w,), (b,) = network.layers[-1]
    names = network.names[-2]
    if len(w) == 1:
        values, names, line = np.c_[values, 0 * values], [*names, ""], [w[0], 0, b]
    elif len(w) == 2:
        line = [*w, b]
    else:
        length = np.linalg.norm(w) or 1
        along = values @ w / length
        rest = values - np.outer(along, w / length)
        widest = np.linalg.eigh(np.cov(rest.T, bias=True))[1][:, -1]
        widest *= np.sign(widest[np.abs(widest).argmax()])
        values, line = np.c_[along, rest @ widest], [length, 0, b]
        names = ["along the output's weights", "across them"]
    return {"points": values.round(4).tolist(), "names": names, "line": list(map(float, line))}


def _normalised(values: Any, kind: str) -> Any:
    """From -1 to 1."""
    if kind in ("step", "sigmoid"):
        return 2 * values - 1
    finite = np.abs(values[np.isfinite(values)])
    return values if kind == "tanh" else values / (finite.max(initial=0) or 1)


def _picture(values: Any) -> str:
    """A square of shades from -1 to 1, a byte each."""
    shades = np.rint(127 + 127 * np.nan_to_num(values).clip(-1, 1)).astype(np.uint8)
    return base64.b64encode(shades.tobytes()).decode()


def predictor(state: State, scene: Scene) -> tuple[Network, list[str]]:
    """A saved model's features are both columns and then its formulas, none of them scaled."""
    training = training_for(state)
    network = training.network_at(state.epoch)
    (W, b), *rest = network.layers
    W = W / training.scale
    first = np.c_[np.zeros((len(W), 2)), W], b - W @ training.centre
    return Network([first, *rest], network.activations), [f.source for f in training.formulas]


def script(state: State, scene: Scene) -> list[str]:
    training = training_for(state)
    numbered = dict(zip(state.names, ("x1", "x2"), strict=True))
    formulas = [formula.spelled(numbered) for formula in training.formulas]
    layers = [(W.tolist(), b.tolist()) for W, b in training.start.layers]
    epochs = min(state.epoch, training.last_epoch)
    keywords = ", ".join(f"{k}={v!r}" for k, v in training.settings.items())
    return [
        "X, y = np.array(X, float), np.array([classes.index(label) for label in y])",
        f"inputs = lab.Features({formulas!r}, keep_inputs=False).fit_transform(X)",
        f"inputs = (inputs - {training.centre.tolist()!r}) / {training.scale.tolist()!r}",
        f"train = np.setdiff1d(range(len(y)), {np.flatnonzero(training.test).tolist()!r})",
        f"net = lab.Network({layers!r}, {training.start.activations!r})",
        f"net = net.trained(inputs[train], y[train], {epochs}, {keywords})",
        "print(net)",
        'print(np.count_nonzero(net.predict(inputs) != y), "wrong")',
    ]
