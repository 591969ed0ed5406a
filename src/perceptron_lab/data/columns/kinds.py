"""What a column holds and how its cells are read, and how training decides both."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from enum import StrEnum
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl

from perceptron_lab.data.columns import dates, words
from perceptron_lab.data.columns.names import is_named_id
from perceptron_lab.data.readers.number_formats import (
    ANY_MISSING,
    CAPITALS,
    MISSING,
    MULTIPLIERS,
    NumberFormat,
    are_numbers,
    is_number,
    is_plain_number,
    own_markers,
    two_readings,
)
from perceptron_lab.data.table import Table
from perceptron_lab.errors import InputError
from perceptron_lab.rules.dates import POSIX_YEARS, Years, day

FRACTION = r"^[-+]?[0-9]{1,18}/[1-9][0-9]{0,17}$"

_SAMPLE = 2000
_LETTER, _SYMBOL = r"[^\W\d_]", "[$¢-¥฿₠-₿]"
# An amount with a currency, a unit or digit groups, which the reader did not take as a number.
_AMOUNT = re.compile(rf"[-+−(]?{_SYMBOL}? ?[-+]?\d[\d.,' ]*( ?(%|{_SYMBOL})| {_LETTER}{{1,3}})?\)?")
_CURRENCY = (
    rf"[A-Z]{{0,2}}{_SYMBOL}|Rs\.?|Rp|RM|R(?= )|[Kk]r\.?|Fr\."
    r"|USD|EUR|GBP|JPY|CNY|RMB|INR|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF"
    r"|RUB|TRY|BRL|MXN|ZAR|KRW|SGD|HKD|AED|SAR|IDR|THB|PHP|NGN|KES|ILS"
)
# Such as 円, or the letter that £ becomes where a legacy encoding is misjudged.
_OTHER_SIGN = r"[^\W\d_\x00-\x7f]"
_DIGITS = r"[-+−]?[0-9](?:[0-9.,' ]*[0-9])?"
_UNIT = rf"(?:sq\.? )?(?:{_LETTER}|{_SYMBOL}|°)(?:{_LETTER}|{_SYMBOL}|/){{0,9}}\.?"
_WITH_UNIT = re.compile(
    rf"[-+]?(?P<before>{_CURRENCY}|(?P<letter>{_OTHER_SIGN}))? ?(?P<number>{_DIGITS})"
    rf"(?P<space> ?)(?P<after>{_UNIT})?"
)
_MOST_UNITS = 5
_WORDS_FOR_GAPS = frozenset({"na", "n/a", "n.a.", "nan", "null"})
_FIRST_UNSPACED_LETTER = "\u0e00"  # Thai; all the scripts before it put spaces between words
_PLAIN_WORD = re.compile("[A-Za-z][0-9A-Za-z_]*")
_LETTERED_CODE = re.compile(r"[A-Za-z]{1,2}[0-9][0-9.]*|[0-9][0-9.]*[A-Z]")
_LEADING_ZERO = re.compile(r"0[0-9][0-9.]*")


class Kind(StrEnum):
    NUMERIC = "numeric"
    DATE = "date"
    CATEGORICAL = "categorical"
    TEXT = "text"
    SPARSE = "sparse"  # the index:value pairs of svmlight


class Input(NamedTuple):
    """A column that the model reads, with everything that decides what one of its cells means."""

    name: str
    kind: Kind
    day_first: bool | None = None
    """The order of 01/02/2024. None refuses such a date."""
    years: Years = POSIX_YEARS
    """The span of the training dates, which gives a two-digit year its century."""
    missing: frozenset[str] = frozenset()
    """Markers of a gap besides the usual ones, in lower case."""
    not_missing: frozenset[str] = frozenset()
    """Usual markers that are values here, such as "na" among EU and AS."""
    decimal: str | None = "."
    grouping: bool = False
    unit: str = ""
    """These three are as in `NumberFormat`."""
    codes: bool = False
    """Whether categories such as 0389 and 389 differ."""
    match_case: bool = False

    @property
    def markers(self) -> frozenset[str]:
        """Every marker of a gap."""
        return _markers(self.kind, self.missing, self.not_missing)

    @property
    def number_format(self) -> NumberFormat:
        return NumberFormat(self.decimal, self.grouping, self.unit, self.missing)

    def overridden(
        self, missing: Iterable[str] = (), decimal: str | None = None, day_first: bool | None = None
    ) -> "Input":
        """With the user's word on a file that is written differently from the training file."""
        column = self
        if markers := own_markers(missing):
            column = column._replace(missing=self.missing | markers)
        if decimal is not None:
            column = column._replace(decimal=decimal, grouping=True)
        if day_first is not None:
            column = column._replace(day_first=day_first)
        return column

    def to_json(self) -> dict[str, object]:
        """Fields that have their default are left out."""
        saved: dict[str, object] = {"name": self.name, "kind": self.kind.value}
        for field, default in self._field_defaults.items():
            if (value := getattr(self, field)) != default:
                saved[field] = sorted(value) if isinstance(value, frozenset | tuple) else value
        return saved

    @classmethod
    def from_json(cls, saved: Mapping[str, object]) -> "Input":
        """Raises ValueError for a field that is absent or cannot be right. Ignores other keys."""
        match {**cls._field_defaults, **saved}:
            case {
                "name": str(name),
                "kind": str(kind),
                "day_first": None | bool() as day_first,
                "years": [int(first), int(last)],
                "missing": list() | frozenset() as missing,
                "not_missing": list() | frozenset() as not_missing,
                "decimal": None | "." | "," as decimal,
                "grouping": bool(grouping),
                "unit": str(unit),
                "codes": bool(codes),
                "match_case": bool(match_case),
            } if 0 <= first <= last <= 9999 and all(
                type(m) is str for m in [*missing, *not_missing]
            ):
                return cls(
                    name=name,
                    kind=Kind(kind),
                    day_first=day_first,
                    years=(first, last),
                    missing=frozenset(missing),
                    not_missing=frozenset(not_missing) - {""},
                    decimal=decimal,
                    grouping=grouping,
                    unit=unit,
                    codes=codes,
                    match_case=match_case,
                )
        raise ValueError("not the description of a column")

    def upgraded(
        self, terms: Collection[str], missing: Iterable[str], match_case: bool, decimal_comma: bool
    ) -> "Input":
        """For model files of versions 1 and 2, which hold these settings once for all columns."""
        column = self._replace(missing=self.missing | own_markers(missing))
        if self.kind is Kind.CATEGORICAL:
            kept = self.not_missing | MISSING.intersection(map(str.lower, terms)) - {""}
            return column._replace(not_missing=kept, match_case=match_case)
        if self.kind is Kind.NUMERIC and decimal_comma:
            return column._replace(decimal=",")
        return column


