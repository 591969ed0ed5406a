"""Decides, from the start of delimited text, its separator, header and columns of numbers."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from math import ceil

from perceptron_lab.data.readers.assembly import (
    MAX_COLUMNS,
    check_width,
    header_note,
    skipped_note,
)
from perceptron_lab.data.readers.header import COMMENT, COMMON_NAMES, Row, find_start, usual_width
from perceptron_lab.data.readers.number_formats import (
    PLAIN_NUMBER,
    CellOptions,
    is_number,
    own_markers,
    shown_decimal,
)
from perceptron_lab.data.readers.quotes import Dialect, to_records
from perceptron_lab.data.readers.text import (
    line_offset,
    sample_lines,
)
from perceptron_lab.data.table import ReadOptions
from perceptron_lab.errors import InputError

ONE_COLUMN = "\x1c"
"""The separator of a file that has none."""
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
_ALIASES = SEPARATORS | {"\\t": "\t", "whitespace": " ", "none": ONE_COLUMN}
_OPENING_QUOTE = re.compile(r'"(?<![^,;|\t\n]")')
_QUOTED_CELL = re.compile(_OPENING_QUOTE.pattern + r'(?:[^"]++|"")*+"(?=[,;|\t\n])')
_LEADING_ZERO = re.compile(r"(?m)^0[0-9]{2,}$")
_PLAIN_NUMBERS = re.compile(f"(?>{PLAIN_NUMBER})(?:\n(?>{PLAIN_NUMBER}))*+")
_EXCEL_HINT = re.compile(rb'"?sep=([ -~\t])"?[,;\t]*\n', re.IGNORECASE)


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
    below_titles = excerpt.split("\n")[-ceil(0.75 * len(lines)) :]
    if all(re.search("[^,;|]\t", line) for line in below_titles):
        present = ["\t"]  # Unlike commas, tabs are not typed into every cell of a column.
    if starts := [at for mark in ",;|" if (at := _even_from(lines, mark)) is not None]:
        # Spaces are then inside cells, as in 08 Dec 2021. So is a mark that the header lacks.
        header = lines[min(starts)]
        present = [mark for mark in present if mark == "\t" or (mark != " " and mark in header)]
    if present == [",", " "] and _has_decimal_commas(lines):
        return " "
    if len(present) < 2:  # There is no choice to make, and the import takes 0.15 s.
        return present[0] if present else ONE_COLUMN
    import clevercsv

    dialect = clevercsv.Detector().detect(excerpt, delimiters=present)
    return (dialect and dialect.delimiter) or ONE_COLUMN


def _even_from(lines: list[str], separator: str) -> int | None:
    """The first line with as many of these as most have. None if they are just numbers' commas."""
    last = _last_lines(lines)
    counts = Counter(line.count(separator) for line in last if separator in line)
    if 4 * max(counts.values(), default=0) < 3 * len(last):
        return None
    usual = max(counts, key=counts.__getitem__)
    fits = [line.count(separator) == usual for line in lines]
    first = next((i for i, pair in enumerate(pairwise(fits)) if all(pair)), fits.index(True))
    # In Room 12,1 the comma could be a number's, but not in the header room,label above it.
    words = " ".join([lines[first], *last]).split()
    return None if all(is_number(word) for word in words if separator in word) else first


def _has_decimal_commas(lines: list[str]) -> bool:
    """Whether each comma is a number's, in rows of numbers or below a header that has none."""
    width = len(lines[-1].split())
    rows = [line for line in lines if len(line.split()) == width]
    words = " ".join(_last_lines(rows)).split()
    if 2 * len(rows) <= len(lines) or not all(is_number(word) for word in words if "," in word):
        return False
    return all(map(is_number, words)) or "," not in rows[0]


def _last_lines(lines: list[str]) -> list[str]:
    """A few from the lower half, which is clear of titles."""
    return lines[len(lines) // 2 :][-16:]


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
