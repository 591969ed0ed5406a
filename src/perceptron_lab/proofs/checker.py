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
    except (AttributeError, LookupError, TypeError, ValueError, ArithmeticError) as fault:
        raise Rejected(f"it is malformed ({fault!r})") from None


def check_claim(claim: Any, row: Row, labels: Sequence[Any], width: int) -> str:
    bias = claim.get("fit_intercept", True)
    require(type(bias) is bool, "it does not say whether there is a bias")
    verdict = {True: "separable", False: "not separable"}.get(claim.get("separable"), "")
    verdict += "" if bias else " with no bias"
    if "classes" in claim:
        check_joint(claim, row, labels, width, bias)
        return f"under the argmax rule the classes are {verdict}"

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
        kind = check_separation(claim, row, [signs[c] for c in labels], width, bias)
        return f"{sides} has {kind}{'' if bias else ' with no intercept'}"

    if claim["separable"] is True:
        w = weights(claim["w"], claim["b"] if bias else 0, width)
        for i, label in enumerate(labels):
            if signs[label]:
                [score] = scores_of(row(i), [w])
                require(signs[label] * score > 0, "a row is not strictly on its side", i)
    else:
        require(claim["separable"] is False, "it has no verdict")
        check_conflict(claim, row, [signs[label] for label in labels], width, bias)
    return f"{sides} is {verdict}"


def weights(w: Any, b: Any, width: int) -> list[int | Fraction]:
    require(len(w) == width, "it has the wrong number of weights")
    return [*map(number, w), number(b)]


def scores_of(x: Iterable[tuple[int, Any]], units: list[list[Any]]) -> list[Any]:
    """Each w·x + b, times one positive number that clears the row's fractions, which are slow."""
    terms = [(j, *ratio(value)) for j, value in x if value and (len(units) > 1 or units[0][j])]
    under = lcm(*{bottom for _, _, bottom in terms})
    whole = [(j, top * (under // bottom)) for j, top, bottom in terms]
    return [w[-1] * under + sum([w[j] * value for j, value in whole]) for w in units]


def check_conflict(claim: Any, row: Row, signs: list[int], width: int, bias: bool = True) -> None:
    """If Σ multiplier·y·(x, 1) = 0, so is Σ multiplier·y·score: not every y·score is above 0."""
    totals: dict[int, Any] = defaultdict(int)
    for i, multiplier in conflict_rows(claim, len(signs)):
        require(signs[i], "it lists a row of neither class")
        for j, value in [*row(i), (width, int(bias))]:
            totals[j] += signs[i] * multiplier * number(value)
    require(not any(totals.values()), "the two classes' weighted sums differ")


def conflict_rows(claim: Any, n_rows: int) -> list[tuple[int, Any]]:
    pairs = list(zip(claim["rows"], map(number, claim["multipliers"]), strict=True))
    require(pairs, "it lists no rows")
    require(all(0 <= i < n_rows for i, _ in pairs), "it lists a row that the data does not have")
    require(all(multiplier > 0 for _, multiplier in pairs), "a multiplier is not positive")
    return pairs


def check_joint(claim: Any, row: Row, labels: Sequence[Any], width: int, bias: bool) -> None:
    """Each row's own class scores highest, or the rows' leads over their rivals add up to 0."""
    classes = list(map(name, claim["classes"]))
    require(sorted(classes) == sorted(set(map(name, labels))), "the data has other classes")
    if claim["separable"] is True:
        each = zip(classes, claim["w"], claim["b"] if bias else [0] * len(classes), strict=True)
        units = [weights(w, b, width) for _, w, b in each]
        for i, label in enumerate(labels):
            scores = scores_of(row(i), units)
            own = scores.pop(classes.index(name(label)))
            require(all(own > score for score in scores), "a row's class does not score highest", i)
        return
    require(claim["separable"] is False, "it has no verdict")
    totals: dict[tuple[str, int], Any] = defaultdict(int)
    for (i, multiplier), rival in zip(
        conflict_rows(claim, len(labels)), claim["rivals"], strict=True
    ):
        require(rival in classes and rival != name(labels[i]), "a rival is not another class")
        for j, value in [*row(i), (width, int(bias))]:
            totals[name(labels[i]), j] += multiplier * number(value)
            totals[rival, j] -= multiplier * number(value)
    require(not any(totals.values()), "the rows' and their rivals' weighted sums differ")


def check_separation(claim: Any, row: Row, signs: list[int], width: int, bias: bool) -> str:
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
    require(used <= set(range(width + bias)), "it has a weight for no column")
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
        check_conflict(claim, row, signs, width, bias)
        conflict = [dict([*row(i), (width, int(bias))]) for i in claim["rows"]]
        require(rank(conflict) + rank(null_space) == width + bias, "its null space is not whole")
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