SPARSE_INPUT = Input("index:value pairs", Kind.SPARSE)


@lru_cache(64)
def _markers(kind: Kind, missing: frozenset[str], not_missing: frozenset[str]) -> frozenset[str]:
    usual = ANY_MISSING if kind in (Kind.NUMERIC, Kind.DATE) else MISSING
    return usual - not_missing | missing


def infer_input(
    table: Table,
    name: str,
    kind: Kind | None = None,
    day_first: bool | None = None,
    match_case: bool = False,
) -> Input:
    """The arguments are the user's word. Numbers may hold stray words: reading reports them."""
    declared = table.raw.declared.get(name)
    if kind is None and declared in list(Kind):
        kind = Kind(declared)
    if kind is Kind.TEXT:
        kept = _WORDS_FOR_GAPS | {"?"} if declared else frozenset[str]()
        return Input(name, kind, missing=table.columns[name].cell_options.missing, not_missing=kept)
    if kind is Kind.DATE:
        return _date_input(table, name, day_first)
    if kind is Kind.CATEGORICAL:
        return categorical_input(table, name, match_case)
    values, bad_rows = table.numbers(name)
    if len(bad_rows) == 0:
        is_id = is_named_id(name) and not (np.nan_to_num(values) % 1).any()
        if kind is None and (is_id or _zeros_tell_apart(table, name)):
            return categorical_input(table, name, match_case)
        return _numeric_input(table, name)
    column = table.columns[name]
    sample = _sample(column.text(ANY_MISSING | column.cell_options.missing))
    distinct = set(sample)
    if kind is None and all(map(_PLAIN_WORD.fullmatch, distinct)):  # the quick and usual answer
        return categorical_input(table, name, match_case)
    if kind is None and _are_dates(sample):
        return _date_input(table, name, day_first)
    if unit := _unit(sample, asked=kind is Kind.NUMERIC):
        return _amount_input(table, name, unit)
    if kind is Kind.NUMERIC or _meant_as_numbers(table, name):
        return _numeric_input(table, name)
    length = _mean_words(distinct)
    if length >= 4 or (length >= 1.75 and 2 * len(distinct) > len(sample)):
        return infer_input(table, name, Kind.TEXT)
    return categorical_input(table, name, match_case)


