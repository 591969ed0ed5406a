"""Reads CSV, TSV and whitespace-separated text. No row is lost or merged.

Three steps: take out the quotes, decide the layout from the start of the file, and parse.
"""

import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.readers.assembly import (
    MAX_COLUMNS,
    check_width,
    header_note,
    skipped_note,
    without_repeated_header,
    without_units,
)
from perceptron_lab.data.readers.header import COMMENT, COMMON_NAMES, Row, find_start, usual_width
from perceptron_lab.data.readers.number_formats import (
    PLAIN_NUMBER,
    CellOptions,
    is_number,
    own_markers,
    shown_decimal,
)
from perceptron_lab.data.readers.text import (
    CACHE_SIZED,
    count_characters,
    join_lines,
    line_offset,
    sample_lines,
    scan_rows,
    split_lines,
)
from perceptron_lab.data.table import RawTable, ReadOptions
from perceptron_lab.errors import InputError

ONE_COLUMN = "\x1c"
"""The separator of a file that has none."""
_HIDDEN_SEPARATOR, _HIDDEN_BREAK, _HIDDEN_TAB = "\x1f", "\x1e", "\x1d"
_QUOTE, _BREAK, _SPACE, _TAB = b'"\n \t'
_MARK = 0xFF  # never part of UTF-8
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
_ALIASES = SEPARATORS | {"\\t": "\t", "whitespace": " ", "none": ONE_COLUMN}
_OPENING_QUOTE = re.compile(r'"(?<![^,;|\t\n]")')
_QUOTED_CELL = re.compile(_OPENING_QUOTE.pattern + r'(?:[^"]++|"")*+"(?=[,;|\t\n])')
_LEADING_ZERO = re.compile(r"(?m)^0[0-9]{2,}$")
_PLAIN_NUMBERS = re.compile(f"(?>{PLAIN_NUMBER})(?:\n(?>{PLAIN_NUMBER}))*+")
_EXCEL_HINT = re.compile(rb'"?sep=([ -~\t])"?[,;\t]*\n', re.IGNORECASE)
_Cells = TypeVar("_Cells", pl.Series, pl.Expr)
_REMARK = r"^\s*(?:#(?:\s|#|$)|```)"


class DelimitedParser:
    def __init__(self, start: bytes, options: ReadOptions, source: str) -> None:
        self._layout, self._source = decide_layout(start, options, source), source
        self.lines_above = self._layout.lines_above

    def parse(self, text: bytes, skip: int, first_line: int) -> RawTable:
        raw = parse_delimited(text, self._layout, self._source, skip, first_line)
        return without_repeated_header(without_units(raw, self._layout.unit_lines))


# Quotes. A separator or line break inside quotes is swapped for a control character, and swapped
# back once the cells are apart. So no parser need know of quotes, and a stray one is only text.


@dataclass(frozen=True)
class Dialect:
    separator: str
    runs: bool = False
    """Whether a run of separators counts as one. A space then stands for a tab as well."""

    @property
    def hidden(self) -> dict[str, str]:
        """The characters that quotes protect, and what stands in for each."""
        tab = {"\t": _HIDDEN_TAB} if self.separator == " " else {}
        return {self.separator: _HIDDEN_SEPARATOR, "\n": _HIDDEN_BREAK} | tab


@dataclass(frozen=True)
class Records:
    data: bytes
    dialect: Dialect
    hides: bool = False
    """Whether any cell holds a stand-in."""
    protects: bool = False
    """Whether quotes on one line protect a separator or a quote: the writer knows how to quote."""
    has_stray_quotes: bool = False

    @property
    def spans_lines(self) -> bool:
        return self.hides and _HIDDEN_BREAK.encode() in self.data

    def offsets(self, count: int) -> NDArray[np.int64]:
        """How many lines of the original text lie above each of the `count` records."""
        offsets = np.arange(count, dtype=np.int64)
        if self.spans_lines:
            breaks = split_lines(self.data).str.count_matches(_HIDDEN_BREAK, literal=True)
            offsets[1:] += breaks.cum_sum().to_numpy()[:-1]
        return offsets

    def restore(self, cells: _Cells) -> _Cells:
        if not self.hides:
            return cells
        return cells.str.replace_many({mask: real for real, mask in self.dialect.hidden.items()})

    def rows(self, most_cuts: int = -1) -> list[list[str]]:
        """The trimmed cells of a small sample."""
        shown = {ord(mask): real for real, mask in self.dialect.hidden.items()}
        lines = self.data.decode().split("\n")[:-1]
        rows = [line.split(self.dialect.separator, most_cuts) for line in lines]
        if self.hides:
            rows = [[cell.translate(shown) for cell in row] for row in rows]
        return [[cell.strip() for cell in row] for row in rows]


