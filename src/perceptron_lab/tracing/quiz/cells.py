"""What a cell says: a number, a vector, "no change", or nothing readable."""

import re
import unicodedata
from fractions import Fraction
from typing import NamedTuple

from perceptron_lab.rules.numbers import exact_or_none

UNCHANGED = re.compile(r'[-–—−"″=]*|same|none|unchanged|no (change|update)', re.IGNORECASE)
_VECTOR = re.compile(r"[(\[{<⟨](.*)[)\]}>⟩]\s*(?:\^?[Tt⊤]|')?")
# Commas without spaces come late, since they may be decimal marks.
_DIVIDERS = (";", r"\s+,|,\s+", ",", r"\s+")


class Cell(NamedTuple):
    text: str  # empty for a blank, a dash or "same"
    number: Fraction | None
    column: str  # as the student named it
    sign: int = 1  # -1 for a threshold, which is minus the bias


def result(text: str) -> str:
    """What follows any working, as in `0*1 + 2 = 2`."""
    text = unicodedata.normalize("NFKC", text).replace("–", "-").replace("⁄", "/")
    return re.split("(?<![<>!])=", text)[-1].strip().lstrip("'")


def numbers_in(text: str, size: int) -> list[Fraction] | None:
    """The cell as exactly this many numbers, if it can be read so."""
    text = result(text)
    inside = found[1].strip() if (found := _VECTOR.fullmatch(text)) else text
    splits = [[inside]] if size == 1 else [re.split(divider, inside) for divider in _DIVIDERS]
    for parts in splits:
        read = (exact_or_none(part.strip().replace(",", ".")) for part in parts)
        numbers = [number for number in read if number is not None]
        if len(parts) == len(numbers) == size:
            return numbers
    return None


def read_cell(text: str, digits: str | None, column: str, size: int, sign: int) -> list[Cell]:
    """One cell for each of `size` numbers. `digits` is the file reader's view of a plain number."""
    if UNCHANGED.fullmatch(text):
        return [Cell("", None, column, sign)] * size
    plain = exact_or_none(digits) if digits else None
    numbers = [plain] * size if plain == 0 or (plain and size == 1) else numbers_in(text, size)
    if numbers is None:
        return [Cell(text, None, column, sign)] * size
    return [Cell(text, number and sign * number, column, sign) for number in numbers]
