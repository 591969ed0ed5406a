"""The choices on which courses differ: the update rule, ties, labels and the bias."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from perceptron_lab.errors import InputError
from perceptron_lab.rules.numbers import exact_or_none, spell
from perceptron_lab.rules.update import TIES
from perceptron_lab.writing.document import Math

# What each rule multiplies the rate by.
RULES = {"signed": "y·x", "error": "(y − ŷ)·x", "unsigned": "y·x", "no-input": "(y − ŷ)"}
BROKEN_RULES = ("unsigned", "no-input")
PRESETS = {"A": ("signed", "positive"), "B": ("error", "negative")}


@dataclass(frozen=True)
class Convention:
    rule: str
    tie: str
    rate: Any  # a Fraction, or a float in a float64 run
    learn_bias: bool
    codes: tuple[Fraction, Fraction]  # the numbers that stand for the two classes in the formula

    def rate_for(self, sign: int) -> Any:
        """Every rule adds some multiple of sign·x on a mistake. This is the multiple."""
        low, high = self.codes
        if self.rule in ("error", "no-input"):
            return self.rate * (high - low)
        return self.rate * abs(high if sign > 0 else low)

    def sign_of(self, score: Any) -> int:
        """+1 or -1 for the class predicted; 0 for a tie that counts as neither."""
        return TIES[self.tie] if score == 0 else 1 if score > 0 else -1

    def code(self, sign: int) -> Math:
        """A class as the formula writes it."""
        plus = "+" if sign > 0 and self.codes[0] < 0 < self.codes[1] else ""
        return Math(plus + spell(self.codes[sign > 0]))


def choose_convention(
    preset: str | None, rule: str, tie: str, rate: Any, learn_bias: bool, classes: list[Any]
) -> Convention:
    """Check the choices, and settle how the classes are written in the formula."""
    if preset is not None:
        if str(preset).upper() not in PRESETS:
            raise InputError(f"convention must be 'A' or 'B', not {preset!r}.")
        own = PRESETS[preset.upper()]
        if rule not in (own[0], "signed") or tie not in (own[1], "positive"):
            raise InputError(
                f"Convention {preset.upper()} means rule {own[0]!r} and tie {own[1]!r}. "
                "Give a convention, or a rule and a tie, but not both."
            )
        rule, tie = own
    for name, value, choices in [("rule", rule, list(RULES)), ("tie", tie, list(TIES))]:
        if value not in choices:
            raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    if rate <= 0:
        raise InputError(f"The rate must be above 0, not {spell(rate)}.")
    if len(classes) > 2 and rule in BROKEN_RULES:
        raise InputError(f"The {rule} rule needs two classes, but there are {len(classes)}.")

    low, high = exact_or_none(classes[0]), exact_or_none(classes[-1])
    if rule == "signed" or len(classes) > 2:
        low, high = Fraction(-1), Fraction(1)
    elif rule == "unsigned" or preset or low is None or high is None or low >= high:
        low, high = Fraction(0), Fraction(1)
    return Convention(rule, tie, rate, bool(learn_bias), (low, high))
