"""The numbers in a cell, as students write them: with working, as vectors, mixed or rounded."""

import re
import unicodedata
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from perceptron_lab.rules.numbers import exact_or_none
from perceptron_lab.rules.vectors import Number

UNCHANGED = re.compile(r'[-–—−"″=]*|same|none|unchanged|no (change|update)', re.IGNORECASE)
_VECTOR = re.compile(r"[(\[{<⟨](.*)[)\]}>⟩]\s*(?:\^?[Tt⊤]|')?")
# Commas without spaces come late, since they may be decimal marks.
_DIVIDERS = (";", r"\s+,|,\s+", ",", r"\s+")
_MIXED = re.compile(r"([-+]?)\s*(\d+)\s+(\d+\s*/\s*\d+)")
_FEWEST_PLACES, _MOST_PLACES = 2, 12  # past the most, a spreadsheet's digits are noise


class Cell(NamedTuple):
    text: str  # empty for a blank, a dash or "same"
    number: Number  # None if there is none
    column: str  # as the student named it
    sign: int = 1  # -1 for a threshold, which is minus the bias
    places: int = _MOST_PLACES

    def agrees(self, right: Number) -> bool:
        """Whether the number is right to the places written. A half may be rounded either way."""
        if self.number is None or self.number == right:
            return self.number is not None
        error = abs(self.number - right)
        return bool(2 * error * 10**self.places <= 1 or error * 10**_MOST_PLACES <= 1 + abs(right))


class Line(NamedTuple):
    place: str
    cells: dict[str, Cell]  # by our name for the column: score, Δw1, b, ...


def simplest(number: Number) -> Number:
    """A whole number as an int, on which arithmetic is many times faster."""
    return number.numerator if number.denominator == 1 else number


def result(text: str) -> str:
    """What follows any working, as in `0*1 + 2 = 2`."""
    text = unicodedata.normalize("NFKC", re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text))
    text = text.replace("–", "-").replace("−", "-").replace("⁄", "/")
    return re.split("(?<![<>!])[=≈]", text)[-1].strip().lstrip("'")


@lru_cache(4096)
def numbers_in(text: str, size: int) -> tuple[tuple[Fraction, int], ...]:
    """The cell as exactly this many numbers, each with its decimal places; or none."""
    text = result(text)
    inside = found[1].strip() if (found := _VECTOR.fullmatch(text)) else text
    splits = [[inside]] if size == 1 else [re.split(divider, inside) for divider in _DIVIDERS]
    for parts in splits:
        numbers = tuple(filter(None, map(_number, parts)))
        if len(parts) == len(numbers) == size:
            return numbers
    return ()


def _number(text: str) -> tuple[Fraction, int] | None:
    text = text.strip().replace(",", ".")
    if mixed := _MIXED.fullmatch(text):
        whole, part = exact_or_none(mixed[2]), exact_or_none(mixed[3])
        if whole is None or part is None:
            return None
        return -(whole + part) if mixed[1] == "-" else whole + part, _MOST_PLACES
    if (number := exact_or_none(text)) is None:
        return None
    if "/" in text:
        return number, _MOST_PLACES
    # A spreadsheet saves 1.00 as 1, so fewer places than two stand for two.
    needed = next((n for n in range(_MOST_PLACES) if not 10**n % number.denominator), _MOST_PLACES)
    decimals = text.partition(".")[2]
    written = len(decimals) if decimals.isdigit() else 0
    return number, min(max(needed, written, _FEWEST_PLACES), _MOST_PLACES)


def read_cell(text: str, column: str, size: int = 1, sign: int = 1) -> list[Cell]:
    """One cell for each of `size` numbers."""
    if UNCHANGED.fullmatch(text):
        return [Cell("", None, column, sign)] * size
    numbers = numbers_in(text, 1) * size if text == "0" else numbers_in(text, size)
    if not numbers:
        return [Cell(text, None, column, sign)] * size
    return [Cell(text, sign * simplest(n), column, sign, places) for n, places in numbers]
