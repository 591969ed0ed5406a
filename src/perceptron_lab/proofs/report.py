"""Proofs in words."""

from collections.abc import Iterator, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from math import exp, fsum, lgamma, log

import numpy as np

from perceptron_lab.data.given import column_numbers
from perceptron_lab.proofs.blame import Blame
from perceptron_lab.proofs.evidence import Conflict, Line, Question, Verdict
from perceptron_lab.proofs.exact_margin import root
from perceptron_lab.proofs.joint import JointQuestion, JointVerdict
from perceptron_lab.proofs.origin import exact_entries
from perceptron_lab.proofs.points import Points
from perceptron_lab.proofs.widest import MistakeBound, Widest
from perceptron_lab.rules.geometry import Boundary, default_names
from perceptron_lab.rules.numbers import spell, spell_sum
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

_WEIGHTS_SHOWN, _ROWS_SHOWN = 12, 40
_LIKELY = 0.5
_SMALL_ROWS, _SMALL_COLUMNS, _SMALL_MULTIPLIER = 10, 10, 10**12

AnyQuestion = Question | JointQuestion
AnyVerdict = Verdict | JointVerdict


def verdict(proof: AnyVerdict) -> str:
    return {True: "separable", False: "not separable", None: "undecided"}[proof.separable]


def claim(verdicts: Sequence[AnyVerdict], in_full: bool = False) -> str:
    """What is proved, in the words of every command. The last verdict must be decided.

    Several that are all separable are each class against the rest; otherwise the last one speaks.
    `in_full` names both classes, and the kind of boundary.
    """
    last = verdicts[-1]
    assert last.separable is not None
    article, question = "a" if last.separable else "no", last.question
    shape = _shape(question) if in_full else "line"
    if not question.fit_intercept:
        shape += " at 0" if shape == "threshold" else " through the origin"
    if isinstance(last, JointVerdict):
        scores = "linear scores" if question.fit_intercept else "linear scores with no bias"
        words = f"{'an' if last.separable else 'no'} argmax of {scores} separates the classes"
        involved = {*(last.rivals or ()), *(question.labels[i] for i in last.rows or ())}
        if len(involved) == 2 < len(last.classes):
            low, high = sorted(involved, key=last.classes.index)
            cause = f"no {shape} separates class {high} from class {low}"
            words = f"{words}, as {cause}" if in_full else cause
    elif last.separable and len(verdicts) > 1:
        words = f"a {shape} separates each class from the rest"
    elif (sides := last.question).positive_class is None:
        words = f"{article} {shape} has all of class {sides.negative_class} on its negative side"
    elif sides.positive.all():
        words = f"{article} {shape} has all of class {sides.positive_class} on its positive side"
    else:
        named = in_full or sides.negative_class is None or len(sides.points) < len(sides.labels)
        words = f"{article} {shape} separates {_classes(sides) if named else 'the classes'}"
    return f"{words} ({question.scope})" if question.scope else words


def document(proof: Verdict) -> Iterator[Block]:
    question, evidence = proof.question, proof.evidence
    if evidence is None:
        yield Paragraph(f"Undecided for {_classes(question)}: {proof.obstacle}.")
    elif question.trivial:
        rows = count(len(question.points), "row")
        yield Paragraph(f"Separable, trivially: all {rows} have the same label.")
    elif isinstance(evidence, Line):
        yield separable(proof)
        yield _weights(question, evidence.w, evidence.b)
        yield from caution(proof)
    else:
        yield not_separable(proof)
        yield from _conflict(proof, evidence)


def separable(proof: AnyVerdict) -> Paragraph:
    rows = count(len(proof.question.points), "row")
    return Paragraph(f"Separable: {claim([proof], in_full=True)}, checked exactly on all {rows}.")


def not_separable(proof: AnyVerdict) -> Paragraph:
    rows, size = count(len(proof.question.points), "row"), len(set(proof.rows or ()))
    conflict = f"{size:,} already conflict" if size > 1 else "1 cannot be right even alone"
    return Paragraph(f"Not separable: {claim([proof], in_full=True)}. Of the {rows}, {conflict}.")