def to_records(text: bytes, dialect: Dialect, multiline: bool = True) -> Records:
    """Records from whole lines. Without `multiline`, a quote must close on its own line."""
    records = Records(text, dialect)
    if b'"' in text:
        strict = None if dialect.runs else _unquote_strictly(text, dialect)
        if strict and (multiline or not strict.spans_lines):
            return strict
        records = _unquote(text, dialect, multiline)
    if not dialect.runs:
        return records
    if dialect.separator == " ":
        return replace(records, data=_single_spaced(records.data))
    lines = split_lines(records.data).str.strip_chars(" \t")
    return replace(records, data=join_lines(lines.str.replace_all(r"\t[ \t]+", "\t")))


def _windows(text: bytes) -> Iterator[NDArray[np.uint8]]:
    """Blocks of the text, each with one byte more at both ends. Beyond the text are breaks."""
    for at in range(0, len(text), CACHE_SIZED):
        end = at + CACHE_SIZED
        parts = text[at - 1 : at] or b"\n", text[at:end], text[end : end + 1] or b"\n"
        yield np.frombuffer(bytearray().join(parts), np.uint8)


def _single_spaced(text: bytes) -> bytes:
    spaced = io.BytesIO()
    for window in _windows(text):
        blank = (window == _SPACE) | (window == _TAB)
        spare = blank[1:-1] & (blank[:-2] | (window[:-2] == _BREAK))
        marked = window[1:-1] | spare * np.uint8(_MARK)
        spaced.write(marked.tobytes().translate(bytes.maketrans(b"\t", b" "), bytes([_MARK])))
    return spaced.getvalue().replace(b" \n", b"\n")


