"""The usual slips, each recognised by the number that it would produce."""

from collections.abc import Sequence
from fractions import Fraction

CAUSES = {
    "tie": "another tie rule: the score is exactly 0",
    "doubled": "a doubled step, as from (y − ŷ) with labels ±1",
    "halved": "a halved step: with labels ±1, y − ŷ is ±2",
    "bias": "a forgotten bias",
    "sign": "a wrong sign",
    "needless": "updating after a right prediction",
    "missed": "no update after a mistake",
    "rate": "a forgotten learning rate",
    "input": "a forgotten input in the update",
}
# What can be said when no usual slip gives the number.
FINDINGS = {
    "blank": "the cell is empty",
    "unreadable": "the cell cannot be read",
    "class": "that is neither class",
    "copied": "it differs from the value it repeats",
    "arithmetic": "no usual slip gives that, so check the arithmetic",
}


def score_slip(given: Fraction, products: Sequence[Fraction], b: Fraction) -> str:
    score = sum(products) + b
    if given == score - b:
        return "bias"
    flips = (score - 2 * term for term in (score, b, *products))
    return "sign" if given in flips else "arithmetic"


def change_slip(
    given: Sequence[Fraction],
    expected: Sequence[Fraction],
    on_mistake: Sequence[Fraction],
    step_size: Fraction,
    tied: bool,
    has_bias: bool,
) -> str:
    """Why a change (Δw..., Δb) is not the expected one. `step_size` is rate·y."""
    given, expected = list(given), list(expected)
    if not any(expected):
        if tied and given == list(on_mistake):
            return "tie"
        in_step = [abs(part) for part in given] == [abs(part) for part in on_mistake]
        return "needless" if in_step or sum(map(bool, given)) > 1 else "arithmetic"
    if not any(given) and tied:
        return "tie"
    guesses = [
        ("bias", [*expected[:-1], 0] if has_bias else None),
        ("missed", [0] * len(expected)),
        ("doubled", [2 * part for part in expected]),
        ("rate", [part / abs(step_size) for part in expected]),
        ("halved", [part / 2 for part in expected]),
    ]
    for cause, guess in guesses:
        if given == guess:
            return cause
    if [abs(part) for part in given] == [abs(part) for part in expected]:
        return "sign"
    return "input" if given == [step_size] * len(expected) else "arithmetic"
