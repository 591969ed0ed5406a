"""The forward pass. Rounding never decides a step: a score of exactly zero fires."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.formulas import as_fractions
from perceptron_lab.data.matrices import by_blocks, check_finite, ordered_product, overflow
from perceptron_lab.errors import InputError
from perceptron_lab.gradients.activations import (
    ACTIVATIONS,
    IDENTITY,
    RELU,
    SOFTMAX,
    STEP,
    TANH,
    activate,
)
from perceptron_lab.gradients.backpropagation import forward, weighted
from perceptron_lab.proofs.points import Matrix, Points, as_points
from perceptron_lab.rules.geometry import default_names
from perceptron_lab.rules.numbers import common_denominator, exact, is_sequence, nearest_float

_BLOCK_VALUES = 1 << 16  # a block's widest layer stays in the cache
Layer = tuple[NDArray[Any], NDArray[Any]]
_HUGE_BIAS = 1e7
_EXACT = 2**53  # floats hold every whole number below this


class FeedForward:
    """Checked layers and their forward pass. `Network` adds tables, proofs and learning."""

    def __init__(
        self,
        layers: Sequence[tuple[Any, Any]],
        activation: str | Sequence[str] = "step",
        names: Sequence[Sequence[str]] | None = None,
    ) -> None:
        if not is_sequence(layers):
            raise InputError(f"layers must be a list of pairs (W, b), not {layers!r}.")
        self._given = [_layer(layer, k) for k, layer in enumerate(layers)]
        self.layers = [(_as_numbers(W), _as_numbers(b)) for W, b in self._given]
        self.activations: list[Any] = (
            list(activation) if is_sequence(activation) else [activation] * len(layers)
        )
        if (
            not layers
            or len(self.activations) != len(layers)
            or set(self.activations) - {*ACTIVATIONS}
        ):
            raise InputError(
                "A network needs one or more layers, each with an activation from "
                f"{', '.join(ACTIVATIONS)}; not {activation!r}."
            )
        self.kinds = [ACTIVATIONS.index(name) for name in self.activations]
        self.sizes = [self.layers[0][0].shape[1], *(len(b) for _, b in self.layers)]
        for k, (W, _) in enumerate(self.layers):
            if W.shape[1] != self.sizes[k]:
                raise InputError(
                    f"Layer {k + 1} takes {W.shape[1]} inputs, but the one before has "
                    f"{self.sizes[k]} units. W is indexed [unit][input]."
                )
        if names is not None:
            if list(map(len, names)) != self.sizes:
                raise InputError(f"names must be lists of {self.sizes} names.")
            self.names = [list(map(str, layer)) for layer in names]

    @cached_property
    def names(self) -> list[list[str]]:
        starts = np.cumsum([0, *self.sizes[1:-1]]).tolist()
        hidden = [[f"h{j + 1}" for j in range(*span)] for span in pairwise(starts)]
        last = ["out"] if self.sizes[-1] == 1 else [f"out{j + 1}" for j in range(self.sizes[-1])]
        return [default_names(self.sizes[0]), *hidden, last]

    @property
    def rational(self) -> bool:
        """Whether exact inputs give exact outputs."""
        return set(self.kinds) <= {STEP, RELU, IDENTITY}

    @cached_property
    def exact_layers(self) -> list[Layer]:
        """The weights as fractions; a float is the shortest decimal that prints it."""
        return [(as_fractions(W), as_fractions(b)) for W, b in self._given]

    def forward(self, X: Any, exact: bool = False) -> list[NDArray[Any]]:
        """The inputs, then each layer's outputs; as Fractions if `exact` and the units allow it."""
        points = as_points(X)
        inputs = self._checked(points.floats)
        if exact and self.rational:
            return self._exact_pass(points, range(len(points)))
        outputs = self._rounded_pass(points)
        if not np.isfinite(outputs[-1]).all():
            raise overflow(inputs, "The network")
        return outputs

    def scores(self, X: Any) -> NDArray[np.float64]:
        """The last layer's outputs, a row for each input."""
        return self._scores(X, self.kinds)

    def _scores(self, X: Any, kinds: list[int]) -> NDArray[np.float64]:
        plain = isinstance(X, np.ndarray) and X.ndim == 2 and X.size and X.dtype.kind == "f"
        step = max(_BLOCK_VALUES // max(self.sizes[1:]), 256)
        if STEP in self.kinds and self.rational:
            points = as_points(X)
            X = self._checked(points.floats)

            def last_layer(_: Matrix, start: int) -> NDArray[Any]:
                block = points if len(points) <= step else points.take(slice(start, start + step))
                return np.asarray(self._rounded_pass(block)[-1], np.float64)

            scores = by_blocks(X, step, last_layer)
        else:
            X = self._checked(np.asarray(X) if plain else as_points(X).floats)
            scores = self._smooth_scores(X, kinds, step)
        if not np.isfinite(scores).all():
            raise overflow(X, "The network")
        return scores

    def predict(self, X: Any) -> NDArray[np.intp]:
        """0 or 1 for one output, or for each of several steps; otherwise the highest output."""
        last = IDENTITY if self.kinds[-1] == SOFTMAX and self.sizes[-1] > 1 else self.kinds[-1]
        output = self._scores(X, [*self.kinds[:-1], last])  # a softmax would keep the order
        if self.kinds[-1] == STEP and self.sizes[-1] > 1:
            return output.astype(np.intp)
        return self.choose(output)

    @property
    def threshold(self) -> float:
        """With one output, the least that means class 1."""
        return 0.0 if self.kinds[-1] == TANH else 0.5

    def choose(self, output: NDArray[Any]) -> NDArray[np.intp]:
        if self.sizes[-1] > 1:
            return np.asarray(output.argmax(axis=1))
        return (output[:, 0] >= self.threshold).astype(np.intp)

    def to_arrays(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        arrays: dict[str, NDArray[Any]] = {}
        for k, (W, b) in enumerate(self.layers):
            arrays |= {f"w{k}": W, f"b{k}": b}
        return {"kind": "network", "activations": self.activations}, arrays

    @classmethod
    def from_arrays(
        cls, settings: dict[str, Any], arrays: dict[str, NDArray[Any]], n_units: int, width: int
    ) -> Self:
        activations = settings["activations"]
        layers = [(arrays[f"w{k}"], arrays[f"b{k}"]) for k in range(len(activations))]
        network = cls(layers, activations)
        if (network.sizes[0], network.sizes[-1]) != (width, n_units):
            raise ValueError("the layers do not fit the columns and classes")
        return network

    def hidden(self, X: Any, exact: bool = False) -> NDArray[Any]:
        """Where each input lands in the space that the last layer sees."""
        return self.forward(X, exact)[-2]

    def _pass(self, layers: list[Layer], X: Matrix) -> list[NDArray[Any]]:
        return forward([W for W, _ in layers], [b for _, b in layers], self.kinds, X)

    def _checked(self, X: Matrix) -> Matrix:
        if X.shape[1] != self.sizes[0]:
            message = f"The network takes rows of {self.sizes[0]} inputs, not {X.shape[1]}."
            if X.shape == (self.sizes[0], 1):
                message += " For one row x, pass [x]."
            raise InputError(message)
        return X

    @cached_property
    def _rounded_layers(self) -> list[Layer]:
        """For floats to run. Steps get whole weights, which whole inputs meet exactly."""
        layers = list(self.layers)
        for k, (W, b) in enumerate(layers):
            if self.kinds[k] == STEP and self.rational and not W.dtype.kind == b.dtype.kind == "i":
                layers[k] = _in_whole_numbers(self.exact_layers[k], layers[k])
        return layers

    def _rounded_pass(self, points: Points) -> list[NDArray[Any]]:
        """In floats, but for the rows in which rounding may have decided a step."""
        layers, rows = self._rounded_layers, []
        with np.errstate(all="ignore"):
            outputs = self._pass(layers, points.floats)
            if STEP in self.kinds and self.rational:
                rows = _near_ties(points, layers, self.kinds, outputs)
        if rows:
            for rounded, true in zip(outputs[1:], self._exact_pass(points, rows)[1:], strict=True):
                rounded[rows] = true
        return outputs

    def _exact_pass(self, points: Points, rows: Sequence[int]) -> list[NDArray[Any]]:
        X = np.full((len(rows), self.sizes[0]), exact(0), object)
        for x, i in zip(X, rows, strict=True):
            for j, value in points.written(int(points.source_rows[i])):
                x[j] = exact(value)
        return self._pass(self.exact_layers, X)

    def _smooth_scores(self, X: Matrix, kinds: list[int], step: int) -> NDArray[np.float64]:
        """The last layer's outputs where no tie matters, `step` rows at a time."""
        weights, biases = map(list, zip(*self.layers, strict=True))
        if not isinstance(X, np.ndarray):
            weights[0] = np.asfortranarray(weights[0])  # or SciPy would copy it for each block
            step *= 8
        elif self._suits_float32(X):
            weights = [W.astype(np.float32) for W in weights]
            biases[:-1] = [b.astype(np.float32) for b in biases[:-1]]
        # A huge bias cancels most digits of the sums, and the order of adding decides the rest.
        multiply = ordered_product if np.abs(biases[0]).max() > _HUGE_BIAS else weighted

        @np.errstate(all="ignore")
        def last_layer(block: Matrix, _: int) -> NDArray[np.float64]:
            sums = multiply(block, weights[0])
            if not np.isfinite(sums).all():  # a unit may hide an infinity in X
                check_finite(X)
            hidden = activate(kinds[0], sums, biases[0])
            return np.asarray(forward(weights, biases, kinds, hidden, start=1)[-1], np.float64)

        return by_blocks(X, step, last_layer)

    def _suits_float32(self, X: NDArray[Any]) -> bool:
        """Many float32 rows stay narrow, unless a large bias would cancel their digits."""
        W, b = self.layers[0]
        many = X.dtype == np.float32 and len(X) >= 1000 and not self.rational
        return bool(many and np.abs(b).max() < 100 and 1e-20 < np.abs(W).max() < 1e20)


def _layer(layer: Any, k: int) -> Layer:
    try:
        W, b = (part if isinstance(part, np.ndarray) else np.array(part, object) for part in layer)
    except (TypeError, ValueError):
        raise InputError(f"Layer {k + 1} must be a pair (W, b).") from None
    W, b = np.array(W, ndmin=2), b.flatten()
    if W.ndim != 2 or not W.size or len(W) != len(b):
        raise InputError(
            f"Layer {k + 1} has weights of shape {W.shape} and {len(b)} biases. "
            "It needs a row of W, and a bias, for each unit."
        )
    return W, b


def _as_numbers(values: NDArray[Any]) -> NDArray[Any]:
    """Whole weights stay whole."""
    if values.dtype.kind not in "if":
        values = as_fractions(values)
        whole = all(value.denominator == 1 and abs(value) < 2**53 for value in values.flat)
        values = values.astype(np.int64) if whole else np.vectorize(nearest_float)(values)
    if not np.isfinite(values).all():
        raise InputError("A network's weights must be finite.")
    return values.astype(np.int64 if values.dtype.kind == "i" else np.float64, copy=False)


def _in_whole_numbers(exact: Layer, rounded: Layer) -> Layer:
    """The same step units with their denominators cleared, if floats can hold that."""
    units = np.column_stack(exact)
    for unit in units:
        unit *= common_denominator(unit)
        if np.abs(unit).max() >= _EXACT:
            return rounded
    whole = units.astype(np.int64)
    return whole[:, :-1], whole[:, -1]


def _near_ties(
    points: Points, layers: list[Layer], kinds: list[int], outputs: list[Any]
) -> list[int]:
    """The rows in which a step's score is within rounding of zero."""
    tied = np.zeros(len(points), bool)
    # `sizes` bounds a layer's inputs and every term that went into them.
    whole, sizes = points.whole, abs(outputs[0])
    for k, ((W, b), kind) in enumerate(zip(layers, kinds, strict=True)):
        abs_W, abs_b = np.abs(W, dtype=np.float64), np.abs(b, dtype=np.float64)
        whole = whole and W.dtype.kind == b.dtype.kind == "i"
        whole = whole and sizes.max() * abs_W.sum(axis=1).max() + abs_b.max() < _EXACT
        if kind != STEP or not whole:
            sizes = sizes @ abs_W.T + abs_b
        if kind == STEP:
            if not whole:
                near = np.abs(outputs[k] @ W.T + b) < 1e4 * points.rounding.eps * sizes
                tied[np.flatnonzero(near) // len(b)] = True
            whole, sizes = True, outputs[k + 1]
    return np.flatnonzero(tied).tolist()
