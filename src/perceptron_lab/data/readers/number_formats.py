"""How people write numbers and missing values. Each rule comes for one cell and for a column."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import polars as pl

_SPREADSHEET_ERRORS = frozenset(
    {"#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#error!"}
    | {"#spill!", "#calc!", "#field!", "#blocked!", "#connect!", "#busy!", "#unknown!"}
    | {"#getting_data", "#external!", "#python!", "#timeout!"}
    | {"#nv", "#wert!", "#bezug!", "#zahl!", "#valeur!", "#nom?", "#nombre!", "#n/d", "#¡div/0!"}
    | {"#¡valor!", "#¡ref!", "#¡num!", "#¿nombre?"}
    | {f"err:{code}" for code in range(501, 541)}  # LibreOffice
)
MISSING = _SPREADSHEET_ERRORS | {"", "?", "na", "n/a", "n.a.", "nan", "-nan", "null", "<na>", "\\n"}
# Elsewhere these are words or categories in their own right.
MISSING_AMONG_NUMBERS = frozenset({"none", "nil", "missing", "unknown", "-", "--", "–", "—", "."})
ANY_MISSING = MISSING | MISSING_AMONG_NUMBERS
# Among such codes, NA is North America or Namibia.
CAPITALS = "[A-Z]{2,4}"

PADDING = " \t\n\r\v\f\0\u00a0\u2009\u200b\u202f\u3000\ufeff"
CURRENCIES = "$€£¥₹"
# Beside 1.2K, a bare 950 is not 950K.
MULTIPLIERS = frozenset({"k", "K", "M", "B", "bn", "mn", "Mio", "thousand", "million", "billion"})
PLAIN_NUMBER = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
MAY_BE_NUMBER = r"^\P{L}*\d|^[+-]?(?i:inf)"
# Up to this many cells, Python beats the fixed cost of polars calls. Wide tables depend on it.
FEW_CELLS = 200

_LOOKALIKES = dict(
    zip("０１２３４５６７８９．，－−–\u00a0\u202f\u2009’", "0123456789.,---   '", strict=True)
)
_TRANSLATION = str.maketrans(_LOOKALIKES)
_OTHER_MARK = {".": ",", ",": "."}
is_plain_number = re.compile(PLAIN_NUMBER).fullmatch


def _pattern(decimal: str) -> str:
    """A number with this decimal mark, for both Python's and polars' regular expressions."""
    mark, other, currency = f"[{decimal}]", f"[{_OTHER_MARK[decimal]}]", f"[{CURRENCIES}]"
    groups = "|".join(f"(?:{between}[0-9]{{3}})+" for between in (other, " ", "'"))
    lakhs = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if decimal == "." else ""
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{groups}){lakhs})"
    digits = f"(?:{whole}(?:{mark}[0-9]*)?|{mark}[0-9]+)"
    amount = f"(?:{currency} ?-?)?{digits}(?:[eE][+-]?[0-9]+| ?%| ?{currency})?"
    return rf"^(?:[+-]?{amount}|\({amount}\)|{digits}-|[+-]?(?i:inf|infinity))$"


_PATTERNS = {decimal: _pattern(decimal) for decimal in ".,"}
_MATCHERS = {decimal: re.compile(_PATTERNS[decimal], re.ASCII).match for decimal in ".,"}
_REWRITES = {
    decimal: dict.fromkeys(f"{other} '){CURRENCIES}", "") | {decimal: ".", "(": "-", "%": "e-2"}
    for decimal, other in _OTHER_MARK.items()
}
_REWRITE_TABLES = {decimal: str.maketrans(rewrite) for decimal, rewrite in _REWRITES.items()}


@dataclass(frozen=True)
class CellOptions:
    """What a reader was told, or found, about all the columns of one file."""

    decimal: str | None = None
    """None leaves each column to show its own decimal mark."""
    missing: frozenset[str] = frozenset()
    """The user's own markers, in lower case."""
    points_may_group: bool = False
    """Whether 1.234 may mean 1234, as in the countries that separate cells by semicolons."""
    guessed: bool = False
    """Whether `decimal` comes from the file's first rows, and not from the user."""
    typed: bool = False
    """Whether the format stores numbers as numbers, to which no decimal mark applies."""

    @property
    def reads_as_programs_do(self) -> bool:
        """Whether a cell such as 1.234 is likely to be the number that it seems."""
        return self.decimal == "." or (self.decimal is None and not self.points_may_group)

    def is_missing(self, cell: str) -> bool:
        cell = cell.lower()
        return cell in ANY_MISSING or cell in self.missing


