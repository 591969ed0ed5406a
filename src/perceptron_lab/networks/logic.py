"""Logical expressions such as `a xor b` or `and(or(a, b), nand(a, b))`."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.errors import InputError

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
