"""Check a certificate with the standard library alone. It shares no code with the solver.

Copied anywhere, it also runs by itself on a plain CSV of numbers with the label last:

    python checker.py data.csv certificate.json
"""

import json
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from math import lcm
from typing import Any

FORMAT, VERSION = "perceptron-lab certificate", 1
Row = Callable[[int], Iterable[tuple[int, Any]]]  # a row's (column, value) pairs; zeros optional


class Rejected(ValueError):
    """The certificate does not prove its claims. A second argument is the row at fault, from 0."""


def check(certificate: Any, row: Row, labels: Sequence[Any], width: int) -> list[str]:
    """Returns what the certificate proves, a sentence a claim, or raises Rejected."""
    try:
        require(certificate["format"] == FORMAT, "it is of another format")
        require(
            certificate["version"] == VERSION, "it is of a newer version than this program reads"
        )
        size, claimed = (len(labels), width), (certificate["rows"], len(certificate["columns"]))
        require(size == claimed, f"its rows and columns are {claimed}, but the data's are {size}")
        require(certificate["claims"], "it claims nothing")
        return [check_claim(claim, row, labels, width) for claim in certificate["claims"]]
    except Rejected:
        raise
    except (LookupError, TypeError, ValueError, ArithmeticError) as fault:
        raise Rejected(f"it is malformed ({fault!r})") from None


def check_claim(claim: Any, row: Row, labels: Sequence[Any], width: int) -> str:
    # A class of None is all the rest. With both named, rows of other classes take no part.
    positive, negative = claim["positive"], claim["negative"]
    rest = -1 if negative is None else 1 if positive is None else 0
    sign_of = {name(negative): -1, name(positive): 1}
    signs = {label: sign_of.get(name(label), rest) for label in set(labels)}
    named, present = {name(c) for c in (positive, negative) if c is not None}, set(map(name, signs))
    require(len(sign_of) == 2 and named <= present, "the data does not have its classes")
    sides = " against ".join(
        "the rest" if c is None else f"class {c}" for c in (positive, negative)
    )

    if claim["separable"] is True:
        w, b = [number(weight) for weight in claim["w"]], number(claim["b"])
        require(len(w) == width, "it has the wrong number of weights")
        for i, label in enumerate(labels):
            if signs[label]:
                terms = [(w[j], *ratio(value)) for j, value in row(i) if value and w[j]]
                under = lcm(*{bottom for _, _, bottom in terms})  # far quicker than Fractions
                score = b * under + sum([u * top * (under // bottom) for u, top, bottom in terms])
                require(signs[label] * score > 0, "a row is not strictly on its side", i)
        return f"{sides} is separable"

    # If Σ multiplier·y·(x, 1) = 0, then so is Σ multiplier·y·score: not every y·score is above 0.
    require(claim["separable"] is False and claim["rows"], "it has no verdict, or no rows")
    totals: dict[int, Any] = defaultdict(int)
    for i, multiplier in zip(claim["rows"], map(number, claim["multipliers"]), strict=True):
        require(0 <= i < len(labels) and signs[labels[i]], "it lists a row of neither class")
        require(multiplier > 0, "a multiplier is not positive")
        for j, value in [*row(i), (width, 1)]:
            totals[j] += signs[labels[i]] * multiplier * number(value)
    require(not any(totals.values()), "the two classes' weighted sums differ")
    return f"{sides} is not separable"


def require(holds: Any, *otherwise: Any) -> None:
    if not holds:
        raise Rejected(*otherwise)


def number(value: Any) -> int | Fraction:
    top, bottom = ratio(value)
    return top if bottom == 1 else Fraction(top, bottom)


def ratio(value: Any) -> tuple[int, int]:
    """Exactly as written; a float as the shortest decimal that prints it."""
    if type(value) in (int, bool, Fraction):
        return value.as_integer_ratio()  # type: ignore[no-any-return]
    text = str(value).replace("−", "-")
    if text in ("True", "False"):
        return int(text == "True"), 1
    if "/" in text:
        return Fraction(text.replace(" ", "")).as_integer_ratio()
    decimal = Decimal(text)
    require(abs(decimal.adjusted()) <= len(text) + 5000, "a number has an absurd exponent")
    return decimal.as_integer_ratio()


def name(label: Any) -> Any:
    return None if label is None else str(label)


if __name__ == "__main__":
    import csv

    with open(sys.argv[1], encoding="utf-8-sig") as data, open(sys.argv[2], "rb") as proof:
        certificate, records = json.load(proof), list(filter(None, csv.reader(data)))
    if len(records) == certificate["rows"] + 1 and records[0][:-1] == certificate["columns"]:
        del records[0]
    labels, width = [record[-1] for record in records], len(records[0]) - 1
    try:
        print(*check(certificate, lambda i: enumerate(records[i][:-1]), labels, width), sep="\n")
    except Rejected as reason:
        sys.exit(f"Rejected: {reason.args[0]}.")