def overview(proofs: Sequence[Verdict]) -> Iterator[Block]:
    """A line for each of many proofs."""

    def line(proof: Verdict) -> list[str]:
        question = proof.question
        if proof.rows:
            fault = "conflict" if len(proof.rows) > 1 else "is all zeros"
            evidence = f"{_places(question, proof.rows, 6)} {fault}"
        elif proof.w:
            largest = max(map(abs, proof.w))
            evidence = (
                f"whole weights up to {f'{largest:,}' if largest < 10**9 else rough(largest)}"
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
    yield TableBlock(["class", "against", "rows", "verdict", "evidence"], lambda: lines, "llrll")
    if scope := proofs[0].question.scope:
        yield Paragraph(f"For each verdict: {scope}.")
    if not proofs[0].question.fit_intercept:
        yield Paragraph("Each verdict is about lines through the origin, with no bias.")
    if apart := [proof for proof in proofs if proof.separable]:
        yield from caution(min(apart, key=lambda proof: len(proof.question.points)))


def chance(proof: AnyVerdict) -> float:
    """Cover's chance that random labels on these rows would be separable."""
    # With no bias, a column stands in for it.
    columns = _columns_used(proof) - (not proof.question.fit_intercept)
    return chance_separable(len(proof.question.points), columns)


def caution(proof: AnyVerdict) -> Iterator[Paragraph]:
    if (share := chance(proof)) >= _LIKELY:
        rows, columns = len(proof.question.points), _columns_used(proof)
        size = f"{count(rows, 'row')} in {count(columns, 'column')}"
        kind = " into two classes" if isinstance(proof, JointVerdict) else ""
        yield Paragraph(
            f"That means little about new data: for {size}, {share:.0%} of random labellings{kind} "
            "are separable too (Cover's count, for rows in general position)."
        )


def widest(question: Question, found: Widest | None) -> Iterator[Block]:
    if found is None:
        yield Paragraph("The widest margin is undecided: the time limit ran out.")
        return
    shown, is_exact = found.to_show()
    support = _places(question, shown.support)
    if is_exact:
        margin = root(shown.margin_squared)
        yield Paragraph(f"The widest margin is {margin:.6g}, held by {support}.")
    else:
        lower = Context(prec=12, rounding=ROUND_FLOOR).create_decimal(found.margin_bounds.lower)
        upper = Context(prec=12, rounding=ROUND_CEILING).create_decimal(found.margin_bounds.upper)
        yield Paragraph(
            f"The widest margin is {found.margin:.6g}: proved to be at least {lower:g} and at most "
            f"{upper:g}. Its rows and weights are estimates in floats; --json gives the exact "
            f"ones. It is held by {support}."
        )
    yield _weights(question, *shown.line, shown.level)


def bound(question: Question, found: MistakeBound | None) -> Paragraph:
    if found is None:
        return Paragraph("The convergence theorem's bound is undecided: the time limit ran out.")
    if exact := found.exact_if_quick():
        radius, margin = map(root, exact)
        ends = exact.updates, exact.updates
    else:
        radius, margin = Decimal(found.radius_bounds.middle), Decimal(found.margin_bounds.middle)
        ends = found.updates_bounds
    lower, upper = (f"{end:,}" if end < 10**15 else rough(end) for end in ends)
    most = upper if lower == upper else f"proved to be between {lower} and {upper}"
    return Paragraph(
        "With each input extended by the bias's 1, "
        if question.fit_intercept
        else "With no bias, ",
        Math(f"R = {radius:.6g}"),
        " and ",
        Math(f"γ = {margin:.6g}"),
        ". From zero, the perceptron makes at most ",
        Math("(R/γ)²"),
        f" updates, which is {most}.",
    )


def blame(question: Question, found: Blame) -> Paragraph:
    size, places = count(len(found.rows), "row"), _places(question, found.rows)
    removal = f"Removing {size} leaves the rest separable: {places}."
    if found.fewest:
        return Paragraph(f"{removal} That is the fewest possible.")
    return Paragraph(f"{removal} At least {found.at_least:,} must go; more time may narrow that.")


def numbered(question: AnyQuestion, rows: Sequence[int]) -> list[int]:
    """Rows of X as the user would find them: by line in a file, else from 0."""
    return [i if question.lines is None else int(question.lines[i]) for i in rows]


def _conflict(proof: Verdict, conflict: Conflict) -> Iterator[Block]:
    question, rows = proof.question, proof.rows or ()
    places = list(map(str, numbered(question, rows)))
    labels = [str(question.labels[i]) for i in rows]
    points = question.points
    if is_small(points, conflict):
        numbers = column_numbers(question.names)
        yield from _contradiction(question, conflict, places, labels, numbers)
        if list(question.names) != default_names(points.width):
            used = sorted({j for i in conflict.rows for j in points.row(i).columns})
            if meanings := [f"w{numbers[j]} is the weight of {question.names[j]}" for j in used]:
                yield Paragraph(f"{'; '.join(meanings)}.")
        return
    reason = (
        "both classes have exactly the same weighted mean, and one point cannot be on both sides"
        if question.fit_intercept
        else "the rows, each negated if its class is negative, add up to exactly 0, so no weights "
        "give them all a positive score"
    )
    yield Paragraph(
        f"With these multipliers {reason}. They are rounded here; the certificate has them exactly."
    )
    table = list(zip(places, labels, map(rough, proof.multipliers or ()), strict=True))
    yield from first_rows([question.line_word, "label", "multiplier"], table)


def first_rows(header: Sequence[str], table: Sequence[Sequence[str]]) -> Iterator[Block]:
    """As much of a long conflict as anyone would read."""
    yield TableBlock(header, lambda: table[:_ROWS_SHOWN])
    if len(table) > _ROWS_SHOWN:
        yield Paragraph(f"The certificate lists the other {len(table) - _ROWS_SHOWN:,}.")


def _weights(question: Question, w: Sequence[int], b: int, denominator: int = 1) -> Paragraph:
    """Each number is divided by `denominator`."""
    region = f"Class {question.positive_class} is where "
    if question.positive_class is None:
        region = "The positive side is where "
    if len(w) <= _WEIGHTS_SHOWN and denominator > 1 and max(map(abs, (*w, denominator))) >= 10**6:
        near = Boundary(w, b).rounded(6).inequality(question.names)
        return Paragraph(f"{region}{near}, rounded to be read.")
    if len(w) <= _WEIGHTS_SHOWN and max(map(abs, (*w, b))) < 10**30:
        line = Boundary(w, b) * Fraction(1, denominator)
        return Paragraph(
            Math(f"w = {math(line.w)}"),
            *((", ", Math(f"b = {math(line.b)}")) if question.fit_intercept else ()),
            f". {region}{line.inequality(question.names)}.",
        )
    heaviest = sorted(range(len(w)), key=lambda j: -abs(w[j]))[:_WEIGHTS_SHOWN]
    largest = ", ".join(
        f"{rough(w[j], denominator)} on {question.names[j]}" for j in heaviest if w[j]
    )
    bias = f"a bias of {rough(b, denominator)} and " if question.fit_intercept else ""
    return Paragraph(
        region,
        Math("w·x + b > 0" if question.fit_intercept else "w·x > 0"),
        f", with {bias}{count(sum(map(bool, w)), 'non-zero weight')}. ",
        f"The largest: {largest}.",
    )


def rough(value: Fraction | int, denominator: int = 1) -> str:
    """Six digits, of a number that may be far outside a float's range."""
    return f"{Context(prec=6).divide(value.numerator, value.denominator * denominator):g}"


def _places(question: Question, rows: Sequence[int], most: int = _ROWS_SHOWN) -> str:
    word = question.line_word if len(rows) == 1 else f"{question.line_word}s"
    return f"{word} {listing(numbered(question, rows), most)}"


def _classes(question: Question) -> str:
    if question.positive_class is None:
        return f"class {question.negative_class}"
    negative = "the rest" if question.negative_class is None else f"class {question.negative_class}"
    return f"class {question.positive_class} from {negative}"


def _shape(question: AnyQuestion) -> str:
    return {1: "threshold", 2: "line", 3: "plane"}.get(question.points.width, "hyperplane")


def _columns_used(proof: AnyVerdict) -> int:
    return max(int(np.count_nonzero(proof.question.points.peaks)), 1)


def is_small(points: Points, conflict: Conflict) -> bool:
    """Whether someone could follow the proof on paper."""
    if len(conflict.rows) > _SMALL_ROWS or max(conflict.multipliers) > _SMALL_MULTIPLIER:
        return False
    return len({j for i in conflict.rows for j in points.row(i).columns}) <= _SMALL_COLUMNS


def multiple(multiplier: int, k: int) -> str:
    """So many times inequality k, which counts from 0."""
    return f"{spell(multiplier)} × ({k + 1})".removeprefix("1 × ")


def _contradiction(
    question: Question,
    conflict: Conflict,
    places: Sequence[str],
    labels: Sequence[str],
    numbers: Sequence[int],
) -> Iterator[Block]:
    """`places` and `labels` name each row of the conflict; `numbers` are the weights' own."""
    points, bias = question.points, question.fit_intercept
    sides = [bool(question.positive[i]) for i in conflict.rows]
    # Each row's score as coefficients of the unknowns; the bias is the last of them.
    forms = [dict(exact_entries(points, i)) | {points.width: int(bias)} for i in conflict.rows]
    # A bias can be nudged to settle ties. Without one, only strict sides are ruled out.
    score, above = ("w·x + b", "≥") if bias else ("w·x", ">")

    def inequality(form: dict[int, int | Fraction], side: bool) -> Math:
        names = {j: "b" if j == points.width else f"w{numbers[j]}" for j in form}
        return Math(
            f"{spell_sum((form[j], names[j]) for j in sorted(form))} {above if side else '<'} 0"
        )

    yield Paragraph(
        f"Suppose that some weights{' and bias' * bias} got these rows right, with ",
        Math(f"{score} {above} 0"),
        " on each positive row and ",
        Math(f"{score} < 0"),
        " on each negative one:",
    )
    table = [
        [f"({k + 1})", places[k], labels[k], inequality(forms[k], sides[k])]
        for k in range(len(forms))
    ]
    yield TableBlock(["", question.line_word, "label", "needs"], lambda: table)
    sums = []
    for side in sorted(set(sides), reverse=True):
        members = [k for k in range(len(forms)) if sides[k] == side]
        total: dict[int, int | Fraction] = {}
        for k in members:
            for j, value in forms[k].items():
                total[j] = total.get(j, 0) + conflict.multipliers[k] * value
        parts = [multiple(conflict.multipliers[k], k) for k in members]
        verb = "Adding" if len(parts) > 1 else "From"
        sums.append(Paragraph(f"{verb} {listing(parts)}: ", inequality(total, side)))
    yield Lines(sums)
    if bias:
        yield Paragraph(
            "The same sum cannot be both at least 0 and below 0, so no such weights exist. "
            "Counting a score of 0 as negative instead ends in the same conflict."
        )
    elif len(sums) == 2:
        yield Paragraph(
            "The same sum cannot be both above 0 and below 0, so no such weights exist. "
            "Giving a score of 0 to either class ends in the same conflict."
        )
    else:
        yield Paragraph(
            "That is false, so no such weights exist. At best these rows score exactly 0, which "
            "is right only under a rule that gives a tie to their class."
        )


def chance_separable(n_rows: int, n_columns: int) -> float:
    """The share of all labellings that a line separates, for rows in general position.

    It is Cover's (1965) count, 2·Σ C(n − 1, k) over k from 0 to d, divided by 2ⁿ.

    >>> round(chance_separable(4, 2) * 16)
    14
    """
    if n_columns >= n_rows - 1:
        return 1.0
    all_ways = lgamma(n_rows) - (n_rows - 1) * log(2)
    logs = (all_ways - lgamma(k + 1) - lgamma(n_rows - k) for k in range(n_columns + 1))
    return min(fsum(map(exp, logs)), 1.0)
