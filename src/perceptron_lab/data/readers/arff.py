"""Reads Weka's ARFF: declared attributes, then rows that are dense or sparse."""

import re
from collections.abc import Callable
from datetime import datetime
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.readers.assembly import check_width, unique_names
from perceptron_lab.data.readers.number_formats import CellOptions, own_markers
from perceptron_lab.data.readers.text import line_offset, split_lines
from perceptron_lab.data.table import Declared, RawTable, ReadOptions
from perceptron_lab.errors import InputError

MAX_CELLS = 100_000_000  # of sparse rows, which are filled out
looks_like_arff = re.compile(rb"(?i)(?:\s|%.*)*+@(?:relation\s.*(?:\s|%.*)*+@)attribute\s").match
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# Commas and spaces both divide values.
_TOKEN = rf"{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+"
_WEIGHT = r"\{\s*[0-9.eE+-]+\s*\}"
_PLAIN_ROW = r"""^[^\s,'"{}%]+(?:,[^\s,'"{}%]+)*$"""
_ESCAPES = {rf"\{c}": c for c in "\\'\"%"} | {r"\n": "\n", r"\r": "\r", r"\t": "\t"}
_TYPES: dict[str, Declared] = {
    "numeric": "numeric",
    "real": "numeric",
    "integer": "numeric",
    "{": "categorical",
    "string": "text",
    "date": "date",
}
# From Java's SimpleDateFormat to strptime. The longest that starts a run of letters applies.
_DATE_FIELDS = {
    **{"yyy": "%Y", "yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d"},
    **{"D": "%j", "EEEE": "%A", "E": "%a", "H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S"},
    **{"S": "%f", "Z": "%z", "X": "%z", "z": "%Z", "%": "%%"},
}
_Refuse = Callable[[int, str], InputError]


class _Attribute(NamedTuple):
    name: str
    kind: Declared
    details: list[str]
    """A nominal attribute's values, or a date's pattern."""

    @property
    def zero(self) -> str:
        """What a sparse row means by leaving the attribute out."""
        if self.kind == "categorical":
            return self.details[0]
        return "0" if self.kind == "numeric" else "?"


class ArffParser:
    def __init__(self, start: bytes, options: ReadOptions, source: str) -> None:
        self._source, self._missing = source, own_markers(options.missing)
        if not (data := re.search(rb"(?im)^[ \t]*@data\b.*\n", start)):
            raise InputError(
                f"{source} has no @data line. If that is below its first 256 KB, give --no-stream."
            )
        self.lines_above = start.count(b"\n", 0, data.end())
        header = start[line_offset(start, options.skip or 0) : data.start()].decode()
        declarations = re.split(r"(?m)^[ \t]*@", header)
        self._attributes = [
            _attribute(text, source) for text in declarations if text[:9].lower() == "attribute"
        ]
        if not self._attributes:
            raise InputError(f"{source} has no @attribute line.")
        check_width(len(self._attributes), source)

    def parse(self, text: bytes, skip: int, first_line: int) -> RawTable:
        lines = split_lines(text)[skip:]
        filled = lines.str.contains(r"^[\s,]*[^\s,%]").arg_true()
        numbers = filled.cast(pl.Int64).to_numpy() + first_line + skip
        attributes = self._attributes

        def refuse(row: int, cause: str) -> InputError:
            return InputError(f"{self._source}, line {numbers[row]}: {cause}")

        values, counts, has_weights = _tokens(lines.gather(filled))
        places = _places(values, counts, len(attributes), refuse)
        values = pl.concat([_unquoted(values), pl.Series([a.zero for a in attributes])])
        values = values.set(values == "?", None).rechunk()

        @cache
        def cells(index: int) -> pl.Series:
            return _checked(values.gather(places[:, index]), attributes[index], refuse)

        names, _ = unique_names([attribute.name for attribute in attributes])
        notes = ["Read as ARFF."]
        if has_weights:
            notes.append("The rows' weights are not used.")
        return RawTable(
            header=[attribute.name for attribute in attributes],
            width=len(names),
            cells=cells,
            parsed={},
            lines=numbers,
            cell_options=CellOptions(".", self._missing),
            notes=notes,
            declared={name: a.kind for name, a in zip(names, attributes, strict=True)},
            label=names[-1],
        )


def _attribute(declaration: str, source: str) -> _Attribute:
    words = [word for word in re.findall(_TOKEN, declaration) if word[0] != "%"]
    if "'" in declaration or '"' in declaration:
        words = _unquoted(pl.Series(words)).to_list()
    kind = _TYPES.get(words[2].lower().partition("[")[0]) if len(words) > 2 else None
    details = words[3:]
    if kind == "categorical":
        details = details[:-1] if details[-1:] == ["}"] else []
    if kind is None or (kind == "categorical" and not details):
        raise InputError(
            f"{source}: @{declaration.splitlines()[0][:60]} needs a name, in quotes if it has "
            "spaces, and one of the types numeric, string, date and {a, b}."
        )
    return _Attribute(words[1], kind, details)


