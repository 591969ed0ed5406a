"""How people write numbers and missing values."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

MISSING = frozenset(
    {"", "?", "na", "n/a", "n.a.", "nan", "-nan", "null", "<na>", "\\n", "#n/a", "#na"}
    | {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
# Elsewhere these are words or categories in their own right.
MISSING_AMONG_NUMBERS = frozenset({"none", "nil", "missing", "unknown", "-", "--", "–", "—", "."})

_LOOKALIKES = dict(
    zip("０１２３４５６７８９．，－−–\u00a0\u202f\u2009’", "0123456789.,---   '", strict=True)
)
_TRANSLATION = str.maketrans(_LOOKALIKES)
_CURRENCY = "[$€£¥₹]"
PLAIN_NUMBER = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
MAY_BE_NUMBER = r"^\P{L}*\d|^[+-]?(?i:inf)"


def _pattern(decimal: str) -> str:
    """A number with this decimal mark, for both Python's and polars' regular expressions."""
    mark, other = (r"\.", ",") if decimal == "." else (",", r"\.")
    groups = "|".join(f"(?:{between}[0-9]{{3}})+" for between in (other, " ", "'"))
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{groups}))"
    digits = f"(?:{whole}(?:{mark}[0-9]*)?|{mark}[0-9]+)"
    amount = f"(?:{_CURRENCY} ?-?)?{digits}(?:[eE][+-]?[0-9]+| ?%| ?{_CURRENCY})?"
    return rf"^(?:[+-]?{amount}|\({amount}\)|{digits}-|[+-]?(?i:inf|infinity))$"


_PATTERNS = {decimal: _pattern(decimal) for decimal in ".,"}
_WITH_POINT, _WITH_COMMA = (re.compile(pattern).match for pattern in _PATTERNS.values())


@dataclass(frozen=True)
class Spelling:
    """The conventions of one file."""

    decimal: str | None = None
    """None leaves each column to show its own decimal mark."""
    missing: frozenset[str] = frozenset()
    """The user's own markers, in lower case."""
    points_may_group: bool = False
    """Whether 1.234 may mean 1234, as in the countries that separate cells by semicolons."""

    @property
    def reads_as_programs_do(self) -> bool:
        """Whether a cell such as 1.234 or -999 is sure to be the number that it seems."""
        point = self.decimal == "." or (self.decimal is None and not self.points_may_group)
        return point and not self.missing

    def is_missing(self, cell: str) -> bool:
        cell = cell.lower()
        return cell in MISSING or cell in MISSING_AMONG_NUMBERS or cell in self.missing


def own_markers(markers: Iterable[str]) -> frozenset[str]:
    return frozenset(marker.strip().lower() for marker in markers)


def is_number(cell: str) -> bool:
    """Whether a trimmed cell is a number under either decimal mark."""
    cell = cell if cell.isascii() else cell.translate(_TRANSLATION)
    return bool(_WITH_POINT(cell) or _WITH_COMMA(cell))


def shown_decimal(cells: Iterable[str]) -> str | None:
    """The decimal mark that these cells prove, if they prove just one: 1,5 does; 1,500 does not."""
    marks = set()
    for cell in cells:
        cell = cell if cell.isascii() else cell.translate(_TRANSLATION)
        if "," not in cell and cell.count(".") < 1 + ("." in marks):
            continue  # It can show nothing new.
        point, comma = bool(_WITH_POINT(cell)), bool(_WITH_COMMA(cell))
        if point != comma:
            marks.add("." if point else ",")
    return marks.pop() if len(marks) == 1 else None


def as_plain_numbers(cells: pl.Series, decimal: str) -> pl.Series:
    """Each number rewritten as a program would write it, digit for digit; null for the rest."""
    cells = cells.str.replace_many(_LOOKALIKES)
    numbers = cells.set(~cells.str.contains(_PATTERNS[decimal]).fill_null(False), None)
    grouping = "," if decimal == "." else "."
    dropped = dict.fromkeys(f"{grouping} '){_CURRENCY[1:-1]}", "")
    numbers = numbers.str.replace("^(.+)-$", "-$1")
    return numbers.str.replace_many(dropped | {decimal: ".", "(": "-", "%": "e-2"})
