"""A proof about the argmax rule, in words."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from perceptron_lab.proofs import report
from perceptron_lab.proofs.joint import JointConflict, JointQuestion, JointVerdict
from perceptron_lab.proofs.origin import exact_entries
from perceptron_lab.rules.numbers import spell_sum
from perceptron_lab.writing.document import (
    Block,
    Lines,
    Math,
    Paragraph,
    TableBlock,
    count,
    listing,
    math,
)

_COLUMNS_SHOWN = 10


def document(proof: JointVerdict) -> Iterator[Block]:
    question, evidence = proof.question, proof.evidence
    rows = count(len(question.points), "row")
    if evidence is None:
        yield Paragraph(f"Undecided for the argmax rule: {proof.obstacle}.")
    elif len(question.classes) == 1:
        yield Paragraph(f"Separable, trivially: all {rows} have the same label.")
    elif isinstance(evidence, JointConflict):
        yield report.not_separable(proof)
        if question.points.width <= _COLUMNS_SHOWN and report.is_small(
            question.points, evidence.conflict
        ):
            yield from _contradiction(question, evidence)
        else:
            yield from _multipliers(proof, evidence)
    else:
        yield report.separable(proof)
        yield from _weights(question, proof.w or (), proof.b or ())
        yield from report.caution(proof)


def _weights(
    question: JointQuestion, W: Sequence[Sequence[int]], biases: Sequence[int]
) -> Iterator[Block]:
    score = Math("w·x + b" if question.fit_intercept else "w·x")
    largest = max(abs(value) for unit in (*W, biases) for value in unit)
    rule = ("On each row, its own class has the highest ", score)
    if question.points.width > _COLUMNS_SHOWN or largest >= 10**15:
        yield Paragraph(
            *rule, f". The certificate has the whole weights, of up to {report.rough(largest)}."
        )
        return
    yield Paragraph(*rule, ", with these weights:")
    header = ["class", *question.names, *["bias"] * question.fit_intercept]
    table = [
        [str(label), *map(math, (*w, b))][: len(header)]
        for label, w, b in zip(question.classes, W, biases, strict=True)
    ]
    yield TableBlock(header, lambda: table, "l")


def _multipliers(proof: JointVerdict, conflict: JointConflict) -> Iterator[Block]:
    question, rows, total = proof.question, proof.rows or (), sum(conflict.multipliers)
    yield Paragraph(
        "Each of these rows must score higher for its label than for its rival. With these "
        "multipliers, the two sides have exactly the same sum under any weights. They are rounded "
        "here; the certificate has them exactly."
    )
    places, shares = report.numbered(question, rows), conflict.multipliers
    table = [
        [str(place), str(question.labels[i]), str(rival), report.rough(share, total)]
        for place, i, rival, share in zip(places, rows, proof.rivals or (), shares, strict=True)
    ]
    yield from report.first_rows([question.line_word, "label", "rival", "multiplier"], table)


def _contradiction(question: JointQuestion, conflict: JointConflict) -> Iterator[Block]:
    points, bias = question.points, question.fit_intercept
    rows, rivals = conflict.conflict.rows, conflict.rivals
    owns = question.codes[rows].tolist()
    number = {code: k + 1 for k, code in enumerate(sorted({*owns, *rivals}))}
    entries = [dict(exact_entries(points, i)) for i in rows]
    X = [[Fraction(x.get(j, 0)) for j in range(points.width)] for x in entries]

    def score(code: int, x: list[Fraction]) -> str:
        return f"s{number[code]}{math(x)}"

    def linear(code: int, x: str, times: int = 1) -> str:
        k = number[code]
        return spell_sum([(1, f"w{k}·{x}"), (times * bias, f"b{k}")])

    def side(code: int, codes: Sequence[int]) -> str:
        terms = zip(conflict.multipliers, codes, X, strict=True)
        return spell_sum((multiplier, score(c, x)) for multiplier, c, x in terms if c == code)

    def equality(code: int) -> Paragraph:
        terms = [(m, x) for m, c, x in zip(conflict.multipliers, owns, X, strict=True) if c == code]
        total = [sum(m * x[j] for m, x in terms) for j in range(points.width)]
        both = linear(code, math(total), sum(m for m, _ in terms))
        return Paragraph(Math(f"{side(code, owns)} = {both} = {side(code, rivals)}"))

    yield Paragraph("Give each class a score, with a vector of weights of its own:")
    yield Lines(
        [
            Paragraph(
                Math(f"s{k}(x) = {linear(code, 'x')}"), f" for class {question.classes[code]}"
            )
            for code, k in number.items()
        ]
    )
    yield Paragraph("Suppose that each of these rows scored higher for its label than for a rival:")
    places = report.numbered(question, rows)
    table = [
        [
            f"({k + 1})",
            str(places[k]),
            str(question.classes[own]),
            str(question.classes[rival]),
            Math(f"{score(own, x)} > {score(rival, x)}"),
        ]
        for k, (own, rival, x) in enumerate(zip(owns, rivals, X, strict=True))
    ]
    yield TableBlock(["", question.line_word, "label", "rival", "needs"], lambda: table)
    parts = [report.multiple(m, k) for k, m in enumerate(conflict.multipliers)]
    yield Paragraph(
        f"{'Add' if len(parts) > 1 else 'Take'} {listing(parts)}. "
        "Each class then has as much on the left as on the right:"
    )
    yield Lines(list(map(equality, number)))
    yield Paragraph("A sum cannot be greater than itself, so no such weights exist.")
