"""What the rule does with a row: multiply by it, and add it."""

from typing import Any, NamedTuple, TypeAlias

Number: TypeAlias = Any  # a Fraction or a float of either width, never mixed
Weights: TypeAlias = Any  # a list or an array of Numbers; for many classes, one of those a class


class Row(NamedTuple):
    """One example's inputs. A sparse row also says which column each value is in."""

    values: Any
    columns: Any = None


def column(columns: Any, entry: int) -> int:
    """The column that a row's entry belongs to."""
    return entry if columns is None else columns[entry]


def like(w: Weights, number: Number) -> Number:
    """The number in the weights' own arithmetic. Compiled, this keeps float32 from widening."""
    return number


def dot(w: Weights, x: Row) -> Number:
    """w·x"""
    total = like(w, 0)
    for entry in range(len(x.values)):
        total += w[column(x.columns, entry)] * x.values[entry]
    return total


def dots(W: Weights, x: Row, products: Weights) -> None:
    """products ← Wx"""
    for k in range(len(W)):
        products[k] = dot(W[k], x)


def add(w: Weights, step: Number, x: Row) -> None:
    """w ← w + step·x"""
    step = like(w, step)
    for entry in range(len(x.values)):
        w[column(x.columns, entry)] += step * x.values[entry]
