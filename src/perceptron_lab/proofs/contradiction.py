"""A conflict written out as a proof by contradiction."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

from perceptron_lab.proofs.evidence import Conflict
from perceptron_lab.proofs.points import Points
from perceptron_lab.rules.numbers import spell, spell_sum
from perceptron_lab.writing.document import Block, Grid, Lines, Math, Paragraph, listing

MAX_ROWS, MAX_COLUMNS, MAX_MULTIPLIER = 10, 10, 10**12


def is_small(points: Points, conflict: Conflict) -> bool:
    """Whether someone could follow the proof on paper."""
    if len(conflict.rows) > MAX_ROWS or max(conflict.multipliers) > MAX_MULTIPLIER:
        return False
    return len({j for i in conflict.rows for j in points.row(i).columns}) <= MAX_COLUMNS


def contradiction(
    points: Points,
    positive: Any,
    conflict: Conflict,
    place_word: str,
    places: Sequence[str],
    labels: Sequence[str],
) -> Iterator[Block]:
    """`places` and `labels` name each row of the conflict."""
    sides = [bool(positive[i]) for i in conflict.rows]
    # Each row's score as coefficients of the unknowns; the bias is the last of them.
    forms = [
        {j: Fraction(v, x.denominator) for j, v in zip(x.columns, x.numerators, strict=True)}
        | {points.width: Fraction(1)}
        for x in map(points.row, conflict.rows)
    ]

    def inequality(form: dict[int, Fraction], side: bool) -> Math:
        names = {j: "b" if j == points.width else f"w{j + 1}" for j in form}
        return Math(
            f"{spell_sum((form[j], names[j]) for j in sorted(form))} {'≥' if side else '<'} 0"
        )

    yield Paragraph(
        "Suppose that some weights and bias got these rows right, with ",
        Math("w·x + b ≥ 0"),
        " on each positive row and ",
        Math("w·x + b < 0"),
        " on each negative one:",
    )
    table = [
        [f"({k + 1})", places[k], labels[k], inequality(forms[k], sides[k])]
        for k in range(len(forms))
    ]
    yield Grid(["", place_word, "label", "needs"], lambda: table)
    sums = []
    for side in (True, False):
        members = [k for k in range(len(forms)) if sides[k] == side]
        total: dict[int, Fraction] = {}
        for k in members:
            for j, value in forms[k].items():
                total[j] = total.get(j, 0) + conflict.multipliers[k] * value
        parts = [
            f"{spell(conflict.multipliers[k])} × ({k + 1})".removeprefix("1 × ") for k in members
        ]
        verb = "Adding" if len(parts) > 1 else "From"
        sums.append(Paragraph(f"{verb} {listing(parts)}: ", inequality(total, side)))
    yield Lines(sums)
    yield Paragraph(
        "The same sum cannot be both at least 0 and below 0, so no such weights exist. "
        "Counting a score of 0 as negative instead ends in the same conflict."
    )
