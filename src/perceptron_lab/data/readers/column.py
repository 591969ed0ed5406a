"""One column of a table, turned into text or numbers when first asked."""

import re
from collections.abc import Callable
from functools import cached_property

import numpy as np
import polars as pl

from perceptron_lab.data.readers.number_formats import (
    MAY_BE_NUMBER,
    MISSING,
    MISSING_AMONG_NUMBERS,
    PLAIN_NUMBER,
    Spelling,
    as_plain_numbers,
)
from perceptron_lab.data.table import Numbers
from perceptron_lab.errors import InputError

PADDING = " \t\n\r\v\f\0\u00a0\u2009\u200b\u202f\u3000\ufeff"
_PLAIN_COLUMN = re.compile(r"[-+.0-9eE ]*")
_BARE_WORD = re.compile(r"(?!(?i:inf))[A-Za-z](?:[ -~]*[!-~])?")
_ANY_MARKER = MISSING | MISSING_AMONG_NUMBERS
_SAMPLE = 2000
_NO_ROWS = np.empty(0, dtype=np.intp)


class CellColumn:
    """Cells that `fetch` gives as written. `parsed` spares that where a reader has the numbers.

    `parsed` is NaN for a gap and null where the reader could not tell. `place` names a row.
    """

    def __init__(
        self,
        fetch: Callable[[], pl.Series],
        spelling: Spelling,
        place: Callable[[int], str],
        parsed: pl.Series | None = None,
    ) -> None:
        self._fetch = fetch
        self._spelling = spelling
        self._place = place
        self.decimal_comma = spelling.decimal == ","
        self._parsed = None if spelling.missing else parsed

    def text(self) -> pl.Series:
        return self._text

    def numbers(self) -> Numbers:
        return self._numbers

    def exact(self) -> list[str | None]:
        parsed = self._parsed
        plain = parsed is not None and self._spelling.reads_as_programs_do
        if plain and np.isfinite(self._numbers.values).all():
            cells = [cell.strip() for cell in self._fetch().to_list()]
            # A wide table cannot afford the searches below for each of its columns.
            if _PLAIN_COLUMN.fullmatch(" ".join(cells)):
                return cells
        finite = self._plain.str.contains(f"^{PLAIN_NUMBER}$").fill_null(False)
        return self._plain.set(~finite, None).to_list()

    @cached_property
    def _written(self) -> pl.Series:
        cells = self._fetch()
        return cells.fill_null("") if cells.has_nulls() else cells

    @cached_property
    def _distinct(self) -> pl.Series:
        """Every value as written; only once if they repeat, so that categories are quick."""
        cells = self._written
        first = cells.head(_SAMPLE)
        return cells.unique() if 2 * first.n_unique() <= len(first) else cells

    @cached_property
    def _is_bare_words(self) -> bool:
        """Whether there is nothing to tidy or to search for. Wide tables need this short cut."""
        if len(self._distinct) > _SAMPLE or self._spelling.missing:
            return False
        words = self._distinct.to_list()
        return all(_BARE_WORD.fullmatch(w) and not self._spelling.is_missing(w) for w in words)

    @cached_property
    def _values(self) -> pl.Series:
        return _tidied(self._distinct)

    @cached_property
    def _cells(self) -> pl.Series:
        if self._distinct is self._written:
            return self._values
        return self._written if self._values.equals(self._distinct) else _tidied(self._written)

    def _without(self, markers: frozenset[str]) -> pl.Series:
        """The cells, with null for these markers and the user's own."""
        found = self._values.filter(self._marked(self._values, markers)).unique().to_list()
        return self._cells.set(self._cells.is_in(found), None) if found else self._cells

    def _marked(self, cells: pl.Series, markers: frozenset[str]) -> pl.Series:
        own = list(self._spelling.missing)
        longest = max(map(len, [*markers, *own]))
        marked = cells.str.head(longest + 1).str.to_lowercase().is_in([*markers, *own])
        if own:  # -999 also stands for -999.0.
            codes = _floats(pl.Series(own)).drop_nulls().to_list()
            marked |= _floats(cells).is_in(codes).fill_null(False)
        return marked

    @cached_property
    def markers(self) -> frozenset[str]:
        """What marks a gap in the text. A chunk's column is given those of the whole data."""
        present = self._present.drop_nulls()
        if 2 * _floats(present.str.replace(",", ".", literal=True)).count() > len(present):
            return _ANY_MARKER
        # Among other codes of two capitals, NA is North America or Namibia.
        among_codes = len(present) > 0 and present.str.contains("^[A-Z]{2,4}$").all()
        among_codes = among_codes and (present.str.len_bytes() == 2).any()
        return MISSING - {"na"} if among_codes else MISSING

    @cached_property
    def _text(self) -> pl.Series:
        if self._is_bare_words:
            return self._written
        return self._without(self.markers) if self._present.has_nulls() else self._cells

    @cached_property
    def _present(self) -> pl.Series:
        return self._without(_ANY_MARKER)

    @cached_property
    def _plain(self) -> pl.Series:
        """The numbers with a decimal point and no grouping; null for other cells."""
        cells, decimal = self._present, self._spelling.decimal
        if not self._values.str.contains(MAY_BE_NUMBER).any():
            return cells.clear(len(cells))
        if self._spelling.reads_as_programs_do and _floats(cells).count() == cells.count():
            return cells
        if decimal is not None:
            return as_plain_numbers(cells, decimal)
        point, comma = as_plain_numbers(cells, "."), as_plain_numbers(cells, ",")
        if point.count() == comma.count():
            self._refuse_if_ambiguous(point, comma)
        self.decimal_comma = comma.count() > point.count()
        return comma if self.decimal_comma else point

    def _refuse_if_ambiguous(self, point: pl.Series, comma: pl.Series) -> None:
        cells = self._present
        differing = (point != comma).arg_true()
        if differing.is_empty() or 2 * point.count() <= cells.count():
            return
        row = differing[0]
        # Three decimals throughout are just that. Beside bare integers they may be thousands.
        bare_integers = self._spelling.points_may_group and cells.str.contains("^-?[0-9]+$").any()
        if "," in cells[row] or bare_integers:
            raise InputError(
                f"{self._place(row)}: {cells[row]!r} may be {point[row]} or {comma[row]}. "
                "Name the decimal mark with --decimal . or --decimal ,"
            )

    @cached_property
    def _numbers(self) -> Numbers:
        parsed = self._parsed
        if parsed is None and self._is_bare_words:
            return Numbers(np.full(len(self._written), np.nan), np.arange(len(self._written)))
        if parsed is None and self._spelling.reads_as_programs_do:
            parsed = _floats(self._written)
        if parsed is not None and (not parsed.has_nulls() or self._only_lacks_missing(parsed)):
            return Numbers(parsed.to_numpy(), _NO_ROWS)
        values = _floats(self._plain)
        strays = values.is_null() & self._present.is_not_null()
        return Numbers(values.to_numpy(), np.flatnonzero(strays.to_numpy()))

    def _only_lacks_missing(self, parsed: pl.Series) -> bool:
        unparsed = self._written.filter(parsed.is_null())
        parts = unparsed.head(_SAMPLE), unparsed  # the first spares a search of a column of words
        return all(self._marked(p.str.strip_chars(PADDING), _ANY_MARKER).all() for p in parts)


def _tidied(cells: pl.Series) -> pl.Series:
    cells = cells.str.strip_chars(PADDING)
    if len(odd := (cells.str.len_bytes() > cells.str.len_chars()).arg_true()):
        # macOS writes an accent as a character of its own; web pages have no-break spaces.
        composed = cells.gather(odd).str.normalize("NFC")
        cells = cells.scatter(odd, composed.str.replace_all("\u00a0", " ", literal=True))
    return cells


def _floats(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.Float64, strict=False)