class NumberFormat(NamedTuple):
    """How to read a column of numbers. A cell such as 1,5 has one reading under any format."""

    decimal: str | None = "."
    """The mark that 1.234 or 1,234 is read by. With None, both are refused."""
    grouping: bool = False
    """Whether the other mark groups thousands. If not, a cell that needs it to is refused."""
    unit: str = ""
    """What may stand before or after each number, such as $, USD or kg."""
    missing: frozenset[str] = frozenset()
    """Markers of a gap besides the usual ones."""

    @property
    def refused(self) -> str:
        """A pattern for the cells with two readings between which this format cannot choose."""
        if self.decimal is None:
            return two_readings(".,")
        return "^$" if self.grouping else two_readings(_OTHER_MARK[self.decimal])


def two_readings(marks: str) -> str:
    """A pattern for numbers such as 1,234, whose one mark may be decimal or may group digits."""
    return rf"^[^0-9.,]*[1-9][0-9]{{0,2}}[{marks}][0-9]{{3}}(?:[^0-9.,][^.,]*)?$"


def tidy(cell: str) -> str:
    """macOS writes an accent as a character of its own; web pages have no-break spaces."""
    cell = cell.strip(PADDING)
    return cell if cell.isascii() else unicodedata.normalize("NFC", cell).replace("\u00a0", " ")


def tidy_column(cells: pl.Series) -> pl.Series:
    if len(cells) <= FEW_CELLS:
        return pl.Series([tidy(cell) for cell in cells.to_list()], dtype=pl.String)
    # Only the cells that may change are copied, since a column of text is large.
    odd = cells.str.len_bytes() > cells.str.len_chars()
    odd |= cells.str.head(1).is_in([*PADDING]) | cells.str.tail(1).is_in([*PADDING])
    if not odd.any():
        return cells
    tidied = cells.set(~odd, None).str.strip_chars(PADDING).str.normalize("NFC")
    return tidied.str.replace_all("\u00a0", " ", literal=True).zip_with(odd, cells)


def own_markers(markers: Iterable[str]) -> frozenset[str]:
    return frozenset(marker.strip().lower() for marker in markers)


@lru_cache(64)
def marker_values(markers: frozenset[str]) -> tuple[float, ...]:
    """The markers that are numbers, since -999 also stands for -999.0."""
    plain = (plain_number(marker, NumberFormat()) for marker in markers)
    return tuple(float(text) for text in plain if text is not None)


def is_marker(cell: str, markers: frozenset[str]) -> bool:
    if cell.lower() in markers:
        return True
    values = marker_values(markers)
    return bool(values and is_plain_number(cell)) and float(cell) in values


def are_markers(cells: pl.Series, markers: frozenset[str]) -> pl.Series:
    if len(cells) <= FEW_CELLS:
        return pl.Series([is_marker(cell, markers) for cell in cells.to_list()], dtype=pl.Boolean)
    # A long text is not worth lowering. A character takes up to four bytes.
    marked = cells.str.len_bytes() <= 4 * max(map(len, markers))
    if marked.any():
        marked = _without(cells, ~marked).str.to_lowercase().is_in(list(markers)).fill_null(False)
    if values := marker_values(markers):
        marked |= to_floats(cells).is_in(values).fill_null(False)
    return marked


def to_floats(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.Float64, strict=False)


def is_number(cell: str) -> bool:
    """Whether a trimmed cell is a number under either decimal mark."""
    cell = cell if cell.isascii() else cell.translate(_TRANSLATION)
    return bool(_MATCHERS["."](cell) or _MATCHERS[","](cell))


