"""What a trace starts from: a convention, rows, classes, starting weights and an order."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Context
from fractions import Fraction
from math import floor, log10
from random import Random
from typing import Any

from perceptron_lab.data.given import column_numbers, sorted_classes
from perceptron_lab.errors import InputError
from perceptron_lab.rules.geometry import default_names
from perceptron_lab.rules.numbers import exact, exact_or_none, is_sequence, spell
from perceptron_lab.rules.update import TIES
from perceptron_lab.rules.vectors import Number
from perceptron_lab.writing.document import Math, listing, math

# What each rule multiplies the rate by.
RULES = {
    "signed": "y·x",
    "error": "(y − ŷ)·x",
    "delta": "(y − score)·x",
    "unsigned": "y·x",
    "no-input": "(y − ŷ)",
}
BROKEN_RULES = ("unsigned", "no-input")
PRESETS = {"A": ("signed", "positive"), "B": ("error", "negative")}

MAX_STEPS = 5_000_000
MAX_WORK = 30_000_000  # steps × weights
# The delta rule's fractions grow at every step, so they are slower, and are shown rounded.
MAX_DELTA_WORK, MAX_DELTA_DIGITS, SHOWN_DIGITS = 500_000, 1000, 6

Vector = tuple[Number, ...]
State = tuple[Vector, ...]  # (w1, ..., wd, b) for each unit


@dataclass(frozen=True)
class Convention:
    rule: str
    tie: str
    rate: Any  # a Fraction, or a float in a float64 run
    learn_bias: bool
    codes: tuple[Fraction, Fraction]  # the numbers that stand for the two classes in the formula
    margin: Any = 0
    batch: bool = False

    def spell(self, value: Number) -> str:
        """A weight or a score as it is printed: whole, except under the delta rule."""
        if self.rule != "delta":
            return spell(value)
        rounded = Context(SHOWN_DIGITS).divide(*value.as_integer_ratio())
        if -5 < rounded.adjusted() < SHOWN_DIGITS:
            return spell(Fraction(rounded))
        return f"{rounded.normalize():e}".replace("e+", "e")

    def rate_for(self, sign: int) -> Any:
        """A mistake adds this multiple of sign·x; the delta rule, of (sign − score)·x."""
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
    preset: str | None,
    rule: str,
    tie: str,
    rate: Any,
    learn_bias: bool,
    classes: list[Any],
    margin: Fraction,
    batch: bool,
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
    if margin < 0:
        raise InputError(f"The margin must be 0 or more, not {spell(margin)}.")
    if margin and rule == "delta":
        raise InputError("The delta rule learns from every row, so it takes no margin.")
    if len(classes) > 2 and rule in ("delta", *BROKEN_RULES):
        raise InputError(f"The {rule} rule needs two classes, but there are {len(classes)}.")

    low, high = exact_or_none(classes[0]), exact_or_none(classes[-1])
    if rule in ("signed", "delta") or len(classes) > 2:
        low, high = Fraction(-1), Fraction(1)
    elif rule == "unsigned" or preset or low is None or high is None or low >= high:
        low, high = Fraction(0), Fraction(1)
    return Convention(rule, tie, rate, bool(learn_bias), (low, high), margin, bool(batch))


@dataclass(frozen=True)
class Problem:
    X: Sequence[Vector]
    targets: Sequence[int]  # each row's place in `classes`
    classes: list[Any]
    names: list[str]
    convention: Convention
    start: State
    order: Sequence[int]
    shuffle_seed: int | None
    exact: bool
    unrounded: Sequence[Vector] = ()  # X as it was given, if the run is in floats
    mistake_seed: int | None = None  # set if each step takes a random misclassified row

    @property
    def binary(self) -> bool:
        return len(self.classes) == 2

    @property
    def has_bias(self) -> bool:
        return self.convention.learn_bias or any(unit[-1] for unit in self.start)

    def sign(self, row: int) -> int:
        return 2 * self.targets[row] - 1

    def order_of(self, epoch: int) -> Sequence[int]:
        if self.shuffle_seed is None:
            return self.order
        # Sorting by random() gives the same order in every Python; shuffle() promises less.
        draw = Random(f"{self.shuffle_seed} {epoch}").random
        return sorted(self.order, key=lambda _: draw())


def check_size(steps_per_epoch: int, epochs: int, n_weights: int) -> None:
    """Refuse, before any work, a run too long to follow step by step."""
    steps = steps_per_epoch * epochs
    if steps > MAX_STEPS or steps * n_weights > MAX_WORK:
        raise InputError(
            f"This trace could take {steps:,} steps on {n_weights:,} weights. The limits are "
            f"{MAX_STEPS:,} steps, and {MAX_WORK:,} steps × weights. Ask for fewer epochs, or use "
            "`perceptron train` (lab.Perceptron), which is made for large runs."
        )


def check_rule(problem: Problem, epochs: int) -> None:
    """Refuse a rule that does not go with the order, or whose steps cost too much for the size."""
    convention, n_rows = problem.convention, len(problem.order)
    work = n_rows * epochs * sum(map(len, problem.start))
    if problem.mistake_seed is not None:
        if convention.batch or convention.rule == "delta":
            raise InputError(
                "Batch updates and the delta rule use every row, not a random misclassified one."
            )
        if work * n_rows > MAX_WORK:
            raise InputError(
                f"Each step would look through {n_rows:,} rows for the misclassified ones. The "
                f"limit is {MAX_WORK:,} steps × rows × weights. Ask for fewer epochs, or shuffle."
            )
    if convention.rule == "delta" and problem.exact and work > MAX_DELTA_WORK:
        raise InputError(
            f"The exact delta rule takes up to {MAX_DELTA_WORK:,} steps × weights, not {work:,}. "
            "Ask for fewer epochs, or use --float (exact=False)."
        )


def find_classes(labels: list[Any], given: Any, w0: Any, positive: object) -> list[Any]:
    """The classes, negative first. An exercise on a single row may not show them all."""
    if given is not None and positive is not None:
        raise InputError("Give classes or positive, but not both.")
    found = sorted_classes(labels, positive)
    if given is not None:
        classes = list(given)
        if len(set(classes)) < max(len(classes), 2) or not set(found) <= set(classes):
            raise InputError(
                f"classes must list two or more classes once each, with {listing(found)}."
            )
        return classes
    units = len(w0) if is_sequence(w0) and len(w0) and is_sequence(w0[0]) else 0
    if units > max(len(found), 2) and set(found) <= set(range(units)):
        return list(range(units))
    if len(found) > 1:
        return found
    match exact_or_none(found[0]):
        case 0 | -1 if positive is None:
            return [found[0], 1]
        case 1:
            return [0, found[0]]
    raise InputError(f"Every label is {found[0]!r}. Name both classes with `classes`.")


def checked_order(order: Any, n_rows: int) -> Sequence[int]:
    if order is None or (isinstance(order, str) and order in ("shuffle", "mistake")):
        return range(n_rows)
    try:
        rows = [operator.index(row) for row in order]
    except TypeError:
        rows = []
    if not rows or not all(0 <= row < n_rows for row in rows):
        raise InputError(
            f"order must be 'shuffle', 'mistake' or a list of rows from 0 to {n_rows - 1}."
        )
    return rows


def starting_state(w0: Any, b0: Any, n_units: int, width: int, seed: int, spread: Any) -> State:
    """Given, zero or random weights, exactly. Random ones are rounded to be easy to write."""
    random, deviation = Random(seed), exact(spread, "spread")
    if not 1e-100 < deviation < 1e100:
        raise InputError(f"spread must be above 0 and of ordinary size, not {spread}.")
    places = 1 - floor(log10(deviation))

    def numbers(given: Any, size: int, name: str) -> list[Fraction]:
        if isinstance(given, str) and given == "random":
            return [round(Fraction(random.gauss()) * deviation, places) for _ in range(size)]
        if not is_sequence(given):
            return [exact(0 if given is None else given, name)] * size
        flat = [value for row in given for value in (row if is_sequence(row) else [row])]
        if len(flat) != size:
            raise InputError(f"{name} should have {size} values, but has {len(flat)}.")
        return [exact(value, f"A value of {name}") for value in flat]

    w, b = numbers(w0, n_units * width, "w0"), numbers(b0, n_units, "b0")
    return tuple((*w[k * width : (k + 1) * width], b[k]) for k in range(n_units))


def class_cell(problem: Problem, label: Any) -> str:
    """A word stays a word. A numbered class appears as the formula writes it."""
    if label is None:
        return "undecided" if problem.convention.margin else "tie"
    number = exact_or_none(label)
    if number is None:
        return str(label)
    if problem.binary:
        return problem.convention.code(2 * problem.classes.index(label) - 1)
    return math(number)


def input_names(problem: Problem) -> list[str]:
    ours = problem.names == default_names(len(problem.names))
    return list(map(Math, problem.names)) if ours else problem.names


def weight_names(problem: Problem) -> list[Math]:
    """The weights that can change: w1, ..., and b if it is learned. A column x0 has w0."""
    names = [f"w{number}" for number in column_numbers(problem.names)]
    if names == ["w1"]:
        names = ["w"]
    if problem.convention.learn_bias:
        names.append("b")
    return list(map(Math, names))
