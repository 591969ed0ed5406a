"""Logical expressions such as `a xor b`: parsed, evaluated, and turned gate by gate into units."""

import re
from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.errors import InputError
from perceptron_lab.networks.forward import Layer

MAX_LENGTH, MAX_DEPTH = 2000, 100
# How many of its n inputs must be on for each gate to fire.
GATES = {
    "and": lambda on, n: on == n,
    "or": lambda on, n: on > 0,
    "not": lambda on, n: on == 0,
    "nand": lambda on, n: on < n,
    "nor": lambda on, n: on == 0,
    "xor": lambda on, n: on % 2 == 1,
    "xnor": lambda on, n: on % 2 == 0,
    "majority": lambda on, n: 2 * on > n,
}
_SYMBOLS = {
    "&": "and",
    "&&": "and",
    "∧": "and",
    "|": "or",
    "||": "or",
    "∨": "or",
    "^": "xor",
    "⊕": "xor",
}
_SYMBOLS |= dict.fromkeys("~!¬", "not") | {"parity": "xor", "maj": "majority"}
_SYMBOLS |= {"true": "1", "false": "0"}
_LOOSEST_FIRST = [("or", "nor"), ("xor", "xnor"), ("and", "nand")]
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


class Gate(NamedTuple):
    name: str
    inputs: tuple["Gate | str", ...]  # gates, the names of inputs, or "0" and "1"

    def __str__(self) -> str:
        return f"{self.name.upper()}({', '.join(map(str, self.inputs))})"


def parse_logic(text: str) -> tuple[Gate | str, list[str]]:
    """The expression, and its inputs in natural order. `not` binds tightest, then and, xor, or."""
    words = re.findall(r"\w+|&&|\|\||\S", text[:MAX_LENGTH])
    tokens = [
        _SYMBOLS.get(w.lower(), w.lower() if w.lower() in GATES else w) for w in reversed(words)
    ]
    names: set[str] = set()

    def fail() -> InputError:
        place = f"at {words[-len(tokens)]!r}" if tokens else "at its end"
        return InputError(
            f"Cannot read {text[:80]!r} {place}. Give a truth table such as 0110, or an expression "
            f"such as 'a xor b'. The gates are: {', '.join(GATES)}."
        )

    def accept(*wanted: str) -> str | None:
        return tokens.pop() if tokens and tokens[-1] in wanted else None

    def expression(level: int = 0) -> Gate | str:
        if level == len(_LOOSEST_FIRST):
            return operand()
        left, joined = expression(level + 1), None
        while name := accept(*_LOOSEST_FIRST[level]):
            chained = name == joined and name in ("and", "or") and isinstance(left, Gate)
            earlier = left.inputs if chained else (left,)  # type: ignore[union-attr]
            left, joined = Gate(name, (*earlier, expression(level + 1))), name
        return left

    def operand() -> Gate | str:
        if accept("not"):
            return Gate("not", (operand(),))
        name = accept(*GATES)
        if accept("("):
            inputs = [expression()]
            while name and accept(","):
                inputs.append(expression())
            if not accept(")"):
                raise fail()
            return Gate(name, tuple(inputs)) if name else inputs[0]
        if name or not (tokens and (tokens[-1].isidentifier() or tokens[-1] in ("0", "1"))):
            raise fail()
        names.add(tokens[-1])
        return tokens.pop()

    if len(text) > MAX_LENGTH:
        raise InputError(f"An expression takes up to {MAX_LENGTH:,} characters.")
    if len(tokens) == 1 and tokens[0] in GATES:  # a gate's bare name
        inputs = "abc"[: {"not": 1, "majority": 3}.get(tokens[0], 2)]
        return Gate(tokens[0], tuple(inputs)), list(inputs)
    try:
        tree = expression()
        too_deep = depth(tree) > MAX_DEPTH
    except RecursionError:
        too_deep = True
    if too_deep:
        raise InputError(f"The expression is nested too deeply: the limit is {MAX_DEPTH} gates.")
    if tokens:
        raise fail()
    if not names - {"0", "1"}:
        raise InputError(f"The expression {text[:80]!r} has no input.")
    natural = lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(9), name)  # noqa: E731
    return tree, sorted(names - {"0", "1"}, key=natural)


def depth(node: Gate | str) -> int:
    return 0 if isinstance(node, str) else 1 + max(map(depth, node.inputs))


def evaluate(tree: Gate | str, names: list[str], X: NDArray[np.int64]) -> NDArray[np.int64]:
    if isinstance(tree, str):
        return X[:, names.index(tree)] if tree in names else np.full(len(X), int(tree))
    on = sum(evaluate(part, names, X) for part in tree.inputs)
    return np.asarray(GATES[tree.name](on, len(tree.inputs)), np.int64)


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