def are_numbers(cells: pl.Series, decimal: str) -> pl.Series:
    """Which trimmed cells are numbers under this decimal mark."""
    if len(cells) <= FEW_CELLS:
        matches = (_MATCHERS[decimal]((c or "").translate(_TRANSLATION)) for c in cells.to_list())
        return pl.Series(list(map(bool, matches)), dtype=pl.Boolean)
    return _without_lookalikes(cells).str.contains(_PATTERNS[decimal]).fill_null(False)


def _without_lookalikes(cells: pl.Series) -> pl.Series:
    is_ascii = cells.str.len_bytes().equals(cells.str.len_chars())
    return cells if is_ascii else cells.str.replace_many(_LOOKALIKES)


def shown_decimal(cells: Iterable[str]) -> str | None:
    """The decimal mark that these cells prove, if they prove just one: 1,5 does; 1,500 does not."""
    marks = set()
    for cell in cells:
        cell = cell if cell.isascii() else cell.translate(_TRANSLATION)
        if "," not in cell and cell.count(".") < 1 + ("." in marks):
            continue  # It can show nothing new.
        point, comma = bool(_MATCHERS["."](cell)), bool(_MATCHERS[","](cell))
        if point != comma:
            marks.add("." if point else ",")
    return marks.pop() if len(marks) == 1 else None


@lru_cache(64)
def _unit_pattern(unit: str) -> str:
    """The unit at either end of a cell, in the singular or the plural."""
    escaped = "".join(c if c.isalnum() or not c.isascii() else f"\\x{ord(c):02x}" for c in unit)
    plural = "s?" if len(unit) > 1 else ""
    return f"^([-+]?){escaped} ?| ?{escaped}{plural}$"


def _other_currencies(unit: str) -> str:
    return f"[{CURRENCIES.replace(unit, '') if len(unit) == 1 else CURRENCIES}]"


def plain_number(cell: str, format: NumberFormat) -> str | None:
    """A trimmed cell rewritten as a program would write it, digit for digit, or None."""
    cell = cell if cell.isascii() else cell.translate(_TRANSLATION)
    if format.unit:
        bare = re.sub(_unit_pattern(format.unit), r"\1", cell, count=1)
        lacks_multiplier = bare == cell and format.unit in MULTIPLIERS
        if lacks_multiplier or re.search(_other_currencies(format.unit), bare):
            return None
        cell = bare
    if re.match(format.refused, cell):
        return None
    first = format.decimal or "."
    for decimal in (first, _OTHER_MARK[first]):
        if _MATCHERS[decimal](cell):
            signed = f"-{cell[:-1]}" if cell.endswith("-") else cell
            plain = signed.translate(_REWRITE_TABLES[decimal])
            return None if plain.startswith(("--", "+-")) else plain
    return None


def plain_numbers(cells: pl.Series, format: NumberFormat) -> pl.Series:
    """`plain_number` for a whole column."""
    if len(cells) <= FEW_CELLS:
        plain = [plain_number(cell, format) if cell else None for cell in cells.to_list()]
        return pl.Series(plain, dtype=pl.String)
    cells = _without_lookalikes(cells)
    if format.unit:
        bare = cells.str.replace(_unit_pattern(format.unit), "${1}")
        wrong = bare.str.contains(_other_currencies(format.unit))
        if format.unit in MULTIPLIERS:
            wrong |= bare == cells
        cells = _without(bare, wrong)
    cells = _without(cells, cells.str.contains(format.refused))
    first = format.decimal or "."
    numbers = _rewritten(cells, first)
    if numbers.count() < cells.count():
        numbers = numbers.fill_null(_rewritten(cells, _OTHER_MARK[first]))
    return _without(numbers, numbers.str.contains("^[-+]-"))


def _rewritten(cells: pl.Series, decimal: str) -> pl.Series:
    numbers = _without(cells, ~cells.str.contains(_PATTERNS[decimal]))
    if not numbers.count():  # as in a column of dates
        return numbers
    return numbers.str.replace("^(.+)-$", "-$1").str.replace_many(_REWRITES[decimal])


def _without(cells: pl.Series, unwanted: pl.Series) -> pl.Series:
    return cells.set(unwanted.fill_null(False), None) if unwanted.any() else cells
