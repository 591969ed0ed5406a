"""Formulas such as `x1^2 + x2^2`. They are parsed into a tree of arithmetic; nothing is run."""

import ast
import keyword
import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.errors import InputError
from perceptron_lab.rules.numbers import exact, nearest_float
from perceptron_lab.writing.document import listing

MAX_LENGTH, MAX_DEGREE = 500, 64
FUNCTIONS = ("abs", "cos", "exp", "log", "sin", "sqrt", "tanh")
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "abs": abs,
}
_SPELLINGS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻·×−", "0123456789-**-") | {ord("^"): "**"}
_RAISED = re.compile("⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_KEYWORD = re.compile(rf"\b({'|'.join(keyword.kwlist)})\b")
as_fractions = np.frompyfunc(exact, 1, 1)

# A column's name, a Fraction, or a tuple of an operation and what it works on.
Tree = str | Fraction | tuple[Any, ...]


class BadValue(InputError):
    """A formula has no value at a row. Callers say where that row is."""

    def __init__(self, row: int, column: str | None, cause: str) -> None:
        super().__init__(f"Row {row}{f', column {column!r}' if column else ''}: {cause}.")
        self.row, self.column, self.cause = row, column, cause

    def placed(self, where: Callable[[int, str | None], str]) -> InputError:
        return InputError(f"{where(self.row, self.column)}: {self.cause}.")

    def __reduce__(self) -> tuple[type["BadValue"], tuple[int, str | None, str]]:
        return BadValue, (self.row, self.column, self.cause)


class Formula(NamedTuple):
    tree: Tree

    @property
    def name(self) -> str:
        return _spelled(self.tree, str)

    @property
    def term(self) -> str:
        """The name, safe to multiply by a weight."""
        return _spelled(self.tree, str, _STRENGTH["*"])

    @property
    def source(self) -> str:
        """Text that parses to this formula again, whatever its columns are called."""
        return _spelled(self.tree, lambda name: "`" + name.replace("`", "``") + "`")

    def spelled(self, renamed: Mapping[str, str]) -> str:
        return _spelled(self.tree, renamed.__getitem__)

    def values(self, columns: Mapping[str, NDArray[Any]], strict: bool = True) -> Any:
        """From arrays of floats; or of Fractions, exactly wherever the formula is rational.

        Unless `strict`, a float that has no value is not finite, where it would be an error.
        """
        with np.errstate(all="ignore"):
            return self._evaluate(self.tree, columns, strict)

    def _evaluate(self, tree: Tree, columns: Mapping[str, NDArray[Any]], strict: bool) -> Any:
        if isinstance(tree, str):
            return columns[tree]
        like = next(iter(columns.values()))
        if isinstance(tree, Fraction):
            return np.full(len(like), tree if like.dtype == object else float(tree), like.dtype)
        operation, *parts = tree
        values = [self._evaluate(part, columns, strict) for part in parts]
        power = parts[1] if operation == "^" and isinstance(parts[1], Fraction) else None

        def require(holds: NDArray[np.bool_], k: int, cause: str) -> None:
            if strict and not holds.all():
                row = int(np.argmin(holds))
                found = (
                    f"{cause}, but {_spelled(parts[k], str)} is {nearest_float(values[k][row]):g}"
                )
                raise BadValue(row, next(_names(parts[k]), None), f"{self.name} {found}")

        if operation == "log":
            require(values[0] > 0, 0, "takes the log of a value that must be above 0")
        elif operation == "/" or (power is not None and power < 0):
            require(values[operation == "/"] != 0, int(operation == "/"), "divides")
        rational = operation in _ARITHMETIC or (power is not None and power.denominator == 1)
        if rational:
            result = (
                values[0] ** int(power) if power is not None else _ARITHMETIC[operation](*values)
            )
        else:
            floats = [
                np.array(list(map(nearest_float, v))) if v.dtype == object else v for v in values
            ]
            result = getattr(np, "power" if operation == "^" else operation)(*floats)
        if result.dtype != object:
            require(np.isfinite(result), 0, "must be a real number within range")
        return as_fractions(result) if result.dtype != like.dtype else result


def parse(text: str, columns: Sequence[str], longest: float = MAX_LENGTH) -> Formula:
    """Columns go by name, in `backticks` if need be, or as x1, x2 and so on."""
    quoted: dict[str, str] = {}

    def hide(match: re.Match[str]) -> str:
        quoted[key := f"_quoted{len(quoted)}"] = match[1].replace("``", "`")
        return key

    plain = re.sub(r"`((?:[^`]|``)+)`", hide, text)
    if len(plain) > longest:
        raise InputError(f"A feature's formula takes up to {MAX_LENGTH} characters.")
    plain = _RAISED.sub(r"^\g<0>", plain).translate(_SPELLINGS).strip()
    plain = _KEYWORD.sub(hide, plain)  # to Python, a column called "class" would be no name
    problem = InputError(
        f"Cannot read the feature {text[:80]!r}. A formula takes columns, numbers, + - * / ^, "
        f"brackets, and {listing(FUNCTIONS)}; write a name with spaces in `backticks`."
    )

    def build(node: ast.AST) -> Tree:
        match node:
            case ast.Name("pi" | "π" as name) if not _matches(name, columns):
                return exact(math.pi)
            case ast.Name(name):
                return _column(quoted.get(name, name), columns, text)
            case ast.Constant(int() | float() as value) if abs(value) < 1e300:
                return exact(value)
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                inner = build(operand)
                if isinstance(sign, ast.UAdd):
                    return inner
                return -inner if isinstance(inner, Fraction) else ("*", Fraction(-1), inner)
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)], build(left), build(right)
            case ast.Call(ast.Name(name), [argument], []) if name.lower() in (*FUNCTIONS, "ln"):
                return name.lower().replace("ln", "log"), build(argument)
        raise problem

    try:
        if re.search(r"[#\\]", plain):  # Python would skip over these
            raise problem
        tree = build(ast.parse(plain, mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError):
        raise problem from None
    if not any(_names(tree)):
        raise InputError(f"The feature {text!r} uses no column.")
    if _degree(tree) > MAX_DEGREE:
        raise InputError(f"The feature {text!r} has a degree above the limit of {MAX_DEGREE}.")
    return Formula(tree)


def _column(name: str, columns: Sequence[str], text: str) -> str:
    if len(alike := _matches(name, columns)) == 1:
        return alike[0]
    if (numbered := re.fullmatch(r"[xX]([1-9]\d*)", name)) and int(numbered[1]) <= len(columns):
        return columns[int(numbered[1]) - 1]
    raise InputError(
        f"The feature {text!r} names {name!r}, but the numeric columns are {listing(columns)} "
        f"(or x1 to x{len(columns)}). The ready-made features are square, product, log and sin."
    )


def _matches(name: str, columns: Sequence[str]) -> list[str]:
    if name in columns:
        return [name]
    folded = name.casefold().replace(" ", "_")
    return [column for column in columns if column.casefold().replace(" ", "_") == folded]


def _names(tree: Tree) -> Iterator[str]:
    if isinstance(tree, str):
        yield tree
    elif isinstance(tree, tuple):
        for part in tree[1:]:
            yield from _names(part)


def _degree(tree: Tree) -> int | Fraction:
    """How many times longer than its inputs an exact value can be."""
    if not isinstance(tree, tuple):
        return 1
    if tree[0] == "^" and isinstance(tree[2], Fraction):
        return _degree(tree[1]) * max(abs(tree[2]), Fraction(1))
    degrees = list(map(_degree, tree[1:]))
    return sum(degrees) if tree[0] in "*/" else max(degrees)


_STRENGTH = {"+": 1, "-": 1, "*": 2, "/": 2, "^": 3}


def _spelled(tree: Tree, named: Callable[[str], str], within: int = 0) -> str:
    if isinstance(tree, str):
        return named(tree)
    if isinstance(tree, Fraction):
        text, strength = repr(float(tree)).removesuffix(".0"), 0 if tree < 0 else 5
    elif tree[0] in FUNCTIONS:
        return f"{tree[0]}({_spelled(tree[1], named)})"
    else:
        sign, left, right = tree
        strength = _STRENGTH[sign]
        joint = f" {sign} " if strength == 1 else sign
        text = (
            _spelled(left, named, strength + (sign == "^"))
            + joint
            + _spelled(right, named, strength + 1)
        )
    return f"({text})" if strength < within else text