def _sample(cells: pl.Series) -> list[str]:
    """Filled cells from all over a column."""
    if len(cells) > _SAMPLE:
        cells = cells.drop_nulls()
        cells = cells.gather_every(max(1, len(cells) // _SAMPLE))
    return [cell for cell in cells.to_list() if cell is not None]


def _mean_words(cells: set[str]) -> float:
    if all(cell.isascii() or max(cell) < _FIRST_UNSPACED_LETTER for cell in cells):
        return sum(len(cell.split()) for cell in cells) / len(cells)
    return words.mean_length(pl.Series(list(cells)))


def categorical_input(table: Table, name: str, match_case: bool) -> Input:
    column = table.columns[name]
    if table.raw.declared.get(name) == "categorical":  # Each value is as the format spells it.
        missing, kept = column.cell_options.missing, _WORDS_FOR_GAPS
        return Input(
            name, Kind.CATEGORICAL, missing=missing, not_missing=kept, codes=True, match_case=True
        )
    markers = column.markers
    return Input(
        name=name,
        kind=Kind.CATEGORICAL,
        missing=markers - MISSING | column.cell_options.missing,
        not_missing=MISSING - markers,
        codes=holds_codes(column.text()),
        match_case=match_case,
    )


def holds_codes(cells: pl.Series) -> bool:
    """Whether numbers stand beside such as 0389 or V30, so that their spelling matters."""
    if len(cells) > _SAMPLE:
        cells = cells.unique()
        cells = cells.filter(cells.str.contains(r"^[A-Za-z]{0,2}[0-9][0-9.]*[A-Z]?$"))
    distinct = set(cells.to_list()) - {None}
    if any(map(_LEADING_ZERO.fullmatch, distinct)):
        return True
    return any(map(is_plain_number, distinct)) and any(map(_LETTERED_CODE.fullmatch, distinct))


def _zeros_tell_apart(table: Table, name: str) -> bool:
    """Whether a column of digits has both 0389 and 389. Months from 01 to 12 are numbers."""
    if not table.columns[name].has_text:
        return False
    cells = table.text(name)
    padded = cells.filter(cells.str.contains("^0[0-9]{2,}$"))
    return not padded.is_empty() and cells.is_in(padded.str.strip_chars_start("0").implode()).any()


def _numeric_input(table: Table, name: str) -> Input:
    decimal, grouping, unit, missing = table.columns[name].number_format
    if decimal is None:
        _refuse_both_marks(table, name)
    return Input(name, Kind.NUMERIC, missing=missing, decimal=decimal, grouping=grouping, unit=unit)


def _refuse_both_marks(table: Table, name: str) -> None:
    """Where both marks are in use, no option can say what a cell such as 1,234 means."""
    cells = table.text(name)
    point, comma = are_numbers(cells, "."), are_numbers(cells, ",")
    unclear = point & comma & cells.str.contains(two_readings(".,"))
    found = [rows.arg_true() for rows in (point & ~comma, comma & ~point, unclear)]
    if all(map(len, found)):
        first, second, third = (f"{cells[rows[0]]!r} ({table.where(rows[0])})" for rows in found)
        raise InputError(
            f"Column {name!r} has a decimal point in {first} and a decimal comma in {second}, so "
            f"{third} has two readings. Save all of it with one decimal mark."
        )


def _unit(sample: list[str], asked: bool) -> str | None:
    """The commonest unit, if these are amounts such as USD 3.50 or 70 kg, and not 4G or 12A."""
    amounts = [found for cell in sample if (found := _WITH_UNIT.fullmatch(cell))]
    units = Counter(unit for found in amounts if (unit := found["after"] or found["before"]))
    if len(amounts) < 0.9 * len(sample) or 2 * units.total() <= len(amounts):
        return None
    if len({found["letter"] for found in amounts} - {None}) > 1:  # codes, such as Б12 and Ж7
        return None
    names = [name for name, _ in units.most_common()]
    numbers = {found["number"] for found in amounts}
    is_measured = any("." in number or "," in number for number in numbers)
    stands_apart = any(found["space"] or found["before"] for found in amounts)
    varied = is_measured or len(numbers) > 10
    are_units = len(names) == 1 or is_measured or stands_apart or MULTIPLIERS.issuperset(names)
    if not asked and not (varied and are_units and len(names) <= _MOST_UNITS):
        return None
    singular = names[0].removesuffix("s")
    return singular if len(singular) > 1 and singular in names else names[0]


def _amount_input(table: Table, name: str, unit: str) -> Input:
    column = table.columns[name]
    digits = column.text().str.extract(f"({_DIGITS})")
    decimal, grouping, _, missing = column.with_cells(digits).number_format
    return Input(name, Kind.NUMERIC, missing=missing, decimal=decimal, grouping=grouping, unit=unit)


def _meant_as_numbers(table: Table, name: str) -> bool:
    """Whether the cells that are not numbers look like slips, and not like categories."""
    values, bad_rows = table.numbers(name)
    numbers = values[~np.isnan(values)]
    odd = set(_sample(table.text(name).gather(bad_rows)))
    varied = len(np.unique(numbers)) > 10
    if all(is_number(cell) or re.match(FRACTION, cell) for cell in odd):
        return True
    if all(map(_AMOUNT.fullmatch, odd)):
        return varied or len(odd) > 10 or len(bad_rows) <= 2 <= len(numbers)
    if not varied and len(bad_rows) >= 5 and len(odd) <= 3:
        return False  # A short scale such as 0, 1, 2, 3+.
    few = len(bad_rows) <= max(2, 0.1 * len(numbers)) and len(bad_rows) < len(numbers)
    return few or (varied and len(odd) <= 3)


def _are_dates(sample: list[str]) -> bool:
    """A tenth of the cells, or one in a short column, may be slips."""
    slips = max(0.1 * len(sample), min(len(sample) - 1, 1))
    others = (cell for cell in sample if not dates.is_date(cell))
    return next(islice(others, int(slips), None), None) is None


def _date_input(table: Table, name: str, day_first: bool | None) -> Input:
    """The order is the one given, else the one that the dates show."""
    column = Input(name, Kind.DATE, missing=table.columns[name].cell_options.missing)
    written = dates.distinct_dates(table.columns[name].text(column.markers))
    if day_first is None:
        day_first = dates.shown_order(written)
    return column._replace(day_first=day_first, years=dates.span(*dates.written_years(written)))


def _unclear_date(written: list[str]) -> str | None:
    unclear = (date for date in written if math.isnan(day(date, None)))
    return next(filter(dates.is_date, unclear), None)


def check_date_order(table: Table, column: Input) -> None:
    if column.day_first is not None:
        return
    cells = table.columns[column.name].text(column.markers)
    if date := _unclear_date(dates.distinct_dates(cells)):
        row = cells.str.starts_with(date).arg_true()[0]
        raise InputError(
            f"{table.where(row, column.name)}: {cells[row]!r} could have the day or the month "
            "first, and no other row settles it. Give --day-first or --month-first."
        )


def may_be_misread(chunk: Table, column: Input) -> bool:
    """Whether a chunk shows something about a column that the sample behind `column` did not."""
    cells = chunk.columns[column.name]
    if column.kind is Kind.NUMERIC:
        format = column.number_format
        bad_rows = cells.numbers(format).bad_rows
        if len(bad_rows):
            return not cells.text(column.markers).gather(bad_rows).str.contains(FRACTION).all()
        if column.name not in chunk.raw.declared and _zeros_tell_apart(chunk, column.name):
            return True
        return column.decimal is not None and not cells.decimal_marks(format) <= {column.decimal}
    if column.kind is Kind.DATE:
        text = cells.text(column.markers).drop_nulls()
        written = dates.distinct_dates(text.filter(~text.str.contains("^[0-9]{4}")))
        has_order = dates.shown_order(written) is not None
        if column.day_first is None and (has_order or _unclear_date(written)):
            return True
        return not dates.covers(column.years, dates.written_years(written)[1])
    if column.kind is Kind.CATEGORICAL:
        text = cells.text(column.markers)
        if column.not_missing == {"na"}:
            present = cells.text(ANY_MISSING | column.missing)
            if not present.unique().str.contains(f"^{CAPITALS}$").all():
                return True
        return not column.codes and holds_codes(text)
    return False