def _after_an_odd_number(marks: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """As np.logical_xor.accumulate, but eight at a time."""
    bits = np.packbits(marks, bitorder="little")
    for shift in (1, 2, 4):
        bits ^= bits << shift
    bits[1:] ^= np.bitwise_xor.accumulate(bits[:-1] >> 7) * np.uint8(0xFF)
    return np.unpackbits(bits, count=len(marks), bitorder="little").view(bool)


def _unquote_strictly(text: bytes, dialect: Dialect) -> Records | None:
    """Where all quotes are as a program writes them, counting them tells inside from outside."""
    unquoted, is_open, hides, protects = io.BytesIO(), False, False, False
    for window in _windows(text):
        quote, separator, line_end = (window == c for c in (_QUOTE, ord(dialect.separator), _BREAK))
        edge, codes = quote | separator | line_end, window[1:-1]
        inside = _after_an_odd_number(quote[1:-1]) ^ is_open
        opening, closing, is_open = quote[1:-1] & inside, quote[1:-1] & ~inside, inside[-1]
        if (opening & ~edge[:-2]).any() or (closing & ~edge[2:]).any():
            return None
        doubled, separators = closing & quote[2:], separator[1:-1] & inside
        breaks = line_end[1:-1] & inside
        codes[doubled] = _MARK
        codes[separators], codes[breaks] = ord(_HIDDEN_SEPARATOR), ord(_HIDDEN_BREAK)
        hides = hides or bool(separators.any() or breaks.any())
        protects = protects or bool(separators.any() or doubled.any())
        unquoted.write(codes.tobytes().translate(bytes.maketrans(bytes([_MARK]), b'"'), b'"'))
    if is_open:
        return None
    records = Records(unquoted.getvalue(), dialect, hides, protects)
    if not (protects and records.spans_lines):
        return records
    end = f"\\x{ord(dialect.separator):02x}"
    one_line = f"[^{end}{_HIDDEN_BREAK}]*"
    protected = f'(?:^|{end}){one_line}["{_HIDDEN_SEPARATOR}]{one_line}(?:{end}|$)'
    return replace(records, protects=split_lines(records.data).str.contains(protected).any())


def _unquote(text: bytes, dialect: Dialect, multiline: bool) -> Records:
    """Slower, but allows padding around quoted cells, and quotes that are only text."""
    ends = "".join(f"\\x{ord(end):02x}" for end in dialect.hidden)
    inside = '[^"]' if multiline else r'[^"\n]'
    padding = "" if dialect.separator == " " else " *+"
    # A pattern that starts with the quote is found much sooner, but allows no space before it.
    opening = f'([{ends}]){padding}"' if b' "' in text else f'"()(?<=[{ends}]")'
    quoted = f'{opening}((?:{inside}++|"")*+)"(?={padding}[{ends}])'
    parts = re.split(quoted.encode(), b"\n" + text)
    cells = parts[2::3]
    hide = bytes.maketrans(
        *("".join(side).encode() for side in (dialect.hidden, dialect.hidden.values()))
    )
    empty = b"\0" if dialect.runs else b""  # A NUL keeps "" out of a run, and is trimmed later.
    parts[2::3] = [cell.translate(hide).replace(b'""', b'"') or empty for cell in cells]
    separator = dialect.separator.encode()
    return Records(
        b"".join(parts)[1:],
        dialect,
        hides=bool(cells),
        protects=any(b"\n" not in cell and (separator in cell or b'"' in cell) for cell in cells),
        has_stray_quotes=any(_QUOTE in outside for outside in parts[::3]),
    )


# The layout


@dataclass(frozen=True)
class TextLayout:
    """All that is needed to parse any run of whole rows from one file."""

    dialect: Dialect
    multiline: bool | None
    """Whether a quoted cell may span lines. None leaves that to the evidence."""
    lines_above: int
    """The number of lines above the first row of data, the header included."""
    header: Row | None
    width: int
    cell_options: CellOptions
    numeric: frozenset[int]
    """The columns that are best parsed straight to floats."""
    may_be_codes: frozenset[int]
    """Those of them that are all digits, where a later row may have a leading zero."""
    gap: str
    """How those columns usually mark a missing value."""
    notes: list[str]
    keeps_empty_rows: bool
    unit_lines: list[int]
    """The lines of units that are kept among the rows."""


def decide_layout(text: bytes, options: ReadOptions, source: str) -> TextLayout:
    """`text` is the file, or whole lines from its start, as `to_utf8` gives it."""
    hint = _EXCEL_HINT.match(text)
    skip = max(options.skip or 0, bool(hint))
    lines = _ending_between_cells(sample_lines(text, line_offset(text, skip))) or [""]
    sample = "".join(f"{line}\n" for line in lines).encode()
    multiline = {"csv": True, "tsv": False}.get(options.format or "")
    given = given_separator(options) or (hint[1].decode() if hint else None)
    if given:
        dialect = Dialect(given, runs=given == " ")
    else:
        dialect = _decide_dialect(lines, sample, options, source)

    records = to_records(sample, dialect, multiline is not False)
    separator = dialect.separator.encode()
    check_width(max(line.count(separator) for line in records.data.split(b"\n")) + 1, source)
    rows = records.rows()
    start = find_start(rows, options, source)
    above = [*(records.offsets(len(rows)) + skip).tolist(), len(lines) + skip]
    body = [row for row in rows[start.first_row :] if len(row) == start.width]
    cell_options, numeric, gap = _decide_numbers(body, start.header, dialect, options)
    notes = [_dialect_note(dialect)]
    notes += skipped_note([(above[i] + 1, lines[above[i] - skip]) for i in start.skipped], "line")
    notes.append(header_note(start.header is not None))
    if cell_options.decimal == ",":
        notes.append("Numbers have a decimal comma.")
    return TextLayout(
        dialect=dialect,
        multiline=multiline,
        lines_above=above[start.first_row],
        header=start.header,
        width=start.width,
        cell_options=cell_options,
        numeric=numeric,
        may_be_codes=frozenset(
            i for i in numeric if all(row[i].isdigit() or row[i] in ("", gap) for row in body[:20])
        ),
        gap=gap,
        notes=notes,
        keeps_empty_rows=options.keep_empty_rows,
        unit_lines=[above[row] + 1 for row in start.units],
    )


def given_separator(options: ReadOptions) -> str | None:
    if not options.separator:
        return {"tsv": "\t", "text": " "}.get(options.format or "")
    separator = _ALIASES.get(options.separator.lower(), options.separator)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise InputError(
            f"--separator {options.separator!r} is not usable. Give one ASCII character, or one of "
            f"{', '.join(SEPARATORS)}, none."
        )
    return separator


def _decide_dialect(lines: list[str], sample: bytes, options: ReadOptions, source: str) -> Dialect:
    expected = options.expected_names
    text = "".join(f"{line}\n" for line in lines)
    # The inner lines of a quoted letter or review would otherwise pass for rows of words.
    lines = _telling_lines(_QUOTED_CELL.sub(lambda cell: cell[0].replace("\n", " "), text))
    if not lines or lines[0].strip(' "') in expected:
        return Dialect(ONE_COLUMN)
    separator = _detect_separator(_telling_lines(_QUOTED_CELL.sub('"x"', text)))
    if separator == "," and _may_be_one_column_of_decimals(lines) and options.skip is None:
        if options.decimal is None:
            raise InputError(
                f"{source}: {lines[-1]!r} may be one number or two. Give --decimal , if it is one, "
                "or --skip 1 if the first line is a title."
            )
        if options.decimal == ",":
            return Dialect(ONE_COLUMN)
    dialect = Dialect(separator, runs=separator == " ")
    if separator not in ", \t":
        return dialect
    rows = to_records(sample, dialect).rows(MAX_COLUMNS)
    if separator == "\t":
        # Tabs that line columns up come in runs, and sometimes mixed with spaces.
        aligned = (Dialect("\t", runs=True), Dialect(" ", runs=True))
        if _share_regular(rows) < 1:
            regular = (
                d for d in aligned if _share_regular(to_records(sample, d).rows(MAX_COLUMNS)) == 1
            )
            return next(regular, dialect)
    elif _is_prose(rows, separator, expected):
        return Dialect(ONE_COLUMN)
    return dialect


def _ending_between_cells(lines: list[str]) -> list[str]:
    """Where cells span lines, a sample may stop inside one. Drop that part of a row."""
    text = "".join(f"{line}\n" for line in lines)
    cells = list(_QUOTED_CELL.finditer(text))
    if not any("\n" in cell[0] for cell in cells):
        return lines
    unclosed = _OPENING_QUOTE.search(text, cells[-1].end())
    return (unclosed and lines[: text.count("\n", 0, unclosed.start())]) or lines


def _telling_lines(text: str) -> list[str]:
    lines = [line for line in text.split("\n") if line.strip()]
    return [line for line in lines if not COMMENT.match(line)] or lines


def _may_be_one_column_of_decimals(lines: list[str]) -> bool:
    named = "," not in lines[0] and not is_number(lines[0])
    return named and all(re.fullmatch(r"-?[0-9]+(,[0-9]+)?", line) for line in lines[1:])


def _detect_separator(lines: list[str]) -> str:
    # The last lines are clear of titles, and a few short ones keep the detector quick.
    short = (line if len(line) < 1000 else line[:500] + line[-500:] for line in lines[-16:])
    excerpt = "\n".join(re.sub(" +", " ", line.strip(" ")) for line in short)
    excerpt = re.sub(" ?([,;|\t]) ?", r"\1", excerpt).replace("\0", "")
    present = [separator for separator in SEPARATORS.values() if separator in excerpt]
    if all(re.search("[^,;|]\t", line) for line in excerpt.split("\n")):
        present = ["\t"]  # Unlike commas, tabs are not typed into every cell of a column.
    if " " in present and any(_divides_evenly(lines, mark) for mark in ",;|"):
        present.remove(" ")  # The spaces are inside cells, as in 08 Dec 2021 06:22.
    if len(present) < 2:  # There is no choice to make, and the import takes 0.15 s.
        return present[0] if present else ONE_COLUMN
    import clevercsv

    dialect = clevercsv.Detector().detect(excerpt, delimiters=present)
    return (dialect and dialect.delimiter) or ONE_COLUMN


def _divides_evenly(lines: list[str], separator: str) -> bool:
    """Whether most lines have as many of these, and they are not just the commas of numbers."""
    lines = lines[len(lines) // 2 :][-16:]
    counts = Counter(line.count(separator) for line in lines if separator in line)
    if 4 * max(counts.values(), default=0) < 3 * len(lines):
        return False
    return not all(is_number(word) for line in lines for word in line.split() if separator in word)


def _share_regular(rows: list[Row]) -> float:
    """The share of rows with the usual number of cells, from the first that has it."""
    width = usual_width(rows)
    regular = [len(row) == width for row in rows if any(row)]
    return sum(regular) / (len(regular) - regular.index(True)) if any(regular) else 1


def _is_prose(rows: list[Row], separator: str, expected: Sequence[str]) -> bool:
    """Whether the spaces or commas only part the words of one column of messages."""
    cells = [cell for row in rows for cell in row[:100] if cell]
    if 4 * sum(map(is_number, cells)) > len(cells) or set(rows[0]) & set(expected):
        return False
    if 0 < len(expected) <= 2 and usual_width(rows) > len(expected) + (separator == ","):
        return True
    return _share_regular(rows) < 0.75 and (separator == " " or 0 < len(expected) <= 2)


def _decide_numbers(
    body: list[Row], header: Row | None, dialect: Dialect, options: ReadOptions
) -> tuple[CellOptions, frozenset[int], str]:
    markers = CellOptions(missing=own_markers(options.missing))
    values: dict[int, set[str]] = {}
    gaps: Counter[str] = Counter()
    for index, cells in enumerate(map(set, zip(*body, strict=True))):
        if _PLAIN_NUMBERS.fullmatch("\n".join(cells)) and not markers.missing:
            values[index] = cells
            continue
        present = {cell for cell in cells if not markers.is_missing(cell)}
        if 2 * sum(map(is_number, present)) > len(present):
            values[index] = present
            gaps.update(sorted(cells - present - {""}))
    decimal = options.decimal or shown_decimal(chain.from_iterable(values.values()))
    if decimal == "," and not options.decimal and dialect.separator == ",":
        decimal = None  # Quoted decimal commas say little about the unquoted columns.
    cell_options = CellOptions(
        decimal,
        markers.missing,
        points_may_group=dialect.separator == ";",
        guessed=not options.decimal,
    )

    # A label is wanted as text. It has few values, and is named so or stands at an end.
    few_valued = [index for index, seen in values.items() if len(seen) <= max(2, len(body) // 4)]
    named = {i for i in few_valued if header and header[i].lower() in COMMON_NAMES}
    # So are codes, in which 0389 is not 389.
    padded = {i for i, seen in values.items() if _LEADING_ZERO.search("\n".join(seen))}
    numeric = values.keys() - named - padded - {*few_valued[:2], *few_valued[-2:]}
    return cell_options, frozenset(numeric), max(gaps, key=gaps.__getitem__, default="")


def _dialect_note(dialect: Dialect) -> str:
    if dialect.separator == ONE_COLUMN:
        return "Each line is one cell."
    words = {separator: f"{word}s" for word, separator in SEPARATORS.items()} | {" ": "whitespace"}
    runs = "runs of " if dialect.runs and dialect.separator == "\t" else ""
    return f"Cells are separated by {runs}{words.get(dialect.separator, repr(dialect.separator))}."


# Parsing


@dataclass(frozen=True)
class _Rows:
    """Records that, after the first `skip`, are meant to be the rows of the table."""

    records: Records
    skip: int
    lines: NDArray[np.int64]
    notes: list[str]


def parse_delimited(
    text: bytes, layout: TextLayout, source: str, skip: int, first_line: int = 1
) -> RawTable:
    """The rows below the first `skip` lines of `text`, whose own first line is `first_line`."""
    start = line_offset(text, skip)
    if start == len(text):
        raise InputError(f"{source} has a header but no rows. If that is data, give --no-header.")
    first_line += skip
    if layout.dialect.runs or text.find(b'"', start) >= 0:
        records = _settle_quotes(text[start:], layout, source, first_line)
        start = skip = 0
    else:
        records = Records(text, layout.dialect)  # Not cut, since that would copy it.

    count, separators = count_characters(records.data, start, "\n" + layout.dialect.separator)
    rows = _Rows(records, skip, first_line + records.offsets(count), [])
    # A short row leaves the last cell empty. With none short, the total shows that none is long.
    columns = _parse(rows, layout) if separators == count * (layout.width - 1) else None
    if columns is None or len(columns[-1]) != count or _needs_a_closer_look(columns[-1]):
        checked = _check_each_row(rows, layout, source)
        if columns is None or checked is not rows:
            rows, columns = checked, _parse(checked, layout)
    if len(columns[0]) != len(rows.lines):
        raise InputError(f"{source}: only {len(columns[0])} of {len(rows.lines)} rows were read.")

    notes = [*layout.notes, *rows.notes]
    if records.spans_lines:
        notes.append("Some quoted cells span several lines.")
    parsed = {index: cells for index, cells in enumerate(columns) if cells.dtype == pl.Float64}
    return RawTable(
        header=layout.header,
        width=layout.width,
        # With no column to parse again, the text need not stay in memory.
        cells=_LazyCells(rows, layout, columns) if parsed else columns.__getitem__,
        parsed=parsed,
        lines=rows.lines,
        cell_options=layout.cell_options,
        notes=notes,
    )


def _needs_a_closer_look(last_column: pl.Series) -> bool:
    if last_column.has_nulls():
        return True
    if last_column.dtype == pl.Float64:
        return last_column.is_nan().any()
    return last_column.str.contains(r"^\s*$").any()


def _settle_quotes(body: bytes, layout: TextLayout, source: str, first_line: int) -> Records:
    """Tells a cell that spans lines from two stray quotes, which would swallow rows."""
    spanning = to_records(body, layout.dialect, layout.multiline is not False)
    if layout.multiline or not spanning.spans_lines:
        return spanning
    lines = split_lines(spanning.data)
    is_ragged = _classify(lines, layout)["ragged"].any()
    if spanning.protects and not (spanning.has_stray_quotes or is_ragged):
        return spanning
    line_by_line = to_records(body, layout.dialect, multiline=False)
    if _classify(split_lines(line_by_line.data), layout)["ragged"].any():
        return spanning
    if is_ragged:
        return line_by_line
    if spanning.has_stray_quotes and not spanning.protects:
        return line_by_line
    steps = np.diff(spanning.offsets(len(lines)), append=body.count(b"\n"))
    raise InputError(
        f"{source}, line {first_line + int(np.argmax(steps > 1))}: a quote opens here and closes "
        "on a later line, yet each line is a whole row. Give --format csv if that is one cell, or "
        "--format tsv with --separator if the quotes are only text."
    )


def _classify(lines: pl.Series, layout: TextLayout) -> pl.DataFrame:
    separator, line = layout.dialect.separator, pl.col(lines.name)
    cells = line.str.count_matches(separator, literal=True) + 1
    blank = line.str.contains(f"^[\\s\\x00\\x{ord(separator):02x}]*$")
    misfit = (cells != layout.width) & ~blank
    remark = line.str.contains(_REMARK)
    return lines.to_frame().select(
        cells=cells, blank=blank, remark=misfit & remark, ragged=misfit & ~remark
    )


def _check_each_row(rows: _Rows, layout: TextLayout, source: str) -> _Rows:
    """The rows without empty lines and comments. Refuses a ragged row."""
    lines = split_lines(rows.records.data)[rows.skip :]
    kinds = _classify(lines, layout)
    if len(ragged := kinds["ragged"].arg_true()):
        row = ragged[0]
        place = f"{source}, line {rows.lines[row]}"
        written = rows.records.restore(lines[row : row + 1]).item()
        raise InputError(_ragged_message(place, written, kinds["cells"][row], row, layout))
    if layout.keeps_empty_rows:
        kinds = kinds.with_columns(blank=kinds["blank"] & (kinds["cells"] != layout.width))
    kept = ~(kinds["blank"] | kinds["remark"])
    if kept.all():
        return rows
    remarks = [(int(rows.lines[row]), lines[row]) for row in kinds["remark"].arg_true()]
    notes = skipped_note(remarks, "line")
    if empty := kinds["blank"].sum():
        notes.append(f"Skipped {empty:,} empty line{'s' * (empty != 1)}.")
    records = replace(rows.records, data=join_lines(lines.filter(kept)))
    return _Rows(records, 0, rows.lines[kept.to_numpy()], notes)


def _ragged_message(place: str, written: str, cells: int, row: int, layout: TextLayout) -> str:
    if row == 0 and layout.header is None:
        advice = "If the table starts below this line, give --skip; else mend it, or --separator."
    elif cells < layout.width:
        advice = "Add the missing cells, or remove the line."
    elif layout.dialect.separator == "\t" and "\t\t" in written:
        advice = "If tabs only line the columns up, give --separator whitespace."
    else:
        advice = "Remove the extra cells, or put quotes around a cell that holds the separator."
    shown = written if len(written) <= 60 else f"{written[:57]}..."
    return (
        f"{place}: this row has {cells:,} cell{'s' * (cells != 1)}, but the table has "
        f"{layout.width:,} columns: {shown!r}. {advice}"
    )


def _parse(rows: _Rows, layout: TextLayout) -> list[pl.Series]:
    """Among floats, NaN is a gap and null a cell that has yet to be looked at as text."""
    cell_options = layout.cell_options
    # polars would take 1.234 for a fraction even when told of decimal commas.
    commas = cell_options.decimal == "," and layout.dialect.separator != ","
    commas = commas and b"." not in rows.records.data
    numeric = layout.numeric if commas or cell_options.reads_as_programs_do else frozenset()
    if layout.may_be_codes and _has_leading_zeros(rows.records):
        numeric -= layout.may_be_codes
    with suppress(pl.exceptions.ComputeError):  # some cell is neither a number nor the usual gap
        columns = _scan(rows, layout, numeric, commas, strict=True).collect().rechunk()
        return [
            c.fill_null(np.nan) if i in numeric and c.has_nulls() else c
            for i, c in enumerate(columns)
        ]
    return _scan(rows, layout, numeric, commas).collect().rechunk().get_columns()


def _has_leading_zeros(records: Records) -> bool:
    """Whether a cell starts as 042 does."""
    codes, separator = np.frombuffer(records.data, np.uint8), ord(records.dialect.separator)
    for at in range(0, len(codes), CACHE_SIZED):
        part = codes[at : at + CACHE_SIZED + 3]
        is_digit = part - np.uint8(ord("0")) < 10
        starts = (part[:-3] == separator) | (part[:-3] == _BREAK)
        if (starts & (part[1:-2] == ord("0")) & is_digit[2:-1] & is_digit[3:]).any():
            return True
    return False


def _scan(
    rows: _Rows,
    layout: TextLayout,
    numeric: frozenset[int] = frozenset(),
    commas: bool = False,
    strict: bool = False,
) -> pl.LazyFrame:
    gaps = dict.fromkeys(map(str, numeric), layout.gap) if strict and layout.gap else {}
    cells = scan_rows(
        rows.records.data,
        layout.dialect.separator,
        {str(i): pl.Float64() if i in numeric else pl.String() for i in range(layout.width)},
        rows.skip,
        decimal_comma=commas,
        null_values=gaps or None,
        ignore_errors=not strict,
    )
    return (
        cells.with_columns(rows.records.restore(pl.col(pl.String))) if rows.records.hides else cells
    )


class _LazyCells:
    """Gives a column's text, parsing again for one that went straight to floats."""

    SINGLE_FETCHES = 2

    def __init__(self, rows: _Rows, layout: TextLayout, columns: list[pl.Series]) -> None:
        self._rows, self._layout, self._columns = rows, layout, list(columns)
        self._fetches = 0

    def __call__(self, index: int) -> pl.Series:
        if self._columns[index].dtype != pl.String:
            self._fetches += 1
            scan = _scan(self._rows, self._layout)
            if self._fetches <= self.SINGLE_FETCHES:
                self._columns[index] = scan.select(str(index)).collect().to_series()
            else:  # A pass for every column would take quadratic time.
                self._columns = scan.collect().get_columns()
        return self._columns[index]
