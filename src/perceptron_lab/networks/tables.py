"""A network written out: its units, their table, and the forward pass."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.logic import all_inputs
from perceptron_lab.errors import InputError
from perceptron_lab.gradients.activations import IDENTITY, SOFTMAX, STEP
from perceptron_lab.networks.forward import FeedForward
from perceptron_lab.proofs.points import as_points
from perceptron_lab.rules.numbers import bracketed, spell, spell_sum
from perceptron_lab.writing.document import Block, Lines, Math, Paragraph, TableBlock, count

MAX_TABLE_INPUTS = 16
_MOST_WEIGHTS_SHOWN = 1000


def shown(value: Any) -> Math:
    """An exact number in full, and a float to nine digits."""
    return Math(f"{value + 0.0:.9g}" if isinstance(value, float) else spell(value))


def description(network: FeedForward) -> Iterator[Block]:
    """Each unit as a formula."""
    n_weights = sum(W.size for W, _ in network.layers)
    if n_weights > _MOST_WEIGHTS_SHOWN:
        sizes = "-".join(map(str, network.sizes))
        yield Paragraph(f"A {sizes} network with {count(n_weights, 'weight')}, too many to show.")
        return
    lines = []
    for k, (W, b) in enumerate(_layers(network)):
        inputs = [name if _is_one_term(name) else f"({name})" for name in network.names[k]]
        for name, w, bias in zip(network.names[k + 1], W, b, strict=True):
            terms = list(zip(w, inputs, strict=True))
            if network.kinds[k] == STEP:
                formula = f"[{spell_sum(terms)} ≥ {spell(-bias)}]"
            else:
                formula = _applied(network, k, spell_sum([*terms, (bias, "")]))
            lines.append(Paragraph(f"{name} = {formula}"))
    yield Lines(lines)


def unit_table(network: FeedForward, X: Any = None) -> TableBlock:
    values = np.hstack(_outputs(network, X))
    return TableBlock(
        list(chain(*network.names)), lambda: (list(map(shown, row)) for row in values.tolist())
    )


def forward_passes(network: FeedForward, X: Any = None) -> Iterator[Block]:
    outputs = _outputs(network, X)
    for i, x in enumerate(outputs[0]):
        yield Paragraph(Math(f"x = ({', '.join(map(shown, x))})"))
        yield Lines(list(pass_lines(network, [layer[i] for layer in outputs])))


def pass_lines(network: FeedForward, outputs: list[NDArray[Any]]) -> Iterator[Paragraph]:
    """One example's way through the network."""
    for k, (W, b) in enumerate(network.exact_layers if network.rational else network.layers):
        for name, w, bias, output in zip(network.names[k + 1], W, b, outputs[k + 1], strict=True):
            pairs = zip(w.tolist(), outputs[k], strict=True)
            terms = [f"{bracketed(shown(a))}·{bracketed(shown(v))}" for a, v in pairs]
            numbers = " + ".join(
                [*terms, bracketed(shown(bias + 0.0 if isinstance(bias, np.integer) else bias))]
            )
            score = shown(w @ outputs[k] + bias)
            stages = [_applied(network, k, numbers), _applied(network, k, score), shown(output)]
            yield Paragraph(name, " = ", Math(" = ".join(dict.fromkeys(stages))))


def _is_one_term(name: str) -> bool:
    """A word, or a gate such as OR(a, b)."""
    return " " not in name or bool(re.fullmatch(r"[A-Z]+\(.*\)", name))


def _applied(network: FeedForward, k: int, score: str) -> str:
    if network.kinds[k] == SOFTMAX:
        return f"softmax share of ({score})"
    return score if network.kinds[k] == IDENTITY else f"{network.activations[k]}({score})"


def _layers(network: FeedForward) -> Any:
    if network.rational:
        return network.exact_layers
    rounded = np.vectorize(lambda value: float(f"{value:.6g}"))
    return [(rounded(W).tolist(), rounded(b).tolist()) for W, b in network.layers]


def _outputs(network: FeedForward, X: Any) -> list[NDArray[Any]]:
    if X is None:
        if network.sizes[0] > MAX_TABLE_INPUTS:
            raise InputError(f"Pass X: a whole table takes up to {MAX_TABLE_INPUTS} inputs.")
        X = all_inputs(network.sizes[0])
    # Steps come out right in floats too, and Fractions would be slow on a large truth table.
    points = as_points(X)
    steps_only = set(network.kinds) == {STEP} and len(points) > 64
    inputs, *outputs = network.forward(points, exact=not steps_only)
    return [inputs if isinstance(inputs, np.ndarray) else inputs.toarray(), *outputs]
