"""One step of backpropagation on one example, kept whole so that it can be read."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from perceptron_lab.errors import InputError
from perceptron_lab.gradients.activations import NO_SLOPE, SIGMOID, SOFTMAX, STEP
from perceptron_lab.gradients.backpropagation import LOSSES, SQUARED, backward, gradient, loss_of
from perceptron_lab.networks.network import Network
from perceptron_lab.networks.tables import pass_lines, shown
from perceptron_lab.rules.numbers import exact, is_sequence
from perceptron_lab.writing.document import Block, Grid, Lines, Math, Paragraph, count
from perceptron_lab.writing.formats import render


@dataclass(frozen=True, repr=False)
class Backpropagation:
    before: Network
    outputs: list[Any]  # the inputs, then each layer's
    targets: Any
    loss_name: str
    loss: float
    blames: list[Any]  # for each layer: the slope of the loss against each unit's score
    gradients: list[tuple[Any, Any]]  # for each layer: of W, and of b
    rate: float
    after: Network

    def explain(self, format: str = "text") -> str:
        return render(self._document(), format)

    def __repr__(self) -> str:
        return self.explain()

    def _repr_html_(self) -> str:
        return self.explain("html")

    def _document(self) -> Iterator[Block]:
        names = self.before.names
        yield Paragraph("Forward:")
        yield Lines(list(pass_lines(self.before, self.outputs)))
        yield Paragraph(
            f"Against the target ({', '.join(map(shown, self.targets))}), ",
            f"the {self.loss_name} loss is ",
            shown(self.loss),
            ". A unit's blame, ",
            Math("δ"),
            ", is the slope of the loss against its score. A hidden unit's is the blame of the "
            "units it feeds, through their weights, times its own slope.",
        )
        blames = [
            [name, shown(output), shown(blame), f"{abs(blame) / (np.abs(layer).sum() or 1):.1%}"]
            for k, layer in reversed(list(enumerate(self.blames)))
            for name, output, blame in zip(names[k + 1], self.outputs[k + 1], layer, strict=True)
        ]
        yield Grid(["unit", "output", Math("δ"), "share of its layer"], lambda: blames, "l")
        yield Paragraph(
            f"A weight's gradient is its unit's blame times its input. The rate is {self.rate:g}."
        )
        changes = []
        for k, parts in enumerate(
            zip(self.before.layers, self.gradients, self.after.layers, strict=True)
        ):
            old, slopes, new = (np.column_stack(part).astype(float) for part in parts)
            for u, j in np.ndindex(old.shape):
                numbers = (shown(matrix[u, j]) for matrix in (old, slopes, new))
                changes.append([names[k + 1][u], [*names[k], "bias"][j], *numbers])
        yield Grid(["unit", "from", "weight", "gradient", "new weight"], lambda: changes, "ll")


def backpropagate(
    network: Network, x: Any, target: Any, rate: Any, loss: str, learn_bias: bool
) -> Backpropagation:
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
    blames = backward([W for W, _ in network.layers], kinds, outputs, targets, code)
    gradients, layers = [], []
    for (W, b), blame, inputs in zip(network.layers, blames, outputs, strict=False):
        of_weights, of_biases = np.empty(W.shape), np.empty(b.shape)
        gradient(blame, inputs, of_weights, of_biases)
        gradients.append((of_weights, of_biases))
        layers.append((W - rate * of_weights, b - rate * of_biases * learn_bias))
    return Backpropagation(
        network,
        [layer[0] for layer in outputs],
        targets[0],
        loss,
        float(loss_of(code, kinds[-1], outputs[-1], targets).sum()),
        [blame[0] for blame in blames],
        gradients,
        rate,
        Network(layers, network.activations, network.names),
    )
