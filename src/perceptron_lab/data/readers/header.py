"""Finds, in the first rows of a file or sheet, where the table starts and whether it has names."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, starmap

from perceptron_lab.data.readers.number_formats import CellOptions, is_number, own_markers
from perceptron_lab.data.table import ReadOptions
from perceptron_lab.errors import InputError

Row = list[str]
SAMPLE_LINES = 200
COMMENT = re.compile(r"#(?![0-9A-Za-z])|#\w+[ :=]|%|//|```|@(?i:relation|attribute|data)\b")
# Words that head a column far more often than they fill one.
COMMON_NAMES = frozenset(
    {"label", "labels", "class", "target", "category", "outcome", "id", "text", "message"}
)
_UNIT_OR_RULE = re.compile(r"\(.*\)|\[.*\]|:?[-=]{3,}:?|")
_DASHES = re.compile(r"[-–—]+")
_MOST_DETAILS = 10  # lines about an export, above its table
_JUDGED_COLUMNS = 1000  # so many show a header as well as a million do
_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")


@dataclass(frozen=True)
class TableStart:
    header: Row | None
    """One cell for each column."""
    first_row: int
    """The index of the first row of data."""
    width: int
    skipped: list[int]
    """The rows above it, other than the header, that hold anything."""
    units: list[int]
    """The rows of units that stay among the data because every row is wanted."""


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of cells, from the bottom up since titles come first."""
    rows = [row for row in rows if any(row)]
    rows = [row for row in rows if not COMMENT.match(row[0])] or rows
    counts = Counter(map(len, rows[len(rows) // 2 :] if len(rows) > 20 else rows))
    # Of equally common widths the first wins, so that the later row is the one blamed.
    return max(counts, key=lambda width: counts[width] * (1 if width > 1 else 0.3), default=1)


def find_start(rows: Sequence[Row], options: ReadOptions, source: str) -> TableStart:
    """Anything in doubt stays in the data, where a ragged row or a stray word will be reported."""
    filled = [index for index, row in enumerate(rows) if any(row)]
    if not filled:
        below = f" below the {options.skip} lines that --skip leaves out" if options.skip else ""
        raise InputError(f"{source} is empty{below}.")
    above_gap = {i for i, (at, below) in enumerate(pairwise(filled)) if below > at + 1}
    sample = _Sample([rows[index] for index in filled], above_gap, options, source)
    start = 0 if options.skip is not None else sample.start()
    header = sample.header_at(start)
    first = below_header = start + (header is not None)
    while header is not None and first + 1 < len(filled) and sample.is_units(first):
        first += 1
    units = []
    if options.keep_empty_rows:
        units = [
            at for at in filled[below_header:first] if not all(map(sample.is_missing, rows[at]))
        ]
        first = below_header
        if header is None:  # Then nothing shows that a row of the table's width is a title.
            first = next((i for i in range(start) if len(sample.rows[i]) == sample.width), start)
    skipped = [at for i, at in enumerate(filled[:first]) if i != start or header is None]
    first_row = filled[first] if first < len(filled) else len(rows)
    if options.keep_empty_rows and (header is not None or not skipped):
        first_row = filled[first - 1] + 1 if first else 0
    return TableStart(header, first_row, sample.width, skipped, units)


class _Sample:
    """Rows that are not empty, with what their lower part says about each column."""

    def __init__(
        self, rows: list[Row], above_gap: set[int], options: ReadOptions, source: str
    ) -> None:
        self.rows, self.options, self.source = rows, options, source
        self.above_gap = above_gap
        self.width = usual_width(rows)
        self.is_missing = CellOptions(missing=own_markers(options.missing)).is_missing
        fitting = [index for index, row in enumerate(rows) if len(row) == self.width]
        lower = self._columns(max(1, fitting[len(fitting) // 2]))
        self.numeric = [2 * sum(map(is_number, cells)) >= len(cells) > 0 for cells in lower]
        self.used = sum(map(bool, lower))

    def _columns(self, start: int) -> list[list[str]]:
        """The values of each column from this row down."""
        rows = [row[:_JUDGED_COLUMNS] for row in self.rows[start:] if len(row) == self.width]
        columns = [
            [c for c in cells if not self.is_missing(c)] for cells in zip(*rows, strict=True)
        ]
        return columns + [[]] * (self.width - len(columns))

    def _over_numbers(self, row: Row) -> tuple[list[str], list[str]]:
        """The row's numbers and words, in the numeric columns only."""
        cells = [cell for cell, numeric in zip(row, self.numeric, strict=False) if numeric]
        numbers = [cell for cell in cells if is_number(cell)]
        return numbers, [c for c in cells if not is_number(c) and not self.is_missing(c)]

    def start(self) -> int:
        """The row below any titles, comments and export details."""
        first_full = next(filter(self._is_full, range(len(self.rows))), 0)
        if first_full and self._is_header_like_a_comment(first_full - 1):
            return first_full - 1
        # In a narrow table, a title with a comma or a line such as Rows,150 looks full too.
        for index in range(first_full + 1, first_full + _MOST_DETAILS):
            if self._is_header_below_details(index):
                return index
        # The header may be this row, or lie below a row of group names or a long title.
        leading = [first_full]
        if any(self.numeric):
            for index in range(first_full, min(first_full + 20, len(self.rows) - 1)):
                numbers, words = self._over_numbers(self.rows[index])
                if len(numbers) >= len(words) and self._is_full(index):
                    break
                leading.append(index)
        best = max(leading, key=lambda i: len(set(self._names(i) or ()) - {""}))
        if self._is_header_below_details(best):
            return best
        if not any(map(self._resembles_data, range(best))) and self._is_header(best):
            return best
        return next(i for i in range(first_full + 1) if i == first_full or not self._is_title(i))

    def _is_header_below_details(self, index: int) -> bool:
        """It has an empty row above and none below, or is the first with a name such as label."""
        if not 0 < index < len(self.rows) - 2 or self.options.header is False:
            return False
        starts_a_block = index - 1 in self.above_gap and index not in self.above_gap
        if not (starts_a_block or index == self._first_named) or not self._is_full(index):
            return False
        # No row of the table may be lost: neither its own header, nor data.
        is_plain = not any(" " in cell or is_number(cell) for cell in self.rows[index - 1])
        if is_plain and self._is_full(index - 1):
            return False
        if any(map(self._is_known_value, range(index + 1))) or self._resembles_data(index):
            return False
        if self.is_units(index) or any(cell and self.is_missing(cell) for cell in self.rows[index]):
            return False
        return bool(self._looks_like_header(index))

    @cached_property
    def _first_named(self) -> int | None:
        """The first of the top rows to have a usual name, or one of the model's."""
        names = COMMON_NAMES | {name.lower() for name in self.options.expected_names}
        for index, row in enumerate(self.rows[:_MOST_DETAILS]):
            if names.intersection(map(str.lower, row[:_JUDGED_COLUMNS])):
                return index
        return None

    def _is_header_like_a_comment(self, index: int) -> bool:
        """NumPy and gnuplot write the names in a last comment, and a name may be %fat."""
        if not COMMENT.match(self.rows[index][0]) or not (self.width > 1 or any(self.numeric)):
            return False
        return not self._looks_like_header(index + 1) and self._is_header(index)

    def _is_full(self, index: int) -> bool:
        row = self.rows[index]
        if COMMENT.match(row[0]) and row[0] not in ("#", "%") and not self._resembles_data(index):
            return False
        names = self._names(index)
        if names is None or (row[0] in ("#", "%") and len(row) != self.width):
            return False
        index_name = not names[0] and all(names[1:])
        return index_name or 2 * sum(map(bool, names)) > self.used

    def _resembles_data(self, index: int) -> bool:
        row = self.rows[index]
        numbers, words = self._over_numbers(row)
        enough = 2 * len(numbers) > sum(self.numeric) and 2 * sum(map(bool, row)) > self.width
        text_row = not any(self.numeric) and len(row) == self.width
        return (enough and not words) or (text_row and self._is_known_value(index))

    def _is_known_value(self, index: int) -> bool:
        below = [row for row in self.rows[index + 1 :][:500] if not COMMENT.match(row[0])]
        cells = [(at, cell) for at, cell in enumerate(self.rows[index]) if cell]
        return any(row[at : at + 1] == [cell] for at, cell in cells for row in below)

    def _is_title(self, index: int) -> bool:
        row = self.rows[index]
        if COMMENT.match(row[0]):
            return True
        if any(row[1:]) or self._is_known_value(index):
            return False
        if is_number(row[0]):  # Some formats put the counts of rows and columns on top.
            return len(row) == 1 and self.width > 3 and row[0].isdigit()
        return len(row) == 1 or self.numeric[0] or index in self.above_gap

    def _names(self, index: int) -> Row | None:
        """The row as one name for each column, if it has the cells for that."""
        row = self.rows[index]
        if row[0] in ("#", "%") and len(row) == self.width + 1:
            return row[1:]
        row = [row[0].removeprefix("# "), *row[1:]]
        if not any(row[self.width :]) and len(row) >= self.width:
            return row[: self.width]
        if len(row) == self.width - 1 > 1:
            below = self.rows[index + 1 :]
            if not any(other[-1] for other in below):  # Only the data has trailing separators.
                return [*row, ""]
            if len(below) > 1 and _counts_up([other[0] for other in below], step=1):
                return ["", *row]  # R gives its row numbers no name.
        return None

    def header_at(self, index: int) -> Row | None:
        names = self._names(index)
        if names is None and self.options.header:
            raise InputError(
                f"{self.source}: the header has {len(self.rows[index])} cells, but the rows have "
                f"{self.width}. If the table starts further down, give --skip."
            )
        return names if self._is_header(index) else None

    def is_units(self, index: int) -> bool:
        """Whether the row, just below the header, holds units or a rule and no data."""
        row = self.rows[index]
        if len(row) != self.width:
            return False
        # A dash says "no unit", unless the rows below have it for a gap.
        dashes = {cell for cell in row if _DASHES.fullmatch(cell)}
        dashes = dashes and dashes.difference(*self.rows[index + 1 :])
        row = ["" if cell in dashes else cell for cell in row]
        numbers, words = self._over_numbers(row)
        if numbers or not words:
            return not any(row)
        in_text_columns = any(
            c for c, numeric in zip(row, self.numeric, strict=True) if not numeric
        )
        some_have_none = bool(dashes) or not all(self.numeric)
        bare_units = self.width > 2 and not in_text_columns and some_have_none
        return bare_units or all(map(_UNIT_OR_RULE.fullmatch, row))

    def _is_header(self, index: int) -> bool:
        if self.options.header is not None:
            return self.options.header and self._names(index) is not None
        if (verdict := self._looks_like_header(index)) is None:
            raise InputError(
                f"{self.source}: the row that starts with {self.rows[index][0][:60]!r} may hold "
                "column names or data. Say which with --header or --no-header."
            )
        return verdict

    def _looks_like_header(self, index: int) -> bool | None:
        """None if the rows leave it in doubt."""
        if (row := self._names(index)) is None:
            return False
        expected = {name.casefold() for name in self.options.expected_names}
        matches = [cell for cell in row if cell.casefold() in expected]
        if not all(map(is_number, matches)) or len(set(matches)) >= max(2, len(expected) - 1):
            return True
        columns = self._columns(index + 1)
        if not any(columns):
            return not expected and not any(map(is_number, row))
        text = [
            (c, column) for c, column in zip(row, columns, strict=True) if c and not is_number(c)
        ]
        # A second copy of the header, from joining two files, does not make the names values.
        copies = self.rows[index + 1 :].count(self.rows[index])
        if not any(self.numeric) and 10 * copies > len(self.rows):
            copies = 0  # Rows of categories repeat too, and more often.
        new = [(cell, column) for cell, column in text if column.count(cell) <= copies]
        if any(cell.lower() in COMMON_NAMES for cell, _ in new):
            return True
        known = len(text) - len(new)
        numbers, words = self._over_numbers(row)
        if len(words) > len(numbers) + known:
            return True
        heads_categories = any(3 * len(set(column)) <= 2 * len(column) > 0 for _, column in new)
        if numbers or words:
            named = bool(words) or heads_categories or not row[0]
            return not known and _are_numeric_names(row, numbers, columns, named)
        if known or (expected and not matches) or any(starmap(_is_one_more_message, new)):
            return False
        return True if heads_categories else None


def _are_numeric_names(row: Row, numbers: Row, columns: list[Row], others_named: bool) -> bool:
    """Whether these are names such as 0,1,2 or 2019,2020: regular, and unlike the values."""
    if len(numbers) < 2 or not _counts_up(numbers):
        return False
    below = (column for cell, column in zip(row, columns, strict=True) if is_number(cell))
    over_fractions = any(column and not any(map(_INTEGER.fullmatch, column)) for column in below)
    positions = numbers[:2] == ["0", "1"]
    if others_named:
        return over_fractions or positions or len(numbers) > 2
    return positions and (len(numbers) > 4 or (over_fractions and len(row) > 2))


def _is_one_more_message(cell: str, column: Row) -> bool:
    """A survey's question is long too, but its answers repeat."""
    sentences = {text for text in column if text.count(" ") > 2}
    return cell.count(" ") > 2 and 2 * len(sentences) > len(column)


def _counts_up(cells: Row, step: int | None = None) -> bool:
    if not all(map(_INTEGER.fullmatch, cells)):
        return False
    steps = {after - before for before, after in pairwise(map(int, cells))}
    return len(steps) == 1 and min(steps) > 0 and step in (None, min(steps))
