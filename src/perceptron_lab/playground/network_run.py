"""Go deeper's training. It runs on standardised features, but weights come and go in the user's
own units."""

import math
from functools import lru_cache
from itertools import pairwise
from threading import Lock
from typing import Any

import numpy as np

from perceptron_lab.data.expansion import formulas_for
from perceptron_lab.data.formulas import BadValue
from perceptron_lab.errors import InputError
from perceptron_lab.gradients.activations import SIGMOID
from perceptron_lab.gradients.backpropagation import CROSS_ENTROPY, forward, loss_of
from perceptron_lab.gradients.descent import as_layers, starting_weights
from perceptron_lab.networks.learning import descend, flat_weights
from perceptron_lab.networks.network import Network
from perceptron_lab.playground.state import MAX_NETWORK_EPOCHS, MAX_UNITS, State, Typed, scene_of
from perceptron_lab.proofs.points import Floats

MAX_BATCHES = 40_000  # in one run: a few seconds
_MAX_UNSCALED = 15  # features up to this size are trained on as they are
_MAX_WEIGHT = 1e10  # on standardised features; five layers of these cannot overflow
_CACHED_RUNS = 64  # two for each student of a class; the largest run takes about 9 MB
_DATA_FIELDS = ("data", "noise", "seed", "points", "names", "features", "formula", "test")
_NETWORK_FIELDS = ("hidden", "activation", "weights", "pace", "penalty", "strength", "batch")


