"""Proofs in words."""

from collections.abc import Iterator, Sequence
from decimal import Context
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from perceptron_lab.proofs.blame import Blame
from perceptron_lab.proofs.chance import chance_separable
from perceptron_lab.proofs.contradiction import contradiction, is_small
from perceptron_lab.proofs.evidence import Conflict, Line
from perceptron_lab.proofs.widest import MistakeBound, Widest, root
from perceptron_lab.rules.geometry import Boundary, default_names
from perceptron_lab.writing.document import Block, Grid, Math, Paragraph, count, listing, math

if TYPE_CHECKING:
    from perceptron_lab.proofs.proof import Proof, Question

_WEIGHTS_SHOWN, _ROWS_SHOWN = 12, 40
_LIKELY = 0.5


def verdict(proof: "Proof") -> str:
    return {True: "separable", False: "not separable", None: "undecided"}[proof.separable]


def document(proof: "Proof") -> Iterator[Block]:
    question, evidence = proof.question, proof.evidence
    rows, classes = count(len(question.points), "row"), _classes(question)
    if evidence is None:
        yield Paragraph(f"Undecided for {classes}: {proof.obstacle}.")
    elif question.positive.all() or not question.positive.any():
        yield Paragraph(f"Separable, trivially: all {rows} have the same label.")
    elif isinstance(evidence, Line):
        yield Paragraph(
            f"Separable: a {_shape(question)} puts {classes}, checked exactly on all {rows}."
        )
        yield _weights(question, evidence.w, evidence.b)
        yield from caution(proof)
    else:
        yield Paragraph(
            f"Not separable: no {_shape(question)} puts {classes}. "
            f"Of the {rows}, {len(evidence.rows):,} already conflict."
        )
        yield from _conflict(proof, evidence)


def overview(proofs: Sequence["Proof"]) -> Iterator[Block]:
    """A line for each of many proofs."""

    def line(proof: "Proof") -> list[str]:
        question = proof.question
        if proof.rows:
            evidence = f"{_places(question, proof.rows, 6)} conflict"
        elif proof.w:
            largest = max(map(abs, proof.w))
            evidence = (
                f"whole weights up to {f'{largest:,}' if largest < 10**9 else _rough(largest)}"
            )
        else:
            evidence = proof.obstacle
        against = "the rest" if question.negative_class is None else str(question.negative_class)
        return [
            str(question.positive_class),
            against,
            f"{len(question.points):,}",
            verdict(proof),
            evidence,
        ]

    lines = list(map(line, proofs))
    yield Grid(["class", "against", "rows", "verdict", "evidence"], lambda: lines, "llrll")
    separable = [proof for proof in proofs if proof.separable]
    if separable:
        yield from caution(min(separable, key=lambda proof: len(proof.question.points)))


def chance(proof: "Proof") -> float:
    """Cover's chance that random labels on these rows would be separable."""
    points = proof.question.points
    return chance_separable(len(points), _columns_used(proof))


def caution(proof: "Proof") -> Iterator[Paragraph]:
    if (share := chance(proof)) >= _LIKELY:
        rows, columns = len(proof.question.points), _columns_used(proof)
        size = f"{count(rows, 'row')} in {count(columns, 'column')}"
        yield Paragraph(
            f"That means little about new data: for {size}, {share:.0%} of random labellings are "
            "separable too (Cover's count, for rows in general position)."
        )


def widest(question: "Question", found: Widest | None) -> Iterator[Block]:
    if found is None:
        yield Paragraph("The widest margin is undecided: the time limit ran out.")
        return
    support = _places(question, found.support)
    yield Paragraph(f"The widest margin is {root(found.margin_squared):.6g}, held by {support}.")
    yield _weights(question, *found.line, found.level)


def bound(found: MistakeBound | None) -> Paragraph:
    if found is None:
        return Paragraph("The convergence theorem's bound is undecided: the time limit ran out.")
    radius, margin = root(found.radius_squared), root(found.margin_squared)
    most = f"{found.updates:,}" if found.updates < 10**15 else _rough(found.updates)
    return Paragraph(
        "With each input extended by the bias's 1, ",
        Math(f"R = {radius:.6g}"),
        " and ",
        Math(f"γ = {margin:.6g}"),
        ". From zero, the perceptron makes at most ",
        Math("(R/γ)²"),
        f" updates, which is {most}.",
    )


