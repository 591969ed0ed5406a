"""Numbers exactly as they were written, and written exactly."""

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from functools import lru_cache
from numbers import Rational
from typing import Any

from perceptron_lab.errors import InputError

# 1e999999999 is a few characters to type and gigabytes to hold.
MAX_DIGITS = 4000


def exact(value: Any, what: str = "The value") -> Fraction:
    """The number meant. A float means the shortest decimal that prints it.

    >>> exact(0.1) + exact("2/10") == exact("0.3")
    True
    """
    if isinstance(value, float) and math.isfinite(value):
        return _shortest_decimal(float(value))
    if type(value) is Fraction and type(value.numerator) is type(value.denominator) is int:
        return value
    if type(value) is int:
        return Fraction(value)
    if isinstance(value, Rational):  # int() keeps NumPy's integers from overflowing later
        return Fraction(int(value.numerator), int(value.denominator))
    text = str(value).replace("−", "-")
    if text in ("True", "False"):
        return Fraction(text == "True")
    try:
        if "/" in text:
            return Fraction(text.replace(" ", ""))
        decimal = Decimal(text)
        if not decimal.is_finite():
            raise InputError(f"{what} is {text}, which is not a finite number.")
    except InputError:
        raise
    except (InvalidOperation, ValueError, ZeroDivisionError):
        raise InputError(f"{what} is {text[:40]!r}, which is not a number.") from None
    if len(text) > MAX_DIGITS or abs(decimal.adjusted()) > MAX_DIGITS:
        raise InputError(f"{what} is {text[:40]}, which takes over {MAX_DIGITS:,} digits to hold.")
    return Fraction(decimal)


@lru_cache(4096)  # measurements of a few digits repeat
def _shortest_decimal(value: float) -> Fraction:
    return Fraction(*Decimal(repr(value)).as_integer_ratio())


def exact_or_none(value: Any) -> Fraction | None:
    """The number meant, or None for a word."""
    try:
        return exact(value)
    except InputError:
        return None


def nearest_float(value: Any) -> float:
    """Infinite where the number is beyond a float's range."""
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def is_sequence(value: Any) -> bool:
    """Whether this holds several numbers, as a list or array does and the text "0.1" does not."""
    several = isinstance(value, Iterable) and not isinstance(value, str)
    return several and getattr(value, "ndim", 1) > 0


def common_denominator(values: Iterable[Any]) -> int:
    return math.lcm(*{int(value.denominator) for value in values})


def smallest_integers(values: Sequence[Any]) -> list[int]:
    """The positive multiple of these fractions that is whole and has no common factor."""
    denominator = common_denominator(values)
    whole = [value.numerator * (denominator // value.denominator) for value in values]
    divisor = math.gcd(*whole) or 1
    return [value // divisor for value in whole]


def spell(value: Any) -> str:
    """A decimal where that is exact, otherwise a fraction. A float keeps all its digits.

    >>> spell(Fraction(-3, 20)), spell(Fraction(1, 3)), spell(0.1 + 0.2), spell(2.0)
    ('-0.15', '1/3', '0.30000000000000004', '2')
    """
    if isinstance(value, float):
        return repr(value + 0.0).removesuffix(".0")
    return spell_ratio(value.numerator, value.denominator)


def spell_ratio(numerator: int, denominator: int) -> str:
    """The same for whole numbers in any terms, without the cost of making a Fraction."""
    if not numerator % denominator:
        return _digits(numerator // denominator)
    places, factor = _as_power_of_ten(denominator)
    if not places:
        if (common := math.gcd(numerator, denominator)) > 1:
            return spell_ratio(numerator // common, denominator // common)
        return f"{_digits(numerator)}/{_digits(denominator)}"
    digits, sign = _digits(abs(numerator) * factor), "-" if numerator < 0 else ""
    if places - len(digits) > 8:
        mantissa = f"{digits[0]}.{digits[1:]}".rstrip("0").rstrip(".")
        return f"{sign}{mantissa}e{len(digits) - 1 - places}"
    digits = digits.zfill(places + 1)
    return f"{sign}{digits[:-places]}.{digits[-places:]}".rstrip("0")


@lru_cache(64)
def _as_power_of_ten(denominator: int) -> tuple[int, int]:
    """The least power of ten that it divides, and how many times; zeros if there is none."""
    twos = (denominator & -denominator).bit_length() - 1
    fives = round(math.log(denominator >> twos, 5))
    places = max(twos, fives)
    return (places, 10**places // denominator) if 5**fives << twos == denominator else (0, 0)


def spell_sum(terms: Iterable[tuple[Any, str]]) -> str:
    """A sum of coefficients times names, without the zeros. An empty name is a constant.

    >>> spell_sum([(-1, "w1"), (0, "w2"), (Fraction(1, 3), "w3"), (-2, "")])
    '-w1 + (1/3)·w3 - 2'
    """
    text = ""
    for coefficient, name in terms:
        if coefficient:
            size = spell(abs(coefficient))
            if name:
                size = name if size == "1" else f"{bracketed(size)}·{name}"
            text += f" {'-' if coefficient < 0 else '+'} {size}"
    return f"-{text[3:]}" if text.startswith(" -") else text[3:] or "0"


def bracketed(number: str) -> str:
    """A spelled number, in brackets if it would be misread inside a product."""
    return f"({number})" if number[0] in "+-" or "/" in number else number


def _digits(number: int) -> str:
    # str() refuses integers of over 4,300 digits.
    return str(number) if number.bit_length() < 2000 else f"{Decimal(number):f}"
