"""A logical expression such as `a xor b`, turned gate by gate into units."""

from collections.abc import Callable
from functools import reduce
from itertools import pairwise

import numpy as np

from perceptron_lab.data.logic import MAX_DEPTH, Gate, depth, parse_logic
from perceptron_lab.errors import InputError
from perceptron_lab.networks.forward import Layer

MAX_UNITS = 1000
_MOST_GATES_NAMED = 5000  # in the output's name, which spells out all that feeds it
# Every input of a gate has the same weight. Each entry gives that, and the bias, for n inputs.
_UNITS: dict[str, Callable[[int], tuple[int, int]]] = {
    "and": lambda n: (1, -n),
    "or": lambda n: (1, -1),
    "not": lambda n: (-1, 0),
    "nand": lambda n: (-1, n - 1),
    "nor": lambda n: (-1, 0),
    "majority": lambda n: (1, -(n // 2 + 1)),
}


def gate_layers(expression: str) -> tuple[list[Layer], list[list[str]]]:
    """A step unit for each gate, just as it was written, and the names of each layer."""
    if expression.strip().isdigit():
        raise InputError("A truth table has no gates to compose. Give an expression: 'a xor b'.")
    tree, names = parse_logic(expression)
    if _written_size(tree) > _MOST_GATES_NAMED:
        raise InputError("Each xor doubles the gates before it, and that is too many to compose.")
    top = _in_units(tree)
    if depth(top) > MAX_DEPTH:
        raise InputError(f"That takes over {MAX_DEPTH} layers.")
    # Work back from the output. What is ready early is passed along by a unit of its own.
    layers: list[list[Gate | str]] = [[top]]
    for level in range(max(depth(top), 1), 1, -1):
        needed = (part for node in layers[0] for part in _sources(node, level))
        layers.insert(0, list(dict.fromkeys(part for part in needed if part not in ("0", "1"))))
    layers.insert(0, list(names))
    if sum(map(len, layers)) > MAX_UNITS:
        raise InputError(f"That takes over {MAX_UNITS:,} units.")
    weights: list[Layer] = []
    for level, (before, layer) in enumerate(pairwise(layers), 1):
        W, b = np.zeros((len(layer), len(before)), int), np.zeros(len(layer), int)
        for unit, node in enumerate(layer):
            sources = _sources(node, level)
            passes_on = isinstance(node, str) or sources == (node,)
            weight, b[unit] = _UNITS["or" if passes_on else node.name](len(sources))  # type: ignore[union-attr]
            for source in sources:
                if source in ("0", "1"):
                    b[unit] += weight * (source == "1")
                else:
                    W[unit, before.index(source)] += weight
        weights.append((W, b))
    return weights, [list(map(str, layer)) for layer in layers]


def _sources(node: Gate | str, level: int) -> tuple[Gate | str, ...]:
    return node.inputs if isinstance(node, Gate) and depth(node) == level else (node,)


def _written_size(node: Gate | str) -> int:
    """How many gates and inputs there are, once each xor is written as three gates."""
    if isinstance(node, str):
        return 1
    sizes = map(_written_size, node.inputs)
    if node.name in ("xor", "xnor"):
        return reduce(lambda a, b: 3 + 2 * (a + b), sizes) + 1
    return 1 + sum(sizes)


def _in_units(node: Gate | str) -> Gate | str:
    if isinstance(node, str):
        return node
    inputs = tuple(map(_in_units, node.inputs))
    if node.name not in ("xor", "xnor"):
        return Gate(node.name, inputs)
    odd = reduce(lambda a, b: Gate("and", (Gate("or", (a, b)), Gate("nand", (a, b)))), inputs)
    return odd if node.name == "xor" else Gate("not", (odd,))