def blame(question: "Question", found: Blame) -> Paragraph:
    size, places = count(len(found.rows), "row"), _places(question, found.rows)
    removal = f"Removing {size} leaves the rest separable: {places}."
    if found.fewest:
        return Paragraph(f"{removal} That is the fewest possible.")
    return Paragraph(f"{removal} At least {found.at_least:,} must go; more time may narrow that.")


def numbered(question: "Question", rows: Sequence[int]) -> list[int]:
    """Rows of X as the user would find them: by line in a file, else from 0."""
    return [i if question.lines is None else int(question.lines[i]) for i in rows]


def _conflict(proof: "Proof", conflict: Conflict) -> Iterator[Block]:
    question, rows = proof.question, proof.rows or ()
    places = list(map(str, numbered(question, rows)))
    labels = [str(question.labels[i]) for i in rows]
    points, positive = question.points, question.positive
    if is_small(points, conflict):
        yield from contradiction(points, positive, conflict, question.line_word, places, labels)
        if list(question.names) != default_names(points.width):
            used = sorted({j for i in conflict.rows for j in points.row(i).columns})
            yield Paragraph(
                "; ".join(f"w{j + 1} is the weight of {question.names[j]}" for j in used),
                "." * bool(used),
            )
        return
    yield Paragraph(
        "With these multipliers both classes have exactly the same weighted mean, and one point "
        "cannot be on both sides. They are rounded here; the certificate has them exactly."
    )
    table = list(zip(places, labels, map(_rough, proof.multipliers or ()), strict=True))
    yield Grid([question.line_word, "label", "multiplier"], lambda: table[:_ROWS_SHOWN])
    if len(table) > _ROWS_SHOWN:
        yield Paragraph(f"The certificate lists the other {len(table) - _ROWS_SHOWN:,}.")


def _weights(question: "Question", w: Sequence[int], b: int, under: int = 1) -> Paragraph:
    """Each number is divided by `under`."""
    region = f"Class {question.positive_class} is where "
    if len(w) <= _WEIGHTS_SHOWN and under > 1 and max(map(abs, (*w, under))) >= 10**6:
        near = Boundary(w, b).rounded(6).inequality(question.names)
        return Paragraph(f"{region}{near}, rounded to be read.")
    if len(w) <= _WEIGHTS_SHOWN and max(map(abs, (*w, b))) < 10**30:
        line = Boundary(w, b) * Fraction(1, under)
        return Paragraph(
            Math(f"w = {math(line.w)}"),
            ", ",
            Math(f"b = {math(line.b)}"),
            f". {region}{line.inequality(question.names)}.",
        )
    heaviest = sorted(range(len(w)), key=lambda j: -abs(w[j]))[:_WEIGHTS_SHOWN]
    largest = ", ".join(f"{_rough(w[j], under)} on {question.names[j]}" for j in heaviest if w[j])
    return Paragraph(
        region,
        Math("w·x + b > 0"),
        f", with a bias of {_rough(b, under)} and {count(sum(map(bool, w)), 'non-zero weight')}. ",
        f"The largest: {largest}.",
    )


def _rough(value: Fraction | int, under: int = 1) -> str:
    """Six digits, of a number that may be far outside a float's range."""
    return f"{Context(prec=6).divide(value.numerator, value.denominator * under):g}"


def _places(question: "Question", rows: Sequence[int], most: int = _ROWS_SHOWN) -> str:
    return f"{question.line_word}{'s' * (len(rows) != 1)} {listing(numbered(question, rows), most)}"


def _classes(question: "Question") -> str:
    negative = "the rest" if question.negative_class is None else f"class {question.negative_class}"
    return f"class {question.positive_class} apart from {negative}"


def _shape(question: "Question") -> str:
    return {1: "threshold", 2: "line", 3: "plane"}.get(question.points.width, "hyperplane")


def _columns_used(proof: "Proof") -> int:
    return max(int(np.count_nonzero(proof.question.points.peaks)), 1)
