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

FORMAT, VERSION = "perceptron-lab certificate", 2
Row = Callable[[int], Iterable[tuple[int, Any]]]  # a row's (column, value) pairs; zeros optional


class Rejected(ValueError):
    """The certificate does not prove its claims. A second argument is the row at fault, from 0."""


def check(certificate: Any, row: Row, labels: Sequence[Any], width: int) -> list[str]:
    """Returns what the certificate proves, a sentence a claim, or raises Rejected."""
    try:
        require(certificate["format"] == FORMAT, "it is of another format")
        known = certificate["version"] in range(1, VERSION + 1)
        require(known, "it is of a newer version than this program reads")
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

    if "separation" in claim:
        require(all(signs.values()), "it leaves out a class")
        return f"{sides} has {check_separation(claim, row, [signs[c] for c in labels], width)}"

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

    require(claim["separable"] is False, "it has no verdict")
    check_conflict(claim, row, [signs[label] for label in labels], width)
    return f"{sides} is not separable"


def check_conflict(claim: Any, row: Row, signs: list[int], width: int) -> None:
    """If Σ multiplier·y·(x, 1) = 0, so is Σ multiplier·y·score: not every y·score is above 0."""
    require(claim["rows"], "it lists no rows")
    totals: dict[int, Any] = defaultdict(int)
    for i, multiplier in zip(claim["rows"], map(number, claim["multipliers"]), strict=True):
        require(0 <= i < len(signs) and signs[i], "it lists a row of neither class")
        require(multiplier > 0, "a multiplier is not positive")
        for j, value in [*row(i), (width, 1)]:
            totals[j] += signs[i] * multiplier * number(value)
    require(not any(totals.values()), "the two classes' weighted sums differ")


def check_separation(claim: Any, row: Row, signs: list[int], width: int) -> str:
    """The perfect rows are separated, and no other row can be without getting some row wrong."""
    kind, everything = claim["separation"], range(len(signs))
    perfect = set(everything if kind == "complete" else claim["perfect"])
    size = "complete" if len(perfect) == len(signs) else "quasi" if perfect else "none"
    require(kind == size and perfect <= set(everything), "its verdict does not fit its rows")
    direction, *null_space = (
        {int(j): number(value) for j, value in vector.items()}
        for vector in (claim["direction"], *claim["null_space"])
    )
    used = set(direction).union(*null_space)
    require(used <= set(range(width + 1)), "it has a weight for no column")
    for i in everything if used or perfect else ():
        x = {j: number(value) for j, value in [*row(i), (width, 1)] if j in used}
        scores = (sum(v[j] * x[j] for j in v.keys() & x.keys()) for v in (direction, *null_space))
        if i in perfect:
            require(signs[i] * next(scores) > 0, "a row is not predicted perfectly", i)
        else:
            require(not any(scores), "a row does not overlap", i)
    if kind != "complete":
        # The rows of a conflict score 0 under all weights that get no row wrong. So does each row
        # that is at right angles to their null space, once the ranks show that it is all there.
        require(not perfect.intersection(claim["rows"]), "a perfect row is in its conflict")
        check_conflict(claim, row, signs, width)
        conflict = [dict([*row(i), (width, 1)]) for i in claim["rows"]]
        require(rank(conflict) + rank(null_space) == width + 1, "its null space is not whole")
    return {"quasi": "quasi-complete", "none": "no"}.get(kind, kind) + " separation"


def rank(vectors: list[dict[int, Any]]) -> int:
    """Modulo a prime, which can only make it too low."""
    prime, pivots = 2**61 - 1, dict[int, dict[int, int]]()
    for vector in vectors:
        ratios = {j: ratio(value) for j, value in vector.items()}
        under = lcm(*{bottom for _, bottom in ratios.values()})
        rest = {j: top * (under // bottom) for j, (top, bottom) in ratios.items()}
        for column, pivot in pivots.items():
            if share := rest.get(column, 0) % prime:
                for j, value in pivot.items():
                    rest[j] = rest.get(j, 0) - share * value
        if rest := {j: value % prime for j, value in rest.items() if value % prime}:
            inverse = pow(rest[column := next(iter(rest))], -1, prime)
            pivots[column] = {j: value * inverse % prime for j, value in rest.items()}
    return len(pivots)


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
