"""Go deeper: the picture of a small network at the epoch asked for, and its downloads."""

import base64
from typing import Any

import numpy as np

from perceptron_lab.gradients.activations import NO_SLOPE
from perceptron_lab.gradients.backpropagation import CROSS_ENTROPY, backward, forward
from perceptron_lab.gradients.descent import as_layers
from perceptron_lab.networks.network import Network
from perceptron_lab.playground.network_run import NetworkRun, training_for
from perceptron_lab.playground.state import Scene, State

_MAP_SIDE, _UNIT_SIDE, _CURVE_POINTS = 80, 40, 200


def show(state: State, scene: Scene) -> dict[str, Any]:
    training = training_for(state)
    epoch, test = min(state.epoch, training.last_epoch), training.test
    flat = training.weights_at(epoch)
    network = training.network(flat)
    weights, biases = ([layer[part] for layer in network.layers] for part in (0, 1))
    outputs = network.forward(training.inputs)
    whole_map, unit_maps = (
        forward(weights, biases, network.kinds, training.features(_grid(scene.box, side)))
        for side in (_MAP_SIDE, _UNIT_SIDE)
    )
    unit_maps[0] = unit_maps[0] - training.centre  # or an offset feature would be one flat colour

    deltas = [np.zeros_like(layer) for layer in outputs[1:]]
    if training.trainable:
        seen = [layer[~test] for layer in outputs]
        deltas = backward(weights, network.kinds, seen, scene.y[~test, None], CROSS_ENTROPY)
    marks = np.unique(np.linspace(0, epoch, _CURVE_POINTS).astype(int)).tolist()
    return {
        "epoch": epoch,
        "lastEpoch": training.last_epoch,
        "units": network.names,
        "keys": training.keys,
        "weights": flat,
        "scales": np.nan_to_num(training.scale).tolist(),
        "map": _picture(2 * whole_map[-1] - 1),
        "pictures": [
            [_picture(_normalised(unit, kind)) for unit in layer.T]
            for layer, kind in zip(unit_maps, ["input", *network.activations], strict=True)
        ],
        "deltas": [np.abs(layer).mean(axis=0).tolist() for layer in deltas],
        "losses": [[mark, *training.losses[mark]] for mark in marks] if training.trainable else [],
        "wrong": np.flatnonzero(network.predict(training.inputs) != scene.y).tolist(),
        "test": np.flatnonzero(test).tolist(),
        "hiddenSpace": _hidden_space(network, outputs[-2]),
        "note": _note(state, training),
    }


def _grid(box: list[float], side: int) -> Any:
    """The middle of each pixel, row by row from the top."""
    left, right, bottom, top = box
    centres = (np.arange(side) + 0.5) / side
    across, down = np.meshgrid(left + (right - left) * centres, top + (bottom - top) * centres)
    return np.c_[across.ravel(), down.ravel()]


def _note(state: State, training: NetworkRun) -> str:
    if training.trainable:
        scaling = (
            "The weights shown act on your own numbers. Training standardises large or offset "
            "features, and converts the weights back."
        )
        return scaling if training.standardises else ""
    reason = NO_SLOPE.partition(" Use sigmoid")[0]
    if not state.hidden:
        reason = (
            "One step unit is a perceptron: open Learn to train it on the two columns by the "
            "perceptron rule. Backpropagation cannot, as no gradient passes through a step."
        )
    return f"{reason} Set the weights by hand, or pick a smooth unit."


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
    """A saved model's features are both columns and then its formulas."""
    training = training_for(state)
    network = training.network(training.weights_at(state.epoch))
    (W, b), *rest = network.layers
    first = np.c_[np.zeros((len(W), 2)), W], b
    return Network([first, *rest], network.activations), [f.source for f in training.formulas]


def script(state: State, scene: Scene) -> list[str]:
    """The weights go in whole, since another machine's rounding can send training elsewhere."""
    training = training_for(state)
    epoch = min(state.epoch, training.last_epoch)
    flat = training.weights_at(epoch)
    network = training.network(flat)
    layers = zip(*as_layers(np.array(flat, object), training.sizes), strict=True)
    return [
        "X = np.array([[Fraction(value) for value in x] for x in X], float)",
        "y = np.array([classes.index(label) for label in y])",
        f"features = lab.Features({training.numbered_formulas!r}, keep_inputs=False)",
        "inputs = features.fit_transform(X)",
        f"activations = {network.activations!r}",
        f"units = {network.names!r}",
        "",
        *(_training_script(training, epoch) if epoch else []),
        "# The weights on show: (W, b) for each layer.",
        "layers = [",
        *(f"    {(W.tolist(), b.tolist())!r}," for W, b in layers),
        "]",
        "net = lab.Network(layers, activations, units)",
        "print(net)",
        'print(f"The class is {classes[1]} where out is 0.5 or more, and otherwise {classes[0]}.")',
        'print(np.count_nonzero(net.predict(inputs) != y), "wrong")',
    ]


def _training_script(training: NetworkRun, epochs: int) -> list[str]:
    start = [(W.tolist(), b.tolist()) for W, b in training.standardised_start.layers]
    keywords = ", ".join(f"{name}={value!r}" for name, value in training.settings.items())
    scaled = f"(inputs - {training.centre.tolist()!r}) / {training.scale.tolist()!r}"
    return [
        "# How it was trained. Rounding differs between machines, so this may end elsewhere.",
        f"seen = {scaled if training.standardises else 'inputs'}",
        f"train = np.setdiff1d(range(len(y)), {np.flatnonzero(training.test).tolist()!r})",
        f"start = lab.Network({start!r}, activations)",
        f"again = start.trained(seen[train], y[train], {epochs}, {keywords})",
        'print("Trained again here:", np.count_nonzero(again.predict(seen) != y), "wrong")',
        "",
    ]