class NetworkRun:
    """A run that goes on as far as it is asked to, and remembers the way."""

    def __init__(self, state: State) -> None:
        scene = scene_of(state)
        scene.require_points()
        self._y, self._columns = scene.y, state.names
        requests = [*state.features, *filter(None, [state.formula.strip()])]
        self.formulas = formulas_for(requests, state.names)
        if not 0 < len(self.formulas) <= MAX_UNITS + 2:
            raise InputError(f"Choose from 1 to {MAX_UNITS + 2} features.")
        try:
            self.inputs = self.features(scene.X, strict=True)
        except BadValue as bad:
            raise bad.placed(lambda row, _: f"Point {row + 1}") from None
        self.centre, self.scale = _standardisation(self.inputs)
        self.standardises = bool(self.centre.any() or (self.scale != 1).any())
        self._standardised = (self.inputs - self.centre) / self.scale

        n = len(scene.y)
        self.test = np.zeros(n, bool)
        if n >= 20:
            order = np.random.RandomState(state.seed).permutation(n)
            self.test[order[: int(n * state.test)]] = True
        self.settings: dict[str, Any] = {
            "rate": state.pace,
            "batch_size": state.batch,
            "seed": state.seed,
        }
        self.settings |= {} if state.penalty == "none" else {state.penalty: state.strength}

        numbered = dict(zip(state.names, ("x1", "x2"), strict=True))
        self.numbered_formulas = [formula.spelled(numbered) for formula in self.formulas]
        self.keys = _weight_keys(self.numbered_formulas, state.hidden)
        self.sizes = [len(self.formulas), *state.hidden, 1]
        self.trainable = state.activation != "step"
        last = "sigmoid" if self.trainable else "step"
        self._activations = [state.activation] * len(state.hidden) + [last]
        self._start, self.standardised_start = self._starting_point(state)

        batches = math.ceil(n / state.batch)
        self.last_epoch = min(MAX_NETWORK_EPOCHS, MAX_BATCHES // batches) if self.trainable else 0
        X, y = self._standardised[~self.test], scene.y[~self.test]
        self._epochs = descend(self.standardised_start, X, y, **self.settings)
        self._lock = Lock()
        self._path: list[Floats] = []
        self.losses: list[list[float]] = []

    def features(self, X: Any, strict: bool = False) -> Any:
        columns = dict(zip(self._columns, X.T, strict=True))
        return np.column_stack([formula.values(columns, strict) for formula in self.formulas])

    def weights_at(self, epoch: int) -> list[Typed]:
        """In the user's units. At the start they are exactly as typed, so that a tie stays one."""
        epoch = min(epoch, self.last_epoch)
        with self._lock:  # students with the same settings share a run
            while len(self._path) <= epoch:
                self._advance()
        return self.in_user_units(self._path[epoch]).tolist() if epoch else self._start

    def _advance(self) -> None:
        flat, kinds = next(self._epochs), self.standardised_start.kinds
        output = forward(*as_layers(flat, self.sizes), kinds, self._standardised)[-1]
        each = loss_of(CROSS_ENTROPY, SIGMOID, output[:, 0], self._y)
        self._path.append(flat)
        self.losses.append([each[part].mean() for part in (~self.test, self.test) if part.any()])

    def network(self, weights: Any) -> Network:
        flat = np.array(weights, object if str in map(type, weights) else np.float64)
        network = Network(list(zip(*as_layers(flat, self.sizes), strict=True)), self._activations)
        network.names[0] = [formula.name for formula in self.formulas]
        return network

    def in_user_units(self, standardised: Any) -> Floats:
        flat = np.array(standardised, np.float64)
        (W, *_), (b, *_) = as_layers(flat, self.sizes)
        W /= self.scale
        b -= W @ self.centre
        return flat

    def _starting_point(self, state: State) -> tuple[list[Typed], Network]:
        """The first weights in the user's units, and their network on standardised features."""
        drawn = starting_weights(self.sizes, np.random.RandomState(state.seed)).round(2)  # type: ignore[arg-type]
        start = self.in_user_units(drawn).tolist()
        if not (given := _given_weights(state, self.keys)):
            return start, self.network(drawn)
        for i, key in enumerate(self.keys):
            # A new edge into a unit that was set by hand starts at 0, which leaves the unit alone.
            unit_is_set = f"bias>{key.rpartition('>')[2]}" in given
            start[i] = given.get(key, 0 if unit_is_set else start[i])
        flat = flat_weights(self.network(start))
        (W, *_), (b, *_) = as_layers(flat, self.sizes)
        b += W @ self.centre
        W *= self.scale
        if not (np.abs(flat) <= _MAX_WEIGHT).all():
            raise InputError("A weight is too large for these points. Type a smaller one.")
        return start, self.network(flat)


def training_for(state: State) -> NetworkRun:
    """An untrained run is not cached: one drag of a point would push out everyone else's."""
    if not state.epoch:
        return NetworkRun(state)
    fields = {name: getattr(state, name) for name in (*_DATA_FIELDS, *_NETWORK_FIELDS)}
    return _cached_run(State(**fields))


_cached_run = lru_cache(_CACHED_RUNS)(NetworkRun)


def _standardisation(inputs: Floats) -> tuple[Floats, Floats]:
    """Each feature's centre and scale: 0 and 1 unless it is large, tiny or offset."""
    sizes, spread = np.abs(inputs).max(axis=0), inputs.std(axis=0)
    unscaled = (sizes <= _MAX_UNSCALED) & (spread >= sizes / 8) & (sizes > 0.1)
    constant = spread <= 1e-13 * sizes  # but for rounding
    return np.where(unscaled, 0, inputs.mean(axis=0)), np.where(unscaled | constant, 1, spread)


def _weight_keys(inputs: list[str], hidden: tuple[int, ...]) -> list[str]:
    """Such as "x1>h1.2", into layer 1's second unit. A key holds as other units come and go."""
    units = [[f"h{k}.{u + 1}" for u in range(size)] for k, size in enumerate(hidden, 1)]
    layers = [inputs, *units, ["out"]]
    edges = [f"{a}>{b}" for before, layer in pairwise(layers) for b in layer for a in before]
    return edges + [f"bias>{unit}" for layer in layers[1:] for unit in layer]


def _given_weights(state: State, keys: list[str]) -> dict[str, Typed]:
    weights = state.weights or ()
    if all(isinstance(weight, tuple) for weight in weights):
        return dict(weights)
    return dict(zip(keys, weights, strict=True)) if len(weights) == len(keys) else {}
