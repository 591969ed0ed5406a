"""perceptron backprop"""

import json
import re
from fractions import Fraction
from typing import Annotated, Literal

from cyclopts import Parameter

from perceptron_lab.cli.options import Output, Words, items
from perceptron_lab.cli.output import emit
from perceptron_lab.errors import InputError
from perceptron_lab.rules.numbers import exact
from perceptron_lab.writing.document import count
from perceptron_lab.writing.files import check_destinations
from perceptron_lab.writing.formats import write

Values = Annotated[str, Parameter(allow_leading_hyphen=True)]


def backprop(
    *,
    x: Annotated[Values, Parameter(help="The example's inputs, as 0.05,0.1.")],
    target: Annotated[Values, Parameter(help="What each output should be.")],
    weights: Annotated[
        Words,
        Parameter(help="Once a layer: its weights, unit after unit, as 1,-1,2,1."),
    ],
    biases: Annotated[
        list[str] | None,
        Parameter(
            allow_leading_hyphen=True,
            help="Once a layer: a bias for each unit, or one for all; 0 by default.",
        ),
    ] = None,
    activation: Annotated[
        list[str] | None,
        Parameter(
            help="sigmoid (the default), tanh, relu, identity or softmax: "
            "once for all layers, or once for each."
        ),
    ] = None,
    rate: Annotated[Values, Parameter(help="The learning rate.")] = "0.5",
    loss: Annotated[
        Literal["squared", "cross-entropy"], Parameter(help="squared is half the sum of squares.")
    ] = "squared",
    bias: Annotated[bool, Parameter(negative="--no-bias", help="Whether the biases learn.")] = True,
    out: Output = Output(),
) -> None:
    """Work through one step of backpropagation on one example."""
    import numpy as np

    from perceptron_lab.networks.network import Network

    format = out.chosen("csv")
    check_destinations([(out.output, "text")])
    if not 0 < (step_size := exact(rate, "--rate")) < 1e100:
        raise InputError(f"The rate must be above 0 and of ordinary size, not {rate}.")
    inputs = _numbers(x, "--x")
    layers = _layers(len(inputs), weights, biases or ["0"] * len(weights))
    kinds = activation or ["sigmoid"]
    network = Network(layers, kinds[0] if len(kinds) == 1 else kinds)
    with np.errstate(all="ignore"):  # an overflow is refused, not warned of
        step = network.backpropagate(
            inputs, _numbers(target, "--target"), float(step_size), loss, bias
        )
    if not np.isfinite(step.loss):
        raise InputError("The loss is too large for float64.")
    if format != "json":
        emit(write(step.document(), format, out.standalone), out.output)
        return
    summary = {
        "outputs": [layer.tolist() for layer in step.outputs[1:]],
        "loss": step.loss,
        "deltas": [layer.tolist() for layer in step.deltas],
        "gradients": [{"W": W.tolist(), "b": b.tolist()} for W, b in step.gradients],
        "layers": [{"W": W.tolist(), "b": b.tolist()} for W, b in step.after.layers],
    }
    emit([json.dumps(summary)], out.output)


def _layers(
    width: int, weights: list[str], biases: list[str]
) -> list[tuple[list[list[Fraction]], list[Fraction]]]:
    """Each layer has as many units as its weights make, given the width of the one before."""
    if len(biases) != len(weights):
        raise InputError(f"Give --biases once for each --weights: {count(len(weights), 'time')}.")
    layers = []
    for number, (w_text, b_text) in enumerate(zip(weights, biases, strict=True), 1):
        flat, b = _numbers(w_text, "--weights"), _numbers(b_text, "--biases")
        W = [flat[start : start + width] for start in range(0, len(flat), width)]
        # Where the user marks the units off, the marks must agree.
        units = [items(unit.strip("[(, ")) for unit in re.split(r"[;\])]", w_text)]
        marked = [unit for unit in units if any(unit)]
        if len(flat) % width or (len(marked) > 1 and {*map(len, marked)} != {width}):
            raise InputError(
                f"Layer {number} has {count(width, 'input')}, so each of its units needs "
                f"{count(width, 'weight')}, which {w_text} does not give."
            )
        if len(b) not in (1, len(W)):
            raise InputError(f"Layer {number} has {count(len(W), 'unit')}, but {len(b)} biases.")
        layers.append((W, b * len(W) if len(b) == 1 else b))
        width = len(W)
    return layers


def _numbers(text: str, option: str) -> list[Fraction]:
    values = [exact(value, f"A value of {option}") for value in items(text)]
    if max(map(abs, values)) > 1e100:
        raise InputError(f"A value of {option} is past the limit of 1e100.")
    return values