def _tokens(lines: pl.Series) -> tuple[pl.Series, NDArray[np.int64], bool]:
    """All the rows' values and braces, how many each row has, and whether any row has a weight."""
    if lines.str.contains(_PLAIN_ROW).all():
        rows, has_weights = lines.str.split(","), False
    else:
        token = pl.element()
        rows = lines.str.extract_all(f"{_WEIGHT}|{_TOKEN}").list.filter(~token.str.starts_with("%"))
        is_weight = token.str.contains(f"^{_WEIGHT}$")
        has_weights = rows.list.last().str.contains(f"^{_WEIGHT}$").any()
        rows = rows.list.filter(~is_weight) if has_weights else rows
    return rows.explode().drop_nulls(), rows.list.len().cast(pl.Int64).to_numpy(), has_weights


def _places(
    tokens: pl.Series, counts: NDArray[np.int64], width: int, refuse: _Refuse
) -> NDArray[np.uint32]:
    """Where each cell is among the tokens, which are followed by each attribute's zero."""
    ends = np.cumsum(counts)
    starts = ends - counts
    is_sparse = np.append((tokens == "{").to_numpy(), False)[starts] & (counts > 0)
    if len(ragged := np.flatnonzero(~is_sparse & (counts != width))):
        raise refuse(
            ragged[0],
            f"this row has {counts[ragged[0]]:,} values, but there are {width:,} attributes. "
            "Write ? for a gap, and put quotes around a value with a space, a comma or %.",
        )
    if is_sparse.any() and len(counts) * width > MAX_CELLS:
        cause = f"these sparse rows stand for over {MAX_CELLS:,} cells. Save them as svmlight."
        raise refuse(0, cause)
    first = np.where(is_sparse, len(tokens), starts).astype(np.uint32)
    places: NDArray[np.uint32] = np.add.outer(first, np.arange(width, dtype=np.uint32))
    if not is_sparse.any():
        return places
    indices = tokens.cast(pl.Int64, strict=False).fill_null(-1).to_numpy()
    is_closing = (tokens == "}").to_numpy()
    for row in np.flatnonzero(is_sparse).tolist():
        start, last = starts[row] + 1, ends[row] - 1
        columns = indices[start:last:2]
        in_range = ((columns >= 0) & (columns < width)).all()
        if counts[row] % 2 or not is_closing[last] or not in_range:
            cause = f"a sparse row is written {{index value, ...}}, with indices below {width:,}."
            raise refuse(row, cause)
        if len(set(columns.tolist())) < len(columns):
            raise refuse(row, "an index appears a second time on the line.")
        places[row, columns] = np.arange(start + 1, last, 2)
    return places


def _unquoted(tokens: pl.Series) -> pl.Series:
    is_quoted = tokens.str.contains(f"^(?:{_QUOTED})$")
    if not is_quoted.any():
        return tokens
    return tokens.str.slice(1).str.head(-1).str.replace_many(_ESCAPES).zip_with(is_quoted, tokens)


def _checked(cells: pl.Series, attribute: _Attribute, refuse: _Refuse) -> pl.Series:
    """The cells, if they are as declared. Dates are rewritten so that they have one reading."""
    name, kind, details = attribute
    if kind == "categorical" and len(odd := (~cells.is_in(details)).arg_true()):
        raise refuse(odd[0], f"{cells[odd[0]][:60]!r} is not among the values of {name!r}.")
    if kind != "date" or not details:
        return cells
    pattern = re.sub(r"'([^']*)'|([A-Za-z])\2*|%", _date_field, " ".join(details))
    written = f"%d %b {'%y' if '%y' in pattern else '%Y'} %H:%M:%S.%f%z"
    dates = {}
    for cell in cells.drop_nulls().unique(maintain_order=True):
        try:
            dates[cell] = datetime.strptime(cell, pattern).strftime(written)
        except (ValueError, re.error):
            cause = f"{cell[:60]!r} is not a date as {name!r} declares it: {' '.join(details)}."
            raise refuse((cells == cell).arg_true()[0], cause) from None
    return cells.replace(dates)


def _date_field(found: re.Match[str]) -> str:
    if found[1] is not None:
        return found[1].replace("%", "%%") or "'"
    return next((code for run, code in _DATE_FIELDS.items() if found[0].startswith(run)), found[0])
