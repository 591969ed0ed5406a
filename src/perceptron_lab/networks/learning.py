"""Backpropagation in plain NumPy: one step kept whole to be read, and Adam an epoch at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.errors import InputError
from perceptron_lab.gradients.activations import NO_SLOPE, SIGMOID, SOFTMAX, STEP
from perceptron_lab.gradients.backpropagation import (
    CROSS_ENTROPY,
    LOSSES,
    SQUARED,
    backward,
    fill_gradients,
    gradient,
    loss_of,
)
from perceptron_lab.gradients.descent import adam_rate, adam_step, as_layers, penalised
from perceptron_lab.networks.forward import FeedForward, Layer
from perceptron_lab.networks.tables import pass_lines, shown
from perceptron_lab.proofs.points import Floats, Matrix
from perceptron_lab.rules.numbers import exact, is_sequence
from perceptron_lab.writing.document import Block, Lines, Math, Paragraph, TableBlock, count
from perceptron_lab.writing.formats import render


@dataclass(frozen=True, repr=False)
class Backpropagation:
    before: FeedForward
    outputs: list[Floats]  # the inputs, then each layer's
    targets: Floats
    loss_name: str
    loss: float
    deltas: list[Floats]  # for each layer: the slope of the loss against each unit's score
    gradients: list[Layer]  # for each layer: of W, and of b
    rate: float
    after: FeedForward

    @property
    def blames(self) -> list[Floats]:
        """The public name of `deltas`."""
        return self.deltas

    def explain(self, format: str = "text") -> str:
        return render(self.document(), format)

    def __repr__(self) -> str:
        return str(self.explain())

    def _repr_html_(self) -> str:
        return self.explain("html")

    def document(self) -> Iterator[Block]:
        names = self.before.names
        yield Paragraph("Forward:")
        yield Lines(list(pass_lines(self.before, self.outputs)))
        yield Paragraph(
            f"Against the target ({', '.join(map(shown, self.targets))}), ",
            f"the {self.loss_name} loss is ",
            shown(self.loss),
            ". A unit's delta, ",
            Math("δ"),
            ", is the slope of the loss against its score. A hidden unit's is the deltas of the "
            "units it feeds, through their weights, times its own slope.",
        )
        deltas = [
            [name, shown(output), shown(delta), f"{abs(delta) / (np.abs(layer).sum() or 1):.1%}"]
            for k, layer in reversed(list(enumerate(self.deltas)))
            for name, output, delta in zip(names[k + 1], self.outputs[k + 1], layer, strict=True)
        ]
        yield TableBlock(["unit", "output", Math("δ"), "share of its layer"], lambda: deltas, "l")
        yield Paragraph(
            f"A weight's gradient is its unit's delta times its input. The rate is {self.rate:g}."
        )
        changes = []
        for k, parts in enumerate(
            zip(self.before.layers, self.gradients, self.after.layers, strict=True)
        ):
            old, slopes, new = (np.column_stack(part).astype(float) for part in parts)
            for u, j in np.ndindex(old.shape):
                numbers = (shown(matrix[u, j]) for matrix in (old, slopes, new))
                changes.append([names[k + 1][u], [*names[k], "bias"][j], *numbers])
        yield TableBlock(
            ["unit", "from", "weight", "gradient", "new weight"], lambda: changes, "ll"
        )


def backpropagate(
    network: FeedForward,
    x: Any,
    target: Any,
    rate: float,
    loss: str,
    learn_bias: bool,
    with_layers: Callable[[list[Layer]], FeedForward],
) -> Backpropagation:
    """`with_layers` makes the network that has the new weights."""
    kinds = network.kinds
    if STEP in kinds:
        raise InputError(NO_SLOPE)
    if loss not in LOSSES:
        raise InputError(f"loss must be one of {', '.join(LOSSES)}, not {loss!r}.")
    code, rate = LOSSES.index(loss), float(exact(rate, "The rate"))
    if SOFTMAX in kinds[:-1] or (
        kinds[-1] == SOFTMAX if code == SQUARED else kinds[-1] not in (SIGMOID, SOFTMAX)
    ):
        raise InputError(
            "Cross-entropy needs a last layer of sigmoid or softmax, and softmax goes nowhere else."
        )
    values = target if is_sequence(target) else [target]
    targets = np.array([[float(exact(value, "A target")) for value in values]])
    if targets.shape[1] != network.sizes[-1]:
        raise InputError(f"The target needs {count(network.sizes[-1], 'value')}, one an output.")
    if code != SQUARED and not 0 <= targets.min() <= targets.max() <= 1:
        raise InputError("Under cross-entropy a target is a probability, from 0 to 1.")

    outputs = network.forward([x])
    deltas = backward([W for W, _ in network.layers], kinds, outputs, targets, code)
    gradients, layers = [], []
    for (W, b), delta, inputs in zip(network.layers, deltas, outputs, strict=False):
        W_gradient, b_gradient = np.empty(W.shape), np.empty(b.shape)
        gradient(delta, inputs, W_gradient, b_gradient)
        gradients.append((W_gradient, b_gradient))
        layers.append((W - rate * W_gradient, b - rate * b_gradient * learn_bias))
    return Backpropagation(
        before=network,
        outputs=[layer[0] for layer in outputs],
        targets=targets[0],
        loss_name=loss,
        loss=float(loss_of(code, kinds[-1], outputs[-1], targets).sum()),
        deltas=[delta[0] for delta in deltas],
        gradients=gradients,
        rate=rate,
        after=with_layers(layers),
    )


def flat_weights(network: FeedForward) -> Floats:
    """All the weights, then all the biases."""
    parts = [W.ravel() for W, _ in network.layers] + [b for _, b in network.layers]
    return np.concatenate(parts, dtype=np.float64)


def descend(
    network: FeedForward,
    X: Matrix,
    y: NDArray[Any],
    rate: float = 0.03,
    batch_size: int = 30,
    l1: float = 0,
    l2: float = 0,
    seed: int = 0,
) -> Iterator[Floats]:
    """Adam: the flat weights at the start, and then after each epoch, without end."""
    flat, kinds = flat_weights(network), network.kinds
    yield flat.copy()
    if STEP in kinds:
        raise InputError(NO_SLOPE)
    if (kinds[-1], network.sizes[-1]) != (SIGMOID, 1) or not set(y.tolist()) <= {0, 1}:
        raise InputError("This takes a network that ends in one sigmoid, and labels of 0 and 1.")
    gradients, mean, square = np.zeros((3, len(flat)))
    layers, by_layer = as_layers(flat, network.sizes), as_layers(gradients, network.sizes)
    n_weights, random, step = sum(W.size for W in layers[0]), np.random.RandomState(seed), 0
    while True:
        order = random.permutation(len(X))
        for start in range(0, len(X), batch_size):
            rows, step = order[start : start + batch_size], step + 1
            fill_gradients(layers, by_layer, kinds, X[rows], y[rows, None], CROSS_ENTROPY)
            gradients /= len(rows)
            if l1 or l2:
                gradients[:n_weights] = penalised(gradients[:n_weights], flat[:n_weights], l1, l2)
            flat[:], mean, square = adam_step(flat, gradients, mean, square, adam_rate(rate, step))
        yield flat.copy()
