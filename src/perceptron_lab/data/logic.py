"""Truth tables, from outputs such as 0110 or from logical expressions such as `a xor b`."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.errors import InputError
from perceptron_lab.rules.geometry import default_names
from perceptron_lab.rules.numbers import exact_or_none, is_sequence

BITS, _WORD = r"[01\s,_]+", r"\w+|&&|\|\||\S"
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
    words = re.findall(_WORD, text[:MAX_LENGTH])
    tokens = _tokens(words[::-1])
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


def operands(text: str) -> list[str]:
    """The words that the text joins with gates. Empty with no gate, or with a path's marks."""
    tokens = _tokens(re.findall(_WORD, text[:MAX_LENGTH]))
    others = [token for token in tokens if token not in (*GATES, "(", ")", ",")]
    return others if set(tokens) & set(GATES) and re.fullmatch(r"\w*", "".join(others)) else []


def _tokens(words: list[str]) -> list[str]:
    return [_SYMBOLS.get(w.lower(), w.lower() if w.lower() in GATES else w) for w in words]


def all_inputs(size: int) -> NDArray[np.int64]:
    """Every row of 0s and 1s, counting up in binary."""
    return (np.arange(2**size)[:, None] >> np.arange(size)[::-1]) & 1


def outputs_of(function: Any, most_inputs: int) -> tuple[NDArray[np.bool_], list[str]]:
    """The truth table of an expression or of a list of outputs, and the inputs' names."""

    def check_inputs(size: int) -> None:
        if size > most_inputs:
            raise InputError(f"This takes up to {most_inputs} inputs, not {size}.")

    if isinstance(function, str) and not re.fullmatch(BITS, function):
        tree, names = parse_logic(function)
        check_inputs(len(names))
        return evaluate(tree, names, all_inputs(len(names))) == 1, names
    bits = re.sub(r"[^01]", "", function) if isinstance(function, str) else function
    if (
        not (isinstance(bits, str) or is_sequence(bits))
        or len(bits) < 2
        or len(bits) & (len(bits) - 1)
    ):
        raise InputError("A truth table has 2, 4, 8, 16... outputs: one for each row of inputs.")
    check_inputs(size := len(bits).bit_length() - 1)
    bits = bits.tolist() if isinstance(bits, np.ndarray) else bits
    values = [bit if type(bit) is int else exact_or_none(bit) for bit in bits]
    if not (set(values) <= {0, 1} or set(values) <= {-1, 1}):
        raise InputError("A truth table's outputs must be 0 or 1.")
    return np.array([value == 1 for value in values]), default_names(size)
